use crate::*;

fn scale(world: &World, kind: &str, name: &str, replicas: u32) {
    world.patch(kind, name, json!({"spec": {"replicas": replicas}}));
}

#[test]
fn a_cluster_is_created_scaled_and_deleted_and_its_hosts_serve_another() {
    let world = with_plugin();
    let hosts: Vec<Host> = (0..if is_full() { 3 } else { 2 }).map(|_| Host::boot()).collect();
    hosts[0].enrol(&world, "control-plane", json!({}));
    hosts[1].enrol(&world, "worker", json!({"user": "root"}));
    let endpoint = hosts[0].address();
    let create = |name| {
        world.apply(&world.generate(name, "ssh", &[("SSH_CONTROL_PLANE_ENDPOINT", &endpoint)]));
        let workload = world.settled(name, 2);
        for node in workload.list("Node") {
            let name = node["metadata"]["name"].as_str().unwrap();
            assert_eq!(node["spec"]["providerID"], format!("ssh://{}/{name}", world.namespace));
        }
        world.condition_says("Cluster", name, "Available", "Available");
    };
    let delete = |name| {
        let token = world.secret_value(&format!("{name}-ca"), "tls.key");
        assert!(!world.shown(&[HOST, MACHINE]).contains(token.lines().nth(1).unwrap()));
        world.delete_cluster(name);
        for host in &hosts {
            host.is(&world, "Free");
            let left =
                host.sh("find /etc/kubernetes /var/lib/etcd /var/lib/capw /run/kubeadm -type f 2>/dev/null || :");
            assert_eq!(left + &host.sh("pgrep -l 'kube|etcd' | grep -v kubelet || :"), "");
        }
    };

    create("first");
    if is_full() {
        hosts[2].enrol(&world, "worker", json!({}));
        scale(&world, "MachineDeployment", "first-workers", 2);
        world.settled("first", 3);
        scale(&world, "MachineDeployment", "first-workers", 1);
        world.settled("first", 2);
        assert_eq!(world.list(HOST).iter().filter(|host| host["status"]["state"] == "Free").count(), 1);
    }
    delete("first");
    if is_full() {
        create("second");
        delete("second");
    }
}

#[test]
fn g11_f09_a_result_outlives_a_reboot_and_a_reboot_in_mid_bootstrap_is_reported() {
    let (world, host) = (with_cluster(), Host::boot());
    host.enrol(&world, "worker", json!({}));
    world.machine(MACHINE, "cut", json!({}), "#cloud-config\nruncmd: ['echo >>/runs; sync', sleep 600]");
    world.says(MACHINE, "cut", "Bootstrapping");
    eventually(|| host.sh("cat /runs || :") == "\n");
    host.reboot();
    assert_mentions(&world.says(MACHINE, "cut", "BootstrapFailed"), &["cut short", "delete the Machine"]);
    world.delete("Machine", "cut");

    world.machine(MACHINE, "whole", json!({}), "#cloud-config\nbootcmd: ['echo >>/boots']\nruncmd: ['echo >>/runs']");
    world.ready(MACHINE, "whole");
    host.reboot();
    world.wipe_status(MACHINE, "whole");
    world.ready(MACHINE, "whole");
    eventually(|| host.sh("cat /boots") == "\n\n");
    assert_eq!(host.sh("cat /runs"), "\n\n");
}

#[test]
fn g13_f20_a_node_of_another_cluster_is_not_claimed_and_a_host_without_kubeadm_is_cleaned() {
    let (world, host) = (with_cluster(), Host::boot());
    host.sh("rm /usr/bin/kubeadm; mkdir -p /etc/kubernetes; touch /etc/kubernetes/kubelet.conf");
    host.enrol(&world, "worker", json!({}));
    world.machine(MACHINE, "m", json!({}), "#cloud-config\nruncmd: [kubeadm join]");
    assert_mentions(&world.says(HOST, &host.name(), "HostInUse"), &["kubeadm reset"]);
    world.says(MACHINE, "m", "NoFreeHost");
    host.sh("rm /etc/kubernetes/kubelet.conf");
    assert_mentions(&world.says(MACHINE, "m", "BootstrapFailed"), &["kubeadm: not found"]);
    world.delete("Machine", "m");
    world.gone("Machine", "m");
    host.is(&world, "Free");
}
