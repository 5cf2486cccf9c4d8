//! Makes a released host fit for its next claim. Each step can be repeated after a crash.

use crate::claim::Claim;
use crate::host::{SshHost, State, target};
use crate::survey::Survey;
use capw_sdk::ssh::{EndedRun, Program, Run};
use capw_sdk::{Object, Result, Stop};

pub fn run(host: &mut Object<SshHost>, claim: Claim) -> Result {
    host.status.state = Some(State::Dirty);
    let target = target(host);
    let key = format!("{}-cleanup", claim.id);

    // Without our mark, the host was never touched, is clean already, or is no longer ours.
    if Survey::of(host)?.mark == Some(claim.mark(&host.namespace)) {
        target.forget(&claim.bootstrap_key())?;
        let log = match target.start(&key, &Program::Script(script(&host.spec)))? {
            Run::Ended(EndedRun { status: 0, .. }) => None,
            Run::Ended(EndedRun { log, .. }) | Run::Interrupted(log) => Some(log),
            // A later attempt keeps showing the last failure, so that the status does not flap.
            Run::NotStarted | Run::Running => {
                return Err(claim.cleanup_failure.as_deref().map(failure).unwrap_or_else(|| {
                    host.status.state = Some(State::Cleaning);
                    Stop::waiting("Cleaning", format!("cleaning up after SSHMachine {}", claim.machine))
                }));
            }
        };
        if let Some(log) = log {
            if claim.cleanup_failure.is_none() {
                host.commit(Some(Claim { cleanup_failure: Some(log.clone()), ..claim.clone() }))?;
            }
            target.forget(&key)?;
            return Err(failure(claim.cleanup_failure.as_ref().unwrap_or(&log)));
        }
        target.run(r#"rm "$CAPW_STATE/owner""#, &[])?;
    }
    target.forget(&key)
}

fn failure(log: &str) -> Stop {
    let message =
        format!("clean-up failed, and is retried: mend the host or its cleanupCommands. Its output ended:\n{log}");
    Stop::retry("CleanupFailed", message)
}

fn script(host: &SshHost) -> String {
    let reset = match &host.cleanup_commands {
        // `set -e` alone would pass over a failure on the left of `&&`.
        Some(commands) => commands.iter().map(|command| format!("{{ :\n{command}\n}} || exit\n")).collect(),
        None => include_str!("reset.sh").to_owned(),
    };
    format!("(\n:\n{reset}) || exit\n[ ! -e \"$CAPW_STATE/undo\" ] || sh \"$CAPW_STATE/undo\"\n")
}
