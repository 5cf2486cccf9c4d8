//! Kubernetes requests, watches and caches, over kinds that are known only at run time.

mod cache;
mod client;
mod collection;
mod labels;
mod object;

pub use cache::{Cache, Cached, Change, Scope, watch_metadata};
pub use client::{Client, Error};
pub use collection::Collection;
pub use labels::Labels;
pub use object::{Id, Object, Owner};

use crate::text;
use serde_json::{Value, json};

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// A condition by its type, or null.
pub fn condition<'a>(status: &'a Value, name: &str) -> &'a Value {
    text::items(&status["conditions"]).find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}

/// The labels and annotations of ours and of Cluster API's.
pub mod keys {
    pub const PLUGIN: &str = "capw.cluster.x-k8s.io/plugin";
    pub const OWNER: &str = "capw.cluster.x-k8s.io/owner";
    pub const STATE: &str = "capw.cluster.x-k8s.io/state";
    pub const HOST_KEYS: &str = "capw.cluster.x-k8s.io/host-keys";
    pub const FINALIZER: &str = "capw.cluster.x-k8s.io/cleanup";
    pub const POOL: &str = "capw.cluster.x-k8s.io/pool";
    pub const REVISION: &str = "capw.cluster.x-k8s.io/revision";
    pub const FAILURE_DOMAIN: &str = "capw.cluster.x-k8s.io/failure-domain";
    pub const PARENT: &str = "capw.cluster.x-k8s.io/parent";
    pub const IN_PLACE: &str = "capw.cluster.x-k8s.io/in-place";
    pub const LEAVING: &str = "capw.cluster.x-k8s.io/leaving";
    pub const POOL_NAME: &str = "cluster.x-k8s.io/pool-name";
    pub const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
    pub const CONTROL_PLANE: &str = "cluster.x-k8s.io/control-plane";
    pub const PAUSED: &str = "cluster.x-k8s.io/paused";
    pub const MANAGED_BY: &str = "cluster.x-k8s.io/managed-by";
    pub const WATCH_FILTER: &str = "cluster.x-k8s.io/watch-filter";
    pub const MOVE: &str = "clusterctl.cluster.x-k8s.io/move";
    pub const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";

    /// The label with which a Secret's owner lets a plugin use it.
    pub fn secret_label(plugin: &str) -> String {
        format!("use.capw.cluster.x-k8s.io/{plugin}")
    }
}

/// Where a kind lives in the API.
#[derive(Clone, Debug)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
}

impl Resource {
    pub fn new(api_version: &str, kind: &str, plural: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into() }
    }

    /// For a kind whose plural is regular, as the contract demands (ALL-2).
    pub fn of_kind(api_version: &str, kind: &str) -> Self {
        let name = kind.to_lowercase();
        let plural = match name.strip_suffix('y') {
            Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
            _ if ["s", "x", "z", "ch", "sh"].iter().any(|ending| name.ends_with(ending)) => name + "es",
            _ => name + "s",
        };
        Self::new(api_version, kind, &plural)
    }

    pub fn secrets() -> Self {
        Self::of_kind("v1", "Secret")
    }

    pub fn crd_path(&self) -> String {
        format!("{CRDS}/{}", self.qualified())
    }

    /// For the `ownerReferences` of another object.
    pub fn owner_reference(&self, owner: &Object, is_controller: bool) -> Value {
        let (name, uid) = (owner.id.name(), &owner.uid);
        json!({"apiVersion": self.api_version(), "kind": self.kind, "name": name, "uid": uid, "controller": is_controller})
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// Such as `machines.cluster.x-k8s.io`: the name of its CRD.
    pub fn qualified(&self) -> String {
        if self.group.is_empty() { self.plural.clone() } else { format!("{}.{}", self.plural, self.group) }
    }

    pub fn list_path(&self, namespace: &str) -> String {
        let root = if self.group.is_empty() { "api" } else { "apis" };
        format!("/{root}/{}/namespaces/{namespace}/{}", self.api_version(), self.plural)
    }

    pub fn path(&self, id: &Id) -> String {
        format!("{}/{}", self.list_path(id.namespace()), id.name())
    }
}
