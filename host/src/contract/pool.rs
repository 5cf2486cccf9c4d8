//! The machine pool role. A pool keeps one object of a machine kind for each instance, and core gives
//! each a Machine (MP-4). So a plugin needs no code for pools, and members are drained like any Machine.

use super::capi::{self, MachinePool, Owners};
use super::controller::Shared;
use super::crd::Served;
use super::role::Spec;
use super::rollout::{Plan, Standing, plan};
use super::status::{self, READY};
use crate::api::{self, Collection, Error, Object, keys};
use crate::capability::{Key, Session, Topic};
use crate::interface::Outcome;
use crate::text;
use http::Method;
use serde_json::{Value, json};
use std::sync::Arc;

struct Member {
    object: Arc<Object>,
    machine: Option<Arc<capi::Machine>>,
    standing: Standing,
}

struct Pool<'a> {
    shared: &'a Shared,
    served: &'a Served,
    collection: &'a Collection,
    object: Arc<Object>,
    revision: String,
}

/// Returns the outcome, and the contract's status fields.
pub async fn converge(
    shared: &Shared,
    served: &Served,
    owners: &Owners,
    session: &mut Session,
) -> Result<(Outcome, Value), Error> {
    let object = session.object.clone();
    let kind =
        shared.kinds.iter().position(|it| it.resource.kind == served.plugins_kind).expect("it is served with its pool");
    let owner = owners.pool.as_deref().filter(|_| object.deleted.is_none());
    let wanted = owner.map_or(0, |owner| owner.spec.replicas);
    let version = owners.machine_spec().map(|spec| &spec.version);
    let revision = json!([object.spec_as::<Value>()["template"], version, owners.bootstrap_secret()]);
    let revision = text::sha256(revision.to_string())[..10].into();
    let pool = Pool { shared, served, collection: &shared.context.collections[kind], object, revision };

    session.follow(Topic::Object(Key { kind, id: pool.object.id.sibling("") }));
    let planned = |members: &[Member]| plan(&members.iter().map(|it| it.standing).collect::<Vec<_>>(), wanted);
    let mut members = pool.members(pool.collection.cache.in_namespace(pool.object.id.namespace()));
    // The cache may lack a member that was just made.
    if owner.is_none() || planned(&members) != Plan::default() {
        members = pool.members(pool.fetch_members().await?);
    }
    let Plan { add, remove } = planned(&members);
    for (index, member) in members.iter().enumerate() {
        if remove.contains(&index) || member.standing.is_leaving {
            pool.remove(member).await?;
        }
    }
    if let Some(owner) = owner {
        pool.add(owner, &members, add).await?;
    }

    // Core deletes the Node of an ID that leaves this list, so a member stays on it until it is gone.
    let provisioned =
        members.iter().filter(|it| status::is_provisioned(&it.object.status_as()) || it.standing.is_available);
    let mut ids: Vec<String> = provisioned.filter_map(|it| it.object.spec_as::<Spec>().provider_id).collect();
    ids.sort();
    if ids != pool.object.spec_as::<Spec>().provider_ids {
        session.patch(json!({"spec": {"providerIDList": ids}})).await?;
    }
    let is_provisioned = ids.len() >= wanted.min(1) || status::is_provisioned(&pool.object.status_as());
    let status = json!({
        "initialization": {"provisioned": is_provisioned},
        "ready": is_provisioned,
        "replicas": ids.len(),
        "infrastructureMachineKind": served.plugins_kind,
    });
    Ok((outcome(&members, wanted), status))
}

fn outcome(members: &[Member], wanted: usize) -> Outcome {
    let is_settled = |it: &&Member| it.standing.is_current && it.standing.is_available && !it.standing.is_leaving;
    let settled = members.iter().filter(is_settled).count();
    if settled == wanted && members.len() == wanted {
        return Outcome::Done;
    }
    let mut message =
        format!("{settled} of its {} members are up to date and available, and {wanted} are wanted", members.len());
    for member in members.iter().filter(|it| !it.standing.is_available).take(3) {
        if let Some(reason) = api::condition(&member.object.status_as(), READY)["reason"].as_str() {
            message += &format!("\n{}: {reason}", member.object.id.name());
        }
    }
    Outcome::waiting("Scaling", message)
}

