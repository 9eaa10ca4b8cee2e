//! Changes that need VMs to be down. What was taken down comes back however the change ends, and after a kill, with the
//! next change.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::data_disks::{DATA_DISKS, attachment_id, data_disk};
use super::{Power, Vm, parse};
use crate::{Client, Debt, Error, Fields, Held, Kind, Object, ResourceId};

/// A VM that nothing else in this process can change, as it was when it was locked.
pub(super) struct Locked {
    pub(super) id: ResourceId,
    pub(super) held: Held,
    pub(super) vm: Vm,
}

/// A VM as it was before it was taken down.
#[derive(Serialize, Deserialize)]
struct Down {
    id: String,
    unique_id: String,
    was_running: bool,
}

impl Client {
    /// `None` if it does not exist.
    pub(super) async fn lock_vm(&self, id: &ResourceId) -> Result<Option<Locked>, Error> {
        let held = self.lock(id).await;
        match self.require(id).await {
            Err(Error::Missing(_)) => Ok(None),
            found => Ok(Some(Locked { id: id.clone(), held, vm: parse(&*found?)? })),
        }
    }

    /// Deallocates VMs for a change to the VM or disk `changed`. [`bring_back`](Self::bring_back) must follow.
    pub(super) async fn take_down(&self, changed: &ResourceId, vms: &[Locked]) -> Result<(), Error> {
        for Locked { id, held, vm } in vms {
            let power = self.power(id).await?;
            let mut down: Vec<Down> = self.owed(&changed.key(), Debt::Downtime).await?.unwrap_or_default();
            let was_running = matches!(power, Power::Running | Power::Starting);
            down.push(Down { id: id.to_string(), unique_id: vm.properties.vm_id.clone(), was_running });
            self.owe(&changed.key(), Debt::Downtime, down).await?;
            // Both actions let the guest shut down. An ephemeral OS disk would not survive deallocation.
            match (power, vm.os_disk().diff_disk_settings.is_some()) {
                (Power::Deallocated, _) | (Power::Stopped, true) => {}
                (_, true) => held.action("powerOff", &[]).await?,
                (_, false) => held.action("deallocate", &[]).await?,
            }
        }
        Ok(())
    }

    /// Ends a change with this `outcome`. The caller holds no lock, so the changes that wait for the same VM are made
    /// first, and share the downtime.
    pub(super) async fn end_change(&self, id: &ResourceId, outcome: Result<Object, Error>) -> Result<Object, Error> {
        match (self.bring_back(id).await, outcome) {
            (Ok(true), Ok(_)) if id.kind() == Kind::Vm => self.require(id).await,
            (Ok(_), outcome) => outcome,
            (Err(error), Ok(_)) => Err(Error::Unexpected(format!("the change was made, and then {error}"))),
            (Err(error), Err(first)) => Err(Error::Unexpected(format!("{first}, and then {error}"))),
        }
    }

    /// Restores the VMs that this run or an earlier one took down for `changed`. Returns whether there were any.
    pub(super) async fn bring_back(&self, changed: &ResourceId) -> Result<bool, Error> {
        let Some(down) = self.owed::<Vec<Down>>(&changed.key(), Debt::Downtime).await? else { return Ok(false) };
        let mut outcome = Ok(());
        for vm in down {
            let id = ResourceId::parse(Kind::Vm, &vm.id)?;
            let failure = |error| Error::Unexpected(format!("the VM {:?} did not start: {error}", id.name()));
            outcome = outcome.and(Box::pin(self.restore(&id, &vm, changed)).await.map_err(failure));
        }
        outcome?;
        self.discharge(&changed.key(), Debt::Downtime).await?;
        Ok(true)
    }

    async fn restore(&self, id: &ResourceId, before: &Down, changed: &ResourceId) -> Result<(), Error> {
        let attachment = attachment_id(id, changed.name());
        let is_it = |locked: &Locked| locked.vm.properties.vm_id == before.unique_id;
        let Some(Locked { held, .. }) = self.lock_vm(id).await?.filter(is_it) else {
            return self.discharge(&attachment, Debt::Absence).await;
        };
        if let Some(entry) = self.owed::<Value>(&attachment, Debt::Absence).await? {
            let put_back = move |vm: &mut Value| {
                if data_disk(vm, entry.text("/name")).is_none() {
                    vm.items_mut(DATA_DISKS).push(entry.clone());
                }
                Ok(())
            };
            held.edit(put_back).await?;
            self.discharge(&attachment, Debt::Absence).await?;
        }
        if before.was_running && self.power(id).await? != Power::Running {
            held.start_vm().await?;
        }
        Ok(())
    }
}
