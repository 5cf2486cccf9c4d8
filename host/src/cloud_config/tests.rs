use super::*;
use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

fn program(text: &str) -> Result<String> {
    let extra = vec![("provider_id".into(), "ssh://a/b".into())];
    to_program(&Input { text: text.into(), hostname: "node1".into(), instance_id: "i-1".into(), extra })
}

fn refusal(text: &str) -> String {
    format!("{:#}", program(text).unwrap_err())
}

fn shell(script: &Path, state: &Path) -> bool {
    Command::new("sh").arg(script).env("CAPW_STATE", state).status().unwrap().success()
}

/// Runs a document in which DIR stands for a scratch folder.
fn run(dir: &Path, body: &str) -> bool {
    let text = format!("## template: jinja\n#cloud-config\n{body}").replace("DIR", dir.to_str().unwrap());
    fs::write(dir.join("program"), program(&text).unwrap()).unwrap();
    shell(&dir.join("program"), &dir.join("state"))
}

fn read(dir: &Path, name: &str) -> String {
    fs::read_to_string(dir.join(name)).unwrap()
}

#[test]
fn f14_what_is_not_carried_out_is_refused_by_name() {
    for (text, named) in [
        ("#cloud-config\npackages: [curl]\n", "packages"),
        ("#cloud-config\nwrite_files: [{path: /a, defer: true}]\n", "defer"),
        ("#cloud-config\nusers: [{name: a, ssh_import_id: [b]}]\n", "ssh_import_id"),
        ("#cloud-config\nwrite_files: [{path: /a, encoding: rot13}]\n", "rot13"),
        ("#cloud-config\nwrite_files: [{path: /a, permissions: rw}]\n", "\"rw\""),
        ("#cloud-config\nwrite_files: [{path: /a, encoding: base64, content: '!'}]\n", "/a: it is not base64"),
        ("#cloud-config\nruncmd: [a, {b: c}]\n", "item 2 of runcmd"),
        ("{\"ignition\": {\"version\": \"2.3.0\"}}", "Ignition"),
        ("#!/bin/sh\ntrue\n", "#cloud-config"),
    ] {
        assert!(refusal(text).contains(named), "{named} is not in: {}", refusal(text));
    }
}

#[test]
fn f15_an_unknown_variable_is_named() {
    for variable in ["ds.meta_data.zone", "v1.region", "nothing"] {
        let refusal = refusal(&format!("## template: jinja\n#cloud-config\nruncmd: ['echo {{{{ {variable} }}}}']\n"));
        assert!(refusal.contains(&format!("line 3 uses the unknown Jinja variable {variable};")), "{refusal}");
    }
}

#[test]
fn f15_each_spelling_of_the_hostname_is_rendered() {
    let dir = tempfile::tempdir().unwrap();
    let body = r#"runcmd:
- echo {{ ds.meta_data.local_hostname }} {{ ds.meta_data["local_hostname"] }} {{ ds.meta_data.hostname }} >DIR/out
{% if v1.local_hostname == local_hostname %}
- echo {{ v1.local_hostname }} {{ instance_id }} {{ ds.meta_data.provider_id }} {{ v1.zone | default("z") }} >>DIR/out
{% endif %}
"#;
    assert!(run(dir.path(), body));
    assert_eq!(read(dir.path(), "out"), "node1 node1 node1\nnode1 i-1 ssh://a/b z\n");
}

#[test]
fn without_the_header_braces_stay_text() {
    assert!(program("#cloud-config\nruncmd: ['echo {{ x }}']\n").unwrap().contains("echo {{ x }}"));
}

#[test]
fn a_hostname_that_is_not_plain_never_reaches_a_command() {
    let text = "## template: jinja\n#cloud-config\n".into();
    let input = Input { text, hostname: "$(id)".into(), instance_id: "i".into(), extra: Vec::new() };
    assert!(to_program(&input).unwrap_err().to_string().contains("not safe"));
}

#[test]
fn a_yaml_error_does_not_quote_the_data() {
    let refusal = refusal("#cloud-config\nwrite_files:\n- content: hunter2\n  path: [\n");
    assert!(refusal.contains("line") && !refusal.contains("hunter2"), "{refusal}");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = "## template: jinja\n#cloud-config\nwrite_files:\n- path: /a\n  content: |\n    x\n    y\nruncmd:\n- echo {{ v1.instance_id }}\n";
    assert_eq!(program(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), program(text).unwrap());
}

#[test]
fn runcmd_is_one_script_that_goes_on_after_a_failure_and_comes_last() {
    let dir = tempfile::tempdir().unwrap();
    let body = r#"runcmd: ["cd DIR", "export A=1", "false", "cat in >out", [sh, -c, 'echo "$A $0" >>out', "a b'c"]]
write_files: [{path: DIR/in, content: "first\n"}]
"#;
    assert!(run(dir.path(), body));
    assert_eq!(read(dir.path(), "out"), "first\n1 a b'c\n");
}

#[test]
fn without_a_sentinel_the_last_command_decides() {
    let dir = tempfile::tempdir().unwrap();
    assert!(!run(dir.path(), "runcmd: ['true', 'exit 3']"));
}

#[test]
fn a_failed_step_fails_the_program_but_not_the_later_steps() {
    let dir = tempfile::tempdir().unwrap();
    assert!(!run(dir.path(), "write_files: [{path: DIR/program/x}]\nruncmd: ['echo ran >DIR/out']"));
    assert_eq!(read(dir.path(), "out"), "ran\n");
}

#[test]
fn files_are_written_as_given_and_undo_takes_them_back() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(dir.join("old"), "mine\n").unwrap();
    let body = r#"write_files:
- {path: "DIR/sub/it's $(id)", content: "$HOME `id` 'q'", permissions: '0640'}
- {path: DIR/old, content: "bW9yZQ==", encoding: base64, append: true}
- {path: DIR/zipped, content: "H4sIAAAAAAAAA8vIBACsKpPYAgAAAA==", encoding: gzip+base64}
"#;
    assert!(run(dir, body));
    assert_eq!(read(dir, "sub/it's $(id)"), "$HOME `id` 'q'");
    assert_eq!(fs::metadata(dir.join("sub/it's $(id)")).unwrap().permissions().mode() & 0o7777, 0o640);
    assert_eq!((read(dir, "old").as_str(), read(dir, "zipped").as_str()), ("mine\nmore", "hi"));

    assert!(shell(&dir.join("state/undo"), &dir.join("state")));
    assert_eq!(read(dir, "old"), "mine\n");
    assert!(!dir.join("sub/it's $(id)").exists() && !dir.join("zipped").exists());
    assert_eq!(fs::read_dir(dir.join("state")).unwrap().count(), 0);
}

#[test]
fn any_text_reaches_its_file_and_its_command_as_it_is() {
    for seed in 0..40 {
        let (dir, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let [content, argument, name] = [(); 3].map(|()| crate::text::tests::awkward(&mut random));
        let path = dir.path().join(format!("f{}", name.replace('/', "")));
        let echo = ["sh", "-c", r#"printf %s "$1" >"$0"/argument"#, dir.path().to_str().unwrap(), &argument];
        let document = serde_json::json!({"write_files": [{"path": path, "content": content}], "runcmd": [echo]});
        fs::write(dir.path().join("program"), program(&format!("#cloud-config\n{document}")).unwrap()).unwrap();
        assert!(shell(&dir.path().join("program"), &dir.path().join("state")), "seed {seed}");
        assert_eq!(
            (fs::read_to_string(path).unwrap(), read(dir.path(), "argument")),
            (content, argument),
            "seed {seed}"
        );
    }
}
