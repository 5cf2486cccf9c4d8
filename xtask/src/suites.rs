//! The suites and the benchmarks, and what each needs first.

use crate::build;
use crate::lab::{FOR_HOSTS, FOR_LANGUAGES, Lab, is_root};
use crate::shell::{Run, cargo, root, step};
use anyhow::Result;
use clap::ValueEnum;
use std::{fs, path::Path};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    /// Logic that needs no server
    Unit,
    /// Each rule and guarantee, through real plugins, a real API server and a real sshd
    Contract,
    /// From an empty folder to a provider that serves
    Authors,
    /// Real hosts and real clusters, under Cluster API's own controllers (needs root)
    Ssh,
    /// Real LXD and Incus, and real clusters on them (needs root)
    Lxd,
    /// Real Docker and Podman, and real clusters on Docker (needs root)
    Kind,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Benchmark {
    /// A fresh instance and its call, and the time to load a plugin
    Sandbox,
    /// A command over SSH, and how soon the end of a detached run is noticed
    Ssh,
    /// The commands that an author waits for, in each language
    Authors,
    /// From bootstrap data to a running instance, beside `lxc launch` (needs root)
    Lxd,
    /// A whole cluster, beside `kind create cluster` (needs root)
    Kind,
}

const ENGINES: &[&str] = &["node", "engine"];

impl Suite {
    /// What its hosts boot from. A suite that has none needs no root.
    fn filesystems(self, in_full: bool) -> &'static [&'static str] {
        match self {
            Self::Unit | Self::Contract | Self::Authors => &[],
            Self::Ssh => &["node"],
            Self::Lxd if in_full => &["node", "engine", "old-node"],
            Self::Lxd | Self::Kind => ENGINES,
        }
    }

    fn needs_root(self) -> bool {
        !self.filesystems(false).is_empty()
    }
}

fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("none is skipped").get_name().into()
}

fn prepare(lab: &Lab, with_hosts: bool, with_languages: bool) -> Result<()> {
    lab.check(&[if with_hosts { FOR_HOSTS } else { &[] }, if with_languages { FOR_LANGUAGES } else { &[] }].concat())?;
    build::dist(lab)?;
    build::probe(lab)?;
    lab.fetch_management()?;
    lab.fetch(&["debian"])
}

/// In a fresh lab if it has filesystems, and on this machine's loopback if not.
fn run(lab: &Lab, filesystems: &[&str], variables: &[&str], program: &Path, arguments: &[String]) -> Result<()> {
    if filesystems.is_empty() {
        return lab.command("env").envs(build::wasm_compiler(lab)?).args(variables).arg(program).args(arguments).run();
    }
    lab.up(filesystems)?;
    let result = lab.exec("env").args(variables).arg(program).args(arguments).run();
    lab.down().and(result)
}

pub fn test(lab: &Lab, only: Option<Suite>, arguments: &[String]) -> Result<()> {
    let mut suites = only.map_or(Suite::value_variants().to_vec(), |suite| vec![suite]);
    let skips_lab = only.is_none() && !is_root();
    suites.retain(|&suite| !(skips_lab && suite.needs_root()));
    if only != Some(Suite::Unit) {
        prepare(lab, suites.iter().any(|suite| suite.needs_root()), only == Some(Suite::Authors))?;
    }
    for suite in suites {
        step(&format!("suite {}", name(suite)));
        if suite == Suite::Unit {
            build::unit_tests().arg("--").args(arguments).run()?;
            cargo("test --locked --package capw-sdk --package capw-plugin-kind --").args(arguments).run()?;
            continue;
        }
        // The tests mostly wait, so more of them run at once than there are cores.
        let threads = if suite == Suite::Contract { "RUST_TEST_THREADS=4" } else { "RUST_TEST_THREADS=3" };
        let form = if only.is_some() { "CAPW_FORM=full" } else { "CAPW_FORM=short" };
        run(lab, suite.filesystems(only.is_some()), &[form, threads], &build::suite(&name(suite))?, arguments)?;
    }
    if skips_lab {
        eprintln!("notice: the suites that boot hosts need root, and were skipped");
    }
    Ok(())
}

/// Runs the conformance kit on a bundled plugin against its real backend, and keeps the recording.
pub fn record(lab: &Lab, plugin: Suite) -> Result<()> {
    let name = name(plugin);
    anyhow::ensure!(plugin.needs_root(), "{name} is not a bundled plugin");
    prepare(lab, true, false)?;
    run(lab, plugin.filesystems(false), &["CAPW_FORM=full"], &build::suite(&name)?, &["it_conforms".into()])?;
    fs::copy(root().join(format!("target/{name}.recording")), build::recording(&name))?;
    build::dist(lab)
}

pub fn bench(lab: &Lab, only: Option<Benchmark>) -> Result<()> {
    let benchmarks = only.map_or(Benchmark::value_variants().to_vec(), |benchmark| vec![benchmark]);
    let has_hosts = |benchmark: &Benchmark| matches!(benchmark, Benchmark::Lxd | Benchmark::Kind);
    prepare(lab, benchmarks.iter().any(has_hosts), benchmarks.contains(&Benchmark::Authors))?;
    for benchmark in benchmarks {
        step(&format!("benchmark {}", name(benchmark)));
        let filesystems = if has_hosts(&benchmark) { ENGINES } else { &[] };
        run(lab, filesystems, &[], &build::driver(), &["bench".into(), name(benchmark)])?;
    }
    Ok(())
}

pub fn light_demo(lab: &Lab) -> Result<()> {
    lab.check(&[])?;
    lab.say_how_long(1);
    build::dist(lab)?;
    lab.fetch_management()?;
    run(lab, &[], &[], &build::driver(), &["demo".into()])
}
