//! `capw import | kubectl apply -f -`, and what follows.

use crate::*;
use std::time::Duration;

const CONTROL_PLANE: &str = "KubeadmControlPlane";
const LONG: Duration = Duration::from_secs(900);

fn names(hosts: &[Host]) -> Value {
    hosts.iter().map(|it| format!("node{}", it.number)).collect()
}

/// Imports a config with these parts laid over it, and gives the cluster what only the lab needs: its mirror and its network.
fn create(world: &World, name: &str, hosts: &[Host], parts: Value) {
    let entry = |it: &Host| {
        let (name, internal) = (format!("node{}", it.number), format!("{},fd79::{}", it.address(), it.number));
        json!({"name": name, "address": it.address(), "internalAddress": internal, "user": "ops", "password": PASSWORD, "labels": {"disk": "ssd"}})
    };
    let registry = depot::PRIVATE_REGISTRY;
    let mut spec = json!({
        "hosts": hosts.iter().map(entry).collect::<Value>(),
        "kubernetes": {
            "version": "v1.34.3", "kubeProxyConfiguration": {"conntrack": {"maxPerCore": 0}},
            "kubeletConfiguration": {"evictionHard": {"memory.available": "17Mi"}},
        },
        "network": {"plugin": "lab"},
        "registry": {
            "privateRegistry": registry, "namespaceOverride": "team", "plainHTTP": true,
            "auths": {registry: {"username": "author", "password": "canary-password"}},
        },
    });
    json_patch::merge(&mut spec, &parts);
    let config = json!({"apiVersion": "kubekey.kubesphere.io/v1alpha2", "kind": "Cluster", "metadata": {"name": name}, "spec": spec});
    let (manifests, _) = world.import("ssh", &serde_saphyr::to_string(&config).unwrap()).unwrap();
    let lab = depot::preparation();
    let in_lab = format!("  preparation:\n    mirror: {}\n    versions: {}\n", lab["mirror"], lab["versions"]);
    world.apply(&manifests.replace("  preparation:\n", &in_lab));
    let network = depot::network_add_on(&format!("{registry}/team/pause:3.10.1"));
    world.create("ConfigMap", &format!("{name}-lab"), json!({"data": {"network.json": network}}));
}

#[track_caller]
fn delete(world: &World, name: &str, hosts: &[Host]) {
    let shown = world.shown(&[HOST, MACHINE, "SSHCluster"]);
    assert!(!shown.contains("canary"), "{shown}");
    world.delete_cluster(name);
    for host in hosts {
        let entry = format!("{name}-node{}", host.number);
        world.until(HOST, &entry, |it| it["status"]["state"] == "Free");
        world.delete(HOST, &entry);
        let files = "find /etc/kubernetes /etc/capw /etc/cni /var/lib/etcd /var/lib/capw -type f 2>/dev/null || :";
        assert_eq!(
            host.sh(&format!(
                "{files}; pgrep -l 'kube-|etcd|keepalived' || :; grep capw /etc/hosts || :; ip -o -4 a | grep /32 || :"
            )),
            ""
        );
    }
}

fn host_of<'a>(hosts: &'a [Host], machine: &Value) -> &'a Host {
    hosts.iter().find(|it| machine["status"]["nodeRef"]["name"] == format!("node{}", it.number)).unwrap()
}

fn oldest(mut machines: Vec<Value>) -> Value {
    machines.retain(|it| it["metadata"]["labels"]["cluster.x-k8s.io/control-plane"].is_string());
    machines.into_iter().min_by_key(|it| it["metadata"]["creationTimestamp"].to_string()).unwrap()
}

#[test]
fn a_config_becomes_ready_nodes_with_its_kubelet_settings_and_labels() {
    let _alone = alone();
    let (world, hosts) = (with_plugin(), [(); 2].map(|()| bare_host()));
    let groups = json!({"etcd": names(&hosts[..1]), "master": names(&hosts[..1]), "worker": names(&hosts)});
    create(
        &world,
        "a",
        &hosts,
        json!({"roleGroups": groups, "controlPlaneEndpoint": {"domain": "lb.kubesphere.local", "address": ""}}),
    );
    let workload = world.settled("a", 2);
    for host in &hosts {
        let name = format!("node{}", host.number);
        let node = workload.until("Node", &name, |it| it["spec"]["taints"].is_null());
        assert_eq!(node["metadata"]["labels"]["disk"], "ssd");
        assert_mentions(
            &node["status"]["addresses"].to_string(),
            &[&host.address(), &format!("fd79::{}", host.number)],
        );
        let running = workload.get("Node", &format!("{name}/proxy/configz"));
        assert_eq!(running["kubeletconfig"]["evictionHard"]["memory.available"], "17Mi");
    }
    assert_mentions(
        &hosts[1].sh("grep server: /etc/kubernetes/kubelet.conf; pgrep -a haproxy"),
        &["lb.kubesphere.local:6443", "capw"],
    );
    assert_eq!(world.get("Cluster", "a")["spec"]["controlPlaneEndpoint"]["host"], hosts[0].address());
    workload
        .within("kube-system")
        .kubectl("rollout status daemonset/kube-proxy deployment/coredns --timeout=3m")
        .text();
    delete(&world, "a", &hosts);
}

