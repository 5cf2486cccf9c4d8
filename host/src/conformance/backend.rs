//! The scenario's two commands.

use super::Scenario;
use crate::text;
use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// A backend that the kit started, and ends.
pub struct Backend(Child);

fn shell(script: &str, scenario: &Scenario) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(&scenario.folder).stdin(Stdio::null());
    command
}

impl Backend {
    /// Returns the scenario with the backend's URL filled in.
    pub async fn start(scenario: Scenario) -> Result<(Option<Self>, Scenario)> {
        let Some(script) = &scenario.backend else { return Ok((None, scenario)) };
        let mut backend = Self(shell(script, &scenario).stdout(Stdio::piped()).process_group(0).spawn()?);
        let mut lines = BufReader::new(backend.0.stdout.take().expect("it is piped")).lines();
        let url = lines.next_line().await?.context("the backend command ended without printing its URL")?;
        ensure!(!url.contains(['"', '\\', '\'', ' ']), "the backend command printed {url:?}, and not its URL");
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        let filled = serde_json::from_str(&serde_json::to_string(&scenario)?.replace("${BACKEND}", url.trim()))?;
        Ok((Some(backend), Scenario { folder: scenario.folder, ..filled }))
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, Signal::TERM);
        }
    }
}

pub async fn inventory(scenario: &Scenario) -> Result<Vec<String>> {
    let output = shell(&scenario.inventory, scenario).output().await?;
    ensure!(
        output.status.success(),
        "the inventory command ended with {}: {}",
        output.status,
        text::decode(&output.stderr)
    );
    Ok(text::decode(&output.stdout).lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect())
}
