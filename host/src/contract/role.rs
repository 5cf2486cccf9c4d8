//! What sets the roles apart: their fields, their preconditions, and where their results go.

use super::capi::{Endpoint, Owners};
use crate::api::Object;
use crate::interface::contract::{AddressKind, EndpointSource, Provisioned};
use crate::interface::{self, Failure, Outcome};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub struct Role {
    pub group: &'static str,
    /// Core computes a CRD's name from its kind, with English plurals that are regular for these endings.
    pub kind_ending: &'static str,
    /// The kinds of which one must own it.
    pub owners: &'static [&'static str],
    pub work: Work,
    pub has_finalizer: bool,
    pub may_be_managed_externally: bool,
    /// Whether the plugin's spec fields are fixed, but for those that it can change in place.
    pub is_immutable: bool,
    /// Schemas of the contract's fields, by name.
    pub spec_fields: fn() -> Value,
    pub status_fields: fn() -> Value,
    /// Shown between the plugin's columns and Ready.
    pub columns: &'static [(&'static str, &'static str)],
    /// Why the plugin cannot be called yet.
    pub blocked: fn(&Owners) -> Option<Outcome>,
}

/// What a pass does, between the finalizer and the status.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Call,
    /// The host keeps its members, and the plugin is not called.
    Pool,
    /// The host keeps its Machines, and calls the plugin with them.
    Machines,
}

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

pub static RESOURCE: Role = Role {
    group: INFRASTRUCTURE,
    kind_ending: "",
    owners: &[],
    work: Work::Call,
    has_finalizer: true,
    may_be_managed_externally: false,
    is_immutable: false,
    spec_fields: || json!({}),
    status_fields: || json!({}),
    columns: &[],
    blocked: |_| None,
};

pub static CLUSTER: Role = Role {
    kind_ending: "Cluster",
    owners: &["Cluster"],
    may_be_managed_externally: true,
    spec_fields: || {
        json!({"controlPlaneEndpoint": {"type": "object", "description": "Where the API server is reached.", "properties": {
            "host": {"type": "string", "maxLength": 512, "description": "A name or an address, with no brackets."},
            "port": {"type": "integer", "format": "int32", "minimum": 0, "maximum": 65535},
        }}})
    },
    status_fields: || {
        provisioning_fields(json!({"failureDomains": {
            "type": "array", "maxItems": 100, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
            "items": {"type": "object", "required": ["name"], "properties": {
                "name": {"type": "string", "minLength": 1, "maxLength": 256},
                "controlPlane": {"type": "boolean"},
                "attributes": {"type": "object", "additionalProperties": {"type": "string"}},
            }},
        }}))
    },
    columns: &[("Endpoint", ".spec.controlPlaneEndpoint.host")],
    ..RESOURCE
};

pub static MACHINE: Role = Role {
    kind_ending: "Machine",
    owners: &["Machine"],
    is_immutable: true,
    spec_fields: || {
        json!({"providerID": {
            "type": "string", "minLength": 1, "maxLength": 512, "description": "Links the Machine to its Node. The provider writes it.",
        }})
    },
    status_fields: || {
        provisioning_fields(json!({
            "failureDomain": {"type": "string"},
            "addresses": {"type": "array", "maxItems": 128, "items": {"type": "object", "required": ["type", "address"], "properties": {
                "type": {"type": "string"},
                "address": {"type": "string", "minLength": 1, "maxLength": 256},
            }}},
        }))
    },
    columns: &[("ProviderID", ".spec.providerID")],
    blocked: |owners| {
        let no_data = || Outcome::waiting("WaitingForBootstrapData", "the Machine has no bootstrap data yet");
        awaits_infrastructure(owners).or_else(|| owners.bootstrap_secret().is_none().then(no_data))
    },
    ..RESOURCE
};

/// One that has no Machines.
pub static CONTROL_PLANE: Role = Role {
    group: "controlplane.cluster.x-k8s.io",
    kind_ending: "ControlPlane",
    owners: &["Cluster"],
    spec_fields: || {
        let mut fields = (CLUSTER.spec_fields)();
        fields["version"] = json!({"type": "string", "maxLength": 256, "pattern": r"^v[0-9]+\.[0-9]+\.[0-9]+", "description": "Of Kubernetes, such as v1.34.3."});
        fields
    },
    status_fields: || {
        json!({
            "initialization": {"type": "object", "properties": {"controlPlaneInitialized": {"type": "boolean"}}},
            "externalManagedControlPlane": {"type": "boolean"},
            "version": {"type": "string", "description": "The lowest that runs."},
            "versions": {"type": "array", "items": {"type": "object", "properties": {"version": {"type": "string"}, "replicas": {"type": "integer"}}}},
        })
    },
    columns: &[("Version", ".status.version"), ("Endpoint", ".spec.controlPlaneEndpoint.host")],
    blocked: awaits_infrastructure,
    ..RESOURCE
};

