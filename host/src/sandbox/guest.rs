//! What the store holds for the length of one call.

use super::formats::Formats;
use super::limits::{Limits, Memory};
use crate::interface::{Failure, log};
use crate::text;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView, p2::pipe::MemoryOutputPipe};

const LOG_LINES: usize = 100;
const LINE_BYTES: usize = 2048;

pub type LogLine = (log::Level, String);

pub struct Guest<C> {
    pub capabilities: C,
    pub console: Console,
    pub formats: Formats,
    pub memory: Memory,
    /// Made at first use: most plugins import no WASI.
    wasi: Option<Box<(WasiCtx, ResourceTable, MemoryOutputPipe)>>,
}

#[derive(Default)]
pub struct Console {
    pub lines: Vec<LogLine>,
    panic: Option<String>,
}

impl<C> Guest<C> {
    pub fn new(capabilities: C, memory: Memory) -> Self {
        Self { capabilities, console: Console::default(), formats: Formats, memory, wasi: None }
    }

    /// What it wrote to WASI's standard output and error, where other languages put their prints and tracebacks.
    fn output(&self) -> String {
        self.wasi.as_ref().map(|wasi| text::decode(&wasi.2.contents())).unwrap_or_default()
    }

    pub fn log_output(&mut self) {
        let (output, room) = (self.output(), LOG_LINES.saturating_sub(self.console.lines.len()));
        self.console
            .lines
            .extend(output.lines().take(room).map(|line| (log::Level::Info, text::truncate(line.into(), LINE_BYTES))));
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
        let printed = || Some(text::truncate(self.output().trim().into(), LINE_BYTES)).filter(|it| !it.is_empty());
        let cause = self.console.panic.clone().or_else(printed).unwrap_or_else(|| error.root_cause().to_string());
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
        let (ctx, table, _) = &mut **self.wasi.get_or_insert_with(|| {
            let (mut ctx, output) = (WasiCtx::builder(), MemoryOutputPipe::new(LOG_LINES * LINE_BYTES));
            ctx.allow_tcp(false)
                .allow_udp(false)
                .max_random_size(1 << 16)
                .stdout(output.clone())
                .stderr(output.clone());
            let mut table = ResourceTable::new();
            table.set_max_capacity(1024);
            Box::new((ctx.build(), table, output))
        });
        WasiCtxView { ctx, table }
    }
}
