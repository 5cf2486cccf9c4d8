//! One script on one connection.
//!
//! The command line is a constant, whatever the login shell, and so is all that `ps` and sudo's log
//! show (G10). The script follows on standard input, in one line of base64, before the script's own
//! input. The shell prints a marker when it is up, which tells its output from a login script's,
//! and its failure from sudo's.

use super::connect::{PATIENCE, unreachable};
use super::pool::Connection;
use crate::interface::{Failure, ssh::Output};
use crate::sandbox::Limits;
use crate::text::shell_quote;
use base64::prelude::{BASE64_STANDARD, Engine};
use russh::{ChannelMsg, ChannelReadHalf, ChannelWriteHalf, client::Msg};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::{fmt::Display, time::Duration};
use tokio::time::timeout;

const SHELL: &str = r#"sh -c 'echo capw-ready; read -r s; eval "$(printf %s "$s" | base64 -d)"'"#;
const READY: &[u8] = b"capw-ready\n";
/// Our own prompt is the same in every locale.
const PROMPT: &str = "capw-password:";
const PRELUDE: &str =
    "unset s; export CAPW_STATE=/var/lib/capw; [ \"$(id -u)\" = 0 ] || CAPW_STATE=$HOME/.local/state/capw";

#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub script: &'a str,
    pub arguments: &'a [&'a str],
    pub stdin: &'a [u8],
}

pub struct Sudo {
    pub password: Option<String>,
    pub secret: String,
}

pub struct Shell {
    pub connection: Arc<Connection>,
    pub sudo: Option<Sudo>,
    pub limits: Limits,
}

impl Shell {
    pub fn endpoint(&self) -> &str {
        &self.connection.endpoint
    }

    pub async fn exec(&self, command: Command<'_>) -> Result<Output, Failure> {
        let _session = self.connection.commands.acquire().await;
        self.run(command).await
    }

    /// Runs a script that must succeed, and returns what it printed.
    pub async fn succeed(&self, command: Command<'_>) -> Result<String, Failure> {
        let Output { status, stdout, stderr } = self.exec(command).await?;
        if status != 0 {
            let message = format!("a command on {} exited with status {status}: {}", self.endpoint(), printed(&stderr));
            return Err(Failure::passing("CommandFailed", message));
        }
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }

    /// Runs a script that only waits. If it fails, this takes a moment all the same, so that nothing spins.
    pub async fn block(&self, command: Command<'_>) {
        let session = self.connection.waits.try_acquire();
        if session.is_err() || !self.run(command).await.is_ok_and(|output| output.status == 0) {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    async fn run(&self, command: Command<'_>) -> Result<Output, Failure> {
        let opened = timeout(PATIENCE, self.connection.handle.channel_open_session()).await;
        let (reader, writer) = opened.map_err(|_| self.lost("no answer"))?.map_err(|error| self.lost(error))?.split();
        let writer = Closing(Arc::new(writer));
        let mut received =
            Received { reader, output: Output { status: u32::MAX, stdout: Vec::new(), stderr: Vec::new() } };

        let password = self.sudo.as_ref().map(|sudo| sudo.password.as_deref());
        let line = match password {
            None => SHELL.into(),
            Some(None) => format!("sudo -n -H -- {SHELL}"),
            Some(Some(_)) => format!("sudo -S -p {PROMPT} -H -- {SHELL}"),
        };
        writer.0.exec(true, line).await.map_err(|error| self.lost(error))?;
        // sudo would take anything sent early for further passwords.
        if let Some(Some(password)) = password {
            let answered = timeout(PATIENCE * 2, self.answer_sudo(&mut received, &writer, password)).await;
            answered.map_err(|_| self.not_started("no answer"))??;
        }

        let arguments: String =
            command.arguments.iter().map(|argument| format!(" {}", shell_quote(argument))).collect();
        let mut input =
            BASE64_STANDARD.encode(format!("{PRELUDE}; set --{arguments}\n{}", command.script)).into_bytes();
        input.push(b'\n');
        input.extend_from_slice(command.stdin);
        let send = async {
            // A script may end without reading its input.
            let _ = writer.0.data_bytes(input).await;
            let _ = writer.0.eof().await;
            std::future::pending().await
        };
        let receive = async {
            while received.next(&self.limits).await? {}
            Ok::<(), Failure>(())
        };
        tokio::select! { ended = receive => ended?, () = send => {} }

        let mut output = received.output;
        if output.status == u32::MAX {
            return Err(self.lost("the connection ended during a command"));
        }
        let start = end_of(READY, &output.stdout).ok_or_else(|| self.not_started(printed(&output.stderr)))?;
        output.stdout.drain(..start);
        output.stderr.drain(..end_of(PROMPT.as_bytes(), &output.stderr).unwrap_or(0));
        Ok(output)
    }

    async fn answer_sudo(&self, received: &mut Received, writer: &Closing, password: &str) -> Result<(), Failure> {
        let mut answered = false;
        while end_of(READY, &received.output.stdout).is_none() && received.next(&self.limits).await? {
            match String::from_utf8_lossy(&received.output.stderr).matches(PROMPT).count() {
                1 if !answered => {
                    answered = true;
                    writer.0.data_bytes(format!("{password}\n")).await.map_err(|error| self.lost(error))?;
                }
                0 | 1 => {}
                _ => return Err(self.not_started("the password is wrong")),
            }
        }
        Ok(())
    }

    fn not_started(&self, problem: impl Display) -> Failure {
        let endpoint = self.endpoint();
        match &self.sudo {
            Some(Sudo { secret, .. }) => Failure::passing(
                "SudoRefused",
                format!(
                    "sudo on {endpoint} failed ({problem}): put the user's password under sudo-password in Secret {secret}, or mend sudoers"
                ),
            ),
            None => Failure::passing(
                "CommandFailed",
                format!("sh does not start on {endpoint} ({problem}): check the user's login shell"),
            ),
        }
    }

    fn lost(&self, problem: impl Display) -> Failure {
        self.connection.failed.store(true, Relaxed);
        unreachable(self.endpoint(), problem)
    }
}

struct Received {
    reader: ChannelReadHalf,
    output: Output,
}

impl Received {
    /// Takes in one message, and says whether more may follow.
    async fn next(&mut self, limits: &Limits) -> Result<bool, Failure> {
        match self.reader.wait().await {
            Some(ChannelMsg::Data { data }) => self.output.stdout.extend_from_slice(&data),
            Some(ChannelMsg::ExtendedData { data, .. }) => self.output.stderr.extend_from_slice(&data),
            Some(ChannelMsg::ExitStatus { exit_status }) => self.output.status = exit_status,
            Some(ChannelMsg::ExitSignal { .. }) => self.output.status = 255,
            Some(ChannelMsg::Close | ChannelMsg::Failure) | None => return Ok(false),
            Some(_) => {}
        }
        if self.output.stdout.len() + self.output.stderr.len() > limits.message_size {
            return Err(limits.message_too_large());
        }
        Ok(true)
    }
}

/// russh leaves a dropped channel open, and a call can be dropped at any point.
struct Closing(Arc<ChannelWriteHalf<Msg>>);

impl Drop for Closing {
    fn drop(&mut self) {
        let writer = self.0.clone();
        tokio::spawn(async move { writer.close().await });
    }
}

fn end_of(marker: &[u8], bytes: &[u8]) -> Option<usize> {
    bytes.windows(marker.len()).position(|window| window == marker).map(|start| start + marker.len())
}

fn printed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(PROMPT, "").trim().into()
}
