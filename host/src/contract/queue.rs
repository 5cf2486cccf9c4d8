//! One plugin's queue. Any number of signals for an object become one pass, an object is never in
//! two passes at once, and each has its own timer and backoff. It does no I/O.

use crate::capability::{Key, Signal, Topic};
use futures::StreamExt;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;
use tokio::time::Instant;
use tokio_util::time::{DelayQueue, delay_queue};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(60);
/// After a burst, an object gets one pass in this time, so that a plugin that keeps waking itself cannot spin.
const PACE: Duration = Duration::from_millis(250);
const BURST: u32 = 20;

/// When an object needs its next pass, if no signal comes first.
#[derive(Debug)]
pub enum Next {
    Idle,
    /// All is well, so the backoff starts over.
    Settled(Duration),
    After(Duration),
    /// It has failed, and no retry would help.
    Failed(Duration),
    /// With backoff, but after this long at the latest.
    Retry(Duration),
    /// After this long, and not for any signal before.
    NotBefore(Duration),
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Resting,
    Queued,
    Running { woken: bool },
}

struct Slot {
    place: Place,
    /// The newest version that was signalled, and the newest that a pass has seen or written.
    signalled: u64,
    handled: u64,
    failures: u8,
    timer: Option<delay_queue::Key>,
    paced_until: Instant,
    gone: bool,
}

#[derive(Default)]
pub struct Queue {
    slots: HashMap<Key, Slot>,
    ready: VecDeque<Key>,
    timers: DelayQueue<Key>,
    interests: HashMap<Topic, HashSet<Key>>,
}

impl Queue {
    pub fn signal(&mut self, signal: Signal) {
        match signal {
            Signal::Changed(key, version) => {
                self.announce(&key);
                let slot = self.slots.entry(key.clone()).or_insert_with(|| Slot {
                    place: Place::Resting,
                    signalled: 0,
                    handled: 0,
                    failures: 0,
                    timer: None,
                    paced_until: Instant::now(),
                    gone: false,
                });
                (slot.signalled, slot.gone) = (version.max(slot.signalled), false);
                // A running pass may be the one that wrote this version, which shows when it ends.
                if slot.place == Place::Resting && version > slot.handled {
                    self.wake(&key);
                }
            }
            Signal::Gone(key) => {
                self.announce(&key);
                match self.slots.get_mut(&key) {
                    Some(slot @ Slot { place: Place::Running { .. }, .. }) => slot.gone = true,
                    _ => self.remove(&key),
                }
            }
            Signal::Wake(key) => self.wake(&key),
            Signal::Touched(key) => {
                self.announce(&key);
                self.wake(&key);
            }
            Signal::Fire(topic) => self.fire(&topic),
            Signal::Interest(topic, key) => drop(self.interests.entry(topic).or_default().insert(key)),
        }
    }

    /// The next object to pass over. [`Self::finish`] must follow.
    pub fn start(&mut self) -> Option<Key> {
        loop {
            let key = self.ready.pop_front()?;
            if let Some(slot) = self.slots.get_mut(&key).filter(|slot| slot.place == Place::Queued) {
                slot.place = Place::Running { woken: false };
                slot.paced_until = slot.paced_until.max(Instant::now()) + PACE;
                return Some(key);
            }
        }
    }

    pub fn finish(&mut self, key: &Key, version: u64, next: Next) {
        let Some(slot) = self.slots.get_mut(key) else { return };
        if slot.gone {
            return self.remove(key);
        }
        let delay = match next {
            Next::Idle => None,
            Next::Settled(delay) => {
                slot.failures = 0;
                Some(delay)
            }
            Next::After(delay) | Next::Failed(delay) => Some(delay),
            Next::NotBefore(delay) => {
                slot.paced_until = Instant::now() + PACE * BURST + delay;
                Some(delay)
            }
            Next::Retry(latest) => {
                slot.failures = (slot.failures + 1).min(16);
                Some((FIRST_RETRY * (1 << (slot.failures - 1))).min(LAST_RETRY).min(latest))
            }
        };
        let again = slot.place == Place::Running { woken: true } || slot.signalled > version;
        (slot.place, slot.handled) = (Place::Resting, version);
        if again {
            self.wake(key);
        } else {
            slot.timer = delay.map(|delay| self.timers.insert(key.clone(), delay));
        }
    }

