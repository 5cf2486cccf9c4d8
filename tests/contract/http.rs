//! The HTTP capability.

use crate::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const LOOPBACK: [&str; 4] = ["--grant", "http://127.0.0.1:*", "--grant", "https://127.0.0.1:*"];

fn hello(tls: bool) -> Web {
    Web::start(tls, |_| (200, String::new(), "hello".into()))
}

fn get(server: Value) -> Value {
    json!([["http", server, "/"]])
}

#[test]
fn g9_calls_share_a_connection_and_namespaces_do_not() {
    let (mut world, web) = (World::probe(&LOOPBACK), hello(false));
    let other = World::empty();
    let label = json!({"labels": {"cluster.x-k8s.io/watch-filter": world.namespace}});
    world.start_with(&["--watch-filter", &world.namespace.clone()]);
    for (api, name) in [(&world.api, "a"), (&world.api, "b"), (&other.api, "a")] {
        let steps = json!([["http", {"url": format!("{}/base/", web.url)}, "/x?y=1"]]);
        api.create(ENTRY, name, json!({"metadata": label, "spec": {"steps": steps}}));
        assert_eq!(api.ready(ENTRY, name)["status"]["results"], json!([[200, "hello"]]));
    }
    assert!(web.seen().iter().all(|request| request.path == "/base/x?y=1"));
    let mut connections: Vec<usize> = web.seen().iter().map(|request| request.connection).collect();
    connections.dedup();
    assert_eq!(connections, [0, 1]);
}

#[test]
fn g6_only_a_granted_address_is_dialled_and_no_redirect_is_followed() {
    let forbidden = hello(false);
    let location = format!("location: {}/\r\n", forbidden.url);
    let web = Web::start(false, move |_| (302, location.clone(), Vec::new()));
    let world = World::probe(&["--grant", &web.url, "--grant", "http://*:*", "--grant", "http://localhost:*"]);
    assert_eq!(results(&world, "moved", get(json!({"url": web.url}))), json!([[302, ""]]));
    for (name, host) in [("plain", "127.0.0.1"), ("named", "localhost"), ("mapped", "[::ffff:127.0.0.1]")] {
        refusal(&world, name, get(json!({"url": forbidden.url.replace("127.0.0.1", host)})), "Denied");
    }
    refusal(&world, "proxied", get(json!({"url": forbidden.url, "proxy": web.url})), "Denied");
    refusal(&world, "proxy", get(json!({"url": web.url, "proxy": forbidden.url})), "Denied");
    refusal(&world, "host", json!([["http", {"url": web.url}, "/", "Host", "other"]]), "InvalidRequest");
    refusal(&world, "split", json!([["http", {"url": web.url}, "/", "a", "b\r\nc: d"]]), "InvalidRequest");
    refusal(&world, "path", json!([["http", {"url": web.url}, "@127.0.0.1:1/"]]), "InvalidRequest");
    assert_eq!(forbidden.seen().len(), 0);
}

#[test]
fn g8_g10_the_host_fills_in_credentials_and_masks_them() {
    let world = World::probe(&[&LOOPBACK[..], &["--grant", "secret-values"]].concat());
    let web = Web::start(false, |request| (200, String::new(), request.header("authorization").unwrap().into()));
    world.secret(
        "s",
        "qqqq0",
        json!({"token": "\u{feff}canary-token\r\n", "username": "u", "password": "p", "tls.key": "k", "project": "a"}),
    );
    let server = |key: &str| json!({"url": web.url, "secret": "s", "header": ["Authorization", "PVEAPIToken=", key]});
    assert_eq!(results(&world, "header", get(server("token"))), json!([[200, "PVEAPIToken=[redacted]"]]));
    results(&world, "basic", get(json!({"url": web.url, "secret": "s", "basic": true})));
    let sent: Vec<_> = web.seen().iter().map(|request| request.header("authorization").unwrap().to_owned()).collect();
    assert_eq!((&*sent[0], &**sent.last().unwrap()), ("PVEAPIToken=canary-token", "Basic dTpw"));

    refusal(&world, "sent", get(server("tls.key")), "Denied");
    refusal(&world, "read", json!([["secret", "s", "tls.key"]]), "Denied");
    let keys = json!({"token": "", "username": "", "password": "", "tls.key": "", "project": "a"});
    assert_eq!(results(&world, "described", json!([["describe", "s"]])), json!([keys]));
    assert!(!world.shown(&[ENTRY]).contains("canary"));
}

#[test]
fn g9_a_shared_secret_serves_listed_namespaces_and_its_own_server_alone() {
    let (own, other) = (hello(false), hello(false));
    let world = World::probe(
        &[&LOOPBACK[..], &["--grant", "secret-values", "--grant", "shared-secret:s in elsewhere"]].concat(),
    );
    world.plugins.create("Secret", "s", json!({"stringData": {"server": own.url, "token": "canary-token"}}));
    let server = |web: &Web| json!({"url": web.url, "secret": "shared/s", "header": ["x-token", "", "token"]});
    let grant = format!("shared-secret:s in {}", world.namespace);
    assert_mentions(&refusal(&world, "own", get(server(&own)), "Denied"), &[&grant]);
    world.configure("qqqq0", json!({"grants": format!("{grant}\nhttp://127.0.0.1:*\nsecret-values")}));
    world.ready(ENTRY, "own");
    assert_mentions(&refusal(&world, "other", get(server(&other)), "Denied"), &["its own server"]);
    let mut proxied = server(&own);
    proxied["proxy"] = other.url.clone().into();
    assert_mentions(&refusal(&world, "proxied", get(proxied), "Denied"), &["its own server and proxy"]);
    let carried = json!([["secret", "shared/s", "token"], ["http", {"url": other.url}, "/"]]);
    assert_mentions(&refusal(&world, "carried", carried, "Denied"), &[&own.url]);
    assert_eq!(other.seen().len(), 0);
}

