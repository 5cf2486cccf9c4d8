//! For importers of host lists: the ssh provider's hosts and their Secrets, and the objects around them.

use crate::import::Imported;
use crate::json::overlay;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The most hosts that a file, or a range in it, may have.
pub const HOSTS: usize = 10_000;
const LABEL: &str = "capw.cluster.x-k8s.io/inventory";

/// How a host is logged in to.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Credential {
    /// For the login, and for sudo unless that has its own.
    pub password: Option<String>,
    /// sudo's own.
    pub sudo_password: Option<String>,
    /// A private key.
    pub key: Option<String>,
    /// The file of one, which an importer cannot read.
    pub key_file: Option<String>,
}

/// Collects what a file comes to.
pub struct Inventory {
    /// The cluster's name, with which each object's begins.
    pub name: String,
    /// The fields that could not be carried over, each with the reason.
    pub left_out: Vec<String>,
    manifests: Vec<Value>,
    secrets: BTreeMap<Credential, String>,
    hosts: BTreeSet<String>,
}

/// As near as `text` can be to a host's name.
pub fn dns_name(text: &str) -> String {
    let plain = text.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "-");
    plain.split('.').map(|part| part.trim_matches('-')).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

impl Inventory {
    /// Fails if that cannot be a cluster's name.
    pub fn new(name: &str) -> Result<Self, String> {
        if name.is_empty() || name.len() > 40 || dns_name(name) != name || name.contains('.') {
            return Err(format!("{name:?} is not up to 40 lower-case letters, digits and dashes: give --name"));
        }
        Ok(Self {
            name: name.into(),
            left_out: Vec::new(),
            manifests: Vec::new(),
            secrets: BTreeMap::new(),
            hosts: BTreeSet::new(),
        })
    }

    /// Adds an object of one of Cluster API's groups, such as `bootstrap` or none for core's, and returns a reference to it.
    pub fn add(&mut self, group: &str, version: &str, kind: &str, suffix: &str, spec: Value) -> Value {
        let (group, name) = (format!("{group}.cluster.x-k8s.io"), format!("{}{suffix}", self.name));
        let group = group.trim_start_matches('.');
        let mut object = json!({"apiVersion": format!("{group}/{version}"), "kind": kind, "metadata": {"name": name, "labels": {LABEL: self.name}}, "spec": spec});
        tidy(&mut object);
        self.manifests.push(object);
        json!({"apiGroup": group, "kind": kind, "name": name})
    }

    /// Selects the objects of this inventory.
    pub fn selector(&self) -> Value {
        json!({"matchLabels": {LABEL: self.name}})
    }

    /// Adds a Secret for the ssh provider, and returns a reference to it.
    pub fn secret(&mut self, suffix: &str, values: Value) -> Value {
        let name = format!("{}{suffix}", self.name);
        let metadata = json!({"name": name, "labels": {"use.capw.cluster.x-k8s.io/ssh": "true"}});
        let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values});
        tidy(&mut secret);
        self.manifests.push(secret);
        json!({"name": name})
    }

    /// A reference to a Secret with this credential. Equal ones share it.
    pub fn login(&mut self, credential: Credential) -> Value {
        if let Some(name) = self.secrets.get(&credential) {
            return json!({"name": name});
        }
        let Credential { password, sudo_password, key, key_file } = &credential;
        let values = json!({"password": password, "sudo-password": sudo_password, "ssh-privatekey": key});
        let reference = self.secret(&format!("-login-{}", self.secrets.len() + 1), values);
        let name = crate::json::text(&reference["name"]);
        if key.is_none() && (password.is_none() || key_file.is_some()) {
            let file = key_file.as_deref().unwrap_or("~/.ssh/id_rsa");
            self.left_out.push(format!("the private key {file}: put it under ssh-privatekey in Secret {name}"));
        }
        self.secrets.insert(credential, name.into());
        reference
    }

    /// Adds an SSHHost, and returns its name.
    pub fn host(&mut self, name: &str, labels: &Value, spec: Value) -> Result<String, String> {
        let suffix = format!("-{}", dns_name(name));
        if suffix.len() == 1 || suffix.len() > 64 || !self.hosts.insert(suffix.clone()) {
            return Err(format!(
                "the host {name:?} has no name of its own, of up to 63 letters, digits, dashes and dots"
            ));
        }
        if self.hosts.len() > HOSTS {
            return Err(format!("it has over {HOSTS} hosts"));
        }
        self.add("infrastructure", "v1alpha1", "SSHHost", &suffix, spec);
        self.manifests.last_mut().into_iter().for_each(|host| overlay(&mut host["metadata"]["labels"], labels));
        Ok(format!("{}{suffix}", self.name))
    }

    /// Adds a template for machines on this inventory's hosts, and returns a reference to it.
    pub fn machine_template(&mut self, suffix: &str) -> Value {
        let spec = json!({"template": {"spec": {"hostSelector": self.selector()}}});
        self.add("infrastructure", "v1alpha1", "SSHMachineTemplate", suffix, spec)
    }

    /// Adds workers that are replaced with no spare host.
    pub fn workers(&mut self, replicas: usize, version: &str, config: Value) {
        let (name, template) = (self.name.clone(), self.machine_template("-workers"));
        let spec = json!({
            "clusterName": name, "replicas": replicas, "selector": {},
            "rollout": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}},
            "template": {"spec": {"clusterName": name, "version": version, "infrastructureRef": template, "bootstrap": {"configRef": config}}},
        });
        self.add("", "v1beta2", "MachineDeployment", "-workers", spec);
    }

    /// All that was added.
    pub fn finish(self) -> Imported {
        Imported { manifests: self.manifests, left_out: self.left_out }
    }
}

fn tidy(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        _ => {}
    }
}
