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

    /// Fails if no VM of the deployment's cloud can be entered.
    pub fn check_way_in(&self, snapshot: &Snapshot) -> Result<(), Error> {
        let cloud = &settings_of(snapshot)?.cloud;
        let message = match vmuster_platform::Feature::Ssh.require() {
            Err(refusal) => refusal.to_string(),
            Ok(()) if self.driver(cloud, None)?.reaches_guests() => return Ok(()),
            Ok(()) => format!("the cloud `{}` offers no way into its VMs", cloud.name),
        };
        Err(Error::refusal(message, "`vmuster vms` shows their addresses, for your own `ssh`"))
    }

    /// The way into an instance's VM by SSH.
    pub async fn login(&self, snapshot: &Snapshot, id: Uuid) -> Result<Login, Error> {
        let instance = instance_of(snapshot, id)?;
        let (_, guests) = self.visit(snapshot).await?;
        let Some(vm) = &instance.vm else {
            return Err(Error::refusal(
                format!("{instance} has no VM"),
                format!("`vmuster start {instance}` makes one"),
            ));
        };
        guests.login(vm).await
    }
}
