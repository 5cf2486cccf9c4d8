//! JSON Schema, as generators write it, to the structural schemas that Kubernetes takes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

const DEPTH: usize = 24;
const OPEN: &str = "x-kubernetes-preserve-unknown-fields";
const COPIED: [&str; 15] = [
    "description",
    "type",
    "enum",
    "default",
    "required",
    "pattern",
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Spec,
    /// Status gets no defaults, which would differ from what the host wrote, and nothing required,
    /// since the host writes conditions before the plugin has reported.
    Status,
}

/// The schema of a spec or a status: always an object with properties.
pub fn structural(text: &str, part: Part) -> Result<Value> {
    let schema: Value = serde_json::from_str(text).context("it is not JSON")?;
    let mut schema = if schema["type"] == "null" { json!({"type": "object"}) } else { convert(&schema, part, 0)? };
    ensure!(
        schema["type"] == "object" && schema.get("additionalProperties").is_none(),
        "it must be an object with named fields"
    );
    if schema.get("properties").is_none() {
        schema["properties"] = json!({});
    }
    Ok(schema)
}

fn convert(schema: &Value, part: Part, depth: usize) -> Result<Value> {
    ensure!(depth <= DEPTH, "it nests more than {DEPTH} deep");
    let Some(source) = schema.as_object() else { return Ok(json!({OPEN: true})) };
    if schema["x-capw-type"] == "preparation" {
        let mut known = crate::preparation::schema();
        known["description"] = source.get("description").cloned().unwrap_or("".into());
        return Ok(known);
    }
    ensure!(!source.contains_key("$ref"), "it has a $ref, as for a recursive type, and Kubernetes takes none");
    let is_kept = |key: &str| {
        (COPIED.contains(&key) || key.starts_with("x-kubernetes-"))
            && !(part == Part::Status && matches!(key, "default" | "required"))
    };
    let mut result: Map<String, Value> = source
        .iter()
        .filter(|(key, value)| is_kept(key) && !value.is_null())
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();

    // An optional field is simply absent: the API server drops a null.
    if let Some(Value::Array(types)) = result.get("type") {
        match &types.iter().filter(|name| **name != "null").collect::<Vec<_>>()[..] {
            [only] => result.insert("type".into(), (*only).clone()),
            _ => result.remove("type"),
        };
    }
    result.get_mut("default").into_iter().for_each(super::status::drop_nulls);
    if let Some(only) = source.get("const") {
        result.insert("enum".into(), json!([only]));
    }
    if let Some(Value::Array(values)) = result.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Object(properties)) = source.get("properties") {
        let field = |(name, schema): (&String, _)| {
            Ok((name.clone(), convert(schema, part, depth + 1).with_context(|| format!("field {name}"))?))
        };
        result.insert("properties".into(), Value::Object(properties.iter().map(field).collect::<Result<_>>()?));
    }
    match source.get("additionalProperties") {
        None | Some(Value::Bool(false)) => {}
        Some(values @ Value::Object(_)) if !result.contains_key("properties") => {
            result.insert("additionalProperties".into(), convert(values, part, depth + 1)?);
        }
        Some(_) => drop(result.insert(OPEN.into(), true.into())),
    }
    if result.get("type").is_some_and(|name| name == "array") {
        result.insert("items".into(), convert(&schema["items"], part, depth + 1)?);
    }
    for keyword in ["oneOf", "anyOf", "allOf"] {
        let cases = schema[keyword].as_array().into_iter().flatten().filter(|case| case["type"] != "null");
        let cases: Vec<Value> = cases.map(|case| convert(case, part, depth + 1)).collect::<Result<_>>()?;
        if let Some(merged) = cases.into_iter().map(Ok).reduce(|one, other| either(one?, other?)) {
            absorb(&mut result, merged?);
        }
    }
    if !result.contains_key("type") && !result.contains_key("x-kubernetes-int-or-string") {
        result.insert(OPEN.into(), true.into());
    }
    Ok(result.into())
}

