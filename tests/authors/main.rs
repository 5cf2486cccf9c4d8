//! From an empty folder to a provider that serves, as a third party does it.

mod kit;
mod publishing;
mod tutorial;

use capw_tests::*;

/// The command's one line of error.
#[track_caller]
fn error(command: &mut std::process::Command) -> String {
    let printed = command.attempt("").unwrap_err();
    assert_eq!(printed.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{printed}");
    printed.lines().last().unwrap().into()
}
