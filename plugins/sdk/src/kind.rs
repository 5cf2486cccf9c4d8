//! The one trait that an author implements.

use crate::{Capacity, Object, Result, Role, exported};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};

/// A Kubernetes kind, implemented on the struct of its spec. Doc comments reach `kubectl explain`.
///
/// Any call can be cut short at any point and made again, so each must be idempotent.
pub trait Kind: DeserializeOwned + JsonSchema {
    /// Such as `LXDMachine`. A cluster kind's name ends in `Cluster`, and a machine kind's in `Machine`.
    const NAME: &str;
    /// The API version, without the group.
    const VERSION: &str = "v1alpha1";
    /// Given for a machine kind that can tell from a template what its Nodes would offer.
    const CAPACITY: Option<fn(&Self) -> Result<Capacity>> = None;

    /// [`Cluster`](crate::Cluster), [`Machine`](crate::Machine), [`ControlPlane`](crate::ControlPlane) or [`Resource`](crate::Resource).
    type Role: Role;
    /// The plugin's own status fields, or `()`. Status can be wiped at any time.
    type Status: Default + Serialize + DeserializeOwned + JsonSchema;
    /// What the plugin must remember between calls, or `()`. See [`Object::commit`].
    type State: Serialize + DeserializeOwned;

    /// Adds columns, short names and rules to the CRD.
    fn describe(_kind: &mut Description) {}

    /// Brings the backend in line with the spec.
    fn reconcile(this: &mut Object<Self>, facts: &Self::Role) -> Result<<Self::Role as Role>::Provisioned>;

    /// Removes what `reconcile` made, however far that got. The facts may be gone already.
    fn delete(_this: &mut Object<Self>, _facts: Option<&Self::Role>) -> Result {
        Ok(())
    }
}

/// What a kind's CRD holds beside its schemas.
pub struct Description(exported::Kind);

impl Description {
    /// A name for `kubectl get`.
    pub fn short_name(&mut self, name: &str) -> &mut Self {
        self.0.short_names.push(name.into());
        self
    }

    /// A column of `kubectl get`.
    pub fn column(&mut self, name: &str, json_path: &str) -> &mut Self {
        self.push_column(name, json_path, false)
    }

    /// A column of `kubectl get -o wide`.
    pub fn wide_column(&mut self, name: &str, json_path: &str) -> &mut Self {
        self.push_column(name, json_path, true)
    }

    fn push_column(&mut self, name: &str, json_path: &str, wide: bool) -> &mut Self {
        self.0.columns.push(exported::Column {
            name: name.into(),
            json_path: json_path.into(),
            type_: "string".into(),
            wide,
        });
        self
    }

    /// A CEL rule over the whole object.
    pub fn validation(&mut self, rule: &str, message: &str) -> &mut Self {
        self.0.validations.push(exported::Validation { rule: rule.into(), message: message.into() });
        self
    }

    /// A cluster's spec field that cannot change once it is provisioned, such as where it lies.
    pub fn fixed_once_provisioned(&mut self, field: &str) -> &mut Self {
        let (new, old) = (format!("self.spec.{field}"), format!("oldSelf.spec.{field}"));
        let rule = format!(
            "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has({new}) ? has({old}) && {new} == {old} : !has({old}))"
        );
        self.validation(&rule, &format!("{field} cannot change once the cluster is provisioned"))
    }

    /// A machine's spec field that `reconcile` can change in place. The others are immutable.
    pub fn mutable(&mut self, field: &str) -> &mut Self {
        self.0.mutable_fields.push(field.into());
        self
    }

    /// This machine or bootstrap kind takes a new Kubernetes version in place, while its status has `version`.
    pub fn upgrades_in_place(&mut self) -> &mut Self {
        self.mutable("machine.version")
    }

    /// Has the host serve a pool of this machine kind too, such as `LXDMachinePool`, for MachinePools.
    pub fn pooled(&mut self) -> &mut Self {
        self.0.pooled = true;
        self
    }

    /// Adds `spec.addressesFromPools` to this machine kind. The host claims them from an IPAM provider, and
    /// passes them as [`Machine::allotted_addresses`](crate::Machine::allotted_addresses).
    pub fn takes_addresses(&mut self) -> &mut Self {
        self.0.takes_addresses = true;
        self
    }

    /// The form of a machine's provider ID, from `{namespace}`, `{cluster}` and `{name}`. It saves an API write.
    pub fn provider_id(&mut self, pattern: &str) -> &mut Self {
        self.0.provider_id_pattern = Some(pattern.into());
        self
    }
}

pub(crate) fn describe<K: Kind>() -> exported::Kind {
    let mut description = Description(exported::Kind {
        name: K::NAME.into(),
        version: K::VERSION.into(),
        role: K::Role::ROLE,
        spec_schema: schema::<K>(),
        status_schema: schema::<K::Status>(),
        short_names: Vec::new(),
        columns: Vec::new(),
        validations: Vec::new(),
        mutable_fields: Vec::new(),
        provider_id_pattern: None,
        pooled: false,
        takes_addresses: false,
        reports_capacity: K::CAPACITY.is_some(),
    });
    K::describe(&mut description);
    description.0
}

fn schema<T: JsonSchema>() -> String {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().as_value().to_string()
}
