//! How a machine comes to hold one host, and a host to be held by one machine.

use crate::cluster::SshCluster;
use crate::host::{Role, SshHost, State};
use crate::machine::{Awaited, SshMachine};
use capw_sdk::{Machine, Object, Result, Selector, Stop, deleting_for, random, recheck_after, seconds};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// An SSHHost's state.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// The SSHMachine, or for etcd the SSHCluster.
    pub machine: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_etcd: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// Tells this claim's records on the host from those of any other, by a machine of the same name too.
    pub id: String,
    /// The machine is done with the host, which is not yet clean.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub released: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleanup_failure: Option<String>,
}

/// An SSHMachine's state. It is committed before the claim is tried, so a machine never loses track of one.
#[derive(Clone, Deserialize, Serialize)]
pub struct Choice {
    host: String,
    pub id: String,
    /// Committed before the host is touched. Of two operators that overlap, only one gets past that.
    #[serde(default)]
    won: bool,
}

impl Claim {
    pub fn mark(&self, namespace: &str) -> String {
        format!("{namespace}/{}/{}", self.machine, self.id)
    }

    pub fn holder(&self) -> String {
        format!("{} {}", if self.for_etcd { "SSHCluster" } else { "SSHMachine" }, self.machine)
    }

    /// If its holder exists, the ID of the claim that the holder knows of.
    pub fn of_holder(&self) -> Result<Option<Option<String>>> {
        Ok(match self.for_etcd {
            true => Object::<SshCluster>::get(&self.machine)?.map(|it| it.state),
            false => Object::<SshMachine>::get(&self.machine)?.map(|it| it.state.map(|choice| choice.id)),
        })
    }

    pub fn bootstrap_key(&self) -> String {
        format!("{}-bootstrap", self.id)
    }
}

/// The host whose claim names this machine, with that claim.
pub fn held(this: &Object<SshMachine>) -> Result<Option<(Object<SshHost>, Claim)>> {
    let candidates = match &this.state {
        Some(choice) => Object::get(&choice.host)?.into_iter().collect(),
        None => Object::list(&Selector::default())?,
    };
    Ok(candidates.into_iter().find_map(|host: Object<SshHost>| {
        let claim = host.state.clone().filter(|claim| claim.machine == this.name && !claim.for_etcd)?;
        this.state.as_ref().is_none_or(|choice| choice.id == claim.id).then_some((host, claim))
    }))
}

pub fn acquire(this: &mut Object<SshMachine>, machine: &Machine) -> Result<(Object<SshHost>, Claim)> {
    let (host, claim) = match &machine.provider_id {
        Some(id) => held(this)?.filter(|(_, claim)| !claim.released).ok_or_else(|| {
            let message =
                format!("no SSHHost holds the claim of {id} any more: delete the Machine to have it replaced");
            Stop::failed("HostLost", message)
        })?,
        None => claim_any(this, machine)?,
    };
    this.commit(Some(Choice { host: host.name.clone(), id: claim.id.clone(), won: true }))?;
    Ok((host, claim))
}

fn claim_any(this: &mut Object<SshMachine>, machine: &Machine) -> Result<(Object<SshHost>, Claim)> {
    if let Some(choice) = this.state.clone()
        && let Some(mut host) = Object::<SshHost>::get(&choice.host)?
    {
        match host.state.clone() {
            Some(claim) if claim.id == choice.id && claim.machine == this.name && !claim.released => {
                return Ok((host, claim));
            }
            None if is_free(&host) && suits(&this.spec, machine, &host) => {
                if let Some(claim) = try_claim(this, machine, &mut host, choice.id)? {
                    return Ok((host, claim));
                }
            }
            _ => {}
        }
    }

    for _ in 0..5 {
        let number = random();
        let (mut host, id) = (choose(this, machine, number)?, format!("{number:016x}"));
        this.commit(Some(Choice { host: host.name.clone(), id: id.clone(), won: false }))?;
        if let Some(claim) = try_claim(this, machine, &mut host, id)? {
            return Ok((host, claim));
        }
    }
    Err(Stop::waiting("Claiming", "other machines took the hosts first; trying again"))
}

