//! Each benchmark prints its figures, and writes them to `target/bench/NAME.json`.

pub mod ansible;
pub mod authors;
pub mod failover;
pub mod fleet;
mod join;
pub mod kind;
pub mod lxd;
mod neighbour;
pub mod sandbox;
pub mod scale;
pub mod ssh;
mod stage;
mod usage;

use capw_tests::{Value, checkout, json};
use std::time::{Duration, Instant};

type Figures = Vec<(String, f64)>;

/// Each ratio is above 1 where capw is better than what it is held against.
fn publish(name: &str, figures: &[(impl AsRef<str>, f64)], ratios: &[(impl AsRef<str>, f64)]) {
    let result = json!({"figures": table("figures", figures), "ratios": table("ratios", ratios)});
    let folder = checkout().join("target/bench");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{name}.json")), format!("{result:#}\n")).unwrap();
}

fn table(title: &str, rows: &[(impl AsRef<str>, f64)]) -> Value {
    println!("{title}");
    rows.iter().for_each(|(name, value)| println!("  {:<48}{value:>10.3}", name.as_ref()));
    rows.iter().map(|(name, value)| (name.as_ref(), *value)).collect()
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _made = work();
    start.elapsed().as_secs_f64()
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Polls far more often than a test does.
#[track_caller]
fn until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(600), "it never came to that");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// In seconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64()
}
