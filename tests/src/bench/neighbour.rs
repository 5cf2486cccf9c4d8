//! How long a plugin takes from an edit to its status, while another misbehaves.

use super::stage::{bare_plane, creation, names, send_all};
use super::{Figures, percentile, until};
use capw_tests::steps::{ENTRY, script};
use capw_tests::{Probe, World, condition, eventually, json};
use std::time::{Duration, Instant};
use std::{net::TcpListener, thread::sleep};

const EDITS: usize = 300;
const HOSTILE_OBJECTS: usize = 200;

/// In milliseconds. The first is with a neighbour that has nothing to do.
pub fn p99_beside_each() -> Figures {
    let hung = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, hostile) = (format!("http://{}", hung.local_addr().unwrap()), Probe::unique());
    let cases = [
        ("idle", json!(null)),
        ("loops", json!(["spin"])),
        ("memory", json!(["allocate", 60])),
        ("stack", json!(["recurse"])),
        ("calls", json!(["flood", 100_000])),
        ("logs", json!(["log", 1_000_000, "a line"])),
        ("hung_backend", json!(["http", {"url": url}, "/"])),
    ];
    let beside = |(case, step): (&str, serde_json::Value)| {
        let world = World::on(bare_plane(), &case.replace('_', "-"));
        world.load(&Probe::shared(), &[]);
        world.load(&hostile, &["--grant", &url]);
        let _capw = world.as_deployed("capw");
        eventually(|| world.log().matches(r#""serving""#).count() == 2);
        send_all(&world, names(EDITS).map(|name| creation(&world, ENTRY, &name, json!({}))));
        let misbehaving = script(json!([["recheck", 1], step]));
        let count = if step.is_null() { 0 } else { HOSTILE_OBJECTS };
        send_all(&world, names(count).map(|name| creation(&world, &hostile.kind("Entry"), &name, misbehaving.clone())));
        sleep(Duration::from_secs(3));
        let edit = |name: String| {
            sleep(Duration::from_millis(10));
            let start = Instant::now();
            let generation = world.patch(ENTRY, &name, script(json!([["state"]])))["metadata"]["generation"].take();
            until(|| condition(&world.get(ENTRY, &name), "Ready")["observedGeneration"] == generation);
            start.elapsed()
        };
        (format!("neighbour_{case}_p99_ms"), percentile(&mut Vec::from_iter(names(EDITS).map(edit)), 99) * 1e3)
    };
    cases.map(beside).into()
}
