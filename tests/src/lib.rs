//! What the suites and the benchmarks share. All of it panics on failure, as a test does.

mod api;
mod author;
mod cluster;
pub mod depot;
mod docker;
mod host;
mod lxd;
mod plane;
pub mod playbooks;
mod probe;
mod process;
mod sshd;
pub mod steps;
pub mod web;
mod world;

pub use api::{Api, condition, manifest};
pub use author::{Project, Registry};
pub use docker::Docker;
pub use host::Host;
pub use lxd::Lxd;
pub use plane::Plane;
pub use probe::Probe;
pub use process::{Daemon, Run, capw, checkout, free_port, tool, tool_folder};
pub use rustix::process::Signal;
pub use serde_json::{Value, json};
pub use sshd::{Sshd, keygen};
pub use web::Web;
pub use world::World;

use std::fmt::Debug;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// Long enough for a busy machine. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `attempt` succeeds. Its last error says what was seen instead.
#[track_caller]
pub fn within<T, E: Debug>(patience: Duration, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(seen) => assert!(start.elapsed() < patience, "still after {patience:?}: {seen:?}"),
        }
        std::thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(10), Duration::from_secs(1)));
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    within(PATIENCE, || holds().then_some(()).ok_or("false"));
}

/// Gives something that must not happen the time to.
pub fn linger() {
    std::thread::sleep(Duration::from_millis(1500));
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

/// Whether a suite is to run in full, and not in the short form that keeps CI in its time.
pub fn is_full() -> bool {
    std::env::var("CAPW_FORM").is_ok_and(|form| form == "full")
}

/// One of the users' files that lie beside the checkout, if they do.
pub fn sample(name: &str) -> Option<String> {
    let found = std::fs::read_to_string(checkout().join("../shared/samples").join(name));
    found.inspect_err(|_| eprintln!("notice: the sample {name} is absent, and is skipped")).ok()
}

/// For a server that must outlast the test that first needs it: a daemon ends with the thread that starts it.
pub fn for_good<T: Send + 'static>(start: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        sender.send(start()).unwrap();
        loop {
            std::thread::park();
        }
    });
    receiver.recv().expect("a server did not start")
}

/// Two clusters at once would starve each other on a small machine.
pub fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Runs the conformance kit on a bundled plugin, against a live backend. `inventory` runs on `host`.
pub fn conforms(plugin: &str, host: &Host, inventory: &str, mut scenario: Value) {
    scenario["inventory"] = format!("lab-host exec {} sh -ec '{inventory}'", host.number).into();
    let file = Plane::lab_dir().join(format!("{plugin}.test.yaml"));
    std::fs::write(&file, scenario.to_string()).unwrap();
    let mut test = capw();
    test.args(["plugin", "test"])
        .arg(checkout().join(format!("dist/plugins/{plugin}.wasm")))
        .arg("--scenario")
        .arg(file);
    let ended = test.arg("--record").arg(checkout().join(format!("target/{plugin}.recording"))).output().unwrap();
    assert!(
        ended.status.success(),
        "{}{}",
        String::from_utf8_lossy(&ended.stdout),
        String::from_utf8_lossy(&ended.stderr)
    );
}
