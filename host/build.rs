//! Lists the files of `kit/` for `capw plugin new` to carry. They are links, so that `cargo package` takes them along.

use std::{env, fs, io, path::Path};

fn list(folder: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, entries)?;
        } else {
            entries.push(format!(
                "({:?}, include_str!({:?}))",
                path.strip_prefix("kit").unwrap_or(&path),
                path.canonicalize()?
            ));
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=kit");
    let mut entries = Vec::new();
    list(Path::new("kit"), &mut entries)?;
    entries.sort();
    fs::write(
        Path::new(&env::var("OUT_DIR").expect("cargo sets it")).join("kit.rs"),
        format!("&[{}]", entries.join(",\n")),
    )
}