    /// Queues again the objects whose passes were cut short.
    pub fn abandon_passes(&mut self) {
        let is_running = |(_, slot): &(&Key, &Slot)| matches!(slot.place, Place::Running { .. });
        for key in self.slots.iter().filter(is_running).map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.finish(&key, 0, Next::Idle);
        }
    }

    pub fn depth(&self) -> usize {
        self.ready.len()
    }

    /// Returns when a timer has queued an object.
    pub async fn tick(&mut self) {
        let Some(expired) = self.timers.next().await else { return std::future::pending().await };
        let key = expired.into_inner();
        if let Some(slot) = self.slots.get_mut(&key) {
            slot.timer = None;
            self.wake(&key);
        }
    }

    /// Drops the interests of objects that are gone.
    pub fn tidy(&mut self) {
        self.interests.retain(|_, keys| {
            keys.retain(|key| self.slots.contains_key(key));
            !keys.is_empty()
        });
    }

    fn wake(&mut self, key: &Key) {
        let Some(slot) = self.slots.get_mut(key) else { return };
        match slot.place {
            Place::Queued => {}
            Place::Running { .. } => slot.place = Place::Running { woken: true },
            Place::Resting => {
                if let Some(timer) = slot.timer.take() {
                    self.timers.remove(&timer);
                }
                let early = slot.paced_until.saturating_duration_since(Instant::now() + PACE * BURST);
                if early.is_zero() {
                    slot.place = Place::Queued;
                    self.ready.push_back(key.clone());
                } else {
                    slot.timer = Some(self.timers.insert(key.clone(), early));
                }
            }
        }
    }

    fn announce(&mut self, key: &Key) {
        if !self.interests.is_empty() {
            self.fire(&Topic::Object(key.clone()));
            self.fire(&Topic::Object(Key { kind: key.kind, id: key.id.sibling("") }));
        }
    }

    fn fire(&mut self, topic: &Topic) {
        for key in self.interests.remove(topic).unwrap_or_default() {
            self.wake(&key);
        }
    }

    fn remove(&mut self, key: &Key) {
        if let Some(timer) = self.slots.remove(key).and_then(|slot| slot.timer) {
            self.timers.remove(&timer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Id;

    fn key(name: &str) -> Key {
        Key { kind: 0, id: Id::new("ns", name) }
    }

    fn running(name: &str) -> Queue {
        let mut queue = Queue::default();
        queue.signal(Signal::Changed(key(name), 1));
        assert_eq!(queue.start(), Some(key(name)));
        queue
    }

    #[tokio::test]
    async fn our_own_write_causes_no_pass_and_another_s_does() {
        let mut queue = running("a");
        queue.signal(Signal::Changed(key("a"), 2));
        queue.finish(&key("a"), 3, Next::Idle);
        queue.signal(Signal::Changed(key("a"), 3));
        assert_eq!(queue.start(), None);
        queue.signal(Signal::Changed(key("a"), 4));
        assert_eq!(queue.start(), Some(key("a")));
    }

    #[tokio::test]
    async fn signals_during_a_pass_become_one_more_after_it_even_if_the_object_is_made_anew() {
        let mut queue = running("a");
        queue.signal(Signal::Wake(key("a")));
        queue.signal(Signal::Gone(key("a")));
        queue.signal(Signal::Changed(key("a"), 5));
        assert_eq!(queue.start(), None);
        queue.finish(&key("a"), 1, Next::Idle);
        assert_eq!((queue.start(), queue.start()), (Some(key("a")), None));
    }

    #[tokio::test]
    async fn a_reader_is_woken_by_what_it_read() {
        let mut queue = running("a");
        queue.signal(Signal::Interest(Topic::Object(key("")), key("a")));
        queue.finish(&key("a"), 1, Next::Idle);
        queue.signal(Signal::Gone(key("b")));
        assert_eq!(queue.start(), Some(key("a")));
    }

    #[tokio::test]
    async fn backoff_doubles_to_a_minute_and_starts_over_once_settled() {
        let mut queue = running("a");
        let mut delay = |next| {
            queue.finish(&key("a"), 1, next);
            let deadline = queue.timers.deadline(&queue.slots[&key("a")].timer.unwrap());
            queue.signal(Signal::Wake(key("a")));
            queue.start().unwrap();
            (deadline - Instant::now()).as_secs_f64().round() as u64
        };
        assert_eq!([(); 8].map(|()| delay(Next::Retry(Duration::MAX))), [1, 2, 4, 8, 16, 32, 60, 60]);
        assert_eq!((delay(Next::Settled(Duration::from_secs(600))), delay(Next::Retry(Duration::MAX))), (600, 1));
    }

    #[tokio::test]
    async fn an_object_that_keeps_waking_itself_is_paced() {
        let mut queue = running("a");
        let again = |_: &u32| {
            queue.signal(Signal::Wake(key("a")));
            queue.finish(&key("a"), 1, Next::Idle);
            queue.start().is_some()
        };
        assert!((BURST..BURST + 5).contains(&((0..1000).take_while(again).count() as u32)));
    }
}
