//! A plugin's description to its CRDs: the contract's fields and labels merged in, and the templates derived.

use super::addresses;
use super::role::{self, Role};
use super::schema::{Part, structural};
use super::status::conditions_schema;
use crate::api::{Resource, keys};
use crate::interface::{Description, Kind};
use crate::text::{is_camel_case, is_dns_label};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::HashSet;

const KINDS: usize = 16;
const SCHEMA_BYTES: usize = 256 << 10;
const CEL_KEYWORDS: &str = "true false null in as break const continue else for function if import let loop package namespace return var void while";

/// One kind as the API serves it.
#[derive(Clone)]
pub struct Served {
    pub resource: Resource,
    /// The plugin's name for it: a template's or a pool's is that of the kind that it makes.
    pub plugins_kind: String,
    pub(super) role: &'static Role,
    pub(super) is_reconciled: bool,
    pub(super) provider_id_pattern: Option<String>,
    pub(super) takes_addresses: bool,
    pub(super) reserved_status: Vec<String>,
}

/// Each kind with its CRD.
pub fn served_kinds(description: &Description) -> Result<Vec<(Served, Value)>> {
    let plugin = &description.name;
    ensure!(is_dns_label(plugin), "the plugin's name {plugin:?} is not up to 63 lower-case letters, digits and dashes");
    ensure!((1..=KINDS).contains(&description.kinds.len()), "a plugin has 1 to {KINDS} kinds");
    let mut kinds = Vec::new();
    for kind in &description.kinds {
        let context = || format!("kind {}", kind.name);
        let role = Role::of(kind.role);
        kinds.extend(with_template(plugin, kind, role).with_context(context)?);
        if kind.pooled && role.is(&role::MACHINE) {
            let pool = with_template(plugin, &pool_of(kind)?, &role::POOL).with_context(context)?;
            kinds.extend(
                pool.into_iter().map(|(served, crd)| (Served { plugins_kind: kind.name.clone(), ..served }, crd)),
            );
        }
    }
    let has = |role: &Role| kinds.iter().any(|(served, _)| served.role.is(role));
    ensure!(
        has(&role::BOOTSTRAP_CONFIG) || !has(&role::CONTROL_PLANE_WITH_MACHINES),
        "a control plane with Machines needs a bootstrap config kind in the same plugin"
    );
    let mut names = HashSet::new();
    for (served, _) in &kinds {
        ensure!(names.insert(served.resource.qualified()), "kind {} is described twice", served.resource.kind);
    }
    Ok(kinds)
}

fn own_spec(kind: &Kind) -> Result<Value> {
    let spec = structural(&kind.spec_schema, Part::Spec).context("the schema of its spec")?;
    add_fields(
        spec,
        if kind.takes_addresses { json!({addresses::FIELD: addresses::schema()}) } else { json!({}) },
        "spec",
    )
}

fn pool_of(machine: &Kind) -> Result<Kind> {
    let mut spec = json!({
        "type": "object",
        "description": format!("A pool of machines of kind {}, for a MachinePool.", machine.name),
        "properties": {},
    });
    add_field(&mut spec, "template", own_spec(machine)?);
    spec["properties"]["template"]["description"] = "Each member's spec. A change replaces them, one at a time.".into();
    Ok(Kind {
        name: format!("{}Pool", machine.name),
        spec_schema: spec.to_string(),
        status_schema: json!({"type": "object"}).to_string(),
        short_names: Vec::new(),
        columns: Vec::new(),
        validations: Vec::new(),
        takes_addresses: false,
        ..machine.clone()
    })
}

