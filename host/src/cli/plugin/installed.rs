//! The plugins that a management cluster has.

use crate::api::{CRDS, Client, Id, keys};
use crate::cli::{Management, PluginNamespace, print};
use crate::registry::{config, config_maps, provider_plugin};
use crate::text::of as text;
use anyhow::{Context, Result, ensure};
use serde_json::Value;

async fn items(client: &Client, path: &str) -> Result<Option<Vec<Value>>> {
    let list = client.get::<Value>(path).await.context("cannot read from the management cluster")?;
    Ok(list.map(|mut list| serde_json::from_value(list["items"].take()).unwrap_or_default()))
}

/// The ProviderPlugins.
pub async fn all(client: &Client) -> Result<Vec<Value>> {
    items(client, provider_plugin::PATH).await?.context("capw has never run in this cluster: start it first")
}

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    management: Management,
}

impl List {
    pub async fn run(self) -> Result<()> {
        let mut rows = vec![["NAME", "VERSION", "DIGEST", "READY", "KINDS", "MESSAGE"].map(String::from)];
        for plugin in all(&Client::new(self.management.config().await?)?).await? {
            let (status, ready) = (&plugin["status"], &plugin["status"]["conditions"][0]);
            let kinds = status["kinds"].as_array().into_iter().flatten().map(text).collect::<Vec<_>>().join(",").into();
            let cells = [
                &plugin["metadata"]["name"],
                &status["version"],
                &status["shortDigest"],
                &ready["status"],
                &kinds,
                &ready["message"],
            ];
            rows.push(cells.map(|cell| text(cell).replace(char::is_control, " ")));
        }
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or_default() + 3;
        let line = |row: &[String; 6]| {
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect::<String>()
        };
        print(&rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect::<String>())
    }
}

#[derive(clap::Args)]
pub struct Remove {
    /// The plugin's name
    #[arg(value_parser = crate::cli::parse_label)]
    name: String,
    #[command(flatten)]
    namespace: PluginNamespace,
    #[command(flatten)]
    management: Management,
}

impl Remove {
    pub async fn run(self) -> Result<()> {
        let (client, name) = (Client::new(self.management.config().await?)?, &self.name);
        let path = |suffix: &str| config_maps().path(&Id::new(&self.namespace.name, &format!("{name}{suffix}")));
        let is_plugin =
            client.get::<Value>(&path("")).await?.is_some_and(|it| it["metadata"]["labels"][keys::PLUGIN].is_string());
        ensure!(is_plugin, "there is no plugin {name} in the namespace {}", self.namespace.name);

        let mut remaining = Vec::new();
        for crd in
            items(&client, &format!("{}?labelSelector={}%3D{name}", CRDS, keys::OWNER)).await?.unwrap_or_default()
        {
            let [group, version, plural] =
                ["/group", "/versions/0/name", "/names/plural"].map(|it| crd["spec"].pointer(it).map_or("", text));
            let list: Value =
                client.get(&format!("/apis/{group}/{version}/{plural}?limit=1")).await?.unwrap_or_default();
            let count = list["items"].as_array().map_or(0, Vec::len) as u64
                + list["metadata"]["remainingItemCount"].as_u64().unwrap_or_default();
            remaining.extend((count > 0).then(|| format!("{plural}: {count}")));
        }
        client.delete(&path("")).await?;
        if remaining.is_empty() {
            client.delete(&path(config::SUFFIX)).await?;
        } else {
            eprintln!(
                "warning: its objects still exist ({}). Nothing serves them, and none can be deleted, until it is installed \
                 again. Its grants and settings are kept for that",
                remaining.join(", ")
            );
        }
        print(&format!("{name} is removed\n"))
    }
}
