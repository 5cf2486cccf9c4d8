//! A plugin, and what the operator says of it, as ConfigMaps.

use super::source::{Fetched, Source};
use crate::cli::{PluginNamespace, print_yaml};
use crate::interface::Description;
use crate::registry::config::{self, Config};
use crate::registry::package::{self, Origin};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// `kubectl apply` keeps a copy of the object in an annotation, which may be this large.
const APPLY_BYTES: usize = (256 << 10) - 256;

#[derive(clap::Args)]
pub struct Pack {
    #[command(flatten)]
    pub source: Source,
    /// Allow something, as in 'ssh://10.0.0.0/8:22' or 'secret-values in team-a'
    #[arg(long, value_name = "GRANT")]
    grant: Vec<String>,
    /// Give one of the plugin's settings
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    set: Vec<(String, String)>,
    /// Change one of its limits, as in cpuTime=5s
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    limit: Vec<(String, String)>,
    /// A docker-registry Secret in the plugin namespace, with which capw pulls the reference
    #[arg(long, value_name = "NAME")]
    pull_secret: Option<String>,
    #[command(flatten)]
    pub namespace: PluginNamespace,
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write NAME=VALUE")
}

impl Pack {
    pub async fn run(self) -> Result<()> {
        let fetched = self.source.fetch().await?;
        let plugin = &fetched.loaded.description;
        let (data, package) = (self.config(plugin, BTreeMap::new())?, self.package(&fetched)?);
        print_yaml((!data.is_empty()).then(|| self.config_map(plugin, &data)).iter().chain([&package]))?;

        if package.to_string().len() > APPLY_BYTES {
            eprintln!("note: this ConfigMap is too large for a plain `kubectl apply`: add --server-side");
        }
        for asked in Config::parse(&data).ungranted(plugin) {
            let name = &plugin.name;
            eprintln!(
                "note: {name} asks for {asked}, which takes a --grant unless ConfigMap {name}{} has one already",
                config::SUFFIX
            );
        }
        Ok(())
    }

    /// The operator's options, laid over the `data` that is there.
    pub fn config(&self, plugin: &Description, mut data: BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
        let earlier = Config::parse(&data).problems(plugin);
        data.extend(self.set.iter().map(|(name, value)| (format!("{}{name}", config::SETTING), value.clone())));
        data.extend(self.limit.iter().map(|(name, value)| (format!("{}{name}", config::LIMIT), value.clone())));
        for grant in &self.grant {
            let grants = data.entry(config::GRANTS.into()).or_default();
            if grants.lines().all(|line| line.trim() != grant) {
                *grants = grants.lines().chain([grant.as_str(), ""]).collect::<Vec<_>>().join("\n");
            }
        }
        let mut problems = Config::parse(&data).problems(plugin);
        problems.retain(|problem| !earlier.contains(problem));
        ensure!(problems.is_empty(), "{}", problems.join("; "));
        Ok(data)
    }

    pub fn config_map(&self, plugin: &Description, data: &BTreeMap<String, String>) -> Value {
        let metadata = json!({"name": format!("{}{}", plugin.name, config::SUFFIX), "namespace": self.namespace.name});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    }

    pub fn package(&self, fetched: &Fetched) -> Result<Value> {
        let origin = match &fetched.image {
            Some(reference) => Origin::Image {
                reference,
                pull_secret: self.pull_secret.as_deref(),
                plain_http: self.source.plain_http,
            },
            None => Origin::Inline(&fetched.wasm),
        };
        package::pack(&fetched.loaded.description, &self.namespace.name, origin)
    }
}
