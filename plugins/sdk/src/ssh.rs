//! Commands on remote hosts. Needs the capability `ssh`. The host keeps the credentials and the connections.

use crate::{Result, Stop, host::ssh, secret::SecretRef};
use schemars::JsonSchema;
use serde::Deserialize;

pub use ssh::{EndedRun, Login, Output, Program, Run, Target};

/// Where to log in, as a spec field.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    /// An IPv4 or IPv6 address, or a name.
    #[schemars(length(min = 1, max = 253))]
    pub address: String,
    /// The SSH port.
    #[serde(default = "default_port")]
    #[schemars(range(min = 1))]
    pub port: u16,
    /// The user to log in as.
    #[serde(default = "default_user")]
    pub user: String,
    /// A Secret with ssh-privatekey (and passphrase) or password, and sudo-password if sudo wants another.
    pub secret_ref: SecretRef,
    /// The host's public key, or its SHA256 fingerprint. Without it, the first key seen is pinned.
    pub host_key: Option<String>,
}

fn default_port() -> u16 {
    22
}

fn default_user() -> String {
    "root".into()
}

impl Access {
    /// For a [`Target`].
    pub fn login(&self) -> Login {
        let (host, user, secret) = (self.address.clone(), self.user.clone(), self.secret_ref.name.clone());
        Login { host, port: self.port, user, secret, host_key: self.host_key.clone() }
    }
}

/// One shell word that stands for exactly `text`.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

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

    /// Logs in, and returns the verified public keys of the target and of its jump host.
    pub fn host_keys(&self) -> Result<(String, Option<String>)> {
        Ok(ssh::host_keys(self)?)
    }

    /// Replaces a file in one step, making its folders.
    pub fn upload(&self, path: &str, mode: u32, content: &[u8]) -> Result {
        Ok(ssh::upload(self, path, mode, content)?)
    }

    /// The same with a Secret's value, for its user alone. Needs the capability `secret-transfer`.
    pub fn upload_secret(&self, path: &str, secret: &str, key: &str) -> Result {
        Ok(ssh::upload_secret(self, path, secret, key)?)
    }

    /// For an infrastructure cluster: puts `ca.crt`, `member.crt` and `member.key` of an etcd member in a folder.
    pub fn certify_etcd(&self, folder: &str, names: &[String]) -> Result {
        Ok(ssh::certify_etcd(self, folder, names)?)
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
