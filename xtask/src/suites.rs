//! The suites and the benchmarks, and what each needs first.

use crate::build;
use crate::lab::{FOR_HOSTS, Lab, is_root};
use crate::shell::{Run, cargo, step};
use anyhow::Result;
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    /// Logic that needs no server
    Unit,
    /// Each rule and guarantee, through real plugins, a real API server and a real sshd
    Contract,
    /// Real hosts and real clusters, under Cluster API's own controllers (needs root)
    Ssh,
    /// Real LXD and Incus, and real clusters on them (needs root)
    Lxd,
}

impl Suite {
    /// The filesystems that its hosts boot from. A suite that needs none needs no root.
    fn filesystems(self, in_full: bool) -> &'static [&'static str] {
        match self {
            Self::Unit | Self::Contract => &[],
            Self::Ssh => &["node"],
            Self::Lxd if in_full => &["node", "engine", "old-node"],
            Self::Lxd => &["node", "engine"],
        }
    }

    fn needs_root(self) -> bool {
        !self.filesystems(false).is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Benchmark {
    /// A fresh instance and its call, and the time to load a plugin
    Sandbox,
    /// A command over SSH, and how soon the end of a detached run is noticed
    Ssh,
    /// From bootstrap data to a running instance, beside `lxc launch` (needs root)
    Lxd,
}

fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("none is skipped").get_name().into()
}

pub fn test(lab: &Lab, only: Option<Suite>, arguments: &[String]) -> Result<()> {
    let mut suites = only.map_or(Suite::value_variants().to_vec(), |suite| vec![suite]);
    let skips_lab = only.is_none() && !is_root();
    suites.retain(|&suite| !(skips_lab && suite.needs_root()));
    if only != Some(Suite::Unit) {
        lab.check(if suites.iter().any(|suite| suite.needs_root()) { FOR_HOSTS } else { &[] })?;
        build::dist(lab)?;
        build::probe(lab)?;
    }
    for suite in suites {
        step(&format!("suite {}", name(suite)));
        match suite {
            Suite::Unit => {
                build::unit_tests().arg("--").args(arguments).run()?;
                cargo("test --locked --package capw-sdk --doc --").args(arguments).run()?;
            }
            Suite::Contract => {
                lab.fetch_management()?;
                lab.fetch(&["sshd"])?;
                // The tests mostly wait, so more of them run at once than there are cores.
                lab.command(build::suite("contract")?).env("RUST_TEST_THREADS", "4").args(arguments).run()?;
            }
            _ => {
                let program = build::suite(&name(suite))?;
                lab.up(suite.filesystems(only.is_some()))?;
                let form = if only.is_some() { "CAPW_FORM=full" } else { "CAPW_FORM=short" };
                let result = lab.exec("env").args([form, "RUST_TEST_THREADS=3"]).arg(program).args(arguments).run();
                lab.down()?;
                result?;
            }
        }
    }
    if skips_lab {
        eprintln!("notice: the suites that boot hosts need root, and were skipped");
    }
    Ok(())
}

pub fn bench(lab: &Lab, only: Option<Benchmark>) -> Result<()> {
    lab.check(&[])?;
    build::dist(lab)?;
    build::probe(lab)?;
    lab.fetch_management()?;
    lab.fetch(&["sshd"])?;
    for benchmark in only.map_or(Benchmark::value_variants().to_vec(), |benchmark| vec![benchmark]) {
        step(&format!("benchmark {}", name(benchmark)));
        if benchmark == Benchmark::Lxd {
            lab.check(FOR_HOSTS)?;
            lab.up(&["node", "engine"])?;
            let result = lab.exec(build::driver()).args(["bench", &name(benchmark)]).run();
            lab.down().and(result)?;
        } else {
            lab.command(build::driver()).args(["bench", &name(benchmark)]).run()?;
        }
    }
    Ok(())
}
