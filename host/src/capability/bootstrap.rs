//! The machine's bootstrap data, fetched only when a plugin has use for it.

use super::Session;
use crate::cloud_config;
use crate::interface::{Failure, bootstrap, contract::BootstrapData};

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
}
