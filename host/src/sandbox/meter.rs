//! Shares the processor between calls, and counts what each uses.

use rustix::time::{ClockId, clock_gettime};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{pin::pin, task::Poll, thread, time::Duration};
use tokio::sync::Semaphore;
use wasmtime::Engine;

/// Running guests yield this often.
const TICK: Duration = Duration::from_millis(2);
/// Past this much CPU time, a plugin's calls run one at a time, so that any number of them
/// in a loop hold up the other plugins no more than one does.
const HEAVY: Duration = Duration::from_millis(1);

/// Advances the engine's epoch while a guest runs, and sleeps while none does.
pub struct Clock {
    running: Arc<AtomicUsize>,
    ticker: thread::Thread,
}

impl Clock {
    pub fn start(engine: &Engine) -> Self {
        let running = Arc::new(AtomicUsize::new(0));
        let (engine, count) = (engine.weak(), running.clone());
        let ticker = thread::spawn(move || {
            loop {
                thread::sleep(TICK);
                let Some(engine) = engine.upgrade() else { return };
                engine.increment_epoch();
                drop(engine);
                if count.load(SeqCst) == 0 {
                    thread::park();
                }
            }
        });
        Self { running, ticker: ticker.thread().clone() }
    }

    /// Runs `call` until it ends or has used `limit`. What the host does for it counts too.
    pub async fn meter<T>(
        &self,
        call: impl Future<Output = T>,
        used: &mut Duration,
        limit: Duration,
        heavy_turn: &Semaphore,
    ) -> Option<T> {
        let mut call = pin!(call);
        loop {
            let turn = if *used > HEAVY { heavy_turn.acquire().await.ok() } else { None };
            self.running.fetch_add(1, SeqCst);
            self.ticker.unpark();
            let before = thread_time();
            let polled = futures::poll!(call.as_mut());
            *used += thread_time() - before;
            self.running.fetch_sub(1, SeqCst);
            drop(turn);
            match polled {
                Poll::Ready(value) => return Some(value),
                Poll::Pending if *used > limit => return None,
                Poll::Pending => futures::pending!(),
            }
        }
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
