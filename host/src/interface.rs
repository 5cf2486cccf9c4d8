//! The generated bindings of `wit/`, and the types that they carry.

mod bindings {
    wasmtime::component::bindgen!({
        path: "kit/wit",
        world: "plugin",
        imports: { default: async },
        exports: { default: async },
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

/// The one export that a plugin may lack.
pub mod importer {
    #[derive(wasmtime::component::ComponentType, wasmtime::component::Lift)]
    #[component(record)]
    pub struct Imported {
        pub manifests: Vec<String>,
        #[component(name = "left-out")]
        pub left_out: Vec<String>,
    }
}

pub use bindings::capw::provider::types::{Failure, Pairs};
pub use bindings::capw::provider::{bootstrap, contract, formats, http, kube, log, objects, secrets, ssh, types};
pub use bindings::exports::capw::provider::provider::{
    Column, Condition, Description, Kind, Outcome, Report, Request, Role, Setting, Validation, Wait,
};
pub use bindings::{Plugin, PluginPre};

/// The version of `wit/` that this host serves.
pub const VERSION: &str = "0.1.0";

/// All that a plugin can ask of the host, apart from its log.
pub trait Capabilities:
    objects::Host + secrets::Host + bootstrap::Host + kube::Host + ssh::Host + http::Host + Send + 'static
{
}

impl<T: objects::Host + secrets::Host + bootstrap::Host + kube::Host + ssh::Host + http::Host + Send + 'static>
    Capabilities for T
{
}

impl Failure {
    /// One that may pass by itself.
    pub fn passing(reason: &str, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into(), retry: true }
    }

    /// One that lasts until someone edits something.
    pub fn lasting(reason: &str, message: impl Into<String>) -> Self {
        Self { retry: false, ..Self::passing(reason, message) }
    }
}

impl Outcome {
    pub fn waiting(reason: &str, message: impl Into<String>) -> Self {
        Self::Waiting(Wait { reason: reason.into(), message: message.into() })
    }
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, provisioned: None, status: None, conditions: Vec::new(), recheck_seconds: None }
    }
}

pub fn lookup<'a>(pairs: &'a Pairs, key: &str) -> Option<&'a str> {
    pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
}
