//! Does what a plan says, and keeps the records true while it does.

mod creation;
mod disks;
mod jobs;
mod ledger;
mod phase;
mod stages;
mod step;
mod tags;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use vmuster_drivers::{CreatedVm, Driver, Found, GuestDevice};
use vmuster_runtime::Mask;
use vmuster_store::{self as store, Leak};

pub(crate) use ledger::Ledger;

use crate::guest::Guests;
use crate::prepare::Planning;
use crate::rendering::Rendering;
use crate::requests::Requests;
use crate::{Control, Error, Event, Executor, Failure, locked};

/// What a run needs to know that its steps do not say.
#[derive(Default)]
pub(crate) struct Manner {
    pub(crate) requests: Requests,
    pub(crate) skip_drain: HashSet<Uuid>,
    /// The size that each group's one disk is to have, in MiB.
    pub(crate) disk_sizes: HashMap<String, u64>,
    /// Keeps the values of job properties out of what a failing script wrote.
    pub(crate) mask: Mask,
    /// The whole deployment goes.
    pub(crate) deleting: bool,
    /// A step that the cloud or a guest fails counts as done.
    pub(crate) force: bool,
}

impl Manner {
    /// For steps that create nothing and start no job.
    pub(crate) fn plain(settings: &store::Deployment) -> Self {
        Self { requests: Requests::without_manifest(&settings.name), ..Self::default() }
    }

    pub(crate) fn deploying(planning: &Planning) -> Self {
        let disk_sizes = planning.deployment.groups.iter().filter_map(|group| {
            Some((group.name.clone(), group.disks.iter().find(|disk| disk.name.is_none())?.size_mib))
        });
        Self {
            requests: planning.requests.clone(),
            skip_drain: planning.skip_drain.clone(),
            disk_sizes: disk_sizes.collect(),
            mask: Mask::of(planning.deployment.job_secrets(false)),
            ..Self::default()
        }
    }
}

pub(crate) struct Run<'a> {
    ledger: &'a Ledger,
    driver: Arc<dyn Driver>,
    guests: Guests,
    settings: &'a store::Deployment,
    manner: &'a Manner,
    rendering: Option<&'a Mutex<Rendering>>,
    control: Control<'a>,
    /// Cancelled by the user or by a failure: no more tasks start.
    halt: CancellationToken,
    failures: Mutex<Vec<Failure>>,
    /// One for each instance that the cloud can work on at once.
    turns: Semaphore,
    /// The agent ids of the VMs to delete that were only ever asked for.
    unanswered: Vec<Uuid>,
    /// What one search for all of those has found.
    remains: OnceCell<HashMap<Uuid, Found<CreatedVm>>>,
    /// How guests find the disks that this run has attached, by token.
    devices: Mutex<HashMap<Uuid, GuestDevice>>,
    /// The tokens of the disks that this run has made.
    made_disks: Mutex<HashSet<Uuid>>,
}

pub(crate) fn leak_warning(leak: &Leak) -> String {
    format!("{}; `vmuster cloud-check --resolution forget_leak` then ends this warning", leak.description)
}

/// Numbers phases, across the runs of a command.
static PHASES: AtomicUsize = AtomicUsize::new(0);

impl<'a> Run<'a> {
    pub(crate) fn new(
        executor: &Executor,
        ledger: &'a Ledger,
        driver: Arc<dyn Driver>,
        settings: &'a store::Deployment,
        manner: &'a Manner,
        rendering: Option<&'a Mutex<Rendering>>,
        control: Control<'a>,
    ) -> Self {
        Self {
            ledger,
            guests: Guests::new(driver.clone(), executor, settings),
            turns: Semaphore::new(driver.most_at_once().unwrap_or(Semaphore::MAX_PERMITS)),
            unanswered: Vec::new(),
            remains: OnceCell::new(),
            driver,
            settings,
            manner,
            rendering,
            control,
            halt: control.cancel.child_token(),
            failures: Mutex::default(),
            devices: Mutex::default(),
            made_disks: Mutex::default(),
        }
    }

    fn warn(&self, warning: String) {
        (self.control.report)(Event::Warning(warning));
    }

    /// Warns of something that may exist with no record, and has later runs do so too.
    async fn suspect(&self, leak: Leak) -> Result<(), Error> {
        let note = |settings: &mut store::Deployment| {
            if settings.leaks.iter().all(|known| known.token != leak.token) {
                self.warn(leak_warning(&leak));
                settings.leaks.push(leak);
            }
        };
        self.ledger.amend(note).await
    }

    /// Waits until the cloud has room for one more instance. `None` if the run is ending by then.
    async fn take_turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok().filter(|_| !self.halt.is_cancelled())
    }

    fn fail(&self, failure: Failure) {
        self.halt.cancel();
        if !matches!(failure.cause, Error::Interrupted) {
            locked(&self.failures).push(failure);
        }
    }

    /// Waits for something that changes nothing, unless the user interrupts.
    async fn unless_interrupted<T>(&self, wait: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.control.cancel.run_until_cancelled(wait).await.unwrap_or(Err(Error::Interrupted))
    }

    /// Closes the connections, and says how the run went.
    async fn end(self) -> Result<(), Error> {
        self.guests.leave_all().await;
        let failures = std::mem::take(&mut *locked(&self.failures));
        match (failures.is_empty(), self.halt.is_cancelled()) {
            (false, _) => Err(Error::Failed(failures)),
            (true, true) => Err(Error::Interrupted),
            (true, false) => Ok(()),
        }
    }
}
