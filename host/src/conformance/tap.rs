//! Stands between a plugin and its capabilities: records or replays each call, and injures one.

use super::Scenario;
use super::recording::{Recording, bytes_to_text, text_to_bytes};
use crate::capability::{Redactor, Session};
use crate::contract::Caller;
use crate::interface::*;
use crate::sandbox::{Ended, Runner, Verb};
use crate::text;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::Notify;

#[derive(Clone, Copy, PartialEq)]
pub enum Injury {
    /// The call takes effect, and the host dies before the plugin hears of it.
    Crash,
    CrashThenDelete,
    /// The call fails with no effect.
    Fault,
}

/// A host call, named so that it is found again in a run that polls more or less often.
#[derive(Clone, Default, PartialEq)]
pub struct Point {
    pub object: String,
    pub is_deleting: bool,
    /// The reason of the object's `Ready` condition when the pass began.
    reason: String,
    index: usize,
}

#[derive(Clone)]
pub struct Tape(Arc<Shared>);

struct Shared {
    is_replay: bool,
    redactor: Redactor,
    crashed: Notify,
    state: Mutex<State>,
}

struct State {
    recording: Recording,
    indexes: HashMap<String, usize>,
    position: usize,
    divergence: Option<String>,
    /// With what each calls.
    points: Vec<(Point, String)>,
    injury: Option<(Point, Injury)>,
    /// These stand in for the clock and for chance, so that a run can be made again.
    seed: u64,
    plugin_calls: u64,
}

impl Tape {
    pub fn recording(scenario: &Scenario) -> Self {
        Self::new(Recording { scenario: scenario.clone(), calls: Vec::new(), answers: Vec::new() }, false)
    }

    pub fn replaying(recording: Recording) -> Self {
        Self::new(recording, true)
    }

    fn new(recording: Recording, is_replay: bool) -> Self {
        let mut redactor = Redactor::default();
        recording.scenario.secret_values().for_each(|value| redactor.learn(value.as_bytes()));
        let (indexes, position, divergence, points, injury, seed, plugin_calls) = Default::default();
        let state = State { recording, indexes, position, divergence, points, injury, seed, plugin_calls };
        Self(Arc::new(Shared { is_replay, redactor, crashed: Notify::new(), state: Mutex::new(state) }))
    }

    pub fn begin_run(&self, seed: u64, injury: Option<(Point, Injury)>) {
        let mut state = self.0.state.lock();
        (state.seed, state.injury, state.plugin_calls) = (seed, injury, 0);
    }

    pub fn is_replay(&self) -> bool {
        self.0.is_replay
    }

    pub fn plugin_calls(&self) -> u64 {
        self.0.state.lock().plugin_calls
    }

    pub fn is_injury_pending(&self) -> bool {
        self.0.state.lock().injury.is_some()
    }

    pub fn take_points(&self) -> Vec<(Point, String)> {
        std::mem::take(&mut self.0.state.lock().points)
    }

    pub fn has_diverged(&self) -> bool {
        self.0.state.lock().divergence.is_some()
    }

    /// Returns when the pass in progress is to be dropped, with the call that the recording lacks if that is why.
    pub async fn crashed(&self) -> Option<String> {
        self.0.crashed.notified().await;
        self.0.state.lock().divergence.clone()
    }

    pub fn finish(&self) -> Recording {
        let mut state = self.0.state.lock();
        let mut scenario = state.recording.scenario.clone();
        scenario.objects.iter_mut().for_each(|object| self.0.redactor.json(object));
        // A replay runs neither, and they could hold a login.
        (scenario.backend, scenario.inventory) = Default::default();
        Recording {
            scenario,
            calls: std::mem::take(&mut state.recording.calls),
            answers: std::mem::take(&mut state.recording.answers),
        }
    }

