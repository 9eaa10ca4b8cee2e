//! Independent disks: those that belong to a VDC and outlive the VMs that they are attached to.
//!
//! A [`VappName`] gives the VDC of a disk, and its `name` is the disk's.

mod create;
mod hot_plug;
mod model;
pub(crate) mod requests;
mod update;

pub use model::{AttachedVm, DiskListing, DiskWish, IndependentDisk};
use model::{AttachedVms, Entity};
pub(crate) use update::Loans;

use crate::api::{Change, Query};
use crate::model::Record;
use crate::{Client, DiskId, Error, Result, Subject, VappName};

impl Client {
    /// Reads a disk that the caller has on record. `None` means that it is certainly gone.
    pub async fn disk(&self, place: &VappName, id: DiskId) -> Result<Option<IndependentDisk>> {
        self.settle(id).await;
        self.find_disk(place, id).await
    }

    /// `None` means that the VDC has no such disk.
    pub async fn find_disk(&self, place: &VappName, id: DiskId) -> Result<Option<IndependentDisk>> {
        let api = &self.0.api;
        let vdc = self.vdc_id(place).await?;
        let entity: Option<Entity> = api.get_visible(&id.path()).await?;
        let name = entity.as_ref().map_or(&place.name, |entity| &entity.disk.name);
        let records = self.disk_records(place, name).await?;
        let record = records.iter().find(|record| DiskId::parse(record.get("href")) == Some(id));
        // A deleted disk and a forbidden one get the same answer, so absence counts only if the VDC's list agrees.
        match (entity, record) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::invalid(
                Subject::Name,
                format!("disk {:?} exists, but this user may not read it", place.name),
            )),
            (Some(entity), None) if entity.vdc.is_some_and(|home| home != vdc) => Ok(None),
            (Some(entity), record) => {
                let AttachedVms(vms) = api.get(&format!("{}/attachedVms", id.path())).await?;
                Ok(Some(entity.complete(record, vms)))
            }
        }
    }

    /// The VDC's disks that have the name, or all of them if it is empty. Names need not be unique.
    pub async fn list_disks(&self, place: &VappName) -> Result<Vec<DiskListing>> {
        self.disk_records(place, &place.name).await?.iter().map(DiskListing::read).collect()
    }

    async fn disk_records(&self, place: &VappName, name: &str) -> Result<Vec<Record>> {
        let vdc = self.0.api.url(&self.vdc_id(place).await?.path());
        let query = Query::new("disk").matching("vdc", &[vdc.as_str()]);
        Ok(self.0.api.query(if name.is_empty() { query } else { query.exactly("name", name) }).await?.records)
    }

    /// Refuses a disk that is attached to a VM.
    pub async fn delete_disk(&self, place: &VappName, id: DiskId) -> Result<()> {
        let delete = |disk: &IndependentDisk| disk.vms.is_empty().then(|| Change::delete(id.path()));
        match self.change_disk(place, id, delete).await? {
            None => self.settle(id).await,
            Some(disk) if disk.vms.is_empty() => return Err(Error::NotApplied("the deletion".into())),
            Some(disk) => {
                let vms = crate::error::choices(disk.vms.iter().map(|vm| vm.name.as_str()));
                return Err(Error::Stuck(format!("the disk is still attached to {vms}. Detach it first")));
            }
        }
        Ok(())
    }

    /// Sends the change that `needed` works out from a settled read, and returns the disk as it is afterwards.
    ///
    /// After a lost reply or a busy disk it looks again, so nothing is done twice.
    async fn change_disk(
        &self,
        place: &VappName,
        id: DiskId,
        needed: impl Fn(&IndependentDisk) -> Option<Change>,
    ) -> Result<Option<IndependentDisk>> {
        let mut backoff = self.0.api.backoff();
        let (mut second_chance, mut is_repeat) = (true, false);
        loop {
            let disk = self.settled_disk(place, id).await?;
            let Some(change) = disk.as_ref().and_then(&needed) else { return Ok(disk) };
            match self.0.api.run(&change).await {
                Ok(()) => return self.find_disk(place, id).await,
                Err(error) if error.is_transient() => {
                    self.0.api.wait_for_blocker(&error).await;
                    backoff.pause_or(error).await?;
                    is_repeat = true;
                }
                // The earlier request may have taken effect between the look and the repeat.
                Err(Error::Refused(_)) if std::mem::take(&mut is_repeat) => {}
                Err(error) if error.is_internal_task_failure() && std::mem::take(&mut second_chance) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Reads the disk once no task works on it.
    async fn settled_disk(&self, place: &VappName, id: DiskId) -> Result<Option<IndependentDisk>> {
        let mut backoff = self.0.api.backoff();
        let mut ended = None;
        loop {
            let disk = self.find_disk(place, id).await?;
            let Some(task) = disk.as_ref().and_then(|disk| disk.active_tasks.first()) else { return Ok(disk) };
            if ended.replace(task.id) == Some(task.id) {
                backoff.pause_or(Error::Stuck(format!("the disk stays busy with the task {}", task.operation))).await?;
            }
            match self.0.api.wait_out(task.clone()).await {
                Err(error) if !error.is_invisible() => return Err(error),
                _ => {}
            }
        }
    }
}

fn missing(place: &VappName) -> Error {
    Error::invalid(Subject::Name, format!("disk {:?} is no longer in VDC {:?}", place.name, place.vdc))
}
