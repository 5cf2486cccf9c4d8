//! Watches, and caches that keep only a chosen part of each object.

use super::{Client, Id, Object, Resource};
use futures::StreamExt;
use kube::core::{DynamicResourceScope, ObjectMeta};
use kube::runtime::watcher;
use parking_lot::RwLock;
use std::collections::{BTreeMap, HashSet};
use std::{borrow::Cow, pin::pin, sync::Arc, time::Duration};
use tokio::sync::watch;

const FIRST_PAUSE: Duration = Duration::from_millis(25);
/// A page is in memory several times over while it is read.
const PAGE: u32 = 250;

/// Which objects of a kind to watch.
#[derive(Clone, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    pub labels: Option<String>,
}

pub trait Cached: From<Object> + Send + Sync + 'static {
    /// Whether this is news, next to what is cached.
    fn replaces(&self, cached: &Self) -> bool;
}

impl Cached for Object {
    fn replaces(&self, cached: &Self) -> bool {
        // Removing the last finalizer deletes the object, and the reply to that still has the old version.
        let is_gone = |it: &Self| it.deleted.is_some() && it.finalizers.is_empty();
        (self.version, is_gone(self)) > (cached.version, is_gone(cached))
    }
}

pub enum Change<'a, T> {
    /// With what it replaces.
    Stored(&'a T, Option<&'a T>),
    Removed(&'a T),
}

type Listener<T> = Box<dyn Fn(&Id, Change<T>) + Send + Sync>;

pub struct Cache<T> {
    entries: RwLock<BTreeMap<Id, Arc<T>>>,
    listed: watch::Sender<bool>,
    listener: Listener<T>,
}

impl<T: Cached> Cache<T> {
    /// The listener runs inside the watch, so it must not block.
    pub fn new(listener: impl Fn(&Id, Change<T>) + Send + Sync + 'static) -> Self {
        Self { entries: RwLock::default(), listed: watch::Sender::new(false), listener: Box::new(listener) }
    }

