//! One machine's instance, from its spec to its deletion.

use crate::*;

const SENTINEL: &str = "mkdir -p /run/cluster-api && echo success >/run/cluster-api/bootstrap-success.complete";

#[test]
fn f07_f15_the_spec_and_the_data_reach_the_instance_once_and_the_data_does_not_stay() {
    let world = LXD.cluster(json!({}));
    let spec = json!({
        "imageFingerprint": LXD.query("/images/aliases/plain")["target"],
        "cpu": 1, "memory": "512Mi", "disk": "5GiB", "config": {"user.note": "a \"b\" $(c)"},
        "devices": {"extra": {"type": "unix-char", "source": "/dev/zero", "path": "/dev/extra"}},
    });
    world.create("LXDMachineTemplate", "t", json!({"spec": {"template": {"spec": spec}}}));
    let capacity = json!({"cpu": "1", "memory": "512Mi", "ephemeral-storage": "5Gi"});
    assert_eq!(world.ready("LXDMachineTemplate", "t")["status"]["capacity"], capacity);

    // As MicroK8s writes it: bootcmd, no sentinel, and here no format either.
    let data = "## template: jinja\n#cloud-config\nbootcmd: ['touch /booted']\nruncmd:\n\
                - echo {{ ds.meta_data.local_hostname }} {{ v1.local_hostname }} {{ ds.meta_data.provider_id }} >>/ran\n";
    let name = launch(&world, "m", spec, data);
    let ran = format!("{name} {name} lxd:///{name}\n");
    assert_eq!(LXD.run(&format!("exec {name} -- cat /booted /ran")), ran);
    let instance = LXD.query(&format!("/instances/{name}"));
    let config = &instance["config"];
    assert_eq!(
        json!([config["limits.cpu"], config["limits.memory"], config["user.note"]]),
        json!(["1", "512MiB", "a \"b\" $(c)"])
    );
    assert_eq!(
        json!([instance["devices"]["root"]["size"], instance["devices"]["extra"]["path"]]),
        json!(["5GiB", "/dev/extra"])
    );
    assert!(config["cloud-init.user-data"].is_null());
    let address = &world.get(MACHINE, "m")["status"]["addresses"][1];
    assert!(
        address["type"] == "InternalIP" && address["address"].as_str().unwrap().starts_with("10.77.0."),
        "{address}"
    );

    let key = LXD.run(&format!("exec {name} -- cat /var/lib/cloud/data/instance-id"));
    LXD.run(&format!("restart --force {name}"));
    eventually(|| LXD.host.try_sh(&format!("lxc exec {name} -- test -e /run/cloud-init/result.json")).is_ok());
    world.wipe_status(MACHINE, "m");
    world.ready(MACHINE, "m");
    assert_eq!(LXD.run(&format!("exec {name} -- cat /ran /var/lib/cloud/data/instance-id")), ran + &key);

    // The search for its Node is reported a pass later than Ready.
    world.condition_says(MACHINE, "m", "NodeLinked", "SecretMissing");
    linger();
    let writes = world.writes().len();
    std::thread::sleep(std::time::Duration::from_secs(7));
    assert_eq!(world.writes()[writes..], [""; 0]);
    delete_all(&world, &LXD);
}

#[test]
fn f16_f17_a_failed_bootstrap_is_reported_with_its_log_redacted() {
    let world = LXD.cluster(json!({}));
    let secret = "write_files:\n- path: /secret\n  content: |\n    canary-in-the-bootstrap-data\n";
    let commands =
        format!("runcmd:\n- cat /secret\n- echo abcdef.0123456789abcdef\n- ls /no-such-file && {SENTINEL}\n- 'true'\n");
    world.machine(MACHINE, "kubeadm", plain(), &format!("#cloud-config\n{secret}{commands}"));
    world.machine(MACHINE, "other", plain(), "#cloud-config\nruncmd: ['ls /no-such-file']\n");
    for name in ["kubeadm", "other"] {
        assert_mentions(&world.says(MACHINE, name, "BootstrapFailed"), &["cannot access", "delete the Machine"]);
    }
    let shown = world.shown(&[MACHINE, "Machine"]) + &LXD.query("/instances?recursion=1").to_string();
    assert!(!shown.contains("canary") && !shown.contains("0123456789abcdef"), "{shown}");
    delete_all(&world, &LXD);
}

