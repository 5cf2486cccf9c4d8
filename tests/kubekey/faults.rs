//! Preflight, and what can go wrong in preparation.

use crate::*;
use std::sync::{Arc, Mutex};

const COUNTED: &str = "#cloud-config\nruncmd: ['kubeadm version -o short >>/runs']\n";

fn with_cluster(preparation: Value, hosts: &[&Host]) -> World {
    let world = with_plugin();
    world.secret("login", "ssh", json!({"password": PASSWORD}));
    world.cluster(
        "SSHCluster",
        json!({"controlPlaneEndpoint": {"host": "10.79.0.1", "port": 6443}, "preparation": preparation}),
    );
    for host in hosts {
        world.create(
            HOST,
            &host.name(),
            json!({"spec": {"address": host.address(), "user": "ops", "secretRef": {"name": "login"}}}),
        );
        world.until(HOST, &host.name(), |it| it["status"]["state"] == "Free");
    }
    world
}

fn add_machine(world: &World, name: &str, host: &Host) {
    world.cluster_secret(name, json!({"value": COUNTED}));
    world.create(MACHINE, name, json!({"spec": {"hosts": [host.name()]}}));
    world.adopt_machine(MACHINE, name, json!({"version": "v1.34.3"}));
}

/// Cuts short the backoff.
fn nudge(world: &World, name: &str, why: &str) {
    world.annotate(MACHINE, name, "nudge", Some(why));
}

#[test]
fn a_dead_mirror_a_bad_checksum_a_full_disk_and_a_reboot_each_show_and_then_resume() {
    let (host, fault) = (bare_host(), Arc::new(Mutex::new("checksum")));
    let current = fault.clone();
    let mirror = Web::start_at("10.79.0.1:0", false, move |request| {
        while *current.lock().unwrap() == "stall" && request.path.ends_with("/kubectl") {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        let is_damaged = *current.lock().unwrap() == "checksum" && request.path.ends_with("/kubelet");
        if is_damaged { (200, String::new(), "#!/bin/sh\n".into()) } else { depot::file(&request.path) }
    });
    let mut preparation = depot::preparation();
    preparation["mirror"] = "http://10.79.0.1:9".into();
    let world = with_cluster(preparation, &[&host]);
    add_machine(&world, "m", &host);
    assert_mentions(
        &world.says(MACHINE, "m", "DownloadFailed"),
        &["http://10.79.0.1:9/dl.k8s.io/", "check the mirror"],
    );

    world.patch("SSHCluster", "c", json!({"spec": {"preparation": {"mirror": mirror.url}}}));
    assert_mentions(&world.says(MACHINE, "m", "ChecksumMismatch"), &["/kubelet has sha256:", "is not used"]);
    host.sh("test ! -e /usr/local/bin/kubelet; mount -t tmpfs -o size=8m tmpfs /opt");

    *fault.lock().unwrap() = "stall";
    nudge(&world, "m", "mended");
    eventually(|| mirror.seen().iter().any(|it| it.path.ends_with("/kubectl")));
    host.reboot();
    nudge(&world, "m", "rebooted");
    assert_mentions(&world.says(MACHINE, "m", "PreparationInterrupted"), &["reboot"]);

    host.sh("mount -t tmpfs -o size=1m tmpfs /opt");
    *fault.lock().unwrap() = "";
    nudge(&world, "m", "goes on");
    assert_mentions(&world.says(MACHINE, "m", "DiskFull"), &["/opt filled up while installing cni"]);

    host.sh("mount -o remount,size=200m /opt");
    nudge(&world, "m", "has room");
    assert_eq!(world.ready(MACHINE, "m")["status"]["version"], "v1.34.3");
    assert_eq!(
        host.sh("cat /runs; crictl info >/dev/null; dpkg-query -Wf '${db:Status-Status}' conntrack"),
        "v1.34.3\ninstalled"
    );
    assert_eq!(mirror.seen().iter().filter(|it| it.path.ends_with("/kubeadm")).count(), 1);
}

#[test]
fn downloads_and_packages_go_through_the_proxy_and_a_pinned_checksum_is_held_to() {
    let host = bare_host();
    let proxy = Web::start_at("10.79.0.1:0", false, |request| depot::file(request.path.splitn(4, '/').nth(3).unwrap()));
    let pinned = json!({"dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubeadm": "0".repeat(64)});
    let world = with_cluster(
        json!({"mirror": "http://mirror.lab", "proxy": {"url": proxy.url}, "checksums": pinned}),
        &[&host],
    );
    add_machine(&world, "m", &host);
    assert_mentions(&world.says(MACHINE, "m", "ChecksumMismatch"), &["http://mirror.lab/", "not sha256:0000"]);
    assert!(proxy.seen().iter().any(|it| it.path.contains("/conntrack_")));
}

#[test]
fn all_of_preflights_findings_come_in_one_condition_and_nothing_is_changed() {
    let (host, twin) = (bare_host(), bare_host());
    host.sh(&format!(
        "hostname {}; echo {} >/etc/machine-id; echo ID=alpine >/etc/os-release; mkdir -p /var/lib/rancher/k3s
         systemd-run -q systemd-socket-activate -l 10250 true; echo 'MemTotal: 100000 kB' >/run/meminfo; mount --bind /run/meminfo /proc/meminfo
         printf '#!/bin/sh\\necho 1000\\n' >/usr/local/bin/date; printf '#!/bin/sh\\n[ $1 = -m ] && echo riscv64 || /bin/uname $1\\n' >/usr/local/bin/uname
         chmod +x /usr/local/bin/*",
        twin.name(),
        twin.sh("cat /etc/machine-id").trim()
    ));
    twin.sh("printf '#!/bin/sh\\n' >/usr/bin/dockerd; chmod +x /usr/bin/dockerd");
    let world = with_cluster(depot::preparation(), &[&host, &twin]);
    add_machine(&world, "twin", &twin);
    assert_mentions(&world.says(MACHINE, "twin", "RuntimePresent"), &["keepRuntime"]);
    add_machine(&world, "m", &host);
    let findings = [
        "same hostname",
        "same machine ID",
        "its OS",
        "its architecture",
        "512 MiB",
        "port 10250",
        "its clock",
        "/var/lib/rancher/k3s",
    ];
    assert_mentions(&world.says(MACHINE, "m", "PreflightFailed"), &findings);
    host.sh("test ! -e /var/lib/capw; test ! -e /var/cache/capw");
}
