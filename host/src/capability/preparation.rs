//! The preparation program, with the logins of the registries that its settings name.

use super::Session;
use crate::interface::preparation::{Host, Plan};
use crate::interface::{Failure, ssh};
use crate::preparation::{self, Logins, Settings};
use base64::prelude::{BASE64_STANDARD, Engine};

impl Session {
    async fn logins(&mut self, settings: &Settings) -> Result<Logins, Failure> {
        let mut logins = Logins::new();
        for (registry, name) in settings.secrets() {
            let secret = self.secret(self.sibling(name)?.name()).await?;
            let login = format!("{}:{}", secret.line("username")?, secret.line("password")?);
            self.redactor.learn(secret.line("password")?.as_bytes());
            self.redactor.learn(login.as_bytes());
            logins.insert(registry.into(), BASE64_STANDARD.encode(login));
        }
        Ok(logins)
    }
}

impl Host for Session {
    async fn program(&mut self, plan: Plan) -> Result<String, Failure> {
        self.admit()?;
        let settings = Settings::parse(&plan.settings)?;
        if settings.secrets().next().is_some() {
            self.admit_with("secret-values")?;
        }
        preparation::program(&plan, &settings, &self.logins(&settings).await?)
    }

    async fn start(&mut self, target: ssh::Target, key: String, plan: Plan) -> Result<ssh::Run, Failure> {
        self.admit()?;
        let settings = Settings::parse(&plan.settings)?;
        let program = preparation::program(&plan, &settings, &self.logins(&settings).await?)?;
        ssh::Host::start(self, target, key, ssh::Program::Script(program)).await
    }
}
