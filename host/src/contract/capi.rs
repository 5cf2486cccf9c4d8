//! Clusters, Machines and MachinePools, trimmed to what providers need, in one cache that all plugins share.

use super::role;
use crate::api::{Cache, Cached, Change, Client, Id, Labels, Object, Resource, Scope, keys};
use crate::capability::{Context, Key, Signal, Topic};
use crate::interface::{contract, lookup};
use parking_lot::RwLock;
use serde::Deserialize;
use std::sync::{Arc, Weak};

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    pub api_group: Box<str>,
    pub kind: Box<str>,
    pub name: Box<str>,
}

impl Reference {
    /// The object that this refers to from `referrer`, if it is of one of the plugin's kinds.
    pub fn key_in(&self, plugin: &Context, referrer: &Id) -> Option<Key> {
        let is_ours = |resource: &Resource| resource.kind == *self.kind && resource.group == *self.api_group;
        let kind = plugin.collections.iter().position(|collection| is_ours(&collection.resource))?;
        Some(Key { kind, id: referrer.sibling(&self.name) })
    }
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    pub fn valid(&self) -> Option<contract::Endpoint> {
        (!self.host.is_empty() && self.port > 0)
            .then(|| contract::Endpoint { host: self.host.clone(), port: self.port })
    }
}

