//! Addresses, credentials and canaries.

use crate::*;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};

fn get(server: Value) -> Value {
    json!([["http", server, "/"]])
}

#[test]
fn g6_an_ungranted_address_is_not_reached_by_name_by_redirect_or_in_its_mapped_form() {
    let guarded = Web::start(false, |_| (200, String::new(), Vec::new()));
    let location = format!("location: {}\r\n", guarded.url);
    let granted = Web::start(false, move |_| (302, location.clone(), Vec::new()));
    let port = guarded.url.rsplit(':').next().unwrap();
    let world = World::probe(&[
        "--grant",
        &granted.url,
        "--grant",
        "http://*:*",
        "--grant",
        "http://[::/0]:*",
        "--grant",
        "http://localhost:*",
    ]);
    for (index, host) in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"].iter().enumerate() {
        refusal(&world, &format!("a{index}"), get(json!({"url": format!("http://{host}:{port}")})), "Denied");
    }
    refusal(&world, "proxied", get(json!({"url": guarded.url, "proxy": granted.url})), "Denied");
    assert_eq!(results(&world, "redirected", get(json!({"url": granted.url})))[0][0], 302);
    assert!(guarded.seen().is_empty());
    assert_eq!(world.log().matches("capw::audit: denied").count(), 5);
}

#[test]
fn g7_a_kubeconfig_with_exec_runs_nothing() {
    let world = with_cluster(&["--grant", "workload-cluster", "--grant", "https://127.0.0.1:*"]);
    let (mut kubeconfig, trace) = (world.plane.kubeconfig(), world.dir.join("ran"));
    kubeconfig["users"][0]["user"] =
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [trace]}});
    world.cluster_secret("c-kubeconfig", json!({"value": kubeconfig.to_string()}));
    world.patch(CLUSTER, "c", script(json!([["workload", "/version"]])));
    assert_mentions(&world.says(CLUSTER, "c", "KubeconfigRefused"), &["`exec`"]);
    assert!(!trace.exists());
}

#[test]
fn g9_another_tenants_default_credential_is_neither_used_nor_read() {
    let web = Web::start(false, |_| (200, String::new(), Vec::new()));
    let world = World::probe(&[
        "--grant",
        &web.url,
        "--grant",
        "secret-values",
        "--grant",
        "shared-secret:server in another-tenant",
    ]);
    world.plugins.create("Secret", "server", json!({"stringData": {"server": web.url, "token": "theirs"}}));
    let used = get(json!({"url": web.url, "secret": "shared/server", "header": ["authorization", "", "token"]}));
    assert_mentions(&refusal(&world, "a", used, "Denied"), &["shared-secret:server"]);
    refusal(&world, "b", json!([["secret", "shared/server", "token"]]), "Denied");
    refusal(
        &world,
        "c",
        json!([["secret", format!("../../{}/secrets/server", world.plugins.namespace), "token"]]),
        "InvalidRequest",
    );
    assert!(web.seen().is_empty());
}

#[test]
fn g10_no_canary_is_in_a_log_an_event_a_status_or_a_metric() {
    let echo =
        Web::start(false, |request| (200, String::new(), request.header("authorization").unwrap_or_default().into()));
    let (mut world, address) =
        (World::probe(&["--grant", &echo.url, "--grant", "secret-values"]), format!("127.0.0.1:{}", free_port()));
    let namespace = world.namespace.clone();
    world.start_with(&["--namespace", &namespace, "--listen", &address]);
    let canaries = ["canary-read-9f86d081", "canary-token-884c7d65", "canary-password-9a2feaa0"];
    world.secret(
        "s",
        "qqqq0",
        json!({"k": canaries[0], "token": canaries[1], "username": "user", "password": canaries[2]}),
    );
    refusal(&world, "read", json!([["leak", "s", "k"]]), "Told");
    results(
        &world,
        "token",
        get(json!({"url": echo.url, "secret": "s", "header": ["authorization", "Bearer ", "token"]})),
    );
    results(&world, "basic", get(json!({"url": echo.url, "secret": "s", "basic": true})));
    world.event("read", "Told");

    let token = world.plane.kubeconfig()["users"][0]["user"]["token"].as_str().unwrap().to_owned();
    let metrics = std::process::Command::new("curl")
        .args(["-fsk", "--noproxy", "*", "--oauth2-bearer", &token, &format!("https://{address}/metrics")])
        .text();
    let shown = world.shown(&[ENTRY]) + &metrics;
    assert_eq!((echo.seen().len(), shown.contains("capw_reconciles_total")), (2, true));
    let encoded = canaries
        .iter()
        .map(|it| BASE64_STANDARD_NO_PAD.encode(it))
        .chain([BASE64_STANDARD.encode(format!("user:{}", canaries[2]))]);
    for form in encoded.chain(["canary-".into()]) {
        assert!(!shown.contains(&form), "{form} is in {shown}");
    }
}
