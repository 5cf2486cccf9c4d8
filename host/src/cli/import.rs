//! `capw import`: another tool's file as manifests, through whichever plugin knows it.

use super::plugin::load_file;
use super::{Management, PluginNamespace, parse_label, print_yaml};
use crate::api::{Client, keys};
use crate::interface::importer::Imported;
use crate::registry::{Loaded, config_maps, package};
use crate::{child::Children, sandbox::Sandbox, text};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::{List, api::core::v1::ConfigMap};
use serde_json::Value;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Import {
    /// Such as a kind config
    file: PathBuf,
    /// The cluster's name [default: the file's own]
    #[arg(long, value_parser = parse_label)]
    name: Option<String>,
    /// Offer it to this plugin [default: to each in the management cluster]
    #[arg(long, value_name = "FILE")]
    plugin: Vec<PathBuf>,
    #[command(flatten)]
    namespace: PluginNamespace,
    #[command(flatten)]
    management: Management,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let Imported { manifests, left_out } = self.convert().await.with_context(|| self.file.display().to_string())?;
        let manifests: Vec<Value> = manifests.iter().map(|it| serde_json::from_str(it)).collect::<Result<_, _>>()?;
        left_out.iter().for_each(|field| eprintln!("warning: left out {}", field.replace(char::is_control, " ")));
        print_yaml(&manifests)
    }

    async fn convert(&self) -> Result<Imported> {
        let file = text::read(&self.file)?;
        let mut tried = Vec::new();
        let mut offer = async |sandbox, plugin: Loaded| {
            tried.push(plugin.description.name.clone());
            Sandbox::import(&sandbox, &plugin.compiled, &file, self.name.as_deref())
                .await?
                .map_err(|problem| anyhow!(problem))
        };
        for path in &self.plugin {
            let fetched = load_file(path).await?;
            if let Some(imported) = offer(fetched.sandbox, fetched.loaded).await? {
                return Ok(imported);
            }
        }
        if self.plugin.is_empty() {
            let client = Client::new(self.management.config().await.context("no --plugin is given")?)?;
            let path = format!("{}?labelSelector={}", config_maps().list_path(&self.namespace.name), keys::PLUGIN);
            let sandbox = Sandbox::new(Children::of_this_program()?)?;
            for config_map in client.get::<List<ConfigMap>>(&path).await?.unwrap_or_default().items {
                let loading = async { Loaded::load(&sandbox, &package::component(&client, &config_map).await?).await };
                // A broken plugin is reported by its ProviderPlugin, and must not keep the others from the file.
                if let Ok(loaded) = loading.await
                    && let Some(imported) = offer(sandbox.clone(), loaded).await?
                {
                    return Ok(imported);
                }
            }
        }
        bail!("no plugin knows this kind of file (tried: {})", tried.join(", "))
    }
}
