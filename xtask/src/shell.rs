//! Running programs, and saying what is going on.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, sync::LazyLock, time::Instant};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn step(title: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let seconds = START.elapsed().as_secs();
    eprintln!("==> [{}:{:02}] {title}", seconds / 60, seconds % 60);
}

pub fn has(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(root()).args(arguments.split(' '));
    // Build scripts watch some of what `cargo run` set for xtask, and would run again whenever it differs.
    for (name, _) in
        env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

pub trait Run {
    fn run(&mut self) -> Result<()>;
    /// Returns standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        finish(self.stdout(Stdio::inherit())).map(drop)
    }

    fn read(&mut self) -> Result<String> {
        finish(self.stdout(Stdio::piped()))
    }
}

fn finish(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.spawn().with_context(|| format!("cannot run {name}"))?.wait_with_output()?;
    ensure!(output.status.success(), "{name} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
