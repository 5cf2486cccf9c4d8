//! Programs: where they are, and running them.

use rustix::process::{Pid, Signal, kill_process};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect("run this through cargo xtask").into()
}

pub fn checkout() -> PathBuf {
    folder("CAPW_ROOT")
}

pub(crate) fn cache() -> PathBuf {
    folder("CAPW_LAB_DIR")
}

pub(crate) fn is_in_lab() -> bool {
    std::env::var_os("CAPW_IN_LAB").is_some()
}

pub fn capw() -> Command {
    let mut command = Command::new(checkout().join("dist/capw"));
    command.env("XDG_CACHE_HOME", checkout().join("target/cache"));
    command
}

pub fn tool_folder() -> PathBuf {
    cache().join("bin")
}

/// One of the lab's programs.
pub fn tool(name: &str) -> Command {
    Command::new(tool_folder().join(name))
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub trait Run {
    /// Standard output, or if it fails standard error.
    fn attempt(&mut self, input: &str) -> Result<String, String>;

    #[track_caller]
    fn feed(&mut self, input: &str) -> String {
        self.attempt(input).unwrap()
    }

    #[track_caller]
    fn text(&mut self) -> String {
        self.feed("")
    }
}

impl Run for Command {
    fn attempt(&mut self, input: &str) -> Result<String, String> {
        let mut child = self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

/// A server, which is killed when it is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// It also ends with the thread that started it, so that an aborted run leaves nothing behind.
    pub fn start(command: &Command, log: &Path) -> Self {
        Self::under(&["setpriv", "--pdeathsig", "KILL"], command, log)
    }

    pub(crate) fn under(wrapper: &[&str], command: &Command, log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        let mut wrapped = Command::new(wrapper[0]);
        wrapped.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
        wrapped.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
        wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Self(wrapped.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
