//! The part of a pass that gathers the facts and calls the plugin.

use super::addresses;
use super::pass::{Pass, poll_delay};
use super::role::{self, Spec};
use super::status;
use crate::api::keys;
use crate::capability::{Session, Topic};
use crate::interface::contract::{AllottedAddress, ControlPlane, Facts, Machine};
use crate::interface::log::Level;
use crate::interface::{Outcome, Report, Request};
use crate::sandbox::Verb;
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;
use std::hash::{BuildHasher, RandomState};

impl Pass<'_> {
    fn facts(&self, session: &Session, members: Vec<Machine>) -> Facts {
        let spec: Spec = session.object.spec_as();
        let context = &self.shared.context;
        let cluster = self.owners.cluster.as_ref().map(|cluster| {
            let mut facts = cluster.facts();
            facts.endpoint = facts.endpoint.or(spec.control_plane_endpoint.valid());
            if !self.served.role.is(&role::CLUSTER)
                && let Some(key) = cluster.spec.infrastructure_ref.key_in(context, &cluster.id)
            {
                session.follow(Topic::Object(key.clone()));
                facts.infrastructure =
                    context.collections[key.kind].cache.get(&key.id).map(|object| object.for_plugin());
            }
            facts
        });
        let machine = self.owners.machine.as_ref().map(|machine| {
            let mut facts = machine.facts();
            if let Some(pool) = &self.owners.pool {
                facts.version = pool.spec.template.spec.version.clone();
                facts.failure_domain = session.object.annotation(keys::FAILURE_DOMAIN).map(Into::into);
            }
            // An ID that was written from a pattern says nothing of the backend.
            if self.served.provider_id_pattern.is_none() || status::is_provisioned(&self.previous) {
                facts.provider_id = facts.provider_id.or(spec.provider_id);
            }
            facts
        });
        let control_plane =
            self.served.role.is_control_plane().then_some(ControlPlane { version: spec.version, members });
        Facts { cluster, machine, control_plane }
    }

    /// Fails with what to report in place of a call.
    async fn allotted_addresses(&self, verb: Verb, session: &Session) -> Result<Vec<AllottedAddress>, Report> {
        let (true, Verb::Reconcile, Some(cluster)) = (self.served.takes_addresses, verb, &session.cluster) else {
            return Ok(Vec::new());
        };
        let claimed = addresses::claim(&self.shared.host.client, &self.served.resource, &session.object, cluster).await;
        claimed.map_err(Outcome::Failed)?.ok_or_else(|| {
            let waiting = Outcome::waiting(
                "WaitingForAddress",
                "its IPAddressClaims have no address yet: check the pools and their provider",
            );
            Report { recheck_seconds: Some(poll_delay(&session.object).as_secs() as u32), ..waiting.into() }
        })
    }

    pub(super) async fn call(&self, verb: Verb, session: Session, members: Vec<Machine>) -> (Session, Report) {
        let mut facts = self.facts(&session, members);
        match (self.allotted_addresses(verb, &session).await, &mut facts.machine) {
            (Err(report), _) => return (session, report),
            (Ok(addresses), Some(machine)) => machine.allotted_addresses = addresses,
            (Ok(_), None) => {}
        }
        let mut object = session.object.for_plugin();
        let template = self.served.role.is(&role::MACHINE_TEMPLATE);
        if template {
            object.spec =
                session.object.spec_as::<Value>()["template"].get("spec").map_or("{}".into(), Value::to_string);
        }
        let request = Request {
            kind: self.served.plugins_kind.clone(),
            template,
            object,
            facts,
            settings: self.shared.settings.clone(),
            now: Timestamp::now().as_second() as u64,
            deleting_since: session.object.deleted.map(|time| time as u64),
            random: RandomState::new().hash_one(()),
        };
        let ended = self.shared.caller.call(verb, request, session).await;
        self.metrics.note_call(ended.cpu_time, ended.memory);
        let mut session = ended.capabilities;
        session.end_call();
        for (level, line) in ended.log {
            let line = session.redactor.text(&line);
            match level {
                Level::Debug => tracing::debug!(?line),
                Level::Info => tracing::info!(?line),
                Level::Warn => tracing::warn!(?line),
                Level::Error => tracing::error!(?line),
            }
        }
        let report =
            session.within_call_limit().and(ended.result).unwrap_or_else(|failure| Outcome::Failed(failure).into());
        (session, report)
    }
}
