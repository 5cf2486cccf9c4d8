//! `capw run`.

use super::{Management, PluginNamespace, parse_label};
use crate::contract::{Capi, Host};
use crate::lease::{Elector, Leadership, Share};
use crate::{api::Client, child::Children, heap, metrics, registry::Registry, server::Server};
use anyhow::{Result, ensure};
use futures::future::OptionFuture;
use std::{net::SocketAddr, sync::atomic::Ordering::Relaxed};
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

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
    /// Serve only these plugins
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = parse_label)]
    plugins: Vec<String>,
    /// Act only while holding a Lease. Without one, no other capw may serve the same objects
    #[arg(long, value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    leader_elect: bool,
    /// Serve probes, metrics and hooks over HTTPS here, as in [::]:9443
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Register the in-place update hooks with Cluster API, which reaches --listen at this URL
    #[arg(long, value_name = "URL", requires = "listen")]
    hooks_url: Option<http::Uri>,
    /// error, warn, info or debug. The audit lines are written at any level
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
    #[arg(long, value_name = "FORMAT", default_value = "text", value_parser = ["text", "json"])]
    log_format: String,
}

impl Run {
    fn start_logging(&self) {
        // Libraries log what they cannot parse, which may be a Secret.
        let only_ours = Targets::new().with_target("capw", self.log_level).with_target("capw::audit", Level::INFO);
        let lines = fmt::layer().with_writer(std::io::stderr);
        let lines = if self.log_format == "json" {
            lines.json().flatten_event(true).with_current_span(false).boxed()
        } else {
            lines.boxed()
        };
        tracing_subscriber::registry().with(lines).with(only_ours).init();
    }

    pub async fn run(self) -> Result<()> {
        self.start_logging();
        let (plugin_namespace, watch_filter) =
            (self.plugin_namespace.name, self.watch_filter.filter(|value| !value.is_empty()));
        ensure!(
            self.namespace.as_ref() != Some(&plugin_namespace),
            "--namespace is the plugin namespace, where nothing is reconciled"
        );
        ensure!(
            self.hooks_url.as_ref().is_none_or(|it| it.scheme_str() == Some("https")),
            "--hooks-url must begin with https://"
        );

        let config = self.management.config().await?;
        let (address, client) = (config.cluster_url.clone(), Client::new(config)?);
        let share =
            Share { plugins: self.plugins.clone(), namespace: self.namespace.clone(), filter: watch_filter.clone() };
        let (elector, leadership) =
            self.leader_elect.then(|| Elector::new(client.clone(), &plugin_namespace, share)).unzip();
        metrics::ALL.leader.set(elector.is_none().into());
        let host = Host {
            client: client.clone(),
            children: Children::of_this_program()?,
            capi: Capi::default(),
            leadership: leadership.unwrap_or_else(Leadership::unopposed),
            plugin_namespace: plugin_namespace.clone(),
            namespace: self.namespace,
            watch_filter,
        };
        let serve = async {
            let registry = Registry::new(host, &address, self.plugins).await?;
            let server = self.listen.map(|listen| Server::bind(client, listen, self.hooks_url, &plugin_namespace));
            let server = OptionFuture::from(server).await.transpose()?;
            let become_ready = async {
                registry.loaded().await;
                server.iter().for_each(|it| it.is_ready.store(true, Relaxed));
                heap::keep_trimmed().await;
            };
            let (elections, requests) = (elector.as_ref().map(Elector::run), server.as_ref().map(Server::run));
            tokio::join!(registry.run(), become_ready, OptionFuture::from(elections), OptionFuture::from(requests));
            Ok(())
        };
        // Being cut short at any instant is safe (G11), so there is nothing to drain.
        let mut terminate = signal(SignalKind::terminate())?;
        let result = tokio::select! {
            failed = serve => failed,
            _ = terminate.recv() => Ok(()),
            _ = tokio::signal::ctrl_c() => Ok(()),
        };
        OptionFuture::from(elector.as_ref().map(Elector::resign)).await;
        result
    }
}
