//! SSHHost: the inventory.

use crate::claim::Claim;
use crate::cleanup;
use crate::survey::{Hardware, Survey};
use capw_sdk::ssh::{Access, Target};
use capw_sdk::{Description, Kind, Object, Resource, Result, Stop, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, net::IpAddr};

const RELEASE: &str = "capw.cluster.x-k8s.io/release";

/// A Linux host, which an SSHMachine may claim.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SshHost {
    #[serde(flatten)]
    pub access: Access,
    /// The address that its Node reports, if that is not the SSH address. For dual stack, two with a comma between.
    internal_address: Option<String>,
    /// The hostname that preparation gives it. By default it keeps its own.
    #[schemars(pattern(r"^[a-z0-9]([-.a-z0-9]{0,62}[a-z0-9])?$"))]
    pub hostname: Option<String>,
    /// What it may be claimed as. By default, anything.
    roles: Option<Vec<Role>>,
    /// For its Node. Bootstrap data has them as ds.meta_data.node_labels.
    pub node_labels: Option<BTreeMap<String, String>>,
    /// While this is true, nothing claims it. A machine that holds it stays.
    pub maintenance: Option<bool>,
    /// Whether commands run under sudo. By default they do, unless the user is root.
    sudo: Option<bool>,
    /// A host through which this one is reached.
    jump_host: Option<Access>,
    /// A Machine that names a failure domain claims only hosts in it.
    pub failure_domain: Option<String>,
    /// Shell commands that clean the host when its machine is deleted, in place of `kubeadm reset`. Each must succeed.
    pub cleanup_commands: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    ControlPlane,
    Worker,
    Etcd,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostStatus {
    /// Only a Free host can be claimed.
    pub state: Option<State>,
    /// The SSHMachine that holds it, or held it last if it is not yet clean.
    claimed_by: Option<String>,
    /// Why it is not ready.
    pub problem: Option<String>,
    #[serde(flatten)]
    pub hardware: Hardware,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum State {
    Free,
    Claimed,
    Cleaning,
    Dirty,
    InUse,
    Unreachable,
    Maintenance,
}

impl SshHost {
    pub fn serves_as(&self, role: Role) -> bool {
        self.roles.as_ref().is_none_or(|roles| roles.contains(&role))
    }

    pub fn has_internal_address(&self) -> bool {
        self.internal_address.is_some()
    }

    /// Where the cluster's other hosts reach it. There is at least one.
    pub fn internal_addresses(&self) -> Vec<String> {
        let given = self.internal_address.as_ref().unwrap_or(&self.access.address).split(',').map(str::trim);
        given.map(|it| it.trim_matches(['[', ']']).parse::<IpAddr>().map_or(it.into(), |ip| ip.to_string())).collect()
    }
}

pub fn target(host: &Object<SshHost>) -> Target {
    let spec = &host.spec;
    Target {
        login: spec.access.login(),
        jump: spec.jump_host.as_ref().map(Access::login),
        sudo: spec.sudo.unwrap_or(spec.access.user != "root"),
        pinned_on: Some((SshHost::NAME.into(), host.name.clone())),
    }
}

impl Kind for SshHost {
    const NAME: &str = "SSHHost";
    type Role = Resource;
    type Status = HostStatus;
    type State = Claim;

    fn describe(kind: &mut Description) {
        kind.column("Address", ".spec.address")
            .column("State", ".status.state")
            .column("Machine", ".status.claimedBy")
            .column("OS", ".status.os")
            .column("Architecture", ".status.architecture")
            .column("CPUs", ".status.cpus")
            .column("Memory MiB", ".status.memoryMiB")
            .validation(
                "!has(oldSelf.status) || !has(oldSelf.status.state) || oldSelf.status.state != 'Claimed' \
                 || self.spec.address == oldSelf.spec.address",
                "the address of a claimed host cannot change: delete its Machine first",
            );
    }

    fn reconcile(this: &mut Object<Self>, _: &Resource) -> Result {
        recheck_after(seconds("checkSeconds")?);
        let result = settle_claim(this).and_then(|()| check(this));
        this.status.problem = result.as_ref().err().map(|stop| stop.message.clone());
        result
    }

    fn delete(this: &mut Object<Self>, _: Option<&Resource>) -> Result {
        let result = settle_claim(this);
        this.status.problem = result.as_ref().err().map(|stop| stop.message.clone());
        match &this.state {
            Some(claim) if !claim.released => {
                result?;
                Err(Stop::waiting("Claimed", format!("{} holds this host: delete that first", claim.holder())))
            }
            // A host that cannot be cleaned may leave the inventory. Its mark stays, so no other entry can claim it.
            Some(_) if this.status.state == Some(State::Dirty) => Ok(()),
            _ => result,
        }
    }
}

/// Cleans up after a claim that has ended, and then drops it.
fn settle_claim(this: &mut Object<SshHost>) -> Result {
    this.status.claimed_by = this.state.as_ref().map(|claim| claim.machine.clone());
    let Some(claim) = this.state.clone() else { return Ok(()) };
    if claim.released {
        // The annotation names a claim, so one that is left behind does not spare the next its clean-up.
        if this.annotations.get(RELEASE) == Some(&claim.machine) {
            cleanup::skip(this, &claim);
        } else {
            cleanup::run(this, claim)?;
        }
        this.status.claimed_by = None;
        return this.commit(None);
    }
    this.status.state = Some(State::Claimed);
    // A move brings hosts before their machines, so a claim whose machine is absent is never ended here.
    if this.deleting && claim.of_holder()?.is_none() {
        this.commit(Some(Claim { released: true, ..claim }))?;
        return settle_claim(this);
    }
    Ok(())
}

fn check(this: &mut Object<SshHost>) -> Result {
    if this.state.is_none() && this.spec.maintenance == Some(true) {
        this.status.state = Some(State::Maintenance);
        return Err(Stop::waiting("Maintenance", "it is in maintenance"));
    }
    if this.state.is_none() {
        this.status.state = Some(State::Unreachable);
    }
    let survey = Survey::of(this)?;
    let vacancy = survey.vacancy();
    this.status.hardware = survey.hardware;
    if let Some(claim) = this.state.clone() {
        // A claim that landed after its machine had chosen another host.
        if survey.mark != Some(claim.mark(&this.namespace))
            && claim.of_holder()?.flatten().is_some_and(|id| id != claim.id)
        {
            this.commit(Some(Claim { released: true, ..claim }))?;
            return settle_claim(this).and_then(|()| check(this));
        }
        return Ok(());
    }
    this.status.state = Some(if vacancy.is_ok() { State::Free } else { State::InUse });
    vacancy
}
