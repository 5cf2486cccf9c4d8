//! Real clusters, from the shipped kubeadm profile.

use crate::*;

fn create(world: &World, provider: &str, version: &str, runner: Value, ssh: Value) -> Api {
    world.apply(&std::fs::read_to_string(checkout().join("deploy/profiles/kubeadm.yaml")).unwrap());
    let vars = json!({"kube_mirror": format!("{}/dl.k8s.io", depot::FILES), "kube_proxy_config": {"conntrack": {"maxPerCore": 0}}});
    let spec = json!({"version": version, "profile": "kubeadm", "inventory": {"all": {"vars": vars}}, "runner": runner, "ssh": ssh});
    world.ansible_cluster("a", provider, spec, 1);
    world.joined("a", 2);
    world.settled("a", 2)
}

fn upgrade_and_scale(world: &World, workload: &Api) {
    let uids = || world.list("Machine").iter().map(|it| it["metadata"]["uid"].clone()).collect::<Vec<_>>();
    let before = uids();
    world.patch(CONTROL_PLANE, "a", json!({"spec": {"version": "v1.34.3"}}));
    world.joined("a", 2);
    world.patch("MachineDeployment", "a", json!({"spec": {"template": {"spec": {"version": "v1.34.3"}}}}));
    let is_new = |it: &Value| [&it["spec"]["version"], &it["status"]["nodeInfo"]["kubeletVersion"]] == ["v1.34.3"; 2];
    world.machines_until(|all| all.iter().all(is_new));
    assert_eq!(uids(), before);
    assert!(!world.log().contains("RunFailed"), "a run took a second attempt");
    assert_mentions(&workload.send(http::Method::GET, "/version", None).unwrap().to_string(), &["v1.34.3"]);

    scale(world, CONTROL_PLANE, 2);
    scale(world, "MachineDeployment", 2);
    world.joined("a", 4);
    world.settled("a", 4);
    scale(world, CONTROL_PLANE, 1);
    scale(world, "MachineDeployment", 1);
    world.joined("a", 2);
    world.settled("a", 2);
    world.condition_says("Cluster", "a", "Available", "Available");
}

#[test]
fn ssh_hosts_become_a_cluster_from_a_control_node() {
    let _alone = alone();
    let (world, hosts): (_, Vec<Host>) =
        (with_plugins(), (0..if is_full() { 4 } else { 2 }).map(|_| Host::boot()).collect());
    hosts.iter().for_each(|it| drop(world.create("SSHHost", &it.name(), json!({"spec": it.access()}))));
    world.ssh_infrastructure("a", &hosts[0].address(), json!({}));
    let workload = create(&world, "SSH", if is_full() { "v1.33.4" } else { "v1.34.3" }, on_control_node(), json!({}));
    if is_full() {
        upgrade_and_scale(&world, &workload);
    }
    world.delete_cluster("a");
    for host in &hosts {
        world.until("SSHHost", &host.name(), |it| it["status"]["state"] == "Free");
        assert_eq!(host.sh("find /etc/kubernetes -type f 2>/dev/null || :; getent passwd capw || :"), "");
    }
}

#[test]
fn lxd_machines_become_a_cluster_from_jobs_through_a_jump_host() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    depot::start();
    let lxd = Lxd::start("node");
    let world = lxd.world(json!({"password": Lxd::PASSWORD}));
    world.add("ansible", &GRANTS);
    world.lab_key();
    world.create("LXDCluster", "a", json!({"spec": {"secretRef": {"name": "server"}}}));
    world.create("LXDMachineTemplate", "a", json!({"spec": {"template": {"spec": {"imageAlias": "node"}}}}));
    let workload = create(&world, "LXD", "v1.33.4", in_jobs(), json!({"jumpHost": lxd.host.access()}));
    upgrade_and_scale(&world, &workload);
    world.delete_cluster("a");
    lxd.assert_nothing_is_left_of(&world);
    eventually(|| world.list("Job").is_empty() && world.list("Secret").len() == 2);
}
