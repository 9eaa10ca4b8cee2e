//! Notices when the engine's parallelism, rather than the cloud, made a run slow.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use vmuster_plugin::{Diagnostic, warn};
use vmuster_runtime::Arrivals;
use vmuster_vcd::{Vapp, VappId};

/// Each batch beyond a vApp's first costs a recompose and a power-on.
const TASKS_PER_BATCH: usize = 2;

#[derive(Default)]
pub(crate) struct Starvation {
    tally: Mutex<Tally>,
    create_began: Notify,
}

#[derive(Default)]
struct Tally {
    creates: usize,
    in_flight: usize,
    peak: usize,
    /// How often a create took the place of one that had ended while all places were taken.
    refills: usize,
    /// The latest read of each vApp in which creates ended. Those of one batch end with the same read.
    last_read: HashMap<VappId, Weak<Vapp>>,
    extra_batches: usize,
    warned: bool,
}

impl Starvation {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn create_begins(&self) {
        let mut tally = self.tally();
        tally.creates += 1;
        tally.in_flight += 1;
        tally.refills += usize::from(tally.in_flight <= tally.peak);
        tally.peak = tally.peak.max(tally.in_flight);
        self.create_began.notify_waiters();
    }

    /// Notes the end of a VM's create, and warns if it was the last of a starved run.
    pub(crate) async fn create_ends(&self, vapp: Option<&Arc<Vapp>>, arrivals: &Arrivals) {
        let another_create = self.create_began.notified();
        let creates = {
            let mut tally = self.tally();
            tally.in_flight -= 1;
            if let Some(vapp) = vapp {
                let earlier = tally.last_read.insert(vapp.id, Arc::downgrade(vapp));
                tally.extra_batches += usize::from(earlier.is_some_and(|read| read.as_ptr() != Arc::as_ptr(vapp)));
            }
            // A chain of dependencies also splits batches, but it never fills many places at once.
            let is_starved = tally.peak > 1 && tally.refills >= tally.peak && tally.extra_batches > 0;
            if tally.in_flight > 0 || tally.warned || !is_starved {
                return;
            }
            tally.creates
        };
        // The other places are free by now, so the engine would have sent any create that is left. If it does, this
        // place must be freed at once, or the next batch would be one short.
        tokio::select! {
            () = arrivals.lull(Duration::from_millis(250)) => {}
            () = another_create => return,
        }
        let mut tally = self.tally();
        if tally.creates == creates && !std::mem::replace(&mut tally.warned, true) {
            let detail = format!(
                "These {creates} VMs came at most {} at a time, so those of one vApp could not share a task. \
                 With -parallelism={creates} they would have taken {} fewer tasks. A `vcd_composed_vapp` needs no flag.",
                tally.peak,
                tally.extra_batches * TASKS_PER_BATCH,
            );
            warn(Diagnostic::warning("A higher parallelism would be faster", detail));
        }
    }
}
