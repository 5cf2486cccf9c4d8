//! One pass over one object: finalizer, the plugin's call, spec, then status.

use super::capi::Owners;
use super::controller::Shared;
use super::crd::Served;
use super::lifecycle::{Step, decide};
use super::queue::Next;
use super::role::{self, Spec, Work};
use super::status::{self, AVAILABLE, NODE_LINKED, PAUSED, READY, Update};
use super::{node, pool};
use crate::api::{self, Object, keys};
use crate::capability::{Key, Session};
use crate::interface::contract::Provisioned;
use crate::interface::{Condition, Failure, Outcome, Report};
use crate::metrics::OfKind;
use crate::sandbox::Verb;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use std::{sync::Arc, time::Duration};

const RESYNC: Duration = Duration::from_secs(600);
const WHILE_WAITING: Duration = Duration::from_secs(30);
const STATUS_BYTES: usize = 64 << 10;

/// Returns the object's version as of the pass's last write, and when to look again.
pub async fn run(shared: &Shared, key: Key, object: Arc<Object>) -> (u64, Next) {
    let served = &shared.kinds[key.kind];
    let owners = shared.host.capi.owners(&object);
    let step = decide(served.role, &object, &owners);
    if step == Step::Ignore || object.id.namespace() == shared.host.plugin_namespace {
        return (object.version, Next::Idle);
    }
    let pass = Pass { shared, served, metrics: &shared.metrics[key.kind], previous: object.status_as(), owners };
    let mut session = Session::new(shared.context.clone(), key, object);
    session.cluster = pass.owners.cluster.as_ref().map(|cluster| cluster.id.name().into());
    session.cluster_uid = pass.owners.cluster.as_ref().map(|cluster| cluster.uid.clone());
    session.bootstrap_secret = pass.owners.bootstrap_secret().cloned();

    let prepared = pass.keep_finalizer(&mut session, &step).await;
    let ended = match (prepared, step) {
        (Err(error), _) => Err(error),
        (Ok(()), Step::Ignore | Step::Release) => Ok(Next::Idle),
        (Ok(()), Step::Pause) => {
            let conditions = vec![status::condition(PAUSED, true, PAUSED, "")];
            pass.write_status(&mut session, Update { conditions, ..Update::default() }).await.map(|_| Next::Idle)
        }
        (Ok(()), Step::Block(outcome)) => {
            pass.write_status(&mut session, update_for(&outcome)).await.map(|_| Next::Idle)
        }
        (Ok(()), step @ (Step::Reconcile | Step::Delete)) => {
            let verb = if step == Step::Delete { Verb::Delete } else { Verb::Reconcile };
            let ended;
            (session, ended) = pass.work(verb, session).await;
            ended
        }
    };
    let next = ended.unwrap_or_else(|error| {
        if !session.stale {
            tracing::warn!("a write failed, and is retried: {}", session.redactor.text(&error.message));
        }
        Next::Retry(RESYNC)
    });
    (session.object.version, if session.not_before.is_zero() { next } else { Next::NotBefore(session.not_before) })
}

fn update_for(outcome: &Outcome) -> Update {
    Update {
        conditions: vec![status::ready(outcome), status::condition(PAUSED, false, status::NOT_PAUSED, "")],
        ..Update::default()
    }
}

/// The older the object, the less hurry.
pub fn poll_delay(object: &Object) -> Duration {
    Duration::from_secs(((Timestamp::now().as_second() - object.created) / 20).clamp(1, 60) as u64)
}

/// `latest` has the last word on each default delay.
fn next_after(outcome: &Outcome, latest: impl Fn(Duration) -> Duration) -> Next {
    match outcome {
        Outcome::Done => Next::Settled(latest(RESYNC)),
        Outcome::Waiting(_) => Next::After(latest(WHILE_WAITING)),
        Outcome::Failed(Failure { retry: true, .. }) => Next::Retry(latest(RESYNC)),
        Outcome::Failed(_) => Next::Failed(latest(RESYNC)),
    }
}

pub struct Pass<'a> {
    pub shared: &'a Shared,
    pub served: &'a Served,
    pub metrics: &'a OfKind,
    pub owners: Owners,
    /// The status that the pass began with.
    pub previous: Value,
}

