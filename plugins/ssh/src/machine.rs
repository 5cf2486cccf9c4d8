//! SSHMachine: a claim on a host, and one run of the bootstrap data there.

use crate::claim::{self, Choice, Claim};
use crate::host::{SshHost, State, target};
use crate::survey::Survey;
use capw_sdk::bootstrap::Metadata;
use capw_sdk::ssh::{EndedRun, Program, Run};
use capw_sdk::{AddressKind, Capacity, Description, Instance, Kind, Machine, Object, Result, Selector, Stop};
use capw_sdk::{deleting_for, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{net::IpAddr, time::Duration};

/// A machine that runs on one of this namespace's SSHHosts.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SshMachine {
    /// The SSHHosts that it may claim. By default, any.
    #[serde(default)]
    pub host_selector: Selector,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct MachineStatus {
    /// The SSHHost that it holds.
    host: Option<String>,
}

const REPLACE: &str = "delete the Machine to have it replaced";

impl Kind for SshMachine {
    const NAME: &str = "SSHMachine";
    const CAPACITY: Option<fn(&Self) -> Result<Capacity>> = Some(smallest_host);
    type Role = Machine;
    type Status = MachineStatus;
    type State = Choice;

    fn describe(kind: &mut Description) {
        kind.column("Host", ".status.host");
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        recheck_after(seconds("checkSeconds")?);
        let (mut host, claim) = claim::acquire(this, machine)?;
        this.status.host = Some(host.name.clone());

        // Once provisioned, a host without the mark is not the one that was bootstrapped.
        let mark = claim.mark(&this.namespace);
        let survey = Survey::marking(&host, if machine.provider_id.is_none() { &mark } else { "" })?;
        if survey.mark.as_ref() != Some(&mark) {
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

        let provider_id = format!("ssh://{}/{}", this.namespace, host.name);
        let hostname = survey.hardware.hostname.unwrap_or_else(|| host.name.clone());
        let metadata = Metadata {
            hostname: hostname.clone(),
            instance_id: host.name.clone(),
            extra: vec![("provider_id".into(), provider_id.clone())],
        };
        let address = host.spec.internal_address.as_ref().unwrap_or(&host.spec.access.address);
        let (kind, address) = match address.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => (AddressKind::InternalIp, ip.to_string()),
            Err(_) => (AddressKind::InternalDns, address.clone()),
        };
        Ok(Instance::new(provider_id)
            .address(AddressKind::Hostname, hostname)
            .address(kind, address)
            .failure_domain(host.spec.failure_domain.clone())
            .health(bootstrap(&host, &claim, metadata)))
    }

    fn delete(this: &mut Object<Self>, _: Option<&Machine>) -> Result {
        let Some((mut host, claim)) = claim::held(this)? else { return Ok(()) };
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
}

fn bootstrap(host: &Object<SshHost>, claim: &Claim, metadata: Metadata) -> Result {
    let (target, key) = (target(host), claim.bootstrap_key());
    let run = match target.status(&key)? {
        Run::NotStarted => target.start(&key, &Program::Bootstrap(metadata))?,
        run => run,
    };
    let failed = |how: &str, log: String| {
        let message =
            format!("bootstrap on SSHHost {} {how}: mend the cause and {REPLACE}. Its output ends:\n{log}", host.name);
        Err(Stop::failed("BootstrapFailed", message))
    };
    match run {
        Run::Ended(EndedRun { status: 0, .. }) => Ok(()),
        Run::Ended(EndedRun { log, .. }) => failed("failed", log),
        Run::Interrupted(log) => failed("was cut short, as by a reboot", log),
        Run::NotStarted | Run::Running => {
            Err(Stop::waiting("Bootstrapping", format!("bootstrap is running on SSHHost {}", host.name)))
        }
    }
}

/// A machine may get any matching host, so only the least of each resource can be promised.
fn smallest_host(spec: &SshMachine) -> Result<Capacity> {
    let hosts = Object::<SshHost>::list(&spec.host_selector)?;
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
