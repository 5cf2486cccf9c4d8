use crate::*;

#[test]
fn im1_im2_im3_im4_core_takes_provider_id_addresses_and_failure_domain() {
    let world = with_cluster(&[]);
    world.create(MACHINE, "m", json!({}));
    world.adopt_machine(MACHINE, "m", json!({"failureDomain": "east"}));
    let machine = world.until("Machine", "m", |it| it["status"]["initialization"]["infrastructureProvisioned"] == true);
    let namespace = &world.namespace;
    assert_eq!(machine["spec"]["providerID"], format!("probe://{namespace}/m"));
    let hostname = json!({"type": "Hostname", "address": format!("{namespace}-m")});
    assert_eq!(machine["status"]["addresses"], json!([hostname, {"type": "InternalIP", "address": "192.0.2.2"}]));
    assert_eq!(machine["status"]["failureDomain"], "east");
}

#[test]
fn im1_an_id_from_a_pattern_is_written_with_the_finalizer() {
    let world = with_cluster(&[]);
    world.condition_says("Cluster", "c", "InfrastructureReady", "Ready");
    let kind = "Qqqq0NamedMachine";
    // Core's own writes could otherwise fall between ours, and make us repeat one.
    world.create(kind, "m", json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}}));
    world.adopt_machine(kind, "m", json!({}));
    world.condition_says(kind, "m", "Paused", "Paused");
    linger();
    let before = world.writes().len();
    world.annotate(kind, "m", "cluster.x-k8s.io/paused", None);
    assert_eq!(world.ready(kind, "m")["spec"]["providerID"], format!("named://{}/c/m", world.namespace));
    world.event("m", "Ready");
    assert_eq!(world.writes()[before..][..2], ["patch qqqq0namedmachines m", "patch qqqq0namedmachines/status m"]);
}

#[test]
fn im5_ready_is_mirrored_to_the_machine() {
    let world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({}), "");
    world.condition_says("Machine", "m", "InfrastructureReady", "Ready");
    world.patch(MACHINE, "m", script(json!([["fail", "it is off"]])));
    assert_eq!(world.condition_says("Machine", "m", "InfrastructureReady", "Told"), "it is off");
}

#[test]
fn im6_it_waits_for_its_machine_then_the_cluster_then_bootstrap_data() {
    let world = World::probe(&[]);
    world.cluster(CLUSTER, json!({"steps": [["wait", ""]]}));
    world.create(MACHINE, "m", json!({}));
    linger();
    assert!(world.writes().iter().all(|write| !write.ends_with(" m")));

    // It never gets data, as the Cluster has no control plane.
    world.create("KubeadmConfig", "m", json!({"spec": {"verbosity": 1}}));
    let config = json!({"apiGroup": "bootstrap.cluster.x-k8s.io", "kind": "KubeadmConfig", "name": "m"});
    world.adopt_machine(MACHINE, "m", json!({"bootstrap": {"configRef": config}}));
    world.says(MACHINE, "m", "WaitingForClusterInfrastructure");
    assert_eq!(world.get(MACHINE, "m")["metadata"]["finalizers"], json!([FINALIZER]));
    world.patch(CLUSTER, "c", script(json!([])));
    world.says(MACHINE, "m", "WaitingForBootstrapData");
    assert_eq!(world.calls("reconcile", "m"), 0);
    world.patch("Machine", "m", json!({"spec": {"bootstrap": {"dataSecretName": "m"}}}));
    world.ready(MACHINE, "m");
}

#[test]
fn im6_f18_no_wait_holds_up_deletion() {
    let world = World::probe(&[]);
    world.cluster(CLUSTER, json!({"steps": [["wait", ""]]}));
    world.create(MACHINE, "m", json!({}));
    world.adopt_machine(MACHINE, "m", json!({}));
    world.says(MACHINE, "m", "WaitingForClusterInfrastructure");
    world.delete("Machine", "m");
    world.gone("Machine", "m");
    assert!(world.get(MACHINE, "m").is_null() && world.calls("delete", "m") > 0);
}

