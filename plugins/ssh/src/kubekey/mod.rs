//! KubeKey's files as manifests. What is carried over is taken out of the source, and what is left is named.

mod hosts;
mod manifests;
mod v4;

use capw_sdk::formats::{self, Format};
use capw_sdk::import::Imported;
use capw_sdk::inventory::Inventory;
use capw_sdk::json::{fields, items, scalar, text};
use serde_json::Value;

pub fn convert(file: &str, name: Option<&str>) -> Result<Option<Imported>, String> {
    if !file.contains("kubekey.kubesphere.io/") {
        return Ok(None);
    }
    let mut documents = formats::parse(Format::Yaml, file)?;
    let mut pick = |holds: &dyn Fn(&Value) -> bool| {
        let index = documents
            .iter()
            .position(|it| text(&it["apiVersion"]).starts_with("kubekey.kubesphere.io/") && holds(it))?;
        Some(documents.remove(index))
    };
    let found = pick(&|it| it["kind"] == "Inventory" || it["kind"] == "Cluster" && it["spec"]["hosts"].is_array());
    let mut source = found.ok_or("it has neither a Cluster with spec.hosts nor an Inventory")?;
    let mut inventory = Inventory::new(name.or(source["metadata"]["name"].as_str()).unwrap_or("kubekey"))?;
    let mut spec = Source(take(&mut source, "spec"));
    if source["kind"] == "Inventory" {
        spec = v4::as_cluster(spec, pick(&|it| it["kind"] == "Config"), &mut inventory)?;
    }
    let hosts = hosts::read(&mut spec, &mut inventory)?;
    manifests::write(&mut spec, &hosts, &mut inventory)?;
    name_rest(&spec.0, "spec", &mut inventory.left_out);
    inventory.left_out.extend(documents.iter().map(|other| format!("a further document, of kind {}", other["kind"])));
    Ok(Some(inventory.finish()))
}

fn take(value: &mut Value, path: &str) -> Value {
    path.split('.').try_fold(value, |it, key| it.get_mut(key)).map(Value::take).unwrap_or_default()
}

pub struct Source(Value);

impl Source {
    fn take(&mut self, path: &str) -> Value {
        take(&mut self.0, path)
    }

    fn text(&mut self, path: &str) -> Option<String> {
        scalar(&self.take(path))
    }

    /// A list, or text with commas.
    fn list(&mut self, path: &str) -> Vec<String> {
        let value = self.take(path);
        let listed = items(&value).filter_map(scalar);
        listed.chain(text(&value).split(',').map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())).collect()
    }
}

/// Values are never shown: they may be passwords.
fn name_rest(value: &Value, path: &str, left_out: &mut Vec<String>) {
    match value {
        Value::Object(_) => fields(value).for_each(|(key, field)| name_rest(field, &format!("{path}.{key}"), left_out)),
        Value::Array(list) if list.iter().all(Value::is_object) => {
            list.iter().enumerate().for_each(|(index, item)| name_rest(item, &format!("{path}[{index}]"), left_out));
        }
        Value::Null | Value::Bool(false) => {}
        _ if value == "" => {}
        _ => left_out.push(format!("{path}: it has no equivalent")),
    }
}
