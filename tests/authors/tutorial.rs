//! The commands of docs/writing-a-plugin.md.

use crate::*;
use std::{env, fs, path::Path, process::Command, sync::Mutex};

fn follow_with(capw_folder: &Path) {
    // They use the default namespaces.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let (plane, scratch) = (Plane::shared(), tempfile::tempdir().unwrap());
    let mut run = Command::new(capw_folder.join("capw"));
    run.args(plane.capw().get_args()).args(["--namespace", "default"]);
    let mut host = Daemon::start(&run, &scratch.path().join("capw.log"));
    plane.api.until("CustomResourceDefinition", "providerplugins.capw.cluster.x-k8s.io", |crd| !crd.is_null());

    let page = fs::read_to_string(checkout().join("docs/writing-a-plugin.md")).unwrap();
    let script: String = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let port = free_port().to_string();
    let script =
        script.replace("8080", &port).replace("cd acme\n", &format!("cd acme; sed -i s/8080/{port}/ cluster.yaml\n"));
    let path =
        [capw_folder, &tool_folder()].map(|it| it.display().to_string()).join(":") + ":" + &env::var("PATH").unwrap();
    let mut shell = Command::new("bash");
    shell.args(["-ec", &format!("trap 'kill $(jobs -p) 2>/dev/null || :' EXIT\n{script}")]).current_dir(&scratch);
    shell.env("PATH", path).env("KUBECONFIG", &plane.api.kubeconfig).env("KUBECACHEDIR", scratch.path().join("cache"));
    let printed = shell.env("CARGO_TARGET_DIR", checkout().join("target/authors")).text();

    assert_mentions(&printed, &["acme conforms", "acme 0.1.0 is serving", "acme 0.2.0 is serving", "acme is removed"]);
    assert_mentions(
        &printed,
        &["acmemachine.infrastructure.cluster.x-k8s.io/acme condition met", "acme://2", "breaking: []"],
    );
    assert!(host.is_running());
}

/// Builds the program again, with the dependencies that are built already.
fn install(source: &[&str]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    let mut cargo = cargo(&["install", "--locked", "--config", "profile.release.strip=true"]);
    cargo.args(["--config", "profile.release.package.capw.opt-level=0", "--target-dir"]).arg(checkout().join("target"));
    cargo.arg("--root").arg(root.path()).args(source).text();
    root
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new("cargo");
    command.args(arguments).current_dir(checkout()).env_remove("RUSTC");
    command
}

#[test]
fn with_the_capw_that_is_built() {
    follow_with(&checkout().join("dist"));
}

#[test]
fn with_a_capw_from_git() {
    if is_full() {
        follow_with(&install(&["--git", &format!("file://{}", checkout().display()), "capw"]).path().join("bin"));
    }
}

#[test]
fn with_a_capw_from_its_package() {
    if is_full() {
        let (scratch, name) = (tempfile::tempdir().unwrap(), format!("capw-{}", env!("CARGO_PKG_VERSION")));
        cargo(&["package", "--package", "capw", "--no-verify", "--allow-dirty", "--target-dir"])
            .arg(scratch.path())
            .text();
        Command::new("tar").args(["-xf", &format!("package/{name}.crate")]).current_dir(&scratch).text();
        follow_with(&install(&["--path", scratch.path().join(name).to_str().unwrap()]).path().join("bin"));
    }
}

#[test]
fn the_example_is_under_150_lines() {
    assert!(fs::read_to_string(checkout().join("plugins/examples/rust/src/lib.rs")).unwrap().lines().count() < 150);
}

#[test]
fn new_refuses_a_bad_name_and_a_folder_that_holds_something() {
    let project = Project::new("taken", "python");
    assert_mentions(&error(&mut project.plugin("new Not_A_Name")), &["lower-case"]);
    assert_mentions(&error(&mut project.plugin("new ../taken")), &["not empty"]);
    assert_mentions(&error(&mut project.plugin("build wit")), &["capw plugin new"]);
}
