//! Deleting a VM and then its OS disk, in one run or across two.

use serde::{Deserialize, Serialize};
use vmuster_runtime::Polling;

use super::Vm;
use super::downtime::Locked;
use super::vms::os_disk_id;
use crate::{Client, Debt, Error, Fields, Kind, Object, ResourceId, same};

const UNIQUE_ID: &str = "/properties/uniqueId";

/// How to delete a VM.
#[derive(Clone, Copy, Debug)]
pub struct Deletion {
    pub with_os_disk: bool,
    /// Does not wait for the guest to shut down.
    pub force: bool,
}

/// The OS disk of a VM that is being deleted.
#[derive(Serialize, Deserialize)]
struct Orphan {
    id: String,
    unique_id: String,
}

impl Client {
    /// One that is gone already counts as deleted. An OS disk that is kept is free for another VM on return.
    pub async fn delete_vm(&self, id: &ResourceId, how: Deletion) -> Result<(), Error> {
        let key = id.key();
        if let Some(Locked { held, vm, .. }) = Box::pin(self.lock_vm(id)).await? {
            if let Some(disk) = Box::pin(self.find_os_disk(id, &vm)).await? {
                let orphan = Orphan { id: disk.text("/id").into(), unique_id: disk.text(UNIQUE_ID).into() };
                self.owe(&key, Debt::OsDisk, orphan).await?;
            }
            Box::pin(held.delete(if how.force { &[("forceDeletion", "true")] } else { &[] })).await?;
        }
        self.settle(&key).await;
        self.discharge(&key, Debt::Downtime).await?;
        if let Some(orphan) = self.owed::<Orphan>(&key, Debt::OsDisk).await? {
            let left =
                |error| Error::Unexpected(format!("the VM is gone, but its OS disk {} is not: {error}", orphan.id));
            Box::pin(self.dispose_of(&orphan, id, how)).await.map_err(left)?;
        }
        self.discharge(&key, Debt::OsDisk).await
    }

    /// For a refresh that found the VM: calls off the deletion of its OS disk, if its own never took effect.
    pub async fn keep_os_disk(&self, vm: &ResourceId) -> Result<(), Error> {
        if self.owes(&vm.key(), Debt::OsDisk).await? && self.staying(vm).await?.is_some() {
            self.discharge(&vm.key(), Debt::OsDisk).await?;
        }
        Ok(())
    }

    /// Leaves alone a disk that another VM has taken since, and one that only has its name.
    async fn dispose_of(&self, orphan: &Orphan, vm: &ResourceId, how: Deletion) -> Result<(), Error> {
        let (id, mut polling) = (ResourceId::parse(Kind::Disk, &orphan.id)?, Polling::new(self.pace()));
        while let Some(disk) = self.staying(&id).await?.filter(|disk| disk.text(UNIQUE_ID) == orphan.unique_id) {
            match disk.text("/managedBy") {
                "" if how.with_os_disk => return self.delete(&id).await,
                owner if same(owner, &vm.key()) => polling.pause().await,
                _ => break,
            }
        }
        Ok(())
    }

    /// A VM that is being made, or that failed to be, may not name its OS disk.
    async fn find_os_disk(&self, id: &ResourceId, vm: &Vm) -> Result<Option<Object>, Error> {
        if !vm.os_disk().managed_disk.id.is_empty() || vm.os_disk().vhd.is_some() {
            let Some(disk) = os_disk_id(vm) else { return Ok(None) };
            return self.get(&disk).await;
        }
        self.at_rest(id).await?;
        let is_its_own = |disk: &Object| same(disk.text("/managedBy"), &vm.id) && !is_data_disk(vm, disk.text("/id"));
        Ok(self.list(&id.group(), Kind::Disk).await?.into_iter().find(is_its_own))
    }
}

fn is_data_disk(vm: &Vm, id: &str) -> bool {
    vm.data_disks().iter().any(|disk| same(&disk.managed_disk.id, id) || id.rsplit('/').next() == Some(&disk.name))
}
