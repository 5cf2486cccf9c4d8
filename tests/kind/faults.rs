//! What goes wrong, and what is none of ours. These need no Kubernetes in the nodes.

use crate::*;

fn plain() -> Value {
    json!({"image": "lab/plain"})
}

#[test]
fn g9_the_socket_is_not_granted_by_default_and_a_missing_engine_is_named() {
    let socket = format!("unix://{}/absent.sock", Plane::lab_dir().display());
    let world = World::bundled("kind", CONTROL_PLANE, &["--set", &format!("server={socket}")]);
    world.apply(&world.generate("a", "kind", &[]));
    let grant = format!("{socket} in {}", world.namespace);
    assert_mentions(&world.says(CLUSTER, "a", "Denied"), &[&grant]);
    world.configure("kind", json!({"grants": grant}));
    assert_mentions(&world.says(CLUSTER, "a", "Unreachable"), &[&socket, "check the address and the server"]);
    world.delete_cluster("a");
}

#[test]
fn a_missing_image_a_port_in_use_and_an_invalid_config_are_reported_and_leak_nothing() {
    let docker = Docker::start("docker", "plain");
    let (world, absent) = (docker.world(), format!("{}:5000/absent:1", docker.host.address()));
    docker.host.sh("systemctl start docker-registry");
    world.kind_cluster("image", json!({}), json!({"image": absent}));
    assert_mentions(&world.says(CONTROL_PLANE, "image", "ImagePullFailed"), &[&absent, "mend the name"]);

    let config = json!({"nodes": [{"extraPortMappings": [{"containerPort": 80, "hostPort": 22}]}]});
    world.kind_cluster("port", json!({}), json!({"image": "lab/plain", "config": config}));
    assert_mentions(&world.says(CONTROL_PLANE, "port", "PortInUse"), &["0.0.0.0:22", "free it"]);

    world.kind_cluster("config", json!({}), plain());
    // This image has no kubeadm.
    assert_mentions(&world.says(CONTROL_PLANE, "config", "BootstrapFailed"), &["kubeadm: not found", "spec.config"]);
    let operations = json!([{"kind": "ClusterConfiguration", "patch": "[{op: remove, path: /absent}]"}]);
    for (field, value) in [
        ("kubeadmConfigPatches", json!(["kind: ["])),
        ("containerdConfigPatches", json!(["= 1"])),
        ("kubeadmConfigPatchesJSON6902", operations),
    ] {
        world.patch(CONTROL_PLANE, "config", json!({"spec": {"config": null}}));
        world.patch(CONTROL_PLANE, "config", json!({"spec": {"config": {field: value}}}));
        assert_mentions(&world.says(CONTROL_PLANE, "config", "InvalidConfig"), &[field, "mend it"]);
    }
    assert!(!world.shown(&[CONTROL_PLANE]).contains("PRIVATE KEY"));
    ["image", "port", "config"].into_iter().for_each(|name| world.delete_cluster(name));
    docker.assert_empty();
}

#[test]
fn a_missing_image_is_pulled_with_progress() {
    let docker = Docker::start("docker", "plain");
    let image = format!("{}:5000/node:v1", docker.host.address());
    docker.run(&format!("tag lab/plain {image}; systemctl start docker-registry; sleep 1; docker push -q {image}"));
    docker.run(&format!("rmi {image} lab/plain localhost/plain"));
    let world = docker.world();
    world.cluster(CLUSTER, json!({}));
    world.machine(MACHINE, "m", json!({"image": image}), COMMANDS);
    world.until(MACHINE, "m", |it| {
        condition(it, "Ready")["message"].as_str().is_some_and(|it| it.contains("% of a layer"))
    });
    world.ready(MACHINE, "m");
}

#[test]
fn f29_a_cluster_of_the_same_name_that_kind_made_is_never_touched() {
    let docker = Docker::start("docker", "plain");
    // It has no kubeadm, so kind leaves its container behind.
    docker.kind("create cluster --name c --image lab/plain --retain || :");
    let theirs = docker.run("ps --format '{{.ID}} {{.Names}}'");
    assert_mentions(&theirs, &["c-control-plane"]);
    let mut world = World::empty();
    world.api = world.within("default");
    let (grant, server) = (format!("{} in default", docker.socket()), format!("server={}", docker.socket()));
    let world =
        world.serving("kind", CONTROL_PLANE, &["--grant", &grant, "--grant", "bootstrap-data", "--set", &server]);
    let start = docker.host.sh("date +%s.%N");

    world.kind_cluster("c", json!({}), plain());
    assert_mentions(&world.says(CONTROL_PLANE, "c", "NameTaken"), &["kind cluster c", "left alone"]);
    world.delete_cluster("c");
    world.cluster(CLUSTER, json!({}));
    world.says(CLUSTER, "c", "NameTaken");
    world.delete_cluster("c");
    assert_eq!(docker.run("ps --format '{{.ID}} {{.Names}}'"), theirs);
    assert_eq!(
        docker.run(&format!("events --filter type=container --since {} --until $(date +%s.%N)", start.trim())),
        ""
    );
}

#[test]
fn f30_clusters_made_at_once_on_an_empty_engine_share_one_network() {
    let docker = Docker::start("docker", "plain");
    let mut world = docker.world();
    world.kill();
    let names = ["a", "b", "c", "d"];
    names.iter().for_each(|name| world.kind_cluster(name, json!({}), plain()));
    linger();
    world.start();
    names.iter().for_each(|name| drop(world.says(CONTROL_PLANE, name, "BootstrapFailed")));
    assert_eq!(docker.run("network ls --quiet --filter name=kind").lines().count(), 1);
    assert_eq!(docker.run("ps --quiet --filter network=kind").lines().count(), names.len());
}

fn machines_bootstrap_once_and_tell_their_state(docker: &Docker) {
    let world = docker.world();
    world.configure("kind", json!({"setting.checkSeconds": "2"}));
    world.cluster(CLUSTER, json!({}));
    world.machine(MACHINE, "m", plain(), COMMANDS);
    world.machine(
        MACHINE,
        "bad",
        plain(),
        "#cloud-config\nwrite_files: [{path: /a, content: \"token: canary-value\"}]\nruncmd: ['cat /a; ls /absent']\n",
    );
    let name = world.ready(MACHINE, "m")["status"]["addresses"][0]["address"].as_str().unwrap().to_owned();
    assert_mentions(&world.says(MACHINE, "bad", "BootstrapFailed"), &["cannot access", "delete the Machine"]);
    assert!(!world.shown(&[MACHINE]).contains("canary"));

    docker.run(&format!("stop --time 0 {name}"));
    world.says(MACHINE, "m", "InstanceStopped");
    docker.run(&format!("start {name}"));
    world.wipe_status(MACHINE, "m");
    world.ready(MACHINE, "m");
    assert_eq!(docker.run(&format!("exec {name} cat /ran")), "once\n");
    docker.run(&format!("rm --force --volumes {name}"));
    world.says(MACHINE, "m", "InstanceGone");
    world.delete_cluster("c");
    docker.assert_empty();
}

#[test]
fn f06_f07_f16_on_docker() {
    machines_bootstrap_once_and_tell_their_state(&Docker::start("docker", "plain"));
}

#[test]
fn f06_f07_f16_on_podman() {
    machines_bootstrap_once_and_tell_their_state(&Docker::start("podman", "plain"));
}