pub static CONTROL_PLANE_WITH_MACHINES: Role = Role {
    work: Work::Machines,
    spec_fields: || {
        let mut fields = (CONTROL_PLANE.spec_fields)();
        json_patch::merge(&mut fields, &super::machines::spec_fields());
        fields
    },
    status_fields: || {
        let mut fields = (CONTROL_PLANE.status_fields)();
        fields["selector"] = json!({"type": "string"});
        for counter in ["replicas", "readyReplicas", "availableReplicas", "upToDateReplicas"] {
            fields[counter] = json!({"type": "integer", "format": "int32"});
        }
        fields
    },
    columns: &[
        ("Desired", ".spec.replicas"),
        ("Available", ".status.availableReplicas"),
        ("Version", ".status.version"),
    ],
    ..CONTROL_PLANE
};

pub static BOOTSTRAP_CONFIG: Role = Role {
    group: "bootstrap.cluster.x-k8s.io",
    kind_ending: "Config",
    owners: &["Machine", "MachinePool"],
    status_fields: || {
        json!({
            "initialization": {"type": "object", "properties": {"dataSecretCreated": {"type": "boolean"}}},
            "dataSecretName": {"type": "string"},
        })
    },
    blocked: awaits_infrastructure,
    ..RESOURCE
};

fn awaits_infrastructure(owners: &Owners) -> Option<Outcome> {
    let is_provisioned = owners.cluster.as_ref()?.initialization.infrastructure_provisioned;
    (!is_provisioned).then(|| {
        Outcome::waiting("WaitingForClusterInfrastructure", "the Cluster's infrastructure is not yet provisioned")
    })
}

/// The host serves this role itself, with members of a machine kind.
pub static POOL: Role = Role {
    owners: &["MachinePool"],
    work: Work::Pool,
    spec_fields: || json!({"providerIDList": {"type": "array", "items": {"type": "string"}, "description": "Its instances. The provider writes it."}}),
    status_fields: || {
        provisioning_fields(
            json!({"replicas": {"type": "integer", "format": "int32"}, "infrastructureMachineKind": {"type": "string"}}),
        )
    },
    columns: &[("Replicas", ".status.replicas")],
    blocked: MACHINE.blocked,
    ..RESOURCE
};

pub static MACHINE_TEMPLATE: Role = Role {
    has_finalizer: false,
    status_fields: || {
        json!({
            "capacity": {"type": "object", "description": "What a Node offers, for scaling from zero.", "additionalProperties": {"x-kubernetes-int-or-string": true}},
            "nodeInfo": {"type": "object", "properties": {"architecture": {"type": "string"}, "operatingSystem": {"type": "string"}}},
        })
    },
    ..RESOURCE
};

fn provisioning_fields(mut fields: Value) -> Value {
    fields["initialization"] = json!({"type": "object", "properties": {"provisioned": {"type": "boolean"}}});
    fields["ready"] = json!({"type": "boolean", "description": "The same as initialization.provisioned."});
    fields
}

/// The contract's own spec fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub control_plane_endpoint: Endpoint,
    pub version: Option<String>,
    #[serde(rename = "providerID")]
    pub provider_id: Option<String>,
    #[serde(rename = "providerIDList")]
    pub provider_ids: Vec<String>,
}

/// What to write for something that is provisioned.
pub struct Fields {
    /// A patch, if the spec must change.
    pub spec: Option<Value>,
    pub status: Value,
}

