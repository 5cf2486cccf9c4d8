//! The machine pool role.

use crate::*;

const POOL: &str = "Qqqq0MachinePool";

/// Waits for `count` members that are provisioned and have their Machines.
#[track_caller]
fn members(world: &World, count: usize, holds: impl Fn(&Value) -> bool) -> Vec<Value> {
    within(PATIENCE, || {
        let (members, machines) = (world.list(MACHINE), world.list("Machine"));
        let is_whole = members.len() == count
            && machines.len() == count
            && members.iter().all(|it| is_provisioned(it) && holds(it));
        if is_whole { Ok(members) } else { Err((members.len(), machines.len())) }
    })
}

#[test]
fn mp1_mp2_mp3_mp4_mp5_a_pool_has_a_machine_for_each_instance_as_it_grows_changes_and_shrinks() {
    let world = with_cluster(&[]);
    world.cluster_secret("data", json!({"value": "12345"}));
    // Core makes the Machines only once it reaches the workload cluster.
    world.cluster_secret("c-kubeconfig", json!({"value": world.plane.kubeconfig().to_string()}));
    world.configure("qqqq0", json!({"grants": "bootstrap-data"}));
    world.create(POOL, "p", json!({"spec": {"template": {"address": "192.0.2.7", "steps": [["bootstrap-data"]]}}}));
    let reference = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": POOL, "name": "p"});
    let machine = json!({"clusterName": "c", "infrastructureRef": reference, "bootstrap": {"dataSecretName": "data"}});
    let spec =
        json!({"clusterName": "c", "replicas": 4, "failureDomains": ["east", "west"], "template": {"spec": machine}});
    world.create("MachinePool", "p", json!({"spec": spec}));

    let made = members(&world, 4, |it| it["status"]["results"] == json!([5]));
    assert_eq!(made.iter().filter(|it| it["status"]["failureDomain"] == "east").count(), 2);
    let ids: Value = made.iter().map(|it| it["spec"]["providerID"].clone()).collect();
    let pool = world.until(POOL, "p", |it| it["spec"]["providerIDList"] == ids && it["status"]["replicas"] == 4);
    assert!(
        is_provisioned(&pool)
            && pool["status"]["ready"] == true
            && pool["status"]["infrastructureMachineKind"] == MACHINE
    );
    assert_mentions(&world.says(POOL, "p", "Scaling"), &["0 of its 4 members"]);

    world.patch("MachinePool", "p", json!({"spec": {"replicas": 2}}));
    members(&world, 2, |_| true);
    world.patch(POOL, "p", json!({"spec": {"template": {"address": "192.0.2.8"}}}));
    let deleted = members(&world, 2, |it| it["spec"]["address"] == "192.0.2.8").remove(0)["metadata"]["name"].take();
    world.delete("Machine", deleted.as_str().unwrap());
    members(&world, 2, |it| it["metadata"]["name"] != deleted);

    world.delete("MachinePool", "p");
    world.gone(POOL, "p");
    assert_eq!(world.list(MACHINE).len(), 0);
}
