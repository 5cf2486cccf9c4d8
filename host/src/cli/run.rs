//! `capw run`.

use super::{PLUGIN_NAMESPACE, parse_namespace};
use crate::contract::{Capi, Host};
use crate::{api::Client, child::Children, registry};
use anyhow::{Context, Result, ensure};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use std::path::PathBuf;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

#[derive(clap::Args)]
pub struct Run {
    /// The management cluster [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Where the plugins' ConfigMaps are. No object in it is reconciled
    #[arg(long, value_name = "NS", default_value = PLUGIN_NAMESPACE, value_parser = parse_namespace)]
    plugin_namespace: String,
    /// Reconcile only this namespace
    #[arg(long, value_name = "NS", value_parser = parse_namespace)]
    namespace: Option<String>,
    /// Reconcile only objects labelled cluster.x-k8s.io/watch-filter=VALUE
    #[arg(long, value_name = "VALUE")]
    watch_filter: Option<String>,
    /// error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
}

impl Run {
    pub async fn run(self) -> Result<()> {
        // Libraries log what they cannot parse, which may be a Secret.
        let only_ours = Targets::new().with_target("capw", self.log_level);
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
            .with(only_ours)
            .init();
        ensure!(
            self.namespace.as_ref() != Some(&self.plugin_namespace),
            "--namespace is the plugin namespace, where nothing is reconciled"
        );

        let config = match &self.kubeconfig {
            Some(path) => {
                let file = Kubeconfig::read_from(path).with_context(|| format!("cannot read {}", path.display()))?;
                Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?
            }
            None => {
                Config::infer().await.ok().context("no cluster is configured: give --kubeconfig, or set KUBECONFIG")?
            }
        };
        let server = config.cluster_url.clone();
        let host = Host {
            client: Client::new(config)?,
            children: Children::of_this_program()?,
            capi: Capi::default(),
            plugin_namespace: self.plugin_namespace,
            namespace: self.namespace,
            watch_filter: self.watch_filter.filter(|value| !value.is_empty()),
        };
        // Being cut short at any instant is safe (G11), so there is nothing to drain.
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        tokio::select! {
            failed = registry::run(host, &server) => failed,
            _ = terminate.recv() => Ok(()),
            _ = tokio::signal::ctrl_c() => Ok(()),
        }
    }
}
