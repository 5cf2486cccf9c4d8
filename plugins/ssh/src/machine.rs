//! SSHMachine: a claim on a host.

use crate::claim::{self, Choice, Claim};
use crate::cluster::SshCluster;
use crate::host::{Role, SshHost};
use crate::prepare::{self, Setback};
use crate::{node::Node, survey::Survey};
use capw_sdk::{AddressKind, Capacity, Description, Instance, Kind, Machine, Object, Result, Selector, Stop};
use capw_sdk::{recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, net::IpAddr};

/// A machine that runs on one of this namespace's SSHHosts.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SshMachine {
    /// The SSHHosts that it may claim. By default, any.
    #[serde(default)]
    pub host_selector: Selector,
    /// The names of those that it may claim, of those that the selector matches.
    #[schemars(length(max = 1000), inner(length(max = 253)))]
    hosts: Option<Vec<String>>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MachineStatus {
    /// The SSHHost that it holds.
    host: Option<String>,
    /// The host that it is waiting for, which an SSHHostPool may then make.
    pub awaits: Option<Awaited>,
    /// The Kubernetes version that preparation has installed.
    pub version: Option<String>,
    /// Where a control plane machine's API server is, while it serves.
    pub api_server: Option<String>,
    /// Why the last attempt at preparation failed.
    pub setback: Option<Setback>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Awaited {
    pub role: Role,
    pub failure_domain: Option<String>,
}

pub const REPLACE: &str = "delete the Machine to have it replaced";

impl SshMachine {
    pub fn admits(&self, name: &String, labels: &BTreeMap<String, String>) -> bool {
        self.host_selector.matches(labels) && self.hosts.as_ref().is_none_or(|names| names.contains(name))
    }
}

impl Kind for SshMachine {
    const NAME: &str = "SSHMachine";
    const CAPACITY: Option<fn(&Self) -> Result<Capacity>> = Some(smallest_host);
    type Role = Machine;
    type Status = MachineStatus;
    type State = Choice;

    fn describe(kind: &mut Description) {
        kind.column("Host", ".status.host").pooled().upgrades_in_place();
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        recheck_after(seconds("checkSeconds")?);
        this.status.awaits = None;
        let (mut host, claim) = claim::acquire(this, machine)?;
        this.status.host = Some(host.name.clone());
        let cluster = machine.cluster.infrastructure::<SshCluster>().ok();
        let preparation = cluster.as_ref().and_then(|it| it.spec.preparation.as_ref());

        // Once provisioned, a host without the mark is not the one that was bootstrapped.
        let survey = match (&machine.provider_id, preparation) {
            (Some(_), _) => Survey::of(&host)?,
            (None, None) => Survey::marking(&host, &claim)?,
            (None, Some(_)) => {
                let role = if machine.control_plane { Role::ControlPlane } else { Role::Worker };
                prepare::preflight(&host, &claim, role, machine.cluster.api_server_port.unwrap_or(6443))?
            }
        };
        if survey.mark != Some(claim.mark(&this.namespace)) {
            if machine.provider_id.is_some() {
                let message = format!("SSHHost {} has lost this machine's mark, as when rebuilt: {REPLACE}", host.name);
                return Err(Stop::failed("HostReplaced", message));
            }
            this.status.host = None;
            host.swap_state(Some(Claim { released: true, ..claim }))?;
            return Err(Stop::retry(
                "HostInUse",
                format!("SSHHost {} turned out to be in use; trying another", host.name),
            ));
        }

        let hostname = preparation.and(host.spec.hostname.clone()).or(survey.hardware.hostname.clone());
        let (provider_id, hostname) =
            (format!("ssh://{}/{}", this.namespace, host.name), hostname.unwrap_or(host.name.clone()));
        let node = Node { host: &host, claim: &claim, survey: &survey, machine, cluster: cluster.as_ref() };
        let health = node.converge(&mut this.status, node.metadata(&hostname, &provider_id));
        let addresses = host.spec.internal_addresses();
        let serves = machine.control_plane && !machine.deleting && survey.has_succeeded(&claim.bootstrap_key());
        this.status.api_server = serves.then(|| addresses[0].clone());

        let instance = Instance::new(provider_id).address(AddressKind::Hostname, hostname);
        let kind = |address: &str| {
            if address.parse::<IpAddr>().is_ok() { AddressKind::InternalIp } else { AddressKind::InternalDns }
        };
        let instance = addresses.iter().fold(instance, |it, address| it.address(kind(address), address));
        let outer = host.spec.access.address.trim_matches(['[', ']']).parse::<IpAddr>().map(|it| it.to_string());
        let outer = outer.into_iter().filter(|it| !addresses.contains(it));
        let instance = outer.fold(instance, |it, address| it.address(AddressKind::ExternalIp, address));
        Ok(instance.failure_domain(host.spec.failure_domain.clone()).health(health))
    }

    fn delete(this: &mut Object<Self>, _: Option<&Machine>) -> Result {
        (this.status.awaits, this.status.api_server) = (None, None);
        claim::held(this)?.map_or(Ok(()), |(host, claim)| claim::release(host, claim))
    }
}

/// A machine may get any matching host, so only the least of each resource can be promised.
fn smallest_host(spec: &SshMachine) -> Result<Capacity> {
    let mut hosts = Object::<SshHost>::list(&spec.host_selector)?;
    hosts.retain(|host| spec.admits(&host.name, &host.labels));
    let hardware = || hosts.iter().map(|host| &host.status.hardware);
    let cpus = hardware().filter_map(|found| found.cpus).min().map(|count| ("cpu".into(), count.to_string()));
    let memory =
        hardware().filter_map(|found| found.memory_mib).min().map(|size| ("memory".into(), format!("{size}Mi")));
    let mut architectures = hardware().filter_map(|found| found.architecture.clone());
    let architecture = architectures.next().filter(|first| architectures.all(|other| other == *first));
    Ok(Capacity {
        resources: cpus.into_iter().chain(memory).collect(),
        architecture,
        operating_system: Some("linux".into()),
    })
}
