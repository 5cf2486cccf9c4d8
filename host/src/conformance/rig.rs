//! One run: the scenario's objects in a fresh store, with this standing in for Cluster API's core.

use super::store::{NAMESPACE, Store, apply_defaults};
use super::tap::{Injury, Point, Tape, Tapped};
use super::{Scenario, backend};
use crate::api::{Id, Resource, keys};
use crate::capability::Policy;
use crate::contract::{Capi, Host, Plugin, Served, Stepper};
use crate::interface::Role;
use crate::lease::Leadership;
use crate::registry::Loaded;
use crate::sandbox::Sandbox;
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::{rc::Rc, sync::Arc, time::Duration};

const CLUSTER: &str = "cluster";
const POLLS_A_SECOND: u32 = 4;
/// An error that has lasted so many passes will not pass.
const STUCK: u32 = 20;

struct Subject {
    resource: Resource,
    name: String,
    role: Role,
    is_failing: Cell<bool>,
}

pub struct Rig<'a> {
    sandbox: &'a Arc<Sandbox>,
    plugin: &'a Loaded,
    scenario: &'a Scenario,
    tape: &'a Tape,
    store: Store,
    /// In the order in which they are provisioned.
    subjects: Vec<Subject>,
    stepper: RefCell<Option<Rc<Stepper>>>,
    injury: Option<Injury>,
    has_crashed: Cell<bool>,
    /// What the backend held before the run.
    baseline: Vec<String>,
}

fn ready(object: &Value) -> &Value {
    &object["status"]["conditions"][0]
}

impl<'a> Rig<'a> {
    pub async fn new(
        sandbox: &'a Arc<Sandbox>,
        plugin: &'a Loaded,
        scenario: &'a Scenario,
        tape: &'a Tape,
        seed: u64,
        injury: Option<(Point, Injury)>,
    ) -> Result<Self> {
        let problems = scenario.config().problems(&plugin.description);
        ensure!(problems.is_empty(), "the scenario is wrong: {}", problems.join("; "));
        let (store, subjects, stepper, has_crashed, baseline) = Default::default();
        let mut rig = Self {
            sandbox,
            plugin,
            scenario,
            tape,
            store,
            subjects,
            stepper,
            has_crashed,
            baseline,
            injury: injury.as_ref().map(|it| it.1),
        };
        tape.begin_run(seed, injury);
        rig.store.create("clusters", json!({"metadata": {"name": CLUSTER}, "spec": {}}));
        let data = scenario.bootstrap_data.as_deref().unwrap_or("#cloud-config\nruncmd: ['true']\n");
        let metadata = json!({"name": "bootstrap-data", "labels": {keys::CLUSTER_NAME: CLUSTER}});
        rig.store
            .create("secrets", json!({"metadata": metadata, "stringData": {"value": data, "format": "cloud-config"}}));
        let kinds = plugin.kinds_with_crds();
        scenario.objects.iter().try_for_each(|object| rig.add(object.clone(), &kinds))?;
        ensure!(!rig.subjects.is_empty(), "the scenario has no object of the plugin's kinds");
        rig.subjects.sort_by_key(|it| {
            [Role::Resource, Role::Cluster, Role::ControlPlane, Role::Machine].iter().position(|role| *role == it.role)
        });
        rig.baseline = rig.made().await?;
        Ok(rig)
    }