#[test]
fn ignition_passes_through_as_it_is() {
    let world = LXD.cluster(json!({}));
    let data = r#"{"ignition": {"version": "2.3.0"}}"#;
    world.cluster_secret("m", json!({"value": data, "format": "ignition"}));
    world.create(MACHINE, "m", json!({"spec": plain()}));
    world.adopt_machine(MACHINE, "m", json!({}));
    let name = instance_name(&world.until(MACHINE, "m", |it| it["status"]["ready"] == true));
    assert_eq!(LXD.query(&format!("/instances/{name}"))["config"]["cloud-init.user-data"], data);
    world.says(MACHINE, "m", "Bootstrapping");
    LXD.run(&format!("exec {name} -- sh -c '{SENTINEL}'"));
    world.ready(MACHINE, "m");
    delete_all(&world, &LXD);
}

#[test]
fn f06_f18_f22_an_instance_that_is_stopped_or_gone_says_so_and_is_deleted_all_the_same() {
    let world = LXD.cluster(json!({}));
    let [stopped, gone] = ["stopped", "gone"].map(|name| launch(&world, name, plain(), NO_COMMANDS));
    LXD.run(&format!("stop --force {stopped}; lxc delete --force {gone}"));
    assert_mentions(&world.says(MACHINE, "stopped", "InstanceStopped"), &[&stopped, "delete the Machine"]);
    assert_mentions(&world.says(MACHINE, "gone", "InstanceGone"), &[&gone, "delete the Machine"]);
    assert_eq!(condition(&world.get(MACHINE, "gone"), "Ready")["status"], "False");
    assert_eq!(world.get(MACHINE, "stopped")["status"]["state"], "Stopped");

    // G13: nor is it made again, and what now has its name is not ours.
    LXD.run(&format!("init --empty {gone}"));
    world.says(MACHINE, "gone", "NameTaken");
    world.delete("Secret", "stopped");
    delete_all(&world, &LXD);
    LXD.run(&format!("delete {gone}"));
}

#[test]
fn f20_an_unknown_image_or_profile_is_named_and_leaks_nothing() {
    let world = LXD.cluster(json!({}));
    world.machine(MACHINE, "image", json!({"imageAlias": "no/such?image"}), NO_COMMANDS);
    world.machine(MACHINE, "profile", json!({"imageAlias": "plain", "profiles": ["default", "later"]}), NO_COMMANDS);
    world.machine(MACHINE, "vm", json!({"imageAlias": "plain", "instanceType": "virtual-machine"}), NO_COMMANDS);
    assert_mentions(&world.says(MACHINE, "image", "ImageUnknown"), &["no/such?image", "import it"]);
    assert_mentions(&world.says(MACHINE, "profile", "ProfileUnknown"), &["later", "create it"]);
    assert_mentions(&world.says(MACHINE, "vm", "ServerRefused"), &["virtual-machine"]);
    LXD.run("profile create later");
    world.ready(MACHINE, "profile");
    delete_all(&world, &LXD);
}

#[test]
fn f35_a_privileged_container_has_kmsg() {
    let world = LXD.cluster(json!({"privileged": true}));
    let name = launch(&world, "m", plain(), NO_COMMANDS);
    let instance = LXD.query(&format!("/instances/{name}"));
    assert_eq!(instance["expanded_config"]["security.privileged"], "true");
    assert_eq!(instance["expanded_devices"]["kmsg"]["source"], "/dev/kmsg");
    LXD.run(&format!("exec {name} -- test -c /dev/kmsg"));
    delete_all(&world, &LXD);
}

#[test]
fn g11_killed_in_mid_create_it_ends_with_one_instance_or_with_none() {
    let mut world = LXD.cluster(json!({}));
    for name in ["kept", "deleted"] {
        world.machine(MACHINE, name, plain(), "#cloud-config\nruncmd: ['echo once >>/ran']\n");
    }
    eventually(|| {
        LXD.query("/instances?recursion=1").to_string().contains(&format!("capw:{}/deleted", world.namespace))
    });
    world.kill();
    world.delete("Machine", "deleted");
    world.start();
    let name = instance_name(&world.ready(MACHINE, "kept"));
    assert_eq!(LXD.run(&format!("exec {name} -- cat /ran")), "once\n");
    delete_all(&world, &LXD);
}
