//! Keeps one plugin in line with its ConfigMaps. A bad upgrade leaves the last good version
//! serving, in a new process too, under the grants as they now stand (G2).

use super::config::{self, Config};
use super::crds::{self, Mode};
use super::package::{self, LAST_GOOD};
use super::provider_plugin::{self, Reporter};
use super::{Nudges, Registry, config_maps};
use crate::api::{self, Id, keys};
use crate::capability::{Observed, Policy};
use crate::contract::{Controller, Plugin, Served, served_kinds};
use crate::interface::{Description, Failure};
use crate::sandbox::{Compiled, Limits, Sandbox};
use crate::{metrics, text};
use anyhow::{Result, ensure};
use http::Method;
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};
use std::{sync::Arc, sync::atomic::Ordering::Relaxed, time::Duration};

const RETRY: Duration = Duration::from_secs(5);

/// A component that has compiled, fits the interface and describes itself validly.
pub struct Loaded {
    pub digest: String,
    pub description: Description,
    pub kinds: Vec<Served>,
    pub compiled: Compiled,
}

impl Loaded {
    pub async fn load(sandbox: &Arc<Sandbox>, wasm: &[u8]) -> Result<Self> {
        let compiled = sandbox.compile(wasm).await?;
        sandbox.link::<Observed>(&compiled, Limits::default())?;
        let description = sandbox.describe(&compiled).await?;
        ensure!(description.version.len() <= 64, "the plugin's version is over 64 bytes");
        let kinds = served_kinds(&description)?.into_iter().map(|(served, _)| served).collect();
        Ok(Self { digest: digest(wasm), kinds, description, compiled })
    }

    /// CRDs are made anew when needed, since they would be most of what an idle plugin holds.
    pub fn kinds_with_crds(&self) -> Vec<(Served, Value)> {
        served_kinds(&self.description).expect("they were made when it was loaded")
    }

    fn crds(&self, kinds: &[String]) -> Vec<Value> {
        self.kinds_with_crds().into_iter().filter(|it| kinds.contains(&it.0.plugins_kind)).map(|it| it.1).collect()
    }

    fn granted<'a>(&'a self, kinds: &'a [String]) -> impl Iterator<Item = &'a Served> {
        self.kinds.iter().filter(|served| kinds.contains(&served.plugins_kind))
    }
}

fn digest(wasm: &[u8]) -> String {
    format!("sha256:{}", text::sha256(wasm))
}

struct Running {
    loaded: Arc<Loaded>,
    kinds: Vec<String>,
    config: Config,
    controller: Controller,
}

pub struct Keeper {
    registry: Arc<Registry>,
    name: String,
    running: Option<Running>,
    /// By their identity, the last components that were loaded, so that none is compiled again at each retry.
    recent: Vec<(String, Result<Arc<Loaded>, Failure>)>,
    logged: Option<(Value, Result<(), Failure>)>,
}

impl Keeper {
    pub fn new(registry: Arc<Registry>, name: String) -> Self {
        Self { registry, name, running: None, recent: Vec::new(), logged: None }
    }

    pub async fn run(mut self, nudges: Arc<Nudges>) {
        let mut leadership = self.registry.host.leadership.clone();
        loop {
            let must_retry = self.sync(&nudges).await.unwrap_or_else(|error| {
                tracing::warn!(plugin = self.name, "a Kubernetes request failed, and is retried: {error}");
                true
            });
            nudges.has_synced.store(true, Relaxed);
            tokio::select! {
                () = nudges.wait() => {}
                () = leadership.changed() => {}
                () = tokio::time::sleep(RETRY), if must_retry => {}
            }
        }
    }