    fn add(&mut self, mut object: Value, kinds: &[(Served, Value)]) -> Result<()> {
        let [kind, name] =
            [&object["kind"], &object["metadata"]["name"]].map(|it| it.as_str().unwrap_or_default().to_owned());
        let described = self.plugin.description.kinds.iter().find(|it| it.name == kind);
        let (Some(described), Some((served, crd))) = (described, kinds.iter().find(|it| it.0.resource.kind == kind))
        else {
            ensure!(
                matches!(&*kind, "Secret" | "ConfigMap"),
                "the scenario has a {kind}, which is not one of the plugin's kinds"
            );
            object["metadata"]["labels"][keys::secret_label(&self.plugin.description.name)] = "true".into();
            self.store.create(&format!("{}s", kind.to_lowercase()), object);
            return Ok(());
        };
        apply_defaults(&mut object, &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
        let reference = json!({"apiGroup": served.resource.group, "kind": kind, "name": name});
        let owner = match described.role {
            Role::Resource => None,
            Role::BootstrapConfig | Role::ControlPlaneWithMachines => {
                bail!("the scenario has a {kind}, whose role the kit does not drive: leave it out")
            }
            Role::Machine => {
                let version = self.scenario.kubernetes_version.as_deref().unwrap_or("v1.34.0");
                let spec = json!({"clusterName": CLUSTER, "version": version, "infrastructureRef": reference, "bootstrap": {"dataSecretName": "bootstrap-data"}});
                self.store.create("machines", json!({"metadata": {"name": name, "labels": object["metadata"].get("labels").unwrap_or(&json!({}))}, "spec": spec}));
                Some(("Machine", &*name))
            }
            role => {
                let field = if role == Role::Cluster { "infrastructureRef" } else { "controlPlaneRef" };
                self.store.merge("clusters", CLUSTER, &json!({"spec": {field: reference}}));
                Some(("Cluster", CLUSTER))
            }
        };
        if let Some((kind, name)) = owner {
            object["metadata"]["ownerReferences"] =
                json!([{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, "name": name}]);
            object["metadata"]["labels"][keys::CLUSTER_NAME] = CLUSTER.into();
        }
        self.store.create(&served.resource.plural, object);
        self.subjects.push(Subject {
            resource: served.resource.clone(),
            name,
            role: described.role,
            is_failing: false.into(),
        });
        Ok(())
    }

    /// What the backend holds that it did not before the run.
    pub async fn made(&self) -> Result<Vec<String>> {
        let live = async { backend::inventory(self.scenario).await.map_err(|error| format!("{error:#}")) };
        let answer =
            self.tape.ask("the inventory", Value::Null, live).await.with_context(|| diverged("the inventory"))?;
        let mut now = answer.map_err(|error| anyhow!(error))?;
        for earlier in &self.baseline {
            now.iter().position(|line| line == earlier).map(|index| now.swap_remove(index));
        }
        now.sort();
        Ok(now)
    }

    /// Returns false if a crash has cut it short for good.
    pub async fn create(&self) -> Result<bool> {
        let is_cut_short = || self.has_crashed.get() && self.injury == Some(Injury::CrashThenDelete);
        self.settle(|_, object| is_cut_short() || object.is_some_and(|it| ready(it)["status"] == "True")).await?;
        Ok(!is_cut_short())
    }

    pub async fn repeat(&self) -> Result<()> {
        // One round more lets each object take in the others' last changes.
        self.round().await?;
        let before: Vec<_> = self.subjects.iter().map(|it| self.get(it)).collect();
        self.round().await?;
        for (subject, before) in self.subjects.iter().zip(before) {
            ensure!(
                self.get(subject) == before,
                "{} {} is written at every pass: its status or state keeps changing",
                subject.resource.kind,
                subject.name
            );
        }
        Ok(())
    }

    pub async fn pause(&self) -> Result<()> {
        let calls = self.tape.plugin_calls();
        self.annotate_all(keys::PAUSED, Some(""));
        self.round().await?;
        ensure!(self.tape.plugin_calls() == calls, "the plugin was called for a paused object");
        self.annotate_all(keys::PAUSED, None);
        self.create().await.map(drop)
    }

    /// As `clusterctl move` leaves things: a new process, and no status.
    pub async fn relocate(&self) -> Result<()> {
        self.stepper.take();
        for subject in &self.subjects {
            self.store.merge(&subject.resource.plural, &subject.name, &json!({"status": null}));
        }
        self.create().await.map(drop)
    }

    pub async fn delete(&self) -> Result<()> {
        for subject in self.subjects.iter().rev() {
            self.store.delete(&subject.resource.plural, &subject.name);
            if subject.role == Role::Machine {
                self.store.delete("secrets", "bootstrap-data");
            }
            self.settle(|it, object| !std::ptr::eq(it, subject) || object.is_none()).await?;
        }
        Ok(())
    }

    /// After a finding, gives the plugin the chance to clean up.
    pub async fn sweep(&self) {
        if !self.tape.has_diverged() {
            let _ = self.delete().await;
        }
    }

    fn get(&self, subject: &Subject) -> Option<Value> {
        self.store.get(&subject.resource.plural, &subject.name)
    }

    fn annotate_all(&self, key: &str, value: Option<&str>) {
        for subject in &self.subjects {
            self.store.merge(
                &subject.resource.plural,
                &subject.name,
                &json!({"metadata": {"annotations": {key: value}}}),
            );
        }
    }

    async fn settle(&self, is_there: impl Fn(&Subject, Option<&Value>) -> bool) -> Result<()> {
        let (mut idle_rounds, mut failed_rounds) = (0, 0);
        loop {
            let Some(behind) = self.subjects.iter().find(|it| !is_there(it, self.get(it).as_ref())) else {
                return Ok(());
            };
            let object = self.get(behind).unwrap_or_default();
            failed_rounds = if behind.is_failing.get() { failed_rounds + 1 } else { 0 };
            if failed_rounds > STUCK || idle_rounds > self.scenario.timeout_seconds.unwrap_or(120) * POLLS_A_SECOND {
                let [reason, message] =
                    ["reason", "message"].map(|key| ready(&object)[key].as_str().unwrap_or_default());
                bail!("{} {} stays at {reason}: {message}", behind.resource.kind, behind.name);
            }
            let (reason, was_pending) = (ready(&object)["reason"].clone(), self.tape.is_injury_pending());
            self.round().await?;
            let is_same = self.get(behind).is_some_and(|it| ready(&it)["reason"] == reason);
            if is_same && was_pending == self.tape.is_injury_pending() {
                idle_rounds += 1;
                if !self.tape.is_replay() {
                    tokio::time::sleep(Duration::from_secs(1) / POLLS_A_SECOND).await;
                }
            }
        }
    }

    /// One pass over each object, or as many as come before a crash.
    async fn round(&self) -> Result<()> {
        let stepper = self.stepper()?;
        for subject in &self.subjects {
            let id = Id::new(NAMESPACE, &subject.name);
            tokio::select! {
                passed = stepper.pass(&subject.resource.kind, &id) => subject.is_failing.set(passed?),
                missing = self.tape.crashed() => {
                    self.stepper.take();
                    self.has_crashed.set(true);
                    return missing.map_or(Ok(()), |call| Err(anyhow!(diverged(&call))));
                }
            }
            self.act_as_core(subject);
        }
        Ok(())
    }

    fn act_as_core(&self, subject: &Subject) {
        let has_infrastructure = self.subjects.iter().any(|it| it.role == Role::Cluster);
        let object = self.get(subject).unwrap_or_default();
        let is_provisioned = object["status"]["initialization"]["provisioned"] == true;
        if !has_infrastructure || subject.role == Role::Cluster && is_provisioned {
            let endpoint = object["spec"].get("controlPlaneEndpoint");
            let patch = json!({"spec": {"controlPlaneEndpoint": endpoint}, "status": {"initialization": {"infrastructureProvisioned": true}}});
            self.store.merge("clusters", CLUSTER, &patch);
        }
        if subject.role == Role::Machine && is_provisioned {
            self.store.merge("machines", &subject.name, &json!({"spec": {"providerID": object["spec"]["providerID"]}}));
        }
    }

    fn stepper(&self) -> Result<Rc<Stepper>> {
        if let Some(stepper) = &*self.stepper.borrow() {
            return Ok(stepper.clone());
        }
        let (description, config) = (&self.plugin.description, self.scenario.config());
        let host = Host {
            client: self.store.client(),
            children: self.sandbox.children.clone(),
            capi: Capi::default(),
            leadership: Leadership::unopposed(),
            plugin_namespace: "capw-system".into(),
            namespace: None,
            watch_filter: None,
        };
        let plugin = Plugin {
            caller: Box::new(Tapped {
                runner: self.sandbox.link(&self.plugin.compiled, config.limits)?,
                tape: self.tape.clone(),
            }),
            limits: config.limits,
            kinds: self.plugin.kinds.clone(),
            settings: config.settings(description),
            policy: Policy {
                plugin: description.name.clone(),
                asked: description.capabilities.clone(),
                grants: config.grants,
                ..Policy::default()
            },
        };
        Ok(self.stepper.borrow_mut().insert(Rc::new(Stepper::new(Arc::new(host), plugin))).clone())
    }
}

fn diverged(call: &str) -> String {
    format!("the recording does not have {call} here, so the plugin has changed: test it live, and record again")
}
