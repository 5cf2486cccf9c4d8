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
pub use bindings::capw::provider::{
    bootstrap, children, contract, formats, http, jobs, kube, log, members, objects, preparation, secrets, ssh, types,
};
pub use bindings::exports::capw::provider::provider::{
    Column, Condition, Description, Kind, Outcome, Report, Request, Role, Setting, Validation, Wait,
};
pub use bindings::{Plugin, PluginPre};

/// The version of `wit/` that this host serves.
pub const VERSION: &str = "0.1.0";

/// Gives a macro each interface that is a capability, with its functions. `backend` says that only a backend can answer.
macro_rules! each_capability {
    ($apply:ident) => {
        $apply! {
            objects, backend: false {
                commit(state: Option<String>) -> ();
                get(kind: String, name: String) -> Option<types::Object>;
                list(kind: String, selector: String) -> Vec<types::Object>;
                sample(kind: String, selector: String, limit: u32) -> Vec<types::Object>;
                swap_state(kind: String, name: String, version: String, state: Option<String>) -> bool;
                lock(name: String) -> ();
            }
            children, backend: false {
                apply(kind: String, name: String, labels: Pairs, spec: String, revision: String) -> ();
                remove(kind: String, name: String) -> ();
            }
            members, backend: false {
                report(members: Vec<members::Member>) -> ();
                store_kubeconfig(kubeconfig: String) -> ();
            }
            secrets, backend: true {
                describe(name: String) -> Pairs;
                read(name: String, key: String) -> Vec<u8>;
                cluster_key() -> (String, String);
            }
            bootstrap, backend: true {
                data() -> contract::BootstrapData;
                program(metadata: bootstrap::Metadata) -> String;
                authority() -> (String, String);
                log_end(log: String) -> String;
            }
            preparation, backend: true {
                program(plan: preparation::Plan) -> String;
                start(target: ssh::Target, key: String, plan: preparation::Plan) -> ssh::Run;
            }
            kube, backend: true {
                read(api_version: String, resource: String, name: Option<String>) -> Option<String>;
                workload(method: String, path: String, body: Option<String>) -> Option<String>;
            }
            ssh, backend: true {
                exec(target: ssh::Target, script: String, arguments: Vec<String>, stdin: Vec<u8>) -> ssh::Output;
                host_keys(target: ssh::Target) -> (String, Option<String>);
                upload(target: ssh::Target, path: String, mode: u32, content: Vec<u8>) -> ();
                upload_secret(target: ssh::Target, path: String, secret: String, key: String) -> ();
                certify_etcd(target: ssh::Target, folder: String, names: Vec<String>) -> ();
                start(target: ssh::Target, key: String, program: ssh::Program) -> ssh::Run;
                status(target: ssh::Target, key: String) -> ssh::Run;
                forget(target: ssh::Target, key: String) -> ();
            }
            http, backend: true {
                send(server: http::Server, request: http::Request) -> http::Response;
                open(server: http::Server, request: http::Request) -> (http::Response, u32);
                read(body: u32) -> Option<Vec<u8>>;
                follow(key: String, server: http::Server, request: http::Request) -> (http::Response, bool);
            }
            jobs, backend: true {
                start(key: String, job: jobs::Job) -> ssh::Run;
                status(key: String) -> ssh::Run;
                output(key: String) -> (String, String);
                forget(key: String) -> ();
            }
        }
    };
}
pub(crate) use each_capability;

macro_rules! capabilities {
    ($($interface:ident, backend: $backend:literal $functions:tt)*) => {
        /// All that a plugin can ask of the host, apart from its log and the formats.
        pub trait Capabilities: $($interface::Host +)* Send + 'static {}

        impl<T: $($interface::Host +)* Send + 'static> Capabilities for T {}
    };
}
each_capability!(capabilities);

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
