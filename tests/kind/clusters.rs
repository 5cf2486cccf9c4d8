//! Real clusters, both ways.

use crate::*;

fn runs_a_pod(workload: &Api, name: &str) {
    let sandbox = workload.kubectl("get --raw /api/v1/nodes").text();
    let image = sandbox.split('"').find(|word| word.contains("/pause:")).unwrap();
    let pod = json!({"spec": {"containers": [{"name": "a", "image": image, "imagePullPolicy": "Never"}]}});
    within(PATIENCE, || workload.try_create("Pod", name, pod.clone()));
    workload.until("Pod", name, |it| it["status"]["phase"] == "Running");
}

/// The container that goes first had the lowest address, so the others get new ones.
fn restart_with_new_addresses(docker: &Docker) {
    docker.run("rm --force --volumes placeholder; systemctl restart docker");
}

fn hold_an_address(docker: &Docker) {
    docker.run("run --detach --network kind --name placeholder lab/plain");
}

#[test]
fn f32_a_whole_cluster_serves_is_seen_by_kind_scales_and_outlives_a_restart() {
    let _alone = alone();
    let docker = Docker::start("docker", "node plain");
    docker.run("network create kind; mkdir /shared; echo mounted >/shared/file");
    hold_an_address(&docker);
    let world = docker.world();
    let config = json!({
        "networking": {"podSubnet": "10.244.0.0/17", "serviceSubnet": "10.97.0.0/24"},
        "featureGates": {"InPlacePodVerticalScaling": true},
        "runtimeConfig": {"storage.k8s.io/v1beta1": "true"},
        "kubeadmConfigPatches": ["kind: KubeletConfiguration\nmaxPods: 42"],
        "kubeadmConfigPatchesJSON6902": [{
            "group": "kubeadm.k8s.io", "version": "v1beta3", "kind": "ClusterConfiguration",
            "patch": "- {op: add, path: /apiServer/certSANs/-, value: my-hostname}",
        }],
        "containerdConfigPatches": ["[plugins.\"io.containerd.grpc.v1.cri\"]\nmax_concurrent_downloads = 7"],
        "nodes": [{"role": "control-plane"}, {
            "role": "worker", "labels": {"tier": "back"},
            "extraMounts": [{"hostPath": "/shared", "containerPath": "/data", "readOnly": true}],
            "extraPortMappings": [{"containerPort": 22, "hostPort": 2222}],
            "kubeadmConfigPatches": ["kind: JoinConfiguration\nnodeRegistration: {kubeletExtraArgs: {v: '1'}}"],
        }],
    });
    world.kind_cluster("a", json!({}), json!({"config": config}));
    world.kind_ready("a", 2);
    world.until("Cluster", "a", |it| condition(it, "Available")["status"] == "True");
    assert_eq!(world.clusterctl("get kubeconfig a").text().trim(), world.secret_value("a-kubeconfig", "value").trim());
    let (workload, name) =
        (world.workload("a"), world.get(CONTROL_PLANE, "a")["status"]["kindName"].as_str().unwrap().to_owned());
    runs_a_pod(&workload, "first");

    let worker = workload.get("Node", &format!("{name}-worker"));
    assert_eq!(
        json!([worker["metadata"]["labels"]["tier"], worker["status"]["capacity"]["pods"]]),
        json!(["back", "42"])
    );
    assert_eq!(worker["spec"]["providerID"], format!("kind://docker/{name}/{name}-worker"));
    let inside =
        docker.run(&format!("exec {name}-worker sh -c 'cat /data/file /etc/containerd/config.toml; pgrep -a kubelet'"));
    assert_mentions(&inside, &["mounted", "max_concurrent_downloads = 7", "--v=1"]);
    assert_mentions(&docker.run(&format!("port {name}-worker")), &["22/tcp -> 0.0.0.0:2222"]);
    let system = workload.within("kube-system");
    let stored = system.get("ConfigMap", "kubeadm-config").to_string();
    assert_mentions(
        &stored,
        &["my-hostname", "10.97.0.0/24", "InPlacePodVerticalScaling=true", "storage.k8s.io/v1beta1=true"],
    );
    let variables =
        system.kubectl("get daemonset kindnet -o jsonpath={.spec.template.spec.containers[0].env[*].value}").text();
    assert_eq!(variables, format!("10.244.0.0/17 {name}-control-plane:6443"));
    workload.kubectl("get storageclass standard").text();

    assert_eq!(docker.kind("get clusters"), format!("{name}\n"));
    assert_eq!(docker.kind(&format!("get nodes --name {name}")).lines().count(), 2);
    let of_kind = world.dir.join("of-kind");
    std::fs::write(&of_kind, docker.kind(&format!("get kubeconfig --name {name}"))).unwrap();
    assert_eq!(Api::new(&of_kind).list("Node").len(), 2);
    docker.kind(&format!("load docker-image --name {name} kindest/haproxy:v20230606-42a2262b"));
    assert_mentions(&docker.run(&format!("exec {name}-worker ctr -n k8s.io images list -q")), &["kindest/haproxy"]);

    if is_full() {
        for workers in [2, 1] {
            world.patch(CONTROL_PLANE, "a", json!({"spec": {"workers": workers}}));
            world.kind_ready("a", 1 + workers);
            world.nodes_ready("a", 1 + workers);
        }
        let first_worker = workload.get("Node", &format!("{name}-worker"))["metadata"]["uid"].take();
        docker.run(&format!("rm --force --volumes {name}-worker"));
        world.annotate(CONTROL_PLANE, "a", "poke", Some(""));
        workload.until("Node", &format!("{name}-worker"), |it| !it.is_null() && it["metadata"]["uid"] != first_worker);
        world.kind_ready("a", 2);
        world.patch(CONTROL_PLANE, "a", json!({"spec": {"controlPlanes": 3}}));
        assert_mentions(&world.says(CONTROL_PLANE, "a", "ControlPlaneChanged"), &["undo the edit"]);
        world.patch(CONTROL_PLANE, "a", json!({"spec": {"controlPlanes": null}}));

        let address = || {
            docker.run(&format!(
                "inspect -f '{{{{.NetworkSettings.Networks.kind.IPAddress}}}}' {name}-control-plane {name}-worker"
            ))
        };
        let before = address();
        restart_with_new_addresses(&docker);
        assert_ne!(address(), before);
        world.nodes_ready("a", 2);
        runs_a_pod(&workload, "second");
        world.kind_ready("a", 2);
    }
    docker.run("rm --force --volumes placeholder 2>/dev/null || :");
    world.delete_cluster("a");
    docker.assert_empty();
}