/// At random, since machines that arrive together would all race for the first one.
fn choose(this: &mut Object<SshMachine>, machine: &Machine, number: u64) -> Result<Object<SshHost>> {
    // Until the cluster is up, an endpoint that is one host's own address leads nowhere else.
    let endpoint = machine.cluster.endpoint.as_ref().map(|it| &it.host);
    let is_endpoint = |host: &Object<SshHost>| {
        endpoint.is_some_and(|it| *it == host.spec.access.address || host.spec.internal_addresses().contains(it))
    };
    // Workers come in hundreds, and each would otherwise read the whole inventory.
    if !machine.control_plane {
        let mut some = Object::<SshHost>::sample(&this.spec.host_selector, 16)?.into_iter();
        if let Some(host) = some.find(|host| suits(&this.spec, machine, host) && is_free(host) && !is_endpoint(host)) {
            return Ok(host);
        }
    }

    let mut hosts = Object::<SshHost>::list(&this.spec.host_selector)?;
    hosts.retain(|host| suits(&this.spec, machine, host));
    let is_wanted = |host: &Object<SshHost>| {
        let is_awaited = !machine.cluster.control_plane_initialized && host.state.as_ref().is_none_or(|it| it.released);
        is_endpoint(host) && (is_free(host) || is_awaited)
    };
    if machine.control_plane && hosts.iter().any(is_wanted) {
        hosts.retain(is_endpoint);
    } else if hosts.iter().any(|host| is_free(host) && !is_endpoint(host)) {
        hosts.retain(|host| !is_endpoint(host));
    }
    let free: Vec<usize> = (0..hosts.len()).filter(|&index| is_free(&hosts[index])).collect();
    if free.is_empty() {
        let role = if machine.control_plane { Role::ControlPlane } else { Role::Worker };
        this.status.awaits = Some(Awaited { role, failure_domain: machine.failure_domain.clone() });
        return Err(no_free_host(&hosts, machine));
    }
    Ok(hosts.swap_remove(free[(number % free.len() as u64) as usize]))
}

fn suits(spec: &SshMachine, machine: &Machine, host: &Object<SshHost>) -> bool {
    spec.admits(&host.name, &host.labels)
        && host.spec.serves_as(if machine.control_plane { Role::ControlPlane } else { Role::Worker })
        && (machine.failure_domain.is_none() || host.spec.failure_domain == machine.failure_domain)
}

pub fn is_free(host: &Object<SshHost>) -> bool {
    host.state.is_none()
        && !host.deleting
        && host.status.state == Some(State::Free)
        && host.spec.maintenance != Some(true)
}

fn try_claim(
    this: &Object<SshMachine>,
    machine: &Machine,
    host: &mut Object<SshHost>,
    id: String,
) -> Result<Option<Claim>> {
    let claim =
        Claim { machine: this.name.clone(), cluster: Some(machine.cluster.name.clone()), id, ..Claim::default() };
    Ok(host.swap_state(Some(claim.clone()))?.then_some(claim))
}

/// Ends a claim of an object that is being deleted, and waits a while for the host to be cleaned.
pub fn release(mut host: Object<SshHost>, claim: Claim) -> Result {
    let patience = seconds("cleanupTimeoutSeconds")?.saturating_sub(deleting_for());
    if claim.released && (host.status.state == Some(State::Dirty) || patience.is_zero()) {
        return Ok(());
    }
    if !claim.released {
        host.swap_state(Some(Claim { released: true, ..claim }))?;
    }
    recheck_after(patience + Duration::from_secs(1));
    Err(Stop::waiting("CleaningHost", format!("waiting for SSHHost {} to be cleaned", host.name)))
}

fn no_free_host(matching: &[Object<SshHost>], machine: &Machine) -> Stop {
    let place = machine.failure_domain.as_ref().map(|name| format!(" in failure domain {name}")).unwrap_or_default();
    let mut message = match matching {
        [] => format!("no SSHHost{place} matches the hostSelector: add one, or label one to match"),
        _ => format!("every SSHHost{place} that matches the hostSelector is taken or not ready: add one, or free one"),
    };
    if machine.control_plane && machine.cluster.control_plane_initialized {
        message +=
            ". To be rolled out, a control plane of fewer than three needs a spare host, and a larger one maxSurge: 0";
    }
    let problems = matching.iter().filter_map(|host| Some((&host.name, host.status.problem.as_ref()?)));
    for (name, problem) in problems.take(3) {
        message += &format!("\n{name}: {problem}");
    }
    Stop::waiting("NoFreeHost", message)
}
