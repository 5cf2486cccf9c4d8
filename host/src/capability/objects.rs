//! The plugin's own kinds, in the namespace of the object under reconciliation (G7).

use super::{Key, Session, Topic, invalid};
use crate::api::{Object, keys};
use crate::interface::{Failure, objects, types};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde_json::{Value, json};
use std::sync::Arc;

/// All of an object's annotations together may have 256 KiB.
const STATE_BYTES: usize = 64 << 10;

impl Session {
    pub(super) fn own_kind(&self, kind: &str) -> Result<usize, Failure> {
        let index = self.context.collections.iter().position(|collection| collection.resource.kind == kind);
        index.ok_or_else(|| Failure::lasting("Denied", format!("{kind} is not one of this plugin's kinds")))
    }

    pub(super) fn own_key(&self, kind: &str, name: &str) -> Result<Key, Failure> {
        Ok(Key { kind: self.own_kind(kind)?, id: self.sibling(name)? })
    }

    /// From the cache. A later change to any object of the kind causes another call.
    fn select(&mut self, kind: &str, selector: &str) -> Result<Vec<Arc<Object>>, Failure> {
        self.admit()?;
        let kind = self.own_kind(kind)?;
        let refuse = |error: &dyn std::error::Error| {
            Failure::lasting("InvalidSelector", format!("the label selector is invalid: {error}"))
        };
        let selector: LabelSelector = serde_json::from_str(selector).map_err(|error| refuse(&error))?;
        let selector = Selector::try_from(selector).map_err(|error| refuse(&error))?;

        self.follow(Topic::Object(Key { kind, id: self.key.id.sibling("") }));
        let mut objects = self.context.collections[kind].cache.in_namespace(self.namespace());
        objects.retain(|object| selector.selects_all() || selector.matches(&object.labels.iter().cloned().collect()));
        Ok(objects)
    }

    fn hand_over(&self, objects: &[Arc<Object>]) -> Result<Vec<types::Object>, Failure> {
        let objects: Vec<_> = objects.iter().map(|object| object.for_plugin()).collect();
        self.within_message_size(
            objects.iter().map(|it| it.spec.len() + it.status.as_ref().map_or(0, String::len)).sum(),
        )?;
        Ok(objects)
    }

    /// Patches an object if it is still at `version`, and says whether it was.
    pub(super) async fn swap(&mut self, key: &Key, version: u64, patch: Value) -> Result<bool, Failure> {
        if *key == self.key {
            self.patch(patch).await?;
            return Ok(true);
        }
        let collection = &self.context.collections[key.kind];
        match collection.patch(&key.id, version, patch).await {
            Ok(_) => Ok(true),
            // Fetching brings the cache up to date, so that the next choice is a better one.
            Err(error) if error.is_stale() => collection.fetch(&key.id).await.map(|_| false).map_err(Into::into),
            Err(error) => Err(error.into()),
        }
    }
}

fn state_patch(state: Option<String>) -> Result<Value, Failure> {
    if state.as_ref().is_some_and(|state| state.len() > STATE_BYTES) {
        return Err(invalid(format!("state may have {} KiB at most", STATE_BYTES >> 10)));
    }
    Ok(json!({"metadata": {"annotations": {keys::STATE: state}}}))
}

impl objects::Host for Session {
    async fn commit(&mut self, state: Option<String>) -> Result<(), Failure> {
        self.admit()?;
        if self.object.annotation(keys::STATE) != state.as_deref() {
            self.patch(state_patch(state)?).await?;
        }
        Ok(())
    }

    async fn get(&mut self, kind: String, name: String) -> Result<Option<types::Object>, Failure> {
        self.admit()?;
        let key = self.own_key(&kind, &name)?;
        self.follow(Topic::Object(key.clone()));
        Ok(self.context.collections[key.kind].fetch(&key.id).await?.map(|object| object.for_plugin()))
    }

    async fn list(&mut self, kind: String, selector: String) -> Result<Vec<types::Object>, Failure> {
        let objects = self.select(&kind, &selector)?;
        self.hand_over(&objects)
    }

    async fn sample(&mut self, kind: String, selector: String, limit: u32) -> Result<Vec<types::Object>, Failure> {
        let mut objects = self.select(&kind, &selector)?;
        objects.retain(|object| object.annotation(keys::STATE).is_none());
        fastrand::shuffle(&mut objects);
        objects.truncate(limit as usize);
        self.hand_over(&objects)
    }

    async fn lock(&mut self, name: String) -> Result<(), Failure> {
        self.admit()?;
        let name = crate::text::sha256(name);
        if !self.locks.contains_key(&name) {
            let lock = self.context.locks.lock().entry(name.clone()).or_default().clone();
            self.locks.insert(name, lock.lock_owned().await);
        }
        Ok(())
    }

    async fn swap_state(
        &mut self,
        kind: String,
        name: String,
        version: String,
        state: Option<String>,
    ) -> Result<bool, Failure> {
        self.admit()?;
        let key = self.own_key(&kind, &name)?;
        // To the API server, version 0 means any.
        let version = version
            .parse()
            .ok()
            .filter(|&version| version > 0)
            .ok_or_else(|| invalid("the version is not an object's"))?;
        self.swap(&key, version, state_patch(state)?).await
    }
}
