//! Leases: one replica acts, and shares that overlap never act at once.

use crate::*;

fn calls(world: &World, replica: &str) -> usize {
    world.log_of(replica).matches("line=\"reconcile\"").count()
}

#[track_caller]
fn logs(world: &World, replica: &str, part: &str) {
    eventually(|| world.log_of(replica).contains(part));
}

fn pair() -> (World, [Daemon; 2]) {
    let world = World::empty();
    world.load(&Probe::shared(), &[]);
    let start = |name, state| {
        let replica = world.replica(name, &["--namespace", &world.namespace]);
        [state, " serving "].into_iter().for_each(|part| logs(&world, name, part));
        replica
    };
    let replicas = [start("one", "leading"), start("two", "standing by")];
    results(&world, "a", json!([["recheck", 1]]));
    (world, replicas)
}

#[test]
fn a_standby_has_its_plugins_compiled_does_nothing_and_takes_over_from_a_leader_that_ends() {
    let (world, [one, _two]) = pair();
    linger();
    assert!(calls(&world, "one") > 0 && calls(&world, "two") == 0);
    one.signal(Signal::TERM);
    eventually(|| calls(&world, "two") > 0);
    results(&world, "b", json!([]));
}

#[test]
fn a_leader_that_was_frozen_past_its_lease_does_nothing_more() {
    let (world, [one, _two]) = pair();
    one.signal(Signal::STOP);
    eventually(|| calls(&world, "two") > 0);
    let before = calls(&world, "one");
    one.signal(Signal::CONT);
    logs(&world, "one", "the lease was lost");
    results(&world, "b", json!([]));
    linger();
    // One call may have been under way.
    assert!(calls(&world, "one") <= before + 1 && !world.log_of("one").contains(&format!("{}/b", world.namespace)));
}

#[test]
fn deployments_divide_the_work_by_plugin_and_filter_and_one_that_overlaps_stands_by() {
    let (world, other) = (World::empty(), Probe::unique());
    world.load(&Probe::shared(), &[]);
    world.load(&other, &[]);
    let start = |name, flags: &[&str], state| {
        let replica = world.replica(name, &[&["--namespace", &world.namespace], flags].concat());
        [state, " serving "].into_iter().for_each(|part| logs(&world, name, part));
        replica
    };
    let _replicas = [
        start("x", &["--plugins=qqqq0", "--watch-filter=x"], "leading"),
        start("y", &["--plugins=qqqq0", "--watch-filter=y"], "leading"),
        start("other", &["--plugins", &other.name], "leading"),
        start("all", &[], "for objects that this process serves too"),
    ];
    for (kind, filter) in [(ENTRY, "x"), (ENTRY, "y"), (&other.kind("Entry"), "x")] {
        world.create(kind, filter, json!({"metadata": {"labels": {"cluster.x-k8s.io/watch-filter": filter}}}));
        world.ready(kind, filter);
    }
    assert_eq!(["x", "y", "other", "all"].map(|name| calls(&world, name)), [1, 1, 1, 0]);
}
