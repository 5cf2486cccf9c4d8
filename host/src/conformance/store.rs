//! As much of an API server as the lifecycle uses, in memory, for one namespace.

use crate::api::Client;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Method, Request, Response, Uri};
use kube::client::Body;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, convert::Infallible, sync::Arc};

pub const NAMESPACE: &str = "conformance";

#[derive(Clone, Default)]
pub struct Store(Arc<Mutex<Objects>>);

#[derive(Default)]
struct Objects {
    /// By plural and name.
    all: BTreeMap<(String, String), Value>,
    version: u64,
}

impl Store {
    pub fn client(&self) -> Client {
        let store = self.clone();
        let service = tower::service_fn(move |request: Request<Body>| {
            let store = store.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = serde_json::from_slice(&body.collect_bytes().await.unwrap_or_default()).unwrap_or_default();
                let (status, reply) = match store.serve(&head.method, &head.uri, body) {
                    Ok(reply) => (200, reply),
                    Err(status) => (status, json!({})),
                };
                Ok::<_, Infallible>(
                    Response::builder()
                        .status(status)
                        .body(Body::from(reply.to_string().into_bytes()))
                        .expect("it is valid"),
                )
            }
        });
        Client::from(kube::Client::new(service, NAMESPACE))
    }

    fn serve(&self, method: &Method, uri: &Uri, body: Value) -> Result<Value, u16> {
        let mut parts = uri.path().split('/').skip_while(|part| *part != "namespaces").skip(2);
        let (plural, name) = (parts.next().ok_or(404u16)?, parts.next());
        let Some(name) = name else {
            return Ok(match *method {
                Method::POST if plural == "events" => body,
                Method::POST => self.create(plural, body),
                _ => json!({"items": self.list(plural)}),
            });
        };
        let Some(present) = self.get(plural, name) else {
            let is_apply = uri.query().is_some_and(|it| it.starts_with("fieldManager"));
            return if is_apply { Ok(self.create(plural, body)) } else { Err(404) };
        };
        match *method {
            Method::GET => Ok(present),
            Method::PATCH => self.patch(plural, name, present, &body),
            Method::DELETE => Ok(json!(self.delete(plural, name))),
            _ => Err(405),
        }
    }

    fn patch(&self, plural: &str, name: &str, mut object: Value, patch: &Value) -> Result<Value, u16> {
        let version = object["metadata"]["resourceVersion"].clone();
        match json_patch::Patch::deserialize(patch) {
            Ok(operations) => json_patch::patch(&mut object, &operations).map_err(|_| 422u16)?,
            Err(_) => json_patch::merge(&mut object, patch),
        }
        if object["metadata"]["resourceVersion"] != version {
            return Err(409);
        }
        self.edit(plural, name, |it| *it = object).ok_or(404)
    }

    pub fn get(&self, plural: &str, name: &str) -> Option<Value> {
        self.0.lock().all.get(&(plural.into(), name.into())).cloned()
    }

    pub fn list(&self, plural: &str) -> Vec<Value> {
        self.0.lock().all.iter().filter(|(key, _)| key.0 == plural).map(|(_, object)| object.clone()).collect()
    }

    pub fn create(&self, plural: &str, object: Value) -> Value {
        let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        self.0.lock().all.insert((plural.into(), name.clone()), object);
        let mut patch =
            json!({"metadata": {"namespace": NAMESPACE, "uid": format!("{plural}-{name}"), "generation": 1}});
        if plural == "ipaddressclaims" {
            let address = format!("192.0.2.{}", self.list("ipaddresses").len() + 10);
            self.create(
                "ipaddresses",
                json!({"metadata": {"name": name}, "spec": {"address": address, "prefix": 24, "gateway": "192.0.2.1"}}),
            );
            patch["status"] = json!({"addressRef": {"name": name}});
        }
        self.merge(plural, &name, &patch).unwrap_or_default()
    }

    pub fn merge(&self, plural: &str, name: &str, patch: &Value) -> Option<Value> {
        self.edit(plural, name, |object| json_patch::merge(object, patch))
    }

    /// An object that is being deleted goes once it has no finalizer.
    pub fn edit(&self, plural: &str, name: &str, change: impl FnOnce(&mut Value)) -> Option<Value> {
        let (mut objects, key) = (self.0.lock(), (plural.to_owned(), name.to_owned()));
        let mut object = objects.all.remove(&key)?;
        change(&mut object);
        if let Some(Value::Object(values)) = object.as_object_mut().and_then(|fields| fields.remove("stringData")) {
            for (key, value) in values {
                object["data"][key] =
                    BASE64_STANDARD.encode(value.as_str().map_or_else(|| value.to_string(), Into::into)).into();
            }
        }
        objects.version += 1;
        let metadata = &mut object["metadata"];
        metadata["resourceVersion"] = objects.version.to_string().into();
        if metadata.get("deletionTimestamp").is_none() || metadata["finalizers"].get(0).is_some() {
            objects.all.insert(key, object.clone());
        }
        Some(object)
    }

    pub fn delete(&self, plural: &str, name: &str) {
        self.merge(plural, name, &json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}));
    }
}

/// Fills in a schema's defaults, as the API server does.
pub fn apply_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Object(fields) => {
            for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                if let Some(default) = field.get("default") {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
                fields.get_mut(name).into_iter().for_each(|value| apply_defaults(value, field));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| apply_defaults(item, &schema["items"])),
        _ => {}
    }
}
