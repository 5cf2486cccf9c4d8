//! A whole cluster, beside `kind create cluster --wait` on the same image and engine.
//! Ours ends when every Node is Ready. kind returns once the control plane is, so its other end is timed too.

use super::{percentile, publish};
use capw_tests::{Docker, condition, json};
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;
/// Under cgroup v1, a node that is killed while it starts a Pod can stay frozen.
const SETTLING: Duration = Duration::from_secs(6);

pub fn run() {
    let docker = Docker::start("docker", "node");
    let world = docker.world();
    let (mut figures, mut ratios) = (Vec::new(), Vec::new());
    for (workers, names) in [
        (0, ["one_node", "capw_1_s", "kind_1_s", "kind_1_all_ready_s"]),
        (3, ["four_nodes", "capw_4_s", "kind_4_s", "kind_4_all_ready_s"]),
    ] {
        let nodes: Vec<_> =
            ["control-plane"].into_iter().chain(vec!["worker"; workers]).map(|role| json!({"role": role})).collect();
        let config = json!({"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4", "nodes": nodes});
        docker.host.sh(&format!("echo '{config}' >/config"));
        let round = |_| {
            let start = Instant::now();
            world.kind_cluster("a", json!({}), json!({"workers": workers}));
            while condition(&world.get("KindControlPlane", "a"), "Ready")["status"] != "True" {
                assert!(start.elapsed() < Duration::from_secs(300));
                std::thread::sleep(Duration::from_millis(100));
            }
            let ours = start.elapsed();
            std::thread::sleep(SETTLING);
            world.delete_cluster("a");
            docker.host.sh("sync");

            let start = Instant::now();
            docker.kind("create cluster --config /config --image kindest/node:v1.34.3 --wait 5m");
            let theirs = start.elapsed();
            docker.run("exec kind-control-plane kubectl wait --for=condition=Ready nodes --all --timeout=5m");
            let all_ready = start.elapsed();
            std::thread::sleep(SETTLING);
            docker.kind("delete cluster; sync");
            (ours, theirs, all_ready)
        };
        let (mut ours, mut theirs, mut all_ready): (Vec<_>, Vec<_>, Vec<_>) = (0..ROUNDS).map(round).collect();
        let (ours, theirs) = (percentile(&mut ours, 50), percentile(&mut theirs, 50));
        figures.extend([(names[1], ours), (names[2], theirs), (names[3], percentile(&mut all_ready, 50))]);
        ratios.push((names[0], theirs / ours));
    }
    publish("kind", &figures, &ratios);
}
