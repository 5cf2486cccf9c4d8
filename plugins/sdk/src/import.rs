//! Turning another tool's file into manifests, for `capw import`. See [`importer!`](crate::importer).

use serde_json::Value;

/// What a file comes to.
pub struct Imported {
    /// With no namespace.
    pub manifests: Vec<Value>,
    /// The fields that could not be carried over, each with the reason.
    pub left_out: Vec<String>,
}

/// Takes the file and perhaps a name for the cluster, and returns `None` for a file of another tool.
pub type Convert = fn(&str, Option<&str>) -> Result<Option<Imported>, String>;

#[doc(hidden)]
#[allow(unsafe_code, missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package capw:sdk; world importing { export capw:provider/importer@0.1.0; }",
        world: "capw:sdk/importing",
        with: { "capw:provider/types@0.1.0": crate::bindings::capw::provider::types, "capw:provider/importer@0.1.0": generate },
        pub_export_macro: true,
        export_macro_name: "export_importer",
        default_bindings_module: "capw_sdk::import::bindings",
    });
}

#[doc(hidden)]
pub trait Importer {
    const CONVERT: Convert;
}

use bindings::exports::capw::provider::importer as exported;

impl<I: Importer> exported::Guest for I {
    fn convert(file: String, name: Option<String>) -> Result<Option<exported::Imported>, String> {
        crate::export::report_panics();
        let as_text = |it: Imported| exported::Imported {
            manifests: it.manifests.iter().map(Value::to_string).collect(),
            left_out: it.left_out,
        };
        Ok(I::CONVERT(&file, name.as_deref())?.map(as_text))
    }
}

/// Exports a [`Convert`] function, beside [`plugin!`](crate::plugin).
#[macro_export]
macro_rules! importer {
    ($convert:path) => {
        impl $crate::import::Importer for CapwPlugin {
            const CONVERT: $crate::import::Convert = $convert;
        }

        #[cfg(target_arch = "wasm32")]
        $crate::import::bindings::export_importer!(CapwPlugin with_types_in $crate::import::bindings);
    };
}
