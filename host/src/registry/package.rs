//! A component as a ConfigMap, in both directions.

use super::image::Image;
use crate::api::{Client, Id, Resource, keys};
use crate::interface::Description;
use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, read::GzDecoder, read::GzEncoder};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde_json::{Value, json};
use std::io::Read;

pub const LAST_GOOD: &str = ".last-good";
pub const KINDS: &str = "kinds";
const IMAGE: &str = "image";
const PULL_SECRET: &str = "pull-secret";
const PLAIN_HTTP: &str = "plain-http";
pub const COMPONENT_BYTES: usize = 64 << 20;
/// A ConfigMap holds 1 MiB, of which the kinds take a little.
const STORED_BYTES: usize = (1 << 20) - 4096;

pub enum Origin<'a> {
    Inline(&'a [u8]),
    Image { reference: &'a str, pull_secret: Option<&'a str>, plain_http: bool },
}

pub fn pack(plugin: &Description, namespace: &str, origin: Origin) -> Result<Value> {
    let kinds: Vec<&str> = plugin.kinds.iter().map(|kind| kind.name.as_str()).collect();
    let mut config_map = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": plugin.name, "namespace": namespace, "labels": {keys::PLUGIN: "true"}},
        "data": {KINDS: kinds.join(" ")},
    });
    match origin {
        Origin::Inline(wasm) => {
            config_map["binaryData"] = json!({"plugin.wasm.gz": BASE64_STANDARD.encode(deflate(wasm)?)})
        }
        Origin::Image { reference, pull_secret, plain_http } => {
            let fields = json!({IMAGE: reference, PULL_SECRET: pull_secret, PLAIN_HTTP: plain_http.then_some("true")});
            json_patch::merge(&mut config_map["data"], &fields);
        }
    }
    Ok(config_map)
}

fn deflate(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut zipped = Vec::new();
    GzEncoder::new(wasm, Compression::best()).take(STORED_BYTES as u64 + 1).read_to_end(&mut zipped)?;
    ensure!(
        zipped.len() <= STORED_BYTES,
        "the component is too large even when compressed, as a ConfigMap holds 1 MiB: `capw plugin push` it, and give its reference"
    );
    Ok(zipped)
}

fn origin(config_map: &ConfigMap) -> Result<Origin<'_>> {
    let field = |key: &str| config_map.data.as_ref()?.get(key).map(|value| value.trim());
    match (field(IMAGE), &config_map.binary_data.iter().flatten().collect::<Vec<_>>()[..]) {
        (None, [(_, stored)]) => Ok(Origin::Inline(&stored.0)),
        (Some(reference), []) => {
            ensure!(reference.contains("@sha256:"), "its {IMAGE} must be pinned by digest, as NAME@sha256:...");
            Ok(Origin::Image {
                reference,
                pull_secret: field(PULL_SECRET),
                plain_http: field(PLAIN_HTTP) == Some("true"),
            })
        }
        (_, entries) => {
            bail!("it must have an {IMAGE}, or else one entry in binaryData, the component, and has {}", entries.len())
        }
    }
}

/// The same for two ConfigMaps only if they hold the same component, and known without a download.
pub fn identity(config_map: &ConfigMap) -> Result<String> {
    Ok(match origin(config_map)? {
        Origin::Inline(stored) => crate::text::sha256(stored),
        Origin::Image { reference, .. } => reference.into(),
    })
}

pub fn is_image(config_map: &ConfigMap) -> bool {
    matches!(origin(config_map), Ok(Origin::Image { .. }))
}

pub async fn component(client: &Client, config_map: &ConfigMap) -> Result<Vec<u8>> {
    let (reference, pull_secret, plain_http) = match origin(config_map)? {
        Origin::Inline(stored) => return inflate(stored),
        Origin::Image { reference, pull_secret, plain_http } => (reference, pull_secret, plain_http),
    };
    let mut logins = None;
    if let Some(name) = pull_secret {
        ensure!(crate::text::is_dns_name(name), "its {PULL_SECRET} is not a Secret's name");
        let id = Id::new(config_map.metadata.namespace.as_deref().unwrap_or_default(), name);
        let secret: Option<Secret> = client.get(&Resource::new("v1", "Secret", "secrets").path(&id)).await?;
        let found = secret.and_then(|secret| secret.data?.remove(".dockerconfigjson"));
        logins = Some(found.with_context(|| format!("there is no docker-registry Secret {id}"))?.0);
    }
    Ok(Image::new(reference, logins.as_deref(), plain_http)?.pull().await?.0)
}

/// Takes a component that is plain or compressed with gzip.
pub fn inflate(stored: &[u8]) -> Result<Vec<u8>> {
    let mut wasm = Vec::new();
    if stored.starts_with(&[0x1f, 0x8b]) {
        GzDecoder::new(stored)
            .take(COMPONENT_BYTES as u64 + 1)
            .read_to_end(&mut wasm)
            .context("its gzip data is damaged")?;
    } else {
        wasm = stored.into();
    }
    ensure!(wasm.len() <= COMPONENT_BYTES, "the component is over {} MiB", COMPONENT_BYTES >> 20);
    Ok(wasm)
}

/// The kinds that the operator lets it serve (G4).
pub fn kinds(config_map: &ConfigMap) -> Option<Vec<String>> {
    let listed = config_map.data.as_ref()?.get(KINDS)?;
    Some(
        listed
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect(),
    )
}