#[test]
fn im7_a_machine_is_deleted_after_its_hooks_and_stays_until_the_plugin_is_done() {
    let world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({"onDelete": [["wait", "stopping"]]}), "");
    world.ready(MACHINE, "m");
    let hook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/test";
    world.annotate("Machine", "m", hook, Some(""));
    world.delete("Machine", "m");
    world.condition_says("Machine", "m", "Deleting", "WaitingForPreTerminateHook");
    assert_eq!(world.calls("delete", "m"), 0);
    world.annotate("Machine", "m", hook, None);
    assert_eq!(world.condition_says("Machine", "m", "InfrastructureReady", "Told"), "stopping");
    world.patch(MACHINE, "m", json!({"spec": {"onDelete": null}}));
    world.gone("Machine", "m");
}

#[test]
fn im9_only_the_fields_that_the_plugin_can_change_in_place_may_change() {
    let world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({"address": "192.0.2.7"}), "");
    for address in [json!("192.0.2.8"), Value::Null] {
        let error = world.try_patch(MACHINE, "m", json!({"spec": {"address": address}})).unwrap_err();
        assert_mentions(&error.message, &["address is immutable"]);
    }
    world.patch(MACHINE, "m", script(json!([["setting"]])));
    assert_eq!(world.ready(MACHINE, "m")["status"]["results"], json!(["hello"]));
}

#[test]
fn all9_imt1_imt3_a_machine_deployment_clones_the_template_which_reports_capacity() {
    let world = with_cluster(&[]);
    let kind = "Qqqq0MachineTemplate";
    let content = json!({"metadata": {"labels": {"rack": "a"}}, "spec": {"address": "192.0.2.7"}});
    world.create(kind, "t", json!({"spec": {"template": content}}));
    let status = &world.ready(kind, "t")["status"];
    assert_eq!(status["capacity"], json!({"cpu": "2"}));
    assert_eq!(status["nodeInfo"], json!({"architecture": "arm64", "operatingSystem": "linux"}));

    let reference = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": kind, "name": "t"});
    let machine = json!({"clusterName": "c", "infrastructureRef": reference, "bootstrap": {"dataSecretName": "none"}});
    let spec = json!({"clusterName": "c", "replicas": 3, "selector": {}, "template": {"spec": machine}});
    world.create("MachineDeployment", "d", json!({"spec": spec}));
    eventually(|| world.list(MACHINE).iter().filter(|it| is_provisioned(it)).count() == 3);
    for clone in world.list(MACHINE) {
        assert_eq!(json!([clone["metadata"]["labels"]["rack"], clone["spec"]["address"]]), json!(["a", "192.0.2.7"]));
    }
    world.delete_cluster("c");
    assert_eq!(world.list(MACHINE).len(), 0);
}

#[test]
fn a_machine_gets_an_address_from_each_pool_and_its_claims_are_its_own() {
    let world = with_cluster(&[]);
    let pool = json!({"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "name": "p"});
    world.machine(MACHINE, "m", json!({"addressesFromPools": [pool]}), "");
    world.says(MACHINE, "m", "WaitingForAddress");
    let claim = world.get("IPAddressClaim", "m-0");
    assert_eq!(claim["spec"], json!({"clusterName": "c", "poolRef": pool}));
    let owner = &claim["metadata"]["ownerReferences"][0];
    assert!(owner["uid"] == world.get(MACHINE, "m")["metadata"]["uid"] && owner["controller"] == true);
    assert_eq!(world.calls("reconcile", "m"), 0);

    // As an IPAM provider would.
    let spec = json!({"address": "192.0.2.77", "prefix": 24, "claimRef": {"name": "m-0"}, "poolRef": pool});
    world.create("IPAddress", "a", json!({"spec": spec}));
    world.patch("IPAddressClaim", "m-0/status", json!({"status": {"addressRef": {"name": "a"}}}));
    assert_eq!(world.ready(MACHINE, "m")["status"]["addresses"][1]["address"], "192.0.2.77");
    world.delete("Machine", "m");
    world.gone("IPAddressClaim", "m-0");
}
