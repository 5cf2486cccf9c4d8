//! The control plane role with Machines. Before the call the host adds and removes Machines; the plugin converges
//! those that it is given; after the call the host lets go of those that the plugin is done with, and counts (CP-5).

use super::capi::{self, Machine};
use super::machines::{HOOK, Machines};
use super::pass::Pass;
use super::role;
use super::rollout::{Standing, plan};
use super::status::{self, CHANGES, Update};
use crate::api::{self, Object, keys};
use crate::capability::{Session, Topic};
use crate::interface::{Failure, Outcome, Report, contract};
use crate::sandbox::Verb;
use crate::text;
use http::Method;
use serde_json::{Value, json};

struct Member {
    object: Object,
    machine: Machine,
    status: Value,
}

impl Member {
    fn holds(&self, condition: &str) -> bool {
        api::condition(&self.status, condition)["status"] == "True"
    }

    fn is_unwanted(&self) -> bool {
        api::condition(&self.status, "OwnerRemediated")["status"] == "False"
    }

    fn facts(&self) -> contract::Machine {
        let is_drained = api::condition(&self.status, "Deleting")["reason"] == "WaitingForPreTerminateHook";
        contract::Machine { deleting: is_drained, ..self.machine.facts() }
    }

    async fn patch(&self, machines: &Machines<'_>, mut patch: Value) -> Result<(), api::Error> {
        patch["metadata"]["uid"] = json!(self.object.uid);
        machines.client.write(Method::PATCH, &capi::resource("Machine").path(&self.object.id), &patch).await
    }

    async fn delete(&self, machines: &Machines<'_>) -> Result<(), api::Error> {
        if self.machine.deleting {
            Ok(())
        } else {
            machines.client.delete(&capi::resource("Machine").path(&self.object.id)).await
        }
    }
}

impl Pass<'_> {
    pub(super) async fn call_with_machines(&self, verb: Verb, session: Session) -> (Session, Report, Update) {
        let failed = |failure: Failure| Report::from(Outcome::Failed(failure));
        let Some(config) = self.shared.kinds.iter().find(|it| it.role.is(&role::BOOTSTRAP_CONFIG)) else {
            let failure = Failure::lasting("KindNotGranted", "the plugin's bootstrap config kind is not granted");
            return (session, failed(failure), Update::default());
        };
        let owner = session.object.clone();
        let cluster = owner.owner_name("Cluster").or(owner.label(keys::CLUSTER_NAME)).unwrap_or_default();
        let machines = Machines {
            client: &self.shared.host.client,
            served: self.served,
            config: &config.resource,
            owner: &owner,
            cluster,
            spec: owner.spec_as(),
        };
        session.follow(Topic::Machines(owner.id.sibling(cluster)));
        let members = match self.gather(&machines, verb).await {
            Ok(members) => members,
            Err(failure) => return (session, failed(failure), Update::default()),
        };

        let held = members.iter().filter(|it| it.object.annotation(HOOK).is_some() || !it.machine.deleting);
        let (session, mut report) = self.call(verb, session, held.map(Member::facts).collect()).await;
        match follow_report(&machines, &members, &session, verb == Verb::Delete && report.outcome == Outcome::Done)
            .await
        {
            Err(error) => report.outcome = Outcome::Failed(error.into()),
            Ok(())
                if verb == Verb::Delete
                    && report.outcome == Outcome::Done
                    && members.iter().any(|it| it.machine.is_control_plane()) =>
            {
                report.outcome = Outcome::waiting("DeletingMachines", "its Machines are being deleted");
            }
            Ok(()) => {}
        }
        (session, report, count(&machines, &members))
    }

    /// Oldest first, with the Machines brought in line with the spec as far as one pass can.
    async fn gather(&self, machines: &Machines<'_>, verb: Verb) -> Result<Vec<Member>, Failure> {
        let mut members = self.list_members(machines).await?;
        if verb == Verb::Reconcile && self.scale(machines, &members).await? {
            members = self.list_members(machines).await?;
        }
        for member in members.iter().filter(|it| !it.machine.deleting && verb == Verb::Reconcile) {
            if member.object.annotation(HOOK).is_none() {
                member.patch(machines, json!({"metadata": {"annotations": {HOOK: ""}}})).await?;
            }
            if member.machine.is_control_plane() {
                machines.propagate(&member.object).await?;
            }
        }
        Ok(members)
    }

    /// From the API server, since a cache may lack a Machine that was just made.
    async fn list_members(&self, machines: &Machines<'_>) -> Result<Vec<Member>, api::Error> {
        let list = capi::resource("Machine").list_path(machines.owner.id.namespace());
        let mut objects: Vec<Object> = machines
            .client
            .list(&format!("{list}?labelSelector={}%3D{}", keys::CLUSTER_NAME, machines.cluster))
            .await?;
        objects.sort_by_key(|it| (it.created, it.id.clone()));
        let member = |object: Object| Member { status: object.status_as(), machine: object.clone().into(), object };
        let is_ours = |it: &Member| it.machine.spec.config_in(&self.shared.context, &it.object.id).is_some();
        Ok(objects.into_iter().map(member).filter(is_ours).collect())
    }

    /// Says whether it changed anything.
    async fn scale(&self, machines: &Machines<'_>, members: &[Member]) -> Result<bool, Failure> {
        let all: Vec<&Member> = members.iter().filter(|it| it.machine.is_control_plane()).collect();
        if all.iter().any(|it| it.machine.deleting) {
            return Ok(false);
        }
        // The plan sheds from the end: those that are marked, and then those of the most crowded failure domain.
        let mut ranked: Vec<(usize, &Member)> = all.iter().copied().enumerate().collect();
        ranked.sort_by_key(|(index, member)| {
            let neighbours =
                all[..*index].iter().filter(|it| it.machine.spec.failure_domain == member.machine.spec.failure_domain);
            (member.object.annotation("cluster.x-k8s.io/delete-machine").is_some(), neighbours.count())
        });
        let joined = all.iter().filter(|it| it.machine.node.is_some()).count();
        let standing = |(_, member): &(usize, &Member)| {
            // The only member that has joined holds the cluster, however unhealthy it is.
            let is_unwanted = member.is_unwanted() && (joined > 1 || member.machine.node.is_none());
            Standing {
                is_current: machines.is_current(&member.object) && !is_unwanted,
                is_available: member.machine.node.is_some() && !is_unwanted,
                is_leaving: false,
            }
        };
        // One Machine founds the cluster, so that an endpoint that leads to a single one leads to it.
        let is_up = self.owners.cluster.as_ref().is_some_and(|it| it.initialization.control_plane_initialized);
        let plan =
            plan(&ranked.iter().map(standing).collect::<Vec<_>>(), if is_up { machines.spec.replicas } else { 1 });
        if let Some(&index) = plan.remove.last() {
            ranked[index].1.delete(machines).await?;
            return Ok(true);
        }
        if plan.add == 0 {
            return Ok(false);
        }

        let cluster = capi::resource("Cluster").path(&machines.owner.id.sibling(machines.cluster));
        let cluster: Value = machines.client.send(Method::GET, &cluster, None).await?;
        let domains = text::items(&cluster["status"]["failureDomains"]).filter(|it| it["controlPlane"] == true);
        let domains: Vec<&str> = domains.map(|it| text::of(&it["name"])).collect();
        let staying = all.iter().filter(|it| machines.is_current(&it.object));
        let mut used: Vec<&str> = staying.filter_map(|it| it.machine.spec.failure_domain.as_deref()).collect();
        let mut names: Vec<String> = all.iter().map(|it| it.object.uid.to_string()).collect();
        for _ in 0..plan.add {
            let domain = domains.iter().copied().min_by_key(|it| used.iter().filter(|name| *name == it).count());
            used.extend(domain);
            names.push(machines.add(&names, domain).await?);
        }
        Ok(true)
    }
}

