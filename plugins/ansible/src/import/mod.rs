//! An Ansible inventory as SSH hosts and a control plane.

mod ini;
mod manifests;
mod model;
mod pattern;

use capw_sdk::formats;
use capw_sdk::import::Imported;
use capw_sdk::json::fields;
use model::Model;

pub fn convert(file: &str, name: Option<&str>) -> Result<Option<Imported>, String> {
    let first = file
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(['#', ';']) && *line != "---")
        .unwrap_or_default();
    let has_line = |holds: fn(&str) -> bool| {
        file.lines().any(|line| holds(line.split(['#', ';']).next().unwrap_or_default().trim()))
    };
    let is_yaml = first.starts_with('{') || first.split(' ').next().is_some_and(|word| word.ends_with(':'));
    let model = if !is_yaml && has_line(|line| line.starts_with('[') && line.ends_with(']')) {
        ini::parse(file)?
    } else if is_yaml && !file.contains("apiVersion:") && ["hosts", "children"].iter().any(|key| file.contains(key)) {
        let tree = formats::parse_yaml11(file)?;
        let mut model = Model::default();
        fields(&tree).try_for_each(|(name, group)| model.add_tree(name, group))?;
        model
    } else {
        return Ok(None);
    };
    manifests::write(model, name.unwrap_or("cluster")).map(Some)
}
