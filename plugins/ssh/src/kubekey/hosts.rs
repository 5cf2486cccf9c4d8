//! `hosts` and `roleGroups`.

use super::Source;
use capw_sdk::inventory::{Credential, HOSTS, Inventory, dns_name};
use capw_sdk::json::{fields, scalar};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone)]
pub struct Host {
    /// The SSHHost's.
    pub name: String,
    pub address: String,
    pub internal: String,
    pub is_worker: bool,
}

#[derive(Default)]
pub struct Hosts {
    pub control_plane: Vec<Host>,
    /// Those that are nothing else.
    pub workers: usize,
    /// Only if none of them is a node.
    pub etcd: Vec<Host>,
}

/// `node[2:10]` stands for node2 to node10.
fn expand(pattern: &str) -> Result<Vec<String>, String> {
    let Some((stem, rest)) = pattern.split_once('[') else { return Ok(vec![pattern.into()]) };
    let bounds = rest.strip_suffix(']').and_then(|it| it.split_once(':'));
    match bounds.map(|(first, last)| (first.parse::<usize>(), last.parse::<usize>())) {
        Some((Ok(first), Ok(last))) if first <= last && last - first < HOSTS => {
            Ok((first..=last).map(|it| format!("{stem}{it}")).collect())
        }
        _ => Err(format!("{pattern} in roleGroups is not a range like node[2:10], of up to {HOSTS} hosts")),
    }
}

pub fn read(spec: &mut Source, inventory: &mut Inventory) -> Result<Hosts, String> {
    let mut group = |names: &[&str]| {
        let patterns: Vec<String> = names.iter().flat_map(|name| spec.list(&format!("roleGroups.{name}"))).collect();
        patterns.iter().try_fold(BTreeSet::new(), |mut all, it| {
            all.extend(expand(it)?);
            if all.len() > HOSTS { Err(format!("a group has over {HOSTS} hosts")) } else { Ok(all) }
        })
    };
    let (masters, workers, etcd) = (group(&["control-plane", "master"])?, group(&["worker"])?, group(&["etcd"])?);
    let is_external = !etcd.is_empty() && etcd.is_disjoint(&masters) && etcd.is_disjoint(&workers);
    if !is_external && !etcd.is_empty() && etcd != masters {
        inventory.left_out.push(
            "spec.roleGroups.etcd: it shares hosts with the nodes, so etcd runs on each control plane host".into(),
        );
    }

    let (mut hosts, mut seen) = (Hosts::default(), BTreeSet::new());
    for (index, slot) in spec.0.get_mut("hosts").and_then(Value::as_array_mut).into_iter().flatten().enumerate() {
        let mut source = Source(slot.take());
        let name = source.text("name").ok_or_else(|| format!("spec.hosts[{index}] has no name"))?;
        let [is_master, is_worker, is_etcd] = [&masters, &workers, &etcd].map(|it| it.contains(&name));
        let roles: &[&str] = match (is_master, is_worker, is_etcd && is_external) {
            (true, ..) => &["control-plane"],
            (_, true, _) => &["worker"],
            (.., true) => &["etcd"],
            _ => &[],
        };
        let host = Host { is_worker, ..add(&name, roles, &mut source, inventory)? };
        match roles {
            ["control-plane"] => hosts.control_plane.push(host),
            ["worker"] => hosts.workers += 1,
            ["etcd"] => hosts.etcd.push(host),
            _ => inventory.left_out.push(format!("a role for the host {name}: it is no node, so nothing claims it")),
        }
        seen.insert(name);
        *slot = source.0;
    }
    if let Some(unknown) = masters.iter().chain(&workers).chain(&etcd).find(|name| !seen.contains(*name)) {
        return Err(format!("a group has {unknown}, which is not among the hosts"));
    }
    if hosts.control_plane.is_empty() {
        return Err("no host is in the control plane's group".into());
    }
    Ok(hosts)
}

fn add(name: &str, roles: &[&str], source: &mut Source, inventory: &mut Inventory) -> Result<Host, String> {
    let (address, internal) = (source.text("address"), source.list("internalAddress"));
    let address = address
        .or(internal.first().cloned())
        .ok_or_else(|| format!("the host {name} has no address to reach by SSH"))?;
    let port = source
        .text("port")
        .map(|it| it.parse::<u16>().map_err(|_| format!("the port of {name} is not a number up to 65535")))
        .transpose()?;
    let credential = Credential {
        password: source.text("password"),
        key: source.text("privateKey"),
        key_file: source.text("privateKeyPath"),
        ..Credential::default()
    };
    // Preparation looks for itself.
    source.take("arch");
    let labels: BTreeMap<_, _> =
        fields(&source.take("labels")).map(|(key, value)| (key.clone(), scalar(value).unwrap_or_default())).collect();
    let is_refused = |key: &str| {
        let domain = key.split_once('/').map_or("", |it| it.0);
        let is_allowed = ["node.kubernetes.io", "kubelet.kubernetes.io", "topology.kubernetes.io"]
            .iter()
            .any(|it| domain.ends_with(it));
        (domain.ends_with("kubernetes.io") || domain.ends_with("k8s.io")) && !is_allowed
    };
    let (refused, of_node): (BTreeMap<_, _>, BTreeMap<_, _>) = labels.iter().partition(|(key, _)| is_refused(key));
    inventory
        .left_out
        .extend(refused.keys().map(|key| format!("the label {key} of {name}'s Node: a kubelet may not set it")));
    let spec = json!({
        "address": address, "port": port, "user": source.text("user"), "secretRef": inventory.login(credential),
        "internalAddress": Some(internal.join(",")).filter(|it| !it.is_empty()),
        "hostname": dns_name(name), "roles": roles, "nodeLabels": (!of_node.is_empty()).then_some(of_node),
    });
    let internal = internal.first().unwrap_or(&address).clone();
    Ok(Host { name: inventory.host(name, &json!(labels), spec)?, address, internal, is_worker: false })
}
