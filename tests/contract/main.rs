//! Each rule of the contract and each guarantee, through compiled plugins, a real API server, Cluster API's
//! own controllers and a real sshd. A test's name begins with what it checks, as listed in docs/contract.md.

mod capabilities;
mod cli;
mod clusters;
mod control_planes;
mod every_kind;
mod hosts;
mod http;
mod imports;
mod inventory;
mod kubekey;
mod loading;
mod machines;
mod nodes;
mod pools;
mod sandbox;
mod ssh;

use capw_tests::*;

const CLUSTER: &str = "Qqqq0Cluster";
const MACHINE: &str = "Qqqq0Machine";
const ENTRY: &str = "Qqqq0Entry";
const FINALIZER: &str = "capw.cluster.x-k8s.io/cleanup";
const STATE: &str = "capw.cluster.x-k8s.io/state";

/// The probe, and a provisioned Cluster `c`.
fn with_cluster(options: &[&str]) -> World {
    let world = World::probe(options);
    world.cluster(CLUSTER, json!({}));
    world
}

fn script(steps: Value) -> Value {
    json!({"spec": {"steps": steps}})
}

/// Runs steps in a new entry, and returns what each gave.
#[track_caller]
fn results(api: &Api, name: &str, steps: Value) -> Value {
    api.create(ENTRY, name, script(steps));
    api.ready(ENTRY, name)["status"]["results"].take()
}

/// Runs steps in a new entry that must stop for `reason`, and returns the message.
#[track_caller]
fn refusal(api: &Api, name: &str, steps: Value, reason: &str) -> String {
    api.create(ENTRY, name, script(steps));
    api.says(ENTRY, name, reason)
}

fn crd(api: &Api, plural: &str) -> Value {
    api.get("CustomResourceDefinition", &format!("{}.infrastructure.cluster.x-k8s.io", plural.to_lowercase()))
}

fn is_provisioned(object: &Value) -> bool {
    object["status"]["initialization"]["provisioned"] == true
}

fn pause(world: &World, paused: bool) {
    world.patch("Cluster", "c", json!({"spec": {"paused": paused}}));
    // Core passes this on to Machines only once the control plane is initialized.
    for machine in world.list("Machine") {
        world.annotate("Machine", machine["metadata"]["name"].as_str().unwrap(), "test", Some(&paused.to_string()));
    }
}
