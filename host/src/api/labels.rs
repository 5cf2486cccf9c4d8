//! Label sets, each kept once: the Machines of a set and their objects all have the same one.

use crate::interface::Pairs;
use parking_lot::Mutex;
use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

pub type Labels = Arc<Pairs>;

pub(super) fn share(pairs: Pairs) -> Labels {
    static KNOWN: LazyLock<Mutex<HashSet<Labels>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock();
    if let Some(labels) = known.get(&pairs) {
        return labels.clone();
    }
    // Each sweep makes room for as many again, so sweeps cost little on the whole.
    if known.len() == known.capacity() {
        known.retain(|labels| Arc::strong_count(labels) > 1);
        let in_use = known.len();
        known.reserve(in_use);
    }
    let labels = Arc::new(pairs);
    known.insert(labels.clone());
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_sets_are_one_and_those_out_of_use_are_let_go() {
        let set = |number: usize| share(vec![("number".into(), number.to_string())]);
        let (kept, dropped) = (set(0), Arc::downgrade(&set(1)));
        (2..10_000).for_each(|number| drop(set(number)));
        assert!(Arc::ptr_eq(&kept, &set(0)) && dropped.upgrade().is_none());
    }
}
