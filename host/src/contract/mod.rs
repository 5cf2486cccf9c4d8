//! The Cluster API provider contract (v1beta2), once for all plugins.
//!
//! ```text
//! watch event -> queue -> lifecycle (owner? paused? deleting?) -> role gathers the facts
//!   -> plugin call -> role maps the report to spec and status -> write what changed
//! ```

mod addresses;
mod call;
mod capi;
mod controller;
mod crd;
mod events;
mod in_place;
mod lifecycle;
mod machines;
mod members;
mod node;
mod pass;
mod pool;
mod queue;
mod role;
mod rollout;
mod schema;
mod status;
mod stepper;

pub use capi::Capi;
pub use controller::{Caller, Controller, Host, Plugin};
pub use crd::{Served, served_kinds};
pub use in_place::answer_hook;
pub use schema::lost_fields;
pub use status::{condition_json, conditions_schema};
pub use stepper::Stepper;
