use crate::*;

fn has_infrastructure(cluster: &Value) -> bool {
    cluster["status"]["initialization"]["infrastructureProvisioned"] == true
}

#[test]
fn ic1_ic2_ic3_core_takes_readiness_endpoint_and_failure_domains() {
    let world = World::probe(&[]);
    world.cluster(CLUSTER, json!({"endpoint": "2001:db8::1", "zones": ["east", "west"]}));
    let cluster = world.until("Cluster", "c", has_infrastructure);
    assert_eq!(cluster["spec"]["controlPlaneEndpoint"], json!({"host": "2001:db8::1", "port": 6443}));
    let zone = |name| json!({"name": name, "controlPlane": true, "attributes": {"a": "b"}});
    assert_eq!(cluster["status"]["failureDomains"], json!([zone("east"), zone("west")]));
}

#[test]
fn ic2_a_provider_without_an_endpoint_waits_for_the_clusters() {
    let world = World::probe(&[]);
    world.cluster(CLUSTER, json!({"endpoint": "user"}));
    assert_mentions(&world.says(CLUSTER, "c", "WaitingForEndpoint"), &["spec.controlPlaneEndpoint"]);
    assert!(!is_provisioned(&world.get(CLUSTER, "c")));
    world.patch("Cluster", "c", json!({"spec": {"controlPlaneEndpoint": {"host": "192.0.2.9", "port": 443}}}));
    world.until("Cluster", "c", has_infrastructure);
}

#[test]
fn ic2_an_endpoint_may_be_left_to_the_control_plane() {
    let world = World::probe(&[]);
    world.cluster(CLUSTER, json!({"endpoint": "control-plane"}));
    assert_eq!(world.until("Cluster", "c", has_infrastructure)["spec"]["controlPlaneEndpoint"], Value::Null);
}

#[test]
fn ic4_ready_is_mirrored_to_the_cluster_and_provisioned_never_goes_back() {
    let world = with_cluster(&[]);
    world.condition_says("Cluster", "c", "InfrastructureReady", "Ready");
    world.patch(CLUSTER, "c", script(json!([["fail", "the balancer is gone"]])));
    assert_eq!(world.condition_says("Cluster", "c", "InfrastructureReady", "Told"), "the balancer is gone");
    assert!(is_provisioned(&world.get(CLUSTER, "c")));
}

#[test]
fn ic5_imt2_a_cluster_class_makes_objects_from_the_templates_and_follows_their_changes() {
    let world = World::probe(&[]);
    let template = |kind: &str, name: &str, spec: Value| {
        let made = world.create(kind, name, json!({"spec": {"template": {"spec": spec}}}));
        json!({"templateRef": {"apiVersion": made["apiVersion"], "kind": kind, "name": name}})
    };
    let mut control_plane =
        template("KubeadmControlPlaneTemplate", "t", json!({"kubeadmConfigSpec": {"verbosity": 1}}));
    control_plane["machineInfrastructure"] = template("Qqqq0MachineTemplate", "old", json!({"address": "192.0.2.5"}));
    let infrastructure = template("Qqqq0ClusterTemplate", "t", json!({"zones": ["east"]}));
    world.create(
        "ClusterClass",
        "k",
        json!({"spec": {"infrastructure": infrastructure, "controlPlane": control_plane}}),
    );
    let topology = json!({"classRef": {"name": "k"}, "version": "v1.34.3", "controlPlane": {"replicas": 1}});
    world.create("Cluster", "c", json!({"spec": {"topology": topology}}));
    assert_eq!(world.until("Cluster", "c", has_infrastructure)["status"]["failureDomains"][0]["name"], "east");
    eventually(|| world.list(MACHINE).iter().any(|it| it["status"]["addresses"][1]["address"] == "192.0.2.5"));

    let newer = template("Qqqq0MachineTemplate", "new", json!({"address": "192.0.2.6"}));
    world.patch("ClusterClass", "k", json!({"spec": {"controlPlane": {"machineInfrastructure": newer}}}));
    let is_newer = |template: &&Value| template["spec"]["template"]["spec"]["address"] == "192.0.2.6";
    eventually(|| world.list("Qqqq0MachineTemplate").iter().filter(is_newer).count() == 2);
    world.delete_cluster("c");
}

#[test]
fn ic6_an_externally_managed_cluster_is_never_written() {
    let world = World::probe(&[]);
    world.create(CLUSTER, "c", json!({"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "other"}}}));
    world.adopt_cluster(CLUSTER, json!({}));
    world.until(CLUSTER, "c", |it| it["metadata"]["ownerReferences"].is_array());
    linger();
    assert_eq!((world.writes(), world.calls("reconcile", "c")), (vec![], 0));
}

#[test]
fn ic7_the_order_is_owner_finalizer_endpoint_status_and_deletion_ends_it() {
    let world = World::probe(&[]);
    world.create(CLUSTER, "c", json!({}));
    linger();
    assert_eq!(world.writes(), [""; 0]);
    world.adopt_cluster(CLUSTER, json!({}));
    assert_eq!(world.ready(CLUSTER, "c")["metadata"]["finalizers"], json!([FINALIZER]));
    world.event("c", "Ready");
    let writes = world.writes();
    assert_eq!(writes[0], "patch qqqq0clusters c");
    assert_eq!(writes.iter().rfind(|write| write.contains("qqqq0")).unwrap(), "patch qqqq0clusters/status c");
    world.delete_cluster("c");
    assert!(world.get(CLUSTER, "c").is_null() && world.calls("delete", "c") > 0);
}

#[test]
fn ic7_deleted_without_ever_having_an_owner_it_is_just_released() {
    let world = World::probe(&[]);
    world.create(CLUSTER, "c", json!({"metadata": {"finalizers": [FINALIZER]}}));
    world.delete(CLUSTER, "c");
    world.gone(CLUSTER, "c");
    assert_eq!(world.calls("delete", "c"), 0);
}
