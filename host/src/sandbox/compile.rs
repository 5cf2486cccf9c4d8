//! Compiling happens in a child process. That caps what a hostile component can cost, and keeps the
//! compiler's garbage out of the host's heap. The host then maps the result, and keeps it for next time.

use crate::child::{self, Children, Job};
use crate::text;
use anyhow::{Context, Result, bail};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{cmp::Reverse, env, fs, time::Duration};
use wasmtime::{Engine, component::Component};

const JOB: Job = Job { command: "compile", memory: 2 << 30, time: Duration::from_secs(120) };
const CACHE_BYTES: u64 = 512 << 20;

pub async fn compile(engine: &Engine, children: &Children, wasm: &[u8]) -> Result<Component> {
    match wasm {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => {}
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("this is a core WebAssembly module, and a plugin must be a component")
        }
        _ => bail!("this is not WebAssembly"),
    }
    let compiler = BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
    let name = format!("{}-{compiler:x}", text::sha256(wasm));
    let cache = cache();
    if let Some(component) = cache.as_ref().and_then(|cache| map(engine, &cache.join(&name)).ok()) {
        return Ok(component);
    }
    let code = tempfile::NamedTempFile::new_in(cache.clone().unwrap_or_else(env::temp_dir));
    let code = code.context("making a file for compiled code; is TMPDIR writable?")?;
    children.run(&JOB, wasm, code.reopen()?.into()).await.context("the component does not compile")?;
    let component = map(engine, code.path()).context("the component cannot be loaded")?;
    if let Some(cache) = cache {
        // Code that a power cut has left half written must never get its name.
        code.as_file().sync_all()?;
        code.persist(cache.join(name))?;
        trim(&cache);
    }
    Ok(component)
}

fn map(engine: &Engine, file: &Path) -> Result<Component> {
    // SAFETY: only our own child wrote the file, nobody else can open it, and it is never written again.
    #[allow(unsafe_code)]
    Ok(unsafe { Component::deserialize_file(engine, file) }?)
}

/// What is in it runs outside the sandbox, so it is used only if nobody else can write there.
fn cache() -> Option<PathBuf> {
    let home = || Some(Path::new(&env::var_os("HOME")?).join(".cache"));
    let folder = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?.join("capw");
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    let found = fs::symlink_metadata(&folder).ok()?;
    (found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o777 == 0o700).then_some(folder)
}

fn trim(cache: &Path) {
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    files.sort_by_key(|(found, _)| Reverse(found.mtime()));
    let mut total = 0;
    for (found, path) in files {
        total += found.len();
        if total > CACHE_BYTES {
            let _ = fs::remove_file(path);
        }
    }
}

pub fn compile_as_child() -> Result<()> {
    child::serve(&JOB, |wasm| Ok(Engine::new(&super::code_config())?.precompile_component(wasm)?))
}
