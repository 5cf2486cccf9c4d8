//! YAML and TOML for plugins. It is pure, so even a call with no capabilities has it.

use crate::interface::formats::{Format, Host};
use crate::text;
use serde_json::Value;

const TEXT_BYTES: usize = 4 << 20;
const PATCHED_BYTES: usize = 128 << 10;
const OPERATIONS: usize = 256;

pub struct Formats;

impl Host for Formats {
    async fn parse(&mut self, format: Format, source: String) -> Result<Vec<String>, String> {
        if source.len() > TEXT_BYTES {
            return Err(format!("it is over {} MiB", TEXT_BYTES >> 20));
        }
        let documents = match format {
            Format::Yaml => text::yaml_documents(&source).map_err(|error| error.to_string())?,
            Format::Toml => vec![toml::from_str(&source).map_err(|error| error.message().to_owned())?],
        };
        Ok(documents.iter().map(Value::to_string).collect())
    }

    async fn parse_yaml11(&mut self, source: String) -> Result<String, String> {
        if source.len() > TEXT_BYTES {
            return Err(format!("it is over {} MiB", TEXT_BYTES >> 20));
        }
        super::yaml11::parse(&source).map(|it| it.to_string()).map_err(|error| error.to_string())
    }

    async fn patch(&mut self, document: String, operations: String) -> Result<String, String> {
        let mut document: Value = serde_json::from_str(&document).map_err(|error| error.to_string())?;
        let operations: json_patch::Patch = serde_json::from_str(&operations).map_err(|error| error.to_string())?;
        if operations.len() > OPERATIONS {
            return Err(format!("it has over {OPERATIONS} operations"));
        }
        for operation in operations.chunks(1) {
            json_patch::patch(&mut document, operation).map_err(|error| error.to_string())?;
            // Each `copy` can double a document's size, and each `move` deepen it. Parsing it again bounds the depth.
            let text = document.to_string();
            if text.len() > PATCHED_BYTES || serde_json::from_str::<Value>(&text).is_err() {
                return Err(format!("its result is over {} KiB, or nests too deep", PATCHED_BYTES >> 10));
            }
        }
        Ok(document.to_string())
    }

    async fn print(&mut self, format: Format, document: String) -> Result<String, String> {
        let document: Value = serde_json::from_str(&document).map_err(|error| error.to_string())?;
        match format {
            Format::Yaml => serde_saphyr::to_string(&document).map_err(|error| error.to_string()),
            Format::Toml => toml::to_string(&document).map_err(|error| error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[tokio::test]
    async fn g5_a_patch_or_a_text_that_would_grow_without_end_is_refused() {
        let copies: Vec<_> =
            (0..64).map(|index| json!({"op": "copy", "from": "/a", "path": format!("/a/{index}")})).collect();
        let refusal = Formats.patch(json!({"a": {}}).to_string(), json!(copies).to_string()).await.unwrap_err();
        assert!(refusal.contains("128 KiB"), "{refusal}");
        let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
        assert!(
            Formats.parse(Format::Yaml, levels.fold("a0: &a0 x\n".into(), |text, line| text + &line)).await.is_err()
        );
    }
}
