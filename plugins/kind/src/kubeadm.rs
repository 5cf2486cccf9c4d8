//! A node's /kind/kubeadm.conf, which its image reads again whenever the node's address has changed.

use crate::config::{Config, Family, Node, Role};
use crate::patch;
use capw_sdk::formats::{self, Format};
use capw_sdk::{Cluster, Result};
use serde_json::{Value, json};
use std::{cell::OnceCell, collections::BTreeMap, fmt::Display};

/// A kubeconfig with the cluster's authority, by which a joining node knows its API server.
pub const DISCOVERY: &str = "/kind/capw/discovery.conf";

/// What all of a cluster's nodes have in common.
pub struct Kubeadm<'a> {
    pub config: &'a Config,
    pub cluster: &'a Cluster,
    pub name: String,
    /// As the nodes reach it.
    pub endpoint: String,
    /// Under which others do.
    pub names: Vec<String>,
    /// One serves all the nodes that join during a call.
    pub token: OnceCell<String>,
}

fn joined(pairs: &BTreeMap<String, impl Display>) -> String {
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(",")
}

impl Kubeadm<'_> {
    pub fn pod_subnet(&self) -> String {
        self.subnet(&self.config.networking.pod_subnet, &self.cluster.pod_cidrs, ["10.244.0.0/16", "fd00:10:244::/56"])
    }

    fn subnet(&self, own: &Option<String>, of_cluster: &[String], default: [&str; 2]) -> String {
        let of_cluster = Some(of_cluster.join(",")).filter(|it| !it.is_empty());
        own.clone().or(of_cluster).unwrap_or_else(|| self.config.networking.ip_family.choose(default))
    }

    /// `version` is the image's. Only a node that joins has a token.
    pub fn write(
        &self,
        node: &Node,
        name: &str,
        addresses: [&str; 2],
        version: &str,
        token: Option<&str>,
    ) -> Result<String> {
        let Config { networking, feature_gates, .. } = self.config;
        let is_ipv6 = networking.ip_family == Family::Ipv6;
        // The switch is where kind makes it, since people's patches are written for that.
        let has_lists =
            version.split('.').nth(1).and_then(|minor| minor.parse().ok()).is_some_and(|minor: u32| minor >= 36);
        let api = if has_lists { "kubeadm.k8s.io/v1beta4" } else { "kubeadm.k8s.io/v1beta3" };
        let arguments = |pairs: &[(&str, &str)]| {
            let given: Value = pairs.iter().filter(|(_, value)| !value.is_empty()).copied().collect();
            if has_lists { patch::argument_list(&given) } else { given }
        };
        let (gates, any) = (("feature-gates", &*joined(feature_gates)), if is_ipv6 { "::" } else { "" });
        let registration = json!({
            "criSocket": "unix:///run/containerd/containerd.sock",
            "kubeletExtraArgs": arguments(&[
                ("node-ip", &networking.ip_family.choose(addresses)),
                ("provider-id", &format!("kind://docker/{}/{name}", self.name)),
                ("node-labels", &joined(&node.labels)),
            ]),
        });
        let local = json!({"advertiseAddress": addresses[usize::from(is_ipv6)], "bindPort": 6443});
        let proxy_mode = networking.kube_proxy_mode.as_deref().unwrap_or("iptables");
        let skipped: &[&str] = if proxy_mode == "none" { &["preflight", "addon/kube-proxy"] } else { &["preflight"] };

        let mut documents = vec![
            json!({
                "apiVersion": api, "kind": "ClusterConfiguration",
                "clusterName": self.name, "kubernetesVersion": version, "controlPlaneEndpoint": self.endpoint,
                "apiServer": {"certSANs": self.names, "extraArgs": arguments(&[gates, ("runtime-config", &joined(&self.config.runtime_config))])},
                "controllerManager": {"extraArgs": arguments(&[gates, ("enable-hostpath-provisioner", "true"), ("bind-address", any)])},
                "scheduler": {"extraArgs": arguments(&[gates, ("bind-address", if is_ipv6 { "::1" } else { "" })])},
                "networking": {
                    "podSubnet": self.pod_subnet(),
                    "serviceSubnet": self.subnet(&networking.service_subnet, &self.cluster.service_cidrs, ["10.96.0.0/16", "fd00:10:96::/112"]),
                    "dnsDomain": self.cluster.service_domain.as_deref().unwrap_or("cluster.local"),
                },
            }),
            json!({"apiVersion": api, "kind": "InitConfiguration", "localAPIEndpoint": local, "nodeRegistration": registration, "skipPhases": skipped}),
            json!({
                "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
                "cgroupDriver": "systemd", "cgroupRoot": "/kubelet", "failSwapOn": false, "featureGates": feature_gates,
                "address": if is_ipv6 { "::" } else { "0.0.0.0" }, "healthzBindAddress": if is_ipv6 { "::" } else { "127.0.0.1" },
                // The disk is the engine's, and how full it is says nothing of this node.
                "imageGCHighThresholdPercent": 100,
                "evictionHard": {"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
            }),
        ];
        if proxy_mode != "none" {
            documents.push(json!({
                "apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration",
                "mode": proxy_mode, "featureGates": feature_gates, "conntrack": {"maxPerCore": 0},
            }));
        }
        if let Some(token) = token {
            documents.push(json!({
                "apiVersion": api, "kind": "JoinConfiguration", "nodeRegistration": registration, "skipPhases": ["preflight"],
                "discovery": {"file": {"kubeConfigPath": DISCOVERY}, "tlsBootstrapToken": token},
                "controlPlane": (node.role == Role::ControlPlane).then(|| json!({"localAPIEndpoint": local})),
            }));
        }
        patch::kubeadm(&mut documents, &self.config.kubeadm_config_patches, &self.config.kubeadm_json_patches)?;
        patch::kubeadm(&mut documents, &node.kubeadm_config_patches, &node.kubeadm_json_patches)?;
        let printed = documents.iter_mut().map(|document| {
            // Patches for old versions of kind had to give a name, which kubeadm does not know.
            document.as_object_mut().map(|fields| fields.remove("metadata"));
            formats::print(Format::Yaml, document).map_err(|problem| patch::invalid("kubeadmConfigPatches", problem))
        });
        Ok(printed.collect::<Result<Vec<_>>>()?.join("---\n"))
    }
}
