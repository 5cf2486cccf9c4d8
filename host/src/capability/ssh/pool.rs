//! One plugin's open connections, and its waits for detached runs.

use super::connect::Handle;
use crate::capability::Key;
use crate::interface::Failure;
use parking_lot::Mutex;
use russh::keys::PublicKey;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tokio::{sync::Semaphore, task::JoinSet};

const CONNECTIONS: usize = 8192;
const WAITS: usize = 8192;
const IDLE: Duration = Duration::from_secs(150);

/// Who is logged in where. Namespaces are tenants, so they never share a connection (G9).
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    pub namespace: String,
    pub endpoint: String,
    pub user: String,
    pub credentials: String,
    pub through: Option<u64>,
}

pub struct Connection {
    pub handle: Handle,
    pub endpoint: String,
    pub host_key: PublicKey,
    pub serial: u64,
    /// sshd allows 10 sessions on a connection by default, and counts those that are still closing.
    pub commands: Semaphore,
    pub waits: Semaphore,
    pub failed: AtomicBool,
    pub jump: Option<Arc<Connection>>,
}

impl Connection {
    pub fn new(handle: Handle, endpoint: String, host_key: PublicKey, jump: Option<Arc<Self>>) -> Arc<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (commands, waits, serial) = (Semaphore::new(4), Semaphore::new(2), SERIAL.fetch_add(1, Relaxed));
        Arc::new(Self { handle, endpoint, host_key, serial, commands, waits, failed: false.into(), jump })
    }

    pub fn is_open(&self) -> bool {
        !self.failed.load(Relaxed) && !self.handle.is_closed()
    }
}

type Slot = Arc<tokio::sync::Mutex<Option<Arc<Connection>>>>;
/// The object that waits, the endpoint, and the run's name.
type Awaited = (Key, String, String);

#[derive(Default)]
pub struct Pool {
    slots: Mutex<HashMap<Identity, (Slot, Instant)>>,
    awaited: Arc<Mutex<HashSet<Awaited>>>,
    /// Dropping the pool ends them.
    waits: Mutex<JoinSet<()>>,
}

impl Pool {
    pub(super) fn slot(&self, identity: Identity) -> Result<Slot, Failure> {
        let mut slots = self.slots.lock();
        if slots.len() >= CONNECTIONS && !slots.contains_key(&identity) {
            return Err(Failure::passing("LimitExceeded", format!("a plugin may have {CONNECTIONS} SSH connections")));
        }
        let (slot, used) = slots.entry(identity).or_insert_with(|| (Slot::default(), Instant::now()));
        *used = Instant::now();
        Ok(slot.clone())
    }

    /// Closes the connections that nobody has asked for lately, once their commands have ended.
    pub fn close_idle(&self) {
        self.slots.lock().retain(|_, (_, used)| used.elapsed() < IDLE);
    }

    /// Runs `wait`, and then what it returns, unless the same wait is under way.
    pub(super) fn wait_once<F: FnOnce()>(&self, awaited: Awaited, wait: impl Future<Output = F> + Send + 'static) {
        let mut waits = self.waits.lock();
        while waits.try_join_next().is_some() {}
        if waits.len() < WAITS && self.awaited.lock().insert(awaited.clone()) {
            let all = self.awaited.clone();
            waits.spawn(async move {
                let wake = wait.await;
                all.lock().remove(&awaited);
                wake();
            });
        }
    }
}
