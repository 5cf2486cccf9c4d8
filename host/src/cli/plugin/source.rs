//! Where a command gets its plugin from: a file, or an OCI registry.

use crate::registry::image::Image;
use crate::registry::{Loaded, package};
use crate::{child::Children, sandbox::Sandbox};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{env, fs, fs::File, io::Read, sync::Arc};

#[derive(clap::Args)]
pub struct Source {
    /// The component (plain, gzip or xz), or an OCI reference
    #[arg(value_name = "FILE|REF")]
    plugin: PathBuf,
    /// Reach the registry without TLS, as one on this machine always is
    #[arg(long)]
    pub plain_http: bool,
}

pub struct Fetched {
    pub sandbox: Arc<Sandbox>,
    pub wasm: Vec<u8>,
    pub loaded: Loaded,
    /// Its pinned reference, if it came from a registry.
    pub image: Option<String>,
}

impl Source {
    pub async fn fetch(&self) -> Result<Fetched> {
        let name = self.plugin.to_string_lossy();
        let registry = name.split_once('/').map(|(first, _)| first).filter(|it| !it.starts_with('.'));
        let is_reference =
            registry.is_some_and(|it| it.contains(['.', ':']) || it == "localhost") && !name.ends_with(".wasm");
        if self.plugin.exists() || !is_reference {
            return load_file(&self.plugin).await;
        }
        let (wasm, pinned) = image(name.trim_start_matches("oci://"), self.plain_http)?.pull().await?;
        load(wasm, Some(pinned)).await.with_context(|| name.into_owned())
    }
}

pub async fn load_file(path: &Path) -> Result<Fetched> {
    let loading = async {
        let mut stored = Vec::new();
        File::open(path)?.take(package::COMPONENT_BYTES as u64 + 1).read_to_end(&mut stored)?;
        load(package::inflate(&stored)?, None).await
    };
    loading.await.with_context(|| path.display().to_string())
}

async fn load(wasm: Vec<u8>, image: Option<String>) -> Result<Fetched> {
    let sandbox = Sandbox::new(Children::of_this_program()?)?;
    Ok(Fetched { loaded: Loaded::load(&sandbox, &wasm).await?, sandbox, wasm, image })
}

/// With the login that `docker login` stored.
fn image(reference: &str, plain_http: bool) -> Result<Image> {
    let folder = env::var_os("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".docker")));
    Image::new(reference, folder.and_then(|it| fs::read(it.join("config.json")).ok()).as_deref(), plain_http)
}

#[derive(clap::Args)]
pub struct Push {
    /// The component
    file: PathBuf,
    /// Such as registry.example/team/plugin:1.0
    #[arg(value_name = "REF")]
    reference: String,
    /// Reach the registry without TLS, as one on this machine always is
    #[arg(long)]
    plain_http: bool,
}

impl Push {
    pub async fn run(self) -> Result<()> {
        let image = image(self.reference.trim_start_matches("oci://"), self.plain_http)?;
        crate::cli::print(&(image.push(load_file(&self.file).await?.wasm).await? + "\n"))
    }
}
