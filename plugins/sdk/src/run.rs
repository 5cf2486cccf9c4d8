//! Detached runs for a backend that can execute commands some other way than by SSH, such as in a container.

use crate::ssh::{EndedRun, Run};

/// `sh -c SCRIPT sh start|status|wait|forget NAME SIZE`, with `$CAPW_STATE` naming a folder that lasts.
///
/// `start` reads a program of SIZE bytes from standard input, and runs it detached unless one was ever
/// started under NAME. `wait` returns when it has ended.
pub const SCRIPT: &str = include_str!("run.sh");

/// Reads what [`SCRIPT`] prints. A log in it has yet to go through [`log_end`](crate::bootstrap::log_end).
pub fn parse(output: &str) -> Run {
    let (state, log) = output.split_once('\n').unwrap_or_default();
    match (state, state.parse()) {
        ("not-started", _) => Run::NotStarted,
        ("running", _) => Run::Running,
        (_, Ok(status)) => Run::Ended(EndedRun { status, log: log.into() }),
        _ => Run::Interrupted(log.into()),
    }
}
