//! The ssh plugin's claims, bootstrap and clean-up, with each host an sshd on loopback.

use crate::*;
use base64::prelude::{BASE64_STANDARD, Engine};

pub const HOST: &str = "SSHHost";
pub const MACHINE: &str = "SSHMachine";
pub const COUNTED: &str = "#cloud-config\nruncmd: ['echo >>~/runs']\n";
const HELD: &str = "#cloud-config\nruncmd: ['echo >>~/runs', 'until [ -e ~/go ]; do sleep 0.05; done']\n";

pub fn with_hosts(count: usize) -> (World, Vec<Sshd>) {
    let options = ["--grant", "ssh://127.0.0.1:*", "--set", "checkSeconds=2", "--set", "cleanupTimeoutSeconds=20"];
    let world = World::bundled("ssh", HOST, &options);
    world.secret("key", "ssh", json!({"ssh-privatekey": keygen(&world.dir.join("id"), "-t ed25519", "")}));
    world.cluster("SSHCluster", json!({"controlPlaneEndpoint": {"host": "192.0.2.1", "port": 6443}}));
    let servers = (0..count).map(|index| add_host(&world, &format!("h{index}"))).collect();
    (world, servers)
}

pub fn with_host() -> (World, Sshd) {
    let (world, mut servers) = with_hosts(1);
    (world, servers.remove(0))
}

pub fn add_host(world: &World, name: &str) -> Sshd {
    let server = Sshd::new(&world.dir.join("id.pub"), "");
    world.apply(&entry(&server, name));
    server
}

fn entry(server: &Sshd, name: &str) -> String {
    let mut spec = server.access();
    (spec["sudo"], spec["cleanupCommands"]) = (false.into(), json!(["test ! -e ~/stuck", "echo >>~/cleanups"]));
    manifest(HOST, name, json!({"metadata": {"labels": {"name": name}}, "spec": spec})).to_string()
}

#[track_caller]
pub fn state(world: &World, host: &str, state: &str) {
    world.until(HOST, host, |it| it["status"]["state"] == state);
}

#[track_caller]
pub fn remove(world: &World, machine: &str) {
    world.delete("Machine", machine);
    world.gone("Machine", machine);
}

#[test]
fn g12_f01_racing_machines_get_one_host_each_even_under_two_operators() {
    let (world, mut servers) = with_hosts(5);
    let _second = world.replica("second", &["--namespace", &world.namespace, "--leader-elect=false"]);
    (0..5).for_each(|index| state(&world, &format!("h{index}"), "Free"));
    pause(&world, true);
    (0..6).for_each(|index| world.machine(MACHINE, &format!("m{index}"), json!({}), COUNTED));
    pause(&world, false);

    let with = |reason: &str| {
        world.list(MACHINE).into_iter().filter(|it| condition(it, "Ready")["reason"] == reason).collect::<Vec<_>>()
    };
    eventually(|| with("Ready").len() == 5 && with("NoFreeHost").len() == 1);
    assert_mentions(condition(&with("NoFreeHost")[0], "Ready")["message"].as_str().unwrap(), &["add one, or free one"]);
    servers.push(add_host(&world, "h5"));
    eventually(|| with("Ready").len() == 6);
    let mut held: Vec<String> = with("Ready").iter().map(|it| it["status"]["host"].as_str().unwrap().into()).collect();
    held.sort();
    assert_eq!(held, ["h0", "h1", "h2", "h3", "h4", "h5"]);
    assert!(servers.iter().all(|server| server.read("runs").len() == 1));
}

