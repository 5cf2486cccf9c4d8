//! Requests whose replies are read on after the call that sent them.

use super::Prepared;
use crate::capability::{Key, Signal, Signals};
use crate::interface::{Failure, http::Response};
use parking_lot::Mutex;
use std::time::{Duration, Instant};
use std::{collections::HashMap, sync::Arc};
use tokio_util::task::AbortOnDropHandle;

const REQUESTS: usize = 1024;
const TAIL_BYTES: usize = 8 << 10;
/// One that nobody has asked after for so long is cut off.
const ABANDONED: Duration = Duration::from_secs(600);

/// The response so far, and whether it has ended.
type Progress = Result<(Response, bool), Failure>;

struct Followed {
    progress: Arc<Mutex<Progress>>,
    asked: Instant,
    _reader: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub struct Background(Mutex<HashMap<(Key, String), Followed>>);

impl Background {
    pub(super) fn progress(&self, key: &(Key, String)) -> Option<Progress> {
        let mut all = self.0.lock();
        let followed = all.get_mut(key)?;
        followed.asked = Instant::now();
        let progress = followed.progress.lock().clone();
        if !matches!(progress, Ok((_, false))) {
            all.remove(key);
        }
        Some(progress)
    }

    pub(super) async fn start(&self, key: (Key, String), request: Prepared, signals: Signals) -> Progress {
        if self.0.lock().len() >= REQUESTS {
            return Err(Failure::passing("LimitExceeded", format!("a plugin may follow {REQUESTS} requests at once")));
        }
        let (head, mut stream) = request.send().await?;
        let progress = Arc::new(Mutex::new(Ok((head.clone(), false))));
        let (shared, object) = (progress.clone(), key.0.clone());
        let reader = tokio::spawn(async move {
            loop {
                let part = stream.next().await;
                let mut progress = shared.lock();
                let Ok((response, ended)) = &mut *progress else { break };
                match part {
                    Ok(Some(data)) => {
                        response.body.extend_from_slice(&data);
                        response.body.drain(..response.body.len().saturating_sub(TAIL_BYTES));
                        continue;
                    }
                    Ok(None) => *ended = true,
                    Err(failure) => *progress = Err(failure),
                }
                break;
            }
            signals.send(Signal::Wake(object));
        });
        self.0
            .lock()
            .insert(key, Followed { progress, asked: Instant::now(), _reader: AbortOnDropHandle::new(reader) });
        Ok((head, false))
    }

    pub fn close_idle(&self) {
        self.0.lock().retain(|_, followed| followed.asked.elapsed() < ABANDONED);
    }
}
