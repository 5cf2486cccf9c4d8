//! SSH as a user waits for it: from an edit or a run's end, to the object's status.

use super::{join, percentile, publish};
use capw_tests::{Sshd, World, json, keygen};
use std::time::{Duration, Instant};

const ENTRY: &str = "Qqqq0Entry";
const ROUNDS: usize = 20;
const NOTICE_GOAL: f64 = 1.0;
const DISTANCE_GOAL: f64 = 1.0;

pub fn run() {
    let world = World::probe(&["--grant", "ssh://127.0.0.1:*"]);
    world.secret("key", "qqqq0", json!({"ssh-privatekey": keygen(&world.dir.join("id"), "-t ed25519", "")}));
    let server = Sshd::new(&world.dir.join("id.pub"), "");
    let timed = |name: &str, begin: &dyn Fn()| {
        let start = Instant::now();
        begin();
        world.ready(ENTRY, name);
        start.elapsed()
    };
    let step = |name: &str, step| timed(name, &|| drop(world.create(ENTRY, name, json!({"spec": {"steps": [step]}}))));

    // The API server holds back the first write of a new kind.
    step("first", json!(["state"]));
    let login = step("login", json!(["exec", server.access(), "true"]));
    let (mut commands, mut uploads, mut notices) = (Vec::new(), Vec::new(), Vec::<Duration>::new());
    for round in 0..ROUNDS {
        commands.push(step(&format!("exec{round}"), json!(["exec", server.access(), "true"])));
        let upload = json!(["upload", server.access(), server.home().join("file"), "0123456789", 1_000_000]);
        uploads.push(step(&format!("upload{round}"), upload));

        let name = format!("run{round}");
        let start = json!(["start", server.access(), name, format!("until [ -e ~/{name} ]; do sleep 0.01; done")]);
        world.create(ENTRY, &name, json!({"spec": {"steps": [start]}}));
        world.says(ENTRY, &name, "Running");
        std::thread::sleep(Duration::from_millis(300));
        notices.push(timed(&name, &|| server.touch(&name)));
    }
    let slowest = percentile(&mut notices, 100);
    let figures = [
        ("login_and_command_ms", login.as_secs_f64() * 1e3),
        ("command_p50_ms", percentile(&mut commands, 50) * 1e3),
        ("upload_10mb_p50_ms", percentile(&mut uploads, 50) * 1e3),
        ("run_end_noticed_p50_ms", percentile(&mut notices, 50) * 1e3),
        ("run_end_noticed_max_ms", slowest * 1e3),
    ];
    drop(world);
    let join = join::measure();
    let of_join = [
        ("join_s", join.ours),
        ("join_local_script_s", join.local),
        ("join_added_by_50ms_rtt_s", join.added_by_distance),
    ];
    let ratios = [
        ("run_end_noticed", NOTICE_GOAL / slowest),
        ("join", join.local / join.ours),
        ("distance", DISTANCE_GOAL / join.added_by_distance),
    ];
    publish("ssh", &[&figures[..], &of_join].concat(), &ratios);
}
