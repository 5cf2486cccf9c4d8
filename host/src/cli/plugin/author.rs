//! The commands that need no cluster and no registry.

use super::source::load_file;
use crate::authoring::{Language, build, scaffold};
use crate::cli::print;
use crate::conformance::{self, Recording, Scenario, Source};
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct New {
    /// The folder to make, whose name is the plugin's
    name: PathBuf,
    #[arg(long, default_value = "rust")]
    lang: Language,
}

impl New {
    pub fn run(self) -> Result<()> {
        scaffold::write(&self.name, self.lang)?;
        print(&format!("Next: `capw plugin build {0}`. {0}/README.md has the steps after that.\n", self.name.display()))
    }
}

#[derive(clap::Args)]
pub struct Build {
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Build {
    pub async fn run(self) -> Result<()> {
        let component = build::run(&self.dir)?;
        // This finds a bad schema now, and leaves the compiled code for the next command.
        let size = load_file(&component).await?.wasm.len();
        print(&format!("{} ({} KiB)\n", component.display(), size >> 10))
    }
}

#[derive(clap::Args)]
pub struct Test {
    /// The component
    file: PathBuf,
    /// What to provision, and on which backend [default: NAME.test.yaml beside the component]
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Keep the backend's answers in this file, with the scenario's secrets redacted
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Use such a file in place of the backend [default: NAME.recording, if there is no scenario]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scenario", "record"])]
    replay: Option<PathBuf>,
}

impl Test {
    pub async fn run(self) -> Result<()> {
        let fetched = load_file(&self.file).await?;
        let beside = |extension: &str| Some(self.file.with_extension(extension)).filter(|file| file.exists());
        let source = match (self.replay, self.scenario.or_else(|| beside("test.yaml")), beside("recording")) {
            (Some(file), ..) | (None, None, Some(file)) => Source::Replay(Recording::read(&file)?),
            (None, Some(file), _) => Source::Live(Scenario::read(&file)?),
            (None, None, None) => {
                bail!("there is no {}: give --scenario or --replay", self.file.with_extension("test.yaml").display())
            }
        };
        ensure!(self.record.is_none() || matches!(source, Source::Live(_)), "--record needs a scenario");
        let verdict = tokio::select! {
            verdict = conformance::run(&fetched.sandbox, &fetched.loaded, source) => verdict?,
            _ = tokio::signal::ctrl_c() => bail!("interrupted, so the backend may still hold what the run made"),
        };
        print(&verdict.findings.iter().map(|finding| format!("FAILED {finding}\n")).collect::<String>())?;
        let name = &fetched.loaded.description.name;
        ensure!(verdict.findings.is_empty(), "{name} does not conform");
        self.record.iter().try_for_each(|file| verdict.recording.write(file))?;
        print(&format!(
            "{name} conforms: create, repeat, pause, move and delete, and {} runs with a crash or a fault at one of {} host calls\n",
            verdict.runs - 1,
            verdict.host_calls
        ))
    }
}
