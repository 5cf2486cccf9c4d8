//! `capw plugin ...`.

use super::{PLUGIN_NAMESPACE, parse_namespace};
use crate::registry::config::{self, Config};
use crate::registry::{Loaded, package};
use crate::{child::Children, interface, sandbox::Sandbox};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::{collections::BTreeMap, fs::File, path::Path, path::PathBuf};

/// `kubectl apply` keeps a copy of the object in an annotation, which may be this large.
const APPLY_BYTES: usize = (256 << 10) - 256;

#[derive(clap::Args)]
pub struct Pack {
    /// The component, plain or compressed with gzip
    file: PathBuf,
    /// Allow something, as in 'ssh://10.0.0.0/8:22' or 'secret-values in team-a'
    #[arg(long, value_name = "GRANT")]
    grant: Vec<String>,
    /// Give one of the plugin's settings
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    set: Vec<(String, String)>,
    /// Change one of its limits, as in cpuTime=5s
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    limit: Vec<(String, String)>,
    /// Where capw looks for plugins
    #[arg(long, value_name = "NS", default_value = PLUGIN_NAMESPACE, value_parser = parse_namespace)]
    plugin_namespace: String,
}

#[derive(clap::Args)]
pub struct Inspect {
    /// The component, plain or compressed with gzip
    file: PathBuf,
    /// Print its CRDs instead
    #[arg(long)]
    crds: bool,
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write NAME=VALUE")
}

async fn load(path: &Path) -> Result<(Vec<u8>, Loaded)> {
    let loading = async {
        let mut stored = Vec::new();
        File::open(path)?.take(package::COMPONENT_BYTES as u64 + 1).read_to_end(&mut stored)?;
        let wasm = package::inflate(&stored)?;
        let loaded = Loaded::load(&Sandbox::new(Children::of_this_program()?)?, &wasm).await?;
        anyhow::Ok((wasm, loaded))
    };
    loading.await.with_context(|| path.display().to_string())
}

fn print_yaml<'a>(documents: impl IntoIterator<Item = &'a Value>) -> Result<()> {
    let documents: Vec<String> = documents.into_iter().map(serde_saphyr::to_string).collect::<Result<_, _>>()?;
    Ok(std::io::stdout().write_all(documents.join("---\n").as_bytes())?)
}

impl Pack {
    pub async fn run(self) -> Result<()> {
        let (wasm, Loaded { description: plugin, .. }) = load(&self.file).await?;
        let mut data = BTreeMap::new();
        data.extend(self.set.into_iter().map(|(name, value)| (format!("{}{name}", config::SETTING), value)));
        data.extend(self.limit.into_iter().map(|(name, value)| (format!("{}{name}", config::LIMIT), value)));
        if !self.grant.is_empty() {
            data.insert(config::GRANTS.into(), self.grant.join("\n") + "\n");
        }
        let config = Config::parse(&data);
        let problems = config.problems(&plugin);
        ensure!(problems.is_empty(), "{}", problems.join("; "));

        let kinds: Vec<&str> = plugin.kinds.iter().map(|kind| kind.name.as_str()).collect();
        let package = package::pack(&plugin.name, &self.plugin_namespace, &wasm, &kinds)?;
        let metadata =
            json!({"name": format!("{}{}", plugin.name, config::SUFFIX), "namespace": self.plugin_namespace});
        let operators = (!data.is_empty())
            .then(|| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}));
        print_yaml(operators.iter().chain([&package]))?;

        if package.to_string().len() > APPLY_BYTES {
            eprintln!("note: this ConfigMap is too large for a plain `kubectl apply`: add --server-side");
        }
        for asked in
            plugin.capabilities.iter().filter(|asked| config.grants.iter().all(|grant| grant.capability() != *asked))
        {
            eprintln!(
                "note: {0} asks for {asked}, which takes a --grant unless ConfigMap {0}{1} has one already",
                plugin.name,
                config::SUFFIX
            );
        }
        Ok(())
    }
}

impl Inspect {
    pub async fn run(self) -> Result<()> {
        let (_, Loaded { description: plugin, digest, kinds, .. }) = load(&self.file).await?;
        if self.crds {
            return print_yaml(kinds.iter().map(|(_, crd)| crd));
        }
        let kinds: Vec<_> = kinds
            .iter()
            .map(|(served, _)| format!("{} {}", served.resource.api_version(), served.resource.kind))
            .collect();
        let setting =
            |it: &interface::Setting| (it.name.clone(), json!({"default": it.default, "description": it.description}));
        print_yaml([&json!({
            "name": plugin.name,
            "version": plugin.version,
            "digest": digest,
            "kinds": kinds,
            "capabilities": plugin.capabilities,
            "settings": plugin.settings.iter().map(setting).collect::<BTreeMap<_, _>>(),
        })])
    }
}
