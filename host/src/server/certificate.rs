//! The server's certificate. The first replica makes it, so no cert-manager is needed.

use crate::api::{Client, Id, Resource};
use crate::{capability::tls_provider, text};
use anyhow::{Context, Result};
use http::Method;
use k8s_openapi::api::core::v1::Secret;
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde_json::json;

/// Also returns the certificate in PEM. It is its own authority, and does not expire.
pub async fn obtain(client: &Client, namespace: &str, host: &str) -> Result<(String, ServerConfig)> {
    let (secrets, id) = (Resource::secrets(), Id::new(namespace, &format!("capw-server-{}", &text::sha256(host)[..8])));
    if client.get::<Secret>(&secrets.path(&id)).await?.is_none() {
        let made = rcgen::generate_simple_self_signed([host.to_owned()])?;
        let values = json!({"tls.crt": made.cert.pem(), "tls.key": made.signing_key.serialize_pem()});
        let secret = json!({"metadata": {"name": id.name()}, "type": "kubernetes.io/tls", "stringData": values});
        client.create(&secrets.list_path(namespace), &secret).await?;
    }
    let secret: Secret = client.send(Method::GET, &secrets.path(&id), None).await?;
    let value = |key: &str| {
        Ok::<_, anyhow::Error>(&secret.data.as_ref().and_then(|it| it.get(key)).context("its Secret is empty")?.0)
    };
    let builder = ServerConfig::builder_with_provider(tls_provider().into()).with_safe_default_protocol_versions()?;
    let (chain, key) =
        (vec![CertificateDer::from_pem_slice(value("tls.crt")?)?], PrivateKeyDer::from_pem_slice(value("tls.key")?)?);
    Ok((text::decode(value("tls.crt")?), builder.with_no_client_auth().with_single_cert(chain, key)?))
}
