//! Each rule of the contract and each guarantee, through compiled plugins, a real API server, Cluster API's
//! own controllers and a real sshd. A test's name begins with what it checks, as listed in docs/contract.md.

mod availability;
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
mod members;
mod nodes;
mod pools;
mod sight;
mod ssh;

use capw_tests::steps::*;
use capw_tests::*;

const FINALIZER: &str = "capw.cluster.x-k8s.io/cleanup";
const STATE: &str = "capw.cluster.x-k8s.io/state";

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
