//! AnsibleProfile: a distribution, as data.

use capw_sdk::{Kind, Object, Resource, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

pub type Vars = Map<String, Value>;

/// Says where a distribution's playbooks are, and which of them does what. Its variables are Jinja over those named capw_*.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnsibleProfile {
    /// The Job's image, which has Ansible and an SSH client.
    pub image: Option<String>,
    /// The folder of the playbooks, in the image, on the control node, or within the git repository.
    pub path: Option<String>,
    /// A repository to fetch them from.
    pub git: Option<Git>,
    /// Playbooks and what they include, by file name. A step finds these before those in the folder.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    pub groups: Groups,
    pub steps: Steps,
    /// Extra variables, which win over all others.
    #[serde(default)]
    pub vars: Vars,
    /// For each host, unless the inventory says otherwise.
    #[serde(default)]
    pub host_vars: Vars,
    /// Where a control plane host has an administrator's kubeconfig.
    pub kubeconfig: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Git {
    pub url: String,
    /// A commit, a tag or a branch.
    pub r#ref: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Groups {
    /// These hold exactly the control plane's hosts, oldest first.
    pub control_plane: Vec<String>,
    pub worker: Vec<String>,
    /// These hold every host.
    #[serde(default)]
    pub all: Vec<String>,
}

/// Each is a list of playbooks, which run one after another in one place.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Steps {
    create: Vec<Playbook>,
    add_control_plane: Vec<Playbook>,
    add_workers: Vec<Playbook>,
    /// Runs before `remove` when the first control plane host leaves, which is then listed last.
    #[serde(default)]
    promote: Vec<Playbook>,
    remove: Vec<Playbook>,
    upgrade: Vec<Playbook>,
    reset: Vec<Playbook>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Playbook {
    pub playbook: String,
    /// Runs it only on the hosts that the step is about, or only on the others.
    pub limit: Option<Limit>,
    /// Skips it if a host that is to be removed cannot be reached.
    #[serde(default, rename = "ifReachable")]
    pub if_reachable: bool,
    /// More extra variables.
    #[serde(default)]
    pub vars: Vars,
}

#[derive(Deserialize, JsonSchema)]
pub enum Limit {
    Targets,
    Others,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    Create,
    AddControlPlane,
    AddWorkers,
    Remove,
    Upgrade,
    Reset,
}

impl Step {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Create => "Creating",
            Self::AddControlPlane | Self::AddWorkers => "Adding",
            Self::Remove => "Removing",
            Self::Upgrade => "Upgrading",
            Self::Reset => "Resetting",
        }
    }
}

impl Steps {
    pub fn of(&self, step: Step, loses_first: bool) -> impl Iterator<Item = &Playbook> {
        self.promote.iter().filter(move |_| loses_first).chain(match step {
            Step::Create => &self.create,
            Step::AddControlPlane => &self.add_control_plane,
            Step::AddWorkers => &self.add_workers,
            Step::Remove => &self.remove,
            Step::Upgrade => &self.upgrade,
            Step::Reset => &self.reset,
        })
    }
}

impl Kind for AnsibleProfile {
    const NAME: &str = "AnsibleProfile";
    type Role = Resource;
    type Status = ();
    type State = ();

    fn reconcile(_: &mut Object<Self>, _: &Resource) -> Result {
        Ok(())
    }

    fn delete(this: &mut Object<Self>, _: Option<&Resource>) -> Result {
        crate::control_plane::ensure_unused(&this.name)
    }
}
