//! How a machine comes to hold one host, and a host to be held by one machine.

use crate::host::{SshHost, State};
use crate::machine::SshMachine;
use capw_sdk::{Machine, Object, Result, Selector, Stop, random};
use serde::{Deserialize, Serialize};

/// An SSHHost's state.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub machine: String,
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
        let claim = host.state.clone().filter(|claim| claim.machine == this.name)?;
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
            None if is_free(&host)
                && Object::<SshHost>::list(&this.spec.host_selector)?.iter().any(|h| h.name == host.name) =>
            {
                if let Some(claim) = try_claim(this, &mut host, choice.id)? {
                    return Ok((host, claim));
                }
            }
            _ => {}
        }
    }

    for _ in 0..5 {
        let mut hosts = Object::<SshHost>::list(&this.spec.host_selector)?;
        hosts.retain(|host| machine.failure_domain.is_none() || host.spec.failure_domain == machine.failure_domain);
        let free: Vec<usize> = (0..hosts.len()).filter(|&index| is_free(&hosts[index])).collect();
        if free.is_empty() {
            return Err(no_free_host(&hosts, machine));
        }
        // Machines that arrive together would all race for the first one.
        let number = random();
        let mut host = hosts.swap_remove(free[(number % free.len() as u64) as usize]);
        let id = format!("{number:016x}");
        this.commit(Some(Choice { host: host.name.clone(), id: id.clone(), won: false }))?;
        if let Some(claim) = try_claim(this, &mut host, id)? {
            return Ok((host, claim));
        }
    }
    Err(Stop::waiting("Claiming", "other machines took the hosts first; trying again"))
}

fn is_free(host: &Object<SshHost>) -> bool {
    host.state.is_none() && !host.deleting && host.status.state == Some(State::Free)
}

fn try_claim(this: &Object<SshMachine>, host: &mut Object<SshHost>, id: String) -> Result<Option<Claim>> {
    let claim = Claim { machine: this.name.clone(), id, released: false, cleanup_failure: None };
    Ok(host.swap_state(Some(claim.clone()))?.then_some(claim))
}

fn no_free_host(matching: &[Object<SshHost>], machine: &Machine) -> Stop {
    let place = machine.failure_domain.as_ref().map(|name| format!(" in failure domain {name}")).unwrap_or_default();
    let mut message = match matching {
        [] => format!("no SSHHost{place} matches the hostSelector: add one, or label one to match"),
        _ => format!("every SSHHost{place} that matches the hostSelector is taken or not ready: add one, or free one"),
    };
    let problems = matching.iter().filter_map(|host| Some((&host.name, host.status.problem.as_ref()?)));
    for (name, problem) in problems.take(3) {
        message += &format!("\n{name}: {problem}");
    }
    Stop::waiting("NoFreeHost", message)
}
