//! Many Machines with no Cluster API controller behind them, and a watch that notes when each object changes.

use capw::api::{Cache, Change, Object, Resource, Scope};
use capw_tests::{Api, Plane, Value, World, checkout, for_good, json, manifest};
use futures::StreamExt;
use http::Method;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

const GROUP: &str = "infrastructure.cluster.x-k8s.io";

/// Only an API server and its etcd.
pub fn bare_plane() -> &'static Plane {
    static BARE: LazyLock<Plane> = LazyLock::new(|| for_good(|| Plane::start(&checkout().join("target/bare-plane"))));
    &BARE
}

pub fn names(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| format!("workers-7d9f8-{index:05}"))
}

/// Several at a time. Returns the UIDs in the replies.
pub fn send_all(api: &Api, requests: impl Iterator<Item = (Method, String, Value)>) -> Vec<Box<str>> {
    let send = async |(method, path, body): (Method, String, Value)| {
        api.client.send::<Object>(method, &path, Some(&body)).await.unwrap().uid
    };
    Api::block_on(futures::stream::iter(requests).map(send).buffered(16).collect())
}

pub fn creation(api: &Api, kind: &str, name: &str, fields: Value) -> (Method, String, Value) {
    (Method::POST, api.path(kind, ""), manifest(kind, name, fields))
}

/// Cluster `c` as core leaves it once its infrastructure is there, and the Secret `bootstrap`.
pub fn cluster(world: &World, kind: &str, bootstrap_data: &str) {
    let mut spec = json!({"controlPlaneEndpoint": {"host": "127.0.0.2", "port": 9}});
    let provisioned = json!({"status": {"initialization": {"provisioned": true}}});
    world.create(
        kind,
        "c",
        json!({"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "benchmark"}}, "spec": spec}),
    );
    world.patch(kind, "c/status", provisioned);
    // Its control plane never comes up, so no Node is looked for.
    spec["controlPlaneRef"] =
        json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": "c"});
    world.adopt_cluster(kind, spec);
    world.patch("Cluster", "c/status", json!({"status": {"initialization": {"infrastructureProvisioned": true}}}));
    world.cluster_secret("bootstrap", json!({"value": bootstrap_data}));
}

/// As a MachineDeployment's Machines have them.
fn labels() -> Value {
    json!({
        "cluster.x-k8s.io/cluster-name": "c", "cluster.x-k8s.io/deployment-name": "workers",
        "cluster.x-k8s.io/set-name": "workers-7d9f8", "machine-template-hash": "2847561930-7d9f8",
    })
}

pub fn machine(kind: &str, name: &str, has_data: bool) -> Value {
    let config =
        json!({"configRef": {"apiGroup": "bootstrap.cluster.x-k8s.io", "kind": "KubeadmConfig", "name": name}});
    let bootstrap = if has_data { json!({"dataSecretName": "bootstrap"}) } else { config };
    let infrastructure = json!({"apiGroup": GROUP, "kind": kind, "name": name});
    let spec =
        json!({"clusterName": "c", "version": "v1.34.3", "bootstrap": bootstrap, "infrastructureRef": infrastructure});
    json!({"metadata": {"labels": labels()}, "spec": spec})
}

/// Returns their UIDs.
pub fn machines(api: &Api, kind: &str, count: usize, have_data: bool) -> Vec<Box<str>> {
    send_all(api, names(count).map(|name| creation(api, "Machine", &name, machine(kind, &name, have_data))))
}

/// One for each Machine, owned by it.
pub fn infrastructure(api: &Api, kind: &str, machines: &[Box<str>], spec: &Value) {
    let owned = |(name, uid): (String, _)| {
        let owner = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "name": name, "uid": uid, "controller": true});
        creation(api, kind, &name, json!({"metadata": {"labels": labels(), "ownerReferences": [owner]}, "spec": spec}))
    };
    send_all(api, names(machines.len()).zip(machines).map(owned));
}

#[derive(Default)]
pub struct Seen {
    pub first_change: Option<Instant>,
    /// When each object's status first held the awaited text.
    pub reached: HashMap<String, Instant>,
    pub removed: usize,
}

pub struct Watch {
    pub seen: Arc<Mutex<Seen>>,
    task: tokio::task::AbortHandle,
}

impl Watch {
    pub fn start(api: &Api, kind: &str, awaited: &'static str) -> Self {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let noted = seen.clone();
        let cache = Arc::new(Cache::new(move |id, change: Change<Object>| {
            let (mut seen, now) = (noted.lock().unwrap(), Instant::now());
            let Change::Stored(object, earlier) = change else { return seen.removed += 1 };
            seen.first_change = seen.first_change.or(earlier.map(|_| now));
            if object.status.as_ref().is_some_and(|status| status.get().contains(awaited)) {
                seen.reached.entry(id.name().into()).or_insert(now);
            }
        }));
        let (client, resource, followed) =
            (api.client.clone(), Resource::of_kind(&format!("{GROUP}/v1alpha1"), kind), cache.clone());
        let scope = Scope { namespace: Some(api.namespace.clone()), labels: None };
        let task = Api::block_on(async {
            let task = tokio::spawn(async move { followed.follow(&client, &resource, &scope).await });
            cache.listed().await;
            task.abort_handle()
        });
        Self { seen, task }
    }

    /// Waits for so many to have reached it, and returns when the last did.
    pub fn reached(&self, count: usize) -> Instant {
        super::until(|| self.seen.lock().unwrap().reached.len() >= count);
        *self.seen.lock().unwrap().reached.values().max().unwrap()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}
