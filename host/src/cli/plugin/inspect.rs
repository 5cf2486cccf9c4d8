use super::source::{Source, load_file};
use crate::authoring::changes;
use crate::cli::{print, print_yaml};
use crate::interface::Kind;
use crate::registry::Loaded;
use anyhow::Result;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    source: Source,
    /// Print its CRDs instead
    #[arg(long)]
    crds: bool,
    /// Print instead what is new, and what breaks, since this earlier version
    #[arg(long, value_name = "OLD", conflicts_with = "crds")]
    against: Option<PathBuf>,
    #[arg(long, short, value_name = "FORMAT", default_value = "yaml", value_parser = ["yaml", "json"])]
    output: String,
}

impl Inspect {
    pub async fn run(self) -> Result<()> {
        let loaded = self.source.fetch().await?.loaded;
        let kinds = loaded.kinds_with_crds();
        let crds = kinds.iter().map(|(_, crd)| crd);
        let shown = match &self.against {
            Some(old) => json!(changes::between(&load_file(old).await?.loaded, &loaded)),
            None if self.crds && self.output == "yaml" => return print_yaml(crds),
            None if self.crds => json!({"apiVersion": "v1", "kind": "List", "items": crds.collect::<Vec<_>>()}),
            None => summary(&loaded),
        };
        if self.output == "yaml" { print_yaml([&shown]) } else { print(&format!("{shown:#}\n")) }
    }
}

fn summary(loaded: &Loaded) -> Value {
    let (plugin, kinds) = (&loaded.description, loaded.kinds_with_crds());
    let kind = |kind: &Kind| {
        let served: Vec<_> = kinds.iter().filter(|(served, _)| served.plugins_kind == kind.name).collect();
        let fields = &served[0].1["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
        json!({
            "kind": kind.name,
            "apiVersion": served[0].0.resource.api_version(),
            "role": kind.role,
            "derivedKinds": served[1..].iter().map(|(it, _)| &it.resource.kind).collect::<Vec<_>>(),
            "schema": {"spec": fields["spec"], "status": fields["status"]},
        })
    };
    let settings =
        plugin.settings.iter().map(|it| (&*it.name, json!({"default": it.default, "description": it.description})));
    json!({
        "name": plugin.name,
        "version": plugin.version,
        "digest": loaded.digest,
        "interface": format!("capw:provider@{}", loaded.compiled.interface),
        "capabilities": plugin.capabilities,
        "settings": settings.collect::<Value>(),
        "kinds": plugin.kinds.iter().map(kind).collect::<Value>(),
    })
}
