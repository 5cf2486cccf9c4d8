//! The programs that make a whole cluster of its containers.

use crate::config::{self, Role};
use crate::kubeadm::{DISCOVERY, Kubeadm};
use crate::node::{Node, Program};
use crate::patch;
use capw_sdk::formats::{self, Format};
use capw_sdk::{Result, bootstrap};
use serde_json::json;

const KUBECTL: &str = "kubectl --kubeconfig=/etc/kubernetes/admin.conf";
const AUTHORITY: &str = "/etc/kubernetes/pki/ca.crt";
const CONTAINERD: &str = "/etc/containerd/config.toml";
/// What control planes share, beside the cluster's own authority.
const SHARED_KEYS: &str = "front-proxy-ca.crt front-proxy-ca.key sa.pub sa.key etcd/ca.crt etcd/ca.key";

/// `first` is the control plane to join, unless this node is that one.
pub fn kubeadm(kubeadm: &Kubeadm, node: &Node, wanted: &config::Node, first: Option<&Node>) -> Result<Program> {
    let (version, (certificate, key)) = (node.run(&["cat", "/kind/version"])?, bootstrap::authority()?);
    if let (Some(first), None) = (first, kubeadm.token.get()) {
        let _ = kubeadm.token.set(first.run(&["kubeadm", "token", "create", "--ttl=15m"])?);
    }
    let token = first.and(kubeadm.token.get());
    let config = kubeadm.write(
        wanted,
        &node.container.name,
        node.container.addresses(),
        version.trim(),
        token.map(|it| it.trim()),
    )?;
    let (mut files, mut program) = (vec![("/kind/kubeadm.conf", config)], "set -e\n".to_owned());

    if !kubeadm.config.containerd_config_patches.is_empty() || !kubeadm.config.containerd_json_patches.is_empty() {
        files
            .push(("/kind/capw/containerd.toml", patch::containerd(&node.run(&["cat", CONTAINERD])?, kubeadm.config)?));
        program += &format!("cat /kind/capw/containerd.toml >{CONTAINERD}\nsystemctl restart containerd\n");
    }
    if wanted.role == Role::ControlPlane {
        files.extend([(AUTHORITY, certificate.clone()), ("/etc/kubernetes/pki/ca.key", key)]);
        program += &format!("chmod 644 {AUTHORITY}\n");
    }
    let Some(first) = first else {
        return Ok((files, program + "kubeadm init --config=/kind/kubeadm.conf --skip-token-print"));
    };
    if wanted.role == Role::ControlPlane {
        let archive = first.run(&["sh", "-c", &format!("tar -C /etc/kubernetes/pki -c {SHARED_KEYS} | base64")])?;
        files.push(("/kind/capw/keys", archive));
        program += "base64 -d /kind/capw/keys | tar -C /etc/kubernetes/pki -x\nrm /kind/capw/keys\n";
    }
    let server =
        json!({"server": format!("https://{}", kubeadm.endpoint), "certificate-authority": "/kind/capw/ca.crt"});
    let discovery = json!({"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "", "cluster": server}]});
    files.extend([(DISCOVERY, discovery.to_string()), ("/kind/capw/ca.crt", certificate)]);
    Ok((files, program + "kubeadm join --config=/kind/kubeadm.conf"))
}

/// The image's own network plugin and storage.
pub fn addons(kubeadm: &Kubeadm, first: &Node) -> Result<Program> {
    let storage = format!("{KUBECTL} apply -f /kind/manifests/default-storage.yaml");
    if kubeadm.config.networking.disable_default_cni {
        return Ok((Vec::new(), storage));
    }
    let manifest = first.run(&["cat", "/kind/manifests/default-cni.yaml"])?;
    let filled = manifest.replace("{{ .PodSubnet }}", &json!(kubeadm.pod_subnet()).to_string());
    let mut objects = formats::parse(Format::Yaml, &filled)
        .map_err(|problem| patch::invalid("the image's default-cni.yaml", problem))?;
    // kind's own mark on a manifest that wants the endpoint.
    for daemons in objects
        .iter_mut()
        .filter(|it| it["kind"] == "DaemonSet" && manifest.contains("would you kindly patch this file"))
    {
        if let Some(variables) =
            daemons.pointer_mut("/spec/template/spec/containers/0/env").and_then(|it| it.as_array_mut())
        {
            variables.push(json!({"name": "CONTROL_PLANE_ENDPOINT", "value": kubeadm.endpoint}));
        }
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    Ok((vec![("/kind/capw/cni.json", list.to_string())], format!("{storage} -f /kind/capw/cni.json")))
}

/// With no worker, Pods and load balancers must take the control plane.
pub fn open_control_plane() -> Result<Program> {
    let patch = json!({"metadata": {"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": null}}});
    let program = format!(
        "{KUBECTL} taint nodes --all node-role.kubernetes.io/control-plane- || :\n{KUBECTL} patch node \"$(uname -n)\" -p '{patch}'"
    );
    Ok((Vec::new(), program))
}
