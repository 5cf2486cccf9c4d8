//! SSH for plugins. The host checks the route against the grants, holds the credentials, verifies
//! host keys and pools the connections; the plugin only says what to run where.

mod connect;
mod credentials;
mod exec;
mod host_key;
mod pool;
mod route;
mod run;

pub use pool::Pool;

use super::{Session, invalid};
use crate::interface::Failure;
use crate::interface::ssh::{self, Output, Program, Run, Target};
use exec::Command;

impl ssh::Host for Session {
    async fn exec(
        &mut self,
        target: Target,
        script: String,
        arguments: Vec<String>,
        stdin: Vec<u8>,
    ) -> Result<Output, Failure> {
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        self.shell(&target).await?.exec(Command { script: &script, arguments: &arguments, stdin: &stdin }).await
    }

    async fn host_keys(&mut self, target: Target) -> Result<(String, Option<String>), Failure> {
        let connection = self.shell(&target).await?.connection;
        let written = |it: &pool::Connection| it.host_key.to_openssh().unwrap_or_default();
        Ok((written(&connection), connection.jump.as_deref().map(written)))
    }

    async fn upload(&mut self, target: Target, path: String, mode: u32, content: Vec<u8>) -> Result<(), Failure> {
        if !path.starts_with('/') || mode > 0o7777 {
            return Err(invalid("an upload needs an absolute path and a mode of at most 07777"));
        }
        let arguments: [&str; 3] = [&path, &format!("{mode:o}"), &content.len().to_string()];
        let command = Command { script: include_str!("upload.sh"), arguments: &arguments, stdin: &content };
        self.shell(&target).await?.succeed(command).await.map(drop)
    }

    async fn upload_secret(
        &mut self,
        target: Target,
        path: String,
        secret: String,
        key: String,
    ) -> Result<(), Failure> {
        let value = self.transferred(&secret, &key).await?;
        self.upload(target, path, 0o600, value).await
    }

    async fn certify_etcd(&mut self, target: Target, folder: String, names: Vec<String>) -> Result<(), Failure> {
        self.shell(&target).await?;
        for (file, content) in self.etcd_member(names).await? {
            self.upload(target.clone(), format!("{folder}/{file}"), 0o600, content.into()).await?;
        }
        Ok(())
    }

    async fn start(&mut self, target: Target, key: String, program: Program) -> Result<Run, Failure> {
        let shell = self.shell(&target).await?;
        let program = match program {
            Program::Script(script) => script,
            Program::Bootstrap(metadata) => self.bootstrap_program(metadata).await?,
        };
        self.detached(shell, "start", &key, program.as_bytes()).await
    }

    async fn status(&mut self, target: Target, key: String) -> Result<Run, Failure> {
        let shell = self.shell(&target).await?;
        self.detached(shell, "status", &key, &[]).await
    }

    async fn forget(&mut self, target: Target, key: String) -> Result<(), Failure> {
        let shell = self.shell(&target).await?;
        self.detached(shell, "forget", &key, &[]).await.map(drop)
    }
}
