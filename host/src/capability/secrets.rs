//! A plugin can use a Secret only if its owner labelled it for that plugin, Cluster API made it for
//! this object or its Cluster (G8), or the operator shares it with this namespace (G9). Secrets are
//! read when needed and never cached.

use super::http::Way;
use super::{Session, Topic};
use crate::api::{Id, Resource, keys};
use crate::interface::{Failure, Pairs, secrets};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use k8s_openapi::{api::core::v1, apimachinery::pkg::apis::meta::v1::OwnerReference};
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc};

/// What Cluster API or the host keeps for a Cluster. Any of them is power over the workload cluster.
const CLUSTER_SECRETS: [&str; 7] = ["kubeconfig", "ca", "etcd", "etcd-signer", "apiserver-etcd-client", "proxy", "sa"];
/// Keys that say where a login is for, and are no secret.
pub const PUBLIC_KEYS: [&str; 4] = ["server", "project", "proxy", "region"];
/// Only the host uses these.
const PRIVATE_KEYS: [&str; 3] = ["ssh-privatekey", "tls.key", "client-key"];
pub const CAPI_TYPE: &str = "cluster.x-k8s.io/secret";
/// Before a name, it means a Secret in the plugin namespace.
const SHARED: &str = "shared/";

pub struct Secret {
    /// As the plugin gave it.
    pub name: String,
    pub id: Id,
    version: Option<String>,
    /// None if it is not of Cluster API's type, and so the user's own.
    owners: Option<Vec<OwnerReference>>,
    values: BTreeMap<String, k8s_openapi::ByteString>,
}

impl Secret {
    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.values.get(key).map(|value| value.0.as_slice())
    }

    pub fn require(&self, key: &str) -> Result<&[u8], Failure> {
        self.get(key).ok_or_else(|| self.lacks(key))
    }

    pub fn lacks(&self, key: &str) -> Failure {
        Failure::passing("SecretInvalid", format!("Secret {} has no key {key}: add it", self.name))
    }

    /// Without the byte order mark and last line break that a Secret made from a file keeps.
    pub fn text(&self, key: &str) -> Option<String> {
        Some(crate::text::decode(self.get(key)?).trim_end_matches(['\r', '\n']).to_owned()).filter(|it| !it.is_empty())
    }

    /// A value that is to be sent to a server.
    pub fn line(&self, key: &str) -> Result<String, Failure> {
        refuse_private(key)?;
        self.text(key).ok_or_else(|| self.lacks(key))
    }

    /// The one way that it may be used, if it names a server. A shared Secret must.
    pub fn way(&self) -> Result<Option<Way>, Failure> {
        match self.text("server") {
            Some(url) => Way::parse(&url, self.text("proxy").as_deref()).map(|(way, _)| Some(way)),
            None if self.is_shared() => Err(self.lacks("server")),
            None => Ok(None),
        }
    }

    pub fn is_shared(&self) -> bool {
        self.name.starts_with(SHARED)
    }
}

fn refuse_private(key: &str) -> Result<(), Failure> {
    if PRIVATE_KEYS.contains(&key) {
        return Err(Failure::lasting("Denied", format!("{key} is a private key, which only the host uses")));
    }
    Ok(())
}

fn path(id: &Id) -> String {
    Resource::secrets().path(id)
}

impl Session {
    pub(super) async fn secret(&mut self, name: &str) -> Result<Arc<Secret>, Failure> {
        if let Some(secret) = self.secrets.get(name) {
            return Ok(secret.clone());
        }
        let (id, found) = match name.strip_prefix(SHARED) {
            Some(shared) => self.fetch_shared(shared).await?,
            None => self.fetch_own(name).await?,
        };
        tracing::info!(target: "capw::audit", secret = %id, "credential used");
        let (version, values) = (found.metadata.resource_version, found.data.unwrap_or_default());
        let owners =
            (found.type_.as_deref() == Some(CAPI_TYPE)).then(|| found.metadata.owner_references.unwrap_or_default());
        let secret = Arc::new(Secret { name: name.into(), id, version, owners, values });
        self.secrets.insert(name.into(), secret.clone());
        Ok(secret)
    }

    async fn fetch_shared(&self, name: &str) -> Result<(Id, v1::Secret), Failure> {
        let policy = &self.context.policy;
        policy.allow_shared(self.namespace(), &format!("shared-secret:{name}"))?;
        let id = Id::new(&policy.plugin_namespace, name);
        self.follow(Topic::Secret(id.clone()));
        let missing = || Failure::passing("SecretMissing", format!("Secret {id} does not exist: create it"));
        let found = self.context.client.get(&path(&id)).await?.ok_or_else(missing)?;
        Ok((id, found))
    }

