//! `capw run`.

use super::{Management, PluginNamespace, parse_label};
use crate::contract::{Capi, Host};
use crate::{api::Client, child::Children, registry};
use anyhow::{Result, ensure};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    management: Management,
    #[command(flatten)]
    plugin_namespace: PluginNamespace,
    /// Reconcile only this namespace
    #[arg(long, value_name = "NS", value_parser = parse_label)]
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
            self.namespace.as_ref() != Some(&self.plugin_namespace.name),
            "--namespace is the plugin namespace, where nothing is reconciled"
        );

        let config = self.management.config().await?;
        let server = config.cluster_url.clone();
        let host = Host {
            client: Client::new(config)?,
            children: Children::of_this_program()?,
            capi: Capi::default(),
            plugin_namespace: self.plugin_namespace.name,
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
