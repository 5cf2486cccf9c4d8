//! What [`plugin!`](crate::plugin) expands to: the dispatch from the component's exports to the kinds.

use crate::call::{CALL, Call};
use crate::exported::{self, Outcome, Report, Request};
use crate::host::{self, contract::Provisioned};
use crate::{Kind, Object, Result, Role, Stop, kind};
use std::time::Duration;

pub trait Plugin {
    const NAME: &str;
    const VERSION: &str;
    const CAPABILITIES: &[&str];
    /// Name, default if there is one, description.
    const SETTINGS: &[(&str, &[&str], &str)];
    const KINDS: &[Entry];
}

pub struct Entry {
    name: &'static str,
    describe: fn() -> exported::Kind,
    call: fn(Request, Verb, &mut Report) -> Result,
}

#[derive(Clone, Copy)]
enum Verb {
    Reconcile,
    Delete,
}

impl Entry {
    pub const fn of<K: Kind>() -> Self {
        Self { name: K::NAME, describe: kind::describe::<K>, call: call::<K> }
    }
}

impl<P: Plugin> exported::Guest for P {
    fn describe() -> exported::Description {
        report_panics();
        let setting = |&(name, default, description): &(&str, &[&str], &str)| exported::Setting {
            name: name.into(),
            description: description.into(),
            default: default.first().map(|&value| value.into()),
        };
        exported::Description {
            name: P::NAME.into(),
            version: P::VERSION.into(),
            capabilities: P::CAPABILITIES.iter().map(|&name| name.into()).collect(),
            settings: P::SETTINGS.iter().map(setting).collect(),
            kinds: P::KINDS.iter().map(|entry| (entry.describe)()).collect(),
        }
    }

    fn reconcile(request: Request) -> Report {
        dispatch(P::KINDS, request, Verb::Reconcile)
    }

    fn delete(request: Request) -> Report {
        dispatch(P::KINDS, request, Verb::Delete)
    }
}

pub(crate) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| host::log::panic(&panic.to_string())));
}

fn dispatch(kinds: &[Entry], mut request: Request, verb: Verb) -> Report {
    report_panics();
    let deleting_for = Duration::from_secs(request.deleting_since.map_or(0, |since| request.now.saturating_sub(since)));
    CALL.set(Call {
        settings: std::mem::take(&mut request.settings),
        now: Duration::from_secs(request.now),
        deleting_for,
        random: request.random,
        ..Call::default()
    });
    let entry = kinds.iter().find(|entry| entry.name == request.kind).expect("the host calls only described kinds");

    let mut report = Report {
        outcome: Outcome::Done,
        provisioned: None,
        status: None,
        conditions: Vec::new(),
        recheck_seconds: None,
    };
    if let Err(stop) = (entry.call)(request, verb, &mut report) {
        report.outcome = stop.into();
    }
    let Call { conditions, recheck_seconds, .. } = CALL.take();
    Report { conditions, recheck_seconds, ..report }
}

fn call<K: Kind>(request: Request, verb: Verb, report: &mut Report) -> Result {
    let mut this = Object::<K>::parse(request.object)?;
    if let (true, Some(capacity)) = (request.template, K::CAPACITY) {
        report.provisioned = Some(Provisioned::MachineTemplate(capacity(&this.spec)?));
        return Ok(());
    }
    let result = match (verb, K::Role::from_facts(request.facts)) {
        (Verb::Delete, facts) => K::delete(&mut this, facts.as_ref()),
        (Verb::Reconcile, None) => Err(Stop::retry("MissingFacts", "the host gave no facts for this role")),
        (Verb::Reconcile, Some(facts)) => K::reconcile(&mut this, &facts).and_then(|provisioned| {
            let health;
            (report.provisioned, health) = K::Role::report(provisioned);
            health
        }),
    };
    report.status = Some(serde_json::to_string(&this.status)?);
    result
}
