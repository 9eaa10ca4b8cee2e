//! Reads that serve many callers.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::lock;

type Slot<V, E> = Arc<OnceCell<Result<V, E>>>;

/// Fetches each key once. Callers that ask during the fetch share its outcome; only a success is kept after that.
#[derive(Debug)]
pub struct Memo<K, V, E> {
    slots: Mutex<HashMap<K, Slot<V, E>>>,
}

impl<K, V, E> Default for Memo<K, V, E> {
    fn default() -> Self {
        Self { slots: Mutex::default() }
    }
}

impl<K: Eq + Hash + Clone, V: Clone, E: Clone> Memo<K, V, E> {
    pub async fn get(&self, key: &K, fetch: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        let slot = lock(&self.slots).entry(key.clone()).or_default().clone();
        let outcome = slot.get_or_init(|| fetch).await.clone();
        if outcome.is_err() {
            let mut slots = lock(&self.slots);
            if slots.get(key).is_some_and(|current| Arc::ptr_eq(current, &slot)) {
                slots.remove(key);
            }
        }
        outcome
    }

    /// Stores a value that was learnt some other way.
    pub fn set(&self, key: K, value: V) {
        lock(&self.slots).insert(key, Arc::new(OnceCell::from(Ok(value))));
    }

    pub fn forget(&self, key: &K) {
        lock(&self.slots).remove(key);
    }

    pub fn forget_all(&self) {
        lock(&self.slots).clear();
    }
}

/// One poll for any number of watchers, so that the load on the server does not grow with their number.
#[derive(Debug)]
pub struct SharedPoll<V> {
    spacing: Duration,
    latest: tokio::sync::Mutex<Option<(Instant, V)>>,
}

impl<V: Clone> SharedPoll<V> {
    pub fn new(spacing: Duration) -> Self {
        Self { spacing, latest: tokio::sync::Mutex::default() }
    }

    /// The outcome of the first poll that starts after this call.
    pub async fn next(&self, poll: impl Future<Output = V>) -> V {
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        match &*latest {
            Some((started, outcome)) if *started > asked => return outcome.clone(),
            Some((started, _)) => tokio::time::sleep_until(*started + self.spacing).await,
            None => tokio::time::sleep(self.spacing).await,
        }
        let started = Instant::now();
        latest.insert((started, poll.await)).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::future::join_all;
    use std::cell::Cell;

    async fn count_slowly<V>(counter: &Cell<u32>, outcome: V) -> V {
        counter.set(counter.get() + 1);
        tokio::time::sleep(Duration::from_millis(50)).await;
        outcome
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_is_shared_but_not_kept() {
        let (memo, fetches) = (Memo::default(), Cell::new(0));
        let failures = join_all((0..5).map(|_| memo.get(&"key", count_slowly(&fetches, Err("down"))))).await;
        assert_eq!((failures, fetches.get()), (vec![Err("down"); 5], 1));
        assert_eq!(memo.get(&"key", count_slowly(&fetches, Ok(1))).await, Ok(1));
        assert_eq!(memo.get(&"key", count_slowly(&fetches, Ok(2))).await, Ok(1));
        assert_eq!(fetches.get(), 2);
    }

    #[tokio::test(start_paused = true)]
    async fn a_hundred_watchers_cost_no_more_polls_than_one() {
        let (poll, polls) = (SharedPoll::new(Duration::from_secs(1)), Cell::new(0));
        let start = Instant::now();
        let watch = async || {
            for _ in 0..10 {
                poll.next(count_slowly(&polls, ())).await;
            }
        };
        join_all((0..100).map(|_| watch())).await;
        assert_eq!((polls.get(), start.elapsed().as_secs()), (10, 10));
    }
}
