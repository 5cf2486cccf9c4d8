//! The machine's bootstrap data. It holds private keys, so reading it needs the capability `bootstrap-data`.

use crate::{Result, host};

pub use host::{bootstrap::Metadata, contract::BootstrapData};

/// The data as the bootstrap provider wrote it, for a backend that runs cloud-init or Ignition itself.
pub fn data() -> Result<BootstrapData> {
    Ok(host::bootstrap::data()?)
}

/// The data as a POSIX shell program, for a backend that can run commands.
pub fn program(metadata: &Metadata) -> Result<String> {
    Ok(host::bootstrap::program(metadata)?)
}
