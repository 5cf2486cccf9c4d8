//! What to do with an object, decided with no I/O. It is the same for every role.

use super::capi::Owners;
use super::role::Role;
use crate::api::{Object, keys};
use crate::interface::Outcome;

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Not ours, or not yet. Nothing is written.
    Ignore,
    /// Only the Paused condition is written.
    Pause,
    /// Ours, but Cluster API has yet to supply something.
    Block(Outcome),
    Reconcile,
    Delete,
    /// Deleted before there could be anything to remove.
    Release,
}

pub fn decide(role: &Role, object: &Object, owners: &Owners) -> Step {
    let has = |annotation| object.annotation(annotation).is_some();
    let deleting = object.deleted.is_some();
    let owner = role.owners.iter().find(|kind| object.owner_name(kind).is_some());
    let has_owner_reference = owner.is_some() || role.owners.is_empty();
    let is_owned = match owner.copied() {
        Some("Machine") => owners.machine.is_some() && owners.cluster.is_some(),
        Some("MachinePool") => owners.pool.is_some() && owners.cluster.is_some(),
        Some(_) => owners.cluster.is_some(),
        None => has_owner_reference,
    };

    if has(keys::DELETE_FOR_MOVE) || role.may_be_managed_externally && has(keys::MANAGED_BY) {
        Step::Ignore
    } else if if deleting { !object.has_finalizer() } else { !is_owned } {
        // Until a Machine owns its object, a write would race with core's own.
        Step::Ignore
    } else if has(keys::PAUSED) || owners.cluster.as_ref().is_some_and(|cluster| cluster.spec.paused) {
        Step::Pause
    } else if !deleting {
        (role.blocked)(owners).map_or(Step::Reconcile, Step::Block)
    } else if has_owner_reference || has(keys::STATE) || object.status.is_some() {
        // Owner references can be stripped from an object that has made something.
        Step::Delete
    } else {
        Step::Release
    }
}