#[test]
fn im4_imt3_a_machine_keeps_to_its_selector_and_failure_domain() {
    let (world, _servers) = with_hosts(3);
    world.patch(HOST, "h1", json!({"spec": {"failureDomain": "east"}}));
    let selecting = |name: &str| json!({"hostSelector": {"matchLabels": {"name": name}}});
    world.machine(MACHINE, "none", selecting("h9"), COUNTED);
    assert_mentions(&world.says(MACHINE, "none", "NoFreeHost"), &["no SSHHost matches"]);
    world.machine(MACHINE, "picky", selecting("h2"), COUNTED);
    assert_eq!(world.ready(MACHINE, "picky")["spec"]["providerID"], format!("ssh://{}/h2", world.namespace));
    world.cluster_secret("placed", json!({"value": COUNTED}));
    world.create(MACHINE, "placed", json!({}));
    world.adopt_machine(MACHINE, "placed", json!({"failureDomain": "east"}));
    let status = &world.ready(MACHINE, "placed")["status"];
    assert_eq!(json!([status["host"], status["failureDomain"]]), json!(["h1", "east"]));

    world.create("SSHMachineTemplate", "t", json!({"spec": {"template": {}}}));
    let cpus = world.ready(HOST, "h0")["status"]["cpus"].to_string();
    assert_eq!(world.ready("SSHMachineTemplate", "t")["status"]["capacity"]["cpu"], cpus);
}

#[test]
fn the_one_free_host_is_found_among_many_that_cannot_be_claimed() {
    let (world, _server) = with_host();
    let spec = json!({"address": "127.0.0.1", "port": free_port(), "secretRef": {"name": "key"}, "maintenance": true});
    (0..100).for_each(|index| drop(world.create(HOST, &format!("away{index}"), json!({"spec": spec}))));
    eventually(|| world.list(HOST).iter().all(|it| it["status"]["state"].is_string()));
    state(&world, "h0", "Free");
    world.machine(MACHINE, "m", json!({}), COUNTED);
    assert_eq!(world.ready(MACHINE, "m")["status"]["host"], "h0");
    assert!(!world.log().contains("NoFreeHost"));
}

#[test]
fn g16_f02_f07_a_claim_outlives_its_manifests_its_status_and_its_uids() {
    let (mut world, server) = with_host();
    world.machine(MACHINE, "m", json!({}), COUNTED);
    world.ready(MACHINE, "m");
    state(&world, "h0", "Claimed");
    world.apply(&entry(&server, "h0"));
    let error = world.try_patch(HOST, "h0", json!({"spec": {"address": "127.0.0.2"}})).unwrap_err();
    assert_mentions(&error.message, &["claimed host cannot change"]);

    // As a move does.
    world.kill();
    pause(&world, true);
    world.condition_says("Machine", "m", "Paused", "Paused");
    for (kind, name) in [(HOST, "h0"), (MACHINE, "m")] {
        let old = world.patch(kind, name, json!({"metadata": {"finalizers": null}}));
        world.delete(kind, name);
        let metadata = json!({"labels": old["metadata"]["labels"], "annotations": old["metadata"]["annotations"]});
        world.create(kind, name, json!({"metadata": metadata, "spec": old["spec"]}));
    }
    world.start();
    pause(&world, false);
    assert_eq!(world.ready(MACHINE, "m")["status"]["host"], "h0");
    state(&world, "h0", "Claimed");
    assert_eq!((server.read("runs").len(), server.read("cleanups").len()), (1, 0));

    world.condition_says(MACHINE, "m", "NodeLinked", "SecretMissing");
    linger();
    let (writes, sessions) = (world.writes(), server.log().matches("Starting session").count());
    eventually(|| server.log().matches("Starting session").count() > sessions + 6);
    assert_eq!(world.writes(), writes);
}

#[test]
fn f03_a_move_carries_hosts_and_the_secrets_that_they_name() {
    let (world, _server) = with_host();
    state(&world, "h0", "Free");
    world.delete_cluster("c");
    let folder = world.dir.join("moved");
    std::fs::create_dir(&folder).unwrap();
    world.clusterctl("move").arg("--to-directory").arg(&folder).text();
    for (kind, name) in [(HOST, "h0"), ("Secret", "key")] {
        assert!(folder.join(format!("{kind}_{}_{name}.yaml", world.namespace)).exists(), "{kind}");
    }
}

