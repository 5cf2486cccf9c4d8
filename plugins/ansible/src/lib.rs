//! A distribution's Ansible playbooks as a control plane, over any provider's Machines that run sshd.
//!
//! ```text
//! AnsibleConfig        lets the runner in, and learns its Machine's address and host key
//! AnsibleControlPlane  keeps the members in order, and runs one step at a time
//! AnsibleProfile       says which playbooks each step is
//! ```

mod config;
mod control_plane;
mod converge;
mod import;
mod inventory;
mod profile;
mod roster;
mod run;
mod runner;

capw_sdk::plugin! {
    name: "ansible",
    capabilities: ["ssh", "jobs", "secret-transfer"],
    settings: [
        "gatherSeconds" = "60" => "How long a new Machine waits for others that are on their way, to join in one run.",
        "backoffSeconds" = "15" => "The pause after a step's first failed run. It triples with each further one.",
    ],
    kinds: [profile::AnsibleProfile, config::AnsibleConfig, control_plane::AnsibleControlPlane],
}

capw_sdk::importer!(import::convert);