    /// Returns whether to try again with nothing changed.
    async fn sync(&mut self, nudges: &Nudges) -> Result<bool, api::Error> {
        let (source, config, last_good) =
            tokio::try_join!(self.read(""), self.read(config::SUFFIX), self.read(LAST_GOOD))?;
        let Some(source) =
            source.filter(|source| source.metadata.labels.as_ref().is_some_and(|it| it.contains_key(keys::PLUGIN)))
        else {
            self.stop().await;
            (self.recent, self.logged) = Default::default();
            metrics::forget_plugin(&self.name);
            if !self.registry.host.leadership.holds() {
                return Ok(false);
            }
            self.registry.host.client.delete(&self.path(LAST_GOOD)).await?;
            return self.reporter().withdraw().await.map(|()| false);
        };
        let version = |it: &ConfigMap| it.metadata.resource_version.clone().unwrap_or_default();
        let observed = provider_plugin::observed(&version(&source), config.as_ref().map(version).as_deref());
        let config = Config::parse(&config.and_then(|config| config.data).unwrap_or_default());
        let kinds = package::kinds(&source);

        // A revocation must not wait for a compile.
        if let Some(running) = &self.running {
            let kept = running
                .kinds
                .iter()
                .filter(|kind| kinds.as_ref().is_none_or(|kinds| kinds.contains(kind)))
                .cloned()
                .collect();
            self.serve(running.loaded.clone(), kept, &config).await;
        }
        let verdict = match self.upgrade(&source, kinds.as_deref(), &config).await {
            Ok((loaded, kinds)) => {
                self.save(&source, last_good).await?;
                self.serve(loaded.clone(), kinds.clone(), &config).await;
                self.recent.truncate(1);
                self.find_fault(&loaded, &kinds, &config)
            }
            Err(failure) => Err(self.fall_back(failure, last_good, kinds, &config).await),
        };
        let mut status = self.status();
        if self.logged.replace((status.clone(), verdict.clone())).is_none_or(|it| it.0 != status || it.1 != verdict) {
            let (plugin, version) = (&self.name, status["version"].as_str());
            match &verdict {
                Ok(()) => tracing::info!(plugin, version, "serving"),
                Err(failure) => tracing::warn!(plugin, version, reason = failure.reason, detail = failure.message),
            }
        }
        status["observed"] = observed.into();
        metrics::note_plugin(&self.name, verdict.is_ok());
        if self.registry.host.leadership.holds()
            && let Some(version) = self.reporter().report(status, &verdict).await?
        {
            nudges.report_written.store(version, Relaxed);
        }
        Ok(verdict.is_err_and(|failure| failure.retry))
    }

    async fn upgrade(
        &mut self,
        source: &ConfigMap,
        kinds: Option<&[String]>,
        config: &Config,
    ) -> Result<(Arc<Loaded>, Vec<String>), Failure> {
        let loaded = self.load(source).await?;
        let kinds = kinds.ok_or_else(|| self.ungranted(&loaded, &[]))?;
        let crds = loaded.crds(kinds);
        let mode = Mode::Upgrade {
            plugin: &self.name,
            digest: &loaded.digest,
            may_prune: config.allow_pruning == loaded.digest,
        };
        crds::install(&self.registry.host.client, &crds, mode).await?;
        Ok((loaded, kinds.into()))
    }

    async fn fall_back(
        &mut self,
        mut failure: Failure,
        last_good: Option<ConfigMap>,
        kinds: Option<Vec<String>>,
        config: &Config,
    ) -> Failure {
        if let Some(last_good) = last_good
            && let Ok(loaded) = self.load(&last_good).await
        {
            let mut kept = package::kinds(&last_good).unwrap_or_default();
            kept.retain(|kind| kinds.as_ref().is_none_or(|kinds| kinds.contains(kind)));
            let crds = loaded.crds(&kept);
            match crds::install(&self.registry.host.client, &crds, Mode::Restore).await {
                Ok(()) => self.serve(loaded, kept, config).await,
                Err(lost) if lost.reason == "KindTaken" => self.stop().await,
                Err(_) => failure.retry = true,
            }
        }
        if let Some(running) = &self.running {
            failure.message += &format!(" (version {} is still serving)", running.loaded.description.version);
        }
        failure
    }

    async fn load(&mut self, config_map: &ConfigMap) -> Result<Arc<Loaded>, Failure> {
        let name = &self.name;
        let refuse = |error: anyhow::Error| {
            Failure::lasting(
                "InvalidComponent",
                format!("ConfigMap {name} cannot be loaded: {error:#}. Make it again with `capw plugin pack`"),
            )
        };
        let identity = package::identity(config_map).map_err(refuse)?;
        if let Some(index) = self.recent.iter().position(|(known, _)| *known == identity) {
            self.recent[..=index].rotate_right(1);
            return self.recent[0].1.clone();
        }
        let wasm =
            package::component(&self.registry.host.client, config_map).await.map_err(
                |error| match package::is_image(config_map) {
                    true => Failure::passing("PullFailed", format!("{error:#}")),
                    false => refuse(error),
                },
            )?;
        let loaded = Loaded::load(&self.registry.sandbox, &wasm).await.and_then(|loaded| {
            // Grants and Secrets go by the name.
            ensure!(
                loaded.description.name == *name,
                "it holds the plugin {}, and must have that name",
                loaded.description.name
            );
            Ok(Arc::new(loaded))
        });
        let loaded = loaded.map_err(refuse);
        self.recent.truncate(1);
        self.recent.insert(0, (identity, loaded.clone()));
        loaded
    }

