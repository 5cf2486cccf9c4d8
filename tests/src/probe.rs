//! The plugin of `tests/probe`, and variants of it.

use crate::checkout;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone)]
pub struct Probe {
    pub name: String,
    pub wasm: Vec<u8>,
}

impl Probe {
    /// `qqqq0`, whose CRDs many tests share.
    pub fn shared() -> Self {
        Self { name: "qqqq0".into(), wasm: std::fs::read(checkout().join("target/probe.wasm")).unwrap() }
    }

    /// One with a name and kinds that no other test has.
    pub fn unique() -> Self {
        Self::shared().renamed()
    }

    /// Its name must have five letters, and begin its kinds' names.
    pub fn renamed(&self) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("q{:02}{:02}", std::process::id() % 100, COUNT.fetch_add(1, Relaxed));
        let capitalized = self.name[..1].to_uppercase() + &self.name[1..];
        Self { wasm: self.replacing(&self.name, &name).replacing(&capitalized, &name.to_uppercase()).wasm, name }
    }

    /// Both texts must have one length.
    pub fn replacing(&self, old: &str, new: &str) -> Self {
        let starts = self.wasm.windows(old.len()).enumerate().filter(|(_, window)| *window == old.as_bytes());
        let mut variant = self.clone();
        for (start, _) in starts {
            variant.wasm[start..start + old.len()].copy_from_slice(new.as_bytes());
        }
        assert!(variant.wasm != self.wasm, "the probe has no {old}");
        variant
    }

    /// The full name of one of a unique probe's kinds, such as `Entry`.
    pub fn kind(&self, ending: &str) -> String {
        self.name.to_uppercase() + ending
    }
}
