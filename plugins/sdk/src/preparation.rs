//! Turning a fresh Linux host into one that kubeadm can run on. The host writes the program.

use crate::ssh::{Run, Target};
use crate::{Result, Stop, host::preparation};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use std::borrow::Cow;

pub use preparation::{Plan, Software};

/// A spec field with mirrors, versions, registries and a proxy. The host gives its schema.
#[derive(Deserialize)]
pub struct Preparation(serde_json::Value);

impl JsonSchema for Preparation {
    fn schema_name() -> Cow<'static, str> {
        "Preparation".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "x-capw-type": "preparation"})
    }
}

impl Preparation {
    /// One that keeps the hostname, and adds no package and no script.
    pub fn plan(&self, software: Software) -> Plan {
        Plan { settings: self.0.to_string(), software, hostname: None, packages: Vec::new(), then: String::new() }
    }
}

impl Plan {
    /// As a POSIX shell program. With a registry's login in it, this needs the capability `secret-values`.
    pub fn program(&self) -> Result<String> {
        Ok(preparation::program(self)?)
    }

    /// The same as a detached run, like [`Target::start`].
    pub fn start(&self, target: &Target, key: &str) -> Result<Run> {
        Ok(preparation::start(target, key, self)?)
    }
}

/// Why the program failed, from the end of its output.
pub fn failure(log: &str) -> Stop {
    let (earlier, last) = log.rsplit_once('\n').unwrap_or(("", log));
    match last.strip_prefix("capw: ").and_then(|verdict| verdict.split_once(": ")) {
        Some((reason @ ("PreparationFailed" | "PackagesFailed"), message)) => {
            Stop::retry(reason, format!("{message}. Its output ends:\n{earlier}"))
        }
        Some((reason, message)) => Stop::retry(reason, message),
        None => Stop::retry("PreparationInterrupted", "preparation was cut short, as by a reboot or a full disk"),
    }
}
