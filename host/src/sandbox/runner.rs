//! One plugin, ready to be called: each call gets a fresh store, and runs within the plugin's limits.

use super::guest::{Guest, LogLine};
use super::limits::{Budget, Limits, Memory};
use super::{Sandbox, meter};
use crate::interface::{Failure, PluginPre, Report, Request};
use std::{sync::Arc, time::Duration};
use tokio::sync::Semaphore;
use wasmtime::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Reconcile,
    Delete,
}

pub struct Runner<C: 'static> {
    pub(super) plugin: PluginPre<Guest<C>>,
    sandbox: Arc<Sandbox>,
    memory: Arc<Budget>,
    heavy_turn: Semaphore,
    pub limits: Limits,
}

pub struct Ended<C, T = Report> {
    pub result: Result<T, Failure>,
    pub capabilities: C,
    /// Not yet redacted.
    pub log: Vec<LogLine>,
    pub cpu_time: Duration,
    /// Its largest, in bytes.
    pub memory: usize,
}

impl<C> Ended<C> {
    pub fn map<D>(self, unwrap: impl FnOnce(C) -> D) -> Ended<D> {
        let Self { result, capabilities, log, cpu_time, memory } = self;
        Ended { result, capabilities: unwrap(capabilities), log, cpu_time, memory }
    }
}

impl<C> Runner<C> {
    pub(super) fn new(sandbox: Arc<Sandbox>, plugin: PluginPre<Guest<C>>, limits: Limits) -> Self {
        Self { plugin, sandbox, memory: Budget::new(limits.total_memory), heavy_turn: Semaphore::new(1), limits }
    }
}

impl<C: Send> Runner<C> {
    pub async fn call(&self, verb: Verb, request: &Request, capabilities: C) -> Ended<C> {
        let call = async |store: &mut Store<Guest<C>>| {
            let instance = self.plugin.instantiate_async(&mut *store).await?;
            match verb {
                Verb::Reconcile => instance.capw_provider_provider().call_reconcile(store, request).await,
                Verb::Delete => instance.capw_provider_provider().call_delete(store, request).await,
            }
        };
        self.run(capabilities, call).await
    }

    pub(super) async fn run<T>(
        &self,
        capabilities: C,
        call: impl AsyncFnOnce(&mut Store<Guest<C>>) -> wasmtime::Result<T>,
    ) -> Ended<C, T> {
        let Self { sandbox, limits, heavy_turn, .. } = self;
        let _slot = sandbox.instances.acquire().await;
        let memory = Memory::new(limits.memory, [self.memory.clone(), sandbox.memory.clone()]);
        let largeness = memory.largeness.clone();
        let mut store = Store::new(&sandbox.engine, Guest::new(capabilities, memory));
        store.limiter_async(|guest| &mut guest.memory);
        store.set_hostcall_fuel(limits.message_size);
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);

        let mut cpu_time = Duration::ZERO;
        let metered = sandbox.clock.meter(call(&mut store), &mut cpu_time, limits.cpu_time, heavy_turn, &largeness);
        let result = match tokio::time::timeout(limits.wall_time, metered).await {
            Ok(Some(result)) => result,
            Ok(None) => Err(Limits::exceeded("cpuTime", format!("{:?}", limits.cpu_time)).into()),
            Err(_) => Err(Limits::exceeded("wallTime", format!("{:?}", limits.wall_time)).into()),
        };

        let mut guest = meter::aside_if(&largeness, || store.into_data());
        guest.log_output();
        Ended {
            result: result.map_err(|error| guest.explain(error, limits)),
            capabilities: guest.capabilities,
            log: guest.console.lines,
            cpu_time,
            memory: guest.memory.size,
        }
    }
}