#[test]
fn a_virtual_ip_outlives_a_host_and_an_upgrade_keeps_the_hosts() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let (world, hosts) = (with_plugin(), [(); 4].map(|()| bare_host()));
    let masters = format!("node[{}:{}]", hosts[0].number, hosts[2].number);
    let masters = if hosts[2].number == hosts[0].number + 2 { json!([masters]) } else { names(&hosts[..3]) };
    let endpoint = json!({"internalLoadbalancer": "kube-vip", "address": "10.79.0.251"});
    let groups = json!({"etcd": masters, "control-plane": masters, "worker": names(&hosts[3..])});
    create(
        &world,
        "a",
        &hosts,
        json!({"roleGroups": groups, "controlPlaneEndpoint": endpoint, "kubernetes": {"version": "v1.33.4"}}),
    );
    let workload = world.settled("a", 4);

    let identities = |machines: &[Value]| -> Vec<Value> {
        machines.iter().map(|it| json!([it["metadata"]["uid"], it["spec"]["providerID"]])).collect()
    };
    let before = identities(&world.list("Machine"));
    let is_new = |it: &&Value| {
        it["status"]["nodeInfo"]["kubeletVersion"] == "v1.34.3" && condition(it, "UpToDate")["status"] == "True"
    };
    world.patch(CONTROL_PLANE, "a", json!({"spec": {"version": "v1.34.3"}}));
    within(LONG, || {
        let upgrading = world.list(MACHINE).iter().filter(|it| condition(it, "Ready")["reason"] == "Upgrading").count();
        assert!(upgrading <= 1 && identities(&world.list("Machine")) == before);
        (world.list("Machine").iter().filter(is_new).count() == 3).then_some(()).ok_or("not upgraded")
    });
    world.patch("MachineDeployment", "a-workers", json!({"spec": {"template": {"spec": {"version": "v1.34.3"}}}}));
    let machines = world.machines_until(|all| all.iter().filter(is_new).count() == 4);
    assert_eq!(identities(&machines), before);
    assert!(workload.list("Node").iter().all(|it| it["spec"]["unschedulable"].is_null()));
    assert_mentions(&workload.send(http::Method::GET, "/version", None).unwrap().to_string(), &["v1.34.3"]);

    let holder = hosts.iter().find(|it| it.sh("ip -o -4 address").contains("10.79.0.251")).unwrap();
    for host in [host_of(&hosts, &oldest(machines)), holder] {
        host.command("stop").text();
        within(LONG, || {
            workload.kubectl("--request-timeout=5s annotate namespace default --overwrite written=yes").attempt("")
        });
        host.command("start").text();
        within(LONG, || host.try_sh("curl -fsk -m 3 https://127.0.0.1:6443/readyz"));
    }

    world.patch(
        CONTROL_PLANE,
        "a",
        json!({"spec": {"replicas": 1, "rollout": {"strategy": {"rollingUpdate": {"maxSurge": 1}}}}}),
    );
    world.settled("a", 2);
    delete(&world, "a", &hosts);

    let groups = json!({"control-plane": names(&hosts[3..]), "worker": names(&hosts[..1])});
    create(&world, "b", &hosts, json!({"roleGroups": groups, "controlPlaneEndpoint": endpoint}));
    world.settled("b", 2);
    delete(&world, "b", &hosts);
}

#[test]
fn etcd_runs_on_hosts_of_its_own_and_a_worker_outlives_a_control_plane_by_its_proxy() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let (world, hosts) = (with_plugin(), [(); 6].map(|()| bare_host()));
    let groups =
        json!({"control-plane": names(&hosts[..2]), "worker": names(&hosts[2..3]), "etcd": names(&hosts[3..])});
    create(
        &world,
        "a",
        &hosts,
        json!({"roleGroups": groups, "controlPlaneEndpoint": {"internalLoadbalancer": "haproxy"}}),
    );
    let workload = world.settled("a", 3);
    assert!(
        workload.within("kube-system").list("Pod").iter().all(|it| it["metadata"]["labels"]["component"] != "etcd")
    );
    eventually(|| hosts[2].sh("grep -c '^  server' /etc/capw/endpoint/haproxy.cfg") == "2\n");

    for host in [&hosts[0], &hosts[3]] {
        host.command("stop").text();
    }
    let write = format!(
        "kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout=5s annotate --overwrite node node{} written=yes",
        hosts[2].number
    );
    within(LONG, || hosts[2].try_sh(&write));
    assert_mentions(
        &world.condition_says("SSHCluster", "a", "EtcdMembersHealthy", "Unreachable"),
        &[&hosts[3].address()],
    );
    for host in [&hosts[0], &hosts[3]] {
        host.command("start").text();
    }
    delete(&world, "a", &hosts);
}

#[test]
fn an_lxd_image_as_bare_as_those_hosts_becomes_a_cluster() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let lxd = Lxd::start("bare");
    let world = lxd.world(json!({"password": Lxd::PASSWORD}));
    let generated = world.generate("a", "lxd", &[("LXD_IMAGE", "bare"), ("LXD_SECRET", "server")]);
    let (infrastructure, rest): (Vec<_>, Vec<_>) =
        generated.split("\n---\n").partition(|it| it.contains("\nkind: LXDCluster\n"));
    world.apply(infrastructure[0]);
    world.patch("LXDCluster", "a", json!({"spec": {"preparation": depot::preparation()}}));
    world.apply(&rest.join("\n---\n"));
    within(LONG, || {
        (world.get("Cluster", "a")["status"]["initialization"]["controlPlaneInitialized"] == true)
            .then_some(())
            .ok_or("not up")
    });
    world.workload("a").within("kube-system").apply(&depot::network_add_on("registry.k8s.io/pause:3.10.1"));
    world.settled("a", 2);
    world.delete_cluster("a");
    lxd.assert_nothing_is_left_of(&world);
}
