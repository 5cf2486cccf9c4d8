//! The suites and the benchmarks, and what each needs first.

use crate::build::{self, Profile};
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
    /// Plugins that misbehave, each contained and reported
    Sandbox,
    /// From an empty folder to a provider that serves
    Authors,
    /// Real hosts and real clusters, under Cluster API's own controllers (needs root)
    Ssh,
    /// Real LXD and Incus, and real clusters on them (needs root)
    Lxd,
    /// Real Docker and Podman, and real clusters on Docker (needs root)
    Kind,
    /// From bare hosts and KubeKey's config to real clusters (needs root)
    Kubekey,
    /// Real Ansible, in Jobs and on a control node (needs root)
    Ansible,
    /// The real image and manifests, through clusterctl and kustomize (needs root)
    Deploy,
    /// Live clusters between two management planes (needs root)
    Move,
    /// Kills, restarts, cuts and stalls, with all four providers at work (needs root)
    Chaos,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Benchmark {
    /// A fresh instance and its call, and the time to load a plugin
    Sandbox,
    /// How soon a standby takes over
    Failover,
    /// CPU, memory, writes and speed, beside a native Go provider
    Fleet,
    /// Imports, claims, bootstraps and loads at their largest
    Scale,
    /// A command over SSH, and a bare host's join beside a local script (needs root)
    Ssh,
    /// The commands that an author waits for, in each language
    Authors,
    /// From bootstrap data to a running instance, beside `lxc launch` (needs root)
    Lxd,
    /// A whole cluster, beside `kind create cluster` (needs root)
    Kind,
    /// A run, beside the same playbook by hand (needs root)
    Ansible,
}

impl Benchmark {
    fn filesystems(self) -> &'static [&'static str] {
        match self {
            Self::Sandbox | Self::Failover | Self::Fleet | Self::Scale | Self::Authors => &[],
            Self::Ssh => &["node", "bare"],
            Self::Lxd | Self::Kind => ENGINES,
            Self::Ansible => &["node", "runner"],
        }
    }
}

const ENGINES: &[&str] = &["node", "engine"];

impl Suite {
    /// What its hosts boot from. A suite that has none needs no root.
    fn filesystems(self, in_full: bool) -> &'static [&'static str] {
        match self {
            Self::Unit | Self::Contract | Self::Sandbox | Self::Authors => &[],
            Self::Ssh | Self::Deploy => &["node"],
            Self::Kubekey if in_full => &["node", "engine", "old-node", "bare"],
            Self::Kubekey => &["node", "bare"],
            Self::Ansible if in_full => &["node", "engine", "old-node", "runner"],
            Self::Ansible => &["node", "runner"],
            Self::Chaos => &["node", "engine", "runner"],
            Self::Lxd if in_full => &["node", "engine", "old-node"],
            Self::Lxd | Self::Kind | Self::Move => ENGINES,
        }
    }

    fn needs_root(self) -> bool {
        !self.filesystems(false).is_empty()
    }
}

fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("none is skipped").get_name().into()
}

fn prepare(lab: &Lab, profile: Profile, with_hosts: bool, with_languages: bool) -> Result<()> {
    lab.check(&[if with_hosts { FOR_HOSTS } else { &[] }, if with_languages { FOR_LANGUAGES } else { &[] }].concat())?;
    build::dist(lab, profile)?;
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
        prepare(lab, Profile::Quick, suites.iter().any(|suite| suite.needs_root()), only == Some(Suite::Authors))?;
    }
    for suite in suites {
        step(&format!("suite {}", name(suite)));
        if suite == Suite::Unit {
            build::unit_tests().arg("--").args(arguments).run()?;
            cargo("test --locked --package capw-sdk --package capw-plugin-kind --package capw-plugin-ssh --package capw-plugin-ansible --").args(arguments).run()?;
            continue;
        }
        // The tests mostly wait, so more of them run at once than there are cores.
        let threads = if matches!(suite, Suite::Contract | Suite::Sandbox) {
            "RUST_TEST_THREADS=4"
        } else {
            "RUST_TEST_THREADS=3"
        };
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
    anyhow::ensure!(build::recording(&name).exists(), "{name} is not a plugin that has a recording");
    prepare(lab, Profile::Quick, true, false)?;
    run(lab, plugin.filesystems(false), &["CAPW_FORM=full"], &build::suite(&name)?, &["it_conforms".into()])?;
    fs::copy(root().join(format!("target/{name}.recording")), build::recording(&name))?;
    build::dist(lab, Profile::Quick)
}

pub fn bench(lab: &Lab, only: Option<Benchmark>) -> Result<()> {
    let benchmarks = only.map_or(Benchmark::value_variants().to_vec(), |benchmark| vec![benchmark]);
    let has_hosts = |benchmark: &Benchmark| !benchmark.filesystems().is_empty();
    prepare(lab, Profile::Shipped, benchmarks.iter().any(has_hosts), benchmarks.contains(&Benchmark::Authors))?;
    build::with_driver()?;
    for benchmark in benchmarks {
        step(&format!("benchmark {}", name(benchmark)));
        if benchmark == Benchmark::Fleet {
            lab.fetch(&["baseline"])?;
            build::plugin(lab, "fleet", &root().join("target/fleet.wasm"))?;
        }
        run(lab, benchmark.filesystems(), &[], &build::driver(), &["bench".into(), name(benchmark)])?;
    }
    Ok(())
}

pub fn light_demo(lab: &Lab) -> Result<()> {
    lab.check(&[])?;
    lab.say_how_long(1);
    build::dist(lab, Profile::Quick)?;
    lab.fetch_management()?;
    run(lab, &[], &[], &build::driver(), &["demo".into()])
}
