use crate::*;

#[test]
fn g5_a_plugin_that_misbehaves_fails_its_own_call_and_nothing_else() {
    let mut world = World::probe(&["--limit", "cpuTime=1s", "--limit", "messageSize=1Mi"]);
    let cases = [
        (json!(["spin"]), "LimitExceeded", "cpuTime"),
        (json!(["allocate", 100]), "LimitExceeded", "memory"),
        (json!(["flood", 1001]), "LimitExceeded", "hostCalls"),
        (json!(["big-result", 2048]), "LimitExceeded", "messageSize"),
        (json!(["big-result", 100]), "InvalidReport", "64 KiB"),
        (json!(["bad-status"]), "InvalidReport", "status.short"),
        (json!(["recurse"]), "PluginCrashed", "the plugin crashed"),
        (json!(["panic", "out of luck"]), "PluginCrashed", "out of luck"),
    ];
    for (index, (step, reason, cause)) in cases.into_iter().enumerate() {
        let name = format!("bad{index}");
        assert_mentions(&refusal(&world, &name, json!([step]), reason), &[cause]);
        assert_eq!(results(&world, &format!("good{index}"), json!([["allocate", 1]])), json!([1 << 20]));
        world.patch(ENTRY, &name, script(json!([])));
        world.ready(ENTRY, &name);
    }
    assert!(world.host.as_mut().unwrap().is_running());
}

#[test]
fn g5_a_flood_of_log_lines_is_cut() {
    let world = World::probe(&[]);
    results(&world, "a", json!([["log", 10_000, "noise"]]));
    assert_eq!(world.calls("noise", "a"), 99);
}

#[test]
fn g5_a_blocked_call_ends_at_its_wall_time_and_holds_only_its_own_plugins_slot() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    let grant = format!("ssh://127.0.0.1:{port}");
    let world = World::probe(&["--grant", &grant, "--limit", "wallTime=8s", "--limit", "concurrency=1"]);
    let neighbour = Probe::unique();
    world.load(&neighbour, &[]);
    world.ready("ProviderPlugin", &neighbour.name);
    world.secret("key", "qqqq0", json!({"password": "unused"}));
    let target = json!({"address": "127.0.0.1", "port": port, "user": "a", "secretRef": {"name": "key"}});
    world.create(ENTRY, "blocked", script(json!([["exec", target, "true"]])));
    let _connection = silent.accept().unwrap();

    world.create(ENTRY, "queued", json!({}));
    world.create(&neighbour.kind("Entry"), "free", json!({}));
    world.ready(&neighbour.kind("Entry"), "free");
    assert_eq!(world.calls("reconcile", "queued"), 0);
    assert_mentions(&world.says(ENTRY, "blocked", "LimitExceeded"), &["wallTime"]);
    world.ready(ENTRY, "queued");
}
