//! Commands on remote hosts. Needs the capability `ssh`. The host keeps the credentials and the connections.

use crate::{Result, Stop, host::ssh};

pub use ssh::{EndedRun, Login, Output, Program, Run, Target};

impl Target {
    /// Runs a POSIX shell script, with `arguments` as `$1` and on, whatever its exit status.
    pub fn exec(&self, script: &str, arguments: &[&str], stdin: &[u8]) -> Result<Output> {
        let arguments: Vec<String> = arguments.iter().map(|&argument| argument.into()).collect();
        Ok(ssh::exec(self, script, &arguments, stdin)?)
    }

    /// Runs a script that must succeed, and returns what it printed.
    pub fn run(&self, script: &str, arguments: &[&str]) -> Result<String> {
        let Output { status, stdout, stderr } = self.exec(script, arguments, &[])?;
        if status != 0 {
            let problem = String::from_utf8_lossy(&stderr);
            let message = format!("a command on {} exited with status {status}: {}", self.login.host, problem.trim());
            return Err(Stop::retry("CommandFailed", message));
        }
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }

    /// Replaces a file in one step, making its folders.
    pub fn upload(&self, path: &str, mode: u32, content: &[u8]) -> Result {
        Ok(ssh::upload(self, path, mode, content)?)
    }

    /// Starts a program detached, unless one was ever started under `key`. Its end causes another call.
    pub fn start(&self, key: &str, program: &Program) -> Result<Run> {
        Ok(ssh::start(self, key, program)?)
    }

    /// What became of the run under `key`.
    pub fn status(&self, key: &str) -> Result<Run> {
        Ok(ssh::status(self, key)?)
    }

    /// Kills the run under `key` if it still goes on, and removes its record.
    pub fn forget(&self, key: &str) -> Result {
        Ok(ssh::forget(self, key)?)
    }
}
