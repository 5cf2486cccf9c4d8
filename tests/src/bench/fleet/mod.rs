//! capw beside a native Go provider, on the same work. A figure's name is `CASE.PROVIDER.MEASURE`.

mod arena;
mod idle;

use super::stage::{self, bare_plane};
use super::{Figures, median, publish};
use arena::{Arena, Provider};
use capw_tests::Plane;
use std::time::Duration;

const ALL: [(Provider, &str); 3] = [(Provider::Capw, "capw"), (Provider::Go, "go"), (Provider::GoTuned, "go_tuned")];
const SLOW: Duration = Duration::from_secs(2);
const STEADY: usize = 300;

/// Each ratio: its name, and the figures above and below the line.
const RATIOS: [(&str, &str, &str); 14] = [
    ("cpu", "10000.go.cpu_ms", "10000.capw.cpu_ms"),
    ("cpu_tuned", "10000.go_tuned.cpu_ms", "10000.capw.cpu_ms"),
    ("cpu_1000", "1000.go.cpu_ms", "1000.capw.cpu_ms"),
    ("memory", "10000.go.peak_mib", "10000.capw.peak_mib"),
    ("memory_1000", "1000.go.peak_mib", "1000.capw.peak_mib"),
    ("idle", "idle.go.mib", "idle.capw.mib"),
    ("writes", "1000.go.writes", "1000.capw.writes"),
    ("throughput", "1000.capw.per_second", "1000.go.per_second"),
    ("latency", "steady.go.p50_ms", "steady.capw.p50_ms"),
    ("latency_p99", "steady.go.p99_ms", "steady.capw.p99_ms"),
    ("restart", "10000.go.restart_s", "10000.capw.restart_s"),
    ("cpu_a_machine_tenfold", "1000.capw.cpu_ms", "10000.capw.cpu_ms"),
    ("cpu_under_core", "core.go.cpu_ms", "core.capw.cpu_ms"),
    ("throughput_under_core", "core.capw.per_second", "core.go.per_second"),
];

/// The median of alternating rounds.
fn contest(case: &str, providers: usize, rounds: usize, run: impl Fn(Provider) -> Figures) -> Figures {
    let shown = |&(provider, name): &(Provider, &str)| {
        let figures = run(provider);
        println!("{case}, {name}: {figures:.2?}");
        figures
    };
    let results: Vec<Vec<Figures>> = (0..rounds).map(|_| ALL[..providers].iter().map(shown).collect()).collect();
    let mut figures = Figures::new();
    for (provider, measures) in results[0].iter().enumerate() {
        for (measure, (name, _)) in measures.iter().enumerate() {
            figures.push((
                format!("{case}.{}.{name}", ALL[provider].1),
                median(results.iter().map(|round| round[provider][measure].1)),
            ));
        }
    }
    figures
}

fn measure(case: &str) -> Figures {
    let (size, delay) = case.strip_suffix("_slow").map_or((case, Duration::ZERO), |size| (size, SLOW));
    let rounds = if delay.is_zero() { 3 } else { 1 };
    match size {
        "idle" => idle::measure(),
        "steady" => contest(case, 2, rounds, |it| Arena::new(bare_plane(), delay).steady(it, STEADY, delay)),
        "core" => contest(case, 2, 1, |it| Arena::new(Plane::shared(), delay).under_core(it, 1000)),
        _ => {
            let (count, arena) = (size.parse().expect("no such case"), Arena::new(bare_plane(), delay));
            let machines = stage::machines(&arena.world, "FleetMachine", count, true);
            let (providers, rounds) = (if delay.is_zero() { 3 } else { 2 }, if count > 1000 { 1 } else { rounds });
            contest(case, providers, rounds, |it| arena.life(it, &machines))
        }
    }
}

pub fn run() {
    // The last two leave many CRDs and more processes behind.
    let cases = std::env::var("CAPW_FLEET")
        .unwrap_or("10 1000 steady 10_slow 1000_slow steady_slow 10000 10000_slow idle core".into());
    let figures: Figures = cases.split(' ').flat_map(measure).collect();
    let figure = |name: &str| figures.iter().find(|it| it.0 == name).map(|it| it.1);
    let ratios: Vec<_> =
        RATIOS.iter().filter_map(|(name, above, below)| Some((name, figure(above)? / figure(below)?))).collect();
    publish("fleet", &figures, &ratios);
}
