//! What a user can say of preparation.

use crate::interface::Failure;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub mirror: Option<String>,
    pub checksums: BTreeMap<String, String>,
    pub versions: Versions,
    pub keep_runtime: bool,
    pub debs: Vec<String>,
    pub rpms: Vec<String>,
    pub image_repository: Option<String>,
    pub registries: BTreeMap<String, Registry>,
    pub proxy: Proxy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Versions {
    pub containerd: Option<String>,
    pub runc: Option<String>,
    pub cni_plugins: Option<String>,
    pub crictl: Option<String>,
    pub etcd: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Registry {
    pub mirrors: Vec<String>,
    pub insecure: bool,
    #[serde(rename = "plainHTTP")]
    pub plain_http: bool,
    pub authority: Option<String>,
    secret_ref: Option<SecretRef>,
}

#[derive(Deserialize)]
struct SecretRef {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Proxy {
    pub url: Option<String>,
    pub except: Vec<String>,
}

pub fn schema() -> Value {
    let text = |about: &str| json!({"type": "string", "description": about});
    let url = |about: &str| json!({"type": "string", "pattern": r"^https?://[^\s@]+$", "description": about});
    let flag = |about: &str| json!({"type": "boolean", "description": about});
    let list = |item: Value, about: &str| json!({"type": "array", "items": item, "description": about});
    let word = || json!({"type": "string"});
    json!({"type": "object", "properties": {
        "mirror": url("A file server that has each download under its upstream name, as MIRROR/dl.k8s.io/... and MIRROR/github.com/..."),
        "checksums": {
            "type": "object", "additionalProperties": {"type": "string", "pattern": "^[0-9a-f]{64}$"},
            "description": "SHA-256 by upstream URL, less https://. Any other file is held to the checksum that is published beside it.",
        },
        "versions": {"type": "object", "properties": {
            "containerd": word(), "runc": word(), "cniPlugins": word(), "etcd": word(), "crictl": text("By default, Kubernetes' minor version."),
        }},
        "keepRuntime": flag("Leaves the host's own container runtime and its configuration as they are."),
        "debs": list(word(), "More packages for Debian and Ubuntu."),
        "rpms": list(word(), "More packages for the RHEL family."),
        "imageRepository": text("Where the pause image is, as REGISTRY/NAMESPACE. Give kubeadm the same."),
        "registries": {"type": "object", "description": "By HOST[:PORT], such as docker.io.", "additionalProperties": {"type": "object", "properties": {
            "mirrors": list(url("Such as https://mirror.example."), "Tried in order, before the registry itself."),
            "insecure": flag("Its certificate is not checked."),
            "plainHTTP": flag("It is reached without TLS."),
            "authority": text("Its certificate authority, in PEM."),
            "secretRef": {"type": "object", "required": ["name"], "properties": {"name": text("A Secret with username and password.")}},
        }}},
        "proxy": {"type": "object", "description": "For packages, downloads and images.", "properties": {
            "url": url("Such as http://proxy.example:3128."),
            "except": list(word(), "Names, domains and networks that are reached directly."),
        }},
    }})
}

pub fn refused(message: String) -> Failure {
    Failure::lasting("InvalidPreparation", message)
}

/// Text that is one word to a shell, to systemd and in a path.
fn plain<'a>(what: &str, text: &'a str, marks: &str) -> Result<&'a str, Failure> {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter));
    if is_plain && !text.is_empty() && !text.starts_with('-') && !text.contains("..") {
        return Ok(text);
    }
    Err(refused(format!("{what} is {text:?}, and may have only letters, digits and {marks}")))
}

/// Without its `v`.
pub fn version<'a>(what: &str, version: &'a str) -> Result<&'a str, Failure> {
    plain(what, version.trim_start_matches('v'), ".-+")
}

pub fn packages<'a>(names: impl Iterator<Item = &'a String>) -> Result<String, Failure> {
    Ok(names.map(|name| plain("a package", name, ".-+_:")).collect::<Result<Vec<_>, _>>()?.join(" "))
}

impl Settings {
    pub fn parse(json: &str) -> Result<Self, Failure> {
        let settings: Self = serde_json::from_str(json).map_err(|error| refused(error.to_string()))?;
        for name in settings.registries.keys() {
            plain("a registry's name", name, ".-:[]")?;
        }
        for text in settings.proxy.url.iter().chain(&settings.proxy.except) {
            plain("a part of proxy", text, ".-_:/[]*")?;
        }
        settings.image_repository.iter().try_for_each(|it| plain("imageRepository", it, ".-_:/[]").map(drop))?;
        Ok(settings)
    }

    /// Each registry that has a login, with its Secret's name.
    pub fn secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.registries.iter().filter_map(|(name, it)| Some((name.as_str(), it.secret_ref.as_ref()?.name.as_str())))
    }
}
