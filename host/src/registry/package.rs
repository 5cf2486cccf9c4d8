//! A component as a ConfigMap, in both directions.

use crate::api::keys;
use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, read::GzDecoder, read::GzEncoder};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};
use std::io::Read;

pub const LAST_GOOD: &str = ".last-good";
pub const KINDS: &str = "kinds";
pub const COMPONENT_BYTES: usize = 64 << 20;
/// A ConfigMap holds 1 MiB, of which the kinds take a little.
const STORED_BYTES: usize = (1 << 20) - 4096;

pub fn pack(name: &str, namespace: &str, wasm: &[u8], kinds: &[&str]) -> Result<Value> {
    let mut zipped = Vec::new();
    GzEncoder::new(wasm, Compression::best()).read_to_end(&mut zipped)?;
    ensure!(
        zipped.len() <= STORED_BYTES,
        "the component has {} KiB even when compressed, and a ConfigMap holds 1 MiB",
        zipped.len() >> 10
    );
    Ok(json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": namespace, "labels": {keys::PLUGIN: "true"}},
        "data": {KINDS: kinds.join(" ")},
        "binaryData": {"plugin.wasm.gz": BASE64_STANDARD.encode(zipped)},
    }))
}

pub fn component(config_map: &ConfigMap) -> Result<Vec<u8>> {
    match config_map.binary_data.iter().flatten().collect::<Vec<_>>()[..] {
        [(_, stored)] => inflate(&stored.0),
        ref entries => bail!("it must have one entry in binaryData, the component, and has {}", entries.len()),
    }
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
