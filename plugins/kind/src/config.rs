//! kind's own configuration, `kind.x-k8s.io/v1alpha4`, less its name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A cluster as a kind config describes it.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    #[schemars(length(max = 100))]
    pub nodes: Vec<Node>,
    pub networking: Networking,
    pub feature_gates: BTreeMap<String, bool>,
    pub runtime_config: BTreeMap<String, String>,
    /// YAML, merged into kubeadm's document of the same kind.
    pub kubeadm_config_patches: Vec<String>,
    #[serde(rename = "kubeadmConfigPatchesJSON6902")]
    pub kubeadm_json_patches: Vec<JsonPatch>,
    /// TOML, merged into each node's /etc/containerd/config.toml.
    pub containerd_config_patches: Vec<String>,
    #[serde(rename = "containerdConfigPatchesJSON6902")]
    pub containerd_json_patches: Vec<String>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub role: Role,
    pub image: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub extra_mounts: Vec<Mount>,
    pub extra_port_mappings: Vec<PortMapping>,
    /// YAML, merged into kubeadm's document of the same kind.
    pub kubeadm_config_patches: Vec<String>,
    #[serde(rename = "kubeadmConfigPatchesJSON6902")]
    pub kubeadm_json_patches: Vec<JsonPatch>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    ControlPlane,
    Worker,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct JsonPatch {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub patch: String,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// An absolute path on the engine's machine.
    #[schemars(pattern("^/[^:]*$"))]
    pub host_path: String,
    #[schemars(pattern("^/[^:]*$"))]
    container_path: String,
    read_only: Option<bool>,
    selinux_relabel: Option<bool>,
    propagation: Option<Propagation>,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
enum Propagation {
    None,
    HostToContainer,
    Bidirectional,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PortMapping {
    pub container_port: u16,
    /// With 0 or less, the engine chooses one at each start.
    pub host_port: Option<i32>,
    pub listen_address: Option<String>,
    /// TCP, UDP or SCTP.
    pub protocol: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Networking {
    pub ip_family: Family,
    /// Where on the engine's machine the API server is published. By default, where capw can reach it.
    pub api_server_address: Option<String>,
    /// With 0 or less, a free one.
    pub api_server_port: Option<i32>,
    #[schemars(pattern("^[0-9a-fA-F.:/, ]+$"))]
    pub pod_subnet: Option<String>,
    pub service_subnet: Option<String>,
    #[serde(rename = "disableDefaultCNI")]
    pub disable_default_cni: bool,
    /// iptables, nftables, ipvs or none.
    pub kube_proxy_mode: Option<String>,
    pub dns_search: Option<Vec<String>>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[default]
    Ipv4,
    Ipv6,
    Dual,
}

impl Family {
    /// Those of an IPv4 and an IPv6 value that apply, joined as kubeadm takes them.
    pub fn choose(self, [four, six]: [&str; 2]) -> String {
        match self {
            Self::Ipv4 => four.into(),
            Self::Ipv6 => six.into(),
            Self::Dual => format!("{four},{six}"),
        }
    }
}

impl Mount {
    pub fn bind(&self) -> String {
        let propagation = match self.propagation {
            Some(Propagation::HostToContainer) => ",rslave",
            Some(Propagation::Bidirectional) => ",rshared",
            _ => "",
        };
        let access = if self.read_only == Some(true) { "ro" } else { "rw" };
        let label = if self.selinux_relabel == Some(true) { ",Z" } else { "" };
        format!("{}:{}:{access}{label}{propagation}", self.host_path, self.container_path)
    }
}
