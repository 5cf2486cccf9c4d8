//! Hosts and groups, whichever form they were written in.

use super::pattern;
use crate::profile::Vars;
use capw_sdk::inventory::HOSTS;
use capw_sdk::json::fields;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Model {
    pub hosts: BTreeMap<String, Vars>,
    pub groups: BTreeMap<String, Group>,
}

#[derive(Default)]
pub struct Group {
    pub hosts: BTreeSet<String>,
    pub children: BTreeSet<String>,
    pub vars: Vars,
}

/// Ansible's own JSON for `!unsafe` and `!vault`.
fn untag(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(untag).collect(),
        Value::Object(map) => match map.iter().next() {
            Some((tag, text)) if map.len() == 1 && tag.starts_with('!') => {
                json!({format!("__ansible_{}", &tag[1..]): text})
            }
            _ => map.iter().map(|(key, field)| (key, untag(field))).collect(),
        },
        other => other.clone(),
    }
}

fn mark_nulls(value: &mut Value) {
    match value {
        Value::Null => *value = serde_json::from_str(crate::inventory::NULL).expect("it is JSON"),
        Value::Array(items) => items.iter_mut().for_each(mark_nulls),
        Value::Object(map) => map.values_mut().for_each(mark_nulls),
        _ => {}
    }
}

fn vars_of(value: &Value) -> Vars {
    fields(value).map(|(key, field)| (key.clone(), untag(field))).collect()
}

impl Model {
    pub fn group(&mut self, name: &str) -> &mut Group {
        self.groups.entry(name.into()).or_default()
    }

    pub fn add_hosts(&mut self, group: &str, pattern: &str, vars: &Vars) -> Result<(), String> {
        let (names, port) = pattern::expand(pattern)?;
        for name in names {
            let own = self.hosts.entry(name.clone()).or_default();
            own.extend(port.map(|port| ("ansible_port".into(), port.into())).into_iter().chain(vars.clone()));
            self.group(group).hosts.insert(name);
        }
        if self.hosts.len() > HOSTS { Err(format!("it has over {HOSTS} hosts")) } else { Ok(()) }
    }

    pub fn add_tree(&mut self, name: &str, tree: &Value) -> Result<(), String> {
        if let Some((key, _)) = fields(tree).find(|(key, _)| !["hosts", "children", "vars"].contains(&key.as_str())) {
            return Err(format!("the group {name} has {key}, and may have only hosts, children and vars"));
        }
        self.group(name).vars.extend(vars_of(&tree["vars"]));
        let entries = |key: &str| match &tree[key] {
            Value::String(one) => Ok(vec![(one, &Value::Null)]),
            Value::Object(_) | Value::Null => Ok(fields(&tree[key]).collect()),
            _ => Err(format!("{key} of the group {name} must be a mapping")),
        };
        entries("hosts")?.into_iter().try_for_each(|(pattern, vars)| self.add_hosts(name, pattern, &vars_of(vars)))?;
        entries("children")?.into_iter().try_for_each(|(child, tree)| {
            self.group(name).children.insert(child.clone());
            self.add_tree(child, tree)
        })
    }

    /// Each group's distance from `all`, by its longest way there.
    pub fn depths(&self) -> Result<BTreeMap<&str, usize>, String> {
        let mut depths: BTreeMap<&str, usize> =
            self.groups.keys().map(|name| (name.as_str(), usize::from(name != "all"))).collect();
        for _ in 0..64 {
            let before = depths.clone();
            for (name, group) in &self.groups {
                group
                    .children
                    .iter()
                    .for_each(|child| _ = depths.insert(child, depths[child.as_str()].max(before[name.as_str()] + 1)));
            }
            if depths == before {
                return Ok(depths);
            }
        }
        Err("its groups are each other's children, or nest more than 64 deep".into())
    }

    /// Those of the group and of the groups in it.
    pub fn members(&self, name: &str) -> BTreeSet<&String> {
        let (mut pending, mut visited, mut hosts) = (vec![name], BTreeSet::new(), BTreeSet::new());
        while let Some(name) = pending.pop() {
            if let Some(group) = self.groups.get(name) {
                hosts.extend(&group.hosts);
                pending.extend(group.children.iter().map(String::as_str).filter(|it| visited.insert(*it)));
            }
        }
        if name == "all" { self.hosts.keys().collect() } else { hosts }
    }

    /// In Ansible's YAML form, with each host's variables in one place.
    pub fn tree(&self) -> Value {
        let names = |all: &BTreeSet<String>| all.iter().map(|name| (name.as_str(), json!({}))).collect::<Value>();
        let mut tree = json!({"all": {"hosts": self.hosts}});
        for (name, Group { hosts, children, vars }) in &self.groups {
            let parts = [("hosts", names(hosts)), ("children", names(children)), ("vars", json!(vars))];
            let group = tree.as_object_mut().expect("it is one").entry(name).or_insert(json!({}));
            for (key, part) in parts
                .into_iter()
                .filter(|(key, part)| fields(part).next().is_some() && !(name == "all" && *key == "hosts"))
            {
                group[key] = part;
            }
        }
        mark_nulls(&mut tree);
        tree
    }
}
