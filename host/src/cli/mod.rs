//! The commands of `capw`.

mod doctor;
mod import;
mod plugin;
mod run;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use serde_json::Value;
use std::io::{IsTerminal, Write};
use std::{path::PathBuf, process::ExitCode};

/// Runs Cluster API providers as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "capw", version)]
enum Command {
    /// Serve the plugins in the plugin namespace's ConfigMaps
    Run(run::Run),
    /// Write, test, publish and install plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Print another tool's file as manifests
    Import(import::Import),
    /// Check that a management cluster is fit for capw
    Doctor(doctor::Doctor),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
struct Management {
    /// The management cluster [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

#[derive(clap::Args)]
struct PluginNamespace {
    /// Where the plugins' ConfigMaps are. No object in it is reconciled
    #[arg(id = "plugin_namespace", long = "plugin-namespace", value_name = "NS", default_value = "capw-system", value_parser = parse_label)]
    name: String,
}

pub fn main() -> ExitCode {
    // The children's commands are kept from clap, which would offer them in completions.
    let result = match std::env::args_os().nth(1).unwrap_or_default().to_str() {
        Some("compile") => crate::sandbox::compile_as_child(),
        Some("translate") => crate::cloud_config::translate_as_child(),
        _ => match Command::parse() {
            Command::Run(command) => {
                crate::heap::configure();
                block_on(command.run())
            }
            Command::Plugin(command) => block_on(command.run()),
            Command::Import(command) => block_on(command.run()),
            Command::Doctor(command) => block_on(command.run()),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "capw", &mut script);
                print(&crate::text::decode(&script))
            }
        },
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {}", format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" "));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(command);
    // A name lookup in progress must not hold up the exit.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    result
}

impl Management {
    async fn config(&self) -> Result<Config> {
        let Some(path) = &self.kubeconfig else {
            return Config::infer()
                .await
                .ok()
                .context("no cluster is configured: give --kubeconfig, or set KUBECONFIG");
        };
        let file = Kubeconfig::read_from(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?)
    }
}

fn parse_label(text: &str) -> Result<String, &'static str> {
    if crate::text::is_dns_label(text) {
        Ok(text.into())
    } else {
        Err("not up to 63 lower-case letters, digits and dashes")
    }
}

/// A reader that has had enough, as `head` has, is no error.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn print_yaml<'a>(documents: impl IntoIterator<Item = &'a Value>) -> Result<()> {
    print(&documents.into_iter().map(serde_saphyr::to_string).collect::<Result<Vec<_>, _>>()?.join("---\n"))
}

fn confirm(question: &str, yes: bool) -> Result<()> {
    if yes {
        return Ok(());
    }
    ensure!(std::io::stdin().is_terminal(), "nobody can be asked here: add --yes to agree");
    eprint!("{question} [y/N] ");
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    ensure!(answer.trim().to_lowercase().starts_with('y'), "nothing is changed");
    Ok(())
}
