//! The role of a control plane that has no Machines.

use crate::*;

const CONTROL_PLANE: &str = "Qqqq0ControlPlane";

fn with_control_plane(steps: Value) -> World {
    let world = World::probe(&["--grant", "bootstrap-data"]);
    world.create(CLUSTER, "c", json!({"spec": {"endpoint": "control-plane"}}));
    world.create(CONTROL_PLANE, "c", json!({"spec": {"version": "v1.10.2", "steps": steps}}));
    let reference = json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": CONTROL_PLANE, "name": "c"});
    world.adopt_cluster(CLUSTER, json!({"controlPlaneRef": reference}));
    world
}

#[test]
fn cp1_cp4_cp6_cp9_core_takes_initialization_endpoint_versions_and_availability() {
    let world = with_control_plane(json!([["authority"], ["wait", "booting"]]));
    assert_eq!(world.condition_says("Cluster", "c", "ControlPlaneAvailable", "Told"), "booting");
    assert!(world.get("Secret", "c-kubeconfig").is_null());
    world.patch(CONTROL_PLANE, "c", script(json!([["authority"]])));
    let cluster = world.until("Cluster", "c", |it| it["status"]["initialization"]["controlPlaneInitialized"] == true);
    assert_eq!(cluster["spec"]["controlPlaneEndpoint"], json!({"host": "127.0.0.1", "port": 9}));
    world.condition_says("Cluster", "c", "ControlPlaneAvailable", "Available");
    let status = &world.ready(CONTROL_PLANE, "c")["status"];
    assert_eq!(
        status["versions"],
        json!([{"version": "v1.9.0", "replicas": 2}, {"version": "v1.10.2", "replicas": 1}])
    );
    assert_eq!(status["version"], "v1.9.0");
}

#[test]
fn cp2_cp3_the_host_keeps_the_authority_and_the_kubeconfig_and_they_go_with_the_cluster() {
    let world = with_control_plane(json!([["authority"]]));
    let given = world.ready(CONTROL_PLANE, "c")["status"]["results"][0].take();
    assert_eq!(given, world.secret_value("c-ca", "tls.crt"));
    assert_mentions(&world.clusterctl("get kubeconfig c").text(), &["https://127.0.0.1:9", "client-key-data"]);
    for name in ["c-ca", "c-kubeconfig"] {
        let secret = world.get("Secret", name);
        assert!(
            secret["type"] == "cluster.x-k8s.io/secret"
                && secret["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"] == "c"
        );
    }

    world.patch("Secret", "c-kubeconfig", json!({"stringData": {"value": "damaged"}}));
    world.annotate(CONTROL_PLANE, "c", "poke", Some("1"));
    eventually(|| world.secret_value("c-kubeconfig", "value").contains("client-key-data"));
    // A new authority would not be the one that the cluster trusts.
    world.delete("Secret", "c-ca");
    world.annotate(CONTROL_PLANE, "c", "poke", Some("2"));
    assert_mentions(&world.says(CONTROL_PLANE, "c", "SecretMissing"), &["restore"]);
    world.delete_cluster("c");
    assert!(world.get(CONTROL_PLANE, "c").is_null());
}

#[test]
fn cp11_it_has_a_template_and_only_it_is_given_the_authority() {
    let world = with_cluster(&["--grant", "bootstrap-data"]);
    world.create("Qqqq0ControlPlaneTemplate", "t", json!({"spec": {"template": {"spec": {"steps": []}}}}));
    world.machine(MACHINE, "m", json!({"steps": [["authority"]]}), "");
    assert_mentions(&world.says(MACHINE, "m", "Denied"), &["only a control plane"]);
}
