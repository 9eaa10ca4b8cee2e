//! The commands about one instance that need no plan.

use uuid::Uuid;
use vmuster_store::Snapshot;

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

    /// The way into an instance's VM by SSH.
    pub async fn login(&self, snapshot: &Snapshot, id: Uuid) -> Result<Login, Error> {
        let instance = instance_of(snapshot, id)?;
        let (driver, guests) = self.visit(snapshot).await?;
        if !driver.reaches_guests() {
            let message = format!("the cloud `{}` offers no way into its VMs", settings_of(snapshot)?.cloud.name);
            return Err(Error::refusal(message, "`vmuster vms` shows their addresses, for your own `ssh`"));
        }
        let Some(vm) = &instance.vm else {
            return Err(Error::refusal(
                format!("{instance} has no VM"),
                format!("`vmuster start {instance}` makes one"),
            ));
        };
        guests.login(vm).await
    }
}
