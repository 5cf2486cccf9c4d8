use crate::*;
use base64::prelude::{BASE64_STANDARD, Engine};

const PLUGIN: &str = "ProviderPlugin";

fn serving() -> (World, Probe) {
    let (world, probe) = (World::started(), Probe::unique());
    world.load(&probe, &[]);
    world.ready(PLUGIN, &probe.name);
    (world, probe)
}

fn store(world: &World, name: &str, component: &[u8]) {
    world.plugins.patch(
        "ConfigMap",
        name,
        json!({"binaryData": {"plugin.wasm.gz": BASE64_STANDARD.encode(component)}}),
    );
}

#[track_caller]
fn greeting(world: &World, probe: &Probe, name: &str) -> Value {
    world.create(&probe.kind("Entry"), name, script(json!([["setting"]])));
    world.ready(&probe.kind("Entry"), name)["status"]["results"][0].take()
}

#[test]
fn g1_g3_a_plugin_is_added_upgraded_and_removed_with_no_restart_beside_another() {
    let (mut world, probe) = serving();
    let (name, kind) = (&probe.name, &probe.kind("Entry"));
    let digest = world.get(PLUGIN, name)["status"]["shortDigest"].as_str().unwrap().to_owned();
    let table = world.kubectl(&format!("get providerplugins {name}")).text();
    assert_mentions(&table, &["VERSION", env!("CARGO_PKG_VERSION"), &digest, kind, "True"]);
    world.load(&Probe::shared(), &[]);
    world.await_kind(ENTRY);
    results(&world, "neighbour", json!([]));
    assert_eq!(greeting(&world, &probe, "a"), "hello");

    // This one is stored plain, where the last was compressed.
    store(&world, name, &probe.replacing("hello", "howdy").wasm);
    world.until(kind, "a", |it| it["status"]["results"][0] == "howdy");
    world.configure(name, json!({"setting.greeting": "hi"}));
    world.load(&probe, &[]);
    world.until(PLUGIN, name, |it| it["status"]["shortDigest"] == digest);
    assert_eq!(greeting(&world, &probe, "b"), "hi");

    world.plugins.delete("ConfigMap", name);
    world.gone(PLUGIN, name);
    world.delete(kind, "a");
    linger();
    assert_eq!((world.list(kind).len(), world.calls("delete", "a")), (2, 0));
    world.load(&probe, &[]);
    world.gone(kind, "a");
    assert_eq!(world.calls("reconcile", "neighbour"), 1);
    assert!(world.host.as_mut().unwrap().is_running());
}

#[test]
fn g2_a_bad_upgrade_leaves_the_last_good_version_serving_under_the_present_grants() {
    let (mut world, probe) = serving();
    let (name, kind) = (&probe.name, &probe.kind("Entry"));
    world.configure(name, json!({"grants": "secret-values"}));
    world.secret("s", name, json!({"k": "v"}));
    world.create(kind, "reader", script(json!([["secret", "s", "k"]])));
    world.ready(kind, "reader");

    store(&world, name, &probe.wasm[..probe.wasm.len() / 2]);
    assert_mentions(&world.says(PLUGIN, name, "InvalidComponent"), &["does not compile", "is still serving"]);
    assert_eq!(greeting(&world, &probe, "a"), "hello");
    world.start();
    assert_eq!(greeting(&world, &probe, "b"), "hello");
    world.configure(name, json!({"grants": ""}));
    world.says(kind, "reader", "Denied");

    world.load(&probe, &[]);
    world.ready(PLUGIN, name);
}

#[test]
fn a_config_map_of_garbage_says_so_and_recovers() {
    let (world, probe) = (World::started(), Probe::unique());
    let (name, labels) = (&probe.name, json!({"capw.cluster.x-k8s.io/plugin": "true"}));
    let says = |cause: &str| {
        let has = |plugin: &Value| condition(plugin, "Ready")["message"].as_str().is_some_and(|it| it.contains(cause));
        world.until(PLUGIN, name, has);
        assert_mentions(&world.says(PLUGIN, name, "InvalidComponent"), &["capw plugin pack"]);
    };
    world.plugins.create("ConfigMap", name, json!({"metadata": {"labels": labels}, "data": {"kinds": "None"}}));
    says("one entry in binaryData");
    for (garbage, cause) in [
        (&b"garbage"[..], "not WebAssembly"),
        (b"\x1f\x8bgarbage", "gzip data is damaged"),
        (b"\0asm\x01\0\0\0", "core WebAssembly module"),
        (b"\0asm\x0d\0\x01\0", "no capw plugin"),
        (&Probe::shared().wasm, "holds the plugin qqqq0"),
    ] {
        store(&world, name, garbage);
        says(cause);
    }
    world.load(&probe, &[]);
    world.ready(PLUGIN, name);
}

