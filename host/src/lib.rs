//! One operator that implements the Cluster API provider contracts, and runs each provider as a
//! sandboxed WebAssembly component. Each module imports only those listed after it:
//!
//! | Module | Job |
//! |---|---|
//! | [`cli`] | the commands |
//! | [`server`] | HTTPS: probes, metrics, and the in-place hooks |
//! | [`authoring`] | new plugins, their builds, and the changes between versions |
//! | [`conformance`] | the kit that tests a plugin with no cluster |
//! | [`registry`] | ConfigMap, to compiled plugin, to CRDs, to running controllers |
//! | [`contract`] | the Cluster API rules |
//! | [`capability`] | what a plugin can do, and the policy that guards it |
//! | [`cloud_config`] | bootstrap data to a shell program |
//! | [`preparation`] | a fresh host to one that kubeadm can run on, as a shell program |
//! | [`lease`] | which replica acts |
//! | [`metrics`] | what is counted |
//! | [`sandbox`] | compile, instantiate, limit, call |
//! | [`api`] | Kubernetes requests, watches and caches |
//! | [`child`] | child processes, for work that must be capped |
//! | [`interface`] | the bindings of `wit/` |
//! | `heap` | the allocator's settings |
//! | `text` | decoding, YAML, names and digests |

pub mod api;
pub mod authoring;
pub mod capability;
pub mod child;
pub mod cli;
pub mod cloud_config;
pub mod conformance;
pub mod contract;
mod heap;
pub mod interface;
pub mod lease;
pub mod metrics;
pub mod preparation;
pub mod registry;
pub mod sandbox;
pub mod server;
mod text;
