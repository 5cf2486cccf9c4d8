use crate::*;

#[test]
fn g7_a_plugin_sees_its_own_kinds_in_one_namespace() {
    let (mut world, other) = (World::started(), World::empty());
    let probe = Probe::unique();
    let kind = &probe.kind("Entry");
    world.start_with(&[]);
    world.load(&probe, &[]);
    world.ready("ProviderPlugin", &probe.name);
    other.create(kind, "theirs", json!({}));
    other.ready(kind, "theirs");
    world.create(kind, "ours", script(json!([["list"], ["get", "theirs"]])));
    assert_eq!(world.ready(kind, "ours")["status"]["results"], json!([["ours"], false]));

    // What a call has read wakes it.
    world.create(kind, "theirs", json!({}));
    world.until(kind, "ours", |it| it["status"]["results"] == json!([["ours", "theirs"], true]));
    let outside = format!("../../{}/x/theirs", other.namespace);
    for (step, reason) in [(json!(["get", outside]), "InvalidRequest"), (json!(["get-foreign", "m"]), "Denied")] {
        world.patch(kind, "ours", script(json!([step])));
        world.says(kind, "ours", reason);
    }
}

#[test]
fn g7_other_kinds_are_read_only_by_grant_and_secrets_never() {
    let world = World::probe(&["--grant", "read:machines.cluster.x-k8s.io"]);
    let (role, binding) = ("create role reader --verb get --resource configmaps", "create rolebinding reader");
    world.kubectl(role).text();
    world.kubectl(&format!("{binding} --role reader --serviceaccount capw-system:capw")).text();
    world.create("ConfigMap", "facts", json!({"data": {"a": "b"}}));
    let message = refusal(&world, "a", json!([["read", "v1", "configmaps", "facts"]]), "Denied");
    let unasked = json!([["read", "cluster.x-k8s.io/v1beta2", "machines", "m"]]);
    assert_mentions(&refusal(&world, "b", unasked, "Denied"), &["does not ask"]);
    refusal(&world, "c", json!([["read", "v1", "secrets", "any"]]), "Denied");

    world.configure("qqqq0", json!({"grants": message.split('`').nth(1).unwrap()}));
    assert_eq!(world.ready(ENTRY, "a")["status"]["results"], json!([{"a": "b"}]));
}

#[test]
fn g8_a_secret_needs_its_owners_label_and_its_value_a_grant() {
    let world = World::probe(&[]);
    assert_mentions(&refusal(&world, "a", json!([["secret", "s", "k"]]), "Denied"), &["secret-values"]);
    world.configure("qqqq0", json!({"grants": "secret-values"}));
    world.says(ENTRY, "a", "SecretMissing");
    world.secret("s", "another", json!({"k": "12345"}));
    let message = world.says(ENTRY, "a", "SecretNotLabelled");

    let command = message.split('`').nth(1).unwrap().strip_prefix("kubectl ").unwrap();
    world.kubectl(command).text();
    assert_eq!(world.ready(ENTRY, "a")["status"]["results"], json!([5]));
    // F03: a move leaves behind a Secret that is only named.
    assert_eq!(world.get("Secret", "s")["metadata"]["labels"]["clusterctl.cluster.x-k8s.io/move"], "");
}

#[test]
fn g8_a_machine_may_read_its_own_bootstrap_data_and_no_other_secret_of_the_cluster() {
    let world = with_cluster(&["--grant", "secret-values"]);
    world.cluster_secret("c-sa", json!({"tls.crt": "public"}));
    world.cluster_secret("sibling", json!({"value": "private"}));
    world.machine(MACHINE, "m", json!({}), "#cloud-config\n");
    for (step, reason, cause) in [
        (json!(["bootstrap-data"]), "Denied", "`bootstrap-data"),
        (json!(["secret", "m", "value"]), "Denied", "`bootstrap-data"),
        (json!(["secret", "c-sa", "tls.crt"]), "Denied", "`workload-cluster"),
        (json!(["secret", "sibling", "value"]), "SecretNotLabelled", "sibling"),
    ] {
        world.patch(MACHINE, "m", script(json!([step])));
        assert_mentions(&world.says(MACHINE, "m", reason), &[cause]);
    }
    world.configure("qqqq0", json!({"grants": "bootstrap-data"}));
    world.patch(MACHINE, "m", script(json!([["bootstrap-data"], ["bootstrap-program"]])));
    assert_eq!(world.ready(MACHINE, "m")["status"]["results"], json!([14, true]));
}

#[test]
fn g9_a_grant_holds_only_in_the_namespaces_that_it_lists() {
    let world = World::probe(&["--grant", "secret-values in elsewhere"]);
    world.secret("s", "qqqq0", json!({"k": "v"}));
    refusal(&world, "a", json!([["secret", "s", "k"]]), "Denied");
    world.configure("qqqq0", json!({"grants": format!("secret-values in elsewhere, {}", world.namespace)}));
    world.ready(ENTRY, "a");
}

#[test]
fn g10_what_a_plugin_leaks_is_redacted_everywhere() {
    let world = World::probe(&["--grant", "secret-values"]);
    world.secret("s", "qqqq0", json!({"k": "canary-5d41402a"}));
    assert_eq!(refusal(&world, "a", json!([["leak", "s", "k"]]), "Told"), "it is [redacted]");
    world.event("a", "Told");
    let shown = world.shown(&[ENTRY]);
    assert!(shown.contains("line=\"it is [redacted]\"") && !shown.contains("canary"), "{shown}");
}
