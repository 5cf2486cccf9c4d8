//! Runs one plugin: its watches, its queue and its passes, in one task of its own (G1, G5).

use super::capi::Capi;
use super::crd::Served;
use super::events::Events;
use super::pass;
use super::queue::{Next, Queue};
use crate::api::{self, Cache, Change, Client, Collection, Object, Resource, Scope, keys};
use crate::capability::{Context, Key, Observed, Policy, Session, Signal, Signals, Topic};
use crate::child::Children;
use crate::interface::{Pairs, Request};
use crate::lease::Leadership;
use crate::metrics::{self, OfKind};
use crate::sandbox::{Ended, Limits, Runner, Verb};
use futures::{FutureExt, future::BoxFuture, future::join_all};
use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration, time::Instant};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, JoinSet};
use tracing::Instrument;

/// What all plugins share.
pub struct Host {
    pub client: Client,
    pub children: Children,
    pub capi: Capi,
    pub leadership: Leadership,
    pub plugin_namespace: String,
    pub namespace: Option<String>,
    pub watch_filter: Option<String>,
}

/// Calls a plugin. The conformance kit puts its own in between.
pub trait Caller: Send + Sync {
    fn call(&self, verb: Verb, request: Request, session: Session) -> BoxFuture<'_, Ended<Session>>;
}

impl Caller for Runner<Observed> {
    fn call(&self, verb: Verb, request: Request, session: Session) -> BoxFuture<'_, Ended<Session>> {
        Box::pin(async move { Runner::call(self, verb, &request, Observed(session)).await.map(|it| it.0) })
    }
}

pub struct Plugin {
    pub caller: Box<dyn Caller>,
    pub limits: Limits,
    pub kinds: Vec<Served>,
    pub policy: Policy,
    pub settings: Pairs,
}

/// What one plugin's passes share. `kinds` and the context's collections have the same order.
pub(super) struct Shared {
    pub host: Arc<Host>,
    pub context: Arc<Context>,
    pub caller: Box<dyn Caller>,
    pub kinds: Vec<Served>,
    pub settings: Pairs,
    pub events: Events,
    pub metrics: Vec<OfKind>,
}

impl Shared {
    pub fn new(
        host: Arc<Host>,
        Plugin { caller, limits, mut kinds, policy, settings }: Plugin,
        signals: Signals,
    ) -> Self {
        kinds.retain(|kind| kind.is_reconciled);
        let collection = |(kind, served): (usize, &Served)| {
            let signals = signals.clone();
            let cache = Cache::new(move |id, change: Change<Object>| {
                let key = Key { kind, id: id.clone() };
                signals.send(match change {
                    Change::Stored(object, _) => Signal::Changed(key, object.version),
                    Change::Removed(_) => Signal::Gone(key),
                });
            });
            Collection::new(host.client.clone(), served.resource.clone(), cache)
        };
        let events = Events::new(host.client.clone(), &policy.plugin);
        let collections = kinds.iter().enumerate().map(collection).collect();
        let (client, children) = (host.client.clone(), host.children.clone());
        let metrics = kinds.iter().map(|it| OfKind::new(&policy.plugin, &it.resource.kind)).collect();
        let context =
            Arc::new(Context::new(client, children, policy, limits, collections, signals, host.leadership.clone()));
        Self { host, context, caller, kinds, settings, events, metrics }
    }
}

pub struct Controller {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Controller {
    pub fn start(host: Arc<Host>, plugin: Plugin) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared::new(host, plugin, Signals(sender)));
        shared.host.capi.subscribe(&shared.context);
        let (stop, stopped) = oneshot::channel();
        let task = tokio::spawn(async move {
            let mut passes = JoinSet::new();
            tokio::select! {
                _ = stopped => {}
                () = watch(&shared) => {}
                () = work(&shared, receiver, &mut passes) => {}
            }
            passes.shutdown().await;
        });
        Self { stop, task }
    }

    /// Cuts short the calls in progress, as a crash would, and returns when none is left.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = self.task.await;
    }
}

async fn watch(Shared { host, context, .. }: &Shared) {
    let labels = host.watch_filter.as_ref().map(|value| format!("{}={value}", keys::WATCH_FILTER));
    let scope = Scope { namespace: host.namespace.clone(), labels };
    let kinds = join_all(context.collections.iter().map(|it| it.cache.follow(&host.client, &it.resource, &scope)));

    let resource = Resource::secrets();
    let labelled = Scope { labels: Some(keys::secret_label(&context.policy.plugin)), ..scope.clone() };
    let shared = Scope { namespace: Some(host.plugin_namespace.clone()), labels: None };
    let scopes = [&labelled].into_iter().chain(context.policy.shares_secrets().then_some(&shared));
    let changed = |secret: Option<Object>| {
        secret.into_iter().for_each(|it| context.signals.send(Signal::Fire(Topic::Secret(it.id))))
    };
    tokio::join!(kinds, join_all(scopes.map(|scope| api::watch_metadata(&host.client, &resource, scope, changed))));
}

async fn work(
    shared: &Arc<Shared>,
    mut signals: mpsc::UnboundedReceiver<Signal>,
    passes: &mut JoinSet<(Key, u64, Next)>,
) {
    let context = &shared.context;
    // With a cache half filled, an owner or a claim that exists could seem not to.
    shared.host.capi.listed().await;
    for collection in &context.collections {
        collection.cache.listed().await;
    }

    let mut queue = Queue::default();
    let mut tidying = tokio::time::interval(Duration::from_secs(60));
    let (mut leadership, depth) = (context.leadership.clone(), metrics::queue_depth(&context.policy.plugin));
    loop {
        while let Ok(signal) = signals.try_recv() {
            queue.signal(signal);
        }
        // A standby keeps its caches and its queue, so that it can take over at once.
        let leads = leadership.holds();
        if !leads && !passes.is_empty() {
            passes.shutdown().await;
            queue.abandon_passes();
        }
        let has_room = leads && passes.len() < context.limits.concurrency;
        let next = if has_room { queue.start() } else { None };
        depth.set(if leads { queue.depth() as i64 } else { 0 });
        if let Some(key) = next {
            passes.spawn(pass_over(shared.clone(), key));
            // Passes that can go on come before new ones, so there are only as many sandboxes as the waits call for.
            tokio::task::yield_now().await;
            while let Some(Ok((key, version, next))) = passes.try_join_next() {
                queue.finish(&key, version, next);
            }
            continue;
        }
        tokio::select! {
            () = leadership.changed() => {}
            Some(signal) = signals.recv() => queue.signal(signal),
            Some(Ok((key, version, next))) = passes.join_next() => queue.finish(&key, version, next),
            () = queue.tick() => {}
            _ = tidying.tick() => {
                queue.tidy();
                context.close_idle();
            }
        }
    }
}

async fn pass_over(shared: Arc<Shared>, key: Key) -> (Key, u64, Next) {
    let collection = &shared.context.collections[key.kind];
    let Some(object) = collection.cache.get(&key.id) else { return (key, 0, Next::Idle) };
    let span = tracing::error_span!("pass", plugin = &*shared.context.policy.plugin, kind = collection.resource.kind, object = %key.id);
    let (version, start) = (object.version, Instant::now());
    let pass = AssertUnwindSafe(pass::run(&shared, key.clone(), object).instrument(span)).catch_unwind();
    let (version, next) = pass.await.unwrap_or((version, Next::Retry(Duration::MAX)));
    shared.metrics[key.kind].note_pass(start.elapsed(), matches!(next, Next::Retry(_) | Next::Failed(_)));
    (key, version, next)
}
