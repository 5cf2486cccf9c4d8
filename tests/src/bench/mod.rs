//! Each benchmark prints its figures, and writes them to `target/bench/NAME.json`.

pub mod authors;
pub mod kind;
pub mod lxd;
pub mod sandbox;
pub mod ssh;

use capw_tests::{Value, checkout, json};
use std::time::Duration;

/// Each ratio is above 1 where capw is better than what it is held against.
fn publish(name: &str, figures: &[(&str, f64)], ratios: &[(&str, f64)]) {
    let table = |title: &str, rows: &[(&str, f64)]| -> Value {
        println!("{title}");
        rows.iter().for_each(|(name, value)| println!("  {name:<36}{value:>10.2}"));
        rows.iter().copied().collect()
    };
    let result = json!({"figures": table("figures", figures), "ratios": table("ratios", ratios)});
    let folder = checkout().join("target/bench");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{name}.json")), format!("{result:#}\n")).unwrap();
}

/// In seconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64()
}