fn with_template(plugin: &str, kind: &Kind, role: &'static Role) -> Result<Vec<(Served, Value)>> {
    ensure!(
        is_camel_case(&kind.name) && kind.name.len() <= 48,
        "its name must be CamelCase, of up to 48 letters and digits"
    );
    ensure!(kind.name.ends_with(role.kind_ending), "its name must end in {}", role.kind_ending);
    ensure!(is_dns_label(&kind.version), "its version must be like v1alpha1");
    ensure!(
        kind.spec_schema.len() + kind.status_schema.len() <= SCHEMA_BYTES,
        "its schemas are over {} KiB",
        SCHEMA_BYTES >> 10
    );
    let own_spec = own_spec(kind)?;
    let own_status = structural(&kind.status_schema, Part::Status).context("the schema of its status")?;
    ensure!(
        role.work != role::Work::Machines
            || own_spec["properties"].get("configSpec").is_none_or(|it| it["type"] == "object"),
        "spec.configSpec must be an object: the spec of each Machine's bootstrap config"
    );
    // Core would copy it over the Machine's.
    ensure!(
        !role.is(&role::MACHINE) || own_spec["properties"].get("failureDomain").is_none(),
        "spec.failureDomain is reserved"
    );

    let mut spec = own_spec.clone();
    if role.is_immutable {
        freeze(&mut spec, &kind.mutable_fields);
    }
    let mut root = root_schema(
        add_fields(spec, (role.spec_fields)(), "spec")?,
        add_fields(own_status, status_fields(role), "status")?,
    );
    if !kind.validations.is_empty() {
        root["x-kubernetes-validations"] =
            kind.validations.iter().map(|it| json!({"rule": it.rule, "message": it.message})).collect();
    }
    let main = served(kind, &kind.name, role, true);
    let mut main_crd = crd(plugin, &main.resource, root, columns(kind, role));
    if !kind.short_names.is_empty() {
        main_crd["spec"]["names"]["shortNames"] = json!(kind.short_names);
    }
    if !kind.mutable_fields.is_empty() && role.owners.contains(&"Machine") {
        // Any replica can then answer the in-place hooks, for any plugin.
        main_crd["metadata"]["annotations"] = json!({keys::IN_PLACE: kind.mutable_fields.join(",")});
    }
    if role.work == role::Work::Machines {
        main_crd["spec"]["versions"][0]["subresources"]["scale"] = json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas", "labelSelectorPath": ".status.selector"});
    }
    if role.owners.is_empty() {
        // No Cluster owns it, so `clusterctl move` must be told to take it.
        main_crd["metadata"]["labels"]["clusterctl.cluster.x-k8s.io/move-hierarchy"] = "".into();
        return Ok(vec![(main, main_crd)]);
    }

    // Templates are left mutable: a CEL rule cannot tell ClusterClass's dry runs from real changes.
    let is_machine = role.is(&role::MACHINE);
    let template_role = if is_machine { &role::MACHINE_TEMPLATE } else { &role::RESOURCE };
    let mut template =
        served(kind, &format!("{}Template", kind.name), template_role, is_machine && kind.reports_capacity);
    template.resource.group = role.group.into();
    let strings = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let mut content = json!({"type": "object", "properties": {"metadata": {"type": "object", "properties": {"labels": strings, "annotations": strings}}}});
    add_field(&mut content, "spec", add_fields(own_spec, (role.spec_fields)(), "spec")?);
    let description = format!("A template for objects of kind {}.", kind.name);
    let spec = json!({"type": "object", "description": description, "required": ["template"], "properties": {"template": content}});
    let root = root_schema(spec, json!({"type": "object", "properties": status_fields(template_role)}));
    let template_crd = crd(plugin, &template.resource, root, Vec::new());
    Ok(vec![(main, main_crd), (template, template_crd)])
}

fn served(kind: &Kind, name: &str, role: &'static Role, is_reconciled: bool) -> Served {
    Served {
        resource: Resource::of_kind(&format!("{}/{}", role.group, kind.version), name),
        plugins_kind: kind.name.clone(),
        role,
        is_reconciled,
        provider_id_pattern: kind.provider_id_pattern.clone(),
        takes_addresses: kind.takes_addresses && role.is(&role::MACHINE),
        reserved_status: status_fields(role).as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect(),
    }
}

fn status_fields(role: &Role) -> Value {
    let mut fields = (role.status_fields)();
    fields["conditions"] = conditions_schema();
    fields
}

fn add_fields(mut schema: Value, contract: Value, part: &str) -> Result<Value> {
    for (name, field) in contract.as_object().into_iter().flatten() {
        ensure!(schema["properties"].get(name).is_none(), "{part}.{name} is the contract's, and the host adds it");
        schema["properties"][name] = field.clone();
    }
    Ok(schema)
}

