//! A control plane's own Machines: making them, and keeping their metadata (CP-7, CP-8, CP-10).

use super::capi::{self, Reference};
use super::crd::Served;
use super::status;
use crate::api::{self, Client, Error, Id, Object, Resource, keys};
use crate::interface::Failure;
use crate::text;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Deserialize;
use serde_json::{Value, json};

const NAME_LABEL: &str = "cluster.x-k8s.io/control-plane-name";
/// While a Machine has it, core removes nothing of the Machine but its Pods.
pub const HOOK: &str = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/capw";

const PROPAGATED: &str = "capw.cluster.x-k8s.io/propagated";

pub fn spec_fields() -> Value {
    let (text, seconds) = (json!({"type": "string"}), json!({"type": "integer", "format": "int32", "minimum": 0}));
    let strings = json!({"type": "object", "additionalProperties": text});
    let list = |properties: Value| json!({"type": "array", "items": {"type": "object", "properties": properties}});
    json!({
        "replicas": {"type": "integer", "format": "int32", "minimum": 1, "maximum": 99, "default": 1},
        "rollout": {"type": "object", "properties": {
            "after": {"type": "string", "format": "date-time", "description": "From then on, older Machines are replaced."},
        }},
        "machineTemplate": {"type": "object", "description": "A change of infrastructureRef replaces the Machines. The rest reaches them as they are.", "properties": {
            "metadata": {"type": "object", "properties": {"labels": strings, "annotations": strings}},
            "spec": {"type": "object", "properties": {
                "infrastructureRef": {"type": "object", "required": ["apiGroup", "kind", "name"], "properties": {"apiGroup": text, "kind": text, "name": text}},
                "deletion": {"type": "object", "properties": {
                    "nodeDrainTimeoutSeconds": seconds, "nodeVolumeDetachTimeoutSeconds": seconds, "nodeDeletionTimeoutSeconds": seconds,
                }},
                "minReadySeconds": seconds,
                "readinessGates": list(json!({"conditionType": text, "polarity": text})),
                "taints": list(json!({"key": text, "value": text, "effect": text, "propagation": text})),
            }},
        }},
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub replicas: usize,
    pub version: Option<String>,
    rollout: Rollout,
    machine_template: Value,
    config_spec: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Rollout {
    after: Option<Time>,
}

pub struct Machines<'a> {
    pub client: &'a Client,
    pub served: &'a Served,
    /// The plugin's bootstrap kind.
    pub config: &'a Resource,
    pub owner: &'a Object,
    pub cluster: &'a str,
    pub spec: Spec,
}

impl Machines<'_> {
    /// Of all that a Machine cannot take on in place.
    fn revision(&self) -> String {
        text::sha256(
            json!([self.spec.machine_template["spec"]["infrastructureRef"], self.spec.config_spec]).to_string(),
        )[..10]
            .into()
    }

    pub fn is_current(&self, machine: &Object) -> bool {
        let due =
            self.spec.rollout.after.as_ref().map(|it| it.0).filter(|it| *it <= k8s_openapi::jiff::Timestamp::now());
        machine.annotation(keys::REVISION) == Some(&self.revision())
            && due.is_none_or(|due| machine.created >= due.as_second())
    }

    fn metadata(&self, name: &str, is_controller: bool) -> Value {
        let mut metadata = json!({"labels": {}, "annotations": {}});
        self.spec
            .machine_template
            .get("metadata")
            .into_iter()
            .for_each(|given| json_patch::merge(&mut metadata, given));
        let labels = json!({
            keys::CLUSTER_NAME: self.cluster, keys::CONTROL_PLANE: "", keys::WATCH_FILTER: self.owner.label(keys::WATCH_FILTER),
            NAME_LABEL: Some(self.owner.id.name()).filter(|name| name.len() <= 63),
        });
        let owner = self.served.resource.owner_reference(self.owner, is_controller);
        json_patch::merge(&mut metadata, &json!({"name": name, "labels": labels, "ownerReferences": [owner]}));
        metadata
    }

    /// What follows the template with no rollout. It is applied, so that what leaves the template leaves the Machine.
    fn propagated(&self, name: &str) -> Value {
        let mut spec = self.spec.machine_template["spec"].clone();
        json_patch::merge(&mut spec, &json!({"infrastructureRef": null}));
        let mut machine = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "metadata": self.metadata(name, true), "spec": spec});
        machine["metadata"]["annotations"][PROPAGATED] = text::sha256(machine.to_string())[..10].into();
        machine
    }

    pub async fn propagate(&self, machine: &Object) -> Result<(), Error> {
        let mut wanted = self.propagated(machine.id.name());
        let is_owned = machine.controller.as_deref()
            == Some(&format!("{} {}", self.served.resource.api_version(), self.owner.uid));
        if is_owned && machine.annotation(PROPAGATED) == wanted["metadata"]["annotations"][PROPAGATED].as_str() {
            return Ok(());
        }
        // With its UID, this cannot bring back a Machine that has just gone.
        wanted["metadata"]["uid"] = json!(machine.uid);
        self.client.apply(&capi::resource("Machine").path(&machine.id), &wanted).await
    }

    pub async fn set_up_to_date(&self, machine: &Object, holds: bool) -> Result<(), Error> {
        let status: Value = machine.status_as();
        let wanted = status::condition("UpToDate", holds, if holds { "UpToDate" } else { "NotUpToDate" }, "");
        let earlier = api::condition(&status, &wanted.name);
        let mut condition = status::condition_json(&wanted, earlier);
        condition["observedGeneration"] = machine.generation.into();
        if condition == *earlier {
            return Ok(());
        }
        let applied =
            json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "status": {"conditions": [condition]}});
        self.client.apply(&(capi::resource("Machine").path(&machine.id) + "/status"), &applied).await
    }

    /// Returns its name, which follows from the `others`: a pass that is cut short leaves nothing that the next does not use.
    pub async fn add(&self, others: &[String], failure_domain: Option<&str>) -> Result<String, Failure> {
        let stem: String = self.owner.id.name().chars().take(50).collect();
        let digest = text::sha256(json!([self.owner.uid, self.revision(), others]).to_string());
        let (name, namespace) = (format!("{}-{}", stem.trim_end_matches('.'), &digest[..5]), self.owner.id.namespace());
        let reference = |resource: &Resource| json!({"apiGroup": resource.group, "kind": resource.kind, "name": name});

        let (infrastructure, clone) = self.clone_template(&name).await?;
        self.client.create(&infrastructure.list_path(namespace), &clone).await?;
        let config = json!({
            "apiVersion": self.config.api_version(), "kind": self.config.kind,
            "metadata": self.metadata(&name, false), "spec": self.spec.config_spec.as_ref().unwrap_or(&json!({})),
        });
        self.client.create(&self.config.list_path(namespace), &config).await?;

        let mut metadata = self.metadata(&name, true);
        metadata["annotations"] = json!({keys::REVISION: self.revision(), HOOK: ""});
        metadata["labels"] = json!({keys::CLUSTER_NAME: self.cluster, keys::CONTROL_PLANE: "", keys::WATCH_FILTER: self.owner.label(keys::WATCH_FILTER)});
        let mut machine = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "metadata": metadata, "spec": {
            "clusterName": self.cluster, "version": self.spec.version, "failureDomain": failure_domain,
            "infrastructureRef": reference(&infrastructure), "bootstrap": {"configRef": reference(self.config)},
        }});
        status::drop_nulls(&mut machine);
        self.client.create(&capi::resource("Machine").list_path(namespace), &machine).await?;
        Ok(name)
    }

    /// ALL-9.
    async fn clone_template(&self, name: &str) -> Result<(Resource, Value), Failure> {
        let missing = |what: String| {
            Failure::passing("TemplateMissing", format!("{what}: mend spec.machineTemplate.spec.infrastructureRef"))
        };
        let reference =
            Reference::deserialize(&self.spec.machine_template["spec"]["infrastructureRef"]).unwrap_or_default();
        let Reference { api_group, kind, name: template } = &reference;
        let made = kind.strip_suffix("Template").filter(|it| text::is_camel_case(it) && text::is_dns_name(template));
        let made = made
            .filter(|_| text::is_dns_name(api_group))
            .ok_or_else(|| missing("no machine template is named".into()))?;

        let crd: Value =
            self.client.get(&Resource::of_kind(&format!("{api_group}/v1"), kind).crd_path()).await?.unwrap_or_default();
        let labels = &crd["metadata"]["labels"];
        let versions = labels.get("cluster.x-k8s.io/v1beta2").or(labels.get("cluster.x-k8s.io/v1beta1")).map(text::of);
        let version = versions
            .and_then(|it| it.rsplit('_').next())
            .ok_or_else(|| missing(format!("no provider serves {kind}")))?;
        let api_version = format!("{api_group}/{version}");
        let id: Id = self.owner.id.sibling(template);
        let found = self.client.get::<Value>(&Resource::of_kind(&api_version, kind).path(&id)).await?;
        let mut clone =
            found.ok_or_else(|| missing(format!("there is no {kind} {template}")))?["spec"]["template"].take();

        let origin = json!({"cluster.x-k8s.io/cloned-from-name": template, "cluster.x-k8s.io/cloned-from-groupkind": format!("{kind}.{api_group}")});
        json_patch::merge(
            &mut clone,
            &json!({"apiVersion": api_version, "kind": made, "metadata": self.metadata(name, false)}),
        );
        json_patch::merge(&mut clone["metadata"]["annotations"], &origin);
        Ok((Resource::of_kind(&api_version, made), clone))
    }
}
