//! The machine's bootstrap data, fetched only when a plugin has use for it.

use super::Session;
use crate::interface::{Failure, bootstrap, contract::BootstrapData};
use crate::{cloud_config, text};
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
        let name = self.key.id.name().to_owned();
        self.bootstrap_secret = Some(name.clone());
        let is_ours = match self.secret_if_any(&name).await {
            Ok(Some(present)) => self.adopt(&present, self.as_owner()).await?,
            Ok(None) => {
                let format = data.format.as_deref().unwrap_or("cloud-config");
                let values =
                    json!({"value": BASE64_STANDARD.encode(&data.value), "format": BASE64_STANDARD.encode(format)});
                return self.create_for_cluster(&name, json!({"data": values})).await;
            }
            Err(failure) if failure.reason == "SecretNotLabelled" => false,
            Err(failure) => return Err(failure),
        };
        if is_ours {
            Ok(())
        } else {
            Err(Failure::passing("NameTaken", format!("Secret {name} is another object's: delete or rename one")))
        }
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
