//! Every answer that a backend gave during the kit's runs, as gzipped JSON.

use super::Scenario;
use anyhow::{Context, Result};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io::{BufReader, Read};
use std::{fs::File, path::Path};

const BYTES: u64 = 256 << 20;

#[derive(Deserialize, Serialize)]
pub struct Recording {
    pub scenario: Scenario,
    /// In order: the start of each request's digest, and the index of its answer.
    pub calls: Vec<(String, usize)>,
    pub answers: Vec<Value>,
}

impl Recording {
    pub fn read(file: &Path) -> Result<Self> {
        let opened = File::open(file).with_context(|| file.display().to_string())?;
        let read = serde_json::from_reader(BufReader::new(GzDecoder::new(opened).take(BYTES)));
        read.with_context(|| format!("{} is not a recording of up to {} MiB", file.display(), BYTES >> 20))
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let mut zipped = GzEncoder::new(Vec::new(), Compression::best());
        std::io::Write::write_all(&mut zipped, &serde_json::to_vec(self)?)?;
        std::fs::write(file, zipped.finish()?).with_context(|| format!("cannot write {}", file.display()))
    }
}

/// Bytes that are text become text, so that they can be redacted and read.
pub fn bytes_to_text(value: &mut Value) {
    match value {
        Value::Array(items) => {
            let bytes: Option<Vec<u8>> = items.iter().map(|item| item.as_u64()?.try_into().ok()).collect();
            match bytes.filter(|bytes| !bytes.is_empty()).and_then(|bytes| String::from_utf8(bytes).ok()) {
                Some(text) => *value = serde_json::json!({"$bytes": text}),
                None => items.iter_mut().for_each(bytes_to_text),
            }
        }
        Value::Object(fields) => fields.values_mut().for_each(bytes_to_text),
        _ => {}
    }
}

pub fn text_to_bytes(value: &mut Value) {
    if let Some(text) = value["$bytes"].as_str() {
        *value = text.as_bytes().into();
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(text_to_bytes);
    } else if let Value::Object(fields) = value {
        fields.values_mut().for_each(text_to_bytes);
    }
}
