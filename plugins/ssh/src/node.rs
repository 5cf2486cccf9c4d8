//! What happens on a machine's host: preparation, the endpoint, one run of the bootstrap data, and upgrades.

use crate::claim::Claim;
use crate::cluster::SshCluster;
use crate::host::{SshHost, target};
use crate::machine::{MachineStatus, REPLACE};
use crate::{endpoint, prepare, survey::Survey};
use capw_sdk::bootstrap::Metadata;
use capw_sdk::preparation::{Plan, Preparation, Software};
use capw_sdk::ssh::{EndedRun, Program, Run};
use capw_sdk::{Machine, Object, Result, Stop, recheck_after};
use std::net::IpAddr;

/// A host with this machine's mark on it.
pub struct Node<'a> {
    pub host: &'a Object<SshHost>,
    pub claim: &'a Claim,
    pub survey: &'a Survey,
    pub machine: &'a Machine,
    pub cluster: Option<&'a Object<SshCluster>>,
}

impl Node<'_> {
    pub fn converge(&self, status: &mut MachineStatus, metadata: Metadata) -> Result {
        let Self { host, claim, survey, machine, cluster } = *self;
        let key = claim.bootstrap_key();
        let (has_begun, has_joined) = (survey.runs.contains_key(&key), survey.has_succeeded(&key));
        // Any other control plane upgrades its members by itself.
        let is_kubeadm = machine.cluster.control_plane_kind.as_ref().is_none_or(|kind| kind.starts_with("Kubeadm"));
        let preparation = cluster.and_then(|it| it.spec.preparation.as_ref());
        status.version = survey.version.clone().filter(|_| is_kubeadm && preparation.is_some());

        if let Some(preparation) = preparation.filter(|_| !has_begun && survey.version.is_none()) {
            prepare::run(host, survey, &format!("{}-prepare", claim.id), &mut status.setback, "Preparing", || {
                Ok(self.plan(preparation, ""))
            })?;
        }
        cluster.map_or(Ok(()), |cluster| endpoint::converge(host, survey, machine, cluster, has_joined))?;
        if !has_joined {
            status.setback = None;
            return self.bootstrap(has_begun, metadata);
        }
        if let (Some(preparation), Some(installed), Some(wanted)) = (preparation, &status.version, &machine.version)
            && installed != wanted
        {
            let key = format!("{}-upgrade-{}", claim.id, capw_sdk::inventory::dns_name(wanted));
            let plan = || Ok(self.plan(preparation, include_str!("upgrade.sh")));
            prepare::run(host, survey, &key, &mut status.setback, "Upgrading", plan)?;
            status.version = Some(wanted.clone());
        }
        status.setback = None;
        Ok(())
    }

    fn plan(&self, preparation: &Preparation, then: &str) -> Plan {
        Plan {
            hostname: self.host.spec.hostname.clone(),
            packages: self
                .cluster
                .and_then(|it| endpoint::package(&it.spec, self.machine))
                .map(Into::into)
                .into_iter()
                .collect(),
            then: format!("{then}\nput \"$CAPW_STATE/version\" 644 \"v$kubernetes\" || :"),
            ..preparation.plan(Software::Kubernetes(self.machine.version.clone().unwrap_or_default()))
        }
    }

    pub fn metadata(&self, hostname: &str, provider_id: &str) -> Metadata {
        let spec = &self.host.spec;
        let mut addresses = spec.internal_addresses();
        addresses.retain(|address| address.parse::<IpAddr>().is_ok());
        // Behind NAT the SSH address is none of the host's own, and kubeadm and the kubelet then choose.
        addresses.retain(|_| spec.has_internal_address() || self.survey.is_at_its_address);
        let labels: Vec<String> =
            spec.node_labels.iter().flatten().map(|(key, value)| format!("{key}={value}")).collect();
        let extra = [
            ("provider_id", provider_id.into()),
            ("address", addresses.first().cloned().unwrap_or_default()),
            ("node_ip", addresses.join(",")),
            ("node_labels", labels.join(",")),
        ];
        Metadata {
            hostname: hostname.into(),
            instance_id: self.host.name.clone(),
            extra: extra.map(|(key, value)| (key.into(), value)).into(),
        }
    }

    fn bootstrap(&self, has_begun: bool, metadata: Metadata) -> Result {
        let (name, target, key) = (&self.host.name, target(self.host), self.claim.bootstrap_key());
        let failed = |how: &str, log: String| {
            let message =
                format!("bootstrap on SSHHost {name} {how}: mend the cause and {REPLACE}. Its output ends:\n{log}");
            Err(Stop::failed("BootstrapFailed", message))
        };
        match if has_begun { target.status(&key)? } else { target.start(&key, &Program::Bootstrap(metadata))? } {
            Run::Ended(EndedRun { status: 0, .. }) => {
                recheck_after(std::time::Duration::ZERO);
                Ok(())
            }
            Run::Ended(EndedRun { log, .. }) => failed("failed", log),
            Run::Interrupted(log) => failed("was cut short, as by a reboot", log),
            Run::NotStarted | Run::Running => {
                Err(Stop::waiting("Bootstrapping", format!("bootstrap is running on SSHHost {name}")))
            }
        }
    }
}
