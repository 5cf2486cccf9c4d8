//! Secrets that are labelled for this plugin, or that the operator shares with the namespace as `shared/NAME`.

use crate::{Result, host::secrets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Names a Secret, as a spec field.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct SecretRef {
    /// The Secret's name, in this namespace.
    pub name: String,
}

/// Its keys. Only `server`, `project`, `proxy` and `region` come with their values.
pub fn describe(name: &str) -> Result<BTreeMap<String, String>> {
    Ok(secrets::describe(name)?.into_iter().collect())
}

/// One of its values. Needs the capability `secret-values`.
pub fn read(name: &str, key: &str) -> Result<Vec<u8>> {
    Ok(secrets::read(name, key)?)
}

/// The same as text, without what a file would add around it.
pub fn read_text(name: &str, key: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(name, key)?).trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}

/// The name of a Secret that the host makes once for this plugin and Cluster, and its public key.
/// It has `ssh-privatekey`, and a `token` of 64 hexadecimal digits.
pub fn cluster_key() -> Result<(String, String)> {
    Ok(secrets::cluster_key()?)
}
