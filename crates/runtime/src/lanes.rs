//! Merges the calls that concern one thing, and lets one batch at a time work on it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

use crate::{Arrivals, lock};

/// A lane for each key. Calls that come while a lane is busy join its next batch.
#[derive(Debug)]
pub struct Lanes<K, T> {
    by_key: Mutex<HashMap<K, Arc<Lane<T>>>>,
    arrivals: Arc<Arrivals>,
    admission: Arc<Semaphore>,
}

#[derive(Debug)]
struct Lane<T> {
    waiting: Mutex<Vec<T>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

/// The right to work in a lane, until dropped.
#[derive(Debug)]
#[must_use]
pub struct Turn {
    _lane: OwnedMutexGuard<()>,
    _admission: OwnedSemaphorePermit,
}

impl<K: Eq + Hash + Clone, T: Send + 'static> Lanes<K, T> {
    /// At most `width` lanes work at once, however many callers there are.
    pub fn new(arrivals: Arc<Arrivals>, width: usize) -> Self {
        Self { by_key: Mutex::default(), arrivals, admission: Arc::new(Semaphore::new(width)) }
    }

    /// Adds `call` to the lane's next batch, which starts after a lull of `quiet`.
    ///
    /// The call that opens a batch supplies its `quiet` and `run`. The batch has its own task, so no caller can cancel
    /// another's work. If the user interrupts while it waits for room, its calls are dropped.
    pub fn merge<F>(&self, key: &K, call: T, quiet: Duration, run: impl FnOnce(Vec<T>) -> F + Send + 'static)
    where
        F: Future<Output = ()> + Send,
    {
        self.arrivals.touch();
        let lane = self.lane(key);
        let mut waiting = lock(&lane.waiting);
        waiting.push(call);
        if waiting.len() > 1 {
            return;
        }
        drop(waiting);
        let (arrivals, admission) = (self.arrivals.clone(), self.admission.clone());
        tokio::spawn(async move {
            let _turn = lane.turn.lock().await;
            arrivals.lull(quiet).await;
            let admitted = admit(admission, &arrivals).await;
            let calls = std::mem::take(&mut *lock(&lane.waiting));
            if admitted.is_some() {
                run(calls).await;
            }
        });
    }

    /// Waits for the lane to be free, for work that is not merged. `None` if the user interrupts while there is no room.
    pub async fn turn(&self, key: &K) -> Option<Turn> {
        let lane = self.lane(key).turn.clone().lock_owned().await;
        Some(Turn { _lane: lane, _admission: admit(self.admission.clone(), &self.arrivals).await? })
    }

    /// Waits for each of these lanes, and keeps all work out of them until the result is dropped. They are taken in
    /// order, so two holders cannot wait for each other.
    pub async fn hold(&self, keys: &std::collections::BTreeSet<K>) -> impl Send + use<K, T> {
        let mut held = Vec::new();
        for key in keys {
            held.push(self.lane(key).turn.clone().lock_owned().await);
        }
        held
    }

    fn lane(&self, key: &K) -> Arc<Lane<T>> {
        let new = || Arc::new(Lane { waiting: Mutex::default(), turn: Arc::default() });
        lock(&self.by_key).entry(key.clone()).or_insert_with(new).clone()
    }
}

async fn admit(admission: Arc<Semaphore>, arrivals: &Arrivals) -> Option<OwnedSemaphorePermit> {
    tokio::select! {
        biased;
        permit = admission.acquire_owned() => permit.ok(),
        () = arrivals.interrupted() => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::time::sleep;

    type Batches = Arc<Mutex<Vec<Vec<u32>>>>;

    /// Submits a call whose batch takes ten seconds.
    fn submit(lanes: &Lanes<&str, u32>, batches: &Batches, key: &'static str, call: u32) {
        let batches = batches.clone();
        lanes.merge(&key, call, Duration::from_millis(250), async move |calls| {
            lock(&batches).push(calls);
            sleep(Duration::from_secs(10)).await;
        });
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_is_one_batch_for_each_key_and_latecomers_share_the_next() {
        let (lanes, batches) = (Lanes::new(Arc::default(), 8), Batches::default());
        for (key, call, pause) in [("a", 1, 200), ("b", 2, 200), ("a", 3, 2000), ("a", 4, 2000), ("a", 5, 60_000)] {
            submit(&lanes, &batches, key, call);
            sleep(Duration::from_millis(pause)).await;
        }
        lock(&batches).sort();
        assert_eq!(*lock(&batches), [vec![1, 3], vec![2], vec![4, 5]]);
    }

    #[tokio::test(start_paused = true)]
    async fn an_interrupt_drops_only_the_batches_that_wait_for_room() {
        let arrivals = Arc::<Arrivals>::default();
        let (lanes, batches) = (Lanes::new(arrivals.clone(), 2), Batches::default());
        for (key, call) in [("a", 1), ("b", 2), ("c", 3)] {
            submit(&lanes, &batches, key, call);
        }
        sleep(Duration::from_secs(1)).await;
        arrivals.interrupt();
        assert!(lanes.turn(&"d").await.is_none());
        sleep(Duration::from_mins(1)).await;
        assert_eq!(lock(&batches).len(), 2);
    }
}
