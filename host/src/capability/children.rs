//! Objects of the plugin's own kinds that the object under reconciliation owns.

use super::{Key, Session, invalid};
use crate::api::keys;
use crate::interface::{Failure, Pairs, children};
use serde_json::{Value, json};

impl Session {
    fn parent(&self) -> String {
        format!("{}/{}", self.resource().kind, self.key.id.name())
    }

    fn count_children(&self) -> usize {
        let all = self.context.collections.iter().flat_map(|it| it.cache.in_namespace(self.namespace()));
        all.filter(|object| object.annotation(keys::PARENT).is_some()).count()
    }

    /// Whether it exists. Fails if it is not this object's.
    async fn has_child(&self, key: &Key) -> Result<bool, Failure> {
        let collection = &self.context.collections[key.kind];
        let Some(present) = collection.fetch(&key.id).await? else { return Ok(false) };
        if present.annotation(keys::PARENT) == Some(&self.parent()) {
            return Ok(true);
        }
        let (kind, name) = (&collection.resource.kind, key.id.name());
        Err(Failure::passing("NameTaken", format!("{kind} {name} exists, and is not this object's: rename one")))
    }
}

impl children::Host for Session {
    async fn apply(
        &mut self,
        kind: String,
        name: String,
        labels: Pairs,
        spec: String,
        revision: String,
    ) -> Result<(), Failure> {
        self.admit()?;
        let key = self.own_key(&kind, &name)?;
        let (collection, limit) = (&self.context.collections[key.kind], self.context.limits.objects);
        // Counted over the namespace, so that children of children cannot multiply either.
        if !self.has_child(&key).await? && self.count_children() >= limit {
            return Err(crate::sandbox::Limits::exceeded("objects", limit));
        }
        let mut labels: Value = labels.into_iter().collect();
        if let Some(value) = self.object.label(keys::WATCH_FILTER) {
            labels[keys::WATCH_FILTER] = value.into();
        }
        let metadata = json!({
            "name": name, "labels": labels, "annotations": {keys::PARENT: self.parent(), keys::REVISION: revision},
            "ownerReferences": [self.as_owner()],
        });
        let spec: Value = serde_json::from_str(&spec).map_err(|_| invalid("the spec is not JSON"))?;
        let child =
            json!({"apiVersion": collection.resource.api_version(), "kind": kind, "metadata": metadata, "spec": spec});
        self.context.client.apply(&collection.resource.path(&key.id), &child).await.map_err(|error| {
            match error.is_invalid() {
                true => Failure::passing("InvalidObject", error.message),
                false => error.into(),
            }
        })
    }

    async fn remove(&mut self, kind: String, name: String) -> Result<(), Failure> {
        self.admit()?;
        let key = self.own_key(&kind, &name)?;
        if self.has_child(&key).await? {
            self.context.client.delete(&self.context.collections[key.kind].resource.path(&key.id)).await?;
        }
        Ok(())
    }
}
