//! Objects of the plugin's own kinds.

use crate::host::{children, objects, types};
use crate::{Kind, Result, Selector, Stop};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// An object of kind `K`, in the namespace of the object under reconciliation.
pub struct Object<K: Kind> {
    /// Its name.
    pub name: String,
    /// Its namespace. Namespaces are tenants, so put it in each backend name and ownership mark.
    pub namespace: String,
    /// Its labels.
    pub labels: BTreeMap<String, String>,
    /// Its annotations.
    pub annotations: BTreeMap<String, String>,
    /// What the user asked for.
    pub spec: K,
    /// Differs whenever its spec does, the contract's fields included.
    pub spec_revision: String,
    /// The host stores this when the call ends, whatever the outcome.
    pub status: K::Status,
    /// What was last committed. Users can edit it, so check the backend's ownership mark before acting on it.
    pub state: Option<K::State>,
    /// Whether its deletion was asked for.
    pub deleting: bool,
    version: String,
}

impl<K: Kind> Object<K> {
    pub(crate) fn parse(object: types::Object) -> Result<Self> {
        let invalid = |part: &str, error: serde_json::Error| {
            Stop::failed("InvalidObject", format!("the {part} of {} {} cannot be read: {error}", K::NAME, object.name))
        };
        Ok(Self {
            spec: serde_json::from_str(&object.spec).map_err(|error| invalid("spec", error))?,
            spec_revision: crate::json::digest(&object.spec),
            state: object
                .state
                .as_deref()
                .map(serde_json::from_str)
                .transpose()
                .map_err(|error| invalid("state", error))?,
            // Status is recomputable, so one that an older version wrote in another shape is no loss.
            status: object.status.and_then(|status| serde_json::from_str(&status).ok()).unwrap_or_default(),
            name: object.name,
            namespace: object.namespace,
            labels: object.labels.into_iter().collect(),
            annotations: object.annotations.into_iter().collect(),
            deleting: object.deleting,
            version: object.version,
        })
    }

    /// An ownership mark for the backend. `id` tells it from a namesake in another management cluster:
    /// take it from [`random`](crate::random), and commit it first.
    pub fn mark(&self, id: u32) -> String {
        format!("capw:{}/{}/{id:08x}", self.namespace, self.name)
    }

    /// A host name of up to `length` bytes that differs between namespaces. In `default` it is the object's own.
    pub fn backend_name(&self, length: usize) -> String {
        backend_name(&self.namespace, &self.name, length)
    }

    /// Reads an object from the API server. A later change to it causes another call.
    pub fn get(name: &str) -> Result<Option<Self>> {
        objects::get(K::NAME, name)?.map(Self::parse).transpose()
    }

    /// Lists objects by name, from a cache that may lag. A later change to any causes another call.
    ///
    /// One that cannot be read is left out; its own `Ready` condition says why.
    pub fn list(selector: &Selector) -> Result<Vec<Self>> {
        Ok(Self::readable(objects::list(K::NAME, &serde_json::to_string(selector)?)?))
    }

    /// As [`list`](Self::list), but up to `limit` of those that have no state, at random. For claiming one of many.
    pub fn sample(selector: &Selector, limit: u32) -> Result<Vec<Self>> {
        Ok(Self::readable(objects::sample(K::NAME, &serde_json::to_string(selector)?, limit)?))
    }

    fn readable(objects: Vec<types::Object>) -> Vec<Self> {
        objects.into_iter().filter_map(|object| Self::parse(object).ok()).collect()
    }

    /// Stores the state of the object under reconciliation. Call it *before* the side effect that it records.
    pub fn commit(&mut self, state: Option<K::State>) -> Result {
        objects::commit(state.as_ref().map(serde_json::to_string).transpose()?.as_deref())?;
        self.state = state;
        Ok(())
    }

    /// The objects of kind `C` that this one has made, from the cache.
    pub fn children<C: Kind>(&self) -> Result<Vec<Object<C>>> {
        let parent = format!("{}/{}", K::NAME, self.name);
        let mut all = Object::<C>::list(&Selector::default())?;
        all.retain(|it| it.annotations.get("capw.cluster.x-k8s.io/parent") == Some(&parent));
        Ok(all)
    }

    /// Makes an object of this kind for the one under reconciliation, or brings it in line.
    /// Says whether that took a write, which it does not if `present` is in line already.
    pub fn apply(name: &str, labels: &BTreeMap<String, String>, spec: &Value, present: Option<&Self>) -> Result<bool> {
        let revision = crate::json::revision(&json!([labels, spec]));
        if present.is_some_and(|it| it.annotations.get("capw.cluster.x-k8s.io/revision") == Some(&revision)) {
            return Ok(false);
        }
        children::apply(K::NAME, name, &Vec::from_iter(labels.clone()), &spec.to_string(), &revision)?;
        Ok(true)
    }

    /// Deletes one of [`children`](Self::children).
    pub fn remove(&self) -> Result {
        Ok(children::remove(K::NAME, &self.name)?)
    }

    /// Replaces the state of an object from [`get`](Self::get) or [`list`](Self::list).
    /// Returns false, with nothing written, if the object has changed since.
    pub fn swap_state(&mut self, state: Option<K::State>) -> Result<bool> {
        let text = state.as_ref().map(serde_json::to_string).transpose()?;
        let swapped = objects::swap_state(K::NAME, &self.name, &self.version, text.as_deref())?;
        if swapped {
            self.state = state;
        }
        Ok(swapped)
    }
}

/// As [`Object::backend_name`], for any name. Backends hold these, so the result never changes.
pub fn backend_name(namespace: &str, name: &str, length: usize) -> String {
    let begins_with_letter = name.starts_with(|first: char| first.is_ascii_lowercase());
    if namespace == "default" && begins_with_letter && name.len() <= length && !name.contains('.') {
        return name.into();
    }
    let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = format!("{namespace}/{name}").bytes().fold(0x811c_9dc5, fnv);
    let mut stem = format!("{}{}", if begins_with_letter { "" } else { "n" }, name.replace('.', "-"));
    stem.truncate(length - 9);
    format!("{stem}-{hash:08x}")
}
