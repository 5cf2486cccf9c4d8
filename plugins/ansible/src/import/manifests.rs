//! From hosts and groups to objects. Logins move into Secrets; all else stays in the control plane's inventory.

use super::model::Model;
use crate::profile::Vars;
use capw_sdk::formats::{self, Format};
use capw_sdk::import::Imported;
use capw_sdk::inventory::{Credential, Inventory};
use capw_sdk::json::scalar;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const VERSION: &str = "v1.34.3";
/// Each profile, with its control plane's groups and its workers', old names too.
const PROFILES: [(&str, [&str; 2], [&str; 2]); 2] = [
    (
        include_str!("../../../../deploy/profiles/kubespray.yaml"),
        ["kube_control_plane", "kube-master"],
        ["kube_node", "kube-node"],
    ),
    (include_str!("../../../../deploy/profiles/k3s.yaml"), ["server", "master"], ["agent", "node"]),
];
const PASSWORDS: [&str; 3] = ["ansible_password", "ansible_ssh_pass", "ansible_ssh_password"];
const SUDO_PASSWORDS: [&str; 3] = ["ansible_become_password", "ansible_become_pass", "ansible_sudo_pass"];
const KEY_FILES: [&str; 2] = ["ansible_ssh_private_key_file", "ansible_private_key_file"];
/// The runner has a login of its own, which these would override.
const OF_LOGIN: [&str; 6] = [
    "ansible_ssh_user",
    "ansible_ssh_host",
    "ansible_ssh_port",
    "ansible_ssh_args",
    "ansible_ssh_common_args",
    "ansible_ssh_extra_args",
];

fn first(vars: &Vars, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| vars.get(*key).and_then(|it| scalar(it.get("__ansible_unsafe").unwrap_or(it))))
}

/// Only Ansible could say what a template or a vault holds.
fn known(vars: &Vars, keys: &[&str], host: &str) -> Result<Option<String>, String> {
    let is_hidden = |it: &Value| it.get("__ansible_vault").is_some() || it.as_str().is_some_and(|it| it.contains("{{"));
    match keys.iter().find(|key| vars.get(**key).is_some_and(is_hidden)) {
        Some(key) => Err(format!("{key} of {host} is a template or a vault: write its value out")),
        None => Ok(first(vars, keys)),
    }
}

fn access(name: &str, vars: &Vars, inventory: &mut Inventory) -> Result<Value, String> {
    let known = |keys: &[&str]| known(vars, keys, name);
    let port = known(&["ansible_port", "ansible_ssh_port"])?
        .map(|it| it.parse::<u16>().map_err(|_| format!("the port of {name} is not a number up to 65535")));
    let credential = Credential {
        password: known(&PASSWORDS)?,
        sudo_password: known(&SUDO_PASSWORDS)?,
        key_file: first(vars, &KEY_FILES),
        key: None,
    };
    Ok(json!({
        "address": known(&["ansible_host", "ansible_ssh_host"])?.unwrap_or(name.into()), "port": port.transpose()?,
        "user": known(&["ansible_user", "ansible_ssh_user"])?, "secretRef": inventory.login(credential),
    }))
}

