//! An SSH key and a token that the host makes once for a plugin and a Cluster.

use super::secrets::CAPI_TYPE;
use super::{Session, invalid, tls_provider};
use crate::api::{Resource, keys};
use crate::interface::Failure;
use russh::keys::PrivateKey;
use russh::keys::ssh_key::{LineEnding, private::Ed25519Keypair};
use serde_json::{Value, json};

const PUBLIC: &str = "ssh-publickey";

impl Session {
    /// The Secret's name, and the public key.
    pub(super) async fn key_of_cluster(&mut self) -> Result<(String, String), Failure> {
        let context = self.context.clone();
        let name = self.cluster_secret_name(&format!("{}-key", context.policy.plugin))?;
        // The Cluster owns it, since it must outlive whichever object asks first.
        let owner = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "name": self.cluster, "uid": self.cluster_uid});
        if self.secret_if_any(&name).await?.is_none() {
            let labels = json!({keys::CLUSTER_NAME: self.cluster, keys::secret_label(&context.policy.plugin): "true", keys::MOVE: ""});
            let metadata = json!({"name": name, "labels": labels, "ownerReferences": [owner]});
            let values = generate().map_err(|error| invalid(error.to_string()))?;
            let secret = json!({"metadata": metadata, "type": CAPI_TYPE, "stringData": values});
            context.client.create(&Resource::secrets().list_path(self.namespace()), &secret).await?;
        }
        let secret = self.secret(&name).await?;
        self.adopt(&secret, owner).await?;
        self.redactor.learn(secret.require("token")?);
        Ok((name, secret.line(PUBLIC)?))
    }
}

fn generate() -> anyhow::Result<Value> {
    let (mut seed, mut token) = ([0; 32], [0; 32]);
    for bytes in [&mut seed, &mut token] {
        tls_provider().secure_random.fill(bytes).map_err(rustls::Error::from)?;
    }
    let key = PrivateKey::from(Ed25519Keypair::from_seed(&seed));
    Ok(
        json!({"ssh-privatekey": *key.to_openssh(LineEnding::LF)?, PUBLIC: key.public_key().to_openssh()?, "token": hex::encode(token)}),
    )
}
