//! A new plugin's folder: one of the examples under a new name, with all that it needs to build.

use super::Language;
use crate::text::is_dns_label;
use anyhow::{Context, Result, ensure};
use std::{fs, path::Path};

const KIT: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

pub fn write(folder: &Path, language: Language) -> Result<()> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    ensure!(
        is_dns_label(name) && name.len() <= 32 && name.starts_with(|first: char| first.is_ascii_lowercase()),
        "a plugin's name is a letter and up to 31 more lower-case letters, digits and dashes, and {name:?} is not"
    );
    ensure!(fs::read_dir(folder).map_or(true, |mut it| it.next().is_none()), "{} is not empty", folder.display());
    let kind: String =
        name.split('-').filter(|word| !word.is_empty()).map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let (own, backend, vendored): (_, _, &[_]) = match language {
        Language::Rust => (
            "rust/",
            "rustc --edition 2024 --out-dir target backend.rs && target/backend",
            &[("sdk/", "capw-sdk/src/"), ("wit/", "capw-sdk/wit/")],
        ),
        Language::Python => ("python/", "python3 backend.py", &[("wit/", "wit/")]),
        Language::Js => ("js/", "node backend.js", &[("wit/", "wit/")]),
    };
    for (path, text) in KIT {
        let copied = vendored
            .iter()
            .find_map(|(from, to)| Some((format!("{to}{}", path.strip_prefix(from)?), text.to_string())));
        let renamed = [own, "common/"].iter().find_map(|from| path.strip_prefix(from)).map(|path| {
            let text = text.replace("toymachine", "KINDmachine").replace("toy", name).replace("Toy", &kind);
            let text = text
                .replace("KINDmachine", &format!("{}machine", kind.to_lowercase()))
                .replace("BACKEND_COMMAND", backend);
            // Under their own names, these would mean something to cargo and git here.
            (path.trim_end_matches(".in").replace("toy", name), text.replace("CAPW_VERSION", env!("CARGO_PKG_VERSION")))
        });
        if let Some((path, text)) = copied.or(renamed) {
            let file = folder.join(path.replace("gitignore", ".gitignore"));
            let written = fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, text));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    Ok(())
}
