//! Tells Cluster API of the in-place hooks.

use crate::api::{Client, Error};
use crate::text;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::time::Duration;

const PATH: &str = "/apis/runtime.cluster.x-k8s.io/v1beta2/extensionconfigs";

/// Never returns. Core refuses the registration for as long as its gate RuntimeSDK is off, which is no fault.
pub async fn keep_registered(client: &Client, url: &http::Uri, certificate: &str) {
    let mut logged = None;
    loop {
        let state = register(client, url, certificate).await.unwrap_or_else(|error| format!("not registered: {error}"));
        if logged.replace(state.clone()).is_none_or(|earlier| earlier != state) {
            tracing::info!(detail = state, "in-place hooks");
        }
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
}

async fn register(client: &Client, url: &http::Uri, certificate: &str) -> Result<String, Error> {
    let all: Vec<Value> = client.list(PATH).await?;
    let is_ours = |it: &&Value| it["metadata"]["name"] == "capw";
    let updates =
        |it: &&Value| text::items(&it["status"]["handlers"]).any(|it| it["requestHook"]["hook"] == "UpdateMachine");
    // With two handlers for one hook, Cluster API rolls out no Machine at all.
    if let Some(other) = all.iter().filter(|it| !is_ours(it)).find(updates) {
        client.delete(&format!("{PATH}/capw")).await?;
        return Ok(format!("not registered: ExtensionConfig {} serves them", other["metadata"]["name"]));
    }
    let config = json!({"url": url.to_string().trim_end_matches('/'), "caBundle": BASE64_STANDARD.encode(certificate)});
    if all.iter().find(is_ours).is_none_or(|it| it["spec"]["clientConfig"] != config) {
        // With these labels, `clusterctl delete` takes it along.
        let labels = json!({"cluster.x-k8s.io/provider": "infrastructure-wasm", "clusterctl.cluster.x-k8s.io": ""});
        let extension = json!({
            "apiVersion": "runtime.cluster.x-k8s.io/v1beta2", "kind": "ExtensionConfig",
            "metadata": {"name": "capw", "labels": labels}, "spec": {"clientConfig": config},
        });
        client.apply(&format!("{PATH}/capw"), &extension).await?;
    }
    Ok("registered".into())
}
