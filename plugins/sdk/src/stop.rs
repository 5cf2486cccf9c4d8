//! The two ways in which a call ends short of done.

use crate::{exported, host::types::Failure};

/// The result of a plugin's function.
pub type Result<T = (), E = Stop> = std::result::Result<T, E>;

/// Why an object is not ready. It becomes the object's `Ready` condition.
#[derive(Clone, Debug)]
pub struct Stop {
    /// One CamelCase word.
    pub reason: String,
    /// The cause and the remedy. A message that changes at every call costs an API write at every call.
    pub message: String,
    next: Next,
}

#[derive(Clone, Copy, Debug)]
enum Next {
    Wait,
    Retry,
    Edit,
}

impl Stop {
    fn new(next: Next, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into(), next }
    }

    /// Nothing is wrong, but something has yet to happen.
    pub fn waiting(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Next::Wait, reason, message)
    }

    /// An error that may pass. The host retries, with backoff.
    pub fn retry(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Next::Retry, reason, message)
    }

    /// An error that lasts until someone acts. The host calls again after a change, and at each resync.
    pub fn failed(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Next::Edit, reason, message)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::new(if failure.retry { Next::Retry } else { Next::Edit }, failure.reason, failure.message)
    }
}

impl From<serde_json::Error> for Stop {
    fn from(error: serde_json::Error) -> Self {
        Self::failed("InvalidJSON", error.to_string())
    }
}

impl From<Stop> for exported::Outcome {
    fn from(Stop { reason, message, next }: Stop) -> Self {
        match next {
            Next::Wait => Self::Waiting(exported::Wait { reason, message }),
            Next::Retry | Next::Edit => Self::Failed(Failure { reason, message, retry: matches!(next, Next::Retry) }),
        }
    }
}
