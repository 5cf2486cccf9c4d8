//! A run on a control node, from the edit that asks for it to `Ready`, beside the same playbook by hand.

use super::{median, publish, seconds};
use capw_tests::playbooks::{CONTROL_PLANE, GRANTS};
use capw_tests::{Host, Plane, Run, World, json};
use std::fs;

const ROUNDS: usize = 5;
const TASKS: usize = 60;

pub fn run() {
    let (world, control_node) =
        (World::bundled("ssh", "SSHHost", &["--grant", "ssh://10.79.0.0/24"]), Host::boot_from("runner"));
    world.add("ansible", &GRANTS);
    world.lab_key();
    world.noting_profile();
    let host = world.noting_host(json!({}));
    world.ssh_infrastructure("a", &host.address(), json!({}));
    world.ansible_cluster(
        "a",
        "SSH",
        json!({"version": "v1.34.0", "profile": "noting", "runner": {"controlNode": control_node.access()}}),
        0,
    );
    world.joined("a", 1);

    let task = |index| json!({"name": format!("Step {index}"), "ansible.builtin.lineinfile": {"path": "/work", "line": format!("{index}"), "create": true}});
    let playbook = json!([{"hosts": "all", "tasks": Vec::from_iter((0..TASKS).map(task))}]).to_string();
    world.patch("AnsibleProfile", "noting", json!({"spec": {"files": {"note.yml": playbook}}}));
    let key = fs::read_to_string(Plane::lab_dir().join("../id")).unwrap();
    control_node.sh(&format!("umask 077; echo '{playbook}' >/play.yml; echo '{key}' >/key"));
    let by_hand = format!(
        "LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=True ANSIBLE_HOST_KEY_CHECKING=False ansible-playbook --become -u lab --key-file /key -i {}, /play.yml 2>&1 | cat",
        host.address()
    );

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        host.sh("rm -f /work");
        ours.push(seconds(|| {
            world.patch(CONTROL_PLANE, "a", json!({"spec": {"version": format!("v1.34.{round}")}}));
            // Polling would take the processor from the run. kubectl ignores a condition of an earlier generation.
            world.kubectl(&format!("wait {CONTROL_PLANE}/a --for=condition=Ready --timeout=300s")).text()
        }));
        assert_eq!(host.sh("wc -l </work; rm /work").trim(), TASKS.to_string());
        theirs.push(seconds(|| control_node.sh(&by_hand)));
        assert_eq!(host.sh("wc -l </work").trim(), TASKS.to_string());
    }
    let (ours, theirs) = (median(ours), median(theirs));
    publish("ansible", &[("run_s", ours), ("by_hand_s", theirs)], &[("run", theirs / ours)]);
}
