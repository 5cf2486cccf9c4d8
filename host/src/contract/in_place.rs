//! Cluster API's in-place update hooks, for every plugin. They only read: what may change is on each kind's CRD, and
//! how far a change has got is in the object's status. The plugin's `reconcile` does the work.

use super::status::READY;
use crate::api::{self, Client, Error, Id, Object, Resource, keys};
use crate::text;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const API: &str = "hooks.runtime.cluster.x-k8s.io/v1alpha1";
const HOOKS: [&str; 3] = ["CanUpdateMachine", "CanUpdateMachineSet", "UpdateMachine"];
const VERSION: &str = "machine.version";

/// A plugin's kind, of which a request has an object or a template.
struct Part {
    resource: Resource,
    mutable: Vec<String>,
}

/// `None` if the path is no hook's.
pub async fn answer_hook(client: &Client, path: &str, request: &Value) -> Option<Value> {
    let answer = match path.strip_prefix('/')?.strip_prefix(API)?.split('/').nth(1)? {
        "discovery" => {
            let handler = |hook: &str| json!({"name": format!("capw-{}", hook.to_lowercase()), "requestHook": {"apiVersion": API, "hook": hook}});
            Ok(json!({"handlers": HOOKS.map(handler)}))
        }
        "canupdatemachine" => can_update(client, request, "machine", "").await,
        "canupdatemachineset" => can_update(client, request, "machineSet", "Template").await,
        "updatemachine" => progress(client, &request["desired"]).await,
        _ => return None,
    };
    let mut answer = answer.unwrap_or_else(|error| json!({"status": "Failure", "message": error.message}));
    answer.as_object_mut()?.entry("status").or_insert("Success".into());
    Some(answer)
}

async fn part(client: &Client, object: &Value) -> Result<Option<Part>, Error> {
    let (api_version, kind) = (text::of(&object["apiVersion"]), text::of(&object["kind"]));
    let resource = Resource::of_kind(api_version, kind.strip_suffix("Template").unwrap_or(kind));
    if !text::is_dns_name(&resource.qualified()) || !text::is_dns_label(&resource.version) {
        return Ok(None);
    }
    let crd: Option<Object> = client.get(&resource.crd_path()).await?;
    let mutable = crd.as_ref().and_then(|it| it.annotation(keys::IN_PLACE));
    Ok(mutable.map(|fields| Part { mutable: fields.split(',').map(Into::into).collect(), resource }))
}

/// Those of a Machine, or of all of a MachineSet's.
async fn live(client: &Client, part: &Part, object: &Value, owner: &Value) -> Result<Vec<Object>, Error> {
    let [namespace, name, set] =
        [&owner["metadata"]["namespace"], &object["metadata"]["name"], &owner["metadata"]["name"]].map(text::of);
    if ![namespace, name, set].into_iter().all(text::is_dns_name) {
        return Ok(Vec::new());
    }
    if object["kind"] == part.resource.kind {
        return Ok(vec![client.send(http::Method::GET, &part.resource.path(&Id::new(namespace, name)), None).await?]);
    }
    client
        .list(&format!("{}?labelSelector=cluster.x-k8s.io/set-name%3D{set}", part.resource.list_path(namespace)))
        .await
}

async fn can_update(client: &Client, request: &Value, owner: &str, ending: &str) -> Result<Value, Error> {
    let (current, desired) = (&request["current"], &request["desired"]);
    let spec = |object: &Value| {
        if ending.is_empty() { object["spec"].clone() } else { object["spec"]["template"]["spec"].clone() }
    };
    let patch = |changes: Value| {
        let patch =
            if ending.is_empty() { json!({"spec": changes}) } else { json!({"spec": {"template": {"spec": changes}}}) };
        json!({"patchType": "JSONMergePatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
    };
    let versions = [current, desired].map(|it| spec(&it[owner])["version"].take());
    let is_upgrade = text::version_key(text::of(&versions[0])) < text::version_key(text::of(&versions[1]));
    let mut answer = json!({});
    for name in ["infrastructureMachine", "bootstrapConfig"].map(|it| format!("{it}{ending}")) {
        let Some(part) = part(client, &current[&name]).await? else { continue };
        let (before, after) = (spec(&current[&name]), spec(&desired[&name]));
        let changed = part.mutable.iter().filter(|field| before[field] != after[field]);
        answer[format!("{name}Patch")] =
            patch(changed.map(|field| (field, replacing(&before[field], &after[field]))).collect());
        if is_upgrade && part.mutable.iter().any(|it| it == VERSION) {
            let objects = live(client, &part, &current[&name], &current[owner]).await?;
            if !objects.is_empty() && objects.iter().all(|it| it.status_as::<Value>()["version"].is_string()) {
                answer[format!("{owner}Patch")] = patch(json!({"version": versions[1]}));
            }
        }
    }
    Ok(answer)
}

/// The merge patch from one value to another.
fn replacing(before: &Value, after: &Value) -> Value {
    let (Some(before), Some(after)) = (before.as_object(), after.as_object()) else { return after.clone() };
    let field = |key| (key, replacing(before.get(key).unwrap_or(&Value::Null), after.get(key).unwrap_or(&Value::Null)));
    before.keys().chain(after.keys()).map(field).collect()
}

async fn progress(client: &Client, desired: &Value) -> Result<Value, Error> {
    for name in ["infrastructureMachine", "bootstrapConfig"] {
        let Some(part) = part(client, &desired[name]).await? else { continue };
        for object in live(client, &part, &desired[name], &desired["machine"]).await? {
            let status: Value = object.status_as();
            let ready = api::condition(&status, READY);
            let upgrades = part.mutable.iter().any(|it| it == VERSION);
            let is_behind =
                upgrades && status.get("version").is_some_and(|it| *it != desired["machine"]["spec"]["version"]);
            if is_behind || ready["status"] != "True" || ready["observedGeneration"] != object.generation {
                let message = format!("{} {} is being updated", part.resource.kind, object.id.name());
                return Ok(json!({"retryAfterSeconds": 3, "message": message}));
            }
        }
    }
    Ok(json!({"retryAfterSeconds": 0}))
}
