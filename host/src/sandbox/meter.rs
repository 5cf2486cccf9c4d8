//! Shares the processor between calls, and counts what each uses.

use super::limits::Largeness;
use rustix::time::{ClockId, clock_gettime};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{future::poll_fn, pin::pin, task::Poll, thread, time::Duration};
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
        largeness: &Largeness,
    ) -> Option<T> {
        let mut call = pin!(call);
        loop {
            let turn = if *used > HEAVY || largeness.holds() { heavy_turn.acquire().await.ok() } else { None };
            self.running.fetch_add(1, SeqCst);
            self.ticker.unpark();
            let polled = poll_fn(|context| {
                let before = thread_time();
                let polled = aside_if(largeness, || call.as_mut().poll(context));
                *used += thread_time() - before;
                Poll::Ready(polled)
            })
            .await;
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

/// One instruction can fill or copy all of a large memory, and cannot be interrupted. So the runtime's other tasks move
/// to another thread meanwhile.
pub fn aside_if<T>(largeness: &Largeness, work: impl FnOnce() -> T) -> T {
    if largeness.holds() { tokio::task::block_in_place(work) } else { work() }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
