//! A config's patches, with the meaning that kind gives them.

use crate::config::{Config, JsonPatch};
use capw_sdk::formats::{self, Format};
use capw_sdk::json::text;
use capw_sdk::{Result, Stop};
use serde_json::{Value, json};
use std::fmt::Display;

pub fn invalid(field: &str, problem: impl Display) -> Stop {
    Stop::failed("InvalidConfig", format!("{field} cannot be applied ({problem}): mend it in spec.config"))
}

fn apply_operations(document: &mut Value, patch: &str, field: &str) -> Result {
    let parsed =
        formats::parse(Format::Yaml, patch).map_err(|problem| invalid(field, problem))?.pop().unwrap_or(json!([]));
    *document = formats::patch(document, &parsed).map_err(|problem| invalid(field, problem))?;
    Ok(())
}

/// A patch goes to the documents of its kind, and of its API version if it names one.
pub fn kubeadm(documents: &mut [Value], merges: &[String], operations: &[JsonPatch]) -> Result {
    let matches = |document: &Value, kind: &str, version: &str| {
        document["kind"] == kind && (version.is_empty() || document["apiVersion"] == version)
    };
    for source in merges {
        for patch in formats::parse(Format::Yaml, source).map_err(|problem| invalid("kubeadmConfigPatches", problem))? {
            if !patch["kind"].is_string() {
                return Err(invalid("kubeadmConfigPatches", "one has no kind"));
            }
            for document in
                documents.iter_mut().filter(|it| matches(it, text(&patch["kind"]), text(&patch["apiVersion"])))
            {
                let mut patch = patch.clone();
                extend_lists(&mut patch, document, text(&document["apiVersion"]).ends_with("v1beta4"));
                json_patch::merge(document, &patch);
            }
        }
    }
    for patch in operations {
        let version = [&*patch.group, &patch.version].join("/");
        for document in documents.iter_mut().filter(|it| matches(it, &patch.kind, version.trim_matches('/'))) {
            apply_operations(document, &patch.patch, "kubeadmConfigPatchesJSON6902")?;
        }
    }
    Ok(())
}

/// A merge would replace these lists, and with them what the node needs. Arguments may be written in either API's form.
fn extend_lists(patch: &mut Value, target: &Value, has_argument_lists: bool) {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    for (key, value) in patch.as_object_mut().into_iter().flatten() {
        match (key.as_str(), &mut *value) {
            ("certSANs", Value::Array(names)) => names.extend(items(&target[key])),
            ("extraArgs" | "kubeletExtraArgs", Value::Array(added)) if !has_argument_lists => {
                *value = added.iter().map(|it| (text(&it["name"]), it["value"].clone())).collect();
            }
            ("extraArgs" | "kubeletExtraArgs", _) if has_argument_lists => {
                let added = if value.is_object() { items(&argument_list(value)) } else { items(value) };
                let kept =
                    items(&target[key]).into_iter().filter(|it| added.iter().all(|new| new["name"] != it["name"]));
                *value = kept.chain(added.clone()).filter(|it| !it["value"].is_null()).collect();
            }
            _ => extend_lists(value, &target[key], has_argument_lists),
        }
    }
}

pub fn argument_list(arguments: &Value) -> Value {
    arguments.as_object().into_iter().flatten().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// A patch for another version of containerd's format is passed over.
pub fn containerd(present: &str, config: &Config) -> Result<String> {
    let field = "containerdConfigPatches";
    let parse = |source: &str| {
        formats::parse(Format::Toml, source).map(|mut it| it.remove(0)).map_err(|problem| invalid(field, problem))
    };
    let mut document = parse(present)?;
    for source in &config.containerd_config_patches {
        let patch = parse(source)?;
        if patch.get("version").is_none_or(|version| *version == document["version"]) {
            json_patch::merge(&mut document, &patch);
        }
    }
    for patch in &config.containerd_json_patches {
        apply_operations(&mut document, patch, "containerdConfigPatchesJSON6902")?;
    }
    formats::print(Format::Toml, &document).map_err(|problem| invalid(field, problem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_in_either_form_are_added_to_those_that_the_node_needs() {
        let (map, list) =
            (json!({"a": "2", "b": "3"}), json!([{"name": "a", "value": "2"}, {"name": "b", "value": "3"}]));
        for written in [&map, &list] {
            let merged = |own: Value, has_lists| {
                let (mut target, mut patch) = (json!({"x": {"extraArgs": own}}), json!({"x": {"extraArgs": written}}));
                extend_lists(&mut patch, &target, has_lists);
                json_patch::merge(&mut target, &patch);
                target["x"]["extraArgs"].take()
            };
            let (own, whole) = (json!({"0": "kept", "a": "1"}), json!({"0": "kept", "a": "2", "b": "3"}));
            assert_eq!(merged(argument_list(&own), true), argument_list(&whole));
            assert_eq!(merged(own, false), whole);
        }
    }
}
