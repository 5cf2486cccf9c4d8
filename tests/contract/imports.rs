//! `capw import`, with the kind plugin.

use crate::*;

const HEADER: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";

/// Standard output, and standard error.
fn import(file: impl AsRef<[u8]>, options: &[&str]) -> Result<(String, String), String> {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("config"), file).unwrap();
    let mut command = capw();
    command.arg("import").arg(dir.path().join("config")).args(options);
    if !options.contains(&"--kubeconfig") {
        command
            .arg("--plugin")
            .arg(checkout().join("dist/plugins/ssh.wasm"))
            .arg("--plugin")
            .arg(checkout().join("dist/plugins/kind.wasm"));
    }
    let output = command.output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok((printed, errors)) } else { Err(errors) }
}

#[test]
fn each_sample_imports_whole_through_the_cluster_s_plugins_and_is_accepted() {
    let world = World::bundled("kind", "KindControlPlane", &[]);
    let options = ["--kubeconfig", world.kubeconfig.to_str().unwrap(), "--plugin-namespace", &world.plugins.namespace];
    let samples = ["kind-example-config.yaml", "kind-port-mappings.yml"].into_iter().filter_map(sample);
    for (index, file) in samples.chain([HEADER.into()]).enumerate() {
        let name = format!("k{index}");
        let (manifests, warnings) = import(&file, &[&options[..], &["--name", &name]].concat()).unwrap();
        assert_eq!(warnings, "");
        world.apply(&manifests);
        let (source, stored) =
            (serde_saphyr::from_str::<Value>(&file).unwrap(), &world.get("KindControlPlane", &name)["spec"]["config"]);
        assert_eq!(stored["nodes"][0]["extraPortMappings"].get(4), source["nodes"][0]["extraPortMappings"].get(4));
        assert_eq!(stored["nodes"].as_array().map_or(0, Vec::len), source["nodes"].as_array().map_or(0, Vec::len));
        assert_eq!(stored["kubeadmConfigPatchesJSON6902"].get(0), source["kubeadmConfigPatchesJSON6902"].get(0));
    }
}

#[test]
fn what_cannot_be_carried_over_is_named() {
    let nodes = "nodes:\n- {image: 'kindest/node:v1.30.2@sha256:00', labels: {a: true}, extraMounts: [{hostPath: ./a, containerPath: /a}], colour: red}\n";
    let (manifests, warnings) =
        import(format!("{HEADER}name: mine\nnetworking: {{disableDefaultCni: true}}\n{nodes}"), &[]).unwrap();
    assert_mentions(
        &warnings,
        &["networking.disableDefaultCni", "nodes[0].colour", "nodes[0].extraMounts for \"./a\""],
    );
    assert_mentions(&manifests, &["name: mine", "version: v1.30.2", "a: \"true\""]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_and_a_bad_one_gets_one_line() {
    let clean =
        format!("{HEADER}nodes:\n- role: worker\n  kubeadmConfigPatches:\n  - |\n    kind: JoinConfiguration\n");
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        [format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(), format!("---\n{clean}---\n").into(), utf16]
    {
        assert_eq!(import(saved, &[]), import(&clean, &[]));
    }
    for (file, cause) in [
        ("hosts: []".into(), "no plugin knows this kind of file (tried: ssh, kind)"),
        (format!("{HEADER}nodes: ["), "line 3"),
        (format!("{HEADER}nodes: [{{role: master}}]"), "master"),
        (HEADER.replace("alpha4", "alpha3"), "v1alpha3"),
        (format!("{HEADER}name: A B"), "--name"),
        ("#".repeat(5 << 20), "over 4 MiB"),
    ] {
        let error = import(file, &[]).unwrap_err();
        assert!(error.contains(cause) && error.lines().count() == 1, "{error}");
    }
}
