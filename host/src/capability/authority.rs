//! A cluster's certificate authorities, and what they sign, as Cluster API keeps them (CP-2, CP-3).

use super::secrets::{CAPI_TYPE, Secret};
use super::{Session, invalid};
use crate::api::{Resource, keys};
use crate::interface::{Failure, contract::Endpoint};
use crate::text::host_and_port;
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair, KeyUsagePurpose};
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const YEAR: Duration = Duration::from_secs(365 * 86_400);
/// For a node whose clock is behind.
const SKEW: Duration = Duration::from_secs(3600);

impl Session {
    /// Makes it if there is none, unless a cluster already runs on one that was lost.
    pub(super) async fn cluster_authority(&mut self, purpose: &str, may_make: bool) -> Result<Arc<Secret>, Failure> {
        let name = self.cluster_secret_name(purpose)?;
        match self.secret(&name).await {
            Err(failure) if failure.reason == "SecretMissing" && may_make => {
                let (certificate, key) = make_authority().map_err(|error| invalid(error.to_string()))?;
                self.store_for_cluster(&name, json!({"tls.crt": certificate, "tls.key": key}), Method::POST).await?;
                self.secret(&name).await
            }
            Err(failure) if failure.reason == "SecretMissing" => Err(Failure::passing(
                "SecretMissing",
                format!("Secret {name} is gone: restore it from a backup, or from the cluster's pki folder"),
            )),
            found => found,
        }
    }

    /// Writes it if it is missing, is for another endpoint or authority, or is past half its life.
    pub async fn keep_kubeconfig(&mut self, endpoint: &Endpoint) -> Result<(), Failure> {
        let (authority, name) = (self.cluster_authority("ca", false).await?, self.cluster_secret_name("kubeconfig")?);
        self.adopt(&authority, self.as_owner()).await?;
        let server = json!({
            "server": format!("https://{}", host_and_port(&endpoint.host, endpoint.port)),
            "certificate-authority-data": BASE64_STANDARD.encode(authority.require("tls.crt")?),
        });
        let method = match self.secret_if_any(&name).await? {
            Some(it) if it.text("value").is_some_and(|it| is_current(&it, &server, SystemTime::now())) => {
                return self.adopt(&it, self.as_owner()).await.map(drop);
            }
            Some(_) => Method::PATCH,
            None => Method::POST,
        };
        let administrator = issue(&authority, "kubernetes-admin", Some("system:masters"), Vec::new(), YEAR);
        let kubeconfig =
            administrator.and_then(|it| kubeconfig(self.cluster.as_deref().unwrap_or_default(), server, it));
        let kubeconfig = kubeconfig.map_err(|error| cannot_sign(&authority, error))?;
        self.store_for_cluster(&name, json!({"value": kubeconfig}), method).await
    }

    pub(super) fn cluster_secret_name(&self, purpose: &str) -> Result<String, Failure> {
        Ok(format!("{}-{purpose}", self.cluster.as_ref().ok_or_else(|| invalid("this object has no Cluster"))?))
    }