fn freeze(spec: &mut Value, mutable: &[String]) {
    let mut rules = Vec::new();
    for (name, field) in spec["properties"].as_object().into_iter().flatten() {
        let is_plain =
            name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') && !name.contains("__");
        if is_plain && !mutable.contains(name) && is_visible_to_cel(field) {
            let it =
                if CEL_KEYWORDS.split(' ').any(|word| word == name) { format!("__{name}__") } else { name.clone() };
            rules.push(json!({
                "rule": format!("has(self.{it}) ? has(oldSelf.{it}) && self.{it} == oldSelf.{it} : !has(oldSelf.{it})"),
                "message": format!("{name} is immutable: change the template, so that the Machine is replaced"),
            }));
        }
    }
    rules.extend(spec["x-kubernetes-validations"].as_array().cloned().unwrap_or_default());
    if !rules.is_empty() {
        spec["x-kubernetes-validations"] = rules.into();
    }
}

/// CEL sees neither a field that has no type, nor a list or a map of such.
fn is_visible_to_cel(schema: &Value) -> bool {
    let is_typed = schema.get("type").or(schema.get("x-kubernetes-int-or-string")).is_some();
    is_typed && schema.get("items").or(schema.get("additionalProperties")).is_none_or(is_visible_to_cel)
}

/// A spec with no required field may be left out, and then gets its defaults all the same.
fn add_field(parent: &mut Value, name: &str, mut spec: Value) {
    if spec["required"].as_array().is_some_and(|names| !names.is_empty()) {
        parent["required"] = json!([name]);
    } else {
        spec["default"] = json!({});
    }
    parent["properties"][name] = spec;
}

fn root_schema(spec: Value, status: Value) -> Value {
    let text = json!({"type": "string"});
    let mut root = json!({"type": "object", "properties": {"apiVersion": text, "kind": text, "metadata": {"type": "object"}, "status": status}});
    if let Some(description) = spec.get("description") {
        root["description"] = description.clone();
    }
    add_field(&mut root, "spec", spec);
    root
}

fn column(name: &str, path: &str) -> Value {
    json!({"name": name, "type": "string", "jsonPath": path})
}

fn columns(kind: &Kind, role: &Role) -> Vec<Value> {
    let wide = |mut column: Value, is_wide: bool| {
        if is_wide {
            column["priority"] = 1.into();
        }
        column
    };
    let mut columns = Vec::from_iter(
        role.owners.first().map(|_| column("Cluster", r".metadata.labels['cluster\.x-k8s\.io/cluster-name']")),
    );
    columns.extend(
        kind.columns
            .iter()
            .map(|it| wide(json!({"name": it.name, "type": it.type_, "jsonPath": it.json_path}), it.wide)),
    );
    columns.extend(role.columns.iter().map(|(name, path)| column(name, path)));
    columns.push(column("Ready", r#".status.conditions[?(@.type=="Ready")].status"#));
    columns.push(wide(column("Reason", r#".status.conditions[?(@.type=="Ready")].reason"#), !role.owners.is_empty()));
    if role.is(&role::MACHINE) {
        columns.push(column("Machine", r#".metadata.ownerReferences[?(@.kind=="Machine")].name"#));
    }
    columns
}

fn crd(plugin: &str, resource: &Resource, schema: Value, mut columns: Vec<Value>) -> Value {
    columns.push(json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}));
    let kind = &resource.kind;
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": resource.qualified(), "labels": {
            keys::OWNER: plugin,
            "cluster.x-k8s.io/v1beta2": resource.version,
            "cluster.x-k8s.io/provider": "infrastructure-wasm",
            "clusterctl.cluster.x-k8s.io": "",
        }},
        "spec": {
            "group": resource.group,
            "scope": "Namespaced",
            "names": {"kind": kind, "listKind": format!("{kind}List"), "plural": resource.plural, "singular": kind.to_lowercase(), "categories": ["cluster-api"]},
            "versions": [{
                "name": resource.version, "served": true, "storage": true, "subresources": {"status": {}},
                "additionalPrinterColumns": columns, "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}
