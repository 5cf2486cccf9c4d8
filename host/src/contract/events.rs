//! Events, sent on the side: none holds up a pass, and a flood of them is dropped.

use super::status;
use crate::api::{Client, Object, Resource};
use http::Method;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::Semaphore;

pub struct Events {
    client: Client,
    source: String,
    room: Arc<Semaphore>,
}

impl Events {
    pub fn new(client: Client, plugin: &str) -> Self {
        Self { client, source: format!("capw-{plugin}"), room: Arc::new(Semaphore::new(64)) }
    }

    /// Announces a condition as it was stored, and so redacted.
    pub fn announce(&self, resource: &Resource, object: &Object, condition: &Value, is_warning: bool) {
        let Ok(room) = self.room.clone().try_acquire_owned() else { return };
        let (namespace, name, now) = (object.id.namespace(), object.id.name(), status::now());
        let event = json!({
            "metadata": {"generateName": format!("{}-", name.split('.').next().unwrap_or(name))},
            "involvedObject": {
                "apiVersion": resource.api_version(), "kind": resource.kind, "namespace": namespace, "name": name, "uid": object.uid,
            },
            "type": if is_warning { "Warning" } else { "Normal" },
            "reason": condition["reason"],
            "message": condition["message"],
            "source": {"component": self.source},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let (client, path) = (self.client.clone(), Resource::new("v1", "Event", "events").list_path(namespace));
        tokio::spawn(async move {
            if let Err(error) = client.write(Method::POST, &path, &event).await {
                tracing::debug!("an Event was not stored: {error}");
            }
            drop(room);
        });
    }
}
