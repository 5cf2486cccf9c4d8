//! From a signal to the leader, to the standby having served a new object.

use super::{median, publish, seconds, until};
use capw_tests::steps::ENTRY;
use capw_tests::{Probe, Signal, World, eventually, json};

const ROUNDS: u64 = 3;

pub fn run() {
    let world = World::empty();
    world.load(&Probe::shared(), &[]);
    let start = |name: &str, state: &str| {
        let replica = world.as_deployed(name);
        eventually(|| [state, r#""serving""#].iter().all(|part| world.log_of(name).contains(part)));
        replica
    };
    let (mut leader, mut figures, mut ratios) = (start("first", "leading"), Vec::new(), Vec::new());
    for (case, signal, goal) in [("sigterm", Signal::TERM, 2.0), ("sigkill", Signal::KILL, 20.0)] {
        let mut times = Vec::new();
        for round in 0..ROUNDS {
            let name = format!("{case}{round}");
            let standby = start(&name, "standing by");
            // At different points between two renewals.
            std::thread::sleep(std::time::Duration::from_millis(2000 + round * 700));
            times.push(seconds(|| {
                leader.signal(signal);
                until(|| !leader.is_running());
                world.create(ENTRY, &name, json!({}));
                until(|| world.get(ENTRY, &name)["status"].is_object());
            }));
            leader = standby;
        }
        let slowest = times.iter().copied().fold(0.0, f64::max);
        figures.extend([(format!("{case}_p50_s"), median(times)), (format!("{case}_max_s"), slowest)]);
        ratios.push((case, goal / slowest));
    }
    publish("failover", &figures, &ratios);
}
