//! SSHCluster: how its hosts are prepared, its endpoint, and its etcd.

use crate::{etcd, machine::SshMachine, prepare::Setback};
use capw_sdk::preparation::Preparation;
use capw_sdk::{
    Cluster, ClusterInfrastructure, Description, EndpointSource, FailureDomain, Kind, Object, Result, Selector,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a virtual IP, a control plane host, or a balancer.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SshCluster {
    /// The SSHHosts' failure domains that the control plane is spread over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failure_domains: Vec<String>,
    /// Checks each host, and installs a container runtime and Kubernetes on it. Without this, hosts must have them.
    pub preparation: Option<Preparation>,
    /// The control plane hosts hold the endpoint's address in turn, with keepalived.
    #[serde(rename = "virtualIP")]
    pub virtual_ip: Option<VirtualIp>,
    /// Each node reaches the API servers under a name, through an haproxy of its own.
    pub node_proxy: Option<NodeProxy>,
    /// Runs etcd on hosts of its own, for kubeadm's etcd.external. It needs preparation.
    pub etcd: Option<Etcd>,
}

#[derive(Deserialize, JsonSchema)]
pub struct VirtualIp {
    /// By default, the one on the address's network.
    #[schemars(pattern(r"^[-_.a-zA-Z0-9]{1,15}$"))]
    pub interface: Option<String>,
    /// VRRP's, which must be its own on that network. By default, the address's last byte.
    #[serde(rename = "routerID")]
    #[schemars(range(min = 1))]
    pub router_id: Option<u8>,
}

#[derive(Deserialize, JsonSchema)]
pub struct NodeProxy {
    /// Give it also as kubeadm's controlPlaneEndpoint and as its join discovery's apiServerEndpoint.
    #[schemars(pattern(r"^[a-z0-9][-.a-z0-9]*$"), length(max = 253))]
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Etcd {
    /// The SSHHosts' names. Each serves https://INTERNAL_ADDRESS:2379.
    #[schemars(length(min = 1, max = 9), inner(length(max = 253)))]
    pub hosts: Vec<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterStatus {
    /// Where the nodes' proxies lead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub api_servers: Vec<String>,
    /// Why the last attempt to prepare each etcd host failed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub setbacks: BTreeMap<String, Setback>,
}

impl Kind for SshCluster {
    const NAME: &str = "SSHCluster";
    type Role = Cluster;
    type Status = ClusterStatus;
    /// The ID of its claims on etcd hosts.
    type State = String;

    fn describe(kind: &mut Description) {
        kind.validation(
            "!has(self.spec.virtualIP) || !has(self.spec.nodeProxy)",
            "give virtualIP or nodeProxy, and not both",
        )
        .validation("!has(self.spec.etcd) || has(self.spec.preparation)", "etcd needs preparation, which may be {}")
        .fixed_once_provisioned("etcd")
        .fixed_once_provisioned("nodeProxy");
    }

    fn reconcile(this: &mut Object<Self>, cluster: &Cluster) -> Result<ClusterInfrastructure> {
        if this.spec.node_proxy.is_some() {
            let machines = Object::<SshMachine>::list(&Selector::cluster(&cluster.name))?;
            this.status.api_servers = machines.into_iter().filter_map(|it| it.status.api_server).collect();
            this.status.api_servers.sort();
        }
        etcd::converge(this, cluster)?;
        let domain = |name: &String| FailureDomain { name: name.clone(), control_plane: true, attributes: Vec::new() };
        let failure_domains = this.spec.failure_domains.iter().map(domain).collect();
        Ok(ClusterInfrastructure { endpoint: EndpointSource::User, failure_domains })
    }

    fn delete(this: &mut Object<Self>, _: Option<&Cluster>) -> Result {
        etcd::release(this, &[])
    }
}
