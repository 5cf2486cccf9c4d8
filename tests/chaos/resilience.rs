//! Upstream's checks of a provider: owner references, finalizers, stable resourceVersions and remediation.

use crate::fleet::{CLUSTERS, Fleet};
use capw_tests::*;
use std::collections::BTreeMap;

const KINDS: [&str; 9] = [
    "SSHCluster",
    "SSHMachine",
    "LXDCluster",
    "LXDMachine",
    "KindCluster",
    "KindMachine",
    "AnsibleControlPlane",
    "AnsibleConfig",
    "Machine",
];

/// Of each object of the providers' and each Secret that the host has made.
fn metadata(world: &World, field: &str) -> BTreeMap<(&'static str, String), Value> {
    let all = KINDS.iter().chain(&["Secret"]).flat_map(|kind| world.list(kind).into_iter().map(move |it| (*kind, it)));
    let ours = all.filter(|(kind, it)| *kind != "Secret" || it["type"] == "cluster.x-k8s.io/secret");
    ours.map(|(kind, mut it)| ((kind, it["metadata"]["name"].as_str().unwrap().into()), it["metadata"][field].take()))
        .collect()
}

fn pause(world: &World, paused: bool) {
    for name in CLUSTERS {
        world.patch("Cluster", name, json!({"spec": {"paused": paused}}));
    }
    // Core passes this on to Machines only once the control plane is initialized.
    for kind in ["MachineSet", "Machine"] {
        world.kubectl(&format!("annotate --all --overwrite {kind} paused={paused}")).text();
    }
    linger();
}

fn returns(world: &World, field: &str, damage: impl Fn(Value) -> Value) {
    let before = metadata(world, field);
    pause(world, true);
    for ((kind, name), value) in &before {
        world.patch(kind, name, json!({"metadata": {field: damage(value.clone())}}));
    }
    pause(world, false);
    within(PATIENCE, || {
        let now = metadata(world, field);
        let differing: Vec<_> = before
            .iter()
            .filter(|(key, value)| now.get(key) != Some(value))
            .map(|(key, value)| (key, value, now.get(key).cloned()))
            .collect();
        if differing.is_empty() { Ok(()) } else { Err(differing) }
    });
}

pub fn check(fleet: &Fleet) {
    let world = &fleet.world;
    returns(world, "ownerReferences", |_| Value::Null);
    returns(world, "ownerReferences", |mut owners| {
        for owner in owners.as_array_mut().into_iter().flatten() {
            owner["apiVersion"] =
                format!("{}/v1alpha1", owner["apiVersion"].as_str().unwrap().split('/').next().unwrap()).into();
        }
        owners
    });
    returns(world, "finalizers", |_| Value::Null);

    for plugin in &CLUSTERS[..3] {
        world.configure(plugin, json!({"setting.checkSeconds": "2"}));
    }
    let quiet_for = |seconds| {
        let before = metadata(world, "resourceVersion");
        std::thread::sleep(std::time::Duration::from_secs(seconds));
        let now = metadata(world, "resourceVersion");
        let changed: Vec<_> = now.into_iter().filter(|(key, version)| before.get(key) != Some(version)).collect();
        if changed.is_empty() { Ok(()) } else { Err(changed) }
    };
    within(PATIENCE * 2, || quiet_for(5));
    quiet_for(if is_full() { 60 } else { 10 }).unwrap();

    let workers = world
        .list("Machine")
        .into_iter()
        .filter(|it| it["metadata"]["labels"]["cluster.x-k8s.io/deployment-name"].is_string());
    let sick: BTreeMap<String, String> = workers
        .map(|it| {
            [&it["spec"]["clusterName"], &it["metadata"]["name"]].map(|it| it.as_str().unwrap().to_owned()).into()
        })
        .collect();
    for (cluster, machine) in &sick {
        let (selector, checks) = (
            json!({"matchLabels": {"cluster.x-k8s.io/deployment-name": cluster}}),
            json!({"nodeStartupTimeoutSeconds": 0}),
        );
        world.create(
            "MachineHealthCheck",
            cluster,
            json!({"spec": {"clusterName": cluster, "selector": selector, "checks": checks}}),
        );
        world.annotate("Machine", machine, "cluster.x-k8s.io/remediate-machine", Some(""));
    }
    sick.values().for_each(|machine| world.gone("Machine", machine));
    within(PATIENCE * 3, || fleet.is_ready());
}
