//! The commands about one instance that need no plan.

use uuid::Uuid;
use vmuster_planner::Instance;
use vmuster_store::Snapshot;

use crate::guest::Guests;
use crate::run::Ledger;
use crate::{Error, Executor, Login, instance_of, settings_of};

impl Executor {
    /// No plan touches an ignored instance.
    pub async fn set_ignored(&self, snapshot: &Snapshot, id: Uuid, ignore: bool) -> Result<(), Error> {
        instance_of(snapshot, id)?;
        let command = if ignore { "ignore" } else { "unignore" };
        let ledger = Ledger::open(self, &settings_of(snapshot)?.name, snapshot, command).await?;
        ledger.update(id, |instance| instance.ignore = ignore).await.map(drop)
    }

    /// Fails if no VM of the deployment's cloud can be entered.
    pub async fn entrance(&self, snapshot: &Snapshot) -> Result<Entrance, Error> {
        let (driver, guests) = self.visit(snapshot).await?;
        let message = match vmuster_platform::Feature::Ssh.require() {
            Err(refusal) => refusal.to_string(),
            Ok(()) if driver.reaches_guests() => return Ok(Entrance(guests)),
            Ok(()) => format!("the cloud `{}` offers no way into its VMs", settings_of(snapshot)?.cloud.name),
        };
        Err(Error::refusal(message, "`vmuster vms` shows their addresses, for your own `ssh`"))
    }
}

/// The way into a deployment's VMs by SSH.
pub struct Entrance(Guests);

impl Entrance {
    pub async fn login(&self, instance: &Instance) -> Result<Login, Error> {
        let no_vm = || Error::refusal(format!("{instance} has no VM"), format!("`vmuster start {instance}` makes one"));
        self.0.login(instance.vm.as_ref().ok_or_else(no_vm)?).await
    }
}
