//! Follows the run that is under way, and starts the next. The roster is committed before each start.

use crate::config::{AnsibleConfig, Contact};
use crate::control_plane::AnsibleControlPlane;
use crate::inventory::Host;
use crate::profile::{AnsibleProfile, Step};
use crate::roster::{Candidate, Failure, Roster, Task};
use crate::run::{self, Run};
use crate::runner::Runner;
use capw_sdk::members::{ControlPlaneWithMachines, Member};
use capw_sdk::ssh::{self, EndedRun};
use capw_sdk::{Endpoint, Object, Result, Selector, Stop, json::revision, now, random, recheck_after, seconds};
use serde_json::json;
use std::time::Duration;

type This = Object<AnsibleControlPlane>;

pub struct Converger<'a> {
    facts: Option<&'a ControlPlaneWithMachines>,
    configs: Vec<Object<AnsibleConfig>>,
    profile: Option<Object<AnsibleProfile>>,
    runner: Runner,
}

fn key(roster: &Roster, number: u32) -> String {
    format!("{:06x}-{number}", roster.id)
}

impl<'a> Converger<'a> {
    pub fn new(this: &This, facts: Option<&'a ControlPlaneWithMachines>) -> Result<Self> {
        let configs = Object::list(&facts.map_or_else(Selector::default, |it| Selector::cluster(&it.cluster.name)))?;
        Ok(Self { facts, configs, profile: Object::get(&this.spec.profile)?, runner: Runner::of(this) })
    }