#[test]
fn g12_f04_f05_f19_a_host_is_claimed_again_only_once_it_is_clean_and_then_runs_everything() {
    let (world, server) = with_host();
    let file = server.home().join("written");
    world.machine(MACHINE, "first", json!({}), &format!("{COUNTED}write_files: [{{path: {}}}]", file.display()));
    world.ready(MACHINE, "first");
    assert!(file.exists());
    server.touch("stuck");
    remove(&world, "first");
    assert_mentions(&world.says(HOST, "h0", "CleanupFailed"), &["cleanupCommands"]);
    state(&world, "h0", "Dirty");
    world.machine(MACHINE, "second", json!({}), COUNTED);
    assert_mentions(&world.says(MACHINE, "second", "NoFreeHost"), &["h0: clean-up failed"]);

    std::fs::remove_file(server.home().join("stuck")).unwrap();
    world.ready(MACHINE, "second");
    assert_eq!((server.read("runs").len(), server.read("cleanups").len(), file.exists()), (2, 1, false));
}

#[test]
fn f06_f21_a_host_that_is_down_shows_and_does_not_hold_up_deletion() {
    let (world, mut server) = with_host();
    world.machine(MACHINE, "m", json!({}), COUNTED);
    world.ready(MACHINE, "m");
    server.stop();
    assert_mentions(
        &world.says(MACHINE, "m", "Unreachable"),
        &[&format!("127.0.0.1:{}", server.port), "check the address"],
    );
    server.start();
    world.ready(MACHINE, "m");

    server.stop();
    remove(&world, "m");
    state(&world, "h0", "Dirty");
    server.start();
    state(&world, "h0", "Free");
    assert_eq!((server.read("runs").len(), server.read("cleanups").len()), (1, 1));
}

#[test]
fn g13_f06_a_host_that_has_lost_our_mark_is_neither_bootstrapped_again_nor_cleaned() {
    let (world, server) = with_host();
    world.machine(MACHINE, "m", json!({}), COUNTED);
    world.ready(MACHINE, "m");
    std::fs::remove_dir_all(server.home().join(".local")).unwrap();
    assert_mentions(&world.says(MACHINE, "m", "HostReplaced"), &["delete the Machine"]);
    remove(&world, "m");
    state(&world, "h0", "Free");
    assert_eq!((server.read("runs").len(), server.read("cleanups").len()), (1, 0));
}

