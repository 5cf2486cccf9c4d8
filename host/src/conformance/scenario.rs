//! What the author gives the kit: objects to provision, and how to reach and inspect the backend.

use crate::registry::config::{self, Config};
use crate::text;
use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scenario {
    /// A command that starts a backend and prints its URL, for which `${BACKEND}` then stands.
    pub backend: Option<String>,
    /// A command that prints one line for each thing that the backend holds.
    pub inventory: String,
    #[serde(default)]
    pub grants: Vec<String>,
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// The plugin's own objects, and the Secrets that they name.
    pub objects: Vec<Value>,
    pub bootstrap_data: Option<String>,
    pub kubernetes_version: Option<String>,
    /// How long creating or deleting may take.
    pub timeout_seconds: Option<u32>,
    /// Where the commands run.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Scenario {
    pub fn read(file: &Path) -> Result<Self> {
        let read = || {
            let mut scenario: Self = text::yaml(&text::read(file)?)?;
            for object in &mut scenario.objects {
                let name = object["metadata"]["name"].as_str().filter(|name| text::is_dns_name(name));
                ensure!(object["kind"].is_string() && name.is_some(), "each of its objects needs a kind and a name");
                for (key, value) in object["data"]
                    .clone()
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|_| object["kind"] == "Secret")
                    .collect::<Vec<_>>()
                {
                    let decoded = BASE64_STANDARD
                        .decode(value.as_str().unwrap_or_default())
                        .context("a Secret's data is not base64")?;
                    (object["stringData"][key], object["data"]) = (text::decode(&decoded).into(), Value::Null);
                }
            }
            scenario.folder = std::path::absolute(file)?.parent().map(Into::into).unwrap_or_default();
            Ok(scenario)
        };
        read().with_context(|| file.display().to_string())
    }

    pub fn config(&self) -> Config {
        let settings = self.settings.iter().map(|(name, value)| (format!("{}{name}", config::SETTING), value.clone()));
        Config::parse(&settings.chain([(config::GRANTS.into(), self.grants.join("\n"))]).collect())
    }

    pub fn secret_values(&self) -> impl Iterator<Item = &str> {
        let values = self.objects.iter().filter_map(|object| object["stringData"].as_object()).flatten();
        values
            .filter(|(key, _)| !crate::capability::PUBLIC_KEYS.contains(&key.as_str()))
            .filter_map(|(_, value)| value.as_str())
    }
}
