//! Detached runs: started at most once under a key, with a result that outlives a reboot (G11).

use super::exec::{Command, Shell};
use crate::capability::{Session, Signal, invalid};
use crate::interface::Failure;
use crate::interface::ssh::{EndedRun, Run};
use crate::text;

const SCRIPT: &str = include_str!("../../../kit/sdk/run.sh");

impl Session {
    pub(super) async fn detached(
        &mut self,
        shell: Shell,
        action: &str,
        key: &str,
        program: &[u8],
    ) -> Result<Run, Failure> {
        if key.len() > 100 || !text::is_dns_name(key) {
            return Err(invalid(format!(
                "the key {key:?} is not up to 100 lower-case letters, digits, dashes and dots"
            )));
        }
        // One tenant's keys must never meet another's, nor one plugin's another's.
        let name = [self.namespace(), &self.context.policy.plugin, key].join("_");
        let arguments = [action, &name, &program.len().to_string()];
        let output = shell.succeed(Command { script: SCRIPT, arguments: &arguments, stdin: program }).await?;
        let (state, log) = output.split_once('\n').unwrap_or_default();
        Ok(match state {
            "not-started" => Run::NotStarted,
            "running" => {
                self.wake_at_end(shell, name);
                Run::Running
            }
            _ => match state.parse() {
                Ok(0) => Run::Ended(EndedRun { status: 0, log: String::new() }),
                Ok(status) => Run::Ended(EndedRun { status, log: self.redacted_end(log).await? }),
                Err(_) => Run::Interrupted(self.redacted_end(log).await?),
            },
        })
    }

    /// The wait is a command that blocks on the host, so it takes no polling and no call slot.
    fn wake_at_end(&self, shell: Shell, name: String) {
        let (signals, key) = (self.context.signals.clone(), self.key.clone());
        self.context.ssh.wait_once((key.clone(), shell.endpoint().into(), name.clone()), async move {
            shell.block(Command { script: SCRIPT, arguments: &["wait", &name], stdin: &[] }).await;
            move || signals.send(Signal::Wake(key))
        });
    }
}
