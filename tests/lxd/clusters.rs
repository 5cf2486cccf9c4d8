//! Real clusters, from the shipped templates.

use crate::*;

const CONTROL_PLANE: &str = "KubeadmControlPlane";

fn names(objects: &[Value], name: fn(&Value) -> &Value) -> Vec<String> {
    let mut names: Vec<String> = objects.iter().map(|it| name(it).to_string()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_nodes_are_the_machines(world: &World, workload: &Api) {
    let id: fn(&Value) -> &Value = |it| &it["spec"]["providerID"];
    assert_eq!(names(&workload.list("Node"), id), names(&world.list("Machine"), id));
}

/// The sample's LXD objects as they are, under the template's kubeadm objects, on the plugin's default server.
fn the_sample_reaches_ready_nodes(lxd: &Lxd, login: Value) {
    lxd.run(&format!("image alias create u22 {}", lxd.query("/images/aliases/node")["target"]));
    lxd.run("profile create microk8s");
    let mut world = World::empty();
    world.api = world.within("default");
    let options =
        [&Lxd::GRANTS[..], &["--grant", "shared-secret:server in default", "--set", "secret=server"]].concat();
    let world = world.serving("lxd", MACHINE, &options);
    world.plugins.create("Secret", "server", json!({"stringData": login}));
    world.plugins.patch("Secret", "server", json!({"stringData": {"server": lxd.url()}}));

    let generated = world.generate("test", "lxd", &[("LXD_IMAGE", "u22")]);
    let sample = sample("lxd-cluster.yaml");
    let is_lxd = |document: &&str| document.contains("\nkind: LXD");
    let infrastructure = sample.as_ref().unwrap_or(&generated).split("\n---\n").filter(is_lxd);
    let documents: Vec<&str> = infrastructure.chain(generated.split("\n---\n").filter(|it| !is_lxd(it))).collect();
    world.apply(&documents.join("\n---\n"));

    let workload = world.settled("test", 2);
    assert_nodes_are_the_machines(&world, &workload);
    for machine in world.list(MACHINE) {
        assert_eq!(instance_name(&machine), machine["metadata"]["name"]);
        assert_eq!(json!([machine["status"]["ready"], machine["status"]["state"]]), json!([true, "Running"]));
    }
    let table = world.kubectl("get lm").text();
    let header: Vec<&str> = table.lines().next().unwrap().split_whitespace().collect();
    assert_eq!(header, ["NAME", "CLUSTER", "STATE", "PROVIDERID", "READY", "MACHINE", "AGE"]);
    assert_mentions(&world.kubectl("get lc").text(), &[&lxd.host.address()]);
    assert_mentions(&world.kubectl("get cluster-api -o name").text(), &["lxdcluster.", "lxdmachine."]);
    // F34: kube-proxy runs, in a container.
    workload.within("kube-system").kubectl("rollout status daemonset/kube-proxy --timeout=3m").text();
    assert!(!lxd.query("/instances?recursion=1").to_string().contains("PRIVATE KEY"));

    world.delete_cluster("test");
    lxd.assert_nothing_is_left_of(&world);
    assert_eq!(lxd.query("/networks/bridge0/forwards"), json!([]));
}

#[test]
fn f34_the_sample_reaches_ready_nodes_on_lxd_with_no_edit() {
    let _alone = alone();
    the_sample_reaches_ready_nodes(&Lxd::start("node"), json!({"password": Lxd::PASSWORD}));
}

#[test]
fn the_sample_reaches_ready_nodes_on_incus() {
    if is_full() {
        let _alone = alone();
        let incus = Lxd::incus("node");
        the_sample_reaches_ready_nodes(&incus, json!({"token": incus.token()}));
    }
}

#[test]
fn a_cluster_scales_upgrades_heals_and_goes() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let lxd = Lxd::start("node old-node");
    lxd.run("image alias rename old-node node-v1.33.4; lxc image alias rename node node-v1.34.3");
    let world = lxd.world(json!({"password": Lxd::PASSWORD}));
    world.configure("lxd", json!({"setting.checkSeconds": null}));
    let variables = [("LXD_IMAGE", "node-{version}"), ("LXD_SECRET", "server"), ("KUBERNETES_VERSION", "v1.33.4")];
    world.apply(&world.generate("a", "lxd", &variables));
    let workload = world.settled("a", 2);

    world.patch(CONTROL_PLANE, "a-control-plane", json!({"spec": {"replicas": 3}}));
    world.settled("a", 4);

    let is_new = |machine: &&Value| machine["status"]["nodeInfo"]["kubeletVersion"] == "v1.34.3";
    world.patch(CONTROL_PLANE, "a-control-plane", json!({"spec": {"version": "v1.34.3"}}));
    world.machines_until(|machines| machines.len() == 4 && machines.iter().filter(is_new).count() == 3);
    world.patch("MachineDeployment", "a-md-0", json!({"spec": {"template": {"spec": {"version": "v1.34.3"}}}}));
    world.patch(CONTROL_PLANE, "a-control-plane", json!({"spec": {"replicas": 1}}));
    let machines = world.machines_until(|machines| machines.len() == 2 && machines.iter().all(|it| is_new(&it)));
    assert_nodes_are_the_machines(&world, &workload);

    let is_worker = |it: &&Value| it["metadata"]["labels"]["cluster.x-k8s.io/control-plane"].is_null();
    let worker = machines.iter().find(is_worker).unwrap();
    let check = json!([{"type": "InfrastructureReady", "status": "False", "timeoutSeconds": 60}]);
    world.patch("MachineHealthCheck", "a", json!({"spec": {"checks": {"unhealthyMachineConditions": check}}}));
    lxd.run(&format!("delete --force {}", instance_name(worker)));
    world.says(MACHINE, worker["spec"]["infrastructureRef"]["name"].as_str().unwrap(), "InstanceGone");
    world.machines_until(|machines| machines.len() == 2 && machines.iter().all(|it| it["spec"] != worker["spec"]));
    assert_nodes_are_the_machines(&world, &world.settled("a", 2));

    world.delete_cluster("a");
    lxd.assert_nothing_is_left_of(&world);
}

#[test]
fn mp6_the_cluster_class_makes_a_cluster_with_a_pool() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let lxd = Lxd::start("node");
    let world = lxd.world(json!({"token": lxd.token()}));
    world.apply(&std::fs::read_to_string(checkout().join("deploy/templates/clusterclass-lxd.yaml")).unwrap());
    world.apply(&world.generate("a", "lxd-topology", &[("LXD_IMAGE", "node"), ("LXD_SECRET", "server")]));
    let scale_pool = |replicas: usize| {
        let pools = json!([{"class": "worker", "name": "mp-0", "replicas": replicas}]);
        within(PATIENCE, || {
            world.try_patch("Cluster", "a", json!({"spec": {"topology": {"workers": {"machinePools": pools}}}}))
        });
        assert_nodes_are_the_machines(&world, &world.settled("a", 2 + replicas));
        eventually(|| world.list("MachinePool")[0]["status"]["readyReplicas"] == replicas);
    };
    scale_pool(2);
    scale_pool(1);
    world.delete_cluster("a");
    lxd.assert_nothing_is_left_of(&world);
}

#[test]
fn f34_each_template_is_accepted_and_spares_kube_proxy() {
    let world = World::bundled("lxd", MACHINE, &[]);
    let class = std::fs::read_to_string(checkout().join("deploy/templates/clusterclass-lxd.yaml")).unwrap();
    let [plain, pool] = ["lxd", "lxd-pool"].map(|flavor| world.generate("a", flavor, &[("LXD_IMAGE", "node")]));
    for manifests in [class, plain, pool] {
        assert_mentions(&manifests, &["maxPerCore: 0"]);
        world.kubectl("apply --dry-run=server -f -").feed(&manifests);
    }
}
