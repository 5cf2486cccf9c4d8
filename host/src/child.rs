//! Work on untrusted input that no library can bound (compiling a component, rendering a template)
//! runs in a child process of `capw`, under a cap on memory and time.

use anyhow::{Context, Result, bail};
use std::io::{Read, Write};
use std::{path::PathBuf, process::Stdio, sync::Arc, time::Duration};
use tokio::{io::AsyncWriteExt, sync::Semaphore};

pub struct Job {
    /// A hidden command of `capw`.
    pub command: &'static str,
    pub memory: u64,
    pub time: Duration,
}

#[derive(Clone)]
pub struct Children {
    capw: PathBuf,
    turns: Arc<Semaphore>,
}

impl Children {
    pub fn new(capw: PathBuf) -> Self {
        Self { capw, turns: Arc::new(Semaphore::new(4)) }
    }

    /// Children that run this very program, even once its file has been replaced.
    pub fn of_this_program() -> Result<Self> {
        Ok(Self::new(if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? }))
    }

    /// Returns the child's output, if `stdout` is piped.
    pub async fn run(&self, job: &Job, input: &[u8], stdout: Stdio) -> Result<Vec<u8>> {
        let _turn = self.turns.acquire().await;
        let mut command = tokio::process::Command::new(&self.capw);
        command
            .arg(job.command)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(stdout)
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut child = command.spawn().with_context(|| format!("starting `capw {}`", job.command))?;
        let ended = async {
            // If the child ends early, its exit status says more than the broken pipe.
            let _ = child.stdin.take().expect("stdin is piped").write_all(input).await;
            child.wait_with_output().await
        };
        let Ok(output) = tokio::time::timeout(job.time, ended).await else {
            bail!("it took more than the {:?} that it may", job.time)
        };
        let output = output?;
        match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(_) => bail!("{}", String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("error: ")),
            None => bail!(
                "it ended with {}, as when it needs more than the {} MiB that it may use",
                output.status,
                job.memory >> 20
            ),
        }
    }
}

/// The child's side.
pub fn serve(job: &Job, work: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Data).maximum.map_or(job.memory, |maximum| maximum.min(job.memory));
        setrlimit(Resource::Data, Rlimit { current: Some(limit), maximum: Some(limit) })?;
    }
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let mut stdout = std::io::stdout();
    stdout.write_all(&work(&input)?)?;
    Ok(stdout.flush()?)
}
