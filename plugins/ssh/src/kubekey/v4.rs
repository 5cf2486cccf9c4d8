//! KubeKey 4's Inventory, and the Config that may follow it, in the form of the earlier Cluster.

use super::{Source, name_rest, take};
use capw_sdk::inventory::Inventory;
use capw_sdk::json::{fields, items, overlay, scalar};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const GROUPS: [(&str, &str); 3] =
    [("kube_control_plane", "control-plane"), ("kube_worker", "worker"), ("etcd", "etcd")];
const OF_HOST: [(&str, &str); 7] = [
    ("connector.host", "address"),
    ("connector.port", "port"),
    ("connector.user", "user"),
    ("connector.password", "password"),
    ("connector.private_key", "privateKeyPath"),
    ("connector.private_key_content", "privateKey"),
    ("kubernetes.custom_labels", "labels"),
];
const OF_CLUSTER: [(&str, &str, &str); 9] = [
    ("kubernetes.kube_version", "kubernetes", "version"),
    ("cri.container_manager", "kubernetes", "containerManager"),
    ("kubernetes.control_plane_endpoint.host", "controlPlaneEndpoint", "domain"),
    ("kubernetes.control_plane_endpoint.port", "controlPlaneEndpoint", "port"),
    ("kubernetes.control_plane_endpoint.type", "controlPlaneEndpoint", "internalLoadbalancer"),
    ("kubernetes.control_plane_endpoint.kube_vip.address", "controlPlaneEndpoint", "address"),
    ("cni.type", "network", "plugin"),
    ("cni.pod_cidr", "network", "kubePodsCIDR"),
    ("cni.service_cidr", "network", "kubeServiceCIDR"),
];

/// Those of the group and of the groups in it.
fn members(groups: &Value, name: &str) -> BTreeSet<String> {
    let (mut pending, mut visited, mut hosts) = (vec![name.to_owned()], BTreeSet::new(), BTreeSet::new());
    while let Some(name) = pending.pop() {
        hosts.extend(items(&groups[&name]["hosts"]).filter_map(scalar));
        pending.extend(items(&groups[&name]["groups"]).filter_map(scalar).filter(|it| visited.insert(it.clone())));
    }
    hosts
}

pub fn as_cluster(mut spec: Source, config: Option<Value>, inventory: &mut Inventory) -> Result<Source, String> {
    let (groups, mut vars) = (spec.take("groups"), json!({}));
    overlay(&mut vars, &spec.take("vars"));
    overlay(&mut vars, &config.unwrap_or_default()["spec"]);
    let mut cluster = json!({"hosts": [], "network": {"plugin": "calico"}});
    for (path, part, key) in OF_CLUSTER {
        overlay(&mut cluster[part][key], &take(&mut vars, path));
    }
    for (group, role) in GROUPS {
        cluster["roleGroups"][role] = json!(members(&groups, group));
    }

    let own = spec.take("hosts");
    let of_groups: Vec<_> = fields(&groups).map(|(name, group)| (members(&groups, name), &group["vars"])).collect();
    let names: BTreeSet<&String> = fields(&own).map(|it| it.0).chain(of_groups.iter().flat_map(|it| &it.0)).collect();
    let mut rest = Vec::new();
    for name in names {
        let mut layered = vars.clone();
        of_groups
            .iter()
            .filter(|it| it.0.contains(name))
            .map(|it| it.1)
            .chain([&own[name]])
            .for_each(|layer| overlay(&mut layered, layer));
        let mut host: Value = OF_HOST.iter().map(|(path, key)| (*key, take(&mut layered, path))).collect();
        let internal: Vec<String> =
            ["internal_ipv4", "internal_ipv6"].iter().filter_map(|key| scalar(&take(&mut layered, key))).collect();
        let is_local = take(&mut layered, "connector.type") == "local" || name == "localhost";
        if host["address"].is_null() && internal.is_empty() {
            if is_local {
                return Err(format!(
                    "the host {name} is wherever KubeKey runs: give it a connector.host to reach by SSH"
                ));
            }
            host["address"] = name.as_str().into();
        }
        (host["name"], host["internalAddress"]) = (name.as_str().into(), json!(internal));
        name_rest(&layered, "the variable ", &mut rest);
        cluster["hosts"].as_array_mut().into_iter().for_each(|all| all.push(host.take()));
    }
    inventory.left_out.extend(rest.iter().map(|it| it.replacen(" .", " ", 1)).collect::<BTreeSet<_>>());
    name_rest(&spec.0, "spec", &mut inventory.left_out);
    Ok(Source(cluster))
}
