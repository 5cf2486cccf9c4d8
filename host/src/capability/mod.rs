//! What a plugin can do. A [`Session`] serves one call, for one object, and checks each request
//! against the plugin's [`Policy`] before any I/O.

mod authority;
mod bootstrap;
mod children;
mod cluster_key;
mod grant;
mod http;
mod jobs;
mod kube;
mod members;
mod objects;
mod observed;
mod policy;
mod preparation;
mod redact;
mod secrets;
mod ssh;
mod workload;

pub use grant::Grant;
pub use http::tls_provider;
pub use observed::Observed;
pub use policy::Policy;
pub use redact::Redactor;
pub use secrets::PUBLIC_KEYS;

use crate::api::{self, Client, Collection, Id, Object};
use crate::child::Children;
use crate::interface::{Failure, members::Member};
use crate::lease::Leadership;
use crate::sandbox::Limits;
use parking_lot::Mutex;
use serde_json::Value;
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::sync::{OwnedMutexGuard, mpsc::UnboundedSender};

/// An object of a plugin's, by the index of its collection.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: usize,
    pub id: Id,
}

/// Something that a call can read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// With an empty name, all of a kind in the namespace.
    Object(Key),
    Secret(Id),
    /// Those of a Cluster whose bootstrap configs are the plugin's.
    Machines(Id),
}

/// News for a plugin's queue.
pub enum Signal {
    Changed(Key, u64),
    Gone(Key),
    Wake(Key),
    /// Something that belongs to this object has changed, so those who read it are woken too.
    Touched(Key),
    /// Those who read this are woken.
    Fire(Topic),
    /// Wake this object at the topic's next change. It is sent before the read, so no change is missed.
    Interest(Topic, Key),
}

#[derive(Clone)]
pub struct Signals(pub UnboundedSender<Signal>);

impl Signals {
    /// Once the plugin has stopped, nobody needs to know.
    pub fn send(&self, signal: Signal) {
        let _ = self.0.send(signal);
    }
}

/// What all the calls of one plugin share.
pub struct Context {
    pub client: Client,
    pub children: Children,
    pub policy: Arc<Policy>,
    pub limits: Limits,
    pub collections: Vec<Collection>,
    pub signals: Signals,
    pub leadership: Leadership,
    ssh: ssh::Pool,
    http: http::Pool,
    background: http::Background,
    locks: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Context {
    pub fn new(
        client: Client,
        children: Children,
        policy: Policy,
        limits: Limits,
        collections: Vec<Collection>,
        signals: Signals,
        leadership: Leadership,
    ) -> Self {
        let (ssh, http, background, locks) = Default::default();
        Self {
            client,
            children,
            policy: Arc::new(policy),
            limits,
            collections,
            signals,
            leadership,
            ssh,
            http,
            background,
            locks,
        }
    }

    /// Closes the connections that nobody has used lately.
    pub fn close_idle(&self) {
        self.ssh.close_idle();
        self.http.close_idle();
        self.background.close_idle();
        self.locks.lock().retain(|_, lock| Arc::strong_count(lock) > 1);
    }
}

pub struct Session {
    context: Arc<Context>,
    key: Key,
    /// As of our last write.
    pub object: Arc<Object>,
    pub cluster: Option<String>,
    pub cluster_uid: Option<Arc<str>>,
    pub bootstrap_secret: Option<String>,
    pub redactor: Redactor,
    /// A write found the object changed. The rest of the pass is void, and the watch will bring the change.
    pub stale: bool,
    /// How long a server has asked to be left alone.
    pub not_before: Duration,
    /// What a control plane with Machines has said of them, and of its kubeconfig.
    pub members: Option<Vec<Member>>,
    kubeconfig: Option<String>,
    secrets: HashMap<String, Arc<secrets::Secret>>,
    confined_to: Vec<http::Way>,
    streams: HashMap<u32, http::Stream>,
    locks: HashMap<String, OwnedMutexGuard<()>>,
    calls: usize,
}

impl Session {
    pub fn new(context: Arc<Context>, key: Key, object: Arc<Object>) -> Self {
        let (cluster, bootstrap_secret, redactor, stale, not_before, secrets, confined_to, streams, locks, calls) =
            Default::default();
        Self {
            cluster_uid: None,
            members: None,
            kubeconfig: None,
            context,
            key,
            object,
            cluster,
            bootstrap_secret,
            redactor,
            stale,
            not_before,
            secrets,
            confined_to,
            streams,
            locks,
            calls,
        }
    }

    /// Lets go of what the plugin held.
    pub fn end_call(&mut self) {
        self.streams.clear();
        self.locks.clear();
    }

    /// Fails if the plugin has made more host calls than it may.
    pub fn within_call_limit(&self) -> Result<(), Failure> {
        let limit = self.context.limits.host_calls;
        if self.calls > limit { Err(Limits::exceeded("hostCalls", limit)) } else { Ok(()) }
    }

    pub async fn patch(&mut self, patch: Value) -> Result<(), api::Error> {
        let written = self.context.collections[self.key.kind].patch(&self.key.id, self.object.version, patch).await;
        self.keep(written)
    }

    pub async fn replace_status(&mut self, status: Value) -> Result<(), api::Error> {
        let written = self.context.collections[self.key.kind].replace_status(&self.object, status).await;
        self.keep(written)
    }

    pub fn follow(&self, topic: Topic) {
        self.context.signals.send(Signal::Interest(topic, self.key.clone()));
    }

    fn keep(&mut self, written: Result<Arc<Object>, api::Error>) -> Result<(), api::Error> {
        self.object = written.inspect_err(|error| self.stale |= error.is_stale())?;
        Ok(())
    }

    /// Opens each host call.
    fn admit(&mut self) -> Result<(), Failure> {
        self.calls += 1;
        // A process that was frozen past its lease gets here before its timers fire.
        self.stale |= !self.context.leadership.holds();
        if self.stale {
            return Err(Failure::passing("Stale", "the object has changed during this call"));
        }
        self.within_call_limit()
    }

    fn resource(&self) -> &api::Resource {
        &self.context.collections[self.key.kind].resource
    }

    fn namespace(&self) -> &str {
        self.key.id.namespace()
    }

    /// Opens a host call that needs a grant.
    fn admit_with(&mut self, capability: &str) -> Result<(), Failure> {
        self.admit()?;
        self.context.policy.allow(self.namespace(), capability)
    }

    fn within_message_size(&self, bytes: usize) -> Result<(), Failure> {
        let limits = &self.context.limits;
        if bytes > limits.message_size { Err(limits.message_too_large()) } else { Ok(()) }
    }

    /// An object in this namespace, by a name that the plugin gave.
    fn sibling(&self, name: &str) -> Result<Id, Failure> {
        if crate::text::is_dns_name(name) {
            Ok(self.key.id.sibling(name))
        } else {
            Err(invalid(format!("{name:?} is not an object's name")))
        }
    }
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure::lasting("InvalidRequest", message)
}
