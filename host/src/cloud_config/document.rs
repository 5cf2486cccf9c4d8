//! The part of cloud-config that the kubeadm bootstrap provider can emit. Any other key is an error.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

pub fn parse(text: &str) -> Result<Document> {
    Ok(crate::text::yaml::<Option<Document>>(text)?.unwrap_or_default())
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub bootcmd: Option<Vec<Value>>,
    pub write_files: Option<Vec<File>>,
    pub disk_setup: Option<BTreeMap<String, Disk>>,
    pub fs_setup: Option<Vec<Filesystem>>,
    pub mounts: Option<Vec<Vec<Option<String>>>>,
    pub users: Option<Vec<User>>,
    pub ntp: Option<Ntp>,
    pub runcmd: Option<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub path: String,
    pub content: Option<String>,
    pub owner: Option<String>,
    pub permissions: Option<String>,
    pub append: Option<bool>,
    pub encoding: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disk {
    pub table_type: Option<Table>,
    /// A boolean, or a list whose items are a percentage or `[percentage, type]`.
    #[serde(default)]
    pub layout: Value,
    pub overwrite: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Table {
    Mbr,
    Gpt,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filesystem {
    pub device: String,
    pub filesystem: String,
    pub label: Option<String>,
    pub partition: Option<String>,
    pub overwrite: Option<bool>,
    pub replace_fs: Option<String>,
    pub extra_opts: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct User {
    pub name: String,
    pub passwd: Option<String>,
    pub gecos: Option<String>,
    pub groups: Option<String>,
    pub homedir: Option<String>,
    /// cloud-init passes on a number of days given as text, and ignores the boolean that Cluster API writes.
    #[serde(default)]
    pub inactive: Value,
    pub lock_passwd: Option<bool>,
    pub shell: Option<String>,
    pub primary_group: Option<String>,
    /// A rule, a list of rules, or false.
    #[serde(default)]
    pub sudo: Value,
    pub ssh_authorized_keys: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ntp {
    pub enabled: Option<bool>,
    pub servers: Option<Vec<String>>,
}
