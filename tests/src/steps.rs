//! Driving the probe by the steps in an object's spec.

use crate::{Api, Value, World, json};

pub const CLUSTER: &str = "Qqqq0Cluster";
pub const MACHINE: &str = "Qqqq0Machine";
pub const ENTRY: &str = "Qqqq0Entry";

/// The probe, and a provisioned Cluster `c`.
pub fn with_cluster(options: &[&str]) -> World {
    let world = World::probe(options);
    world.cluster(CLUSTER, json!({}));
    world
}

pub fn script(steps: Value) -> Value {
    json!({"spec": {"steps": steps}})
}

/// Runs steps in a new entry, and returns what each gave.
#[track_caller]
pub fn results(api: &Api, name: &str, steps: Value) -> Value {
    api.create(ENTRY, name, script(steps));
    api.ready(ENTRY, name)["status"]["results"].take()
}

/// Runs steps in a new entry that must stop for `reason`, and returns the message.
#[track_caller]
pub fn refusal(api: &Api, name: &str, steps: Value, reason: &str) -> String {
    api.create(ENTRY, name, script(steps));
    api.says(ENTRY, name, reason)
}
