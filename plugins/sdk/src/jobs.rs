//! Kubernetes Jobs in the object's namespace. Needs the capability `jobs`, and a grant for the image.

use crate::{Result, host::jobs, ssh::Run};

pub use jobs::{Job, SecretFile};

/// Starts it, unless this object has one under `key`. Poll [`status`] for its end.
pub fn start(key: &str, job: &Job) -> Result<Run> {
    Ok(jobs::start(key, job)?)
}

/// What became of the Job under `key`.
pub fn status(key: &str) -> Result<Run> {
    Ok(jobs::status(key)?)
}

/// The Job's name, and the end of its output or why it has not begun.
pub fn output(key: &str) -> Result<(String, String)> {
    Ok(jobs::output(key)?)
}

/// Removes the Job, and ends it if it still goes on.
pub fn forget(key: &str) -> Result {
    Ok(jobs::forget(key)?)
}