    fn members(&self) -> &'a [Member] {
        self.facts.map_or(&[], |it| &it.members)
    }

    fn contact(&self, machine: &str) -> Option<(&Object<AnsibleConfig>, &Contact)> {
        self.configs.iter().find_map(|config| Some((config, config.state.as_ref().filter(|it| it.machine == machine)?)))
    }

    fn profile(&self, this: &This) -> Result<&AnsibleProfile> {
        let missing =
            || Stop::failed("ProfileMissing", format!("there is no AnsibleProfile {}: apply one", this.spec.profile));
        self.profile.as_ref().map(|it| &it.spec).ok_or_else(missing)
    }

    /// With none given, that of the first control plane host.
    pub fn endpoint(&self, roster: &Roster) -> Option<Endpoint> {
        let cluster = &self.facts?.cluster;
        let first = || self.contact(&roster.members.iter().find(|it| it.control_plane)?.machine);
        cluster.endpoint.clone().or_else(|| {
            Some(Endpoint { host: first()?.1.internal.clone(), port: cluster.api_server_port.unwrap_or(6443) })
        })
    }

    /// From the first control plane host that answers.
    pub fn kubeconfig(&self, this: &This, roster: &Roster) -> Result<String> {
        let (path, mut result) = (
            &self.profile(this)?.kubeconfig,
            Err(Stop::retry("Unreachable", "no control plane Machine has its AnsibleConfig")),
        );
        for (config, contact) in roster
            .members
            .iter()
            .filter(|it| it.control_plane && it.version.is_some())
            .filter_map(|it| self.contact(&it.machine))
        {
            result = result.or_else(|_| contact.target(&this.spec.ssh, &config.name)?.run(r#"cat -- "$1""#, &[path]));
        }
        result
    }

    /// Succeeds once there is nothing left to do.
    pub fn advance(&self, this: &mut This, is_deleting: bool) -> Result {
        let mut roster = this.state.clone().unwrap_or_else(|| Roster { id: random() as u32 >> 8, ..Roster::default() });
        loop {
            if let Some(task) = roster.run.clone() {
                if is_deleting && task.step != Step::Reset {
                    self.runner.forget(&key(&roster, roster.runs))?;
                    roster.run = None;
                } else {
                    self.follow(this, &mut roster, &task)?;
                }
            }
            roster.members.retain(|entry| self.members().iter().any(|it| it.name == entry.machine));
            let next = self.next(this, &roster, is_deleting)?;
            roster.failure.take_if(|it| next.as_ref().is_none_or(|task| it.revision != self.revision(this, task)));
            let Some(task) = next else { return self.rest(this, roster, is_deleting) };
            match &roster.failure {
                // What is being deleted must go in the end. Only a control plane's member that stays behind would do harm.
                Some(it) if it.count >= this.spec.runner.attempts.unwrap_or(3) => match task.step {
                    Step::Reset => roster.complete(&task),
                    Step::Remove
                        if task.targets.iter().all(|it| roster.entry(it).is_some_and(|it| !it.control_plane)) =>
                    {
                        roster.complete(&task)
                    }
                    _ => {
                        let remedy = "edit the spec or the profile, or give the annotation capw.cluster.x-k8s.io/retry a new value";
                        let stop = Stop::failed(
                            "RunFailed",
                            format!("{}\nIt is not tried again until you {remedy}", it.message),
                        );
                        return this.commit(Some(roster)).and(Err(stop));
                    }
                },
                Some(it) if now() < self.retry_time(it)? => {
                    recheck_after(self.retry_time(it)? - now());
                    let stop = Stop::waiting("RunFailed", format!("{}\nIt is tried again", it.message));
                    return this.commit(Some(roster)).and(Err(stop));
                }
                _ => {
                    // The run before this one stays, for its log.
                    roster
                        .runs
                        .checked_sub(1)
                        .filter(|&it| it > 0)
                        .map_or(Ok(()), |it| self.runner.forget(&key(&roster, it)))?;
                    roster.begin(task);
                }
            }
            this.commit(Some(roster.clone()))?;
        }
    }

    fn next(&self, this: &This, roster: &Roster, is_deleting: bool) -> Result<Option<Task>> {
        if is_deleting {
            let task = Task {
                step: Step::Reset,
                targets: Vec::new(),
                version: roster.versions().pop().unwrap_or_default(),
                has_started: false,
            };
            return Ok((!roster.members.is_empty() && self.profile.is_some()).then_some(task));
        }
        self.profile(this)?;
        let version = self
            .facts
            .and_then(|it| it.version.as_ref())
            .ok_or_else(|| Stop::failed("InvalidObject", "set spec.version"))?;
        let candidate = |it: &'a Member| Candidate {
            machine: &it.name,
            control_plane: it.control_plane,
            deleting: it.deleting,
            reachable_for: self.contact(&it.name).map(|(_, contact)| now().as_secs().saturating_sub(contact.since)),
        };
        Ok(roster.next(
            &self.members().iter().map(candidate).collect::<Vec<_>>(),
            version,
            seconds("gatherSeconds")?.as_secs(),
        ))
    }

    /// No run is due.
    fn rest(&self, this: &mut This, roster: Roster, is_deleting: bool) -> Result {
        let awaited = self.members().iter().filter(|it| !it.deleting && roster.entry(&it.name).is_none());
        let awaited: Vec<&str> = awaited.map(|it| it.name.as_str()).take(3).collect();
        if is_deleting {
            // A control node that is gone must not keep the cluster.
            (roster.runs.saturating_sub(1)..=roster.runs)
                .for_each(|number| drop(self.runner.forget(&key(&roster, number))));
            return this.commit(None);
        }
        this.commit(Some(roster))?;
        if awaited.is_empty() {
            return Ok(());
        }
        recheck_after(Duration::from_secs(5));
        Err(Stop::waiting(
            "WaitingForMachines",
            format!("not yet reachable, or waiting for others to be: {}. See their AnsibleConfigs", awaited.join(", ")),
        ))
    }

    fn revision(&self, this: &This, task: &Task) -> String {
        let profile = self.profile.as_ref().map(|it| &it.spec_revision);
        revision(&json!([
            task.step,
            task.targets,
            task.version,
            this.spec_revision,
            profile,
            this.annotations.get("capw.cluster.x-k8s.io/retry")
        ]))
    }

    fn retry_time(&self, failure: &Failure) -> Result<Duration> {
        Ok(Duration::from_secs(failure.time) + seconds("backoffSeconds")? * 3u32.pow(failure.count - 1))
    }

    /// Succeeds once the run has ended, well or not.
    fn follow(&self, this: &mut This, roster: &mut Roster, task: &Task) -> Result {
        let key = key(roster, roster.runs);
        let state = match self.runner.status(&key)? {
            ssh::Run::NotStarted if task.has_started => ssh::Run::Interrupted("the run is gone".into()),
            ssh::Run::NotStarted => self.runner.start(&key, self.describe(this, roster, task)?, &this.spec)?,
            found => found,
        };
        let (place, log) = self.runner.output(&key)?;
        this.status.log = Some(place.clone());
        match state {
            ssh::Run::NotStarted | ssh::Run::Running => {
                roster.run = Some(Task { has_started: true, ..task.clone() });
                this.commit(Some(roster.clone()))?;
                recheck_after(self.runner.poll_delay());
                let progress = run::progress(&log).or(log.starts_with("its Pod").then_some(&log)).unwrap_or("starting");
                return Err(Stop::waiting(task.step.reason(), format!("run {}: {progress}", roster.runs)));
            }
            ssh::Run::Ended(EndedRun { status: 0, .. }) => roster.complete(task),
            ssh::Run::Ended(EndedRun { log, .. }) | ssh::Run::Interrupted(log) => {
                let revision = self.revision(this, task);
                let count = 1 + roster.failure.as_ref().filter(|it| it.revision == revision).map_or(0, |it| it.count);
                let message =
                    format!("run {} failed, at attempt {count}: {}\nIts log: {place}", roster.runs, run::failure(&log));
                (roster.run, roster.failure) =
                    (None, Some(Failure { revision, count, time: now().as_secs(), message }));
            }
        }
        this.commit(Some(roster.clone()))
    }

    fn describe<'b>(&'b self, this: &'b This, roster: &Roster, task: &'b Task) -> Result<Run<'b>> {
        let mut hosts = Vec::new();
        for entry in roster
            .members
            .iter()
            .filter(|it| it.version.is_some() || task.targets.contains(&it.machine) || task.step == Step::Reset)
        {
            let Some(member) = self.members().iter().find(|it| it.name == entry.machine) else { continue };
            let lost = || {
                Stop::retry(
                    "ConfigMissing",
                    format!(
                        "Machine {} has lost its AnsibleConfig: remove its pre-terminate hook, and delete it",
                        member.name
                    ),
                )
            };
            let (config, contact) = self.contact(&member.name).ok_or_else(lost)?;
            hosts.push(Host {
                config,
                contact,
                control_plane: entry.control_plane,
                provider_id: member.provider_id.as_deref(),
            });
        }
        let mut leaving = hosts
            .iter()
            .filter(|it| matches!(task.step, Step::Remove | Step::Reset) && task.targets.contains(&it.contact.machine));
        let answers = |it: &Host| {
            it.contact.target(&this.spec.ssh, &it.config.name).and_then(|target| target.run(":", &[])).is_ok()
        };
        Ok(Run {
            is_reachable: leaving.all(answers),
            endpoint: self.endpoint(roster),
            cluster: self.facts.map(|it| &it.cluster),
            profile: self.profile(this)?,
            inventory: &this.spec.inventory,
            jump_host: this.spec.ssh.jump_host.as_ref(),
            task,
            hosts,
        })
    }
}
