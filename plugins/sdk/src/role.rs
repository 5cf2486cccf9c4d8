//! The roles that a kind can have. Each is also the facts that its `reconcile` is given.

use crate::host::{contract, types};
use crate::{
    Address, AddressKind, AllottedAddress, ClusterInfrastructure, Endpoint, Kind, Object, Result, Stop, exported,
};
use std::collections::BTreeMap;

/// [`Cluster`], [`Machine`], [`ControlPlane`] or [`Resource`].
pub trait Role: Sized {
    /// What `reconcile` returns once the backend has it.
    type Provisioned;
    #[doc(hidden)]
    const ROLE: exported::Role;
    #[doc(hidden)]
    fn from_facts(facts: contract::Facts) -> Option<Self>;
    #[doc(hidden)]
    fn report(provisioned: Self::Provisioned) -> (Option<contract::Provisioned>, Result);
}

/// The role of an infrastructure cluster, and what is known of its Cluster.
pub struct Cluster {
    /// The Cluster's name.
    pub name: String,
    /// The control plane's endpoint, once anyone has given one.
    pub endpoint: Option<Endpoint>,
    /// The Pods' networks.
    pub pod_cidrs: Vec<String>,
    /// The Services' networks.
    pub service_cidrs: Vec<String>,
    /// The Services' DNS domain.
    pub service_domain: Option<String>,
    /// The port that API servers should bind.
    pub api_server_port: Option<u16>,
    /// Whether an API server has ever answered.
    pub control_plane_initialized: bool,
    /// The kind of its control plane object, if it has one.
    pub control_plane_kind: Option<String>,
    infrastructure: Option<types::Object>,
}

impl Cluster {
    /// The Cluster's infrastructure object, which must be of this plugin's kind `K`.
    pub fn infrastructure<K: Kind>(&self) -> Result<Object<K>> {
        let missing = || Stop::retry("NoInfrastructure", format!("Cluster {} has no {}", self.name, K::NAME));
        Object::parse(self.infrastructure.clone().ok_or_else(missing)?)
    }
}

impl Role for Cluster {
    type Provisioned = ClusterInfrastructure;
    const ROLE: exported::Role = exported::Role::Cluster;

    fn from_facts(facts: contract::Facts) -> Option<Self> {
        facts.cluster.map(|cluster| Self {
            name: cluster.name,
            endpoint: cluster.endpoint,
            pod_cidrs: cluster.pod_cidrs,
            service_cidrs: cluster.service_cidrs,
            service_domain: cluster.service_domain,
            api_server_port: cluster.api_server_port,
            control_plane_initialized: cluster.control_plane_initialized,
            control_plane_kind: cluster.control_plane_kind,
            infrastructure: cluster.infrastructure,
        })
    }

    fn report(infrastructure: ClusterInfrastructure) -> (Option<contract::Provisioned>, Result) {
        (Some(contract::Provisioned::Cluster(infrastructure)), Ok(()))
    }
}

/// The role of an infrastructure machine, and what is known of its Machine.
pub struct Machine {
    /// The Machine's name.
    pub name: String,
    /// The Machine's labels.
    pub labels: BTreeMap<String, String>,
    /// The cluster that it belongs to.
    pub cluster: Cluster,
    /// Whether it is a member of the control plane.
    pub control_plane: bool,
    /// Its Kubernetes version.
    pub version: Option<String>,
    /// Where it must be placed.
    pub failure_domain: Option<String>,
    /// Set once it has been reported as provisioned. From then on, a missing instance must not be made again.
    pub provider_id: Option<String>,
    /// Addresses from an IPAM provider.
    pub allotted_addresses: Vec<AllottedAddress>,
    /// The name of its Node, once the two are linked.
    pub node: Option<String>,
    /// Whether the Machine is being drained, ahead of its deletion.
    pub deleting: bool,
}

impl Role for Machine {
    type Provisioned = Instance;
    const ROLE: exported::Role = exported::Role::Machine;

    fn from_facts(mut facts: contract::Facts) -> Option<Self> {
        let machine = facts.machine.take()?;
        Some(Self {
            name: machine.name,
            labels: machine.labels.into_iter().collect(),
            cluster: Cluster::from_facts(facts)?,
            control_plane: machine.control_plane,
            version: machine.version,
            failure_domain: machine.failure_domain,
            provider_id: machine.provider_id,
            allotted_addresses: machine.allotted_addresses,
            node: machine.node,
            deleting: machine.deleting,
        })
    }

    fn report(instance: Instance) -> (Option<contract::Provisioned>, Result) {
        (Some(contract::Provisioned::Machine(instance.found)), instance.health)
    }
}

/// A machine that exists in the backend. Return it as soon as it does, without waiting for bootstrap.
pub struct Instance {
    found: contract::Instance,
    health: Result,
}

impl Instance {
    /// A ready instance with no addresses.
    pub fn new(provider_id: impl Into<String>) -> Self {
        let provider_id = provider_id.into();
        let found =
            contract::Instance { provider_id, addresses: Vec::new(), failure_domain: None, cloud_controller: false };
        Self { found, health: Ok(()) }
    }

    /// Adds an address. The host finds the machine's Node by its hostname or its IP addresses.
    pub fn address(mut self, kind: AddressKind, value: impl Into<String>) -> Self {
        self.found.addresses.push(Address { kind, value: value.into() });
        self
    }

    /// Says where it was placed.
    pub fn failure_domain(mut self, name: Option<String>) -> Self {
        self.found.failure_domain = name;
        self
    }

    /// Leaves the Node to a cloud controller manager.
    pub fn with_cloud_controller(mut self) -> Self {
        self.found.cloud_controller = true;
        self
    }

    /// Says why it is not ready, if it is not: bootstrap is running or has failed, say.
    pub fn health(mut self, health: Result) -> Self {
        self.health = health;
        self
    }
}

/// The role of a control plane that has no Machines, and what is known of it.
pub struct ControlPlane {
    /// The cluster that it serves.
    pub cluster: Cluster,
    /// The Kubernetes version that is asked for.
    pub version: Option<String>,
}

/// A control plane that takes requests.
pub struct Running {
    /// The host writes the cluster's kubeconfig for it.
    pub endpoint: Endpoint,
    /// The Kubernetes version that each member runs.
    pub versions: Vec<String>,
    /// Why it is not yet all that its spec says, if it is not.
    pub health: Result,
}

impl Role for ControlPlane {
    type Provisioned = Running;
    const ROLE: exported::Role = exported::Role::ControlPlane;

    fn from_facts(mut facts: contract::Facts) -> Option<Self> {
        Some(Self { version: facts.control_plane.take()?.version, cluster: Cluster::from_facts(facts)? })
    }

    fn report(Running { endpoint, versions, health }: Running) -> (Option<contract::Provisioned>, Result) {
        (Some(contract::Provisioned::ControlPlane(contract::RunningControlPlane { endpoint, versions })), health)
    }
}

/// The role of a kind that Cluster API never reads, such as an inventory of hosts.
pub struct Resource;

impl Role for Resource {
    type Provisioned = ();
    const ROLE: exported::Role = exported::Role::Resource;

    fn from_facts(_: contract::Facts) -> Option<Self> {
        Some(Self)
    }

    fn report((): ()) -> (Option<contract::Provisioned>, Result) {
        (None, Ok(()))
    }
}
