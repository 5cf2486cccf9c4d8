//! Addresses from an IPAM provider: one IPAddressClaim for each pool that a machine names.
//! The claims are the object's own, so they are collected only after its instance is gone.

use crate::api::{Client, Object, Resource, keys};
use crate::interface::{Failure, contract::AllottedAddress};
use http::Method;
use serde_json::{Value, json};

pub const FIELD: &str = "addressesFromPools";
const API: &str = "ipam.cluster.x-k8s.io/v1beta2";

pub fn schema() -> Value {
    let text = json!({"type": "string", "minLength": 1});
    json!({
        "type": "array", "maxItems": 16, "description": "An IPAM provider's pools, from each of which it gets an address.",
        "items": {"type": "object", "required": ["apiGroup", "kind", "name"], "properties": {"apiGroup": text, "kind": text, "name": text}},
    })
}

/// In the order of the pools, or `None` while one has yet to be allotted.
pub async fn claim(
    client: &Client,
    resource: &Resource,
    object: &Object,
    cluster: &str,
) -> Result<Option<Vec<AllottedAddress>>, Failure> {
    let (claims, addresses) =
        (Resource::new(API, "IPAddressClaim", "ipaddressclaims"), Resource::new(API, "IPAddress", "ipaddresses"));
    let mut allotted = Vec::new();
    for (index, pool) in object.spec_as::<Value>()[FIELD].as_array().into_iter().flatten().enumerate() {
        let id = object.id.sibling(&format!("{}-{index}", object.id.name()));
        let mut owner = resource.owner_reference(object, true);
        owner["blockOwnerDeletion"] = true.into();
        let claim = match client.get::<Value>(&claims.path(&id)).await? {
            Some(claim) => claim,
            None => {
                let metadata =
                    json!({"name": id.name(), "labels": {keys::CLUSTER_NAME: cluster}, "ownerReferences": [owner]});
                let claim = json!({"apiVersion": API, "kind": claims.kind, "metadata": metadata, "spec": {"clusterName": cluster, "poolRef": pool}});
                client.send(Method::POST, &claims.list_path(id.namespace()), Some(&claim)).await?
            }
        };
        if !claim["metadata"]["ownerReferences"]
            .as_array()
            .is_some_and(|all| all.iter().any(|it| it["uid"] == owner["uid"]))
        {
            return Err(Failure::passing(
                "NameTaken",
                format!("IPAddressClaim {} is another object's: delete it if that is gone", id.name()),
            ));
        }
        let address = match claim["status"]["addressRef"]["name"].as_str().filter(|name| crate::text::is_dns_name(name))
        {
            Some(name) => client.get::<Value>(&addresses.path(&id.sibling(name))).await?,
            None => None,
        };
        allotted.push(address.map(|address| AllottedAddress {
            address: address["spec"]["address"].as_str().unwrap_or_default().into(),
            prefix: address["spec"]["prefix"].as_u64().unwrap_or_default() as u8,
            gateway: address["spec"]["gateway"].as_str().map(Into::into),
        }));
    }
    Ok(allotted.into_iter().collect())
}
