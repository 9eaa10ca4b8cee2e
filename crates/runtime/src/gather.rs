//! One request for the keys that many callers want at about the same time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::lock;

/// Collects keys into rounds, and fetches each round once. Every answer comes from a fetch that began after the call.
#[derive(Debug)]
pub struct Gather<K, V> {
    linger: Duration,
    spacing: Duration,
    open: Mutex<Option<Arc<Round<K, V>>>>,
    last_start: Mutex<Option<Instant>>,
}

#[derive(Debug)]
struct Round<K, V> {
    start: Instant,
    keys: Mutex<Vec<K>>,
    answers: OnceCell<HashMap<K, V>>,
}

impl<K: Eq + Hash + Clone, V: Clone> Gather<K, V> {
    /// A round starts `linger` after its first call, and no sooner than `spacing` after the round before it.
    pub fn new(linger: Duration, spacing: Duration) -> Self {
        Self { linger, spacing, open: Mutex::default(), last_start: Mutex::default() }
    }

    /// What the round's fetch said about `key`. One of its callers runs `fetch` for all of them.
    pub async fn get<F: Future<Output = HashMap<K, V>>>(&self, key: K, fetch: impl FnOnce(Vec<K>) -> F) -> Option<V> {
        let round = {
            let mut open = lock(&self.open);
            let round = open.get_or_insert_with(|| self.next_round());
            lock(&round.keys).push(key.clone());
            round.clone()
        };
        let run = || async {
            tokio::time::sleep_until(round.start).await;
            lock(&self.open).take_if(|open| Arc::ptr_eq(open, &round));
            let keys = lock(&round.keys).clone();
            fetch(keys).await
        };
        round.answers.get_or_init(run).await.get(&key).cloned()
    }

    fn next_round(&self) -> Arc<Round<K, V>> {
        let mut last = lock(&self.last_start);
        let earliest = Instant::now() + self.linger;
        let start = last.map_or(earliest, |last| earliest.max(last + self.spacing));
        *last = Some(start);
        Arc::new(Round { start, keys: Mutex::default(), answers: OnceCell::new() })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn callers_share_spaced_rounds_and_get_their_own_answers() {
        let gather = Gather::new(Duration::from_millis(20), Duration::from_secs(5));
        let (start, rounds) = (Instant::now(), RefCell::new(Vec::new()));
        let fetch = async |keys: Vec<u64>| {
            rounds.borrow_mut().push((start.elapsed().as_millis(), keys.len()));
            keys.into_iter().filter(|key| *key != 0).map(|key| (key, key * 2)).collect()
        };
        let ask_twice = async |key| {
            tokio::time::sleep(Duration::from_millis(key)).await;
            (gather.get(key, fetch).await, gather.get(key, fetch).await)
        };
        let answers = join_all((0..3).map(ask_twice)).await;
        assert_eq!(answers, [(None, None), (Some(2), Some(2)), (Some(4), Some(4))]);
        assert_eq!(*rounds.borrow(), [(20, 3), (5020, 3)]);
    }
}
