//! From a plugin's folder to its component, through its language's own tools.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const TARGET: &str = "wasm32-unknown-unknown";

/// Returns the component's path, which is in the folder and has its name.
pub fn run(folder: &Path) -> Result<PathBuf> {
    let folder = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
    let component = folder.join(folder.file_name().unwrap_or_default()).with_added_extension("wasm");
    let command = |program: &str, arguments: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder).args(arguments.split(' '));
        command
    };
    if folder.join("Cargo.toml").exists() {
        let rustc = env::var("RUSTC").unwrap_or("rustc".into());
        let libraries = output(&mut command(&rustc, &format!("--print target-libdir --target {TARGET}")))?;
        ensure!(
            Path::new(libraries.trim()).is_dir(),
            "Rust lacks the WebAssembly target: run `rustup target add {TARGET}`"
        );
        let build = format!("build --release --lib --target {TARGET} --message-format json-render-diagnostics");
        fs::write(&component, wrap(&module(&output(&mut command("cargo", &build))?)?)?)?;
    } else if folder.join("requirements.txt").exists() {
        let (tools, wanted) = (folder.join(".venv/bin"), fs::read(folder.join("requirements.txt"))?);
        let installed = folder.join(".venv/requirements.txt");
        if fs::read(&installed).ok().as_ref() != Some(&wanted) {
            output(&mut command("python3", "-m venv .venv"))?;
            output(&mut command(
                &tools.join("pip").to_string_lossy(),
                "install -q --disable-pip-version-check -r requirements.txt",
            ))?;
            fs::write(installed, wanted)?;
        }
        let mut componentize =
            command(&tools.join("componentize-py").to_string_lossy(), "-d wit -w plugin componentize plugin -o");
        output(componentize.arg(&component).env("VIRTUAL_ENV", folder.join(".venv")))?;
    } else if folder.join("package.json").exists() {
        if !folder.join("node_modules/.package-lock.json").exists() {
            output(&mut command("npm", "install --no-audit --no-fund --omit dev"))?;
        }
        output(command("npm", "run --silent build --").arg(&component))?;
    } else {
        bail!("{} has no Cargo.toml, requirements.txt or package.json: start with `capw plugin new`", folder.display());
    }
    Ok(component)
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let ended =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {name}: is it installed?"))?;
    ensure!(ended.status.success(), "{name} ended with {}", ended.status);
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}

/// The core module that cargo says it has built.
fn module(messages: &str) -> Result<Vec<u8>> {
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let files =
        messages.filter_map(|mut message| serde_json::from_value::<Vec<String>>(message["filenames"].take()).ok());
    let file = files.flatten().rfind(|file| file.ends_with(".wasm"));
    Ok(fs::read(file.context("cargo built no WebAssembly: Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")?)?)
}

fn wrap(module: &[u8]) -> Result<Vec<u8>> {
    wit_component::ComponentEncoder::default().module(module)?.encode().context("is `capw_sdk::plugin!` missing?")
}
