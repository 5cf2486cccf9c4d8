//! AnsibleControlPlane: its fields, and what it reports.

use crate::config::AnsibleConfig;
use crate::converge::Converger;
use crate::roster::Roster;
use capw_sdk::members::{self, ControlPlaneWithMachines, Held};
use capw_sdk::ssh::Access;
use capw_sdk::{Description, Kind, Object, Result, Running, Selector, Stop};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A cluster that playbooks install, scale and upgrade in place, workers included.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnsibleControlPlane {
    /// The name of an AnsibleProfile in this namespace.
    pub profile: String,
    /// Groups and variables, as in Ansible's YAML inventories. A host in it counts while a Machine has its name or address.
    #[serde(default = "empty")]
    #[schemars(with = "crate::profile::Vars")]
    pub inventory: Value,
    /// For the control plane's own Machines. A change replaces them.
    #[serde(rename = "configSpec")]
    _config_spec: Option<AnsibleConfig>,
    #[serde(default)]
    #[schemars(extend("default" = {}))]
    pub ssh: Ssh,
    #[serde(default)]
    #[schemars(extend("default" = {}))]
    pub runner: RunnerSpec,
}

fn empty() -> Value {
    serde_json::json!({})
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ssh {
    /// Of the Machines' sshd. By default, 22.
    pub port: Option<u16>,
    /// A host through which they are reached. Its Secret needs a key with no passphrase.
    pub jump_host: Option<Access>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunnerSpec {
    /// In place of the profile's.
    pub image: Option<String>,
    /// A host with Ansible, on which the runs happen in place of Jobs.
    pub control_node: Option<Access>,
    /// How often a step is tried. By default, 3.
    #[schemars(range(min = 1, max = 10))]
    pub attempts: Option<u32>,
    /// For one run. By default, 7200.
    #[schemars(range(min = 1))]
    pub timeout_seconds: Option<u32>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct Status {
    /// Where the last run's whole log can be had.
    pub log: Option<String>,
}

impl Kind for AnsibleControlPlane {
    const NAME: &str = "AnsibleControlPlane";
    type Role = ControlPlaneWithMachines;
    type Status = Status;
    type State = Roster;

    fn describe(kind: &mut Description) {
        kind.short_name("acp").column("Profile", ".spec.profile");
    }

    fn reconcile(this: &mut Object<Self>, facts: &ControlPlaneWithMachines) -> Result<Running> {
        let converger = Converger::new(this, Some(facts))?;
        let before = this.state.as_ref().and_then(|it| it.run.as_ref().map(|_| it.runs));
        let health = converger.advance(this, false);
        let roster = report(this)?;
        let (Some(endpoint), false) = (converger.endpoint(&roster), roster.versions().is_empty()) else {
            return Err(health
                .err()
                .unwrap_or_else(|| Stop::waiting("WaitingForMachines", "no control plane Machine has joined")));
        };
        // While one run goes on, there is nothing new to read.
        if before.is_none()
            || before != roster.run.as_ref().map(|_| roster.runs)
            || !facts.cluster.control_plane_initialized
        {
            members::store_kubeconfig(&converger.kubeconfig(this, &roster)?)?;
        }
        Ok(Running { endpoint, versions: roster.versions(), health })
    }

    fn delete(this: &mut Object<Self>, facts: Option<&ControlPlaneWithMachines>) -> Result {
        if this.state.is_none() {
            return Ok(());
        }
        Converger::new(this, facts)?.advance(this, true)
    }
}

fn report(this: &Object<AnsibleControlPlane>) -> Result<Roster> {
    let roster = this.state.clone().unwrap_or_default();
    members::report(
        &roster
            .members
            .iter()
            .map(|it| Held { name: it.machine.clone(), version: it.version.clone() })
            .collect::<Vec<_>>(),
    )?;
    Ok(roster)
}

/// A control plane needs its profile to the last, for its reset.
pub fn ensure_unused(profile: &str) -> Result {
    match Object::<AnsibleControlPlane>::list(&Selector::default())?.iter().find(|it| it.spec.profile == profile) {
        Some(user) => Err(Stop::waiting("InUse", format!("AnsibleControlPlane {} uses it", user.name))),
        None => Ok(()),
    }
}
