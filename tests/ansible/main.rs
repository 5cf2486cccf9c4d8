//! The ansible plugin with real ansible-core, inside the lab.

mod clusters;
mod imports;
mod runs;

use capw_tests::playbooks::*;
use capw_tests::*;
use std::sync::LazyLock;

static CONTROL_NODE: LazyLock<Host> = LazyLock::new(|| {
    let host = Host::boot_from("runner");
    // As in Kubespray's own file.
    host.sh(r"mkdir -p /etc/ansible; printf '[defaults]\ndisplay_skipped_hosts = no\n' >/etc/ansible/ansible.cfg");
    host
});

fn with_plugins() -> World {
    depot::start();
    let world = World::bundled("ssh", "SSHHost", &["--grant", "ssh://10.79.0.0/24"]);
    world.add("ansible", &GRANTS);
    world.lab_key();
    world
}

/// Gives the management cluster a kubelet, and returns the settings for the default runner.
fn in_jobs() -> Value {
    static NODE: LazyLock<(Host, Daemon)> = LazyLock::new(|| for_good(|| Plane::shared().add_node()));
    LazyLock::force(&NODE);
    json!({"image": IMAGE})
}

fn on_control_node() -> Value {
    json!({"controlNode": CONTROL_NODE.access()})
}

fn scale(world: &World, kind: &str, replicas: usize) {
    world.kubectl(&format!("scale {kind} a --replicas {replicas}")).text();
}
