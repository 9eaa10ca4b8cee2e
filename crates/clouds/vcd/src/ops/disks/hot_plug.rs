//! Attaching and detaching a disk while its VM runs.

use super::model::Slot;
use super::{IndependentDisk, missing, requests};
use crate::api::Change;
use crate::{Client, DiskId, Error, Result, VappName, VmId};

impl Client {
    /// Whether a disk's creation succeeded, once no task works on it. `None` if it is gone.
    pub async fn disk_is_sound(&self, place: &VappName, id: DiskId) -> Result<Option<bool>> {
        self.settle(id).await;
        Ok(self.settled_disk(place, id).await?.map(|disk| disk.status != crate::Status::FAILED_CREATION))
    }

    /// A disk that the VM already has stays where it is.
    pub async fn plug_disk(&self, place: &VappName, id: DiskId, vm: VmId, bus: i64, unit: i64) -> Result<()> {
        let request = requests::attach(vm, self.0.api.url(&id.path()).as_str(), Slot { bus, unit });
        self.replug(place, id, vm, true, request).await
    }

    /// A disk that the VM does not have, or that is gone, is a success.
    pub async fn unplug_disk(&self, place: &VappName, id: DiskId, vm: VmId) -> Result<()> {
        self.replug(place, id, vm, false, requests::detach(vm, self.0.api.url(&id.path()).as_str())).await
    }

    async fn replug(&self, place: &VappName, id: DiskId, vm: VmId, attached: bool, request: Change) -> Result<()> {
        let is_done = |disk: &IndependentDisk| disk.vms.iter().any(|holder| holder.id == vm) == attached;
        let disk = self.change_disk(place, id, |disk| (!is_done(disk)).then(|| request.clone())).await;
        self.0.reads.vapps.forget_all();
        match disk? {
            Some(disk) if !is_done(&disk) => Err(Error::NotApplied(format!("the change to the disks of {vm}"))),
            None if attached => Err(missing(place)),
            _ => Ok(()),
        }
    }
}
