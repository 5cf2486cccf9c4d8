//! The machine's bootstrap data, fetched only when a plugin has use for it.

use super::Session;
use crate::interface::{Failure, bootstrap, contract::BootstrapData};
use crate::{api::Resource, cloud_config, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const LOG_LINES: usize = 12;

impl Session {
    pub(super) async fn bootstrap_data(&mut self) -> Result<BootstrapData, Failure> {
        let name = self.bootstrap_secret.clone().ok_or_else(|| super::invalid("this object has no bootstrap data"))?;
        let secret = self.secret(&name).await?;
        let value = secret.require("value")?.to_vec();
        self.redactor.learn_document(&value);
        Ok(BootstrapData { value, format: secret.get("format").map(|format| String::from_utf8_lossy(format).into()) })
    }

    pub(super) async fn bootstrap_program(&mut self, metadata: bootstrap::Metadata) -> Result<String, Failure> {
        let data = self.bootstrap_data().await?;
        cloud_config::translate(&self.context.children, data, metadata).await
    }

    /// For a bootstrap config. A Secret that it made earlier is left as it is (BC-1, BC-2).
    pub async fn keep_bootstrap_data(&mut self, data: &BootstrapData) -> Result<(), Failure> {
        let (id, format) = (self.key.id.clone(), data.format.as_deref().unwrap_or("cloud-config"));
        let Some(present) = self.context.client.get::<Value>(&Resource::secrets().path(&id)).await? else {
            let values =
                json!({"value": BASE64_STANDARD.encode(&data.value), "format": BASE64_STANDARD.encode(format)});
            return self.create_for_cluster(id.name(), json!({"data": values})).await;
        };
        let is_this = |owner: &Value| owner["kind"] == self.resource().kind && owner["name"] == id.name();
        if text::items(&present["metadata"]["ownerReferences"]).any(is_this) {
            return Ok(());
        }
        Err(Failure::passing("NameTaken", format!("Secret {} is another object's: delete or rename one", id.name())))
    }

    pub(super) async fn redacted_end(&mut self, log: &str) -> Result<String, Failure> {
        // The call that started the run knew what to mask, and this one has yet to learn it.
        if self.bootstrap_secret.is_some() {
            match self.bootstrap_data().await {
                Ok(_) => {}
                Err(failure) if failure.reason == "APIError" => return Err(failure),
                Err(_) => return Ok("(withheld: without the bootstrap Secret, it cannot be redacted)".into()),
            }
        }
        let log = self.redactor.text(log);
        let lines: Vec<_> =
            log.lines().filter(|line| !line.trim().is_empty()).map(|line| text::truncate(line.into(), 300)).collect();
        Ok(lines[lines.len().saturating_sub(LOG_LINES)..].join("\n"))
    }
}

impl bootstrap::Host for Session {
    async fn data(&mut self) -> Result<BootstrapData, Failure> {
        self.admit_with("bootstrap-data")?;
        self.bootstrap_data().await
    }

    async fn program(&mut self, metadata: bootstrap::Metadata) -> Result<String, Failure> {
        self.admit_with("bootstrap-data")?;
        self.bootstrap_program(metadata).await
    }

    async fn authority(&mut self) -> Result<(String, String), Failure> {
        self.admit_with("bootstrap-data")?;
        if !self.resource().group.starts_with("controlplane.") {
            return Err(Failure::lasting("Denied", "only a control plane is given the cluster's authority"));
        }
        let is_running = self.object.spec_as::<Value>()["controlPlaneEndpoint"]["host"].is_string();
        let secret = self.cluster_authority("ca", !is_running).await?;
        self.redactor.learn(secret.require("tls.key")?);
        Ok((text::decode(secret.require("tls.crt")?), text::decode(secret.require("tls.key")?)))
    }

    async fn log_end(&mut self, log: String) -> Result<String, Failure> {
        self.admit()?;
        self.redacted_end(&log).await
    }
}
