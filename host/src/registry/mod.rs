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
use std::{collections::HashMap, net::SocketAddr, sync::Arc, time::Duration};
use tokio::sync::Notify;

pub struct Registry {
    host: Arc<Host>,
    sandbox: Arc<Sandbox>,
    management: Vec<SocketAddr>,
    /// One task for each plugin, so that a slow compile holds up no other.
    keepers: Mutex<HashMap<String, Arc<Notify>>>,
}

pub fn config_maps() -> Resource {
    Resource::new("v1", "ConfigMap", "configmaps")
}

/// Returns only if it cannot start. `server` is where the management cluster's API is reached.
pub async fn run(host: Host, server: &http::Uri) -> Result<()> {
    provider_plugin::install_crd(&host.client)
        .await
        .with_context(|| format!("cannot install the ProviderPlugin CRD at {server}"))?;
    let registry = Arc::new(Registry {
        sandbox: Sandbox::new(host.children.clone())?,
        management: management_addresses(&host, server).await?,
        host: Arc::new(host),
        keepers: Mutex::default(),
    });
    let Host { client, capi, plugin_namespace, namespace, .. } = &*registry.host;
    tracing::info!(plugin_namespace, "watching for plugins");

    let (config_maps, in_namespace) =
        (config_maps(), Scope { namespace: Some(plugin_namespace.clone()), labels: None });
    let sources = api::watch_metadata(client, &config_maps, &in_namespace, |seen| match seen {
        Some(config_map) => registry.nudge(&config_map),
        // A list does not say what was deleted since the last.
        None => registry.keepers.lock().values().for_each(|keeper| keeper.notify_one()),
    });
    let (reports, ours) = (provider_plugin::resource(), provider_plugin::scope(plugin_namespace));
    let reports =
        api::watch_metadata(client, &reports, &ours, |seen| seen.iter().for_each(|report| registry.nudge(report)));
    tokio::join!(sources, reports, capi.follow(client, namespace.clone()));
    Ok(())
}

impl Registry {
    fn nudge(self: &Arc<Self>, object: &Object) {
        let name = object.id.name();
        let companion_of = [config::SUFFIX, package::LAST_GOOD].iter().find_map(|suffix| name.strip_suffix(suffix));
        let plugin = companion_of.unwrap_or(name);
        let is_report = object.id.namespace().is_empty();
        let is_ours = companion_of.is_some() || object.label(keys::PLUGIN).is_some() || is_report;
        let mut keepers = self.keepers.lock();
        if let Some(keeper) = keepers.get(plugin).cloned() {
            // A report whose message differs each time, as the API server's own can, must not make its keeper spin.
            let pause = if is_report { keeper::RETRY } else { Duration::ZERO };
            tokio::spawn(async move {
                tokio::time::sleep(pause).await;
                keeper.notify_one();
            });
        } else if is_ours {
            let nudges = keepers.entry(plugin.into()).or_default().clone();
            tokio::spawn(Keeper::new(self.clone(), plugin.into()).run(nudges));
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
