//! `capw import` of KubeKey's files, as far as the API server's acceptance. No address in them is dialled.

use crate::*;

const CONFIG: &str = r#"apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata: {name: big}
spec:
  hosts:
  - {name: node1, address: 192.0.2.1, internalAddress: "10.0.0.1,fd00::1", port: 8022, user: ops, password: 0123456}
  - {name: node2, address: 192.0.2.2, password: "p$(id)'{{", labels: {disk: SSD, node-role.kubernetes.io/edge: ""}}
  - {name: node3, address: 192.0.2.3, privateKeyPath: ~/.ssh/cluster, arch: arm64}
  - {name: node4, internalAddress: 10.0.0.4, password: 0123456, timeout: 30}
  - {name: Store_1, address: 192.0.2.5, password: 0123456}
  roleGroups:
    etcd: [Store_1]
    master: ["node[1:2]"]
    worker: ["node[1:4]"]
  controlPlaneEndpoint: {internalLoadbalancer: kube-vip, domain: lb.example, address: 192.0.2.100, port: 6443}
  system: {debs: [nfs-common], timezone: Asia/Shanghai}
  kubernetes:
    version: 1.33.4
    containerManager: docker
    maxPods: 200
    featureGates: {A: true}
    kubeletConfiguration: {evictionHard: {memory.available: 5%}, providerID: "{{ x }}"}
  network: {plugin: cilium, kubePodsCIDR: "10.1.0.0/16,fd01::/56", kubeServiceCIDR: "10.2.0.0/16,fd02::/112", multusCNI: {enabled: true}}
  registry:
    registryMirrors: [mirror.example]
    insecureRegistries: ["old.example:5000"]
    privateRegistry: hub.example
    auths: {hub.example: {username: a, password: canary, skipTLSVerify: true}}
  addons: [{name: nfs, sources: {yaml: {path: [a.yaml]}}}]
"#;

const INVENTORY: &str = r#"apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
metadata: {name: four}
spec:
  vars: {connector: {user: ops, password: shared}}
  hosts:
    a: {connector: {host: 192.0.2.1, port: 2222}, internal_ipv4: 10.0.0.1, internal_ipv6: "fd00::1"}
    b: {internal_ipv4: 10.0.0.2, storage: [{device: sdb}]}
    c.example:
  groups:
    kube_control_plane: {hosts: [a]}
    kube_worker: {hosts: [b], groups: [edge]}
    edge: {hosts: [c.example], groups: [kube_worker], vars: {connector: {user: pi}}}
---
apiVersion: kubekey.kubesphere.io/v1
kind: Config
spec: {kubernetes: {kube_version: v1.33.4}, cni: {type: flannel}}
"#;

/// The objects by `KIND/NAME` as the API server would store them, and the warnings.
#[track_caller]
fn accepted(world: &World, file: &str) -> (Value, String) {
    let (manifests, warnings) = world.import("ssh", file).unwrap();
    (world.dry_run(&manifests), warnings)
}

fn world() -> World {
    World::bundled("ssh", "SSHHost", &[])
}

#[test]
fn the_sample_imports_with_its_password_in_a_secret_and_a_schedulable_control_plane() {
    let Some(file) = sample("kubekey-cluster.yaml") else { return };
    let (objects, warnings) = accepted(&world(), &file);
    let kubeadm = &objects["KubeadmControlPlane/demo"]["spec"]["kubeadmConfigSpec"];
    assert_eq!(kubeadm["initConfiguration"]["nodeRegistration"]["taints"], json!([]));
    assert_eq!(kubeadm["clusterConfiguration"]["controlPlaneEndpoint"], "lb.kubesphere.local:6443");
    assert_eq!(objects["SSHCluster/demo"]["spec"]["controlPlaneEndpoint"]["host"], "172.16.0.2");
    assert_eq!(objects["MachineDeployment/demo-workers"]["spec"]["replicas"], 1);
    let holders = objects.as_object().unwrap().iter().filter(|it| it.1.to_string().contains("Qcloud"));
    assert_eq!(holders.map(|it| it.0.as_str()).collect::<Vec<_>>(), ["Secret/demo-login-1"]);
    assert_mentions(&warnings, &["v1.21.5", "configmap demo-calico"]);
}

