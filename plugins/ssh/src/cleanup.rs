//! Makes a released host fit for its next claim. Each step can be repeated after a crash.

use crate::claim::Claim;
use crate::host::{SshHost, State, target};
use crate::survey::Survey;
use capw_sdk::ssh::{EndedRun, Program, Run, Target};
use capw_sdk::{Object, Result, Stop};

const UNMARK: &str = r#"rm -f "$CAPW_STATE/version" "$CAPW_STATE/owner""#;

pub fn run(host: &mut Object<SshHost>, claim: Claim) -> Result {
    host.status.state = Some(State::Dirty);
    let target = target(host);
    let key = format!("{}-cleanup", claim.id);

    // Without our mark, the host was never touched, is clean already, or is no longer ours.
    let survey = Survey::of(host)?;
    if survey.mark == Some(claim.mark(&host.namespace)) {
        forget_runs(&target, &survey, &claim, &key)?;
        let log = match target.start(&key, &Program::Script(script(&host.spec, &claim)))? {
            Run::Ended(EndedRun { status: 0, .. }) => None,
            Run::Ended(EndedRun { log, .. }) | Run::Interrupted(log) => Some(log),
            // A later attempt keeps showing the last failure, so that the status does not flap.
            Run::NotStarted | Run::Running => {
                return Err(claim.cleanup_failure.as_deref().map(failure).unwrap_or_else(|| {
                    host.status.state = Some(State::Cleaning);
                    Stop::waiting("Cleaning", format!("cleaning up after {}", claim.holder()))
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
        target.run(UNMARK, &[])?;
    }
    target.forget(&key)
}

/// For a host that its operator has cleaned by hand. If it cannot be reached, its mark stays, and keeps it from a claim.
pub fn skip(host: &Object<SshHost>, claim: &Claim) {
    if let Some(survey) = Survey::of(host).ok().filter(|it| it.mark == Some(claim.mark(&host.namespace))) {
        let _ = forget_runs(&target(host), &survey, claim, "").and_then(|()| target(host).run(UNMARK, &[]));
    }
}

fn forget_runs(target: &Target, survey: &Survey, claim: &Claim, except: &str) -> Result {
    survey.runs.keys().filter(|key| key.starts_with(&claim.id) && *key != except).try_for_each(|key| target.forget(key))
}

fn failure(log: &str) -> Stop {
    let message =
        format!("clean-up failed, and is retried: mend the host or its cleanupCommands. Its output ended:\n{log}");
    Stop::retry("CleanupFailed", message)
}

fn script(host: &SshHost, claim: &Claim) -> String {
    let reset = match &host.cleanup_commands {
        _ if claim.for_etcd => String::new(),
        // `set -e` alone would pass over a failure on the left of `&&`.
        Some(commands) => commands.iter().map(|command| format!("{{ :\n{command}\n}} || exit\n")).collect(),
        None => include_str!("reset.sh").to_owned(),
    };
    format!("(\n:\n{reset}) || exit\n{}", include_str!("leave.sh"))
}