#[test]
fn a_certificate_needs_an_authority_or_a_pin() {
    let (world, web, impostor) = (World::probe(&LOOPBACK), hello(true), hello(true));
    assert_mentions(&refusal(&world, "unknown", get(json!({"url": web.url})), "CertificateRefused"), &["ca.crt"]);
    world.secret("authority", "qqqq0", json!({"ca.crt": web.authority}));
    results(&world, "authority", get(json!({"url": web.url, "secret": "authority"})));
    refusal(&world, "foreign", get(json!({"url": impostor.url, "secret": "authority"})), "CertificateRefused");

    world.secret("pin", "qqqq0", json!({}));
    results(&world, "first", get(json!({"url": web.url, "secret": "pin", "firstUse": true, "identity": true})));
    assert_mentions(&world.secret_value("pin", "tls.key"), &["PRIVATE KEY"]);
    let message = refusal(
        &world,
        "second",
        get(json!({"url": impostor.url, "secret": "pin", "firstUse": true})),
        "CertificateChanged",
    );
    assert_mentions(&message, &[&world.secret_value("pin", "server-fingerprint")]);
    assert_eq!(impostor.seen().len(), 0);
}

#[test]
fn a_proxy_forwards_or_tunnels_and_keeps_its_login_to_itself() {
    let (world, proxy, web) = (World::probe(&LOOPBACK), hello(false), hello(true));
    world.secret("s", "qqqq0", json!({"ca.crt": web.authority, "login": "dTpw"}));
    for (name, url) in [("tunnel", &*web.url), ("forward", "http://127.0.0.1:9")] {
        let server = json!({"url": url, "proxy": proxy.url, "secret": "s", "header": ["Proxy-Authorization", "Basic ", "login"]});
        assert_eq!(results(&world, name, get(server)), json!([[200, "hello"]]));
    }
    let seen = proxy.seen();
    assert_eq!((&*seen[0].method, &*seen.last().unwrap().path), ("CONNECT", "http://127.0.0.1:9/"));
    assert!(seen.iter().all(|request| request.header("proxy-authorization") == Some("Basic dTpw")));
    assert_eq!(web.seen()[0].header("proxy-authorization"), None);
}

#[test]
fn a_short_retry_after_is_waited_out_and_a_long_one_holds_back_the_object() {
    let (world, count) = (World::probe(&LOOPBACK), AtomicU32::new(0));
    let web = Web::start(false, move |request| match &*request.path {
        "/long" => (503, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n".into(), Vec::new()),
        _ if count.fetch_add(1, Relaxed) == 0 => (429, "retry-after: 1\r\n".into(), Vec::new()),
        _ => (200, String::new(), Vec::new()),
    });
    assert_eq!(results(&world, "short", get(json!({"url": web.url}))), json!([[200, ""]]));
    assert_eq!(world.calls("reconcile", "short"), 1);
    refusal(&world, "long", json!([["http", {"url": web.url}, "/long"]]), "RateLimited");
    world.annotate(ENTRY, "long", "poke", Some(""));
    linger();
    assert_eq!(world.calls("reconcile", "long"), 1);
}

#[test]
fn g5_a_large_body_must_be_streamed_and_a_stream_has_a_limit_too() {
    let world = World::probe(&[&LOOPBACK[..], &["--limit", "messageSize=1Mi", "--limit", "streamSize=4Mi"]].concat());
    let web = Web::start(false, |request| {
        (200, String::new(), vec![b'x'; request.path[1..].parse::<usize>().unwrap() << 20])
    });
    let step = |verb: &str, path: &str| json!([[verb, {"url": web.url}, path]]);
    assert_mentions(&refusal(&world, "whole", step("http", "/3"), "LimitExceeded"), &["messageSize"]);
    assert_eq!(results(&world, "parts", step("stream", "/3")), json!([3 << 20]));
    assert_mentions(&refusal(&world, "endless", step("stream", "/5"), "LimitExceeded"), &["streamSize"]);
}

#[test]
fn a_lock_lets_one_call_through_at_a_time() {
    let (world, inside) = (World::probe(&LOOPBACK), AtomicU32::new(0));
    let web = Web::start(false, move |_| {
        let others = inside.fetch_add(1, Relaxed);
        std::thread::sleep(std::time::Duration::from_millis(300));
        inside.fetch_sub(1, Relaxed);
        (200, String::new(), others.to_string().into())
    });
    let names = ["a", "b", "c"];
    for name in names {
        world.create(ENTRY, name, script(json!([["lock", "one"], ["lock", "one"], ["http", {"url": web.url}, "/"]])));
    }
    assert!(names.iter().all(|name| world.ready(ENTRY, name)["status"]["results"][2] == json!([200, "0"])));
}

#[test]
fn a_followed_request_is_sent_once_and_its_end_causes_a_call() {
    let world = World::probe(&LOOPBACK);
    let web = Web::start(false, |_| (200, String::new(), vec![b'x'; 1 << 20]));
    assert_eq!(results(&world, "a", json!([["follow", {"url": web.url}, "/"]])), json!([8 << 10]));
    assert_eq!((web.seen().len(), world.calls("reconcile", "a")), (1, 2));
}