    async fn fetch_own(&self, name: &str) -> Result<(Id, v1::Secret), Failure> {
        let id = self.sibling(name)?;
        let label = keys::secret_label(&self.context.policy.plugin);
        let command = format!("kubectl label secret --namespace {} {name} {label}=true", id.namespace());
        self.follow(Topic::Secret(id.clone()));
        let is_clusters = self.bootstrap_secret.as_deref() == Some(name) || self.is_cluster_secret(name);
        let Some(found) = self.context.client.get::<v1::Secret>(&path(&id)).await? else {
            let remedy = if is_clusters {
                "Cluster API has yet to write it".into()
            } else {
                format!("create it, and run `{command}`")
            };
            return Err(Failure::passing("SecretMissing", format!("Secret {name} does not exist: {remedy}")));
        };

        let value = |key: &str| found.metadata.labels.as_ref()?.get(key);
        if is_clusters && self.cluster.is_some() && value(keys::CLUSTER_NAME) == self.cluster.as_ref() {
            return Ok((id, found));
        }
        if value(&label).is_none_or(|value| value != "true") {
            let message = format!("Secret {name} is not labelled for this plugin: its owner can run `{command}`");
            return Err(Failure::passing("SecretNotLabelled", message));
        }
        // `clusterctl move` would leave behind a Secret that is only named.
        if value(keys::MOVE).is_none() {
            let patch = json!({"metadata": {"labels": {keys::MOVE: ""}}});
            let labelled = self.context.client.send(Method::PATCH, &path(&id), Some(&patch)).await?;
            return Ok((id, labelled));
        }
        Ok((id, found))
    }

    /// Writes only if the Secret is as it was read. Either way, its next use reads it anew.
    pub(super) async fn add_to_secret(&mut self, secret: &Secret, values: &[(&str, &str)]) -> Result<(), Failure> {
        self.admit()?;
        let data: Value = values.iter().map(|&(key, value)| (key, BASE64_STANDARD.encode(value))).collect();
        let patch = json!({"metadata": {"resourceVersion": secret.version}, "data": data});
        self.secrets.remove(&secret.name);
        match self.context.client.write(Method::PATCH, &path(&secret.id), &patch).await {
            Err(error) if !error.is_stale() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Puts back the owner of a Secret that the host keeps, as after a restore from a backup. Says whether it has that owner.
    pub(super) async fn adopt(&self, secret: &Secret, owner: Value) -> Result<bool, Failure> {
        let Some(present) = &secret.owners else { return Ok(false) };
        if present.iter().any(|it| owner["kind"] != it.kind || owner["name"] != it.name) {
            return Ok(false);
        }
        if !present.iter().any(|it| owner["uid"] == it.uid && owner["apiVersion"] == it.api_version) {
            let patch = json!({"metadata": {"resourceVersion": secret.version, "ownerReferences": [owner]}});
            self.context.client.write(Method::PATCH, &path(&secret.id), &patch).await?;
        }
        Ok(true)
    }

    pub(super) fn as_owner(&self) -> Value {
        self.resource().owner_reference(&self.object, true)
    }

    /// A call that has read a shared Secret's value reaches only that Secret's server from then on.
    pub(super) fn within_confinement(&self, destination: Option<&Way>) -> Result<(), Failure> {
        match self.confined_to.iter().find(|own| Some(*own) != destination) {
            Some(own) => Err(Failure::lasting(
                "Denied",
                format!("this call holds a credential that is for {} alone", own.server),
            )),
            None => Ok(()),
        }
    }

    /// A value that is to leave the host as it is, a private key too.
    pub(super) async fn transferred(&mut self, name: &str, key: &str) -> Result<Vec<u8>, Failure> {
        self.admit_with("secret-transfer")?;
        if name.starts_with(SHARED) || self.is_cluster_secret(name) || self.bootstrap_secret.as_deref() == Some(name) {
            return Err(Failure::lasting(
                "Denied",
                format!("Secret {name} is the operator's or the cluster's, and stays here"),
            ));
        }
        let value = self.secret(name).await?.require(key)?.to_vec();
        self.redactor.learn(&value);
        Ok(value)
    }

    fn is_cluster_secret(&self, name: &str) -> bool {
        let purpose = self.cluster.as_ref().and_then(|cluster| name.strip_prefix(cluster)?.strip_prefix('-'));
        purpose.is_some_and(|purpose| CLUSTER_SECRETS.contains(&purpose))
    }
}

impl secrets::Host for Session {
    async fn cluster_key(&mut self) -> Result<(String, String), Failure> {
        self.admit()?;
        self.key_of_cluster().await
    }

    async fn describe(&mut self, name: String) -> Result<Pairs, Failure> {
        self.admit()?;
        let secret = self.secret(&name).await?;
        let shown = |key: &String| {
            let value = secret.text(key)?;
            // A URL can hold a login.
            Some((
                key.clone(),
                if PUBLIC_KEYS.contains(&&**key) && !value.contains('@') { value } else { String::new() },
            ))
        };
        Ok(secret.values.keys().filter_map(shown).collect())
    }

    async fn read(&mut self, name: String, key: String) -> Result<Vec<u8>, Failure> {
        self.admit_with("secret-values")?;
        refuse_private(&key)?;
        if self.is_cluster_secret(&name) {
            self.admit_with("workload-cluster")?;
        }
        if self.bootstrap_secret.as_ref() == Some(&name) {
            self.admit_with("bootstrap-data")?;
        }
        let secret = self.secret(&name).await?;
        if secret.is_shared() {
            self.confined_to.extend(secret.way()?);
        }
        let value = secret.require(&key)?.to_vec();
        self.redactor.learn(&value);
        Ok(value)
    }
}
