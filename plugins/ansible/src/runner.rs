//! Where a run happens: in a Job, or on a control node. Either finds a run again by its key.

use crate::control_plane::AnsibleControlPlane;
use crate::run::Run;
use capw_sdk::jobs::{self, Job, SecretFile};
use capw_sdk::ssh::{self, Program, Target};
use capw_sdk::{Object, Result, Stop, secret};
use std::time::Duration;

pub enum Runner {
    Job,
    /// With the start of its runs' folder names.
    Node(Box<Target>, String),
}

impl Runner {
    pub fn of(this: &Object<AnsibleControlPlane>) -> Self {
        match &this.spec.runner.control_node {
            Some(node) => Self::Node(
                Box::new(Target { login: node.login(), jump: None, sudo: false, pinned_on: None }),
                format!("{}_ansible_", this.namespace),
            ),
            None => Self::Job,
        }
    }

    pub fn start(&self, key: &str, run: Run, spec: &AnsibleControlPlane) -> Result<ssh::Run> {
        let own = secret::cluster_key()?.0;
        let jump = run.jump_host.map(|it| ("jump-key", it.secret_ref.name.clone(), "ssh-privatekey"));
        let secrets = [("key", own.clone(), "ssh-privatekey"), ("token", own, "token")].into_iter().chain(jump);
        let timeout_seconds = spec.runner.timeout_seconds.unwrap_or(7200);
        let Self::Node(node, prefix) = self else {
            let image = spec.runner.image.clone().or(run.profile.image.clone());
            let image = image.ok_or_else(|| {
                Stop::failed("InvalidProfile", "the profile has no image: give runner.image, or a controlNode")
            })?;
            let secrets =
                secrets.map(|(name, secret, key)| SecretFile { name: name.into(), secret, key: key.into() }).collect();
            let (command, files) = (vec!["sh".into(), "/capw/run".into()], vec![("run".into(), run.script("/capw")?)]);
            return jobs::start(key, &Job { image, command, files, secrets, timeout_seconds });
        };
        let folder = node.run(
            r#"umask 077; mkdir -p "$CAPW_STATE/$1" && printf %s "$CAPW_STATE/$1""#,
            &[&format!("{prefix}{key}")],
        )?;
        let script = run.script(&folder)?;
        for (name, secret, key) in secrets {
            node.upload_secret(&format!("{folder}/{name}"), &secret, key)?;
        }
        let (script, file) = (ssh::quote(&script), ssh::quote(&format!("{folder}/run")));
        node.start(
            key,
            &Program::Script(format!(
                "printf %s {script} >{file}\ntimeout {timeout_seconds} sh {file}\nstatus=$?\nrm -rf {}\nexit $status",
                ssh::quote(&folder)
            )),
        )
    }

    pub fn status(&self, key: &str) -> Result<ssh::Run> {
        match self {
            Self::Job => jobs::status(key),
            Self::Node(node, _) => node.status(key),
        }
    }

    /// The host tells of the end of a run on a control node, which is asked only for its progress.
    pub fn poll_delay(&self) -> Duration {
        Duration::from_secs(if matches!(self, Self::Job) { 1 } else { 5 })
    }

    /// Where the whole log can be had, and its end.
    pub fn output(&self, key: &str) -> Result<(String, String)> {
        let Self::Node(node, prefix) = self else {
            return jobs::output(key).map(|(name, end)| (format!("kubectl logs job/{name}"), end));
        };
        let output = node.run(
            r#"log=$CAPW_STATE/runs/$1/log; echo "$log"; tail -n 200 "$log" 2>/dev/null || :"#,
            &[&format!("{prefix}{key}")],
        )?;
        let (path, end) = output.split_once('\n').unwrap_or_default();
        Ok((format!("{}:{path}", node.login.host), end.into()))
    }

    pub fn forget(&self, key: &str) -> Result {
        let Self::Node(node, prefix) = self else { return jobs::forget(key) };
        node.forget(key)?;
        node.run(r#"rm -rf "$CAPW_STATE/$1""#, &[&format!("{prefix}{key}")]).map(drop)
    }
}
