//! AnsibleConfig: bootstrap data that only lets the runner in.

use crate::control_plane::{AnsibleControlPlane, Ssh};
use crate::profile::Vars;
use capw_sdk::bootstrap::{BootstrapData, SENTINEL};
use capw_sdk::inventory::dns_name;
use capw_sdk::json::{fields, text};
use capw_sdk::members::{Bootstrap, Member};
use capw_sdk::ssh::{Login, Target};
use capw_sdk::{AddressKind, Description, Kind, Object, Result, Selector, Stop, condition, now, recheck_after, secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{net::IpAddr, time::Duration};

pub const USER: &str = "capw";

/// Makes a Machine a member of its cluster's AnsibleControlPlane.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct AnsibleConfig {
    /// More groups for its host.
    pub groups: Vec<String>,
    /// Its host's variables.
    pub vars: Vars,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct ConfigStatus {
    /// Its name in the inventory.
    host: Option<String>,
    /// The Kubernetes version that the control plane has installed on it.
    version: Option<String>,
}

/// How the runner reaches it. It is kept, so that a dead host is still known by its address.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Contact {
    pub machine: String,
    pub host: String,
    /// For SSH, and within the cluster.
    pub address: String,
    pub port: u16,
    pub internal: String,
    pub host_key: String,
    pub jump_key: Option<String>,
    /// When the login first worked, in seconds since 1970.
    pub since: u64,
}

impl Contact {
    pub fn target(&self, ssh: &Ssh, config: &str) -> Result<Target> {
        let host_key = Some(self.host_key.clone()).filter(|it| !it.is_empty());
        Ok(Target {
            login: Login {
                host: self.address.clone(),
                port: self.port,
                user: USER.into(),
                secret: secret::cluster_key()?.0,
                host_key,
            },
            jump: ssh.jump_host.as_ref().map(|it| it.login()),
            sudo: true,
            pinned_on: Some((AnsibleConfig::NAME.into(), config.into())),
        })
    }
}

impl Kind for AnsibleConfig {
    const NAME: &str = "AnsibleConfig";
    type Role = Bootstrap;
    type Status = ConfigStatus;
    type State = Contact;

    fn describe(kind: &mut Description) {
        kind.column("Host", ".status.host").column("Version", ".status.version").upgrades_in_place();
    }

    fn reconcile(this: &mut Object<Self>, Bootstrap { cluster, machine }: &Bootstrap) -> Result<BootstrapData> {
        let machine = machine
            .as_ref()
            .ok_or_else(|| Stop::failed("InvalidObject", "a MachinePool cannot use an AnsibleConfig"))?;
        let control_plane = Object::<AnsibleControlPlane>::list(&Selector::cluster(&cluster.name))?.pop();
        let control_plane = control_plane
            .ok_or_else(|| Stop::waiting("WaitingForControlPlane", "the Cluster has no AnsibleControlPlane"))?;
        if this.state.is_none() && !machine.addresses.is_empty() {
            match meet(this, machine, &control_plane.spec) {
                Ok(contact) => this.commit(Some(contact))?,
                Err(stop) => {
                    condition("Reachable", false, &stop.reason, stop.message);
                    recheck_after(Duration::from_secs(2));
                }
            }
        }
        if let Some(contact) = &this.state {
            condition("Reachable", true, "Reachable", "");
            let member = control_plane.state.iter().flat_map(|it| &it.members).find(|it| it.machine == machine.name);
            this.status =
                ConfigStatus { host: Some(contact.host.clone()), version: member.and_then(|it| it.version.clone()) };
        }

        let user = json!({"name": USER, "shell": "/bin/sh", "sudo": "ALL=(ALL) NOPASSWD:ALL", "ssh_authorized_keys": [secret::cluster_key()?.1]});
        let document =
            json!({"users": [user], "runcmd": [format!("mkdir -p /run/cluster-api && echo success >{SENTINEL}")]});
        Ok(BootstrapData { value: format!("#cloud-config\n{document}\n").into(), format: None })
    }
}

fn meet(this: &Object<AnsibleConfig>, machine: &Member, control_plane: &AnsibleControlPlane) -> Result<Contact> {
    let first = |kinds: &[AddressKind]| {
        kinds.iter().find_map(|kind| machine.addresses.iter().find(|it| it.kind == *kind)).map(|it| it.value.clone())
    };
    let internal =
        first(&[AddressKind::InternalIp, AddressKind::ExternalIp, AddressKind::InternalDns, AddressKind::ExternalDns]);
    let internal = internal.ok_or_else(|| Stop::waiting("NoAddress", "the Machine has no address yet"))?;
    let address = first(&[AddressKind::ExternalIp]).unwrap_or(internal.clone());
    if let Some(odd) = [&address, &internal]
        .into_iter()
        .find(|it| it.parse::<IpAddr>().is_err() && dns_name(it) != it.to_ascii_lowercase())
    {
        return Err(Stop::failed(
            "NoAddress",
            format!("the Machine's address {odd:?} is neither an IP address nor a name"),
        ));
    }

    let hostname = dns_name(&first(&[AddressKind::Hostname]).unwrap_or(machine.name.clone()));
    let listed = || fields(&control_plane.inventory["all"]["hosts"]);
    let is_at = |(name, vars): &(&String, &Value)| {
        let places = [name.as_str(), text(&vars["ansible_host"]), text(&vars["ip"])];
        machine.addresses.iter().any(|it| places.contains(&it.value.as_str()))
    };
    let entry = listed().find(|it| *it.0 == hostname).or_else(|| listed().find(is_at));
    let port = entry
        .and_then(|it| capw_sdk::json::scalar(&it.1["ansible_port"])?.parse().ok())
        .unwrap_or(control_plane.ssh.port.unwrap_or(22));
    let host = entry.map_or(hostname, |it| it.0.clone());
    let (machine, since) = (machine.name.clone(), now().as_secs());
    let mut contact =
        Contact { machine, host, address, port, internal, host_key: String::new(), jump_key: None, since };
    let target = contact.target(&control_plane.ssh, &this.name)?;
    // The login can work a moment before sudo does.
    target.run(":", &[])?;
    (contact.host_key, contact.jump_key) = target.host_keys()?;
    Ok(contact)
}