    fn find_fault(&self, loaded: &Loaded, kinds: &[String], config: &Config) -> Result<(), Failure> {
        if loaded.granted(kinds).count() < loaded.kinds.len() {
            return Err(self.ungranted(loaded, kinds));
        }
        match &config.problems(&loaded.description)[..] {
            [] => Ok(()),
            problems => Err(Failure::lasting(
                "InvalidConfig",
                format!("mend ConfigMap {}{}: {}", self.name, config::SUFFIX, problems.join("; ")),
            )),
        }
    }

    fn ungranted(&self, loaded: &Loaded, kinds: &[String]) -> Failure {
        let missing: Vec<&str> = loaded
            .description
            .kinds
            .iter()
            .filter(|kind| !kinds.contains(&kind.name))
            .map(|kind| &*kind.name)
            .collect();
        Failure::lasting(
            "KindNotGranted",
            format!(
                "to let it serve them, list {} under `{}` in ConfigMap {}",
                missing.join(" "),
                package::KINDS,
                self.name
            ),
        )
    }

    async fn serve(&mut self, loaded: Arc<Loaded>, kinds: Vec<String>, config: &Config) {
        if self
            .running
            .as_ref()
            .is_some_and(|it| it.loaded.digest == loaded.digest && it.kinds == kinds && it.config == *config)
        {
            return;
        }
        self.stop().await;
        let Registry { host, sandbox, management, .. } = &*self.registry;
        let plugin = Plugin {
            caller: Box::new(
                sandbox.link::<Observed>(&loaded.compiled, config.limits).expect("it linked when it was loaded"),
            ),
            limits: config.limits,
            kinds: loaded.granted(&kinds).cloned().collect(),
            settings: config.settings(&loaded.description),
            policy: Policy {
                plugin: self.name.clone(),
                plugin_namespace: host.plugin_namespace.clone(),
                asked: loaded.description.capabilities.clone(),
                grants: config.grants.clone(),
                management: management.clone(),
            },
        };
        self.running = Some(Running {
            controller: Controller::start(host.clone(), plugin),
            loaded,
            kinds,
            config: config.clone(),
        });
    }

    async fn stop(&mut self) {
        if let Some(running) = self.running.take() {
            running.controller.stop().await;
        }
    }

    async fn save(&self, source: &ConfigMap, last_good: Option<ConfigMap>) -> Result<(), api::Error> {
        let host = &self.registry.host;
        let is_same = |saved: &ConfigMap| saved.binary_data == source.binary_data && saved.data == source.data;
        if last_good.as_ref().is_some_and(is_same) || !host.leadership.holds() {
            return Ok(());
        }
        let copy = json!({"metadata": {"name": format!("{}{LAST_GOOD}", self.name)}, "data": source.data, "binaryData": source.binary_data});
        match last_good {
            Some(_) => host.client.write(Method::PUT, &self.path(LAST_GOOD), &copy).await,
            None => host.client.write(Method::POST, &config_maps().list_path(&host.plugin_namespace), &copy).await,
        }
    }

    fn status(&self) -> Value {
        let Some(Running { loaded, kinds, .. }) = &self.running else { return json!({}) };
        let served = loaded.description.kinds.iter().map(|kind| &kind.name).filter(|name| kinds.contains(name));
        json!({
            "version": loaded.description.version,
            "digest": loaded.digest,
            "shortDigest": loaded.digest["sha256:".len()..][..12],
            "kinds": served.collect::<Vec<_>>(),
            "capabilities": loaded.description.capabilities,
        })
    }

    fn path(&self, suffix: &str) -> String {
        config_maps().path(&Id::new(&self.registry.host.plugin_namespace, &format!("{}{suffix}", self.name)))
    }

    async fn read(&self, suffix: &str) -> Result<Option<ConfigMap>, api::Error> {
        self.registry.host.client.get(&self.path(suffix)).await
    }

    fn reporter(&self) -> Reporter<'_> {
        Reporter {
            client: &self.registry.host.client,
            namespace: &self.registry.host.plugin_namespace,
            name: &self.name,
        }
    }
}
