//! The conformance kit. It drives a plugin through the real sandbox and the real lifecycle, against an
//! API server in memory and the author's backend or a recording of it.
//!
//! One clean run goes through create, repeat, pause, move and delete. Then each host call that it made
//! gets three runs more: one that crashes there, one that crashes and is deleted at once, and one in
//! which the call fails. The backend's own inventory tells what was made twice, or is left behind.

mod backend;
mod recording;
mod rig;
mod scenario;
mod store;
mod tap;

pub use recording::Recording;
pub use scenario::Scenario;

use crate::registry::Loaded;
use crate::sandbox::Sandbox;
use anyhow::{Context, Result, ensure};
use backend::Backend;
use rig::Rig;
use std::sync::Arc;
use tap::{Injury, Point, Tape};

/// Past this many, more runs would only say the same.
const FINDINGS: usize = 10;

pub enum Source {
    Live(Scenario),
    Replay(Recording),
}

pub struct Verdict {
    pub runs: usize,
    pub host_calls: usize,
    /// Empty if the plugin conforms.
    pub findings: Vec<String>,
    pub recording: Recording,
}

pub async fn run(sandbox: &Arc<Sandbox>, plugin: &Loaded, source: Source) -> Result<Verdict> {
    let (_server, scenario, tape) = match source {
        Source::Live(scenario) => {
            let (server, scenario) = Backend::start(scenario).await?;
            let tape = Tape::recording(&scenario);
            (server, scenario, tape)
        }
        Source::Replay(recording) => (None, recording.scenario.clone(), Tape::replaying(recording)),
    };
    let rig = async |seed, injury| Rig::new(sandbox, plugin, &scenario, &tape, seed, injury).await;

    let mut findings = Vec::new();
    let clean = rig(0, None).await?;
    let made = clean_run(&clean).await.unwrap_or_else(|error| {
        findings.push(format!("{error:#}"));
        0
    });
    clean.sweep().await;
    let points = if findings.is_empty() { tape.take_points() } else { Vec::new() };

    let mut runs = 1;
    for (point, function) in &points {
        for injury in [Injury::Crash, Injury::CrashThenDelete, Injury::Fault] {
            if findings.len() >= FINDINGS
                || tape.has_diverged()
                || injury == Injury::CrashThenDelete && point.is_deleting
            {
                continue;
            }
            let rig = rig(runs as u64, Some((point.clone(), injury))).await?;
            if let Err(error) = injured_run(&rig, made).await {
                findings.push(format!("{}: {error:#}", describe(injury, point, function)));
                rig.sweep().await;
            }
            runs += 1;
        }
    }
    Ok(Verdict { runs, host_calls: points.len(), findings, recording: tape.finish() })
}

fn describe(injury: Injury, point: &Point, function: &str) -> String {
    let what = match injury {
        Injury::Crash => "after a crash at",
        Injury::CrashThenDelete => "deleted after a crash at",
        Injury::Fault => "after a failure of",
    };
    format!("{what} {function} in {} of {}", if point.is_deleting { "delete" } else { "reconcile" }, point.object)
}

/// Returns how many things the backend has for the scenario.
async fn clean_run(rig: &Rig<'_>) -> Result<usize> {
    rig.create().await.context("create")?;
    let made = rig.made().await?;
    let is_unchanged = async || {
        let now = rig.made().await?;
        ensure!(now == made, "it is not idempotent: the backend had {made:?}, and now has {now:?}");
        Ok(())
    };
    rig.repeat().await.and(is_unchanged().await).context("repeat")?;
    rig.pause().await.and(is_unchanged().await).context("pause")?;
    let moved = rig.relocate().await;
    is_unchanged().await.and(moved).context("move, which drops status and keeps what was committed")?;
    delete(rig).await.context("delete")?;
    Ok(made.len())
}

async fn injured_run(rig: &Rig<'_>, expected: usize) -> Result<()> {
    if rig.create().await? {
        let made = rig.made().await?;
        ensure!(
            made.len() <= expected,
            "it creates twice: the backend has {made:?}, where a clean run makes {expected}"
        );
        ensure!(
            made.len() == expected,
            "it is ready too soon: the backend has {made:?}, where a clean run makes {expected}"
        );
    }
    delete(rig).await
}

async fn delete(rig: &Rig<'_>) -> Result<()> {
    rig.delete().await?;
    let left = rig.made().await?;
    ensure!(left.is_empty(), "it leaks: the backend still has {left:?}");
    Ok(())
}