impl Pass<'_> {
    async fn keep_finalizer(&self, session: &mut Session, step: &Step) -> Result<(), api::Error> {
        match step {
            Step::Release => release(session).await,
            Step::Block(_) | Step::Reconcile if self.served.role.has_finalizer && !session.object.has_finalizer() => {
                let finalizers: Vec<&str> =
                    session.object.finalizers.iter().map(|name| &**name).chain([keys::FINALIZER]).collect();
                let mut patch = json!({"metadata": {"finalizers": finalizers}});
                if let Some(id) =
                    self.patterned_provider_id().filter(|_| session.object.spec_as::<Spec>().provider_id.is_none())
                {
                    patch["spec"] = json!({"providerID": id});
                }
                session.patch(patch).await
            }
            _ => Ok(()),
        }
    }

    fn patterned_provider_id(&self) -> Option<String> {
        let machine = self.owners.machine.as_ref()?;
        let pattern = self.served.provider_id_pattern.as_ref()?;
        let id =
            pattern.replace("{namespace}", machine.id.namespace()).replace("{cluster}", &machine.spec.cluster_name);
        Some(id.replace("{name}", machine.id.name()))
    }

    async fn work(&self, verb: Verb, mut session: Session) -> (Session, Result<Next, api::Error>) {
        let (report, own) = match self.served.role.work {
            Work::Call => {
                let report;
                (session, report) = self.call(verb, session, Vec::new()).await;
                (report, Update::default())
            }
            Work::Pool => {
                let ended = Box::pin(self.serve_pool(&mut session, verb)).await;
                return (session, ended);
            }
            Work::Machines => {
                let (report, own);
                (session, report, own) = Box::pin(self.call_with_machines(verb, session)).await;
                (report, own)
            }
        };
        let ended = self.record(&mut session, verb, report, own).await;
        (session, ended)
    }

    async fn serve_pool(&self, session: &mut Session, verb: Verb) -> Result<Next, api::Error> {
        let (outcome, status) = match pool::converge(self.shared, self.served, &self.owners, session).await {
            Ok(converged) => converged,
            Err(error) if error.is_stale() => return Err(error),
            Err(error) => (Outcome::Failed(error.into()), json!({})),
        };
        if verb == Verb::Delete && outcome == Outcome::Done {
            return release(session).await.map(|()| Next::Idle);
        }
        self.write_and_announce(session, Update { contract_fields: Some(status), ..update_for(&outcome) }, &outcome)
            .await?;
        Ok(next_after(&outcome, |default| default))
    }

    /// `own` has the fields and conditions that the host adds to the plugin's report.
    async fn record(&self, session: &mut Session, verb: Verb, report: Report, own: Update) -> Result<Next, api::Error> {
        if session.stale {
            return Ok(Next::Retry(RESYNC));
        }
        if verb == Verb::Delete && report.outcome == Outcome::Done {
            release(session).await?;
            tracing::info!("deleted");
            return Ok(Next::Idle);
        }
        let recheck = report.recheck_seconds.map(|seconds| Duration::from_secs(seconds.clamp(1, 86_400).into()));
        let (outcome, relink) = match self.write_report(session, verb, report, own).await {
            // Only what a plugin reported can be invalid, and the object must still say what is wrong.
            Err(error) if error.is_invalid() => {
                let message = format!("the plugin's report is refused, which is for its author to mend: {error}");
                let outcome = Outcome::Failed(Failure::lasting("InvalidReport", message));
                self.write_and_announce(session, update_for(&outcome), &outcome).await?;
                (outcome, None)
            }
            written => written?,
        };
        Ok(next_after(&outcome, |default| recheck.unwrap_or(default).min(relink.unwrap_or(Duration::MAX))))
    }

    /// Returns the outcome as it was written, and how soon to look for the Node again.
    async fn write_report(
        &self,
        session: &mut Session,
        verb: Verb,
        report: Report,
        own: Update,
    ) -> Result<(Outcome, Option<Duration>), api::Error> {
        let Report { mut outcome, mut provisioned, status, conditions, .. } = report;
        let invalid = |message: &str| api::Error { code: 422, message: message.into() };
        let plugin_fields = match status {
            Some(text) if text.len() > STATUS_BYTES => return Err(invalid("its status is over 64 KiB")),
            Some(text) => serde_json::from_str(&text).map_err(|_| invalid("its status is not a JSON object"))?,
            None => None,
        };

        if let Some(made) = provisioned.as_ref().filter(|_| verb == Verb::Reconcile)
            && let Err(failure) = self.keep_secrets(session, made).await
        {
            (outcome, provisioned) = (Outcome::Failed(failure), None);
        }

        let mut contract_fields = None;
        match provisioned
            .as_ref()
            .filter(|_| verb == Verb::Reconcile)
            .map(|made| self.served.role.fields(made, &session.object, &self.owners))
        {
            Some(Ok(fields)) => {
                // Core delays a Machine that it sees provisioned without its provider ID.
                if let Some(spec) = fields.spec {
                    session.patch(json!({"spec": spec})).await?;
                }
                contract_fields = Some(fields.status);
            }
            Some(Err(refusal)) => outcome = refusal,
            None if outcome == Outcome::Done && !self.served.role.is(&role::RESOURCE) => {
                return Err(invalid("it is done with no result"));
            }
            None => {}
        }

        let is_unknown = verb == Verb::Reconcile
            && provisioned.is_none()
            && status::is_provisioned(&self.previous)
            && matches!(outcome, Outcome::Failed(Failure { retry: true, .. }));
        let plugin_conditions = Some(conditions);
        let mut update =
            Update { plugin_fields, plugin_conditions, contract_fields, is_unknown, ..update_for(&outcome) };
        if self.served.role.is_control_plane() {
            // It serves as soon as it is reported, while workers may still be joining.
            let available = match update.contract_fields {
                Some(_) => status::condition(AVAILABLE, true, AVAILABLE, ""),
                None => Condition { name: AVAILABLE.into(), ..status::ready(&outcome) },
            };
            update.conditions.push(available);
        }
        if let Some(fields) = &own.contract_fields {
            json_patch::merge(update.contract_fields.get_or_insert_default(), fields);
        }
        update.conditions.extend(own.conditions);
        let mut relink = None;
        if let (Some(Provisioned::Machine(instance)), Some(machine), true) =
            (&provisioned, &self.owners.machine, update.contract_fields.is_some())
            && !instance.cloud_controller
            && (self.may_have_node() || outcome == Outcome::Done && machine.is_control_plane())
            && api::condition(&self.previous, NODE_LINKED)["status"] != "True"
        {
            // A control plane that has booted is tried at once, which tells if its endpoint is out of reach.
            // The first report must not wait for a Node.
            relink = Some(poll_delay(&session.object));
            if status::is_provisioned(&self.previous) {
                let linked = Box::pin(node::link(session, instance, machine.id.name())).await;
                relink = relink.filter(|_| !linked.holds);
                update.conditions.push(linked);
            }
        }
        self.write_and_announce(session, update, &outcome).await?;
        Ok((outcome, relink))
    }

    /// The Secrets that must be there before a result counts.
    async fn keep_secrets(&self, session: &mut Session, made: &Provisioned) -> Result<(), Failure> {
        let role = self.served.role;
        match made {
            Provisioned::ControlPlane(it) if role.is(&role::CONTROL_PLANE) => {
                Box::pin(session.keep_kubeconfig(&it.endpoint)).await
            }
            Provisioned::ControlPlane(it) if role.is_control_plane() => {
                Box::pin(session.keep_given_kubeconfig(&it.endpoint)).await
            }
            Provisioned::BootstrapConfig(data) if role.is(&role::BOOTSTRAP_CONFIG) => {
                Box::pin(session.keep_bootstrap_data(data)).await
            }
            _ => Ok(()),
        }
    }

    /// Without a control plane provider, it is the first linked Node that initializes the Cluster.
    fn may_have_node(&self) -> bool {
        self.owners
            .cluster
            .as_ref()
            .is_some_and(|it| it.initialization.control_plane_initialized || it.spec.control_plane_ref.is_none())
    }

    async fn write_and_announce(
        &self,
        session: &mut Session,
        update: Update,
        outcome: &Outcome,
    ) -> Result<(), api::Error> {
        let Some(written) = self.write_status(session, update).await? else { return Ok(()) };
        for name in [READY, NODE_LINKED] {
            let condition = api::condition(&written, name);
            if condition["reason"] == api::condition(&self.previous, name)["reason"]
                || condition["reason"] == node::NOT_YET
            {
                continue;
            }
            let is_warning =
                if name == READY { matches!(outcome, Outcome::Failed(_)) } else { condition["status"] == "False" };
            let (reason, detail) = (condition["reason"].as_str(), condition["message"].as_str());
            if is_warning {
                tracing::warn!(reason, detail);
            } else {
                tracing::info!(reason, detail);
            }
            self.shared.events.announce(&self.served.resource, &session.object, condition, is_warning);
        }
        Ok(())
    }

    /// Returns the new status, if it differs from the old.
    async fn write_status(&self, session: &mut Session, update: Update) -> Result<Option<Value>, api::Error> {
        let status = update.apply(&self.previous, &session.object, &self.served.reserved_status, &session.redactor);
        if status == self.previous {
            return Ok(None);
        }
        session.replace_status(status.clone()).await?;
        Ok(Some(status))
    }
}

async fn release(session: &mut Session) -> Result<(), api::Error> {
    let others: Vec<_> = session.object.finalizers.iter().filter(|name| ***name != *keys::FINALIZER).collect();
    session.patch(json!({"metadata": {"finalizers": others}})).await
}