    pub fn get(&self, id: &Id) -> Option<Arc<T>> {
        self.entries.read().get(id).cloned()
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<Arc<T>> {
        let entries = self.entries.read();
        let inside = entries.range(Id::new(namespace, "")..).take_while(|(id, _)| id.namespace() == namespace);
        inside.map(|(_, entry)| entry.clone()).collect()
    }

    /// Returns once the cache has been filled.
    pub async fn listed(&self) {
        self.listed.subscribe().wait_for(|listed| *listed).await.expect("the sender is in self");
    }

    /// Takes in the reply to a request, ahead of the watch. It adds nothing: the object may be gone by now.
    pub fn refresh(&self, id: &Id, entry: Arc<T>) {
        self.store(id, entry, false);
    }

    fn store(&self, id: &Id, entry: Arc<T>, may_add: bool) {
        let mut entries = self.entries.write();
        if entries.get(id).map_or(may_add, |cached| entry.replaces(cached)) {
            let replaced = entries.insert(id.clone(), entry.clone());
            drop(entries);
            (self.listener)(id, Change::Stored(&entry, replaced.as_deref()));
        }
    }

    fn remove(&self, id: &Id) {
        let removed = self.entries.write().remove(id);
        if let Some(entry) = removed {
            (self.listener)(id, Change::Removed(&entry));
        }
    }

    /// Fills the cache anew, in place of a watch.
    pub async fn list(&self, client: &Client, resource: &Resource, namespace: &str) -> Result<(), super::Error> {
        let objects: Vec<Object> = client.list(&resource.list_path(namespace)).await?;
        *self.entries.write() =
            objects.into_iter().map(|object| (object.id.clone(), Arc::new(object.into()))).collect();
        Ok(())
    }

    /// Keeps the cache current. Never returns.
    pub async fn follow(&self, client: &Client, resource: &Resource, scope: &Scope) {
        let mut unlisted = HashSet::new();
        run_watch::<false>(client, resource, scope, |event| match event {
            watcher::Event::Init => unlisted = self.entries.read().keys().cloned().collect(),
            watcher::Event::Apply(Watched { object, .. }) | watcher::Event::InitApply(Watched { object, .. }) => {
                unlisted.remove(&object.id);
                self.store(&object.id.clone(), Arc::new(object.into()), true);
            }
            watcher::Event::Delete(Watched { object, .. }) => self.remove(&object.id),
            watcher::Event::InitDone => {
                std::mem::take(&mut unlisted).iter().for_each(|id| self.remove(id));
                self.listed.send_replace(true);
            }
        })
        .await;
    }
}

/// Reports each object that is listed, changed or deleted, and `None` after each list. Never returns.
pub async fn watch_metadata(client: &Client, resource: &Resource, scope: &Scope, mut seen: impl FnMut(Option<Object>)) {
    run_watch::<true>(client, resource, scope, |event| match event {
        watcher::Event::Init => {}
        watcher::Event::InitDone => seen(None),
        watcher::Event::Apply(it) | watcher::Event::InitApply(it) | watcher::Event::Delete(it) => seen(Some(it.object)),
    })
    .await;
}

async fn run_watch<const METADATA: bool>(
    client: &Client,
    resource: &Resource,
    scope: &Scope,
    mut handle: impl FnMut(watcher::Event<Watched<METADATA>>),
) {
    let connection = client.for_watch();
    let api = match &scope.namespace {
        Some(namespace) => kube::Api::namespaced_with((*connection).clone(), namespace, resource),
        None => kube::Api::all_with((*connection).clone(), resource),
    };
    let config = watcher::Config { label_selector: scope.labels.clone(), page_size: Some(PAGE), ..Default::default() };
    let mut events = pin!(watcher(api, config));
    let mut pause = FIRST_PAUSE;
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => {
                // `Init` comes before each attempt to list, and so says nothing of success.
                if !matches!(event, watcher::Event::Init) {
                    pause = FIRST_PAUSE;
                }
                handle(event);
            }
            Err(error) => {
                // The API server turns away the first requests for a new kind.
                if pause >= Duration::from_secs(1) {
                    tracing::warn!(resource = resource.qualified(), "watch failed, and is retried: {error}");
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_secs(15));
            }
        }
    }
}

/// An [`Object`] in the form that kube's watcher needs, which reads only the resourceVersion.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(from = "Object")]
struct Watched<const METADATA: bool> {
    meta: ObjectMeta,
    object: Object,
}

impl<const METADATA: bool> From<Object> for Watched<METADATA> {
    fn from(object: Object) -> Self {
        Self { meta: ObjectMeta { resource_version: Some(object.version.to_string()), ..Default::default() }, object }
    }
}

impl<const METADATA: bool> kube::Resource for Watched<METADATA> {
    type DynamicType = Resource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &Resource) -> Cow<'_, str> {
        Cow::from(&resource.kind)
    }

    fn group(resource: &Resource) -> Cow<'_, str> {
        Cow::from(&resource.group)
    }

    fn version(resource: &Resource) -> Cow<'_, str> {
        Cow::from(&resource.version)
    }

    fn plural(resource: &Resource) -> Cow<'_, str> {
        Cow::from(&resource.plural)
    }

    fn metadata_api() -> bool {
        METADATA
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn the_same_version_is_news_only_when_its_last_finalizer_has_gone() {
        let object = |version: &str, finalizers: &[&str]| -> Object {
            let metadata = json!({"resourceVersion": version, "finalizers": finalizers, "deletionTimestamp": "2027-01-01T00:00:00Z"});
            serde_json::from_str(&json!({"metadata": metadata}).to_string()).unwrap()
        };
        let (held, gone) = (object("7", &["a"]), object("7", &[]));
        assert!(gone.replaces(&held) && object("8", &["a"]).replaces(&gone));
        assert!(!held.replaces(&held) && !held.replaces(&gone) && !gone.replaces(&gone));
    }
}
