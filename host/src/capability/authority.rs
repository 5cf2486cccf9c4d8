//! A cluster's certificate authority, and the kubeconfig that it signs, as Cluster API keeps them (CP-2, CP-3).

use super::secrets::Secret;
use super::{Session, invalid};
use crate::api::{Resource, keys};
use crate::interface::{Failure, contract::Endpoint};
use crate::text::host_and_port;
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use rcgen::{CertificateParams, DnType, KeyPair, KeyUsagePurpose};
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const YEAR: Duration = Duration::from_secs(365 * 86_400);
/// For a node whose clock is behind.
const SKEW: Duration = Duration::from_secs(3600);

impl Session {
    /// Makes it if there is none, unless a cluster already runs on one that was lost.
    pub(super) async fn cluster_authority(&mut self, may_make: bool) -> Result<Arc<Secret>, Failure> {
        let name = self.cluster_secret_name("ca")?;
        match self.secret(&name).await {
            Err(failure) if failure.reason == "SecretMissing" && may_make => {
                let (certificate, key) = make_authority().map_err(|error| invalid(error.to_string()))?;
                self.store_for_cluster(&name, json!({"tls.crt": certificate, "tls.key": key}), Method::POST).await?;
                self.secret(&name).await
            }
            Err(failure) if failure.reason == "SecretMissing" => Err(Failure::passing(
                "SecretMissing",
                format!("Secret {name} is gone: restore it from the cluster's pki/ca.*"),
            )),
            found => found,
        }
    }

    /// Writes it if it is missing, is for another endpoint or authority, or is past half its life.
    pub async fn keep_kubeconfig(&mut self, endpoint: &Endpoint) -> Result<(), Failure> {
        let (authority, name) = (self.cluster_authority(false).await?, self.cluster_secret_name("kubeconfig")?);
        let server = json!({
            "server": format!("https://{}", host_and_port(&endpoint.host, endpoint.port)),
            "certificate-authority-data": BASE64_STANDARD.encode(authority.require("tls.crt")?),
        });
        let method = match self.secret(&name).await {
            Ok(present) if present.text("value").is_some_and(|it| is_current(&it, &server, SystemTime::now())) => {
                return Ok(());
            }
            Ok(_) => Method::PATCH,
            Err(failure) if failure.reason == "SecretMissing" => Method::POST,
            Err(failure) => return Err(failure),
        };
        let [certificate, key] = ["tls.crt", "tls.key"].map(|key| authority.text(key).unwrap_or_default());
        let kubeconfig =
            kubeconfig(self.cluster.as_deref().unwrap_or_default(), server, &certificate, &key).map_err(|error| {
                Failure::passing(
                    "SecretInvalid",
                    format!("Secret {} cannot sign a kubeconfig: {error:#}", authority.name),
                )
            })?;
        self.store_for_cluster(&name, json!({"value": kubeconfig}), method).await
    }

    pub(super) fn cluster_secret_name(&self, purpose: &str) -> Result<String, Failure> {
        Ok(format!("{}-{purpose}", self.cluster.as_ref().ok_or_else(|| invalid("this object has no Cluster"))?))
    }

    async fn store_for_cluster(&mut self, name: &str, values: Value, method: Method) -> Result<(), Failure> {
        let (own, secrets) =
            (&self.context.collections[self.key.kind].resource, Resource::new("v1", "Secret", "secrets"));
        let owner = json!({"apiVersion": own.api_version(), "kind": own.kind, "name": self.key.id.name(), "uid": self.object.uid, "controller": true});
        let metadata = json!({"name": name, "labels": {keys::CLUSTER_NAME: self.cluster}, "ownerReferences": [owner]});
        let (path, secret) = match method {
            Method::POST => (
                secrets.list_path(self.namespace()),
                json!({"metadata": metadata, "type": "cluster.x-k8s.io/secret", "stringData": values}),
            ),
            _ => (secrets.path(&self.key.id.sibling(name)), json!({"stringData": values})),
        };
        self.secrets.remove(name);
        Ok(self.context.client.write(method, &path, &secret).await?)
    }
}

fn certificate_for(name: &str, life: Duration) -> CertificateParams {
    let mut wanted = CertificateParams::default();
    wanted.distinguished_name.push(DnType::CommonName, name);
    (wanted.not_before, wanted.not_after) = ((SystemTime::now() - SKEW).into(), (SystemTime::now() + life).into());
    wanted.key_usages.push(KeyUsagePurpose::DigitalSignature);
    wanted
}

fn make_authority() -> Result<(String, String)> {
    let (mut wanted, key) = (certificate_for("kubernetes", YEAR * 10), KeyPair::generate()?);
    wanted.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    wanted.key_usages.push(KeyUsagePurpose::KeyCertSign);
    Ok((wanted.self_signed(&key)?.pem(), key.serialize_pem()))
}

fn kubeconfig(cluster: &str, server: Value, authority: &str, authority_key: &str) -> Result<String> {
    let signer =
        PrivateKeyDer::from_pem_slice(authority_key.as_bytes()).ok().and_then(|key| KeyPair::try_from(&key).ok());
    let signer = signer.context("its key is not in PKCS #8, which `openssl pkcs8 -topk8 -nocrypt` makes of it")?;
    let (mut wanted, key) = (certificate_for("kubernetes-admin", YEAR), KeyPair::generate()?);
    wanted.distinguished_name.push(DnType::OrganizationName, "system:masters");
    wanted.extended_key_usages.push(rcgen::ExtendedKeyUsagePurpose::ClientAuth);
    let certificate = wanted.signed_by(&key, &rcgen::Issuer::from_ca_cert_pem(authority, signer)?)?;
    let (user, encode) = (format!("{cluster}-admin"), |pem: String| BASE64_STANDARD.encode(pem));
    let context = format!("{user}@{cluster}");
    Ok(serde_saphyr::to_string(&json!({
        "apiVersion": "v1", "kind": "Config", "current-context": context,
        "clusters": [{"name": cluster, "cluster": server}],
        "users": [{"name": user, "user": {"client-certificate-data": encode(certificate.pem()), "client-key-data": encode(key.serialize_pem())}}],
        "contexts": [{"name": context, "context": {"cluster": cluster, "user": user}}],
    }))?)
}

fn is_current(kubeconfig: &str, server: &Value, now: SystemTime) -> bool {
    let kubeconfig: Value = serde_saphyr::from_str(kubeconfig).unwrap_or_default();
    let expiry = || {
        let pem = BASE64_STANDARD.decode(kubeconfig["users"][0]["user"]["client-certificate-data"].as_str()?).ok()?;
        let (_, pem) = x509_parser::pem::parse_x509_pem(&pem).ok()?;
        Some(SystemTime::from(pem.parse_x509().ok()?.validity().not_after.to_datetime()))
    };
    kubeconfig["clusters"][0]["cluster"] == *server && expiry().is_some_and(|expiry| now + YEAR / 2 < expiry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cp2_a_kubeconfig_is_renewed_at_half_its_life_and_for_a_new_endpoint() {
        let ((authority, key), server, now) =
            (make_authority().unwrap(), json!({"server": "https://a:1"}), SystemTime::now());
        let kubeconfig = kubeconfig("c", server.clone(), &authority, &key).unwrap();
        assert!(is_current(&kubeconfig, &server, now + YEAR / 3));
        assert!(!is_current(&kubeconfig, &server, now + YEAR * 2 / 3));
        assert!(!is_current(&kubeconfig, &json!({"server": "https://b:1"}), now));
    }
}
