//! The machine's bootstrap data. It holds private keys, so reading it needs the capability `bootstrap-data`.

use crate::{Result, host};

pub use host::{bootstrap::Metadata, contract::BootstrapData};

/// The file that most bootstrap providers' data writes once it has succeeded.
pub const SENTINEL: &str = "/run/cluster-api/bootstrap-success.complete";

/// For a control plane: the certificate and key of the cluster's authority, in PEM. The host makes and keeps them.
pub fn authority() -> Result<(String, String)> {
    Ok(host::bootstrap::authority()?)
}

/// The last lines of a log, with all that the data holds masked. It needs no capability.
pub fn log_end(log: &str) -> Result<String> {
    Ok(host::bootstrap::log_end(log)?)
}

/// The data as the bootstrap provider wrote it, for a backend that runs cloud-init or Ignition itself.
pub fn data() -> Result<BootstrapData> {
    Ok(host::bootstrap::data()?)
}

/// The data as a POSIX shell program, for a backend that can run commands.
pub fn program(metadata: &Metadata) -> Result<String> {
    Ok(host::bootstrap::program(metadata)?)
}
