//! The members in their order, and the next step for them. It does no I/O.

use crate::profile::Step;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Roster {
    /// Tells this control plane's runs from those of a namesake.
    pub id: u32,
    /// In the order in which they came, so a newcomer is never the first (F36).
    pub members: Vec<Entry>,
    /// How many runs there have been.
    pub runs: u32,
    pub run: Option<Task>,
    pub failure: Option<Failure>,
}

/// One that a run has been, or is being, started for.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub machine: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control_plane: bool,
    /// None until it has joined.
    pub version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub step: Step,
    /// Machines' names. None for an upgrade or a reset, which are about all.
    pub targets: Vec<String>,
    pub version: String,
    #[serde(default)]
    pub has_started: bool,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Failure {
    /// Of the task and all that it was run with. The count is for this alone.
    pub revision: String,
    pub count: u32,
    pub time: u64,
    pub message: String,
}

/// A Machine as it is now.
pub struct Candidate<'a> {
    pub machine: &'a str,
    pub control_plane: bool,
    pub deleting: bool,
    /// For how many seconds its login has worked.
    pub reachable_for: Option<u64>,
}

impl Roster {
    pub fn entry(&self, machine: &str) -> Option<&Entry> {
        self.members.iter().find(|it| it.machine == machine)
    }

    pub fn versions(&self) -> Vec<String> {
        self.members.iter().filter(|it| it.control_plane).filter_map(|it| it.version.clone()).collect()
    }

    pub fn next(&self, candidates: &[Candidate], version: &str, gather_seconds: u64) -> Option<Task> {
        let task = |step, targets: Vec<String>, version: &str| {
            Some(Task { step, targets, version: version.into(), has_started: false })
        };
        let running = self.versions().pop();
        let leaving = |control_plane| {
            candidates
                .iter()
                .filter(move |it| it.deleting && it.control_plane == control_plane && self.entry(it.machine).is_some())
        };
        // One at a time, since each may or may not be reachable.
        if let Some(one) = leaving(true).chain(leaving(false)).next() {
            let stays = |it: &Entry| it.control_plane && it.version.is_some() && it.machine != one.machine;
            let step = if self.members.iter().any(stays) { Step::Remove } else { Step::Reset };
            return task(step, vec![one.machine.into()], running.as_deref().unwrap_or(version));
        }
        if running.is_some() && self.members.iter().any(|it| it.version.as_ref().is_some_and(|it| it != version)) {
            return task(Step::Upgrade, Vec::new(), version);
        }
        let steps = if running.is_some() {
            &[(Step::AddControlPlane, true), (Step::AddWorkers, false)][..]
        } else {
            &[(Step::Create, true)]
        };
        steps.iter().find_map(|&(step, control_plane)| {
            let is_new = |it: &&Candidate| {
                it.control_plane == control_plane
                    && !it.deleting
                    && self.entry(it.machine).is_none_or(|it| it.version.is_none())
            };
            let (ready, coming): (Vec<_>, Vec<_>) =
                candidates.iter().filter(is_new).partition(|it| it.reachable_for.is_some());
            let has_waited = ready.iter().any(|it| coming.is_empty() || it.reachable_for >= Some(gather_seconds));
            task(step, ready.iter().map(|it| it.machine.into()).collect(), version).filter(|_| has_waited)
        })
    }

    pub fn begin(&mut self, task: Task) {
        for machine in task.targets.iter().filter(|it| self.entry(it).is_none()).cloned().collect::<Vec<_>>() {
            self.members.push(Entry { machine, control_plane: task.step != Step::AddWorkers, version: None });
        }
        (self.runs, self.run) = (self.runs + 1, Some(task));
    }

    pub fn complete(&mut self, task: &Task) {
        let is_target = |it: &Entry| task.targets.contains(&it.machine);
        match task.step {
            Step::Remove => self.members.retain(|it| !is_target(it)),
            Step::Reset => self.members.clear(),
            step => {
                let has_changed = |it: &&mut Entry| is_target(it) || step == Step::Upgrade && it.version.is_some();
                self.members.iter_mut().filter(has_changed).for_each(|it| it.version = Some(task.version.clone()));
            }
        }
        (self.run, self.failure) = (None, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name that begins with `c` is a control plane's. `?` cannot be reached yet, and `!` is being deleted.
    fn advance(roster: &mut Roster, machines: &str, version: &str) -> Option<(Step, String)> {
        let candidate = |word| {
            let word: &str = word;
            let reachable_for = (!word.ends_with('?')).then_some(1);
            Candidate {
                machine: word.trim_end_matches(['?', '!']),
                control_plane: word.starts_with('c'),
                deleting: word.ends_with('!'),
                reachable_for,
            }
        };
        let task = roster.next(&machines.split(' ').map(candidate).collect::<Vec<_>>(), version, 60)?;
        roster.begin(task.clone());
        roster.complete(&task);
        Some((task.step, task.targets.join(" ")))
    }

    #[test]
    fn f36_members_keep_their_order_and_those_that_arrive_together_join_together() {
        let mut roster = Roster::default();
        let mut step = |machines, version| advance(&mut roster, machines, version);
        assert_eq!(step("c9? w1", "1"), None);
        assert_eq!(step("c9 w1", "1"), Some((Step::Create, "c9".into())));
        assert_eq!(step("c9 w1 w2?", "1"), None);
        assert_eq!(step("c1 c2 c9 w1 w2", "2"), Some((Step::Upgrade, "".into())));
        assert_eq!(step("c1 c2 c9 w1 w2", "2"), Some((Step::AddControlPlane, "c1 c2".into())));
        assert_eq!(step("c1 c2 c9 w1 w2 w3!", "2"), Some((Step::AddWorkers, "w1 w2".into())));
        assert_eq!(step("c1! c2 c9 w1! w2", "2"), Some((Step::Remove, "c1".into())));
        assert_eq!(roster.members.iter().map(|it| it.machine.as_str()).collect::<Vec<_>>(), ["c9", "c2", "w1", "w2"]);
    }
}