pub fn write(mut model: Model, name: &str) -> Result<Imported, String> {
    let mut inventory = Inventory::new(name)?;
    let depths = model.depths()?;
    let mut layers: Vec<_> =
        model.groups.iter().map(|(name, group)| (depths[name.as_str()], model.members(name), &group.vars)).collect();
    layers.sort_by_key(|it| it.0);
    let resolved = |host: &String| {
        let inherited = layers.iter().filter(|it| it.1.contains(host)).map(|it| it.2);
        inherited.chain([&model.hosts[host]]).flat_map(Vars::clone).collect::<Vars>()
    };
    let of = |groups: &[&str]| groups.iter().flat_map(|it| model.members(it)).collect::<BTreeSet<_>>();
    let found = PROFILES
        .iter()
        .map(|(profile, masters, workers)| (profile, of(masters), of(workers)))
        .find(|it| !it.1.is_empty());
    let (profile, masters, workers) = found.ok_or("no host is in kube_control_plane, kube-master or server")?;

    let bastion = model.hosts.keys().find(|it| *it == "bastion");
    let jump_host = bastion.map(|name| access(name, &resolved(name), &mut inventory)).transpose()?;
    let (mut places, mut ports) = (Vec::new(), BTreeSet::new());
    for name in model.hosts.keys().filter(|it| Some(*it) != bastion) {
        if !masters.contains(name) && !workers.contains(name) {
            inventory.left_out.push(format!("the host {name}: it is no node"));
            continue;
        }
        let vars = resolved(name);
        let mut spec = access(name, &vars, &mut inventory)?;
        (spec["internalAddress"], spec["jumpHost"]) = (json!(known(&vars, &["ip"], name)?), json!(jump_host));
        spec["roles"] = json!([if masters.contains(name) { "control-plane" } else { "worker" }]);
        places.extend(
            masters.contains(name).then(|| scalar(&spec["internalAddress"]).or(scalar(&spec["address"]))).flatten(),
        );
        ports.extend(spec["port"].as_u64().filter(|_| !model.hosts[name].contains_key("ansible_port")));
        inventory.host(name, &json!({}), spec)?;
    }
    if model.groups.contains_key("etcd") && model.members("etcd") != masters {
        inventory.left_out.push("the members of the group etcd: it runs on the control plane's hosts".into());
    }
    let (vars, replicas) =
        (resolved(masters.first().expect("it is not empty")), [masters.len(), workers.difference(&masters).count()]);
    let given = |keys: &[&str]| first(&vars, keys).filter(|it| !it.contains("{{"));
    let version =
        given(&["kube_version", "k3s_version"]).map_or(VERSION.into(), |it| format!("v{}", it.trim_start_matches('v')));
    let balancer = vars.get("loadbalancer_apiserver").unwrap_or(&Value::Null);
    let host = scalar(&balancer["address"]).or(given(&["api_endpoint"])).unwrap_or_else(|| {
        inventory.left_out.extend(
            (replicas[0] > 1)
                .then(|| format!("failover for Cluster API, which reaches the cluster at {} alone", places[0])),
        );
        places[0].clone()
    });
    let endpoint =
        json!({"host": host, "port": scalar(&balancer["port"]).and_then(|it| it.parse::<u16>().ok()).unwrap_or(6443)});
    let blocks = |key: &str| given(&[key]).map(|it| json!({"cidrBlocks": [it]}));
    let network = json!({"pods": blocks("kube_pods_subnet"), "services": blocks("kube_service_addresses"), "serviceDomain": given(&["cluster_name"]).unwrap_or("cluster.local".into())});
    let profile = formats::parse(Format::Yaml, profile)?.remove(0)["spec"].take();

    let mut dropped = BTreeSet::<&str>::new();
    for vars in model.hosts.values_mut().chain(model.groups.values_mut().map(|it| &mut it.vars)) {
        vars.retain(|key, _| ![&PASSWORDS[..], &SUDO_PASSWORDS, &KEY_FILES].concat().contains(&key.as_str()));
        dropped.extend(OF_LOGIN.into_iter().filter(|key| vars.remove(*key).is_some() && key.ends_with("args")));
    }
    inventory.left_out.extend(dropped.iter().map(|key| format!("{key}: give a jump host as the host bastion")));
    let profile = inventory.add("infrastructure", "v1alpha1", "AnsibleProfile", "", profile);
    let spec = json!({
        "replicas": replicas[0], "version": version, "profile": profile["name"], "inventory": model.tree(),
        "ssh": {"port": ports.first(), "jumpHost": jump_host},
        "machineTemplate": {"spec": {"infrastructureRef": inventory.machine_template("-control-plane")}},
    });
    let control_plane = inventory.add("controlplane", "v1alpha1", "AnsibleControlPlane", "", spec);
    let config =
        inventory.add("bootstrap", "v1alpha1", "AnsibleConfigTemplate", "-workers", json!({"template": {"spec": {}}}));
    inventory.workers(replicas[1], &version, config);
    let infrastructure =
        inventory.add("infrastructure", "v1alpha1", "SSHCluster", "", json!({"controlPlaneEndpoint": endpoint}));
    inventory.add(
        "",
        "v1beta2",
        "Cluster",
        "",
        json!({"clusterNetwork": network, "infrastructureRef": infrastructure, "controlPlaneRef": control_plane}),
    );
    Ok(inventory.finish())
}