impl Pool<'_> {
    fn members(&self, mut objects: Vec<Arc<Object>>) -> Vec<Member> {
        objects.retain(|object| object.annotation(keys::POOL) == Some(self.object.id.name()));
        objects.sort_by_key(|object| (object.created, object.id.clone()));
        let member = |object: Arc<Object>| {
            let machine = self.shared.host.capi.owners(&object).machine;
            let standing = Standing {
                is_current: object.annotation(keys::REVISION) == Some(&self.revision),
                // While the backend cannot be asked, a member is not taken for broken.
                is_available: api::condition(&object.status_as(), READY)["status"] != "False"
                    && machine.as_ref().is_some_and(|machine| machine.node.is_some()),
                is_leaving: object.deleted.is_some()
                    || object.annotation(keys::LEAVING).is_some()
                    || machine.as_ref().is_some_and(|machine| machine.deleting),
            };
            Member { object, machine, standing }
        };
        objects.into_iter().map(member).collect()
    }

    async fn fetch_members(&self) -> Result<Vec<Arc<Object>>, Error> {
        let path = format!(
            "{}?labelSelector={}",
            self.collection.resource.list_path(self.object.id.namespace()),
            keys::POOL_NAME
        );
        self.collection.client.list(&path).await
    }

    async fn add(&self, owner: &MachinePool, members: &[Member], count: usize) -> Result<(), Error> {
        let staying = members.iter().filter(|it| it.standing.is_current && !it.standing.is_leaving);
        let mut used: Vec<&str> = staying.filter_map(|it| it.object.annotation(keys::FAILURE_DOMAIN)).collect();
        let (name, resource) = (self.object.id.name(), &self.collection.resource);
        for _ in 0..count {
            let mut member = json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": {
                "generateName": format!("{name}-"),
                "labels": {keys::CLUSTER_NAME: owner.spec.cluster_name, keys::POOL_NAME: owner.id.name()},
                "annotations": {keys::POOL: name, keys::REVISION: self.revision},
                "ownerReferences": [self.served.resource.owner_reference(&self.object, false)],
            }});
            member["spec"] = self.object.spec_as::<Value>()["template"].take();
            if let Some(value) = self.object.label(keys::WATCH_FILTER) {
                member["metadata"]["labels"][keys::WATCH_FILTER] = value.into();
            }
            if let Some(domain) =
                owner.spec.failure_domains.iter().min_by_key(|it| used.iter().filter(|name| name == it).count())
            {
                member["metadata"]["annotations"][keys::FAILURE_DOMAIN] = domain.as_str().into();
                used.push(domain);
            }
            self.collection
                .client
                .write(Method::POST, &resource.list_path(self.object.id.namespace()), &member)
                .await?;
        }
        Ok(())
    }

    async fn remove(&self, Member { object, machine, standing }: &Member) -> Result<(), Error> {
        // Marked first, so that a later pass never picks a second one in its place.
        if !standing.is_leaving {
            self.collection
                .patch(&object.id, object.version, json!({"metadata": {"annotations": {keys::LEAVING: ""}}}))
                .await?;
        }
        let client = &self.collection.client;
        match machine {
            Some(machine) if !machine.deleting => client.delete(&capi::resource("Machine").path(&machine.id)).await,
            None if object.deleted.is_none() => {
                // Core names a Machine after its member, and may have made it a moment ago.
                client.delete(&capi::resource("Machine").path(&object.id)).await?;
                client.delete(&self.collection.resource.path(&object.id)).await
            }
            _ => Ok(()),
        }
    }
}
