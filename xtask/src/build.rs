//! The binary, the plugins and what is generated from them.

use crate::lab::Lab;
use crate::shell::{Run, cargo, root, step, target};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

const WASM: &str = "wasm32-unknown-unknown";
pub const BUNDLED: [&str; 4] = ["ssh", "lxd", "kind", "ansible"];
/// Every build names the same packages, so that the dependencies keep one set of features and compile once.
const PACKAGES: &str = "--release --locked --package capw --package capw-tests";

pub fn tools() -> Result<PathBuf> {
    cargo("build --quiet --locked --package xtask-tools").run()?;
    Ok(target().join("debug/xtask-tools"))
}

#[derive(Clone, Copy)]
pub enum Profile {
    /// Shares its dependencies with the suites.
    Quick,
    /// Optimized as a whole, which takes minutes more after each change.
    Shipped,
}

pub fn with_driver() -> Result<()> {
    cargo(&format!("build {PACKAGES}")).run()
}

pub fn dist(lab: &Lab, profile: Profile) -> Result<()> {
    step("building capw");
    let built = match profile {
        Profile::Quick => with_driver().map(|()| "release/capw")?,
        Profile::Shipped => cargo("build --profile dist --locked --package capw").run().map(|()| "dist/capw")?,
    };
    let dist = root().join("dist");
    fs::create_dir_all(dist.join("plugins"))?;
    // A running program's file cannot be written, but it can be replaced.
    fs::copy(target().join(built), dist.join("capw.new"))?;
    fs::rename(dist.join("capw.new"), dist.join("capw"))?;

    for name in BUNDLED {
        plugin(lab, name, &bundled(name))?;
        let packed = Command::new(dist.join("capw")).args(["plugin", "pack"]).arg(bundled(name)).output()?;
        anyhow::ensure!(packed.status.success(), "{}", String::from_utf8_lossy(&packed.stderr));
        fs::write(bundled(name).with_extension("yaml"), packed.stdout)?;
        // The kit does not drive the ansible plugin's roles.
        if recording(name).exists() {
            fs::copy(recording(name), bundled(name).with_extension("recording"))?;
        }
    }
    step("writing the image and the clusterctl repository");
    crate::release::write(&dist)
}

pub fn recording(name: &str) -> PathBuf {
    root().join(format!("plugins/{name}/conformance.recording"))
}

pub fn bundled(name: &str) -> PathBuf {
    root().join(format!("dist/plugins/{name}.wasm"))
}

pub fn write_crds() -> Result<()> {
    fs::create_dir_all(root().join("crds"))?;
    for name in BUNDLED {
        let crds =
            Command::new(root().join("dist/capw")).args(["plugin", "inspect", "--crds"]).arg(bundled(name)).read()?;
        fs::write(root().join(format!("crds/{name}.yaml")), crds)?;
    }
    Ok(())
}

/// The plugin that the suites and benchmarks drive.
pub fn probe(lab: &Lab) -> Result<()> {
    plugin(lab, "probe", &root().join("target/probe.wasm"))
}

/// The variable that points cargo at the lab's compiler, if this machine's lacks the target.
pub fn wasm_compiler(lab: &Lab) -> Result<Option<(&'static str, PathBuf)>> {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]).read()?;
    if Path::new(libraries.trim()).is_dir() {
        return Ok(None);
    }
    lab.fetch(&["rust"])?;
    Ok(Some(("RUSTC", lab.dir.join("rust/bin/rustc"))))
}

pub fn plugin(lab: &Lab, name: &str, component: &Path) -> Result<()> {
    step(&format!("building the {name} plugin"));
    let folder = target().join("plugins");
    let mut build = cargo(&format!("build --locked --profile plugin --target {WASM} --package capw-plugin-{name}"));
    build.envs(wasm_compiler(lab)?).arg("--target-dir").arg(&folder).run()?;
    let module = folder.join(format!("{WASM}/plugin/capw_plugin_{name}.wasm"));
    fs::create_dir_all(component.parent().context("a component's folder")?)?;
    Command::new(tools()?).arg("component").arg(module).arg(component).run()
}

pub fn unit_tests() -> Command {
    cargo(&format!("test {PACKAGES} --lib"))
}

/// Builds a suite, and returns its program.
pub fn suite(name: &str) -> Result<PathBuf> {
    let messages =
        cargo(&format!("test {PACKAGES} --no-run --message-format json-render-diagnostics --test {name}")).read()?;
    let programs = messages.lines().filter_map(|line| line.split_once(r#""executable":""#)?.1.split('"').next());
    programs
        .map(PathBuf::from)
        .find(|path| path.parent().is_some_and(|folder| folder.ends_with("deps")))
        .context("cargo built no test")
}

/// The program of `tests/src/main.rs`.
pub fn driver() -> PathBuf {
    target().join("release/capw-tests")
}
