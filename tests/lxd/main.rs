//! The lxd plugin on real LXD and Incus, inside the lab.

mod clusters;
mod instances;
mod logins;
mod servers;

use capw_tests::*;
use std::sync::LazyLock;

const CLUSTER: &str = "LXDCluster";
const MACHINE: &str = "LXDMachine";
const NO_COMMANDS: &str = "#cloud-config\n{}\n";

/// For tests that do nothing to the server itself.
static LXD: LazyLock<Lxd> = LazyLock::new(|| Lxd::start("plain"));

fn plain() -> Value {
    json!({"imageAlias": "plain"})
}

fn instance_name(machine: &Value) -> String {
    machine["spec"]["providerID"].as_str().unwrap().strip_prefix("lxd:///").unwrap().into()
}

/// Returns the name of its instance, once that has booted.
#[track_caller]
fn launch(world: &World, name: &str, spec: Value, data: &str) -> String {
    world.machine(MACHINE, name, spec, data);
    instance_name(&world.ready(MACHINE, name))
}

#[track_caller]
fn delete_all(world: &World, lxd: &Lxd) {
    world.delete_cluster("c");
    lxd.assert_nothing_is_left_of(world);
}

#[test]
fn it_conforms_on_the_real_server() {
    if is_full() {
        let lxd = Lxd::start("tiny");
        let objects = json!([
            {"kind": "Secret", "metadata": {"name": "server"}, "stringData": {"server": lxd.url(), "password": Lxd::PASSWORD}},
            {"kind": CLUSTER, "metadata": {"name": "a"}, "spec": {"secretRef": {"name": "server"}}},
            {"kind": MACHINE, "metadata": {"name": "a", "labels": {"cluster.x-k8s.io/control-plane": ""}}, "spec": {"imageAlias": "tiny"}},
        ]);
        let inventory = "for sort in instances profiles networks/bridge0/forwards; do \
                         curl -fs --unix-socket /var/lib/lxd/unix.socket localhost/1.0/$sort | grep -o \"/1.0/[-a-z0-9./]*\" || :; done";
        conforms(
            "lxd",
            &lxd.host,
            inventory,
            json!({"grants": [lxd.url(), "bootstrap-data", "secret-values"], "objects": objects}),
        );
    }
}
