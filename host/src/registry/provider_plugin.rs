//! ProviderPlugin: what `kubectl` shows of each plugin. Only the host writes it.

use super::crds::{self, Mode};
use crate::api::{self, Client, Resource, Scope};
use crate::contract::{condition_json, conditions_schema};
use crate::interface::{Condition, Failure};
use http::Method;
use serde_json::{Value, json};

pub const PATH: &str = "/apis/capw.cluster.x-k8s.io/v1alpha1/providerplugins";
/// The kind is cluster-wide, like the CRDs that it reports on. This label says where its ConfigMap is.
const NAMESPACE: &str = "capw.cluster.x-k8s.io/plugin-namespace";

pub fn resource() -> Resource {
    Resource::new("capw.cluster.x-k8s.io/v1alpha1", "ProviderPlugin", "providerplugins")
}

pub fn scope(plugin_namespace: &str) -> Scope {
    Scope { namespace: None, labels: Some(format!("{NAMESPACE}={plugin_namespace}")) }
}

/// Says which versions of a plugin's two ConfigMaps a report is about.
pub fn observed(source: &str, config: Option<&str>) -> String {
    format!("{source}/{}", config.unwrap_or_default())
}

fn crd() -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    let column = |name: &str, path: &str| json!({"name": name, "type": "string", "jsonPath": path});
    let ready = r#".status.conditions[?(@.type=="Ready")]"#;
    let resource = resource();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": resource.qualified()},
        "spec": {
            "group": resource.group,
            "scope": "Cluster",
            "names": {"kind": resource.kind, "plural": resource.plural},
            "versions": [{
                "name": resource.version, "served": true, "storage": true,
                "additionalPrinterColumns": [
                    column("Version", ".status.version"),
                    column("Digest", ".status.shortDigest"),
                    column("Kinds", ".status.kinds"),
                    column("Ready", &format!("{ready}.status")),
                    column("Reason", &format!("{ready}.reason")),
                    column("Message", &format!("{ready}.message")),
                    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
                ],
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "description": "Reports on the plugin in the ConfigMap of the same name. capw writes it.",
                    "properties": {"status": {"type": "object", "properties": {
                        "version": text("The version that is serving, which after a bad upgrade is the last good one."),
                        "digest": text("The digest of the component that is serving."),
                        "observed": text("The resourceVersions of the two ConfigMaps that this is about."),
                        "shortDigest": text("The first 12 digits of the digest."),
                        "kinds": {"type": "array", "items": {"type": "string"}, "description": "The kinds that it serves."},
                        "capabilities": {"type": "array", "items": {"type": "string"}, "description": "What it asks for."},
                        "conditions": conditions_schema(),
                    }}},
                }},
            }],
        },
    })
}

pub async fn install_crd(client: &Client) -> anyhow::Result<()> {
    let install =
        async || crds::install(client, &[crd()], Mode::Upgrade { plugin: "", digest: "", may_prune: true }).await;
    // Another replica may be creating it at this moment.
    if install().await.is_err() {
        install().await.map_err(|failure| anyhow::anyhow!(failure.message))?;
    }
    Ok(())
}

pub struct Reporter<'a> {
    pub client: &'a Client,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl Reporter<'_> {
    /// `status` has all but the conditions. Returns the version that it wrote, if it wrote.
    pub async fn report(&self, mut status: Value, verdict: &Result<(), Failure>) -> Result<Option<u64>, api::Error> {
        let present = self.client.get::<Value>(&self.path()).await?;
        let previous = present.as_ref().map_or(&Value::Null, |present| &present["status"]);
        let (reason, message) =
            verdict.as_ref().map_or_else(|failure| (&*failure.reason, &*failure.message), |()| ("Serving", ""));
        let ready =
            Condition { name: "Ready".into(), holds: verdict.is_ok(), reason: reason.into(), message: message.into() };
        status["conditions"] = json!([condition_json(&ready, &previous["conditions"][0])]);
        if status == *previous {
            return Ok(None);
        }
        let written: api::Object = match present {
            Some(mut present) if self.is_ours(&present) => {
                present["status"] = status;
                self.client.send(Method::PUT, &self.path(), Some(&present)).await?
            }
            // Deployments that divide the work can each have a plugin of this name. The first one reports.
            Some(_) => return Ok(None),
            None => {
                let metadata = json!({"name": self.name, "labels": {NAMESPACE: self.namespace}});
                let object = json!({"apiVersion": resource().api_version(), "kind": resource().kind, "metadata": metadata, "status": status});
                self.client.send(Method::POST, PATH, Some(&object)).await?
            }
        };
        Ok(Some(written.version))
    }

    pub async fn withdraw(&self) -> Result<(), api::Error> {
        match self.client.get(&self.path()).await? {
            Some(present) if self.is_ours(&present) => self.client.delete(&self.path()).await,
            _ => Ok(()),
        }
    }

    fn path(&self) -> String {
        format!("{PATH}/{}", self.name)
    }

    fn is_ours(&self, object: &Value) -> bool {
        object["metadata"]["labels"][NAMESPACE] == self.namespace
    }
}