#[test]
fn g13_a_second_entry_for_a_taken_host_cannot_claim_or_clean_it_even_with_forged_state() {
    let (world, server) = with_host();
    world.machine(MACHINE, "m", json!({}), COUNTED);
    world.ready(MACHINE, "m");
    world.apply(&entry(&server, "twin"));
    assert_mentions(&world.says(HOST, "twin", "HostInUse"), &[&format!("{}/m/", world.namespace)]);
    world.annotate(HOST, "twin", STATE, Some(r#"{"machine":"m","id":"0","released":true}"#));
    world.until(HOST, "twin", |it| it["metadata"]["annotations"][STATE].is_null() && it["status"]["state"] == "InUse");
    world.ready(MACHINE, "m");
    assert_eq!(server.read("cleanups"), "");
}

#[test]
fn g11_f07_f08_f09_however_often_the_operator_is_killed_bootstrap_runs_once() {
    let (mut world, servers) = with_hosts(3);
    for index in 0..3 {
        world.machine(MACHINE, &format!("m{index}"), json!({}), HELD);
    }
    // Each life ends at its next write to the API, and so at each step of the way.
    while !world.list(MACHINE).iter().all(|it| condition(it, "Ready")["reason"] == "Bootstrapping") {
        let progress = |world: &World| json!([world.list(MACHINE), world.list(HOST)]);
        let before = progress(&world);
        let is_done = |now: &Value| {
            now[0].as_array().unwrap().iter().all(|it| condition(it, "Ready")["reason"] == "Bootstrapping")
        };
        eventually(|| is_done(&before) || progress(&world) != before);
        world.start();
    }
    world.kill();
    servers.iter().for_each(|server| server.touch("go"));
    world.wipe_status(MACHINE, "m0");
    world.start();
    for index in 0..3 {
        world.ready(MACHINE, &format!("m{index}"));
    }
    assert!(servers.iter().all(|server| server.read("runs").len() == 1));
}

#[test]
fn g10_f11_f16_f17_a_failed_bootstrap_shows_its_redacted_log_and_the_next_machine_succeeds() {
    let (world, server) = with_host();
    let (canary, file) = ("canary-7c211433f0207159", server.home().join("ca.key").display().to_string());
    let encoded = BASE64_STANDARD.encode(format!("{canary}\n"));
    let commands =
        format!("'cat {file}', 'base64 {file}', 'echo --token $(echo abcdef).0123456789abcdef', 'ls /no-such-thing'");
    let data = format!(
        "#cloud-config\nwrite_files: [{{path: {file}, encoding: base64, content: {encoded}}}]\nruncmd: [{commands}]\n"
    );
    world.machine(MACHINE, "bad", json!({}), &data);
    let message = world.says(MACHINE, "bad", "BootstrapFailed");
    assert_mentions(&message, &["delete the Machine", "[redacted]", "No such file"]);
    world.event("bad", "BootstrapFailed");
    let shown = world.shown(&[MACHINE, HOST, "Machine"]);
    for secret in [canary, &encoded[..24], "0123456789abcdef", &BASE64_STANDARD.encode(&data)[..40]] {
        assert!(!shown.contains(secret), "{secret} is in {shown}");
    }

    remove(&world, "bad");
    world.machine(MACHINE, "good", json!({}), COUNTED);
    world.ready(MACHINE, "good");
}

#[test]
fn f14_f15_f20_refused_bootstrap_data_names_its_fault_and_nothing_of_it_runs() {
    let (world, server) = with_host();
    for (name, data, cause) in [
        ("unknown", format!("{COUNTED}packages: [vim]\n"), "packages"),
        ("variable", format!("## template: jinja\n{COUNTED}# {{{{ ds.meta_data.region }}}}\n"), "ds.meta_data.region"),
        ("ignition", r#"{"ignition": {"version": "2.3.0"}}"#.into(), "Ignition"),
    ] {
        world.machine(MACHINE, name, json!({}), &data);
        assert_mentions(&world.says(MACHINE, name, "BootstrapDataRefused"), &[cause]);
        remove(&world, name);
    }
    state(&world, "h0", "Free");
    assert_eq!(server.read("runs"), "");
}

#[test]
fn g13_f18_f20_a_machine_is_deleted_in_mid_bootstrap_with_its_secret_gone() {
    let (world, server) = with_host();
    world.machine(MACHINE, "m", json!({}), HELD);
    world.says(MACHINE, "m", "Bootstrapping");
    assert!(is_provisioned(&world.get(MACHINE, "m")));
    world.delete("Secret", "m");
    world.delete(HOST, "h0");
    world.says(HOST, "h0", "Claimed");
    remove(&world, "m");
    world.gone(HOST, "h0");
    assert_eq!(server.read("cleanups").len(), 1);
    let left = std::process::Command::new("find").arg(server.home().join(".local")).args(["-type", "f"]).text();
    assert_eq!(left, "");
}

#[test]
fn g14_f27_a_changed_host_key_is_refused_with_both_fingerprints_and_one_edit_accepts_it() {
    let (world, mut server) = with_host();
    state(&world, "h0", "Free");
    world.apply(&entry(&server, "h0"));
    let old = server.fingerprint();
    server.stop();
    let offers = server.log().matches("publickey").count();
    server.change_key();
    assert_mentions(&world.says(HOST, "h0", "HostKeyChanged"), &[&old, &server.fingerprint(), "hostKey in SSHHost h0"]);
    assert_eq!(server.log().matches("publickey").count(), offers);
    world.patch(HOST, "h0", json!({"spec": {"hostKey": server.fingerprint()}}));
    state(&world, "h0", "Free");
}

#[test]
fn g12_f01_a_claim_that_lands_after_its_machine_chose_another_host_is_dropped() {
    let (world, _server) = with_host();
    world.machine(MACHINE, "m", json!({}), COUNTED);
    world.ready(MACHINE, "m");
    let late = add_host(&world, "late");
    state(&world, "late", "Free");
    world.annotate(HOST, "late", STATE, Some(r#"{"machine":"m","id":"0"}"#));
    world.until(HOST, "late", |it| it["metadata"]["annotations"][STATE].is_null() && it["status"]["state"] == "Free");
    assert_eq!((late.read("runs"), late.read("cleanups")), ("".into(), "".into()));
}
