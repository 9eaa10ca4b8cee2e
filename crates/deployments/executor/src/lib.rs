//! Everything between a loaded manifest and the cloud.
//!
//! [`Executor::prepare`] plans, checks and renders, and changes nothing. [`Prepared::apply`] carries the plan out, and
//! records each intent before it acts, so that a run that is cut off anywhere is resumed by preparing again.
//!
//! What changes a deployment takes the [`Snapshot`] that the caller decided from, and is refused if that is out of date.

mod apply;
mod check;
mod claim;
mod disks;
mod error;
mod events;
mod guest;
mod instances;
mod prepare;
mod rendering;
mod requests;
mod run;
mod status;
mod stemcell;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use uuid::Uuid;
use vmuster_drivers::{Driver, DriverError, LOCAL, Owner};
use vmuster_planner::Instance;
use vmuster_store::{self as store, CloudChoice, Location, Snapshot, Store};

pub use check::{Fault, Finding, Resolution};
pub use error::{Error, Failure};
pub use events::{Control, Event};
pub use guest::{Gateway, Login};
pub use instances::Entrance;
pub use prepare::{Prepared, Wish, render};
pub use status::{ProcessState, Status};

use guest::{Guests, OpenSsh, Shell};

type OpenDriver = dyn Fn(&CloudChoice, Uuid) -> Result<Arc<dyn Driver>, DriverError> + Send + Sync;

/// Acts on the deployments of one store.
pub struct Executor {
    state: Location,
    open_driver: Box<OpenDriver>,
    shell: Arc<dyn Shell>,
    gateway: Option<Gateway>,
}

impl Executor {
    /// The store at `state` is created only once there is something to record.
    pub fn new(state: Location) -> Self {
        let location = state.clone();
        let open_driver = move |cloud: &CloudChoice, id: Uuid| {
            if cloud.name == LOCAL && location.is_shared() {
                return Err(DriverError::Unsupported(
                    "the local cloud lives on one machine, beside a SQLite file, and VMUSTER_STATE names PostgreSQL; \
                    give another `--cloud`, or another store"
                        .into(),
                ));
            }
            let path = location.anchor(id).map_err(|cause| DriverError::Failed(cause.to_string()))?;
            vmuster_drivers::open(
                &cloud.name,
                &cloud.options,
                cloud.home.as_deref(),
                Owner { id: &id.to_string(), state: &path },
            )
        };
        Self { state, open_driver: Box::new(open_driver), shell: Arc::new(OpenSsh::default()), gateway: None }
    }

    /// Reaches the guests of remote clouds through this host.
    pub fn through(self, gateway: Option<Gateway>) -> Self {
        Self { gateway, ..self }
    }

    fn driver(&self, cloud: &CloudChoice, store: Option<&Store>) -> Result<Arc<dyn Driver>, Error> {
        let driver = (self.open_driver)(cloud, store.map(Store::id).unwrap_or_default())?;
        if !driver.is_remote() && self.gateway.as_ref().is_some_and(|gateway| gateway.is_explicit) {
            let message = format!("no gateway leads to the VMs of the cloud `{}`", cloud.name);
            return Err(Error::refusal(message, "leave out `--gw-host`, which is for `vcd` and `azure`"));
        }
        Ok(driver)
    }

    /// The way to a deployment's cloud and guests, for what changes nothing.
    async fn visit(&self, snapshot: &Snapshot) -> Result<(Arc<dyn Driver>, Guests), Error> {
        let settings = settings_of(snapshot)?;
        let driver = self.driver(&settings.cloud, Store::read(&self.state).await?.as_ref())?;
        Ok((driver.clone(), Guests::new(driver, self, settings)))
    }
}

fn settings_of(snapshot: &Snapshot) -> Result<&store::Deployment, Error> {
    snapshot
        .deployment
        .as_ref()
        .ok_or_else(|| Error::refusal("there is no such deployment", "see `vmuster deployments`"))
}

fn instance_of(snapshot: &Snapshot, id: Uuid) -> Result<&Instance, Error> {
    let found = snapshot.instances.iter().find(|instance| instance.id == id);
    found.ok_or_else(|| Error::refusal(format!("no instance has the id {id}"), "see `vmuster instances`"))
}

/// Locks a mutex whose data stays valid even if a holder panicked.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
