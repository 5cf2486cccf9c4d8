//! One kind that the host writes. Each write holds only if the object is still as it was read, and
//! its reply goes into the cache, so nothing ever acts on a copy older than our own last write.

use super::{Cache, Client, Error, Id, Object, Resource};
use http::Method;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// More at once would only queue in the API server, ahead of the reads that sandboxes are waiting for.
const WRITES: usize = 16;

pub struct Collection {
    pub client: Client,
    pub resource: Resource,
    pub cache: Cache<Object>,
    writes: Semaphore,
}

impl Collection {
    pub fn new(client: Client, resource: Resource, cache: Cache<Object>) -> Self {
        Self { client, resource, cache, writes: Semaphore::new(WRITES) }
    }

    pub async fn fetch(&self, id: &Id) -> Result<Option<Arc<Object>>, Error> {
        Ok(self.client.get(&self.resource.path(id)).await?.map(|object| self.keep(object)))
    }

    pub async fn patch(&self, id: &Id, version: u64, mut patch: Value) -> Result<Arc<Object>, Error> {
        patch["metadata"]["resourceVersion"] = version.to_string().into();
        self.write(self.resource.path(id), patch).await
    }

    /// A PUT would have to repeat all the metadata: for what it leaves out, the API server forgets who manages it.
    pub async fn replace_status(&self, object: &Object, status: Value) -> Result<Arc<Object>, Error> {
        let mut patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": object.version.to_string()},
            {"op": "add", "path": "/status"},
        ]);
        patch[1]["value"] = status;
        self.write(self.resource.path(&object.id) + "/status", patch).await
    }

    async fn write(&self, path: String, patch: Value) -> Result<Arc<Object>, Error> {
        let _turn = self.writes.acquire().await;
        Ok(self.keep(self.client.send(Method::PATCH, &path, Some(&patch)).await?))
    }

    fn keep(&self, object: Object) -> Arc<Object> {
        let object = Arc::new(object);
        self.cache.refresh(&object.id, object.clone());
        object
    }
}
