//! Preflight, and the runs of the preparation program.

use crate::claim::Claim;
use crate::host::{Role, SshHost, target};
use crate::survey::Survey;
use capw_sdk::preparation::{Plan, failure};
use capw_sdk::ssh::{EndedRun, Run};
use capw_sdk::{Object, Result, Selector, Stop, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// It stands while the next attempt runs, so that the condition does not flap.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct Setback {
    reason: String,
    message: String,
    /// Whether the next attempt has begun.
    #[serde(default)]
    retried: bool,
}

/// Marks the host, unless there is a finding.
pub fn preflight(host: &Object<SshHost>, claim: &Claim, role: Role, api_port: u16) -> Result<Survey> {
    let (cpus, memory, ports) = match role {
        Role::ControlPlane => (2, 1700, format!("{api_port} 2379 2380 10250 10257 10259")),
        Role::Worker => (1, 512, "10250".into()),
        Role::Etcd => (1, 512, "2379 2380".into()),
    };
    let checks = format!(
        "cpus={cpus} memory={memory} ports='{ports}' now={}\n{}",
        now().as_secs(),
        include_str!("preflight.sh")
    );
    let (mut findings, mark) = (twins(host, claim)?, claim.mark(&host.namespace));
    let survey = Survey::take(host, if findings.is_empty() { &mark } else { "" }, &checks)?;
    findings.extend(survey.findings.iter().cloned());
    if findings.is_empty() || survey.mark.is_some() {
        return Ok(survey);
    }
    Err(Stop::retry(
        "PreflightFailed",
        format!("SSHHost {} is not fit, and is unchanged: {}", host.name, findings.join("; ")),
    ))
}

fn twins(host: &Object<SshHost>, claim: &Claim) -> Result<Vec<String>> {
    let hostname = |it: &Object<SshHost>| it.spec.hostname.clone().or(it.status.hardware.hostname.clone());
    let mut findings = Vec::new();
    for other in Object::<SshHost>::list(&Selector::default())? {
        if other.name != host.name && other.state.as_ref().is_some_and(|it| it.cluster == claim.cluster && !it.released)
        {
            let ids = (host.status.hardware.machine_id.clone(), other.status.hardware.machine_id.clone());
            for (what, (own, others)) in [("hostname", (hostname(host), hostname(&other))), ("machine ID", ids)] {
                findings.extend(
                    (own.is_some() && own == others).then(|| format!("SSHHost {} has the same {what}", other.name)),
                );
            }
        }
    }
    Ok(findings)
}

/// Succeeds once the plan has. A run that fails is forgotten and started again only once the status has its failure.
pub fn run(
    host: &Object<SshHost>,
    survey: &Survey,
    key: &str,
    setback: &mut Option<Setback>,
    reason: &str,
    plan: impl FnOnce() -> Result<Plan>,
) -> Result {
    let target = target(host);
    let run = match survey.runs.get(key) {
        Some(true) => Run::Ended(EndedRun { status: 0, log: String::new() }),
        Some(false) if setback.as_ref().is_none_or(|it| it.retried) => target.status(key)?,
        earlier => {
            // The status may be behind, with the next attempt under way.
            let has_failed = earlier.is_some()
                && !matches!(target.status(key)?, Run::Running | Run::Ended(EndedRun { status: 0, .. }));
            if has_failed {
                target.forget(key)?;
            }
            setback.iter_mut().for_each(|it| it.retried = true);
            plan()?.start(&target, key)?
        }
    };
    match run {
        Run::Ended(EndedRun { status: 0, .. }) => {
            *setback = None;
            Ok(())
        }
        Run::Ended(EndedRun { log, .. }) | Run::Interrupted(log) => {
            let Stop { reason, message, .. } = failure(&log);
            let failed = setback.insert(Setback {
                reason,
                message: format!("on SSHHost {}, {message}\nIt is tried again", host.name),
                retried: false,
            });
            Err(Stop::retry(&failed.reason, &failed.message))
        }
        Run::NotStarted | Run::Running => Err(match setback {
            Some(earlier) => Stop::waiting(&earlier.reason, &earlier.message),
            None => Stop::waiting(reason, format!("software is being installed on SSHHost {}", host.name)),
        }),
    }
}
