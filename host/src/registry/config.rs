//! The operator's grants, settings and limits for a plugin. They have a ConfigMap of their own, so
//! that an upgrade of the plugin never overwrites them.

use crate::capability::Grant;
use crate::interface::{Description, Pairs, Setting};
use crate::sandbox::Limits;
use std::collections::BTreeMap;

pub const SUFFIX: &str = ".config";
pub const GRANTS: &str = "grants";
pub const SETTING: &str = "setting.";
pub const LIMIT: &str = "limit.";
pub const ALLOW_PRUNING: &str = "allow-pruning";

#[derive(Clone, Default, PartialEq)]
pub struct Config {
    pub grants: Vec<Grant>,
    pub limits: Limits,
    settings: BTreeMap<String, String>,
    /// The digest of the one component that may prune stored fields.
    pub allow_pruning: String,
    problems: Vec<String>,
}

impl Config {
    /// What is wrong is left out and noted. The rest applies, so that a typo never keeps a revoked grant alive.
    pub fn parse(data: &BTreeMap<String, String>) -> Self {
        let mut config = Self::default();
        for (key, value) in data {
            let value = value.trim_start_matches('\u{feff}').trim();
            let mut note = |problem: anyhow::Error| config.problems.push(format!("{problem:#}"));
            if key == GRANTS {
                let lines = value.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
                config.grants = lines
                    .filter(|line| !line.is_empty())
                    .filter_map(|line| line.parse().map_err(&mut note).ok())
                    .collect();
            } else if key == ALLOW_PRUNING {
                config.allow_pruning = value.into();
            } else if let Some(name) = key.strip_prefix(SETTING) {
                config.settings.insert(name.into(), value.into());
            } else if let Some(name) = key.strip_prefix(LIMIT) {
                config.limits.set(name, value).unwrap_or_else(note);
            } else {
                config
                    .problems
                    .push(format!("the key {key} is not {GRANTS}, {SETTING}NAME, {LIMIT}NAME or {ALLOW_PRUNING}"));
            }
        }
        config
    }

    pub fn settings(&self, plugin: &Description) -> Pairs {
        let valued =
            |it: &Setting| Some((it.name.clone(), self.settings.get(&it.name).or(it.default.as_ref())?.clone()));
        plugin.settings.iter().filter_map(valued).collect()
    }

    /// What the plugin asks for, and has no grant for.
    pub fn ungranted<'a>(&'a self, plugin: &'a Description) -> impl Iterator<Item = &'a String> {
        plugin.capabilities.iter().filter(|asked| self.grants.iter().all(|grant| grant.capability() != *asked))
    }

    pub fn problems(&self, plugin: &Description) -> Vec<String> {
        let known: Vec<&str> = plugin.settings.iter().map(|setting| setting.name.as_str()).collect();
        let unknown = self.settings.keys().filter(|name| !known.contains(&name.as_str()));
        let unknown = unknown.map(|name| format!("the plugin has no setting {name}, only [{}]", known.join(", ")));
        self.problems.iter().cloned().chain(unknown).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grants_read_the_same_however_the_file_was_saved() {
        let grants = |text: &str| Config::parse(&[(GRANTS.into(), text.into())].into());
        let saved = grants("\u{feff}# the office\r\n  ssh://10.0.0.0/8\t# all of it\r\n\r\nsecret-values \r\n");
        assert!(saved == grants("ssh://10.0.0.0/8\nsecret-values") && saved.grants.len() == 2);
    }
}
