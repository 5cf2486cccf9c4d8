//! A plugin can use a Secret only if its owner labelled it for that plugin, or Cluster API made it
//! for this object or its Cluster (G8). Secrets are read when needed and never cached.

use super::{Session, Topic};
use crate::api::{Resource, keys};
use crate::interface::{Failure, secrets};
use http::Method;
use k8s_openapi::api::core::v1;
use serde_json::json;
use std::{collections::BTreeMap, sync::Arc};

/// What Cluster API keeps for a Cluster. Any of them is power over the workload cluster.
const CLUSTER_SECRETS: [&str; 5] = ["kubeconfig", "ca", "etcd", "proxy", "sa"];

pub struct Secret {
    pub name: String,
    values: BTreeMap<String, k8s_openapi::ByteString>,
}

impl Secret {
    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.values.get(key).map(|value| value.0.as_slice())
    }

    pub fn require(&self, key: &str) -> Result<&[u8], Failure> {
        self.get(key)
            .ok_or_else(|| Failure::passing("SecretInvalid", format!("Secret {} has no key {key}: add it", self.name)))
    }
}

impl Session {
    pub(super) async fn secret(&mut self, name: &str) -> Result<Arc<Secret>, Failure> {
        if let Some(secret) = self.secrets.get(name) {
            return Ok(secret.clone());
        }
        let id = self.sibling(name)?;
        let label = keys::secret_label(&self.context.policy.plugin);
        let command = format!("kubectl label secret --namespace {} {name} {label}=true", id.namespace());
        let path = Resource::new("v1", "Secret", "secrets").path(&id);
        self.follow(Topic::Secret(id));
        let is_clusters = self.bootstrap_secret.as_deref() == Some(name) || self.is_cluster_secret(name);
        let Some(found) = self.context.client.get::<v1::Secret>(&path).await? else {
            let remedy = if is_clusters {
                "Cluster API has yet to write it".into()
            } else {
                format!("create it, and run `{command}`")
            };
            return Err(Failure::passing("SecretMissing", format!("Secret {name} does not exist: {remedy}")));
        };

        let labels = found.metadata.labels.unwrap_or_default();
        if !(is_clusters && self.cluster.is_some() && labels.get(keys::CLUSTER_NAME) == self.cluster.as_ref()) {
            if labels.get(&label).is_none_or(|value| value != "true") {
                let message = format!("Secret {name} is not labelled for this plugin: its owner can run `{command}`");
                return Err(Failure::passing("SecretNotLabelled", message));
            }
            // `clusterctl move` would leave behind a Secret that is only named.
            if !labels.contains_key(keys::MOVE) {
                self.context
                    .client
                    .write(Method::PATCH, &path, &json!({"metadata": {"labels": {keys::MOVE: ""}}}))
                    .await?;
            }
        }
        let secret = Arc::new(Secret { name: name.into(), values: found.data.unwrap_or_default() });
        self.secrets.insert(name.into(), secret.clone());
        Ok(secret)
    }

    fn is_cluster_secret(&self, name: &str) -> bool {
        let purpose = self.cluster.as_ref().and_then(|cluster| name.strip_prefix(cluster)?.strip_prefix('-'));
        purpose.is_some_and(|purpose| CLUSTER_SECRETS.contains(&purpose))
    }
}

impl secrets::Host for Session {
    async fn read(&mut self, name: String, key: String) -> Result<Vec<u8>, Failure> {
        self.admit_with("secret-values")?;
        if self.is_cluster_secret(&name) {
            self.admit_with("workload-cluster")?;
        }
        if self.bootstrap_secret.as_ref() == Some(&name) {
            self.admit_with("bootstrap-data")?;
        }
        let value = self.secret(&name).await?.require(&key)?.to_vec();
        self.redactor.learn(&value);
        Ok(value)
    }
}