    /// Something that only the backend knows. `None` if the recording has no answer.
    pub async fn ask<T: Serialize + DeserializeOwned>(
        &self,
        what: &str,
        request: Value,
        live: impl Future<Output = T>,
    ) -> Option<T> {
        let digest = text::sha256(self.redacted(json!([what, request])).to_string())[..8].to_owned();
        if self.0.is_replay {
            let mut state = self.0.state.lock();
            let call = state.recording.calls.get(state.position).filter(|call| call.0 == digest);
            let mut answer = call.and_then(|call| state.recording.answers.get(call.1)).cloned();
            answer.iter_mut().for_each(text_to_bytes);
            let answer = answer.and_then(|answer| serde_json::from_value(answer).ok());
            state.position += 1;
            if answer.is_none() {
                state.divergence.get_or_insert_with(|| what.into());
            }
            return answer;
        }
        let answer = live.await;
        let mut kept = self.redacted(json!(answer));
        for headers in ["/Ok/headers", "/Ok/0/headers"] {
            if let Some(Value::Array(headers)) = kept.pointer_mut(headers) {
                headers.retain(|header| !["set-cookie", "authorization", "date"].iter().any(|name| header[0] == *name));
            }
        }
        let State { recording, indexes, .. } = &mut *self.0.state.lock();
        let index = *indexes.entry(kept.to_string()).or_insert_with(|| {
            recording.answers.push(kept);
            recording.answers.len() - 1
        });
        recording.calls.push((digest, index));
        Some(answer)
    }

    fn redacted(&self, mut value: Value) -> Value {
        bytes_to_text(&mut value);
        self.0.redactor.json(&mut value);
        value
    }

    /// `request` is given for a call that only the backend can answer.
    async fn intercept<T: Serialize + DeserializeOwned>(
        &self,
        point: Point,
        what: String,
        request: Option<Value>,
        live: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let injury = {
            let mut state = self.0.state.lock();
            if state.points.iter().all(|(known, _)| *known != point) {
                state.points.push((point.clone(), what.clone()));
            }
            state.injury.take_if(|(target, _)| *target == point).map(|(_, injury)| injury)
        };
        if injury == Some(Injury::Fault) {
            return Err(Failure::passing("Unreachable", "the conformance kit made this call fail"));
        }
        let answer = match request {
            Some(request) => self.ask(&what, request, live).await,
            None => Some(live.await),
        };
        match answer.filter(|_| injury.is_none()) {
            Some(answer) => answer,
            None => {
                self.0.crashed.notify_one();
                std::future::pending().await
            }
        }
    }
}

pub struct Tapped {
    pub runner: Runner<Tap>,
    pub tape: Tape,
}

impl Caller for Tapped {
    fn call(&self, verb: Verb, mut request: Request, session: Session) -> BoxFuture<'_, Ended<Session>> {
        let mut state = self.tape.0.state.lock();
        state.plugin_calls += 1;
        let digest = text::sha256(format!("{} {}", state.seed, state.plugin_calls));
        request.random = u64::from_str_radix(&digest[..16], 16).expect("it is hex");
        request.now = 1_800_000_000 + state.plugin_calls / 16;
        request.deleting_since = request.deleting_since.map(|_| request.now);
        let status: Value = session.object.status_as();
        let point = Point {
            object: format!("{} {}", request.kind, request.object.name),
            is_deleting: verb == Verb::Delete,
            reason: status["conditions"][0]["reason"].as_str().unwrap_or_default().into(),
            index: 0,
        };
        Box::pin(async move {
            self.runner
                .call(verb, &request, Tap { session, tape: self.tape.clone(), point })
                .await
                .map(|tap| tap.session)
        })
    }
}

pub struct Tap {
    session: Session,
    tape: Tape,
    point: Point,
}

/// Enough of a call's arguments for its author to find it.
fn detail(arguments: &Value) -> String {
    let request = arguments.as_array().into_iter().flatten().find(|it| it["method"].is_string());
    request.map(|it| format!(" {} {}", it["method"], it["path"]).replace('"', "")).unwrap_or_default()
}

macro_rules! tap {
    ($($interface:ident, backend: $recorded:literal {$($function:ident($($name:ident: $type:ty),*) -> $result:ty;)*})*) => {$(
        impl $interface::Host for Tap {$(
            async fn $function(&mut self, $($name: $type),*) -> Result<$result, Failure> {
                let arguments = json!([$($name),*]);
                let what = format!("{}.{}{}", stringify!($interface), stringify!($function), detail(&arguments));
                self.point.index += 1;
                let live = $interface::Host::$function(&mut self.session, $($name),*);
                self.tape.intercept(self.point.clone(), what, $recorded.then_some(arguments), live).await
            }
        )*}
    )*};
}
each_capability!(tap);
