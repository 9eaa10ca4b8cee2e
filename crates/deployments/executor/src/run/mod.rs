//! Does what a plan says, and keeps the records true while it does.

mod creation;
mod disks;
mod jobs;
mod ledger;
mod masking;
mod phase;
mod stages;
mod step;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use vmuster_drivers::{Driver, GuestDevice};
use vmuster_store as store;

pub(crate) use ledger::Ledger;

use crate::guest::Guests;
use crate::prepare::Planning;
use crate::rendering::Rendering;
use crate::requests::Requests;
use crate::{Control, Error, Event, Executor, Failure, locked};
use masking::Masking;

/// What a run needs to know that its steps do not say.
#[derive(Default)]
pub(crate) struct Manner {
    pub(crate) requests: Requests,
    pub(crate) skip_drain: HashSet<Uuid>,
    /// The size that each group's one disk is to have, in MiB.
    pub(crate) disk_sizes: HashMap<String, u64>,
    pub(crate) masking: Masking,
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
            masking: Masking::of(planning.deployment),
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
    /// How guests find the disks that this run has attached, by token.
    devices: Mutex<HashMap<Uuid, GuestDevice>>,
    /// The tokens of the disks that this run has made.
    made_disks: Mutex<HashSet<Uuid>>,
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
        self.driver.keep_findable(&self.settings.name, &self.ledger.unanswered());
        let failures = std::mem::take(&mut *locked(&self.failures));
        match (failures.is_empty(), self.halt.is_cancelled()) {
            (false, _) => Err(Error::Failed(failures)),
            (true, true) => Err(Error::Interrupted),
            (true, false) => Ok(()),
        }
    }
}
