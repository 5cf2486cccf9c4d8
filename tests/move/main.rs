//! Live clusters, moved between two management planes by real clusterctl.

use capw_tests::*;

/// Both ends have the same plugins and grants, and nothing else in common.
fn ends(name: &str, plugin: &str, kind: &str, options: &[&str]) -> [World; 2] {
    static TARGET: std::sync::LazyLock<&Plane> = std::sync::LazyLock::new(|| Plane::another("target"));
    [Plane::shared(), &TARGET].map(|plane| World::on(plane, name).serving(plugin, kind, options))
}

/// `trace` says what has run on the machines.
fn moves_and_scales([source, target]: &[World; 2], deployment: &str, trace: impl Fn() -> String) {
    source.patch("MachineDeployment", deployment, json!({"spec": {"replicas": 0}}));
    source.settled("a", 1);
    let identities = |world: &World| {
        world
            .list("Machine")
            .iter()
            .map(|it| json!([it["metadata"]["name"], it["spec"]["providerID"]]))
            .collect::<Value>()
    };
    let before = (identities(source), trace());
    within(PATIENCE, || source.clusterctl("move").arg("--to-kubeconfig").arg(&target.kubeconfig).attempt(""));
    let left = source.kubectl("get cluster-api,secrets -o name").text();
    assert!(left.lines().all(|it| it.starts_with("extensionconfig.")), "{left}");
    target.settled("a", 1);
    target.condition_says("Cluster", "a", "ControlPlaneAvailable", "Available");
    assert_eq!((identities(target), trace()), before);

    target.patch("MachineDeployment", deployment, json!({"spec": {"replicas": 1}}));
    target.settled("a", 2);
    target.delete_cluster("a");
}

#[test]
fn f02_f03_an_ssh_cluster_moves_with_its_pool_hosts_claims_and_pins() {
    let _alone = alone();
    let (ends, hosts) =
        (ends("on-ssh", "ssh", "SSHHost", &["--grant", "ssh://10.79.0.0/24"]), [Host::boot(), Host::boot()]);
    let [source, target] = &ends;
    source.lab_key();
    let entries = hosts
        .iter()
        .zip(["control-plane", "worker"])
        .map(|(it, role)| json!({"name": it.name(), "address": it.address(), "labels": {"role": role}}));
    source.create(
        "SSHHostPool",
        "p",
        json!({"spec": {"template": {"secretRef": {"name": "key"}}, "hosts": entries.collect::<Value>()}}),
    );
    source.apply(&source.generate("a", "ssh", &[("SSH_CONTROL_PLANE_ENDPOINT", &hosts[0].address())]));
    let pins = |world: &World| {
        world.until("SSHHost", &hosts[1].name(), |it| it["status"]["state"] == "Free")["metadata"]["annotations"].take()
    };
    let pinned = pins(source);
    let trace =
        "find /var/lib/capw /etc/kubernetes -type f -printf '%p %T@\\n' | sort; systemctl show -p MainPID kubelet";
    moves_and_scales(&ends, "a-workers", || hosts[0].sh(trace));
    assert_eq!(pins(target), pinned);
    assert_mentions(&pinned.to_string(), &["SHA256:"]);
    assert_eq!(target.until("SSHHostPool", "p", |it| it["status"]["free"] == 2)["status"]["hosts"], 2);
}

#[test]
fn an_lxd_cluster_moves_with_its_login_and_its_endpoint() {
    if !is_full() {
        return;
    }
    let _alone = alone();
    let (lxd, ends) = (Lxd::start("node"), ends("on-lxd", "lxd", "LXDMachine", &Lxd::GRANTS));
    // A token works once, so the certificate that was made with it must move.
    ends[0].secret("server", "lxd", json!({"server": lxd.url(), "token": lxd.token()}));
    ends[0].apply(&ends[0].generate("a", "lxd", &[("LXD_IMAGE", "node"), ("LXD_SECRET", "server")]));
    moves_and_scales(&ends, "a-md-0", || {
        lxd.run("list --format csv --columns ncpl") + &lxd.query("/networks/bridge0/forwards?recursion=1").to_string()
    });
    lxd.assert_nothing_is_left_of(&ends[1]);
}
