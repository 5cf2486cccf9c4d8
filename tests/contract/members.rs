//! The bootstrap role, and the control plane role with Machines.

use crate::*;

const CONFIG: &str = "Qqqq0Config";
const FULL: &str = "Qqqq0FullControlPlane";
const HOOK: &str = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/capw";

fn reference(group: &str, kind: &str, name: &str) -> Value {
    json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": name})
}

fn kubeconfig(user: Value) -> String {
    let context = json!({"name": "a", "context": {"cluster": "a", "user": "a"}});
    let cluster = json!({"name": "a", "cluster": {"server": "https://127.0.0.1:6443"}});
    json!({"current-context": "a", "contexts": [context], "clusters": [cluster], "users": [{"name": "a", "user": user}]}).to_string()
}

/// Its endpoint is a closed port on loopback.
fn with_control_plane(replicas: usize) -> World {
    let world = World::probe(&[]);
    world.create(CLUSTER, "c", json!({"spec": {"endpoint": "control-plane", "zones": ["east", "west"]}}));
    world.create(
        "Qqqq0MachineTemplate",
        "t",
        json!({"spec": {"template": {"metadata": {"labels": {"from": "template"}}}}}),
    );
    let template = json!({"metadata": {"labels": {"tier": "a"}}, "spec": {"infrastructureRef": reference("infrastructure", "Qqqq0MachineTemplate", "t")}});
    let spec = json!({"replicas": replicas, "version": "v1.34.3", "machineTemplate": template, "configSpec": {"data": "hello"}, "kubeconfig": kubeconfig(json!({"token": "a"}))});
    world.create(FULL, "c", json!({"spec": spec}));
    world.adopt_cluster(CLUSTER, json!({"controlPlaneRef": reference("controlplane", FULL, "c")}));
    world.until(FULL, "c", |it| it["status"]["replicas"] == replicas);
    world
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn change(world: &World, spec: Value) {
    world.patch(FULL, "c", json!({"spec": spec}));
}

#[test]
fn cp5_cp7_cp9_cp10_machines_are_made_labelled_spread_counted_and_scaled() {
    let world = with_control_plane(3);
    let status = &world
        .until(FULL, "c", |it| it["status"]["upToDateReplicas"] == 3 && it["status"]["versions"][0]["replicas"] == 3)["status"];
    assert_eq!(status["selector"], "cluster.x-k8s.io/cluster-name=c,cluster.x-k8s.io/control-plane");
    assert_eq!(
        json!([status["externalManagedControlPlane"], status["readyReplicas"], status["availableReplicas"]]),
        json!([false, 0, 0])
    );
    world.condition_says(FULL, "c", "ScalingUp", "NotScalingUp");
    let domains = || {
        let mut all: Vec<String> =
            world.list("Machine").iter().map(|it| it["spec"]["failureDomain"].as_str().unwrap().into()).collect();
        all.sort();
        all
    };
    assert_eq!(domains(), ["east", "east", "west"]);
    for machine in world.list("Machine") {
        world.condition_says("Machine", name(&machine), "UpToDate", "UpToDate");
        let clone = world.ready(MACHINE, name(&machine))["metadata"].take();
        assert_eq!(
            json!([clone["labels"]["from"], clone["annotations"]["cluster.x-k8s.io/cloned-from-name"]]),
            json!(["template", "t"])
        );
        assert_eq!(world.secret_value(name(&machine), "value"), "hello");
    }
    world.kubectl(&format!("scale {FULL} c --replicas 2")).text();
    eventually(|| domains() == ["east", "west"]);
    world.delete_cluster("c");
    eventually(|| [MACHINE, CONFIG, "Secret"].iter().all(|kind| world.list(kind).is_empty()));
}

#[test]
fn cp6_cp7_cp8_metadata_timeouts_and_version_reach_a_machine_in_place_and_a_new_config_replaces_it() {
    let world = with_control_plane(1);
    let first = world.list("Machine").remove(0);
    let template = json!({"metadata": {"labels": {"tier": null, "new": "b"}}, "spec": {"minReadySeconds": 5, "deletion": {"nodeDrainTimeoutSeconds": 7}}});
    change(&world, json!({"version": "v1.35.0", "machineTemplate": template}));
    let machine = world.until("Machine", name(&first), |it| {
        it["spec"]["version"] == "v1.35.0" && it["metadata"]["labels"]["new"] == "b"
    });
    let found = json!([
        machine["metadata"]["labels"]["tier"],
        machine["spec"]["minReadySeconds"],
        machine["spec"]["deletion"]["nodeDrainTimeoutSeconds"]
    ]);
    assert_eq!(found, json!([null, 5, 7]));
    world.until(FULL, "c", |it| it["status"]["version"] == "v1.35.0");

    change(&world, json!({"configSpec": {"data": "other"}}));
    world.gone("Machine", name(&first));
    eventually(|| world.list("Machine").first().is_some_and(|it| world.secret_value(name(it), "value") == "other"));
}

#[test]
fn a_member_is_not_terminated_until_the_plugin_lets_go_and_an_unhealthy_one_is_replaced() {
    let world = with_control_plane(2);
    world.create(CONFIG, "w", json!({}));
    world.create(MACHINE, "w", json!({}));
    world.adopt_machine(MACHINE, "w", json!({"bootstrap": {"configRef": reference("bootstrap", CONFIG, "w")}}));
    change(&world, json!({"holds": true}));
    world.until("Machine", "w", |it| it["metadata"]["annotations"][HOOK].is_string());
    world.ready(FULL, "c");
    world.delete("Machine", "w");
    world.until(FULL, "c", |it| it["status"]["results"].as_array().unwrap().contains(&json!(["w", true])));
    linger();
    assert!(world.get(MACHINE, "w")["metadata"]["deletionTimestamp"].is_null());
    change(&world, json!({"holds": false}));
    world.gone("Machine", "w");

    let sick = world.list("Machine").remove(0);
    world.create(
        "MachineHealthCheck",
        "h",
        json!({"spec": {"clusterName": "c", "selector": {"matchLabels": {"tier": "a"}}}}),
    );
    let condition = json!({"type": "OwnerRemediated", "status": "False", "reason": "WaitingForRemediation", "message": "", "lastTransitionTime": "2027-01-01T00:00:00Z"});
    world.patch("Machine", &format!("{}/status", name(&sick)), json!({"status": {"conditions": [condition]}}));
    world.gone("Machine", name(&sick));
    eventually(|| world.list("Machine").len() == 2);
}

#[test]
fn cp2_cp4_the_kubeconfig_gets_the_endpoint_and_only_inline_credentials() {
    let world = with_control_plane(1);
    assert_mentions(&world.secret_value("c-kubeconfig", "value"), &["https://127.0.0.1:9"]);
    world.until("Cluster", "c", |it| it["spec"]["controlPlaneEndpoint"]["port"] == 9);
    change(&world, json!({"kubeconfig": kubeconfig(json!({"exec": {"command": "id", "apiVersion": "a"}}))}));
    assert_mentions(&world.says(FULL, "c", "KubeconfigRefused"), &["`exec`"]);
    assert!(!world.secret_value("c-kubeconfig", "value").contains("exec"));
}

#[test]
fn bc1_bc2_bc7_the_data_is_kept_once_under_the_configs_name_and_never_in_anothers_secret() {
    let world = with_cluster(&[]);
    world.create("Secret", "taken", json!({"stringData": {"value": "theirs"}}));
    for name in ["m", "taken"] {
        world.create(CONFIG, name, json!({"spec": {"data": "first"}}));
        world.create(MACHINE, name, json!({}));
        world.adopt_machine(MACHINE, name, json!({"bootstrap": {"configRef": reference("bootstrap", CONFIG, name)}}));
    }
    world.says(CONFIG, "taken", "NameTaken");
    world.until("Machine", "m", |it| it["spec"]["bootstrap"]["dataSecretName"] == "m");
    let secret = world.get("Secret", "m");
    let owner = &secret["metadata"]["ownerReferences"][0];
    assert_eq!(
        json!([secret["type"], owner["kind"], owner["controller"]]),
        json!(["cluster.x-k8s.io/secret", CONFIG, true])
    );
    world.patch(CONFIG, "m", json!({"spec": {"data": "second"}}));
    world.wipe_status(CONFIG, "m");
    assert_eq!(world.ready(CONFIG, "m")["status"]["dataSecretName"], "m");
    assert_eq!([world.secret_value("m", "value"), world.secret_value("m", "format")], ["first", "cloud-config"]);
    world.create("Qqqq0ConfigTemplate", "t", json!({"spec": {"template": {"spec": {"data": "a"}}}}));
}
