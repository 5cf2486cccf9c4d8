//! YAML and TOML, through the host, whose parsers would make a plugin several times its size.

use crate::host::formats;
use serde_json::Value;

pub use formats::Format;

/// Each document of a text, or what is wrong with it.
pub fn parse(format: Format, text: &str) -> Result<Vec<Value>, String> {
    formats::parse(format, text)?
        .iter()
        .map(|json| serde_json::from_str(json).map_err(|error| error.to_string()))
        .collect()
}

/// One document of YAML 1.1, where `yes` is true. A scalar with a local tag becomes `{"!TAG": TEXT}`.
pub fn parse_yaml11(text: &str) -> Result<Value, String> {
    serde_json::from_str(&formats::parse_yaml11(text)?).map_err(|error| error.to_string())
}

/// One document as text.
pub fn print(format: Format, document: &Value) -> Result<String, String> {
    formats::print(format, &document.to_string())
}

/// Applies a JSON Patch (RFC 6902).
pub fn patch(document: &Value, operations: &Value) -> Result<Value, String> {
    serde_json::from_str(&formats::patch(&document.to_string(), &operations.to_string())?)
        .map_err(|error| error.to_string())
}
