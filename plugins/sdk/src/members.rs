//! The two roles with which a plugin installs a distribution on another provider's machines.

use crate::host::contract::{self, Provisioned};
use crate::host::members;
use crate::{Address, Cluster, Result, Role, Running, bootstrap::BootstrapData, exported};

pub use members::Member as Held;

/// A Machine, as a bootstrap config or a control plane sees it.
pub struct Member {
    /// The Machine's name.
    pub name: String,
    /// Whether it is the control plane's own.
    pub control_plane: bool,
    /// Its Kubernetes version.
    pub version: Option<String>,
    /// Set once its infrastructure is provisioned.
    pub provider_id: Option<String>,
    /// What its infrastructure reports.
    pub addresses: Vec<Address>,
    /// Whether it is on its way out. A control plane is told only once it is drained.
    pub deleting: bool,
}

impl From<contract::Machine> for Member {
    fn from(machine: contract::Machine) -> Self {
        let contract::Machine { name, control_plane, version, provider_id, addresses, deleting, .. } = machine;
        Self { name, control_plane, version, provider_id, addresses, deleting }
    }
}

/// The role of a bootstrap config. The host keeps the first data that it returns, as a Secret.
pub struct Bootstrap {
    /// The cluster that it is for.
    pub cluster: Cluster,
    /// None if a MachinePool owns it.
    pub machine: Option<Member>,
}

impl Role for Bootstrap {
    type Provisioned = BootstrapData;
    const ROLE: exported::Role = exported::Role::BootstrapConfig;

    fn from_facts(mut facts: contract::Facts) -> Option<Self> {
        Some(Self { machine: facts.machine.take().map(Member::from), cluster: Cluster::from_facts(facts)? })
    }

    fn report(data: BootstrapData) -> (Option<Provisioned>, Result) {
        (Some(Provisioned::BootstrapConfig(data)), Ok(()))
    }
}

/// The role of a control plane whose Machines the host keeps. Each gets the plugin's bootstrap kind, with the
/// control plane's `spec.configSpec` as its spec.
pub struct ControlPlaneWithMachines {
    /// The cluster that it serves.
    pub cluster: Cluster,
    /// The Kubernetes version that is asked for.
    pub version: Option<String>,
    /// Oldest first: its own Machines, and the workers that have the plugin's bootstrap kind.
    pub members: Vec<Member>,
}

impl Role for ControlPlaneWithMachines {
    type Provisioned = Running;
    const ROLE: exported::Role = exported::Role::ControlPlaneWithMachines;

    fn from_facts(mut facts: contract::Facts) -> Option<Self> {
        let contract::ControlPlane { version, members } = facts.control_plane.take()?;
        Some(Self {
            version,
            members: members.into_iter().map(Member::from).collect(),
            cluster: Cluster::from_facts(facts)?,
        })
    }

    fn report(running: Running) -> (Option<Provisioned>, Result) {
        crate::ControlPlane::report(running)
    }
}

/// Says which Machines the plugin has touched and not yet removed. None is deleted until it leaves this list.
pub fn report(held: &[Held]) -> Result {
    Ok(members::report(held)?)
}

/// Has the host keep an administrator's kubeconfig as the cluster's, with the reported endpoint as its server.
pub fn store_kubeconfig(kubeconfig: &str) -> Result {
    Ok(members::store_kubeconfig(kubeconfig)?)
}