#[test]
fn f31_on_a_remote_engine_three_control_planes_give_a_kubeconfig_that_verifies() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let docker = Docker::start("docker", "node");
    let world =
        World::bundled("kind", CONTROL_PLANE, &["--grant", "https://10.79.0.0/24:2376", "--grant", "bootstrap-data"]);
    world.secret("engine", "kind", docker.listen());
    world.kind_cluster("a", json!({"secretRef": {"name": "engine"}}), json!({"controlPlanes": 3}));
    world.kind_ready("a", 3);
    assert_eq!(world.get(CONTROL_PLANE, "a")["spec"]["controlPlaneEndpoint"]["host"], docker.host.address());
    assert_eq!(world.get(CONTROL_PLANE, "a")["status"]["versions"], json!([{"version": "v1.34.3", "replicas": 3}]));
    runs_a_pod(&world.workload("a"), "with-no-worker");
    world.delete_cluster("a");
    docker.assert_empty();
}

#[test]
fn f32_machines_under_kubeadm_serve_scale_and_outlive_a_restart() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let docker = Docker::start("docker", "node plain");
    docker.run("network create kind");
    hold_an_address(&docker);
    let world = docker.world();
    world.apply(&world.generate("a", "kind-machines", &[]));
    let workload = world.settled("a", 2);
    runs_a_pod(&workload, "first");
    let name = docker.kind("get clusters");
    assert_eq!(docker.kind(&format!("get nodes --name {name}")).lines().count(), 3);
    assert_mentions(&docker.kind(&format!("get kubeconfig --name {name}")), &["client-key-data"]);
    for workers in [2, 1] {
        world.patch("MachineDeployment", "a-md-0", json!({"spec": {"replicas": workers}}));
        world.settled("a", 1 + workers);
    }

    let addresses = || world.list("Machine").iter().map(|it| it["status"]["addresses"].clone()).collect::<Vec<_>>();
    let before = addresses();
    restart_with_new_addresses(&docker);
    eventually(|| addresses() != before);
    world.settled("a", 2);
    runs_a_pod(&workload, "second");
    world.delete_cluster("a");
    docker.assert_empty();
}
