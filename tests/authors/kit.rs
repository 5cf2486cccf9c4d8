//! The conformance kit, and what it finds.

use crate::*;
use std::io::Read;

const SOURCE: &str = "src/lib.rs";
const FIND: &str = "let server = match servers.find()? {";
const DELETE: &str = r#"Things::of(this, "servers", login)?.delete()"#;

/// What the kit prints for the example with these edits.
fn findings(name: &str, edits: &[(&str, &str)]) -> String {
    let project = Project::new(name, "rust");
    edits.iter().for_each(|(old, new)| project.edit(SOURCE, old, new));
    project.plugin("build").text();
    let output = project.plugin(&format!("test {name}.wasm")).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_plugin_that_creates_twice_after_a_crash_fails() {
    let found =
        findings("twice", &[(FIND, "let server = match servers.find()?.filter(|_| machine.provider_id.is_some()) {")]);
    assert_mentions(&found, &["after a crash at http.send POST /servers", "it creates twice"]);
}

#[test]
fn a_plugin_that_leaks_on_delete_fails() {
    assert_mentions(
        &findings("leaks", &[(DELETE, r#"Things::of(this, "servers", login).map(drop)"#)]),
        &["delete: it leaks", "/servers"],
    );
}

#[test]
fn a_plugin_that_takes_an_error_for_success_fails() {
    let found = findings("hopes", &[(DELETE, &format!("{DELETE}.or(Ok(()))"))]);
    assert_mentions(&found, &["after a failure of http.send DELETE", "it leaks"]);
}

#[test]
fn a_plugin_that_keeps_state_only_in_status_fails() {
    let edits = [
        ("type Role = Machine;\n    type Status = ();", "type Role = Machine; type Status = Known;"),
        ("/// A server.", "#[derive(Default, Deserialize, serde::Serialize, JsonSchema)] struct Known { id: u64 }"),
        (FIND, "let server = match servers.find()?.filter(|it| it.id == this.status.id) {"),
        ("Ok(Instance::new", "this.status.id = server.id; Ok(Instance::new"),
    ];
    assert_mentions(&findings("forgets", &edits), &["move, which drops status"]);
}

#[test]
fn a_recording_needs_no_backend_holds_no_secret_and_tells_when_the_plugin_has_changed() {
    let project = Project::new("taped", "rust");
    project.edit(SOURCE, r#"["http", "#, r#"["http", "secret-values", "#);
    project.edit(SOURCE, "let cloud = ", r#"capw_sdk::secret::read(&login.name, "token")?; let cloud = "#);
    project.edit("taped.test.yaml", "bootstrap-data]", "bootstrap-data, secret-values]");
    project.plugin("build").text();
    let live = project.plugin("test taped.wasm --record taped.recording").text();
    let mut recorded = String::new();
    let file = std::fs::File::open(project.dir.join("taped.recording")).unwrap();
    flate2::read::GzDecoder::new(file).read_to_string(&mut recorded).unwrap();
    assert!(recorded.contains("192.0.2.") && !recorded.contains("not-a-secret"));

    std::fs::remove_file(project.dir.join("taped.test.yaml")).unwrap();
    assert_eq!(project.plugin("test taped.wasm").text(), live);
    project.edit(SOURCE, "userData", "cloudInit");
    project.plugin("build").text();
    let printed = project.plugin("test taped.wasm").output().unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&printed.stdout),
        &["does not have http.send POST /servers", "record again"],
    );
    assert_mentions(&error(&mut project.plugin("test taped.wasm --replay README.md")), &["not a recording"]);
    assert_mentions(&error(&mut project.plugin("test taped.wasm --scenario cluster.yaml")), &["cluster.yaml"]);
}

#[test]
fn each_bundled_plugin_conforms_on_its_recording() {
    for name in ["ssh", "lxd", "kind"] {
        let replayed =
            capw().args(["plugin", "test"]).arg(checkout().join(format!("dist/plugins/{name}.wasm"))).output().unwrap();
        assert!(replayed.status.success(), "see docs/testing.md: {replayed:?}");
    }
}
