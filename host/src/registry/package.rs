//! A component as a ConfigMap, in both directions.

use super::image::Image;
use crate::api::{Client, Id, Resource, keys};
use crate::interface::Description;
use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use lzma_rust2::{XzOptions, XzReader, XzWriter};
use serde_json::{Value, json};
use std::io::{Read, Write};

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
            // Whatever the compression: under another key, an apply would leave the earlier component beside this one.
            config_map["binaryData"] = json!({"plugin.wasm.gz": BASE64_STANDARD.encode(compress(wasm)?)})
        }
        Origin::Image { reference, pull_secret, plain_http } => {
            let fields = json!({IMAGE: reference, PULL_SECRET: pull_secret, PLAIN_HTTP: plain_http.then_some("true")});
            json_patch::merge(&mut config_map["data"], &fields);
        }
    }
    Ok(config_map)
}

/// xz takes a quarter less than gzip, which keeps more plugins within a plain `kubectl apply`.
fn compress(wasm: &[u8]) -> Result<Vec<u8>> {
    let too_large = "the component is too large even when compressed, as a ConfigMap holds 1 MiB: `capw plugin push` it, and give its reference";
    ensure!(wasm.len() <= STORED_BYTES * 8, too_large);
    let mut writer = XzWriter::new(Vec::new(), XzOptions::with_preset(4))?;
    writer.write_all(wasm)?;
    let stored = writer.finish()?;
    ensure!(stored.len() <= STORED_BYTES, too_large);
    Ok(stored)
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
        let secret: Option<Secret> = client.get(&Resource::secrets().path(&id)).await?;
        let found = secret.and_then(|secret| secret.data?.remove(".dockerconfigjson"));
        logins = Some(found.with_context(|| format!("there is no docker-registry Secret {id}"))?.0);
    }
    Ok(Image::new(reference, logins.as_deref(), plain_http)?.pull().await?.0)
}

/// Takes a component that is plain, or compressed with gzip or xz.
pub fn inflate(stored: &[u8]) -> Result<Vec<u8>> {
    let (reader, form): (Box<dyn Read>, _) = match stored {
        [0x1f, 0x8b, ..] => (Box::new(GzDecoder::new(stored)), "gzip"),
        [0xfd, b'7', b'z', ..] => (Box::new(XzReader::new_mem_limit(stored, false, 80 << 10)), "xz"),
        _ => (Box::new(stored), "plain"),
    };
    let mut wasm = Vec::new();
    reader
        .take(COMPONENT_BYTES as u64 + 1)
        .read_to_end(&mut wasm)
        .with_context(|| format!("its {form} data is damaged"))?;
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
