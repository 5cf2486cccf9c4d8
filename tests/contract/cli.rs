use crate::*;
use std::fs;

fn plugin(arguments: &[&str], file: &std::path::Path) -> Result<String, String> {
    capw().arg("plugin").args(arguments).arg(file).attempt("")
}

fn bundled() -> impl Iterator<Item = std::path::PathBuf> {
    let files = fs::read_dir(checkout().join("dist/plugins")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|it| it == "wasm"))
}

#[test]
fn the_checked_in_crds_are_those_of_the_plugins() {
    for file in bundled() {
        let checked_in = checkout().join("crds").join(file.file_name().unwrap()).with_extension("yaml");
        let is_current = plugin(&["inspect", "--crds"], &file).unwrap() == fs::read_to_string(checked_in).unwrap();
        assert!(is_current, "run cargo xtask crds");
    }
}

#[test]
fn each_bundled_plugin_goes_through_a_plain_apply() {
    let world = World::empty();
    for file in bundled() {
        world.plugins.apply(&plugin(&["pack", "--plugin-namespace", &world.plugins.namespace], &file).unwrap());
    }
    assert_eq!(world.plugins.list("ConfigMap").len(), bundled().count());
}

#[test]
fn pack_says_when_a_config_map_needs_server_side_apply_or_cannot_hold_the_plugin() {
    let dir = tempfile::tempdir().unwrap();
    let padded = |kibibytes: usize| {
        // A custom section with no name, whose size is in three bytes of LEB128.
        let size = (kibibytes << 10) + 1;
        let mut wasm =
            [Probe::shared().wasm, vec![0, size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8, 0]]
                .concat();
        let noise = std::io::Read::take(fs::File::open("/dev/urandom").unwrap(), size as u64 - 1);
        std::io::copy(&mut { noise }, &mut wasm).unwrap();
        fs::write(dir.path().join("a.wasm"), wasm).unwrap();
        let output = capw().args(["plugin", "pack"]).arg(dir.path().join("a.wasm")).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    assert!(matches!(padded(1), (true, notes) if !notes.contains("--server-side")));
    assert!(matches!(padded(300), (true, notes) if notes.contains("add --server-side")));
    assert!(matches!(padded(1100), (false, error) if error.contains("a ConfigMap holds 1 MiB")));
}

#[test]
fn bad_input_gets_one_line_that_names_the_cause() {
    let probe = checkout().join("target/probe.wasm");
    let dir = tempfile::tempdir().unwrap();
    let file =
        |name: &str, bytes: &[u8]| fs::write(dir.path().join(name), bytes).map(|()| dir.path().join(name)).unwrap();
    let whole = Probe::shared();
    for (arguments, file, cause) in [
        (&["inspect"][..], file("core", b"\0asm\x01\0\0\0"), "core WebAssembly module"),
        (&["inspect"], file("cut", &whole.wasm[..whole.wasm.len() / 2]), "does not compile"),
        (&["inspect"], file("huge", &vec![0; 65 << 20]), "over 64 MiB"),
        (
            &["inspect"],
            file("later", &whole.replacing("@0.1.0", "@0.9.0").wasm),
            "interface 0.9.0, and this capw serves 0.1.0",
        ),
        (
            &["inspect"],
            file("schema", &whole.replacing("Qqqq0NamedMachine", "Qqqq0NamedMachina").wasm),
            "must end in Machine",
        ),
        (
            &["inspect"],
            file("clash", &whole.replacing("conditionz", "conditions").wasm),
            "status.conditions is the contract's",
        ),
        (&["test"], probe.clone(), "give --scenario or --replay"),
        (&["inspect"], checkout().join("Cargo.toml"), "not WebAssembly"),
        (&["inspect"], checkout().join("absent"), "No such file"),
        (&["pack", "--grant", "shh://a"], probe.clone(), "\"shh://a\" is not a grant"),
        (&["pack", "--set", "greting=a"], probe.clone(), "no setting greting"),
        (&["pack", "--limit", "memory=1"], probe.clone(), "must be like"),
    ] {
        let error = plugin(arguments, &file).unwrap_err();
        assert!(error.contains(cause) && error.lines().count() == 1, "{error}");
    }
}

#[test]
fn inspect_shows_interface_capabilities_kinds_and_schemas() {
    let shown = plugin(&["inspect", "--output", "json"], &checkout().join("dist/plugins/lxd.wasm")).unwrap();
    let shown: Value = serde_json::from_str(&shown).unwrap();
    assert_eq!(json!([shown["interface"], shown["capabilities"][0]]), json!(["capw:provider@0.1.0", "http"]));
    let machine = &shown["kinds"][1];
    assert_eq!(machine["derivedKinds"], json!(["LXDMachineTemplate", "LXDMachinePool", "LXDMachinePoolTemplate"]));
    assert_eq!(machine["schema"]["spec"]["properties"]["imageAlias"]["type"], "string");
}

#[test]
fn completions_complete() {
    let script = capw().args(["completions", "bash"]).text();
    let ask = "COMP_WORDS=(capw plugin ins); COMP_CWORD=2; _capw capw ins plugin; echo ${COMPREPLY[@]}";
    assert_eq!(std::process::Command::new("bash").feed(&format!("{script}\n{ask}")), "inspect install\n");
}

#[test]
fn a_component_is_compiled_once_and_a_cache_that_others_can_write_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let dir = tempfile::tempdir().unwrap();
    let files = || {
        fs::read_dir(dir.path().join("capw"))
            .unwrap()
            .map(|it| it.unwrap().metadata().unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let inspect = |file: &str| {
        capw().args(["plugin", "inspect"]).arg(checkout().join(file)).env("XDG_CACHE_HOME", dir.path()).text()
    };
    inspect("target/probe.wasm");
    let first = files();
    inspect("target/probe.wasm");
    fs::set_permissions(dir.path().join("capw"), fs::Permissions::from_mode(0o777)).unwrap();
    inspect("dist/plugins/ssh.wasm");
    assert!(first.len() == 1 && files() == first);
}

#[test]
fn the_overlay_mounts_the_engine_s_socket_into_a_pod_that_is_not_root() {
    let api = Plane::shared().api.within("capw-system");
    let overlay = checkout().join("deploy/overlays/engine-socket");
    let applied: Value =
        serde_json::from_str(&api.kubectl("apply --dry-run=server -o json").arg("-k").arg(overlay).text()).unwrap();
    let deployment = applied["items"].as_array().unwrap().iter().find(|it| it["kind"] == "Deployment").unwrap();
    let pod = &deployment["spec"]["template"]["spec"];
    assert!(
        pod["securityContext"]["runAsNonRoot"] == true && pod["securityContext"]["supplementalGroups"][0].is_number()
    );
    assert_mentions(&pod["containers"][0]["volumeMounts"].to_string(), &["/var/run/docker.sock", "/tmp"]);
}
