//! A component as an OCI artifact, for those that no ConfigMap can hold.

use super::package::COMPONENT_BYTES;
use crate::text;
use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::manifest::{OciImageManifest, OciManifest};
use oci_client::{Client, Reference, errors::OciDistributionError, secrets::RegistryAuth};
use serde_json::{Value, json};
use std::time::Duration;

const LAYER: &str = "application/wasm";
const CONFIG: &str = "application/vnd.wasm.config.v0+json";

pub struct Image {
    reference: Reference,
    client: Client,
    login: RegistryAuth,
}

impl Image {
    /// `docker_config` is the text of a `config.json`, as a pull Secret holds it too.
    pub fn new(reference: &str, docker_config: Option<&[u8]>, plain_http: bool) -> Result<Self> {
        let reference: Reference =
            reference.trim().parse().with_context(|| format!("{reference:?} is not an image reference"))?;
        let is_local = ["localhost", "127.0.0.1"].contains(&reference.registry().split(':').next().unwrap_or_default());
        let _ = crate::capability::tls_provider().install_default();
        let client = Client::try_from(ClientConfig {
            protocol: if plain_http || is_local { ClientProtocol::Http } else { ClientProtocol::Https },
            use_monolithic_push: true,
            connect_timeout: Some(Duration::from_secs(10)),
            read_timeout: Some(Duration::from_secs(60)),
            ..ClientConfig::default()
        })?;
        let login = docker_config.map(|config| login(config, reference.registry())).transpose()?.flatten();
        Ok(Self { reference, client, login: login.unwrap_or(RegistryAuth::Anonymous) })
    }

    /// Also returns the reference, pinned to the digest that was pulled.
    pub async fn pull(&self) -> Result<(Vec<u8>, String)> {
        let (manifest, digest) =
            self.client.pull_image_manifest(&self.reference, &self.login).await.map_err(|it| self.explain(it))?;
        let layer = manifest.layers.iter().find(|layer| layer.media_type == LAYER);
        let layer = layer.with_context(|| {
            format!("{} is no WebAssembly artifact: it has no layer of type {LAYER}", self.reference)
        })?;
        let mut parts = self
            .client
            .pull_blob_stream(&self.reference, layer.digest.as_str())
            .await
            .map_err(|it| self.explain(it))?;
        let mut wasm = Vec::new();
        while let Some(part) = parts.try_next().await.with_context(|| format!("cannot pull {}", self.reference))? {
            wasm.extend_from_slice(&part);
            ensure!(
                wasm.len().max(layer.size as usize) <= COMPONENT_BYTES,
                "the component is over {} MiB",
                COMPONENT_BYTES >> 20
            );
        }
        Ok((wasm, self.reference.clone_with_digest(digest).whole()))
    }

    /// Returns the reference, pinned to the digest that was pushed.
    pub async fn push(&self, wasm: Vec<u8>) -> Result<String> {
        let layers = [ImageLayer::new(wasm, LAYER.into(), None)];
        let described = json!({"architecture": "wasm", "os": "wasip2", "layerDigests": [layers[0].sha256_digest()]});
        let config = Config::new(described.to_string(), CONFIG.into(), None);
        let mut manifest = OciImageManifest::build(&layers, &config, None);
        manifest.media_type = Some(oci_client::manifest::OCI_IMAGE_MEDIA_TYPE.into());
        // Through a `Value`, the keys are sorted as they are when it is sent.
        let digest = text::sha256(serde_json::to_value(OciManifest::Image(manifest.clone()))?.to_string());
        self.client
            .push(&self.reference, &layers, config, &self.login, Some(manifest))
            .await
            .map_err(|it| self.explain(it))?;
        Ok(self.reference.clone_with_digest(format!("sha256:{digest}")).whole())
    }

    fn explain(&self, error: OciDistributionError) -> anyhow::Error {
        let cause = match &error {
            OciDistributionError::ServerError { code: 401 | 403, .. }
            | OciDistributionError::UnauthorizedError { .. }
            | OciDistributionError::AuthenticationFailure(_) => {
                "the registry refuses the login: check `docker login`, or the pull Secret".into()
            }
            other => text::root_cause(other),
        };
        anyhow!("{}: {cause}", self.reference)
    }
}

fn login(docker_config: &[u8], registry: &str) -> Result<Option<RegistryAuth>> {
    // The parser's own message could quote a password.
    let config: Value =
        serde_json::from_str(&text::decode(docker_config)).ok().context("the registry logins are not JSON")?;
    let is_it = |server: &str| {
        server
            .rsplit("://")
            .next()
            .and_then(|it| it.split('/').next())
            .is_some_and(|it| it.trim_start_matches("index.") == registry)
    };
    let Some((_, entry)) = config["auths"].as_object().into_iter().flatten().find(|(server, _)| is_it(server)) else {
        return Ok(None);
    };
    let joined = entry["auth"].as_str().and_then(|it| String::from_utf8(BASE64_STANDARD.decode(it).ok()?).ok());
    let pair = joined
        .as_deref()
        .and_then(|it| it.split_once(':'))
        .or(entry["username"].as_str().zip(entry["password"].as_str()));
    Ok(pair.map(|(user, password)| RegistryAuth::Basic(user.into(), password.into())))
}
