//! Runs components under wasmtime: a fresh instance for each call, within limits.
//!
//! Whatever a plugin does, only its own call fails (G5). WASI is linked with clocks and
//! randomness, and with no files, environment or network.

mod compile;
mod formats;
mod guest;
mod limits;
mod meter;
mod runner;
mod yaml11;

pub use compile::compile_as_child;
pub use guest::LogLine;
pub use limits::Limits;
pub use runner::{Ended, Runner, Verb};

use crate::child::Children;
use crate::interface::importer::Imported;
use crate::interface::{self, Capabilities, Description, PluginPre};
use anyhow::{Context, Result, anyhow, bail};
use guest::Guest;
use limits::Budget;
use meter::Clock;
use std::sync::Arc;
use tokio::sync::Semaphore;
use wasmtime::component::{Component, HasSelf, Linker, types::ComponentItem};
use wasmtime::{Config, Engine, PoolingAllocationConfig, Store};

/// Calls in progress, over all plugins.
const INSTANCES: u32 = 1024;
/// Guest memory, over all plugins.
const MEMORY: usize = 1 << 30;

pub struct Sandbox {
    engine: Engine,
    pub children: Children,
    clock: Clock,
    instances: Semaphore,
    memory: Arc<Budget>,
}

#[derive(Clone)]
pub struct Compiled {
    component: Component,
    /// The version of `wit/` that it was built for.
    pub interface: String,
}

/// The part of the configuration that compiled code depends on.
fn code_config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    config
}

impl Sandbox {
    pub fn new(children: Children) -> Result<Arc<Self>> {
        let mut pool = PoolingAllocationConfig::new();
        // A component from componentize-py holds dozens of core instances and a few tables.
        pool.total_component_instances(INSTANCES)
            .total_stacks(INSTANCES)
            .total_memories(INSTANCES)
            .max_memories_per_component(1)
            .total_tables(INSTANCES * 4)
            .max_tables_per_component(4)
            .total_core_instances(INSTANCES * 64)
            .max_core_instances_per_component(64)
            .max_unused_warm_slots(8)
            .linear_memory_keep_resident(256 << 10)
            .table_keep_resident(16 << 10)
            .pagemap_scan(wasmtime::Enabled::Auto);
        let engine = Engine::new(code_config().enable_compiler(false).allocation_strategy(pool))?;
        Ok(Arc::new(Self {
            clock: Clock::start(&engine),
            engine,
            children,
            instances: Semaphore::new(INSTANCES as usize),
            memory: Budget::new(MEMORY),
        }))
    }

    pub async fn compile(&self, wasm: &[u8]) -> Result<Compiled> {
        let component = compile::compile(&self.engine, &self.children, wasm).await?;
        let shape = component.component_type();
        let Some(version) =
            shape.exports(&self.engine).find_map(|(name, _)| name.strip_prefix("capw:provider/provider@"))
        else {
            bail!("the component is no capw plugin: it does not export capw:provider/provider");
        };
        // Before 1.0, versions that differ only in their last number are compatible.
        if version.rsplit_once('.').map(|it| it.0) != interface::VERSION.rsplit_once('.').map(|it| it.0) {
            bail!("the plugin is built for interface {version}, and this capw serves {}", interface::VERSION);
        }
        Ok(Compiled { interface: version.into(), component })
    }

    /// With every capability a trap.
    fn powerless(self: &Arc<Self>, compiled: &Compiled) -> Result<Runner<()>> {
        let mut linker = self.linker::<()>(compiled)?;
        // wasmtime's own way to do this would also replace each WASI import of another patch version.
        let is_capability = |name: &str| {
            name.strip_prefix("capw:provider/").is_some_and(|it| !it.starts_with("log@") && !it.starts_with("formats@"))
        };
        for (name, import) in compiled.component.component_type().imports(&self.engine).filter(|it| is_capability(it.0))
        {
            let (ComponentItem::ComponentInstance(interface), mut traps) = (import.ty, linker.instance(name)?) else {
                continue;
            };
            for (function, _) in
                interface.exports(&self.engine).filter(|it| matches!(it.1.ty, ComponentItem::ComponentFunc(_)))
            {
                traps.func_new(function, |_, _, _, _| wasmtime::bail!("it used a capability where it has none"))?;
            }
        }
        self.runner(&linker, compiled, Limits::default())
    }

    /// The inner error is the plugin's own word on the file.
    pub async fn import(
        self: &Arc<Self>,
        compiled: &Compiled,
        file: &str,
        name: Option<&str>,
    ) -> Result<Result<Option<Imported>, String>> {
        let importer =
            compiled.component.get_export_index(None, format!("capw:provider/importer@{}", compiled.interface));
        let Some(convert) = importer.and_then(|it| compiled.component.get_export_index(Some(&it), "convert")) else {
            return Ok(Ok(None));
        };
        let runner = self.powerless(compiled)?;
        let call = async |store: &mut Store<_>| {
            let instance = runner.plugin.instance_pre().instantiate_async(&mut *store).await?;
            let convert = instance.get_typed_func::<_, (Result<Option<Imported>, String>,)>(&mut *store, convert)?;
            Ok(convert.call_async(store, (file, name)).await?.0)
        };
        runner.run((), call).await.result.map_err(|failure| anyhow!(failure.message))
    }

    pub async fn describe(self: &Arc<Self>, compiled: &Compiled) -> Result<Description> {
        let runner = self.powerless(compiled)?;
        let call = async |store: &mut Store<_>| {
            runner.plugin.instantiate_async(&mut *store).await?.capw_provider_provider().call_describe(store).await
        };
        runner.run((), call).await.result.map_err(|failure| anyhow!("describe failed: {}", failure.message))
    }

    pub fn link<C: Capabilities>(self: &Arc<Self>, compiled: &Compiled, limits: Limits) -> Result<Runner<C>> {
        let mut linker = self.linker::<C>(compiled)?;
        let capabilities: fn(&mut Guest<C>) -> &mut C = |guest| &mut guest.capabilities;
        macro_rules! link {
            ($($interface:ident, backend: $backend:literal $functions:tt)*) => {
                $(interface::$interface::add_to_linker::<_, HasSelf<C>>(&mut linker, capabilities)?;)*
            };
        }
        interface::each_capability!(link);
        self.runner(&linker, compiled, limits)
    }

    fn linker<C: Send>(&self, compiled: &Compiled) -> Result<Linker<Guest<C>>> {
        let mut linker = Linker::new(&self.engine);
        // Most plugins import none of it, and its code is then never paged in.
        if compiled.component.component_type().imports(&self.engine).any(|(name, _)| name.starts_with("wasi:")) {
            wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        }
        interface::log::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest: &mut Guest<C>| &mut guest.console)?;
        interface::formats::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest: &mut Guest<C>| &mut guest.formats)?;
        Ok(linker)
    }

    fn runner<C>(
        self: &Arc<Self>,
        linker: &Linker<Guest<C>>,
        compiled: &Compiled,
        limits: Limits,
    ) -> Result<Runner<C>> {
        let plugin = linker.instantiate_pre(&compiled.component).and_then(PluginPre::new).map_err(anyhow::Error::from);
        let plugin = plugin.with_context(|| format!("the plugin does not fit interface {}", interface::VERSION))?;
        Ok(Runner::new(self.clone(), plugin, limits))
    }
}
