//! What belongs to the call as a whole. An instance serves one call, so this can be global.

use crate::{Result, Stop, exported, host};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::{cell::RefCell, fmt::Display, str::FromStr, time::Duration};

pub use host::log::Level;

#[derive(Default)]
pub(crate) struct Call {
    pub settings: Vec<(String, String)>,
    pub now: Duration,
    pub deleting_for: Duration,
    pub random: u64,
    pub conditions: Vec<exported::Condition>,
    pub recheck_seconds: Option<u32>,
}

thread_local! {
    pub(crate) static CALL: RefCell<Call> = RefCell::default();
}

/// The operator's value for a setting that [`plugin!`](crate::plugin) declares, or else its default.
pub fn setting<T: FromStr<Err: Display>>(name: &str) -> Result<T> {
    let invalid = |problem| Stop::failed("InvalidSetting", format!("the plugin's setting {name} {problem}"));
    CALL.with_borrow(|call| match call.settings.iter().find(|(key, _)| key == name) {
        Some((_, value)) => value.parse().map_err(|error| invalid(format!("is {value:?}: {error}"))),
        None => Err(invalid("is not set".into())),
    })
}

/// A setting that is a number of seconds.
pub fn seconds(name: &str) -> Result<Duration> {
    setting::<u32>(name).map(|count| Duration::from_secs(count.into()))
}

/// When the call began, since 1970.
pub fn now() -> Duration {
    CALL.with_borrow(|call| call.now)
}

/// Has the host call again after `delay` at the latest. The shortest delay of a call counts.
pub fn recheck_after(delay: Duration) {
    let seconds = u32::try_from(delay.as_secs()).unwrap_or(u32::MAX);
    CALL.with_borrow_mut(|call| call.recheck_seconds = Some(seconds.min(call.recheck_seconds.unwrap_or(u32::MAX))));
}

/// How long ago the object's deletion was asked for.
pub fn deleting_for() -> Duration {
    CALL.with_borrow(|call| call.deleting_for)
}

/// A number that differs at every use, for names and choices. Not for secrets.
pub fn random() -> u64 {
    CALL.with_borrow_mut(|call| {
        call.random = BuildHasherDefault::<DefaultHasher>::new().hash_one(call.random);
        call.random
    })
}

/// Reports a condition of the plugin's own, beside `Ready`.
pub fn condition(name: &str, holds: bool, reason: &str, message: impl Into<String>) {
    let condition = exported::Condition { name: name.into(), holds, reason: reason.into(), message: message.into() };
    CALL.with_borrow_mut(|call| call.conditions.push(condition));
}

/// Writes to the host's log.
pub fn log(level: Level, message: &str) {
    host::log::write(level, message);
}

/// Waits until no other call of this plugin holds `name`, and holds it until this call ends.
pub fn lock(name: &str) -> Result {
    Ok(host::objects::lock(name)?)
}
