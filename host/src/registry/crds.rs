//! Puts CRDs in place. It never deletes one, never takes another's (G4), and prunes nothing unasked (G3).

use super::config;
use crate::api::{self, CRDS, Client, keys};
use crate::contract::lost_fields;
use crate::interface::Failure;
use crate::text;
use futures::future::try_join_all;
use http::Method;
use serde_json::Value;
use std::time::Duration;

/// Of what we last wrote. The server adds defaults, so the CRD itself cannot be compared.
const DIGEST: &str = "capw.cluster.x-k8s.io/digest";

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// For the component with this digest.
    Upgrade { plugin: &'a str, digest: &'a str, may_prune: bool },
    /// For a last good version: a CRD that exists stays as it is.
    Restore,
}

struct Write {
    method: Method,
    path: String,
    body: Value,
}

/// Changes none unless the API server would take all, and returns when all are served.
pub async fn install(client: &Client, crds: &[Value], mode: Mode<'_>) -> Result<(), Failure> {
    let plans = try_join_all(crds.iter().map(|crd| plan(client, crd, mode))).await?;
    for query in ["?dryRun=All", ""] {
        let writes = plans
            .iter()
            .flatten()
            .map(|it| async move { client.write(it.method.clone(), &format!("{}{query}", it.path), &it.body).await });
        try_join_all(writes).await.map_err(|error: api::Error| match error.is_invalid() {
            true => Failure::lasting(
                "InvalidSchema",
                format!("the API server refuses a CRD, which is for the plugin's author to mend: {error}"),
            ),
            false => error.into(),
        })?;
    }
    try_join_all(crds.iter().map(|crd| established(client, name(crd)))).await.map(drop)
}

fn name(crd: &Value) -> &str {
    crd["metadata"]["name"].as_str().unwrap_or_default()
}

async fn plan(client: &Client, wanted: &Value, mode: Mode<'_>) -> Result<Option<Write>, Failure> {
    let (name, owner) = (name(wanted), &wanted["metadata"]["labels"][keys::OWNER]);
    let path = format!("{CRDS}/{name}");
    let mut body = wanted.clone();
    body["metadata"]["annotations"][DIGEST] = text::sha256(wanted.to_string()).into();
    let Some(present) = client.get::<Value>(&path).await? else {
        return Ok(Some(Write { method: Method::POST, path: CRDS.into(), body }));
    };

    let present_owner = &present["metadata"]["labels"][keys::OWNER];
    if present_owner != owner {
        let holder = present_owner.as_str().map_or("another provider".into(), |plugin| format!("plugin {plugin}"));
        let command =
            format!("kubectl label --overwrite crd {name} {}={}", keys::OWNER, owner.as_str().unwrap_or_default());
        let message =
            format!("the CRD {name} belongs to {holder}: if that is gone for good, hand it over with `{command}`");
        return Err(Failure::passing("KindTaken", message));
    }
    let Mode::Upgrade { plugin, digest, may_prune } = mode else { return Ok(None) };
    if present["metadata"]["annotations"][DIGEST] == body["metadata"]["annotations"][DIGEST] {
        return Ok(None);
    }

    // Status is recomputable, so only the spec can lose anything.
    let spec = |version: &Value| version["schema"]["openAPIV3Schema"]["properties"]["spec"].clone();
    let version = &wanted["spec"]["versions"][0];
    let earlier = present["spec"]["versions"].as_array().map_or(&[][..], Vec::as_slice);
    let stored = earlier.iter().filter(|old| old["storage"] == true && !spec(old).is_null());
    let lost: Vec<_> = stored.flat_map(|old| lost_fields(&spec(old), &spec(version), "spec")).collect();
    if !lost.is_empty() && !may_prune {
        let (fields, key, suffix) = (lost.join(", "), config::ALLOW_PRUNING, config::SUFFIX);
        let message = format!(
            "this version would drop {fields} from stored {name}: to accept that, put `{key}: {digest}` in ConfigMap {plugin}{suffix}"
        );
        return Err(Failure::lasting("WouldPrune", message));
    }

    // Objects and manifests of earlier API versions keep working, under the new schema.
    let kept = earlier.iter().filter(|old| old["name"] != version["name"]).map(|old| {
        let mut kept = version.clone();
        (kept["name"], kept["storage"]) = (old["name"].clone(), false.into());
        kept
    });
    body["spec"]["versions"] = [version.clone()].into_iter().chain(kept).collect();
    body["spec"]["names"]["shortNames"] = wanted["spec"]["names"]["shortNames"].clone();
    body["metadata"]["annotations"][keys::IN_PLACE] = wanted["metadata"]["annotations"][keys::IN_PLACE].clone();
    body["metadata"]["resourceVersion"] = present["metadata"]["resourceVersion"].clone();
    Ok(Some(Write { method: Method::PATCH, path, body }))
}

async fn established(client: &Client, name: &str) -> Result<(), Failure> {
    // A highly available API server waits five seconds before it serves a new CRD.
    for attempt in 1..40 {
        let crd: Value = client.get(&format!("{CRDS}/{name}")).await?.unwrap_or_default();
        let conditions = crd["status"]["conditions"].as_array().map_or(&[][..], Vec::as_slice);
        if let Some(clash) = conditions.iter().find(|it| it["type"] == "NamesAccepted" && it["status"] == "False") {
            return Err(Failure::passing(
                "KindTaken",
                format!("a name of the CRD {name} is taken: {}", clash["message"].as_str().unwrap_or_default()),
            ));
        }
        if conditions.iter().any(|it| it["type"] == "Established" && it["status"] == "True") {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(15 * attempt)).await;
    }
    Err(Failure::passing("APIError", format!("the API server does not yet serve the CRD {name}")))
}