impl Role {
    pub fn of(role: interface::Role) -> &'static Self {
        match role {
            interface::Role::Cluster => &CLUSTER,
            interface::Role::Machine => &MACHINE,
            interface::Role::BootstrapConfig => &BOOTSTRAP_CONFIG,
            interface::Role::ControlPlane => &CONTROL_PLANE,
            interface::Role::ControlPlaneWithMachines => &CONTROL_PLANE_WITH_MACHINES,
            interface::Role::Resource => &RESOURCE,
        }
    }

    pub fn is_control_plane(&self) -> bool {
        self.group == CONTROL_PLANE.group
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// Fails with the outcome to report if the object cannot count as provisioned after all.
    pub fn fields(&self, provisioned: &Provisioned, object: &Object, owners: &Owners) -> Result<Fields, Outcome> {
        let refuse = |reason, message: String| Err(Outcome::Failed(Failure::lasting(reason, message)));
        let spec: Spec = object.spec_as();
        let mut status = json!({"initialization": {"provisioned": true}, "ready": true});
        let patch = match provisioned {
            Provisioned::Cluster(cluster) if self.is(&CLUSTER) => {
                let domains = cluster.failure_domains.iter().map(|domain| {
                    let attributes: BTreeMap<_, _> = domain.attributes.iter().cloned().collect();
                    json!({"name": domain.name, "controlPlane": domain.control_plane, "attributes": (!attributes.is_empty()).then_some(attributes)})
                });
                status["failureDomains"] = list_or_null(domains);
                let of_cluster =
                    owners.cluster.as_ref().and_then(|cluster| cluster.spec.control_plane_endpoint.valid());
                match (&cluster.endpoint, spec.control_plane_endpoint.valid()) {
                    // Core copies the endpoint only once, so a later one would never arrive.
                    (_, Some(_)) | (EndpointSource::ControlPlane, None) => None,
                    (EndpointSource::Provided(made), None) => {
                        Some(json!({"controlPlaneEndpoint": {"host": made.host, "port": made.port}}))
                    }
                    (EndpointSource::User, None) if of_cluster.is_some() => None,
                    (EndpointSource::User, None) => {
                        let remedy = "set host and port in spec.controlPlaneEndpoint, here or in the Cluster";
                        return Err(Outcome::waiting("WaitingForEndpoint", remedy));
                    }
                }
            }
            Provisioned::Machine(instance) if self.is(&MACHINE) => {
                let addresses = instance
                    .addresses
                    .iter()
                    .map(|address| json!({"type": address_type(address.kind), "address": address.value}));
                status["addresses"] = list_or_null(addresses);
                status["failureDomain"] = json!(instance.failure_domain);
                match spec.provider_id {
                    None => Some(json!({"providerID": instance.provider_id})),
                    Some(written) if written == instance.provider_id => None,
                    Some(written) => {
                        let message = format!(
                            "spec.providerID is {written}, and the plugin reports {}: replace the Machine",
                            instance.provider_id
                        );
                        return refuse("ProviderIDChanged", message);
                    }
                }
            }
            Provisioned::BootstrapConfig(_) if self.is(&BOOTSTRAP_CONFIG) => {
                status = json!({"initialization": {"dataSecretCreated": true}, "dataSecretName": object.id.name()});
                None
            }
            Provisioned::ControlPlane(running) if self.is_control_plane() => {
                let mut versions: Vec<&String> = running.versions.iter().collect();
                versions.sort_by_cached_key(|it| crate::text::version_key(it));
                let counted = versions
                    .chunk_by(|one, other| one == other)
                    .map(|same| json!({"version": same[0], "replicas": same.len()}));
                status = json!({
                    "initialization": {"controlPlaneInitialized": true},
                    "externalManagedControlPlane": self.work != Work::Machines,
                    "version": versions.first(),
                    "versions": counted.collect::<Value>(),
                });
                let endpoint =
                    json!({"controlPlaneEndpoint": {"host": running.endpoint.host, "port": running.endpoint.port}});
                spec.control_plane_endpoint.valid().is_none().then_some(endpoint)
            }
            Provisioned::MachineTemplate(capacity) if self.is(&MACHINE_TEMPLATE) => {
                status = json!({
                    "capacity": capacity.resources.iter().cloned().collect::<BTreeMap<_, _>>(),
                    "nodeInfo": {"architecture": capacity.architecture, "operatingSystem": capacity.operating_system},
                });
                None
            }
            _ => {
                return refuse(
                    "InvalidReport",
                    "the plugin's result is for another role, which is for its author to mend".into(),
                );
            }
        };
        Ok(Fields { spec: patch, status })
    }
}

fn list_or_null(items: impl ExactSizeIterator<Item = Value>) -> Value {
    if items.len() == 0 { Value::Null } else { items.collect() }
}

const ADDRESS_TYPES: [(AddressKind, &str); 5] = [
    (AddressKind::Hostname, "Hostname"),
    (AddressKind::InternalIp, "InternalIP"),
    (AddressKind::ExternalIp, "ExternalIP"),
    (AddressKind::InternalDns, "InternalDNS"),
    (AddressKind::ExternalDns, "ExternalDNS"),
];

pub fn address_type(kind: AddressKind) -> &'static str {
    ADDRESS_TYPES.iter().find(|it| it.0 == kind).expect("all are listed").1
}

pub fn address_kind(name: &str) -> Option<AddressKind> {
    ADDRESS_TYPES.iter().find(|it| it.1 == name).map(|it| it.0)
}
