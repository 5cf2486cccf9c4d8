//! What an operator installs: the image, and the manifests as a clusterctl repository and for kustomize.

use crate::build::{BUNDLED, bundled};
use crate::shell::{Run, root, target};
use anyhow::{Context, Result};
use std::path::Path;
use std::{fs, process::Command};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn write(dist: &Path) -> Result<()> {
    image(dist)?;
    repository(&dist.join(format!("repository/infrastructure-wasm/v{VERSION}")))?;
    let plugins = BUNDLED.map(|name| format!("{name}.yaml")).join(", ");
    Ok(fs::write(dist.join("plugins/kustomization.yaml"), format!("resources: [{plugins}]\n"))?)
}

fn image_name() -> String {
    format!("localhost/capw:v{VERSION}")
}

fn fresh(folder: &Path) -> Result<()> {
    let _ = fs::remove_dir_all(folder);
    Ok(fs::create_dir_all(folder)?)
}

fn repository(folder: &Path) -> Result<()> {
    fresh(folder)?;
    let base = ["rbac.yaml", "deployment.yaml"].map(|name| root().join("deploy/base").join(name));
    let parts =
        base.into_iter().chain(BUNDLED.map(|name| bundled(name).with_extension("yaml"))).map(fs::read_to_string);
    let components = parts.collect::<Result<Vec<_>, _>>()?.join("---\n");
    fs::write(
        folder.join("infrastructure-components.yaml"),
        components.replace(&image_name(), &format!("${{CAPW_IMAGE:={}}}", image_name())),
    )?;
    fs::copy(root().join("deploy/metadata.yaml"), folder.join("metadata.yaml"))?;
    for entry in fs::read_dir(root().join("deploy/templates"))? {
        let entry = entry?;
        fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    // The flavor `ansible` is whole only with its profile.
    let [template, profile] = ["templates/cluster-template-ansible.yaml", "profiles/kubespray.yaml"]
        .map(|it| fs::read_to_string(root().join("deploy").join(it)));
    fs::write(folder.join("cluster-template-ansible.yaml"), format!("{}---\n{}", template?, profile?))?;
    fs::copy(folder.join("cluster-template-ssh.yaml"), folder.join("cluster-template.yaml"))?;
    Ok(())
}

fn tar(folder: &Path, archive: &Path) -> Result<()> {
    let same_each_time = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX,go-w"];
    Command::new("tar").args(same_each_time).arg("-cf").arg(archive).arg("-C").arg(folder).arg(".").run()
}

fn sha256(file: &Path) -> Result<String> {
    Ok(Command::new("sha256sum").arg(file).read()?.get(..64).context("sha256sum printed no digest")?.into())
}

/// An OCI layout in a tar file, of one layer: capw, the libraries that it links to, and the certificate authorities.
fn image(dist: &Path) -> Result<()> {
    let (files, layout, part) =
        (target().join("image/files"), target().join("image/layout"), target().join("image/part"));
    fresh(&files)?;
    fresh(&layout.join("blobs"))?;
    fs::create_dir(layout.join("blobs/sha256"))?;
    let linked = Command::new("ldd").arg(dist.join("capw")).read()?;
    let libraries = linked.split_whitespace().filter(|word| word.starts_with('/'));
    Command::new("cp")
        .args(["-L", "--parents", "/etc/ssl/certs/ca-certificates.crt"])
        .args(libraries)
        .arg(&files)
        .run()?;
    fs::copy(dist.join("capw"), files.join("capw"))?;

    // Moves `part` among the blobs, and returns the fields of its descriptor, and its path.
    let store = |sort: &str| -> Result<(String, String)> {
        let (digest, size) = (sha256(&part)?, fs::metadata(&part)?.len());
        let path = format!("blobs/sha256/{digest}");
        fs::rename(&part, layout.join(&path))?;
        Ok((
            format!(r#""mediaType": "application/vnd.oci.image.{sort}", "digest": "sha256:{digest}", "size": {size}"#),
            path,
        ))
    };
    tar(&files, &part)?;
    let unpacked = sha256(&part)?;
    Command::new("gzip").args(["-nf", "-4"]).arg(&part).run()?;
    fs::rename(part.with_extension("gz"), &part)?;
    let (layer, layer_path) = store("layer.v1.tar+gzip")?;
    let process = r#"{"Entrypoint": ["/capw"], "User": "65532:65532"}"#;
    let rootfs = format!(r#"{{"type": "layers", "diff_ids": ["sha256:{unpacked}"]}}"#);
    fs::write(
        &part,
        format!(r#"{{"architecture": "amd64", "os": "linux", "config": {process}, "rootfs": {rootfs}}}"#),
    )?;
    let (config, config_path) = store("config.v1+json")?;
    let sort = r#""mediaType": "application/vnd.oci.image.manifest.v1+json""#;
    fs::write(&part, format!(r#"{{"schemaVersion": 2, {sort}, "config": {{{config}}}, "layers": [{{{layer}}}]}}"#))?;
    let (manifest, name) = (store("manifest.v1+json")?.0, image_name());
    let names =
        format!(r#"{{"io.containerd.image.name": "{name}", "org.opencontainers.image.ref.name": "v{VERSION}"}}"#);
    fs::write(
        layout.join("index.json"),
        format!(r#"{{"schemaVersion": 2, "manifests": [{{{manifest}, "annotations": {names}}}]}}"#),
    )?;
    fs::write(layout.join("oci-layout"), r#"{"imageLayoutVersion": "1.0.0"}"#)?;
    // For a `docker load` that predates OCI layouts.
    fs::write(
        layout.join("manifest.json"),
        format!(r#"[{{"Config": "{config_path}", "RepoTags": ["{name}"], "Layers": ["{layer_path}"]}}]"#),
    )?;
    tar(&layout, &dist.join("image.tar"))
}
