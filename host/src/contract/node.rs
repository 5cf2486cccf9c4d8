//! Gives a machine's Node its provider ID, as a cloud controller would (G15).

use super::role::address_type;
use super::status::{NODE_LINKED, condition};
use crate::api::Client;
use crate::capability::Session;
use crate::interface::contract::{AddressKind, Instance};
use crate::interface::{Condition, Failure};
use crate::text::is_dns_name;
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;

const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";
const PATIENCE: Duration = Duration::from_secs(10);
pub const NOT_YET: &str = "WaitingForNode";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    resource_version: String,
    /// Only lists have it.
    r#continue: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    #[serde(rename = "providerID")]
    provider_id: String,
    taints: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    addresses: Vec<Value>,
}

#[derive(Deserialize)]
struct Page {
    metadata: Metadata,
    items: Vec<Node>,
}

pub async fn link(session: &mut Session, instance: &Instance, machine: &str) -> Condition {
    let attempt = async { initialize(&session.workload_client(false).await?, instance, machine).await };
    let silent = || Failure::passing("APIError", format!("no answer in {PATIENCE:?}"));
    match tokio::time::timeout(PATIENCE, attempt).await.unwrap_or_else(|_| Err(silent())) {
        Ok(node) => condition(NODE_LINKED, true, "Linked", format!("Node {node}")),
        Err(Failure { reason, message, .. }) if reason == "APIError" => condition(
            NODE_LINKED,
            false,
            "WorkloadClusterUnreachable",
            format!("{message}: check the control plane's endpoint"),
        ),
        Err(failure) => condition(NODE_LINKED, false, &failure.reason, failure.message),
    }
}

async fn initialize(client: &Client, instance: &Instance, machine: &str) -> Result<String, Failure> {
    let Node { metadata: Metadata { name, mut resource_version, .. }, mut spec, mut status } =
        find(client, instance, machine).await?;
    if !spec.provider_id.is_empty() && spec.provider_id != instance.provider_id {
        let message = format!(
            "Node {name} has the provider ID {}, not {}: remove the kubelet's provider-id, or the Node if it is an old one",
            spec.provider_id, instance.provider_id
        );
        return Err(Failure::passing("ProviderIDConflict", message));
    }
    let path = format!("/api/v1/nodes/{name}");
    let awaits_cloud = spec.taints.iter().any(|taint| taint["key"] == CLOUD_TAINT);
    if awaits_cloud {
        // A kubelet that expects a cloud controller reports no address of its own.
        let ours = instance
            .addresses
            .iter()
            .map(|address| json!({"type": address_type(address.kind), "address": address.value}));
        let missing: Vec<Value> = ours.filter(|address| !status.addresses.contains(address)).collect();
        status.addresses.extend(missing);
        // A merge patch, unlike the kubelet's own, replaces the list.
        let patch =
            json!({"metadata": {"resourceVersion": resource_version}, "status": {"addresses": status.addresses}});
        resource_version = client
            .send::<Node>(Method::PATCH, &format!("{path}/status"), Some(&patch))
            .await?
            .metadata
            .resource_version;
        spec.taints.retain(|taint| taint["key"] != CLOUD_TAINT);
    }
    let mut patch = json!({"spec": {"providerID": instance.provider_id}});
    if awaits_cloud {
        patch["metadata"] = json!({"resourceVersion": resource_version});
        patch["spec"]["taints"] = spec.taints.into();
    }
    if awaits_cloud || spec.provider_id.is_empty() {
        client.write(Method::PATCH, &path, &patch).await?;
    }
    Ok(name)
}

/// By name if that is enough, since listing a large cluster's Nodes for each machine is not cheap.
async fn find(client: &Client, instance: &Instance, machine: &str) -> Result<Node, Failure> {
    let is_ip = |kind| matches!(kind, AddressKind::InternalIp | AddressKind::ExternalIp);
    let (ips, names): (Vec<_>, Vec<_>) = instance.addresses.iter().partition(|address| is_ip(address.kind));
    let is_ours = |node: &Node| node.spec.provider_id == instance.provider_id;
    let has_our_ip =
        |node: &Node| node.status.addresses.iter().any(|it| ips.iter().any(|ip| it["address"] == ip.value));

    let mut named = None;
    for name in names
        .iter()
        .map(|address| address.value.to_lowercase())
        .chain([machine.into()])
        .filter(|name| is_dns_name(name))
    {
        named = client.get::<Node>(&format!("/api/v1/nodes/{name}")).await?;
        if named.is_some() {
            break;
        }
    }
    if let Some(node) = named.take_if(|node| is_ours(node) || node.spec.provider_id.is_empty() && has_our_ip(node)) {
        return Ok(node);
    }

    let mut addressed = Vec::new();
    let mut next = String::new();
    loop {
        let page: Page = client.send(Method::GET, &format!("/api/v1/nodes?limit=250&continue={next}"), None).await?;
        for node in page.items.into_iter().filter(|node| is_dns_name(&node.metadata.name)) {
            if is_ours(&node) {
                return Ok(node);
            } else if has_our_ip(&node) && addressed.len() < 16 {
                addressed.push(node);
            }
        }
        next = page.metadata.r#continue;
        if next.is_empty() {
            break;
        }
    }
    if addressed.iter().any(|node| node.spec.provider_id.is_empty()) {
        addressed.retain(|node| node.spec.provider_id.is_empty());
    }
    match (addressed.len(), named) {
        (1, _) => Ok(addressed.remove(0)),
        (_, Some(node)) => Ok(node),
        (0, None) => Err(Failure::passing(NOT_YET, "no Node has this machine's name or address yet")),
        (_, None) => Err(Failure::passing(
            "NodeAmbiguous",
            "several Nodes have this machine's address: delete those that are old",
        )),
    }
}
