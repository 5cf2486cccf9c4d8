//! `xtask-tools conda DIR SUBDIR/FILE SHA256` unpacks a pinned conda-forge package into DIR.
//! `xtask-tools component MODULE OUT` wraps a core module as a component.

use anyhow::{Context, Result, bail, ensure};
use rattler_conda_types::{Channel, ChannelConfig};
use sha2::{Digest, Sha256};
use std::{env, fs, io::Cursor, process::Command};

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["conda", dir, package, sha256] => unpack_conda(dir, package, sha256),
        ["component", module, out] => make_component(module, out),
        _ => bail!("usage: xtask-tools conda DIR SUBDIR/FILE SHA256 | component MODULE OUT"),
    }
}

fn unpack_conda(dir: &str, package: &str, sha256: &str) -> Result<()> {
    let channel = Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(dir.into()));
    let url = channel.base_url.url().join(package)?;
    let download =
        Command::new("curl").args(["-fsSL", "--retry", "3", url.as_str()]).output().context("running curl")?;
    ensure!(download.status.success(), "cannot download {package}: {}", String::from_utf8_lossy(&download.stderr));
    let found = hex::encode(Sha256::digest(&download.stdout));
    ensure!(found == sha256, "{package} has SHA-256 {found}, not the pinned {sha256}");

    let mut outer = zip::ZipArchive::new(Cursor::new(download.stdout))?;
    let name = package.rsplit('/').next().unwrap_or(package).trim_end_matches(".conda");
    let files = outer.by_name(&format!("pkg-{name}.tar.zst"))?;
    Ok(tar::Archive::new(zstd::Decoder::new(files)?).unpack(dir)?)
}

fn make_component(module: &str, out: &str) -> Result<()> {
    let module = fs::read(module).with_context(|| format!("reading {module}"))?;
    let component = wit_component::ComponentEncoder::default().module(&module)?.encode()?;
    Ok(fs::write(out, component)?)
}
