//! From bare hosts and a host list to a cluster, inside the lab.

mod clusters;
mod faults;

use capw_tests::*;

const HOST: &str = "SSHHost";
const MACHINE: &str = "SSHMachine";
const PASSWORD: &str = "canary pass'word $(id)";

/// With a login that has a password, which sudo wants too.
fn bare_host() -> Host {
    let host = Host::boot_from("bare");
    // CoreDNS wants a server to forward to, though none answers in the lab.
    host.sh("echo nameserver 10.79.0.1 >/etc/resolv.conf");
    host.sh(&format!(
        "useradd -m -G sudo ops; chpasswd <<'END'\nops:{PASSWORD}\nEND\n! command -v containerd; ! command -v kubeadm"
    ));
    host
}

fn with_plugin() -> World {
    depot::start();
    World::bundled(
        "ssh",
        HOST,
        &["--grant", "ssh://10.79.0.0/24", "--grant", "ssh://127.0.0.1:*", "--set", "checkSeconds=20"],
    )
}

#[test]
fn forty_hosts_are_reached_at_once_through_one_jump_host() {
    let world = with_plugin();
    world.secret("key", "ssh", json!({"ssh-privatekey": keygen(&world.dir.join("id"), "-t ed25519", "")}));
    let sshd = || Sshd::new(&world.dir.join("id.pub"), "");
    let (jump, servers): (_, Vec<_>) = (sshd(), (0..40).map(|_| sshd()).collect());
    let hosts: Value = servers
        .iter()
        .map(|it| json!({"name": format!("h{}", it.port), "address": "127.0.0.1", "port": it.port}))
        .collect();
    let template = json!({"user": "lab", "sudo": false, "secretRef": {"name": "key"}, "jumpHost": jump.access()});
    world.create("SSHHostPool", "p", json!({"spec": {"template": template, "hosts": hosts}}));
    world.until("SSHHostPool", "p", |it| it["status"]["free"] == 40);
    assert_eq!(jump.log().matches("Accepted publickey").count(), 1);
    assert!(!world.log().contains("Unreachable") && !jump.log().contains("MaxStartups"));
}
