//! Endpoints, servers that go away, and servers with several members.

use crate::*;

fn control_plane(world: &World, name: &str) {
    world.cluster_secret(name, json!({"value": NO_COMMANDS}));
    world.create(MACHINE, name, json!({"spec": plain()}));
    world.adopt_machine(MACHINE, name, json!({}));
    world.patch("Machine", name, json!({"metadata": {"labels": {"cluster.x-k8s.io/control-plane": ""}}}));
}

#[test]
fn the_endpoint_follows_the_control_plane_and_one_that_is_out_of_reach_is_reported() {
    let world = LXD.cluster(json!({}));
    let endpoint = world.get(CLUSTER, "c")["spec"]["controlPlaneEndpoint"].take();
    assert_eq!(endpoint["host"], LXD.host.address());
    let mut kubeconfig = world.plane.kubeconfig();
    kubeconfig["clusters"][0]["cluster"]["server"] =
        format!("https://{}:{}", LXD.host.address(), endpoint["port"]).into();
    world.cluster_secret("c-kubeconfig", json!({"value": kubeconfig.to_string()}));
    let leads_to = |name: &str| {
        let address = world.ready(MACHINE, name)["status"]["addresses"][1]["address"].take();
        world.until(CLUSTER, "c", |it| it["status"]["target"] == address);
        let forward = LXD.query(&format!("/networks/bridge0/forwards/{}", LXD.host.address()));
        let mut ports = forward["ports"].as_array().unwrap().iter();
        assert_eq!(
            ports.find(|it| it["listen_port"].as_str() == Some(&endpoint["port"].to_string())).unwrap()["target_address"],
            address
        );
    };
    control_plane(&world, "first");
    leads_to("first");
    assert_mentions(&world.condition_says(MACHINE, "first", "NodeLinked", "WorkloadClusterUnreachable"), &["endpoint"]);
    control_plane(&world, "second");
    world.ready(MACHINE, "second");
    leads_to("first");
    LXD.run(&format!("stop --force {}", instance_name(&world.get(MACHINE, "first"))));
    leads_to("second");
    delete_all(&world, &LXD);
}

#[test]
fn a_user_s_own_endpoint_needs_no_forward() {
    let world = LXD.cluster(json!({"controlPlaneEndpoint": {"host": "api.example", "port": 443}}));
    world.until("Cluster", "c", |it| it["spec"]["controlPlaneEndpoint"]["host"] == "api.example");
    let refusal = world.try_patch(CLUSTER, "c", json!({"spec": {"network": "other"}})).unwrap_err();
    assert_mentions(&refusal.message, &["network cannot change"]);
    assert!(
        !LXD.query("/networks/bridge0/forwards?recursion=1").to_string().contains(&format!("{}/", world.namespace))
    );
    delete_all(&world, &LXD);
}

#[test]
fn a_server_that_goes_away_in_mid_create_is_reported_and_nothing_leaks() {
    let lxd = Lxd::start("plain");
    let world = lxd.cluster(json!({}));
    launch(&world, "old", plain(), NO_COMMANDS);
    world.machine(MACHINE, "new", plain(), NO_COMMANDS);
    lxd.host.sh(
        "until ls /var/lib/lxd/storage-pools/default/containers/new-*/rootfs/etc >/dev/null 2>&1; do sleep 0.02; done
         systemctl mask --runtime lxd; systemctl kill --signal KILL --kill-whom main lxd; pkill -KILL -x tar || true",
    );
    assert_mentions(&world.says(MACHINE, "new", "Unreachable"), &[&lxd.url(), "check the address and the server"]);
    // A health check must not take the server's silence for the machine's death.
    world.says(MACHINE, "old", "Unreachable");
    assert_eq!(condition(&world.get(MACHINE, "old"), "Ready")["status"], "Unknown");

    lxd.host.sh("systemctl unmask --runtime lxd; systemctl reset-failed; systemctl restart lxd.socket lxd");
    world.ready(MACHINE, "new");
    assert_eq!(lxd.query("/instances").as_array().unwrap().len(), 2);
    delete_all(&world, &lxd);
    assert_eq!(lxd.host.sh("ls /var/lib/lxd/storage-pools/default/containers"), "");
}

#[test]
fn an_image_comes_from_another_server() {
    let lxd = Lxd::incus("");
    // LXD verifies an image server's certificate for its name, like any other client.
    LXD.run("image show plain | sed 's/^public: false/public: true/' | lxc image edit plain");
    let certificate = LXD.query("")["environment"]["certificate"].as_str().unwrap().to_owned();
    let name = LXD.host.name();
    lxd.host.sh(&format!(
        "echo '{certificate}' >>/etc/ssl/certs/ca-certificates.crt; echo {} {name} >>/etc/hosts; systemctl restart incus",
        LXD.host.address()
    ));
    let world = lxd.cluster(json!({}));
    let spec = json!({"imageAlias": "plain", "imageServer": format!("https://{name}:8443"), "imageProtocol": "incus"});
    launch(&world, "m", spec, NO_COMMANDS);
    delete_all(&world, &lxd);
}

#[test]
fn members_are_failure_domains_where_the_network_spans_them() {
    let (first, second) = (Lxd::start("plain"), Host::engine());
    first.run("cluster enable one");
    let token = first.run("cluster add -q two");
    let raw = json!({"cluster": {
        "enabled": true, "server_address": format!("{}:8443", second.address()), "cluster_token": token.split_whitespace().last(),
    }});
    second.sh(&format!("systemctl start lxd; echo '{raw}' | lxd init --preseed"));
    let location = |name: &str| first.query(&format!("/instances/{name}"))["location"].take();

    // Each member has a bridge of its own, so a cluster stays on the member that has its endpoint.
    let world = first.cluster(json!({}));
    assert!(world.get(CLUSTER, "c")["status"]["failureDomains"].is_null());
    for name in ["a", "b"] {
        assert_eq!(location(&launch(&world, name, plain(), NO_COMMANDS)), "one");
    }
    delete_all(&world, &first);

    // A bridge that LXD does not manage is taken to span them.
    for host in [&first.host, &second] {
        host.sh("ip link add wide type bridge; ip address add 10.76.0.1/24 dev wide; ip link set wide up
                 dnsmasq --port 0 --interface wide --bind-interfaces --dhcp-range 10.76.0.10,10.76.0.99");
    }
    let world = first.world(json!({"token": first.token()}));
    world.cluster(CLUSTER, json!({"secretRef": {"name": "server"}, "network": "wide"}));
    assert_mentions(&world.says(CLUSTER, "c", "WaitingForEndpoint"), &["spec.controlPlaneEndpoint"]);
    world.patch(CLUSTER, "c", json!({"spec": {"controlPlaneEndpoint": {"host": "10.76.0.2", "port": 6443}}}));
    let domains = json!([{"name": "one", "controlPlane": true}, {"name": "two", "controlPlane": true}]);
    assert_eq!(world.ready(CLUSTER, "c")["status"]["failureDomains"], domains);
    world.cluster_secret("m", json!({"value": NO_COMMANDS}));
    world.create(MACHINE, "m", json!({"spec": plain()}));
    world.adopt_machine(MACHINE, "m", json!({"failureDomain": "two"}));
    let machine = world.ready(MACHINE, "m");
    assert_eq!(json!([location(&instance_name(&machine)), machine["status"]["failureDomain"]]), json!(["two", "two"]));
    delete_all(&world, &first);
}
