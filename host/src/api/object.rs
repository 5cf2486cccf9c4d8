//! Any Kubernetes object, trimmed to what the host reads. Spec and status stay as text until needed.

use super::{Labels, keys, labels};
use crate::interface::{Pairs, lookup, types};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use std::{collections::BTreeMap, fmt, sync::Arc};

/// `namespace/name`. Ids sort by namespace first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(Arc<str>);

impl Id {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self([namespace, name].join("/").into())
    }

    pub fn namespace(&self) -> &str {
        self.0.split_once('/').unwrap_or_default().0
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').unwrap_or_default().1
    }

    /// Another name in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self::new(self.namespace(), name)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Wire")]
pub struct Object {
    pub id: Id,
    pub uid: Box<str>,
    /// The resourceVersion, which grows with each change.
    pub version: u64,
    pub generation: i64,
    /// Seconds since 1970.
    pub created: i64,
    pub deleted: Option<i64>,
    pub labels: Labels,
    pub annotations: Pairs,
    pub finalizers: Box<[Box<str>]>,
    /// Only those of Cluster API's own group.
    pub owners: Box<[Owner]>,
    /// The API version and the UID of its owner, if that is a control plane.
    pub controller: Option<Box<str>>,
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
}

#[derive(Clone, Debug)]
pub struct Owner {
    pub kind: Box<str>,
    pub name: Box<str>,
}

impl Object {
    pub fn label(&self, key: &str) -> Option<&str> {
        lookup(&self.labels, key)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        lookup(&self.annotations, key)
    }

    pub fn owner_name(&self, kind: &str) -> Option<&str> {
        self.owners.iter().find(|owner| *owner.kind == *kind).map(|owner| &*owner.name)
    }

    pub fn has_finalizer(&self) -> bool {
        self.finalizers.iter().any(|name| **name == *keys::FINALIZER)
    }

    /// The API server has checked the fields against their schema, so only absence is left to handle.
    pub fn spec_as<T: DeserializeOwned + Default>(&self) -> T {
        parse(self.spec.as_deref())
    }

    pub fn status_as<T: DeserializeOwned + Default>(&self) -> T {
        parse(self.status.as_deref())
    }

    pub fn for_plugin(&self) -> types::Object {
        types::Object {
            name: self.id.name().into(),
            namespace: self.id.namespace().into(),
            version: self.version.to_string(),
            labels: self.labels.to_vec(),
            annotations: self.annotations.iter().filter(|(key, _)| key != keys::STATE).cloned().collect(),
            spec: self.spec.as_deref().map_or("{}", RawValue::get).into(),
            status: self.status.as_deref().map(|status| status.get().into()),
            state: self.annotation(keys::STATE).map(Into::into),
            deleting: self.deleted.is_some(),
        }
    }
}

fn parse<T: DeserializeOwned + Default>(text: Option<&RawValue>) -> T {
    text.and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_default()
}

#[derive(Deserialize)]
struct Wire {
    metadata: Metadata,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: String,
    uid: Box<str>,
    resource_version: String,
    generation: i64,
    creation_timestamp: Option<Time>,
    deletion_timestamp: Option<Time>,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    finalizers: Box<[Box<str>]>,
    owner_references: Vec<OwnerReference>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OwnerReference {
    api_version: String,
    kind: Box<str>,
    name: Box<str>,
    #[serde(default)]
    uid: Box<str>,
}

impl From<Wire> for Object {
    fn from(Wire { mut metadata, spec, status }: Wire) -> Self {
        metadata.annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        let controller = metadata
            .owner_references
            .iter()
            .find(|it| it.api_version.starts_with("controlplane."))
            .map(|it| format!("{} {}", it.api_version, it.uid).into());
        let owners =
            metadata.owner_references.into_iter().filter(|owner| owner.api_version.starts_with("cluster.x-k8s.io/"));
        Self {
            id: Id::new(&metadata.namespace, &metadata.name),
            uid: metadata.uid,
            version: metadata.resource_version.parse().unwrap_or_default(),
            generation: metadata.generation,
            created: metadata.creation_timestamp.map_or(0, |time| time.0.as_second()),
            deleted: metadata.deletion_timestamp.map(|time| time.0.as_second()),
            labels: labels::share(metadata.labels.into_iter().collect()),
            annotations: metadata.annotations.into_iter().collect(),
            finalizers: metadata.finalizers,
            owners: owners.map(|owner| Owner { kind: owner.kind, name: owner.name }).collect(),
            controller,
            spec,
            status,
        }
    }
}
