//! Builds an object's next status from its last. Equal inputs give an equal status, times included,
//! so a settled object is never written (G16).

use crate::api::{self, Object};
use crate::capability::Redactor;
use crate::interface::{Condition, Outcome};
use crate::text;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value, json};

pub const READY: &str = "Ready";
pub const PAUSED: &str = "Paused";
pub const NOT_PAUSED: &str = "NotPaused";
pub const NODE_LINKED: &str = "NodeLinked";
pub const AVAILABLE: &str = "Available";
pub const CHANGES: [&str; 3] = ["ScalingUp", "ScalingDown", "RollingOut"];
const HOSTS_OWN: [&str; 4] = [READY, PAUSED, NODE_LINKED, AVAILABLE];
const PLUGIN_CONDITIONS: usize = 16;
const MESSAGE_BYTES: usize = 6000;

pub fn conditions_schema() -> Value {
    json!({
        "type": "array", "maxItems": 32, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"],
        "items": {"type": "object", "required": ["type", "status"], "properties": {
            "type": {"type": "string"},
            "status": {"type": "string", "enum": ["True", "False", "Unknown"]},
            "reason": {"type": "string"},
            "message": {"type": "string"},
            "lastTransitionTime": {"type": "string", "format": "date-time"},
            "observedGeneration": {"type": "integer", "format": "int64"},
        }},
    })
}

/// The transition time is `previous`'s, unless the condition has flipped.
pub fn condition_json(condition: &Condition, previous: &Value) -> Value {
    with_status(if condition.holds { "True" } else { "False" }, condition, previous)
}

fn with_status(status: &str, condition: &Condition, previous: &Value) -> Value {
    let since = match &previous["lastTransitionTime"] {
        Value::String(time) if previous["status"] == status => time.clone(),
        _ => now(),
    };
    let reason = if text::is_camel_case(&condition.reason) { &condition.reason } else { "Unspecified" };
    let message = text::truncate(condition.message.clone(), MESSAGE_BYTES);
    json!({"type": condition.name, "status": status, "reason": reason, "message": message, "lastTransitionTime": since})
}

pub fn now() -> String {
    Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub fn condition(name: &str, holds: bool, reason: &str, message: impl Into<String>) -> Condition {
    Condition { name: name.into(), holds, reason: reason.into(), message: message.into() }
}

pub fn ready(outcome: &Outcome) -> Condition {
    match outcome {
        Outcome::Done => condition(READY, true, READY, ""),
        Outcome::Waiting(wait) => condition(READY, false, &wait.reason, &wait.message),
        Outcome::Failed(failure) => condition(READY, false, &failure.reason, &failure.message),
    }
}

pub fn is_provisioned(status: &Value) -> bool {
    status["initialization"]["provisioned"] == true
}

/// What a pass has to say. Whatever it leaves out stays as it was.
#[derive(Default)]
pub struct Update {
    pub plugin_fields: Option<Map<String, Value>>,
    pub plugin_conditions: Option<Vec<Condition>>,
    pub contract_fields: Option<Value>,
    pub conditions: Vec<Condition>,
    /// The backend could not be asked, so a health check must not take `Ready` for false.
    pub is_unknown: bool,
}

impl Update {
    /// `reserved` are the names of the contract's status fields, which a plugin cannot write.
    pub fn apply(self, previous: &Value, object: &Object, reserved: &[String], redactor: &Redactor) -> Value {
        let mut status = previous.as_object().cloned().unwrap_or_default();
        let mut conditions = previous["conditions"].as_array().cloned().unwrap_or_default();
        if let Some(fields) = self.plugin_fields {
            status.retain(|name, _| reserved.contains(name));
            for (name, mut value) in fields.into_iter().filter(|(name, _)| !reserved.contains(name)) {
                redactor.json(&mut value);
                status.insert(name, value);
            }
        }
        if let Some(Value::Object(fields)) = self.contract_fields {
            status.extend(fields);
        }
        if self.plugin_conditions.is_some() {
            conditions.retain(|condition| HOSTS_OWN.iter().any(|name| condition["type"] == *name));
        }
        let is_allowed =
            |condition: &Condition| text::is_camel_case(&condition.name) && !HOSTS_OWN.contains(&&*condition.name);
        let of_plugin = self.plugin_conditions.into_iter().flatten().filter(is_allowed).take(PLUGIN_CONDITIONS);
        for mut condition in self.conditions.into_iter().chain(of_plugin) {
            if !condition.message.is_empty() || ![READY, NOT_PAUSED].contains(&&*condition.reason) {
                condition.message = redactor.text(&condition.message);
                condition.reason = redactor.text(&condition.reason);
            }
            let earlier = api::condition(previous, &condition.name);
            let mut written = if self.is_unknown && condition.name == READY {
                with_status("Unknown", &condition, earlier)
            } else {
                condition_json(&condition, earlier)
            };
            written["observedGeneration"] = object.generation.into();
            conditions.retain(|other| other["type"] != condition.name);
            conditions.push(written);
        }
        conditions
            .sort_by_cached_key(|condition| (condition["type"] != READY, condition["type"].as_str().map(String::from)));
        status.insert("conditions".into(), conditions.into());
        let mut status = Value::Object(status);
        drop_nulls(&mut status);
        status
    }
}

/// The API server drops them too, so they would look like a change at every pass.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
