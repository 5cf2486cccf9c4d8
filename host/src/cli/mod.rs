//! The commands of `capw`.

mod plugin;
mod run;

use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

const PLUGIN_NAMESPACE: &str = "capw-system";

/// Runs Cluster API providers as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "capw", version)]
enum Command {
    /// Serve the plugins in the plugin namespace's ConfigMaps
    Run(run::Run),
    /// Work with a plugin's file
    #[command(subcommand)]
    Plugin(Plugin),
    #[command(hide = true)]
    Compile,
    #[command(hide = true)]
    Translate,
}

#[derive(Subcommand)]
enum Plugin {
    /// Print the ConfigMap that loads a plugin
    Pack(plugin::Pack),
    /// Show a plugin's kinds, settings and the capabilities that it asks for
    Inspect(plugin::Inspect),
}

pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(command) => block_on(command.run()),
        Command::Plugin(Plugin::Pack(command)) => block_on(command.run()),
        Command::Plugin(Plugin::Inspect(command)) => block_on(command.run()),
        Command::Compile => crate::sandbox::compile_as_child(),
        Command::Translate => crate::cloud_config::translate_as_child(),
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

fn parse_namespace(text: &str) -> Result<String, &'static str> {
    if crate::text::is_dns_label(text) { Ok(text.into()) } else { Err("not a namespace's name") }
}
