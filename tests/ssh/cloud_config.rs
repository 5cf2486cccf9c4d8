//! The same payload through real cloud-init on one host, and through ours on another.

use crate::*;
use std::{path::Path, process::Command};

/// What a payload can change, with the host's own name taken out.
const SNAPSHOT: &str = r#"
for path in $(find /srv /home/ada /etc/systemd/timesyncd.conf.d /run/cluster-api /run/kubeadm /etc/kubernetes/pki 2>/dev/null | sort); do
  stat -c '%n %F %a %U:%G' "$path"
  case $path in */timesyncd*) [ -d "$path" ] || grep -v '^#' "$path" | grep . | sed 's/ *$//' ;; *) [ -d "$path" ] || cat "$path" ;; esac
done | sed "s/$(hostname)/HOST/g"
for user in ada bob; do
  getent passwd $user | cut -d: -f1,5- && getent shadow $user | cut -d: -f2,7 && id -gn $user && id -Gn $user | tr ' ' '\n' | sort
done 2>/dev/null || :
grep -E '^(ada|bob) ' /etc/sudoers.d/90-cloud-init-users 2>/dev/null || :
grep /srv /etc/fstab | cut -f 1-3,5- || :
findmnt -n -o FSTYPE /srv/mounted || :
"#;

/// With every key that needs no disk. kubeadm itself is left out, as it would make each host's own keys.
fn config() -> Value {
    let file = |name: &str, content: &str, mut more: Value| {
        (more["path"], more["content"]) = (format!("/srv/{name}").into(), content.into());
        more
    };
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILM+rvN+ot98qgEN796jTiQfZfG1KaT0PtFDJ/XFSqti ada";
    let zipped = Command::new("sh").args(["-c", "gzip | base64 -w0"]).feed("zipped\n");
    json!({
        "bootCommands": ["mkdir -p /srv; ls /srv >/srv/order", "echo \"$INSTANCE_ID\" >/srv/instance"],
        "files": [
            file("deep/er/plain", "it's \"$HOME\" `x` \\n é\n\n  indented\n", json!({})),
            file("private", "a", json!({"permissions": "0600", "owner": "lab:adm"})),
            file("script", "#!/bin/sh\n", json!({"permissions": "4755"})),
            file("encoded", "ZW5jb2RlZAo=", json!({"encoding": "base64"})),
            file("zipped", &zipped, json!({"encoding": "gzip+base64"})),
            file("order", "appended", json!({"append": true})),
            file("jinja", "{{ v1.local_hostname }} {{ ds.meta_data.local_hostname | upper | lower }}{% if true %}\nyes{% endif %}.", json!({})),
        ],
        "users": [
            {"name": "ada", "gecos": "Ada L", "groups": "adm, staff2", "shell": "/bin/bash", "sudo": "ALL=(ALL) NOPASSWD:ALL", "sshAuthorizedKeys": [key]},
            {"name": "bob", "passwd": "$6$salt$hash", "lockPassword": false, "homeDir": "/srv/bob", "primaryGroup": "users", "inactive": true},
        ],
        "ntp": {"enabled": true, "servers": ["10.79.0.1", "10.79.0.251"]},
        "mounts": [["tmpfs", "/srv/mounted", "tmpfs", "size=1m"]],
        "preKubeadmCommands": ["kubeadm() { echo \"$@\" >/srv/kubeadm; }", "pwd >/srv/start; umask >>/srv/start", "cd /srv", "export A=b", "false", "id ada >/dev/null && echo $A >carried"],
        "postKubeadmCommands": ["echo done >>order"],
    })
}

