//! Commands in a node, and programs that run there once.

use crate::container::Container;
use crate::engine::Engine;
use capw_sdk::http::Request;
use capw_sdk::ssh::{EndedRun, Run};
use capw_sdk::{Result, Stop, bootstrap, recheck_after, run};
use std::time::Duration;

/// It is on the container's own filesystem, and so outlives a restart as /run does not.
const STATE: &str = "/kind/capw";
/// A call that waits holds up its object's deletion, so it does not wait long.
pub const WAIT_SECONDS: u32 = 10;

pub struct Node<'a> {
    pub engine: &'a Engine,
    pub container: Container,
}

/// The files that a program needs, by path, and the program.
pub type Program = (Vec<(&'static str, String)>, String);

impl Node<'_> {
    pub fn run(&self, command: &[&str]) -> Result<String> {
        let failed =
            |cause| Stop::retry("CommandFailed", format!("{} failed in {}: {cause}", command[0], self.container.name));
        self.engine.exec(&self.container.id, command)?.map_err(failed)
    }

    pub fn kubectl(&self, arguments: &[&str]) -> Result<String> {
        self.run(&[&["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"], arguments].concat())
    }

    /// Starts a program unless it ever was, and waits for it for at most `seconds`.
    pub fn once(&self, name: &str, seconds: u32, program: impl FnOnce() -> Result<Program>) -> Result {
        // Looking for a file costs a small part of what a command does.
        let has = |file: &str| {
            let request =
                Request::new("HEAD", format!("/containers/{}/archive?path={STATE}/{file}", self.container.id));
            Ok::<_, Stop>(self.engine.0.send(&request)?.status == 200)
        };
        if has(&format!("{name}.done"))? {
            return Ok(());
        }
        let mut script = format!("export CAPW_STATE={STATE}\n");
        if !has(&format!("runs/{name}/started"))? {
            self.await_boot()?;
            let (files, program) = program()?;
            let wait_for_runtime =
                "timeout 120 sh -c 'until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done'";
            let (path, program) = (
                format!("{STATE}/{name}.sh"),
                format!("{wait_for_runtime}\n(\n{program}\n) && touch {STATE}/{name}.done"),
            );
            let files: Vec<_> =
                files.iter().map(|(path, content)| (*path, content.as_str())).chain([(&*path, &*program)]).collect();
            self.engine.put(&self.container.id, &files, 0o600)?;
            script += &format!("sh -c \"$0\" sh start {name} {} <{path} >/dev/null; rm {path}\n", program.len());
        }
        if seconds > 0 {
            script += &format!("timeout {seconds} sh -c \"$0\" sh wait {name}\n");
        }
        let output = self.run(&["sh", "-c", &format!("{script}exec sh -c \"$0\" sh status {name}"), run::SCRIPT])?;
        let node = &self.container.name;
        let (reason, how, log) = match run::parse(&output) {
            Run::Ended(EndedRun { status: 0, .. }) => return Ok(()),
            Run::Ended(EndedRun { log, .. }) => ("BootstrapFailed", "failed", log),
            Run::Interrupted(log) => ("BootstrapInterrupted", "was cut short, as by a restart", log),
            Run::NotStarted | Run::Running => {
                recheck_after(Duration::from_secs(1));
                return Err(Stop::waiting("Bootstrapping", format!("{name} is running in {node}")));
            }
        };
        Err(Stop::failed(reason, format!("{name} in {node} {how}. Its output ends:\n{}", bootstrap::log_end(&log)?)))
    }

    /// A command that comes before the image has arranged its cgroups would spoil them.
    fn await_boot(&self) -> Result {
        let request = Request::new("GET", format!("/containers/{}/logs?stdout=1&stderr=1&follow=1", self.container.id));
        let mut log = String::new();
        for part in self.engine.0.stream(&request)?.1 {
            log += &String::from_utf8_lossy(&part?);
            if log.contains("Multi-User System") || log.contains("detected cgroup v1") {
                return Ok(());
            }
        }
        let message = format!(
            "{} does not boot: check that its image is a kind node's. Its output ends:\n{}",
            self.container.name,
            bootstrap::log_end(&log)?
        );
        Err(Stop::retry("BootFailed", message))
    }
}
