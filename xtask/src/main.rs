//! `cargo xtask`: everything that builds, tests or demonstrates capw.

mod build;
mod lab;
mod release;
mod shell;
mod suites;

use anyhow::Result;
use build::Profile;
use clap::{Parser, Subcommand};
use lab::Lab;
use std::process::ExitCode;
use suites::{Benchmark, Suite};

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Bring up a real two-node cluster in the lab, through the ssh plugin (needs root)
    Demo {
        /// Only the management plane, with the example plugin and its toy cloud, which needs no root
        #[arg(long)]
        light: bool,
    },
    /// Run one suite in full, or every suite in its short form
    Test {
        suite: Option<Suite>,
        /// For the test binary, such as part of a test's name
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// Run one benchmark, or all, and write target/bench/NAME.json
    Bench { benchmark: Option<Benchmark> },
    /// Run the conformance kit on ssh, lxd or kind against the real backend, and keep the recording (needs root)
    Record { plugin: Suite },
    /// Lint the shell, Go, Python and JavaScript sources
    Lint,
    /// Build dist/: capw, the plugins, the image and the clusterctl repository
    Dist,
    /// Write crds/ from the bundled plugins
    Crds,
    /// Real Cluster API and real hosts, in a network namespace with no route out (needs root)
    #[command(subcommand)]
    Lab(LabTask),
}

#[derive(Subcommand)]
enum LabTask {
    /// Start a fresh lab: Cluster API, capw with no plugin, and three hosts
    Up,
    /// End everything in the lab
    Down,
    /// Run a command in the lab, with KUBECONFIG set and kubectl, clusterctl, capw and lab-host on the PATH
    Exec {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
}

fn main() -> ExitCode {
    run(Task::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(task: Task) -> Result<()> {
    let lab = Lab::locate()?;
    match task {
        Task::Demo { light: false } => lab.demo(),
        Task::Demo { light: true } => suites::light_demo(&lab),
        Task::Record { plugin } => suites::record(&lab, plugin),
        Task::Test { suite, arguments } => suites::test(&lab, suite, &arguments),
        Task::Bench { benchmark } => suites::bench(&lab, benchmark),
        Task::Lint => lab.lint(),
        Task::Dist => build::dist(&lab, Profile::Shipped),
        Task::Crds => build::dist(&lab, Profile::Quick).and_then(|()| build::write_crds()),
        Task::Lab(LabTask::Up) => lab.up_for_use(),
        Task::Lab(LabTask::Down) => lab.down(),
        Task::Lab(LabTask::Exec { command }) => Err(lab.become_command(&command)),
    }
}
