//! When to look at a resource that is busy.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;
use vmuster_runtime::{Polling, SharedPoll, lock};

use super::Api;
use crate::{Fields, Kind, Progress, ResourceId};

/// From this many busy VMs in a group on, one list watches them all, and each is polled only once it looks finished.
const CROWD: usize = 3;
/// A long list is slow, so it is used only if it has no more than this many VMs for each that is watched.
const LISTED_PER_WATCHED: usize = 20;
const LIST_SPACING: Duration = Duration::from_secs(1);
/// A list may lag, so it is not believed for longer than this.
const LIST_TRUST: Duration = Duration::from_mins(2);
/// The gap between looks at an operation that is not yet due. They find a failure, or an unusually quick end.
const EARLY_GAP: Duration = Duration::from_secs(10);
/// The quickest creation or deletion of a VM in the recordings of Azure.
const QUICKEST_RECORDED: Duration = Duration::from_secs(39);
/// An operation is due once it has run for this share of the quickest of its sort.
const DUE: f64 = 0.9;

/// An operation that takes about as long for one VM as for the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Routine {
    Creation,
    Deletion,
}

#[derive(Default)]
pub(super) struct Watches {
    by_group: Mutex<HashMap<ResourceId, Arc<Crowd>>>,
    /// Of those that have succeeded in this process.
    quickest: Mutex<HashMap<Routine, Duration>>,
}

/// The VMs of one group. Each watch holds a reference, which is how they are counted.
struct Crowd {
    busy: SharedPoll<Arc<HashSet<ResourceId>>>,
    listed: AtomicUsize,
}

/// Spaces the looks at one resource.
pub(super) struct Watch<'a> {
    api: &'a Api,
    id: &'a ResourceId,
    routine: Option<Routine>,
    start: Instant,
    polling: Polling,
    crowd: Option<Arc<Crowd>>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(api: &'a Api, id: &'a ResourceId, routine: Option<Routine>) -> Self {
        let empty = || Crowd { busy: SharedPoll::new(api.pace().scale(LIST_SPACING)), listed: AtomicUsize::default() };
        let join = || lock(&api.watches.by_group).entry(id.group()).or_insert_with(|| empty().into()).clone();
        let crowd = (id.kind() == Kind::Vm).then(join);
        Self { api, id, routine, start: Instant::now(), polling: Polling::new(api.pace()), crowd }
    }

    /// Waits until the next look is worth a request.
    pub(super) async fn pause(&mut self, retry_after: Option<Duration>) {
        let (pace, distrust) = (self.api.pace(), self.age() + LIST_TRUST);
        match retry_after.or(self.early_gap()) {
            Some(gap) => pace.sleep(gap).await,
            None => self.polling.pause().await,
        }
        while self.age() < distrust && self.is_listed_as_busy().await {
            if let Some(gap) = self.early_gap() {
                pace.sleep(gap).await;
            }
        }
        self.polling.skip(self.age().saturating_sub(self.polling.age()));
    }

    /// Learns from an operation that has just succeeded.
    pub(super) fn succeed(self) {
        if let Some(routine) = self.routine {
            let (mut quickest, age) = (lock(&self.api.watches.quickest), self.age());
            quickest.entry(routine).and_modify(|known| *known = age.min(*known)).or_insert(age);
        }
    }

    fn age(&self) -> Duration {
        self.api.pace().cloud_time(self.start.elapsed())
    }

    /// `None` once the operation is due.
    fn early_gap(&self) -> Option<Duration> {
        let quickest = lock(&self.api.watches.quickest).get(&self.routine?).copied().unwrap_or(QUICKEST_RECORDED);
        Some(quickest.mul_f64(DUE).checked_sub(self.age())?.min(EARLY_GAP))
    }

    /// False too if a list is not worth its cost, or fails.
    async fn is_listed_as_busy(&self) -> bool {
        let Some(crowd) = &self.crowd else { return false };
        let watched = Arc::strong_count(crowd) - 1;
        let list = async {
            let vms = self.api.pages(self.api.list_of(&self.id.group(), Kind::Vm)).await.unwrap_or_default();
            crowd.listed.store(vms.len(), Ordering::Relaxed);
            let busy = vms.iter().filter(|vm| Progress::of(vm) == Progress::Running);
            Arc::new(busy.filter_map(|vm| ResourceId::recognise(vm.text("/id"))).collect())
        };
        watched >= CROWD
            && crowd.listed.load(Ordering::Relaxed) <= watched * LISTED_PER_WATCHED
            && crowd.busy.next(list).await.contains(self.id)
    }
}
