//! SSHHost: the inventory.

use crate::claim::Claim;
use crate::cleanup;
use crate::machine::SshMachine;
use crate::survey::{Hardware, Survey};
use capw_sdk::secret::SecretRef;
use capw_sdk::ssh::{Login, Target};
use capw_sdk::{Description, Kind, Object, Resource, Result, Stop, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A Linux host with kubeadm, a kubelet and a container runtime, which an SSHMachine may claim.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SshHost {
    #[serde(flatten)]
    pub access: Access,
    /// The address that its Node reports, if that is not the SSH address.
    pub internal_address: Option<String>,
    /// Whether commands run under sudo. By default they do, unless the user is root.
    sudo: Option<bool>,
    /// A host through which this one is reached.
    jump_host: Option<Access>,
    /// A Machine that names a failure domain claims only hosts in it.
    pub failure_domain: Option<String>,
    /// Shell commands that clean the host when its machine is deleted, in place of `kubeadm reset`. Each must succeed.
    pub cleanup_commands: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    /// An IPv4 or IPv6 address, or a name.
    #[schemars(length(min = 1, max = 253))]
    pub address: String,
    /// The SSH port.
    #[serde(default = "default_port")]
    #[schemars(range(min = 1))]
    port: u16,
    /// The user to log in as.
    #[serde(default = "default_user")]
    user: String,
    /// A Secret with ssh-privatekey (and passphrase) or password, and sudo-password if sudo wants another.
    secret_ref: SecretRef,
    /// The host's public key, or its SHA256 fingerprint. Without it, the first key seen is pinned.
    host_key: Option<String>,
}

fn default_port() -> u16 {
    22
}

fn default_user() -> String {
    "root".into()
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
}

impl Access {
    fn login(&self) -> Login {
        Login {
            host: self.address.clone(),
            port: self.port,
            user: self.user.clone(),
            secret: self.secret_ref.name.clone(),
            host_key: self.host_key.clone(),
        }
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
            .wide_column("OS", ".status.os")
            .wide_column("Architecture", ".status.architecture")
            .wide_column("CPUs", ".status.cpus")
            .wide_column("Memory MiB", ".status.memoryMiB")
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
                Err(Stop::waiting(
                    "Claimed",
                    format!("SSHMachine {} holds this host: delete its Machine first", claim.machine),
                ))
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
        cleanup::run(this, claim)?;
        this.status.claimed_by = None;
        return this.commit(None);
    }
    this.status.state = Some(State::Claimed);
    // A move brings hosts before their machines, so a claim whose machine is absent is never ended here.
    if this.deleting && Object::<SshMachine>::get(&claim.machine)?.is_none() {
        this.commit(Some(Claim { released: true, ..claim }))?;
        return settle_claim(this);
    }
    Ok(())
}

fn check(this: &mut Object<SshHost>) -> Result {
    if this.state.is_none() {
        this.status.state = Some(State::Unreachable);
    }
    let survey = Survey::of(this)?;
    let vacancy = survey.vacancy();
    this.status.hardware = survey.hardware;
    if let Some(claim) = this.state.clone() {
        // A claim that landed after its machine had chosen another host.
        if survey.mark != Some(claim.mark(&this.namespace))
            && Object::<SshMachine>::get(&claim.machine)?
                .and_then(|it| it.state)
                .is_some_and(|choice| choice.id != claim.id)
        {
            this.commit(Some(Claim { released: true, ..claim }))?;
            return settle_claim(this).and_then(|()| check(this));
        }
        return Ok(());
    }
    this.status.state = Some(if vacancy.is_ok() { State::Free } else { State::InUse });
    vacancy
}
