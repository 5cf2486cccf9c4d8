//! From bootstrap data being ready to the instance running, beside `lxc launch` with the same image, profiles and data.

use super::{percentile, publish};
use capw_tests::{Lxd, World, eventually, json};
use std::time::{Duration, Instant};

const MACHINE: &str = "LXDMachine";
const DATA: &str = "#cloud-config";
const GOAL: f64 = 1.1;

pub fn run() {
    let lxd = Lxd::start("plain");
    let world = lxd.cluster(json!({}));
    world.configure("lxd", json!({"setting.checkSeconds": null}));
    lxd.host.sh("lxc monitor --type lifecycle --format json >/sockets/events 2>&1 &");
    let (mut figures, mut ratios) = (Vec::new(), Vec::new());
    for (count, rounds, names) in [(1, 5, ["one", "capw_1_s", "lxc_1_s"]), (10, 3, ["ten", "capw_10_s", "lxc_10_s"])] {
        let round = |round| (by_capw(&lxd, &world, count, round), by_hand(&lxd, count));
        let (mut ours, mut theirs): (Vec<_>, Vec<_>) = (0..rounds).map(round).unzip();
        let (ours, theirs) = (percentile(&mut ours, 50), percentile(&mut theirs, 50));
        figures.extend([(names[1], ours), (names[2], theirs)]);
        ratios.push((names[0], theirs / ours));
    }
    println!("the goal is a ratio of {:.2}", 1.0 / GOAL);
    publish("lxd", &figures, &ratios);
}

/// Both ways end at the server's own event.
fn until_started(lxd: &Lxd, count: usize, begin: impl FnOnce()) -> Duration {
    let started =
        || std::fs::read_to_string(lxd.host.sockets().join("events")).unwrap().matches("instance-started").count();
    lxd.host.sh("sync");
    let (before, start) = (started(), Instant::now());
    begin();
    while started() < before + count {
        assert!(start.elapsed() < Duration::from_secs(600));
        std::thread::sleep(Duration::from_millis(10));
    }
    start.elapsed()
}

fn by_capw(lxd: &Lxd, world: &World, count: usize, round: usize) -> Duration {
    let names: Vec<String> = (0..count).map(|index| format!("m{count}-{round}-{index}")).collect();
    for name in &names {
        world.cluster_secret(name, json!({"value": DATA}));
        world.create(MACHINE, name, json!({"spec": {"imageAlias": "plain"}}));
        let config = json!({"apiGroup": "bootstrap.cluster.x-k8s.io", "kind": "KubeadmConfig", "name": "none"});
        world.adopt_machine(MACHINE, name, json!({"bootstrap": {"configRef": config}}));
    }
    names.iter().for_each(|name| drop(world.says(MACHINE, name, "WaitingForBootstrapData")));
    let give_data =
        |name: &String| drop(world.patch("Machine", name, json!({"spec": {"bootstrap": {"dataSecretName": name}}})));
    let time = until_started(lxd, count, || names.iter().for_each(give_data));
    names.iter().for_each(|name| world.delete("Machine", name));
    eventually(|| world.list("Machine").is_empty());
    time
}

fn by_hand(lxd: &Lxd, count: usize) -> Duration {
    let profile = lxd.run("profile list --format csv | grep -o '^capw-[^,]*'");
    let launch = format!("lxc launch -q plain h$n -p {} -p default -c 'cloud-init.user-data={DATA}'", profile.trim());
    let time =
        until_started(lxd, count, || drop(lxd.host.sh(&format!("for n in $(seq {count}); do {launch} & done; wait"))));
    lxd.run(&format!("delete --force $(seq -f h%g {count})"));
    time
}