    /// The files of one member of an external etcd. It makes the Secrets that a control plane needs to reach that.
    pub(super) async fn etcd_member(&mut self, names: Vec<String>) -> Result<[(&'static str, String); 3], Failure> {
        if self.object.owner_name("Cluster").is_none() {
            return Err(Failure::lasting("Denied", "only a Cluster's own object can certify its etcd"));
        }
        let client = self.cluster_secret_name("apiserver-etcd-client")?;
        let has_client = self.secret_if_any(&client).await?.is_some();
        let authority = self.cluster_authority("etcd-signer", !has_client).await?;
        // With a key in this one, the kubeadm bootstrap provider would write a file that has no path.
        let public = self.cluster_secret_name("etcd")?;
        if self.secret_if_any(&public).await?.is_none() {
            self.store_for_cluster(&public, json!({"tls.crt": authority.text("tls.crt")}), Method::POST).await?;
        }
        let sign = |name, names| {
            issue(&authority, name, None, names, YEAR * 10).map_err(|error| cannot_sign(&authority, error))
        };
        if !has_client {
            let (certificate, key) = sign("kube-apiserver-etcd-client", Vec::new())?;
            self.store_for_cluster(&client, json!({"tls.crt": certificate, "tls.key": key}), Method::POST).await?;
        }
        let (certificate, key) = sign("etcd", names)?;
        Ok([
            ("ca.crt", authority.text("tls.crt").unwrap_or_default()),
            ("member.crt", certificate),
            ("member.key", key),
        ])
    }

    pub(super) async fn secret_if_any(&mut self, name: &str) -> Result<Option<Arc<Secret>>, Failure> {
        match self.secret(name).await {
            Err(failure) if failure.reason == "SecretMissing" => Ok(None),
            found => found.map(Some),
        }
    }

    pub(super) async fn store_for_cluster(&mut self, name: &str, values: Value, method: Method) -> Result<(), Failure> {
        let secret = json!({"stringData": values});
        self.secrets.remove(name);
        match method {
            Method::POST => self.create_for_cluster(name, secret).await,
            _ => Ok(self
                .context
                .client
                .write(method, &Resource::secrets().path(&self.key.id.sibling(name)), &secret)
                .await?),
        }
    }

    pub(super) async fn create_for_cluster(&self, name: &str, mut secret: Value) -> Result<(), Failure> {
        let owner = self.as_owner();
        secret["metadata"] =
            json!({"name": name, "labels": {keys::CLUSTER_NAME: self.cluster}, "ownerReferences": [owner]});
        secret["type"] = CAPI_TYPE.into();
        Ok(self.context.client.write(Method::POST, &Resource::secrets().list_path(self.namespace()), &secret).await?)
    }
}

fn cannot_sign(authority: &Secret, error: anyhow::Error) -> Failure {
    Failure::passing("SecretInvalid", format!("Secret {} cannot sign a certificate: {error:#}", authority.name))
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

/// A client's certificate and key. With `names`, it is a server's too.
fn issue(
    authority: &Secret,
    name: &str,
    group: Option<&str>,
    names: Vec<String>,
    life: Duration,
) -> Result<(String, String)> {
    let [certificate, key] = ["tls.crt", "tls.key"].map(|key| authority.text(key).unwrap_or_default());
    let signer = PrivateKeyDer::from_pem_slice(key.as_bytes()).ok().and_then(|key| KeyPair::try_from(&key).ok());
    let signer = signer.context("its key is not in PKCS #8, which `openssl pkcs8 -topk8 -nocrypt` makes of it")?;
    let (mut wanted, key) = (certificate_for(name, life), KeyPair::generate()?);
    group.into_iter().for_each(|group| wanted.distinguished_name.push(DnType::OrganizationName, group));
    wanted.extended_key_usages.push(ExtendedKeyUsagePurpose::ClientAuth);
    wanted.extended_key_usages.extend((!names.is_empty()).then_some(ExtendedKeyUsagePurpose::ServerAuth));
    wanted.subject_alt_names = CertificateParams::new(names)?.subject_alt_names;
    Ok((wanted.signed_by(&key, &rcgen::Issuer::from_ca_cert_pem(&certificate, signer)?)?.pem(), key.serialize_pem()))
}

fn kubeconfig(cluster: &str, server: Value, (certificate, key): (String, String)) -> Result<String> {
    let (user, encode) = (format!("{cluster}-admin"), |pem: String| BASE64_STANDARD.encode(pem));
    let context = format!("{user}@{cluster}");
    Ok(serde_saphyr::to_string(&json!({
        "apiVersion": "v1", "kind": "Config", "current-context": context,
        "clusters": [{"name": cluster, "cluster": server}],
        "users": [{"name": user, "user": {"client-certificate-data": encode(certificate), "client-key-data": encode(key)}}],
        "contexts": [{"name": context, "context": {"cluster": cluster, "user": user}}],
    }))?)
}

fn is_current(kubeconfig: &str, server: &Value, now: SystemTime) -> bool {
    let kubeconfig: Value = crate::text::yaml(kubeconfig).unwrap_or_default();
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
        let (key, server, now) = (KeyPair::generate().unwrap(), json!({"server": "https://a:1"}), SystemTime::now());
        let certificate = certificate_for("a", YEAR).self_signed(&key).unwrap().pem();
        let kubeconfig = kubeconfig("c", server.clone(), (certificate, key.serialize_pem())).unwrap();
        assert!(is_current(&kubeconfig, &server, now + YEAR / 3));
        assert!(!is_current(&kubeconfig, &server, now + YEAR * 2 / 3));
        assert!(!is_current(&kubeconfig, &json!({"server": "https://b:1"}), now));
    }
}