#[derive(PartialEq)]
pub struct Cluster {
    pub id: Id,
    pub uid: Arc<str>,
    pub spec: ClusterSpec,
    pub initialization: Initialization,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterSpec {
    pub paused: bool,
    pub control_plane_endpoint: Endpoint,
    pub control_plane_ref: Option<Reference>,
    pub infrastructure_ref: Reference,
    cluster_network: Network,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Network {
    api_server_port: Option<u16>,
    pods: Ranges,
    services: Ranges,
    service_domain: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ranges {
    cidr_blocks: Vec<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Initialization {
    pub infrastructure_provisioned: bool,
    pub control_plane_initialized: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    initialization: Initialization,
    node_ref: Option<Reference>,
    addresses: Vec<Address>,
}

#[derive(Deserialize)]
struct Address {
    r#type: String,
    address: String,
}

impl From<Object> for Cluster {
    fn from(object: Object) -> Self {
        Self {
            spec: object.spec_as(),
            initialization: object.status_as::<Status>().initialization,
            id: object.id,
            uid: object.uid.into(),
        }
    }
}

impl Cached for Cluster {
    fn replaces(&self, cached: &Self) -> bool {
        self != cached
    }
}

impl Cluster {
    pub fn facts(&self) -> contract::Cluster {
        let network = &self.spec.cluster_network;
        contract::Cluster {
            name: self.id.name().into(),
            endpoint: self.spec.control_plane_endpoint.valid(),
            pod_cidrs: network.pods.cidr_blocks.clone(),
            service_cidrs: network.services.cidr_blocks.clone(),
            service_domain: network.service_domain.clone(),
            api_server_port: network.api_server_port,
            control_plane_initialized: self.initialization.control_plane_initialized,
            control_plane_kind: self.spec.control_plane_ref.as_ref().map(|it| it.kind.to_string()),
            infrastructure: None,
        }
    }
}

#[derive(PartialEq)]
pub struct Machine {
    pub id: Id,
    pub spec: MachineSpec,
    labels: Labels,
    pub node: Option<Box<str>>,
    pub deleting: bool,
    /// Only if it has a bootstrap config.
    pub configured: Option<Box<Configured>>,
}

/// What only the bootstrap and control plane roles need of a Machine.
#[derive(PartialEq)]
pub struct Configured {
    version: u64,
    pub addresses: Vec<contract::Address>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineSpec {
    pub cluster_name: Box<str>,
    pub bootstrap: Bootstrap,
    pub infrastructure_ref: Reference,
    pub version: Option<String>,
    pub failure_domain: Option<String>,
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
}

impl MachineSpec {
    /// Its bootstrap config, if that is of one of the plugin's kinds.
    pub fn config_in(&self, plugin: &Context, machine: &Id) -> Option<Key> {
        self.bootstrap.config_ref.as_ref()?.key_in(plugin, machine)
    }
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Bootstrap {
    pub data_secret_name: Option<String>,
    pub config_ref: Option<Box<Reference>>,
}

impl From<Object> for Machine {
    fn from(object: Object) -> Self {
        let (Status { node_ref, addresses, .. }, spec) = (object.status_as(), object.spec_as::<MachineSpec>());
        let known = |it: Address| Some(contract::Address { kind: role::address_kind(&it.r#type)?, value: it.address });
        let configured = spec.bootstrap.config_ref.is_some().then(|| {
            Box::new(Configured {
                version: object.version,
                addresses: addresses.into_iter().filter_map(known).collect(),
            })
        });
        let (node, deleting) = (node_ref.map(|node| node.name), object.deleted.is_some());
        Self { spec, node, deleting, configured, id: object.id, labels: object.labels }
    }
}

impl Cached for Machine {
    fn replaces(&self, cached: &Self) -> bool {
        self != cached
    }
}

impl Machine {
    pub fn is_control_plane(&self) -> bool {
        lookup(&self.labels, keys::CONTROL_PLANE).is_some()
    }

    pub fn facts(&self) -> contract::Machine {
        contract::Machine {
            name: self.id.name().into(),
            labels: self.labels.to_vec(),
            control_plane: self.is_control_plane(),
            version: self.spec.version.clone(),
            failure_domain: self.spec.failure_domain.clone(),
            provider_id: self.spec.provider_id.clone(),
            addresses: self.configured.as_ref().map(|it| it.addresses.clone()).unwrap_or_default(),
            allotted_addresses: Vec::new(),
            node: self.node.as_deref().map(Into::into),
            deleting: self.deleting,
        }
    }
}

#[derive(PartialEq)]
pub struct MachinePool {
    pub id: Id,
    pub spec: MachinePoolSpec,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachinePoolSpec {
    pub cluster_name: Box<str>,
    pub replicas: usize,
    pub failure_domains: Vec<String>,
    pub template: MachineTemplate,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct MachineTemplate {
    pub spec: MachineSpec,
}

impl From<Object> for MachinePool {
    fn from(object: Object) -> Self {
        Self { spec: object.spec_as(), id: object.id }
    }
}

impl Cached for MachinePool {
    fn replaces(&self, cached: &Self) -> bool {
        self != cached
    }
}

/// What an object belongs to, as far as it exists.
#[derive(Default)]
pub struct Owners {
    pub cluster: Option<Arc<Cluster>>,
    pub machine: Option<Arc<Machine>>,
    pub pool: Option<Arc<MachinePool>>,
}

impl Owners {
    /// A pool's Machines have no bootstrap data and no version of their own.
    pub fn machine_spec(&self) -> Option<&MachineSpec> {
        self.pool.as_ref().map(|pool| &pool.spec.template.spec).or(self.machine.as_ref().map(|machine| &machine.spec))
    }

    pub fn bootstrap_secret(&self) -> Option<&String> {
        self.machine_spec()?.bootstrap.data_secret_name.as_ref()
    }
}

type Plugins = Arc<RwLock<Vec<Weak<Context>>>>;

pub struct Capi {
    clusters: Cache<Cluster>,
    machines: Cache<Machine>,
    pools: Cache<MachinePool>,
    plugins: Plugins,
}

impl Default for Capi {
    fn default() -> Self {
        let plugins = Plugins::default();
        let clusters = Cache::new(to_each(&plugins, |plugin, cluster: &Cluster, _| {
            wake(plugin, cluster.spec.infrastructure_ref.key_in(plugin, &cluster.id));
            for (kind, collection) in plugin.collections.iter().enumerate() {
                for object in collection.cache.in_namespace(cluster.id.namespace()) {
                    let name = Some(cluster.id.name());
                    if object.label(keys::CLUSTER_NAME) == name || object.owner_name("Cluster") == name {
                        wake(plugin, Some(Key { kind, id: object.id.clone() }));
                    }
                }
            }
        }));
        let machines = Cache::new(to_each(&plugins, |plugin, machine: &Machine, earlier| {
            if let Some(key) = machine.spec.infrastructure_ref.key_in(plugin, &machine.id)
                && earlier.is_none_or(|it| {
                    (&it.spec, &it.labels, &it.node, it.deleting)
                        != (&machine.spec, &machine.labels, &machine.node, machine.deleting)
                })
            {
                let is_pooled = lookup(&machine.labels, keys::POOL_NAME).is_some();
                plugin.signals.send(if is_pooled { Signal::Touched(key) } else { Signal::Wake(key) });
            }
            if let Some(key) = machine.spec.config_in(plugin, &machine.id) {
                plugin.signals.send(Signal::Fire(Topic::Machines(machine.id.sibling(&machine.spec.cluster_name))));
                if earlier.is_none_or(|it| it.facts() != machine.facts()) {
                    plugin.signals.send(Signal::Wake(key));
                }
            }
        }));
        let pools = Cache::new(to_each(&plugins, |plugin, pool: &MachinePool, _| {
            wake(plugin, pool.spec.template.spec.config_in(plugin, &pool.id));
            wake(plugin, pool.spec.template.spec.infrastructure_ref.key_in(plugin, &pool.id));
        }));
        Self { clusters, machines, pools, plugins }
    }
}

/// `tell` is also given what a change has replaced.
fn to_each<T>(plugins: &Plugins, tell: fn(&Context, &T, Option<&T>)) -> impl Fn(&Id, Change<T>) + use<T> {
    let plugins = plugins.clone();
    move |_, change| {
        let (owner, earlier) = match change {
            Change::Stored(owner, earlier) => (owner, earlier),
            Change::Removed(owner) => (owner, None),
        };
        plugins.read().iter().filter_map(Weak::upgrade).for_each(|plugin| tell(&plugin, owner, earlier));
    }
}

fn wake(plugin: &Context, key: Option<Key>) {
    if let Some(key) = key {
        plugin.signals.send(Signal::Wake(key));
    }
}

impl Capi {
    /// Never returns.
    pub async fn follow(&self, client: &Client, namespace: Option<String>) {
        let scope = Scope { namespace, labels: None };
        let [clusters, machines, pools] = ["Cluster", "Machine", "MachinePool"].map(resource);
        tokio::join!(
            self.clusters.follow(client, &clusters, &scope),
            self.machines.follow(client, &machines, &scope),
            self.pools.follow(client, &pools, &scope)
        );
    }

    pub(super) async fn list(&self, client: &Client, namespace: &str) -> Result<(), crate::api::Error> {
        self.clusters.list(client, &resource("Cluster"), namespace).await?;
        self.machines.list(client, &resource("Machine"), namespace).await
    }

    pub async fn listed(&self) {
        self.clusters.listed().await;
        self.machines.listed().await;
        self.pools.listed().await;
    }

    /// From now on, a change to a Cluster or Machine wakes the plugin's objects that belong to it.
    pub(super) fn subscribe(&self, plugin: &Arc<Context>) {
        let mut plugins = self.plugins.write();
        plugins.retain(|plugin| plugin.strong_count() > 0);
        plugins.push(Arc::downgrade(plugin));
    }

    pub(super) fn owners(&self, object: &Object) -> Owners {
        let machine = object.owner_name("Machine").and_then(|name| self.machines.get(&object.id.sibling(name)));
        let of_member = object.label(keys::POOL_NAME).filter(|_| object.annotation(keys::POOL).is_some());
        let pool =
            object.owner_name("MachinePool").or(of_member).and_then(|name| self.pools.get(&object.id.sibling(name)));
        let of_machine = machine.as_ref().map(|machine| &*machine.spec.cluster_name);
        let of_pool = pool.as_ref().map(|pool| &*pool.spec.cluster_name);
        let cluster = object.owner_name("Cluster").or(of_machine).or(of_pool).or(object.label(keys::CLUSTER_NAME));
        Owners { cluster: cluster.and_then(|name| self.clusters.get(&object.id.sibling(name))), machine, pool }
    }
}

/// One of core's own kinds.
pub fn resource(kind: &str) -> Resource {
    Resource::of_kind("cluster.x-k8s.io/v1beta2", kind)
}
