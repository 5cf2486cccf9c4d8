//! What an operator must know before replacing one version of a plugin with another.

use crate::contract::lost_fields;
use crate::registry::Loaded;
use serde::Serialize;
use serde_json::Value;
use std::collections::HashMap;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    new_capabilities: Vec<String>,
    new_kinds: Vec<String>,
    breaking: Vec<String>,
}

/// The schema of each kind's spec.
fn specs(plugin: &Loaded) -> HashMap<String, Value> {
    let spec = |mut crd: Value| crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take();
    plugin.kinds_with_crds().into_iter().map(|(served, crd)| (served.resource.kind, spec(crd))).collect()
}

pub fn between(old: &Loaded, new: &Loaded) -> Changes {
    let (old_specs, new_specs) = (specs(old), specs(new));
    let mut breaking = Vec::new();
    for kind in &old.description.kinds {
        match (old_specs.get(&kind.name), new_specs.get(&kind.name)) {
            (Some(before), Some(after)) => {
                let path = format!("{}.spec", kind.name);
                breaking.extend(
                    lost_fields(before, after, &path)
                        .into_iter()
                        .map(|field| field + " is removed or has another type"),
                );
                narrowed(before, after, &path, &mut breaking);
            }
            _ => breaking.push(format!("{} is no longer served", kind.name)),
        }
    }
    let (asked, kinds) = (&new.description.capabilities, &new.description.kinds);
    Changes {
        new_capabilities: asked.iter().filter(|name| !old.description.capabilities.contains(name)).cloned().collect(),
        new_kinds: kinds.iter().map(|kind| kind.name.clone()).filter(|name| !old_specs.contains_key(name)).collect(),
        breaking,
    }
}

/// Where a manifest that was accepted would now be refused.
fn narrowed(old: &Value, new: &Value, path: &str, found: &mut Vec<String>) {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    for name in items(&new["required"]).iter().filter(|name| !items(&old["required"]).contains(name)) {
        found.push(format!("{path}.{} is now required", name.as_str().unwrap_or_default()));
    }
    let lost_value = || old["enum"].is_null() || items(&old["enum"]).iter().any(|it| !items(&new["enum"]).contains(it));
    let is_tighter = |key: &str, sign: f64| {
        new[key].as_f64().is_some_and(|now| old[key].as_f64().is_none_or(|was| (now - was) * sign > 0.0))
    };
    if new["enum"].is_array() && lost_value()
        || new["pattern"].is_string() && new["pattern"] != old["pattern"]
        || ["minimum", "minLength", "minItems"].iter().any(|key| is_tighter(key, 1.0))
        || ["maximum", "maxLength", "maxItems"].iter().any(|key| is_tighter(key, -1.0))
    {
        found.push(format!("{path} takes fewer values"));
    }
    let fields = old["properties"].as_object().into_iter().flatten();
    let inner = fields.map(|(name, it)| (it, &new["properties"][name], format!("{path}.{name}")));
    let elements = ["items", "additionalProperties"].map(|key| (&old[key], &new[key], format!("{path}[]")));
    for (old, new, path) in inner.chain(elements).filter(|(old, new, _)| old.is_object() && old["type"] == new["type"])
    {
        narrowed(old, new, &path, found);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn what_refuses_an_earlier_manifest_is_found_and_what_widens_is_not() {
        let spec = |required: Value, sizes: Value, most: u32| {
            let fields =
                json!({"size": {"type": "string", "enum": sizes}, "count": {"type": "integer", "maximum": most}});
            json!({"type": "object", "required": required, "properties": fields})
        };
        let (wide, narrow) = (spec(json!([]), json!(["s", "m"]), 9), spec(json!(["size"]), json!(["s"]), 5));
        let mut found = Vec::new();
        narrowed(&narrow, &wide, "spec", &mut found);
        narrowed(&wide, &narrow, "spec", &mut found);
        assert_eq!(
            found,
            ["spec.size is now required", "spec.count takes fewer values", "spec.size takes fewer values"]
        );
    }
}
