//! The SSH capability. Passwords, sudo and IPv6 need real hosts, and are in suite ssh.

use crate::*;
use std::{fs, os::unix::fs::PermissionsExt};

const LOOPBACK: [&str; 2] = ["--grant", "ssh://127.0.0.1:*"];

fn with_server(options: &[&str]) -> (World, Sshd) {
    let world = World::probe(options);
    world.secret("key", "qqqq0", json!({"ssh-privatekey": keygen(&world.dir.join("id"), "-t ed25519", "")}));
    let server = Sshd::new(&world.dir.join("id.pub"), "");
    (world, server)
}

fn logins(server: &Sshd) -> usize {
    server.log().matches("Accepted publickey").count()
}

#[test]
fn a_script_gets_its_arguments_and_input_as_text_over_one_pooled_connection() {
    let (world, server) = with_server(&LOOPBACK);
    let text = "it's $(touch x) `a` \"b\" \\ é\n;";
    let step = json!(["exec", server.access(), "printf %s \"$1\"; cat >&2; exit 3", text, "input\n"]);
    for name in ["a", "b", "c"] {
        assert_eq!(results(&world, name, json!([step])), json!([[3, text, "input\n"]]));
    }
    assert_eq!(logins(&server), 1);
}

#[test]
fn g10_no_part_of_a_script_is_on_a_command_line() {
    let (world, server) = with_server(&LOOPBACK);
    let shown = results(&world, "a", json!([["exec", server.access(), ": canary; cat /proc/$$/cmdline", "canary"]]));
    assert!(shown.to_string().contains("capw-ready") && !shown.to_string().contains("canary"), "{shown}");
}

#[test]
fn an_upload_arrives_whole_with_its_mode_and_folders() {
    let (world, server) = with_server(&LOOPBACK);
    let path = server.home().join("new folder/it's");
    results(&world, "a", json!([["upload", server.access(), path, "0123456789", 500_000]]));
    assert!(fs::read_to_string(&path).unwrap() == "0123456789".repeat(500_000));
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o7777, 0o640);
}

#[test]
fn g5_endless_output_is_cut_off() {
    let (world, server) = with_server(&[LOOPBACK[0], LOOPBACK[1], "--limit", "messageSize=1Mi"]);
    assert_mentions(
        &refusal(&world, "a", json!([["exec", server.access(), "yes"]]), "LimitExceeded"),
        &["messageSize"],
    );
}

#[test]
fn f25_f26_each_type_of_key_logs_in_with_or_without_a_passphrase() {
    let world = World::probe(&LOOPBACK);
    let mut authorized = String::new();
    let types =
        ["-t ed25519", "-t ecdsa", "-t ecdsa -b 521", "-t rsa -b 2048", "-t rsa -b 2048 -m PEM", "-t ecdsa -m PKCS8"];
    let cases: Vec<_> = types.iter().flat_map(|options| [(options, ""), (options, "open sesame")]).collect();
    for (index, (options, passphrase)) in cases.iter().enumerate() {
        // As a Windows editor would save it.
        let key = keygen(&world.dir.join("id"), options, passphrase).replace('\n', "\r\n");
        world.secret(
            &format!("k{index}"),
            "qqqq0",
            json!({"ssh-privatekey": format!("\u{feff}{key}"), "passphrase": passphrase}),
        );
        authorized += &fs::read_to_string(world.dir.join("id.pub")).unwrap();
    }
    fs::write(world.dir.join("all"), authorized).unwrap();
    let server =
        Sshd::new(&world.dir.join("all"), "PubkeyAcceptedAlgorithms ssh-ed25519,ecdsa-*,rsa-sha2-256,rsa-sha2-512");
    for index in 0..cases.len() {
        let mut target = server.access();
        target["secretRef"]["name"] = format!("k{index}").into();
        assert_eq!(
            results(&world, &format!("k{index}"), json!([["exec", target, "echo in"]])),
            json!([[0, "in\n", ""]])
        );
    }
    assert_eq!(logins(&server), cases.len());
}

#[test]
fn f26_a_key_that_cannot_be_used_names_its_secret_and_the_reason() {
    let (world, server) = with_server(&LOOPBACK);
    let locked = keygen(&world.dir.join("other"), "-t ed25519", "right");
    let public = fs::read_to_string(world.dir.join("id.pub")).unwrap();
    for (index, (values, reason, cause)) in [
        (json!({"ssh-privatekey": locked}), "SecretInvalid", "it is encrypted"),
        (json!({"ssh-privatekey": locked, "passphrase": "mistaken"}), "SecretInvalid", "passphrase is wrong"),
        (json!({"ssh-privatekey": public}), "SecretInvalid", "public key"),
        (json!({"ssh-privatekey": "garbage"}), "SecretInvalid", "give an OpenSSH"),
        (json!({"key": locked}), "SecretInvalid", "neither ssh-privatekey nor password"),
        (json!({"ssh-privatekey": locked, "passphrase": "right"}), "LoginRefused", "refused the key for user lab"),
    ]
    .into_iter()
    .enumerate()
    {
        let (name, mut target) = (format!("k{index}"), server.access());
        world.secret(&name, "qqqq0", values);
        target["secretRef"]["name"] = name.clone().into();
        assert_mentions(
            &refusal(&world, &name, json!([["exec", target, "true"]]), reason),
            &[&format!("Secret {name}"), cause],
        );
    }
}