#[test]
fn a_v1alpha2_config_carries_over_what_it_can_and_names_the_rest() {
    let world = world();
    let (objects, warnings) = accepted(&world, CONFIG);
    let spec = |key: &str| &objects[key]["spec"];
    let first = spec("SSHHost/big-node1");
    assert_eq!(
        json!([first["port"], first["user"], first["internalAddress"]]),
        json!([8022, "ops", "10.0.0.1,fd00::1"])
    );
    assert_eq!(objects["Secret/big-login-1"]["data"]["password"], "MDEyMzQ1Ng==");
    assert_eq!(spec("SSHHost/big-node2")["nodeLabels"], json!({"disk": "SSD"}));
    assert_eq!(
        json!([spec("SSHHost/big-node4")["address"], spec("SSHHost/big-node4")["roles"]]),
        json!(["10.0.0.4", ["worker"]])
    );
    let cluster = spec("SSHCluster/big");
    assert_eq!(
        json!([cluster["virtualIP"], cluster["etcd"]["hosts"], cluster["preparation"]["debs"]]),
        json!([{}, ["big-store-1"], ["nfs-common"]])
    );
    let registries = json!({
        "docker.io": {"mirrors": ["https://mirror.example"]}, "old.example:5000": {"plainHTTP": true},
        "hub.example": {"insecure": true, "secretRef": {"name": "big-registry-1"}},
    });
    assert_eq!(cluster["preparation"]["registries"], registries);
    let control_plane = spec("KubeadmControlPlane/big");
    assert_eq!(json!([control_plane["replicas"], control_plane["version"]]), json!([2, "v1.33.4"]));
    let patch = control_plane["kubeadmConfigSpec"]["files"][0]["content"].as_str().unwrap();
    let kubelet: Value = serde_json::from_str(patch).unwrap();
    assert_eq!(
        json!([kubelet["maxPods"], kubelet["providerID"], patch.contains("{{")]),
        json!([200, "{{ x }}", false])
    );
    assert_eq!(spec("Cluster/big")["clusterNetwork"]["pods"]["cidrBlocks"], json!(["10.1.0.0/16", "fd01::/56"]));
    let named = [
        "~/.ssh/cluster",
        "node-role.kubernetes.io/edge",
        "spec.hosts[3].timeout",
        "spec.system.timezone",
        "docker",
        "big-cilium",
        "big-multus",
        "big-nfs",
    ];
    assert_mentions(&warnings, &named);
    assert!(!warnings.contains("canary"));
    let saved = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"));
    assert_eq!(world.import("ssh", &saved), world.import("ssh", CONFIG));
}

#[test]
fn a_v4_inventory_takes_its_variables_from_its_groups() {
    let (objects, warnings) = accepted(&world(), INVENTORY);
    let login = |name: &str| {
        let spec = &objects[format!("SSHHost/four-{name}")]["spec"];
        json!([spec["address"], spec["port"], spec["user"], spec["roles"][0]])
    };
    assert_eq!(login("a"), json!(["192.0.2.1", 2222, "ops", "control-plane"]));
    assert_eq!(login("c.example"), json!(["c.example", 22, "pi", "worker"]));
    assert_eq!(objects["KubeadmControlPlane/four"]["spec"]["version"], "v1.33.4");
    assert_mentions(&warnings, &["the variable storage[0].device", "four-flannel"]);
}

#[test]
fn a_file_that_cannot_become_a_cluster_is_refused_with_the_cause() {
    let world = World::empty();
    for (old, new, cause) in [
        ("node[1:4]", "node[1:9]", "node5, which is not among the hosts"),
        ("node[1:4]", "node[1:99999999]", "up to 10000 hosts"),
        ("name: node3", "name: node2", "no name of its own"),
        ("master: [\"node[1:2]\"]", "", "control plane"),
        ("port: 8022", "port: ssh", "the port of node1"),
        ("address: 192.0.2.100, ", "", "kube-vip needs"),
    ] {
        assert_mentions(&world.import("ssh", &CONFIG.replace(old, new)).unwrap_err(), &[cause]);
    }
    if let Some(file) = sample("kubekey-v4-inventory.yaml") {
        assert_mentions(&world.import("ssh", &file).unwrap_err(), &["localhost", "connector.host"]);
    }
}

#[test]
fn the_docs_example_of_kubekeys_objects_is_accepted() {
    let page = std::fs::read_to_string(checkout().join("docs/kubekey.md")).unwrap();
    let example = page.split("```yaml\n").last().unwrap().split("```").next().unwrap();
    assert_mentions(
        &world().kubectl("apply --dry-run=server -f -").feed(example),
        &["sshhostpool.", "sshmachinepool.", "kubeadmconfig."],
    );
}