#[test]
fn a_misspelt_grant_setting_or_limit_is_named_and_the_rest_serves() {
    let (world, probe) = serving();
    world
        .configure(&probe.name, json!({"grants": "shh://a", "setting.greting": "x", "limit.memory": "1", "grant": ""}));
    let message = world.says(PLUGIN, &probe.name, "InvalidConfig");
    assert_mentions(&message, &["shh://a", "greting", "limit memory", "the key grant "]);
    assert_eq!(greeting(&world, &probe, "a"), "hello");
}

#[test]
fn g3_an_upgrade_that_would_prune_a_field_waits_for_consent() {
    let (world, probe) = serving();
    let kind = &probe.kind("Entry");
    world.create(kind, "a", json!({"spec": {"fieldAAAA": "kept"}}));
    world.load(&probe.replacing("fieldAAAA", "fieldBBBB"), &[]);
    let message = world.says(PLUGIN, &probe.name, "WouldPrune");
    assert_mentions(&message, &["spec.fieldAAAA", "is still serving"]);
    assert_eq!(world.ready(kind, "a")["spec"]["fieldAAAA"], "kept");

    let (key, digest) = message.split('`').nth(1).unwrap().split_once(": ").unwrap();
    world.configure(&probe.name, json!({key: digest}));
    assert_eq!(world.ready(PLUGIN, &probe.name)["status"]["digest"], digest);
}

#[test]
fn g3_objects_and_manifests_of_an_earlier_api_version_keep_working() {
    let (world, probe) = serving();
    assert_eq!(greeting(&world, &probe, "a"), "hello");
    world.load(&probe.replacing("v1alpha70000000007", "v1alpha80000000008").replacing("hello", "howdy"), &[]);
    world.until(&probe.kind("Entry"), "a", |it| it["status"]["results"][0] == "howdy");
    assert_eq!(greeting(&world, &probe, "b"), "howdy");
    assert_eq!(
        crd(&world, &probe.kind("Machines"))["metadata"]["labels"]["cluster.x-k8s.io/v1beta2"],
        "v1alpha80000000008"
    );
}

#[test]
fn g4_a_kind_is_served_only_while_it_is_granted() {
    let (world, probe) = serving();
    let kind = &probe.kind("Entry");
    world.plugins.patch("ConfigMap", &probe.name, json!({"data": {"kinds": probe.kind("Cluster")}}));
    assert_mentions(&world.says(PLUGIN, &probe.name, "KindNotGranted"), &[kind]);
    world.create(kind, "a", json!({}));
    linger();
    assert_eq!(world.get(kind, "a")["status"], Value::Null);
}

#[test]
fn g4_a_kind_of_another_plugin_or_provider_is_never_taken() {
    let (world, probe) = serving();
    let rival = Probe::unique().name;
    world.load(&Probe { name: rival.clone(), ..probe.replacing(&probe.name, &rival) }, &[]);
    assert_mentions(&world.says(PLUGIN, &rival, "KindTaken"), &[&format!("belongs to plugin {}", probe.name)]);
    assert_eq!(greeting(&world, &probe, "a"), "hello");
    assert_eq!(world.calls("reconcile", "a"), 1);

    let name = crd(&world, &probe.kind("Clusters"))["metadata"]["name"].as_str().unwrap().to_owned();
    world.patch(
        "CustomResourceDefinition",
        &name,
        json!({"metadata": {"labels": {"capw.cluster.x-k8s.io/owner": null}}}),
    );
    world.configure(&probe.name, json!({}));
    assert_mentions(&world.says(PLUGIN, &probe.name, "KindTaken"), &["belongs to another provider"]);
}

#[test]
fn g7_g9_plugins_come_only_from_the_plugin_namespace_where_nothing_is_reconciled() {
    let (mut world, probe) = serving();
    world.start_with(&[]);
    let (kind, stray) = (&probe.kind("Entry"), Probe::unique().name);
    let labels = json!({"capw.cluster.x-k8s.io/plugin": "true"});
    world.create("ConfigMap", &stray, json!({"metadata": {"labels": labels}}));
    world.plugins.create(kind, "inside", json!({}));
    assert_eq!(greeting(&world, &probe, "outside"), "hello");
    linger();
    assert!(world.plugins.get(kind, "inside")["status"].is_null() && world.get(PLUGIN, &stray).is_null());
}

#[test]
fn g1_more_watches_than_one_connection_allows_hold_up_nothing() {
    let (world, mut watches) = (World::empty(), Vec::new());
    for _ in 0..250 {
        let (client, scope) =
            (world.client.clone(), capw::api::Scope { namespace: Some(world.namespace.clone()), labels: None });
        let (sender, listed) = std::sync::mpsc::channel();
        let watch = async move {
            capw::api::watch_metadata(&client, &capw::api::Resource::secrets(), &scope, |_| _ = sender.send(())).await
        };
        watches.push(Api::block_on(async { tokio::spawn(watch).abort_handle() }));
        listed.recv_timeout(PATIENCE).unwrap();
    }
    assert_eq!(world.create("ConfigMap", "a", json!({}))["kind"], "ConfigMap");
    watches.iter().for_each(|it| it.abort());
}
