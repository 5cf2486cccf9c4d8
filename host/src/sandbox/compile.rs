//! Compiling happens in a child process. That caps what a hostile component can cost, and keeps the
//! compiler's garbage out of the host's heap. The host then maps the result.

use crate::child::{self, Children, Job};
use anyhow::{Context, Result, bail};
use std::time::Duration;
use wasmtime::{Engine, component::Component};

const JOB: Job = Job { command: "compile", memory: 2 << 30, time: Duration::from_secs(120) };

pub async fn compile(engine: &Engine, children: &Children, wasm: &[u8]) -> Result<Component> {
    match wasm {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => {}
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("this is a core WebAssembly module, and a plugin must be a component")
        }
        _ => bail!("this is not WebAssembly"),
    }
    let code = tempfile::NamedTempFile::new().context("making a file for compiled code; is TMPDIR writable?")?;
    children.run(&JOB, wasm, code.reopen()?.into()).await.context("the component does not compile")?;

    // SAFETY: only our own child wrote the file, nobody else can open it, and it is unlinked on return.
    #[allow(unsafe_code)]
    let component = unsafe { Component::deserialize_file(engine, code.path()) };
    component.map_err(anyhow::Error::from).context("the component cannot be loaded")
}

pub fn compile_as_child() -> Result<()> {
    child::serve(&JOB, |wasm| Ok(Engine::new(&super::code_config())?.precompile_component(wasm)?))
}
