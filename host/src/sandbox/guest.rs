//! What the store holds for the length of one call.

use super::limits::{Limits, Memory};
use crate::interface::{Failure, log};
use crate::text;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

const LOG_LINES: usize = 100;
const LINE_BYTES: usize = 2048;

pub type LogLine = (log::Level, String);

pub struct Guest<C> {
    pub capabilities: C,
    pub console: Console,
    pub memory: Memory,
    /// Made at first use: most plugins import no WASI.
    wasi: Option<Box<(WasiCtx, ResourceTable)>>,
}

#[derive(Default)]
pub struct Console {
    pub lines: Vec<LogLine>,
    panic: Option<String>,
}

impl<C> Guest<C> {
    pub fn new(capabilities: C, memory: Memory) -> Self {
        Self { capabilities, console: Console::default(), memory, wasi: None }
    }

    /// Why a call ended without a result.
    pub fn explain(&self, error: wasmtime::Error, limits: &Limits) -> Failure {
        if let Some(failure) = error.downcast_ref::<Failure>() {
            return failure.clone();
        }
        // wasmtime's error for this has no public type.
        if error.root_cause().to_string().contains("fuel allocated for hostcalls") {
            return limits.message_too_large();
        }
        let cause = self.console.panic.clone().unwrap_or_else(|| error.root_cause().to_string());
        Failure::passing("PluginCrashed", format!("the plugin crashed, which is for its author to mend: {cause}"))
    }
}

impl log::Host for Console {
    async fn write(&mut self, level: log::Level, message: String) {
        if self.lines.len() < LOG_LINES {
            self.lines.push((level, text::truncate(message, LINE_BYTES)));
        }
    }

    async fn panic(&mut self, message: String) {
        self.panic = Some(text::truncate(message, LINE_BYTES));
    }
}

impl<C: Send> WasiView for Guest<C> {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (ctx, table) = &mut **self.wasi.get_or_insert_with(|| {
            let ctx = WasiCtx::builder().allow_tcp(false).allow_udp(false).max_random_size(1 << 16).build();
            let mut table = ResourceTable::new();
            table.set_max_capacity(1024);
            Box::new((ctx, table))
        });
        WasiCtxView { ctx, table }
    }
}
