//! Write a Cluster API provider as a capw plugin.
//!
//! A kind is the struct of its spec, with one [`Kind`] implementation; [`plugin!`] exports the kinds.
//! The host does the rest of the contract: CRDs, templates, finalizers, pausing, conditions and Events.
//!
//! ```
//! use capw_sdk::{Instance, Kind, Machine, Object, Result};
//!
//! /// A machine that needs no backend.
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct DemoMachine {}
//!
//! impl Kind for DemoMachine {
//!     const NAME: &str = "DemoMachine";
//!     type Role = Machine;
//!     type Status = ();
//!     type State = ();
//!
//!     fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
//!         Ok(Instance::new(format!("demo://{}/{}", this.namespace, machine.name)))
//!     }
//! }
//!
//! capw_sdk::plugin! { name: "demo", capabilities: [], kinds: [DemoMachine] }
//! ```
#![deny(missing_docs)]

pub mod bootstrap;
mod call;
pub mod formats;
pub mod http;
pub mod import;
pub mod inventory;
pub mod jobs;
pub mod json;
mod kind;
pub mod kube;
pub mod members;
mod object;
pub mod preparation;
mod role;
pub mod run;
pub mod secret;
mod selector;
pub mod ssh;
mod stop;

#[doc(hidden)]
pub mod export;

#[doc(hidden)]
#[allow(unsafe_code, missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "plugin",
        pub_export_macro: true,
        export_macro_name: "export_bindings",
        default_bindings_module: "capw_sdk::bindings",
    });
}

use bindings::capw::provider as host;
use bindings::exports::capw::provider::provider as exported;

pub use call::{Level, condition, deleting_for, lock, log, now, random, recheck_after, seconds, setting};
pub use host::contract::{
    Address, AddressKind, AllottedAddress, Capacity, ClusterInfrastructure, Endpoint, EndpointSource, FailureDomain,
};
pub use kind::{Description, Kind};
pub use object::{Object, backend_name};
pub use role::{Cluster, ControlPlane, Instance, Machine, Resource, Role, Running};
pub use selector::Selector;
pub use stop::{Result, Stop};

/// Exports a plugin. Its version is the crate's.
///
/// `capabilities` are what it asks the operator for, such as `"ssh"`. The optional `settings` are
/// `"name" = "default" => "description"`, and [`setting`] reads them.
#[macro_export]
macro_rules! plugin {
    (
        name: $name:literal,
        capabilities: [$($capability:literal),* $(,)?],
        $(settings: [$($setting:literal $(= $default:literal)? => $about:literal),* $(,)?],)?
        kinds: [$($kind:ty),+ $(,)?] $(,)?
    ) => {
        #[doc(hidden)]
        pub struct CapwPlugin;

        impl $crate::export::Plugin for CapwPlugin {
            const NAME: &str = $name;
            const VERSION: &str = env!("CARGO_PKG_VERSION");
            const CAPABILITIES: &[&str] = &[$($capability),*];
            const SETTINGS: &[(&str, &[&str], &str)] = &[$($(($setting, &[$($default)?], $about)),*)?];
            const KINDS: &[$crate::export::Entry] = &[$($crate::export::Entry::of::<$kind>()),+];
        }

        #[cfg(target_arch = "wasm32")]
        $crate::bindings::export_bindings!(CapwPlugin with_types_in $crate::bindings);
    };
}