/// `is_dissolved` says that the plugin has deleted the cluster.
async fn follow_report(
    machines: &Machines<'_>,
    members: &[Member],
    session: &Session,
    is_dissolved: bool,
) -> Result<(), api::Error> {
    let Some(reported) = session.members.as_deref().or(is_dissolved.then_some(&[])).filter(|_| !session.stale) else {
        return Ok(());
    };
    for member in members {
        let held = reported.iter().find(|it| it.name == member.object.id.name()).filter(|_| !is_dissolved);
        if held.is_none() && (member.machine.deleting || is_dissolved) && member.object.annotation(HOOK).is_some() {
            member.patch(machines, json!({"metadata": {"annotations": {HOOK: null}}})).await?;
        }
        if !member.machine.is_control_plane() || member.machine.deleting {
            continue;
        }
        if is_dissolved {
            member.delete(machines).await?;
        } else if let Some(version) =
            held.and_then(|it| it.version.as_ref()).filter(|it| member.machine.spec.version.as_ref() != Some(it))
        {
            member.patch(machines, json!({"spec": {"version": version}})).await?;
        } else {
            machines.set_up_to_date(&member.object, is_up_to_date(machines, member)).await?;
        }
    }
    Ok(())
}

fn is_up_to_date(machines: &Machines, member: &Member) -> bool {
    machines.is_current(&member.object) && member.machine.spec.version == machines.spec.version
}

fn count(machines: &Machines, members: &[Member]) -> Update {
    let count = |holds: &dyn Fn(&Member) -> bool| {
        members.iter().filter(|it| it.machine.is_control_plane() && holds(it)).count()
    };
    let (replicas, up_to_date) = (count(&|_| true), count(&|it| is_up_to_date(machines, it)));
    let wanted = if machines.owner.deleted.is_some() { 0 } else { machines.spec.replicas };
    let fields = json!({
        "selector": format!("{}={},{}", keys::CLUSTER_NAME, machines.cluster, keys::CONTROL_PLANE),
        "replicas": replicas, "upToDateReplicas": up_to_date,
        "readyReplicas": count(&|it| it.holds("Ready")), "availableReplicas": count(&|it| it.holds("Available")),
    });
    let changes = CHANGES.iter().zip([replicas < wanted, replicas > wanted, up_to_date < replicas]);
    let condition = |(name, holds): (&&str, bool)| {
        status::condition(name, holds, &format!("{}{name}", if holds { "" } else { "Not" }), "")
    };
    Update { contract_fields: Some(fields), conditions: changes.map(condition).collect(), ..Update::default() }
}
