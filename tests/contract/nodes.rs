//! The management cluster's own API server stands as the workload cluster, so core really links the Nodes.

use crate::*;

fn with_workload(address: &str, edit: impl FnOnce(&mut Value)) -> World {
    let world = with_cluster(&["--grant", &Plane::shared().server()]);
    let mut kubeconfig = world.plane.kubeconfig();
    edit(&mut kubeconfig);
    world.cluster_secret("c-kubeconfig", json!({"value": kubeconfig.to_string()}));
    world.machine(MACHINE, "m", json!({"address": address}), "");
    world
}

fn linked(world: &World, node: &str) -> Value {
    world.until("Machine", "m", |machine| machine["status"]["nodeRef"]["name"] == node);
    world.condition_says(MACHINE, "m", "NodeLinked", "Linked");
    world.get("Node", node)
}

#[test]
fn im8_g15_f12_a_node_is_found_by_name_and_freed_of_the_cloud_taint() {
    let world = with_workload("192.0.2.31", |_| {});
    world.condition_says(MACHINE, "m", "NodeLinked", "WaitingForNode");
    assert!(is_provisioned(&world.get(MACHINE, "m")));
    let name = format!("{}-m", world.namespace);
    let taint = |key: &str| json!({"key": key, "effect": "NoSchedule"});
    let taints = [taint("node.cloudprovider.kubernetes.io/uninitialized"), taint("own")];
    world.create("Node", &name, json!({"spec": {"taints": taints}}));
    let node = linked(&world, &name);
    assert_eq!(node["spec"]["providerID"], format!("probe://{}/m", world.namespace));
    let taints = node["spec"]["taints"].to_string();
    assert!(taints.contains("\"own\"") && !taints.contains("cloudprovider"), "{taints}");
    assert_mentions(&node["status"]["addresses"].to_string(), &["192.0.2.31"]);
}

#[test]
fn g15_f13_a_node_of_another_name_is_found_by_address() {
    let world = with_workload("192.0.2.32", |_| {});
    let node = |ending: &str, address: &str| {
        let name = format!("{}-{ending}", world.namespace);
        world.create("Node", &name, json!({"status": {"addresses": [{"type": "InternalIP", "address": address}]}}));
        name
    };
    let (other, ours) = (node("other", "192.0.2.33"), node("renamed", "192.0.2.32"));
    linked(&world, &ours);
    assert_eq!(world.get("Node", &other)["spec"]["providerID"], Value::Null);
}

#[test]
fn g15_f13_another_provider_id_on_the_node_is_reported() {
    let world = with_workload("192.0.2.34", |_| {});
    world.create("Node", &format!("{}-m", world.namespace), json!({"spec": {"providerID": "other://1"}}));
    assert_mentions(
        &world.condition_says(MACHINE, "m", "NodeLinked", "ProviderIDConflict"),
        &["other://1", "probe://"],
    );
}

#[test]
fn g7_a_kubeconfig_may_hold_only_inline_credentials() {
    // Core would run the command itself if it could read the kubeconfig.
    let world = with_workload("192.0.2.35", |kubeconfig| {
        kubeconfig["users"][0]["user"] = json!({"exec": {"command": "false", "apiVersion": "unknown/v1"}});
    });
    assert_mentions(&world.condition_says(MACHINE, "m", "NodeLinked", "KubeconfigRefused"), &["`exec`"]);
    let mut kubeconfig = world.plane.kubeconfig();
    kubeconfig["users"][0]["user"] = json!({"tokenFile": "/nonexistent"});
    world.patch("Secret", "c-kubeconfig", json!({"stringData": {"value": kubeconfig.to_string()}}));
    world.until(MACHINE, "m", |it| condition(it, "NodeLinked")["message"].as_str().unwrap().contains("`tokenFile`"));
}

#[test]
fn g6_g7_the_workload_cluster_is_a_grant_of_its_own_and_no_way_to_the_management_cluster() {
    let world = with_workload("192.0.2.36", |_| {});
    world.patch(
        MACHINE,
        "m",
        script(json!([["workload", "/api/v1/namespaces/default"], ["workload", "/api/v1/nodes/none"]])),
    );
    assert_mentions(&world.says(MACHINE, "m", "Denied"), &["`workload-cluster in "]);
    world.configure("qqqq0", json!({"grants": "workload-cluster"}));
    let server = world.plane.server();
    world.until(MACHINE, "m", |it| condition(it, "Ready")["message"].as_str().unwrap().contains(&server));
    world.configure("qqqq0", json!({"grants": format!("workload-cluster\n{server}")}));
    assert_eq!(world.ready(MACHINE, "m")["status"]["results"], json!([true, false]));
}