#[test]
fn f14_f15_the_kubeadm_providers_payload_gives_the_same_files_modes_and_users_as_under_cloud_init() {
    let (world, ours) = (with_cluster(), Host::boot());
    ours.enrol(&world, "worker", json!({}));
    let untouched = ours.sh(SNAPSHOT);
    world.create("KubeadmConfig", "m", json!({"spec": config()}));
    world.create(MACHINE, "m", json!({}));
    let reference =
        |group: &str, kind: &str| json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": "m"});
    let spec = json!({
        "clusterName": "c", "version": "v1.34.3",
        "bootstrap": {"configRef": reference("bootstrap", "KubeadmConfig")},
        "infrastructureRef": reference("infrastructure", MACHINE),
    });
    world.create("Machine", "m", json!({"metadata": {"labels": {"cluster.x-k8s.io/control-plane": ""}}, "spec": spec}));
    world.ready(MACHINE, "m");

    let payload = world.dir.join("user-data");
    std::fs::write(&payload, world.secret_value("m", "value")).unwrap();
    let theirs = Host::boot_with(Some(&payload));
    theirs.sh("cloud-init status --wait");
    let (expected, got) = (theirs.sh(SNAPSHOT), ours.sh(SNAPSHOT));
    assert_mentions(
        &expected,
        &["/etc/kubernetes/pki/ca.key", "HOST HOST", "zipped\n", "Ada L", "NTP=10.79.0.1", "/srv/carried"],
    );
    for (index, (got, expected)) in got.lines().zip(expected.lines()).enumerate() {
        assert_eq!(got, expected, "line {index}");
    }
    assert_eq!(got.len(), expected.len());

    // Homes, and what commands did, are the user's. The rest is taken back.
    world.delete("Machine", "m");
    ours.is(&world, "Free");
    ours.sh("test ! -e /srv/private; rm -r /srv/* /home/ada; rmdir /run/cluster-api /run/kubeadm /etc/kubernetes/pki /etc/systemd/timesyncd.conf.d");
    assert_eq!(ours.sh(SNAPSHOT), untouched);
}

/// Each disk is a file of the host's own, and is detached when the host ends. cloud-init must take it for a disk.
const DISKS: &str = r#"#cloud-config
bootcmd:
- |
  printf '#!/bin/sh\n' | install /dev/stdin /usr/bin/udevadm
  mv /usr/bin/lsblk /usr/bin/lsblk.real
  printf '#!/bin/sh\nlsblk.real "$@" | sed s/TYPE=.loop./TYPE=disk/\n' | install /dev/stdin /usr/bin/lsblk
  mknod /dev/loop-control c 10 237
  for name in mbr gpt whole; do
    truncate -s 64M /var/$name.img
    for number in $(seq 0 63); do [ -e /dev/loop$number ] || mknod /dev/loop$number b 7 $number; done
    device=$(losetup --find --partscan --show /var/$name.img)
    ln -s $device /dev/$name
    exec 3<$device
    systemd-run --scope sleep 600 >/dev/null 2>&1 &
    losetup --detach $device
  done
disk_setup:
  /dev/mbr: {table_type: mbr, layout: [[25, 82], 75], overwrite: false}
  /dev/gpt: {table_type: gpt, layout: true}
fs_setup:
- {label: data, filesystem: ext4, device: /dev/whole, partition: none, extra_opts: [-m, "1"]}
mounts:
- [LABEL=data, /srv/data, ext4]
"#;

#[test]
fn f14_disks_come_out_as_under_cloud_init() {
    if !Path::new("/dev/loop-control").exists() {
        return eprintln!("notice: this machine has no loop devices, so the test is skipped");
    }
    // Labels are the whole machine's, so each host has its own.
    let payload =
        |label: &str| DISKS.replace("label: data", &format!("label: {label}")).replace("=data", &format!("={label}"));
    let snapshot = r"
        for disk in mbr gpt; do sfdisk -d /dev/$disk | grep -E 'label:|start=' | sed -E 's/.* : //; s/, uuid.*//'; done
        dumpe2fs -h /dev/whole 2>/dev/null | grep -E 'Reserved block count|features'
        findmnt -n -o FSTYPE /srv/data";
    let (world, ours) = (with_cluster(), Host::boot());
    ours.enrol(&world, "worker", json!({}));
    world.machine(MACHINE, "m", json!({}), &payload("ours"));
    std::fs::write(world.dir.join("user-data"), payload("theirs")).unwrap();
    let theirs = Host::boot_with(Some(&world.dir.join("user-data")));
    theirs.sh("cloud-init status --wait");
    world.ready(MACHINE, "m");
    let expected = theirs.sh(snapshot);
    assert_mentions(&expected, &["type=82", "label: gpt", "ext4"]);
    assert_eq!(ours.sh(snapshot), expected);
}
