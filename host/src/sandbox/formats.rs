//! YAML and TOML for plugins. It is pure, so even a call with no capabilities has it.

use crate::interface::formats::{Format, Host};
use crate::text;
use serde_json::Value;

const TEXT_BYTES: usize = 4 << 20;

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

    async fn print(&mut self, format: Format, document: String) -> Result<String, String> {
        let document: Value = serde_json::from_str(&document).map_err(|error| error.to_string())?;
        match format {
            Format::Yaml => serde_saphyr::to_string(&document).map_err(|error| error.to_string()),
            Format::Toml => toml::to_string(&document).map_err(|error| error.to_string()),
        }
    }
}
