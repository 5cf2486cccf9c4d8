//! Reading JSON that a backend or a user wrote, where a part that is absent is as good as empty.

use serde_json::Value;

/// Empty unless it is a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// None unless it is a list.
pub fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or([].iter(), |items| items.iter())
}

/// None unless it is an object.
pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A string, a number or a boolean as text, unless that is empty.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Lays the fields of `top` over those of `base`, at every depth. A null changes nothing.
pub fn overlay(base: &mut Value, top: &Value) {
    match top {
        Value::Null => {}
        Value::Object(more) if base.is_object() => {
            more.iter().filter(|it| !it.1.is_null()).for_each(|(key, value)| overlay(&mut base[key], value))
        }
        _ => *base = top.clone(),
    }
}

/// A short digest, to tell whether something has changed. It is no defence against a forger.
pub fn revision(value: &Value) -> String {
    digest(&value.to_string())
}

pub(crate) fn digest(text: &str) -> String {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, fnv))
}
