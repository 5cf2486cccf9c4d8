//! A kind config as a Cluster with a KindControlPlane.

use crate::config::Config;
use capw_sdk::formats::{self, Format};
use capw_sdk::import::Imported;
use capw_sdk::json::text;
use serde_json::{Value, json};

/// For a config that names no image.
const VERSION: &str = "v1.34.3";

pub fn convert(file: &str, name: Option<&str>) -> Result<Option<Imported>, String> {
    if !file.contains("kind.x-k8s.io/") && !file.contains("kind.sigs.k8s.io/") {
        return Ok(None);
    }
    let mut documents = formats::parse(Format::Yaml, file)?;
    let Some(index) = documents.iter().position(|it| text(&it["apiVersion"]).starts_with("kind.")) else {
        return Ok(None);
    };
    let mut source = documents.remove(index);
    if source["apiVersion"] != "kind.x-k8s.io/v1alpha4" || source["kind"] != "Cluster" {
        return Err(format!(
            "it is a {} of {}, and only a Cluster of kind.x-k8s.io/v1alpha4 is read",
            source["kind"], source["apiVersion"]
        ));
    }
    let mut left_out: Vec<String> =
        documents.iter().map(|other| format!("a further document, of kind {}", other["kind"])).collect();
    let name = name.or(source["name"].as_str()).unwrap_or("kind").to_owned();
    if name.is_empty()
        || name.len() > 63
        || name.trim_matches(['-', '.']) != name
        || !name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    {
        return Err(format!("{name:?} cannot be a Cluster's name: give --name"));
    }
    json_patch::merge(&mut source, &json!({"apiVersion": null, "kind": null, "name": null}));
    tidy(&mut source, "");

    for (index, node) in source.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten().enumerate() {
        if let Some(mounts) = node.get_mut("extraMounts").and_then(Value::as_array_mut) {
            let is_relative = |mount: &mut Value| mount["hostPath"].as_str().is_some_and(|path| !path.starts_with('/'));
            let note = |mount: Value| {
                format!(
                    "nodes[{index}].extraMounts for {}: the path is relative, and the engine needs an absolute one",
                    mount["hostPath"]
                )
            };
            left_out.extend(mounts.extract_if(.., is_relative).map(note));
        }
    }
    let config: Config = serde_json::from_str(&source.to_string()).map_err(|error| {
        // The position would be one in the JSON, and not in the file.
        format!("it is not a valid kind config: {}", error.to_string().split(" at line ").next().unwrap_or_default())
    })?;
    keep_known(&mut source, &json!(config), "", &mut left_out);

    let tag =
        config.nodes.iter().find_map(|node| node.image.as_ref()?.split('@').next()?.rsplit_once(':')).map(|it| it.1);
    let is_version = |tag: &&str| {
        tag.starts_with("v1.") && tag[1..].split(['.', '-']).take(3).filter(|it| it.parse::<u32>().is_ok()).count() == 3
    };
    let object = |group: &str, kind: &str, spec: Value| json!({"apiVersion": group, "kind": kind, "metadata": {"name": name}, "spec": spec});
    let reference =
        |group: &str, kind: &str| json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": name});
    let references = json!({"infrastructureRef": reference("infrastructure", "KindCluster"), "controlPlaneRef": reference("controlplane", "KindControlPlane")});
    let manifests = vec![
        object("cluster.x-k8s.io/v1beta2", "Cluster", references),
        object("infrastructure.cluster.x-k8s.io/v1alpha1", "KindCluster", json!({})),
        object(
            "controlplane.cluster.x-k8s.io/v1alpha1",
            "KindControlPlane",
            json!({"version": tag.filter(is_version).unwrap_or(VERSION), "config": source}),
        ),
    ];
    Ok(Some(Imported { manifests, left_out }))
}

/// kind takes an empty value for none, and any scalar where it wants text.
fn tidy(value: &mut Value, key: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, "")),
        Value::Object(fields) if matches!(key, "labels" | "runtimeConfig") => {
            for field in fields.values_mut().filter(|field| !field.is_string()) {
                *field = if field.is_null() { String::new() } else { field.to_string() }.into();
            }
        }
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null() && field != "");
            fields.iter_mut().for_each(|(key, field)| tidy(field, key));
        }
        _ => {}
    }
}

fn keep_known(source: &mut Value, known: &Value, path: &str, left_out: &mut Vec<String>) {
    match source {
        Value::Array(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| keep_known(item, &known[index], &format!("{path}[{index}]"), left_out));
        }
        Value::Object(fields) => fields.retain(|key, field| {
            let path = format!("{path}{}{key}", if path.is_empty() { "" } else { "." });
            let found = known.get(key).inspect(|known| keep_known(field, known, &path, left_out));
            left_out.extend(found.is_none().then(|| format!("{path}: kind's v1alpha4 has no such field")));
            found.is_some()
        }),
        _ => {}
    }
}