#[test]
fn g6_loopback_is_reached_only_by_a_grant_that_names_it_however_it_is_written() {
    let (world, server) =
        with_server(&["--grant", "ssh://*:*", "--grant", "ssh://0.0.0.0/0:*", "--grant", "ssh://localhost:*"]);
    let before = server.log().matches("Connection from").count();
    for (index, address) in ["127.0.0.1", "localhost", "::ffff:127.0.0.1", "2130706433"].into_iter().enumerate() {
        let mut target = server.access();
        target["address"] = address.into();
        refusal(&world, &format!("a{index}"), json!([["exec", target, "true"]]), "Denied");
    }
    assert!(server.log().matches("Connection from").count() <= before.max(1));
    world.configure("qqqq0", json!({"grants": world.says(ENTRY, "a0", "Denied").split('`').nth(1).unwrap()}));
    world.ready(ENTRY, "a0");
}

#[test]
fn g6_a_jump_host_and_the_host_behind_it_each_need_a_grant() {
    let (world, jump) = with_server(&[]);
    let inner = Sshd::new(&world.dir.join("id.pub"), "");
    let grant = |server: &Sshd| format!("ssh://127.0.0.1:{}", server.port);
    let mut target = inner.access();
    target["jumpHost"] = jump.access();
    assert_mentions(&refusal(&world, "a", json!([["exec", target, "printf %s ~"]]), "Denied"), &[&grant(&jump)]);
    world.configure("qqqq0", json!({"grants": grant(&jump)}));
    world.until(ENTRY, "a", |it| condition(it, "Ready")["message"].as_str().unwrap().contains(&grant(&inner)));
    world.configure("qqqq0", json!({"grants": format!("{}\n{}", grant(&jump), grant(&inner))}));
    let entry = world.ready(ENTRY, "a");
    assert_eq!(entry["status"]["results"][0][1], json!(inner.home()));
    let pins = entry["metadata"]["annotations"]["capw.cluster.x-k8s.io/host-keys"].as_str().unwrap();
    assert_mentions(pins, &[&jump.fingerprint(), &inner.fingerprint()]);
}

#[test]
fn g9_namespaces_share_neither_connections_nor_runs() {
    let (mut world, other, probe) = (World::empty(), World::empty(), Probe::unique());
    world.start_with(&[]);
    world.load(&probe, &LOOPBACK);
    world.ready("ProviderPlugin", &probe.name);
    let key = keygen(&world.dir.join("id"), "-t ed25519", "");
    let server = Sshd::new(&world.dir.join("id.pub"), "");
    for tenant in [&world, &other] {
        tenant.secret("key", &probe.name, json!({"ssh-privatekey": key}));
        tenant.create(&probe.kind("Entry"), "a", script(json!([["start", server.access(), "same", "echo >>~/runs"]])));
        tenant.ready(&probe.kind("Entry"), "a");
    }
    assert_eq!((logins(&server), server.read("runs").len()), (2, 2));
}

#[test]
fn g11_a_detached_run_starts_once_outlives_host_and_connection_and_its_end_wakes_the_plugin() {
    let (mut world, mut server) = with_server(&LOOPBACK);
    let program = "echo >>~/runs; until [ -e ~/go ]; do sleep 0.05; done; echo last words; exit 7";
    refusal(&world, "a", json!([["start", server.access(), "job", program]]), "Running");
    world.kill();
    server.stop();
    server.start();
    world.start();
    eventually(|| world.calls("reconcile", "a") > 1);
    linger();

    // The plugin asked for no other call within the hour.
    let calls = world.calls("reconcile", "a");
    server.touch("go");
    assert_eq!(world.ready(ENTRY, "a")["status"]["results"], json!([[7, "last words"]]));
    assert_eq!((world.calls("reconcile", "a"), server.read("runs").len()), (calls + 1, 1));
}

#[test]
fn g11_f09_a_run_that_is_killed_is_reported_and_one_that_is_forgotten_is_killed() {
    let (world, server) = with_server(&LOOPBACK);
    assert_eq!(results(&world, "a", json!([["start", server.access(), "a", "kill -9 0"]])), json!(["interrupted"]));
    refusal(&world, "b", json!([["start", server.access(), "b", "echo $$ >~/pid; exec sleep 600"]]), "Running");
    eventually(|| server.read("pid").ends_with('\n'));
    world.patch(ENTRY, "b", script(json!([["forget", server.access(), "b"]])));
    world.ready(ENTRY, "b");
    eventually(|| fs::read(format!("/proc/{}/cmdline", server.read("pid").trim())).unwrap_or_default().is_empty());
}

#[test]
fn g14_a_given_host_key_is_enforced_before_any_credential_is_sent() {
    let (world, server) = with_server(&LOOPBACK);
    let with_key = |key: String| {
        let mut target = server.access();
        target["hostKey"] = key.into();
        json!([["exec", target, "true"]])
    };
    refusal(&world, "a", with_key(fs::read_to_string(world.dir.join("id.pub")).unwrap()), "HostKeyChanged");
    assert!(!server.log().contains("publickey"));
    results(&world, "b", with_key(server.fingerprint()));
}
