//! How a server comes to trust us, and we it.

use crate::*;

fn with_secret(lxd: &Lxd, values: Value) -> World {
    let world = lxd.world(values);
    world.cluster(CLUSTER, json!({"secretRef": {"name": "server"}}));
    world
}

fn set(world: &World, values: Value) {
    world.patch("Secret", "server", json!({"stringData": values}));
}

#[test]
fn a_wrong_password_is_reported_and_the_right_one_enrols() {
    let world = with_secret(&LXD, json!({"password": "canary-wrong"}));
    assert_mentions(
        &world.says(CLUSTER, "c", "LoginRefused"),
        &["the password, which is wrong", "token", "Secret server"],
    );
    set(&world, json!({"password": format!("{}\n", Lxd::PASSWORD)}));
    world.ready(CLUSTER, "c");
    assert!(!world.shown(&[CLUSTER]).contains("canary"));
    assert_eq!(
        world.secret_value("server", "server-fingerprint"),
        LXD.query("")["environment"]["certificate_fingerprint"]
    );

    // The certificate that was made is now an existing one, here under CAPN's names.
    let [certificate, key] = ["tls.crt", "tls.key"].map(|key| world.secret_value("server", key));
    let server = &LXD.query("")["environment"]["certificate"];
    let other = with_secret(&LXD, json!({"client-crt": certificate, "client-key": key, "server-crt": server}));
    let port = |world: &World| world.ready(CLUSTER, "c")["spec"]["controlPlaneEndpoint"]["port"].clone();
    assert_ne!(port(&other), port(&world));
    delete_all(&world, &LXD);
    delete_all(&other, &LXD);
}

#[test]
fn an_expired_token_and_a_changed_certificate_are_reported() {
    let lxd = Lxd::start("");
    lxd.run("config set core.remote_token_expiry 1S");
    let token = lxd.token();
    linger();
    let world = with_secret(&lxd, json!({"token": token}));
    assert_mentions(&world.says(CLUSTER, "c", "LoginRefused"), &["expired", "lxc config trust add"]);
    assert!(!world.shown(&[CLUSTER]).contains(token.split_whitespace().last().unwrap()));
    lxd.run("config unset core.remote_token_expiry");
    set(&world, json!({"token": lxd.token()}));
    world.ready(CLUSTER, "c");

    let old = world.secret_value("server", "server-fingerprint");
    lxd.host.sh("systemctl stop lxd; rm /var/lib/lxd/server.*; systemctl start lxd");
    let new = lxd.query("")["environment"]["certificate_fingerprint"].as_str().unwrap().to_owned();
    assert_mentions(
        &world.says(CLUSTER, "c", "CertificateChanged"),
        &[&old, &new, "server-fingerprint in Secret server"],
    );
    set(&world, json!({"server-fingerprint": new}));
    world.ready(CLUSTER, "c");
    delete_all(&world, &lxd);
}

#[test]
fn f33_incus_takes_a_token_and_for_a_password_suggests_one() {
    let incus = Lxd::incus("plain");
    let world = with_secret(&incus, json!({"password": "any"}));
    assert_mentions(&world.says(CLUSTER, "c", "LoginRefused"), &["no trust password", "incus config trust add"]);
    set(&world, json!({"token": incus.token()}));
    let name = launch(&world, "m", plain(), "#cloud-config\nruncmd: ['echo yes >/ran']\n");
    assert_eq!(incus.run(&format!("exec {name} -- cat /ran")), "yes\n");
    assert!(incus.query(&format!("/instances/{name}"))["config"]["cloud-init.user-data"].is_null());
    delete_all(&world, &incus);
}

#[test]
fn a_token_is_sent_only_to_the_server_that_it_names() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let token = BASE64_STANDARD.encode(json!({"fingerprint": "ab".repeat(32), "secret": "s"}).to_string());
    let world = with_secret(&LXD, json!({"token": token}));
    assert_mentions(
        &world.says(CLUSTER, "c", "CertificateChanged"),
        &["nothing was sent", "the token in Secret server"],
    );
    delete_all(&world, &LXD);
}

#[test]
fn g9_the_default_server_serves_listed_namespaces_each_in_its_project() {
    let socket = format!("unix://{}/lxd", LXD.host.sockets().display());
    LXD.host.sh("systemd-socket-activate -l /sockets/lxd /lib/systemd/systemd-socket-proxyd /var/lib/lxd/unix.socket >/dev/null 2>&1 &");
    let world =
        World::bundled("lxd", MACHINE, &["--set", &format!("server={socket}"), "--set", "project=k-{namespace}"]);
    let project = format!("k-{}", world.namespace);
    LXD.run(&format!(
        "project create {project}; lxc profile show default | lxc --project {project} profile edit default"
    ));
    world.cluster(CLUSTER, json!({}));
    let grant = format!("{socket} in {}", world.namespace);
    assert_mentions(&world.says(CLUSTER, "c", "Denied"), &[&grant]);
    world.configure("lxd", json!({"grants": grant}));
    assert_eq!(world.ready(CLUSTER, "c")["spec"]["controlPlaneEndpoint"]["host"], LXD.host.address());
    assert_mentions(&LXD.run(&format!("--project {project} profile list")), &["capw-c-"]);
    world.delete_cluster("c");

    world.secret("own", "lxd", json!({"server": socket, "project": "default"}));
    world.cluster(CLUSTER, json!({"secretRef": {"name": "own"}}));
    world.ready(CLUSTER, "c");
    assert_mentions(&LXD.run(&format!("--project {project} profile list")), &["capw-c-"]);
    world.delete_cluster("c");
    LXD.run(&format!("project delete {project}"));
}
