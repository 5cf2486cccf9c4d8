//! Pools of hosts, roles, maintenance and release, with each host an sshd on loopback.

use crate::hosts::{COUNTED, HOST, MACHINE, add_host, remove, state, with_host, with_hosts};
use crate::*;

const POOL: &str = "SSHHostPool";

fn host_names(world: &World) -> Vec<String> {
    world.list(HOST).iter().map(|it| it["metadata"]["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_pools_list_becomes_hosts_that_follow_it_and_keep_what_others_set() {
    let (world, servers) = with_hosts(1);
    let mut template = servers[0].access();
    json_patch::merge(
        &mut template,
        &json!({"address": null, "labels": {"rack": "1"}, "roles": ["worker"], "failureDomain": "east"}),
    );
    let hosts = json!([{"name": "a", "address": "127.0.0.1", "labels": {"disk": "ssd"}, "port": 9}, {"address": "::1", "failureDomain": "west"}]);
    world.create(POOL, "p", json!({"spec": {"template": template, "hosts": hosts}}));
    world.until(POOL, "p", |it| it["status"]["hosts"] == 2);
    let (a, other) = (world.get(HOST, "a"), world.get(HOST, "p---1"));
    assert_eq!(
        json!([a["spec"]["port"], a["spec"]["user"], a["spec"]["hostname"], other["spec"]["failureDomain"]]),
        json!([9, "lab", "a", "west"])
    );
    assert_eq!(a["metadata"]["labels"], json!({"rack": "1", "disk": "ssd", "capw.cluster.x-k8s.io/host-pool": "p"}));

    world.patch(HOST, "a", json!({"spec": {"maintenance": true}}));
    world.patch(POOL, "p", json!({"spec": {"template": {"failureDomain": null}, "hosts": [hosts[0]]}}));
    world.gone(HOST, "p---1");
    assert_eq!(world.until(HOST, "a", |it| it["spec"]["failureDomain"].is_null())["spec"]["maintenance"], true);
    world.patch(POOL, "p", json!({"spec": {"hosts": [hosts[0], {"name": "h0", "address": "127.0.0.1"}]}}));
    assert_mentions(&world.says(POOL, "p", "NameTaken"), &["SSHHost h0"]);
    world.delete(POOL, "p");
    eventually(|| host_names(&world) == ["h0"]);
}

#[test]
fn a_ranges_hosts_are_made_only_as_machines_want_them_and_never_by_a_sweep() {
    let (world, _) = with_hosts(0);
    world.configure("ssh", json!({"grants": "ssh://127.0.0.0/8:*"}));
    let server = Sshd::new(&world.dir.join("id.pub"), "");
    let mut template = server.access();
    json_patch::merge(&mut template, &json!({"address": null, "sudo": false}));
    let ranges = json!([{"addresses": "127.0.0.1-127.0.0.9", "descending": true, "exclude": ["127.0.0.3-127.0.0.9"]}, {"addresses": "127.0.1.0/24"}]);
    world.create(POOL, "p", json!({"spec": {"template": template, "ranges": ranges}}));
    assert_eq!(world.ready(POOL, "p")["status"]["hosts"], 0);

    world.machine(MACHINE, "m", json!({}), COUNTED);
    assert_eq!(world.ready(MACHINE, "m")["status"]["host"], "p-127-0-0-1");
    assert_eq!(host_names(&world), ["p-127-0-0-1", "p-127-0-0-2"]);
    world.machine(MACHINE, "more", json!({}), COUNTED);
    assert_mentions(&world.says(POOL, "p", "AddressesUnusable"), &["127.0.0.2, 127.0.1.1, 127.0.1.2", "exclude"]);
    linger();
    assert_eq!(host_names(&world).len(), 4);
}

#[test]
fn roles_names_and_maintenance_decide_what_is_claimed() {
    let (world, _servers) = with_hosts(3);
    world.patch(HOST, "h0", json!({"spec": {"roles": ["control-plane"]}}));
    world.patch(HOST, "h1", json!({"spec": {"maintenance": true}}));
    state(&world, "h1", "Maintenance");
    world.machine(MACHINE, "m", json!({"hosts": ["h0", "h1"]}), COUNTED);
    assert_mentions(&world.says(MACHINE, "m", "NoFreeHost"), &["h1: it is in maintenance"]);
    world.patch(HOST, "h1", json!({"spec": {"maintenance": false}}));
    assert_eq!(world.ready(MACHINE, "m")["status"]["host"], "h1");
    let table = world.kubectl("get sshhosts").text();
    assert_mentions(&table, &["STATE", "OS", "ARCHITECTURE", "CPUS", "MEMORY MIB", "Claimed", "Free", "amd64"]);
}

#[test]
fn the_first_control_plane_takes_the_endpoints_host_and_a_later_one_says_that_it_needs_a_spare() {
    let (world, _servers) = with_hosts(3);
    let _endpoint = add_host(&world, "endpoint");
    world.patch(HOST, "endpoint", json!({"spec": {"internalAddress": "192.0.2.1"}}));
    let control_plane = |name: &str, spec: Value| {
        world.cluster_secret(name, json!({"value": COUNTED}));
        world.create(MACHINE, name, json!({"spec": spec}));
        let reference = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": MACHINE, "name": name});
        let spec = json!({"clusterName": "c", "infrastructureRef": reference, "bootstrap": {"dataSecretName": name}});
        world.create(
            "Machine",
            name,
            json!({"metadata": {"labels": {"cluster.x-k8s.io/control-plane": ""}}, "spec": spec}),
        );
    };
    control_plane("first", json!({}));
    assert_eq!(world.ready(MACHINE, "first")["status"]["host"], "endpoint");
    world.patch("Cluster", "c/status", json!({"status": {"initialization": {"controlPlaneInitialized": true}}}));
    control_plane("surge", json!({"hosts": ["endpoint"]}));
    world.until(MACHINE, "surge", |it| {
        condition(it, "Ready")["message"].as_str().is_some_and(|it| it.contains("needs a spare host"))
    });
}

#[test]
fn a_dirty_host_is_released_for_one_claim_alone() {
    let (world, server) = with_host();
    server.touch("stuck");
    for name in ["first", "second"] {
        world.machine(MACHINE, name, json!({}), COUNTED);
        world.ready(MACHINE, name);
        remove(&world, name);
        state(&world, "h0", "Dirty");
        world.annotate(HOST, "h0", "capw.cluster.x-k8s.io/release", Some(name));
        state(&world, "h0", "Free");
    }
    assert_eq!(server.read("cleanups"), "");
}

#[test]
fn mp4_an_ssh_machine_pool_claims_a_host_for_each_member() {
    let (world, servers) = with_hosts(2);
    world.cluster_secret("data", json!({"value": COUNTED}));
    // Core makes the Machines only once it reaches the workload cluster.
    world.cluster_secret("c-kubeconfig", json!({"value": world.plane.kubeconfig().to_string()}));
    world.create("SSHMachinePool", "p", json!({}));
    let reference = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "SSHMachinePool", "name": "p"});
    let machine = json!({"clusterName": "c", "bootstrap": {"dataSecretName": "data"}, "infrastructureRef": reference});
    world.create(
        "MachinePool",
        "p",
        json!({"spec": {"clusterName": "c", "replicas": 2, "template": {"spec": machine}}}),
    );
    let ids = ["h0", "h1"].map(|host| format!("ssh://{}/{host}", world.namespace));
    world.until("SSHMachinePool", "p", |it| it["spec"]["providerIDList"] == json!(ids));
    eventually(|| servers.iter().all(|it| it.read("runs").len() == 1));
}

#[test]
fn the_templates_need_no_spare_host_from_three_control_planes_on() {
    let world = World::bundled("ssh", HOST, &[]);
    for flavor in ["ssh", "ssh-bare"] {
        for (count, surge) in [("1", 1), ("3", 0), ("5", 0)] {
            let variables = [
                ("CONTROL_PLANE_MACHINE_COUNT", count),
                ("SSH_CONTROL_PLANE_ENDPOINT", "192.0.2.1"),
                ("SSH_ADDRESSES", "192.0.2.0/24"),
            ];
            let accepted = world.dry_run(&world.generate("a", flavor, &variables));
            let surge_of = |kind: &str| {
                let object = accepted.as_object().unwrap().values().find(|it| it["kind"] == kind).unwrap();
                object["spec"]["rollout"]["strategy"]["rollingUpdate"]["maxSurge"].clone()
            };
            assert_eq!([surge_of("KubeadmControlPlane"), surge_of("MachineDeployment")], [surge, 0]);
        }
    }
}
