use super::pack::Pack;
use crate::api::{Client, Id};
use crate::cli::{Management, confirm};
use crate::registry::config::{self, Config};
use crate::registry::{Loaded, config_maps, provider_plugin};
use anyhow::{Context, Result, bail};
use http::Method;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A large component is pulled and compiled in this time.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    pack: Pack,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    management: Management,
}

impl Install {
    pub async fn run(self) -> Result<()> {
        let fetched = self.pack.source.fetch().await?;
        let (plugin, package) = (&fetched.loaded.description, self.pack.package(&fetched)?);
        self.pack.config(plugin, BTreeMap::new())?;
        let client = Client::new(self.management.config().await?)?;
        let installed =
            super::installed::all(&client).await?.into_iter().find(|it| it["metadata"]["name"] == plugin.name);

        let id = Id::new(&self.pack.namespace.name, &format!("{}{}", plugin.name, config::SUFFIX));
        let mut present: Value = client.get(&config_maps().path(&id)).await?.unwrap_or_default();
        let data = self.pack.config(plugin, serde_json::from_value(present["data"].take()).unwrap_or_default())?;
        show_permissions(&fetched.loaded, &data, &installed.unwrap_or_default()["status"]);
        confirm("Install it?", self.yes)?;

        let config = put(&client, self.pack.config_map(plugin, &data)).await?;
        let observed = provider_plugin::observed(&put(&client, package).await?, Some(&config));
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            let report: Value =
                client.get(&format!("{}/{}", provider_plugin::PATH, plugin.name)).await?.unwrap_or_default();
            let [status, reason, message] =
                ["status", "reason", "message"].map(|key| report["status"]["conditions"][0][key].as_str());
            match status.filter(|_| report["status"]["observed"] == observed) {
                Some("True") => return crate::cli::print(&format!("{} {} is serving\n", plugin.name, plugin.version)),
                Some(_) => bail!(
                    "{} is not ready ({}): {}",
                    plugin.name,
                    reason.unwrap_or_default(),
                    message.unwrap_or_default()
                ),
                None => tokio::time::sleep((start.elapsed() / 20).max(Duration::from_millis(25))).await,
            }
        }
        bail!(
            "nothing has taken up ConfigMap {} in {PATIENCE:?}: is capw running, with the plugin namespace {}?",
            plugin.name,
            id.namespace()
        )
    }
}

fn show_permissions(loaded: &Loaded, data: &BTreeMap<String, String>, installed: &Value) {
    let plugin = &loaded.description;
    let marked = |list: &str, name: &String| {
        let is_new = installed[list].as_array().is_some_and(|earlier| earlier.iter().all(|it| it != name));
        format!("{name}{}", if is_new { " (new)" } else { "" })
    };
    let line = |title: &str, items: Vec<String>| {
        eprintln!("  {title:<13}{}", if items.is_empty() { "nothing".into() } else { items.join(", ") })
    };
    eprintln!("{} {} ({})", plugin.name, plugin.version.escape_debug(), loaded.digest);
    line("serves", plugin.kinds.iter().map(|kind| marked("kinds", &kind.name)).collect());
    line(
        "asks for",
        plugin.capabilities.iter().map(|name| marked("capabilities", name).escape_debug().to_string()).collect(),
    );
    line(
        "is granted",
        data.get(config::GRANTS).into_iter().flat_map(|grants| grants.lines()).map(Into::into).collect(),
    );
    line("is denied", Config::parse(data).ungranted(plugin).map(|name| name.escape_debug().to_string()).collect());
}

/// Returns the ConfigMap's resourceVersion. Labels and annotations that others have put on it stay.
async fn put(client: &Client, mut config_map: Value) -> Result<String> {
    let [namespace, name] = ["namespace", "name"].map(|key| config_map["metadata"][key].as_str().unwrap_or_default());
    let id = Id::new(namespace, name);
    let (method, path) = match client.get::<Value>(&config_maps().path(&id)).await? {
        Some(mut present) => {
            json_patch::merge(&mut present["metadata"], &config_map["metadata"]);
            config_map["metadata"] = present["metadata"].take();
            (Method::PUT, config_maps().path(&id))
        }
        None => (Method::POST, config_maps().list_path(id.namespace())),
    };
    let written: Value =
        client.send(method, &path, Some(&config_map)).await.with_context(|| format!("cannot write ConfigMap {id}"))?;
    Ok(written["metadata"]["resourceVersion"].as_str().unwrap_or_default().into())
}