/// A schema that takes whatever either does. The plugin's own parsing is then the stricter check.
fn either(one: Value, other: Value) -> Result<Value> {
    if one == other {
        return Ok(one);
    }
    Ok(match (&one["type"], &other["type"]) {
        (a, b) if a != b || a.is_null() => json!({OPEN: true}),
        (kind, _) if one["properties"].is_object() && other["properties"].is_object() => {
            let mut properties = one["properties"].clone();
            for (name, schema) in other["properties"].as_object().into_iter().flatten() {
                properties[name] = match properties[name].take() {
                    Value::Null => schema.clone(),
                    earlier => either(earlier, schema.clone())?,
                };
            }
            json!({"type": kind, "properties": properties})
        }
        (kind, _) => match (one["enum"].as_array(), other["enum"].as_array(), kind.as_str()) {
            (Some(first), Some(second), _) => json!({"type": kind, "enum": ([&first[..], second].concat())}),
            (_, _, Some("object" | "array")) => json!({OPEN: true}),
            (_, _, Some(_)) => json!({"type": kind}),
            _ => bail!("a type in it is not a name"),
        },
    })
}

fn absorb(schema: &mut Map<String, Value>, addition: Value) {
    let Value::Object(addition) = addition else { return };
    for (key, value) in addition {
        match (schema.get_mut(&key), value) {
            (Some(Value::Object(present)), Value::Object(more)) if key == "properties" => present.extend(more),
            (Some(_), _) => {}
            (None, value) => drop(schema.insert(key, value)),
        }
    }
}

/// The paths under `path` that `old` stores, and `new` would prune or could not read.
pub fn lost_fields(old: &Value, new: &Value, path: &str) -> Vec<String> {
    let is_open = |schema: &Value| schema[OPEN] == true;
    if is_open(new) && new["type"].is_null() {
        return Vec::new();
    }
    let widens = old["type"] == "integer" && new["type"] == "number";
    if new.is_null() || old["type"] != new["type"] && !widens || is_open(old) && !is_open(new) {
        return vec![path.into()];
    }
    let mut lost = Vec::new();
    for (name, field) in old["properties"].as_object().into_iter().flatten() {
        let successor = new["properties"].get(name).unwrap_or(&new["additionalProperties"]);
        if !(successor.is_null() && is_open(new)) {
            lost.extend(lost_fields(field, successor, &format!("{path}.{name}")));
        }
    }
    for inner in ["items", "additionalProperties"] {
        if old[inner].is_object() && !(new[inner].is_null() && is_open(new)) {
            lost.extend(lost_fields(&old[inner], &new[inner], &format!("{path}[]")));
        }
    }
    lost
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(schema: Value) -> Value {
        let whole = json!({"$schema": "x", "title": "T", "type": "object", "additionalProperties": false, "properties": {"a": schema}});
        structural(&whole.to_string(), Part::Spec).unwrap()["properties"]["a"].take()
    }

    #[test]
    fn what_generators_write_becomes_structural() {
        let named =
            |name: &str| json!({"type": "object", "required": [name], "properties": {name: {"type": "string"}}});
        let word = |word: &str| json!({"type": "string", "const": word, "description": word});
        for (written, taken) in [
            (json!({"type": ["integer", "null"], "format": "uint16", "default": null}), json!({"type": "integer"})),
            (json!({"oneOf": [word("x"), word("y")]}), json!({"type": "string", "enum": ["x", "y"]})),
            (json!({"anyOf": [named("x"), {"type": "null"}]}), named("x")),
            (
                json!({"oneOf": [named("x"), named("y")]}),
                json!({"type": "object", "properties": {"x": {"type": "string"}, "y": {"type": "string"}}}),
            ),
            (json!({"oneOf": [word("x"), named("y")]}), json!({OPEN: true})),
            (json!({"type": "object", "default": {"a": null, "b": 1}}), json!({"type": "object", "default": {"b": 1}})),
            (json!(true), json!({OPEN: true})),
        ] {
            assert_eq!(field(written), taken);
        }
    }

    #[test]
    fn a_recursive_type_is_refused_with_its_field() {
        let error =
            structural(r##"{"type": "object", "properties": {"child": {"$ref": "#"}}}"##, Part::Spec).unwrap_err();
        assert!(format!("{error:#}").starts_with("field child: it has a $ref"));
    }

    #[test]
    fn g3_removed_and_retyped_fields_are_found_at_any_depth() {
        let list = |properties: Value| json!({"type": "object", "properties": {"list": {"type": "array", "items": {"type": "object", "properties": properties}}}});
        let old = list(json!({"a": {"type": "string"}, "b": {"type": "string"}, "c": {"type": "integer"}}));
        let new = list(json!({"b": {"type": "integer"}, "c": {"type": "number"}, "d": {"type": "string"}}));
        assert_eq!(lost_fields(&old, &new, "spec"), ["spec.list[].a", "spec.list[].b"]);
        assert!(lost_fields(&old, &json!({"type": "object", OPEN: true}), "spec").is_empty());
    }
}
