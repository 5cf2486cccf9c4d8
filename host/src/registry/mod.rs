//! ConfigMaps in the plugin namespace become running plugins, with no restart (G1).
//!
//! | Object | Holds | Written by |
//! |---|---|---|
//! | ConfigMap `NAME` | the component, and the kinds that it may serve | the operator, at each upgrade |
//! | ConfigMap `NAME.config` | grants, settings and limits | the operator |
//! | ConfigMap `NAME.last-good` | the last component that loaded | the host |
//! | ProviderPlugin `NAME` | what is serving, and what is wrong | the host |

pub mod config;
pub mod crds;
pub mod image;
mod keeper;
pub mod package;
pub mod provider_plugin;

pub use keeper::Loaded;

use crate::api::{self, Object, Resource, Scope, keys};
use crate::contract::Host;
use crate::sandbox::Sandbox;
use anyhow::{Context, Result};
use keeper::Keeper;
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::{collections::HashMap, net::SocketAddr, sync::Arc, time::Duration};
use tokio::sync::Notify;

pub struct Registry {
    host: Arc<Host>,
    sandbox: Arc<Sandbox>,
    management: Vec<SocketAddr>,
    /// The plugins that this process serves, or none for all.
    only: Vec<String>,
    /// One task for each plugin, so that a slow compile holds up no other.
    keepers: Mutex<HashMap<String, Arc<Nudges>>>,
    has_listed: AtomicBool,
}

/// Between the watches and one plugin's keeper.
#[derive(Default)]
struct Nudges {
    source: Notify,
    report: Notify,
    /// Versions of the ProviderPlugin.
    report_seen: AtomicU64,
    report_written: AtomicU64,
    has_synced: AtomicBool,
}

impl Nudges {
    /// The keeper's own report is no news, or one whose message differs each time would make it spin.
    async fn wait(&self) {
        loop {
            tokio::select! {
                () = self.source.notified() => return,
                () = self.report.notified() => if self.report_seen.load(Relaxed) > self.report_written.load(Relaxed) { return },
            }
        }
    }
}

pub fn config_maps() -> Resource {
    Resource::of_kind("v1", "ConfigMap")
}

impl Registry {
    /// `server` is where the management cluster's API is reached.
    pub async fn new(host: Host, server: &http::Uri, only: Vec<String>) -> Result<Arc<Self>> {
        provider_plugin::install_crd(&host.client)
            .await
            .with_context(|| format!("cannot install the ProviderPlugin CRD at {server}"))?;
        let (sandbox, management) = (Sandbox::new(host.children.clone())?, management_addresses(&host, server).await?);
        let (keepers, has_listed) = Default::default();
        Ok(Arc::new(Self { sandbox, management, host: Arc::new(host), only, keepers, has_listed }))
    }

    /// Never returns.
    pub async fn run(self: &Arc<Self>) {
        let Host { client, capi, plugin_namespace, namespace, .. } = &*self.host;
        tracing::info!(plugin_namespace, "watching for plugins");
        let (config_maps, in_namespace) =
            (config_maps(), Scope { namespace: Some(plugin_namespace.clone()), labels: None });
        let sources = api::watch_metadata(client, &config_maps, &in_namespace, |seen| match seen {
            Some(config_map) => self.nudge(&config_map),
            // A list does not say what was deleted since the last.
            None => {
                self.keepers.lock().values().for_each(|keeper| keeper.source.notify_one());
                self.has_listed.store(true, Relaxed);
            }
        });
        let (reports, ours) = (provider_plugin::resource(), provider_plugin::scope(plugin_namespace));
        let reports = api::watch_metadata(client, &reports, &ours, |seen| seen.iter().for_each(|it| self.nudge(it)));
        tokio::join!(sources, reports, capi.follow(client, namespace.clone()));
    }

    /// Returns once each plugin that was there at the start has compiled, or has failed to.
    pub async fn loaded(&self) {
        while !self.has_listed.load(Relaxed) || self.keepers.lock().values().any(|it| !it.has_synced.load(Relaxed)) {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    fn nudge(self: &Arc<Self>, object: &Object) {
        let name = object.id.name();
        let companion_of = [config::SUFFIX, package::LAST_GOOD].iter().find_map(|suffix| name.strip_suffix(suffix));
        let plugin = companion_of.unwrap_or(name);
        let is_report = object.id.namespace().is_empty();
        let is_plugin = companion_of.is_some() || object.label(keys::PLUGIN).is_some() || is_report;
        let mut keepers = self.keepers.lock();
        match keepers.get(plugin) {
            Some(keeper) if is_report => {
                keeper.report_seen.store(object.version, Relaxed);
                keeper.report.notify_one();
            }
            Some(keeper) => keeper.source.notify_one(),
            None if is_plugin && (self.only.is_empty() || self.only.iter().any(|it| it == plugin)) => {
                let nudges = keepers.entry(plugin.into()).or_default().clone();
                tokio::spawn(Keeper::new(self.clone(), plugin.into()).run(nudges));
            }
            None => {}
        }
    }
}

/// The address that we use, and those behind it.
async fn management_addresses(host: &Host, server: &http::Uri) -> Result<Vec<SocketAddr>> {
    let name = server.host().unwrap_or_default().trim_matches(['[', ']']);
    let mut addresses: Vec<_> = tokio::net::lookup_host((name, server.port_u16().unwrap_or(443))).await?.collect();
    let path = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes";
    let slice: Value =
        host.client.get(path).await.context("cannot read the API server's own addresses")?.unwrap_or_default();
    let port = slice["ports"][0]["port"].as_u64().unwrap_or_default() as u16;
    let behind = slice["endpoints"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|endpoint| endpoint["addresses"][0].as_str()?.parse().ok());
    addresses.extend(behind.map(|address| SocketAddr::new(address, port)));
    Ok(addresses)
}
