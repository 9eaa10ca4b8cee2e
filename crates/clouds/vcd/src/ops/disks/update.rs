//! Changing a disk. It is taken out of its VMs for that, and put back where it was whatever happens.

use super::model::{AttachedVm, Holder, Slot};
use super::{DiskWish, IndependentDisk, missing, requests};
use crate::ops::workbench::Workbench;
use crate::{Client, DiskId, Error, Failure, Outcome, Power, Result, Subject, Vapp, VappId, VappName};

const IDE: &str = "5";

/// A disk's place in one VM.
struct Attachment {
    vm: AttachedVm,
    vapp: VappId,
    slot: Slot,
}

impl Client {
    /// Never shrinks a disk.
    pub async fn update_disk(&self, place: &VappName, id: DiskId, wish: &DiskWish) -> Outcome<IndependentDisk> {
        let disk = self.settled_disk(place, id).await?.ok_or_else(|| missing(place))?;
        self.fulfil_disk(place, disk, wish).await
    }

    pub(super) async fn fulfil_disk(
        &self,
        place: &VappName,
        disk: IndependentDisk,
        wish: &DiskWish,
    ) -> Outcome<IndependentDisk> {
        if wish.is_met_by(&disk) {
            return Ok(disk);
        }
        let outcome = Box::pin(self.rewrite_disk(place, &disk, wish)).await;
        let now = self.find_disk(place, disk.id).await.and_then(|now| now.ok_or_else(|| missing(place)));
        match (outcome, now) {
            (Ok(()), Ok(now)) if wish.is_met_by(&now) => Ok(now),
            (Ok(()), Ok(now)) => Err(Failure::leaving(Error::NotApplied("the disk's settings".into()), Some(now))),
            (Err(error), now) => Err(Failure::leaving(error, Some(now.unwrap_or(disk)))),
            (Ok(()), Err(error)) => Err(Failure::leaving(error, Some(disk))),
        }
    }

    /// The href of the storage profile that is wished.
    pub(super) async fn disk_profile(&self, place: &VappName, wish: &DiskWish) -> Result<Option<String>> {
        let Some(name) = &wish.storage_profile else { return Ok(None) };
        self.storage_profile(place, name).await.map(Some)
    }

    /// Checks all that it can before the first VM loses the disk.
    async fn rewrite_disk(&self, place: &VappName, disk: &IndependentDisk, wish: &DiskWish) -> Result<()> {
        if wish.size_mb < disk.size_mb {
            let problem = format!("the disk has {} MB, and cannot shrink to {} MB", disk.size_mb, wish.size_mb);
            return Err(Error::invalid(Subject::Argument("size_in_mb"), problem));
        }
        let profile = self.disk_profile(place, wish).await?;
        let mut attachments = Vec::new();
        for vm in &disk.vms {
            attachments.push(self.attachment(disk, vm).await?);
        }
        let write = |now: &IndependentDisk| {
            let profile = profile.as_deref().or(now.storage_profile_href.as_deref());
            (!wish.is_met_by(now))
                .then(|| requests::update(now.id, &now.name, wish, profile, now.owner_href.as_deref()))
        };
        let work = async {
            for attachment in &attachments {
                self.set_attached(place, disk.id, attachment, false).await?;
            }
            self.change_disk(place, disk.id, write).await.map(drop)
        };
        let mut outcome = work.await;
        for attachment in &attachments {
            if let Err(error) = self.set_attached(place, disk.id, attachment, true).await {
                let Attachment { vm, slot: Slot { bus, unit }, .. } = attachment;
                let before = outcome.err().map(|earlier| format!("{earlier}. Also, ")).unwrap_or_default();
                outcome = Err(Error::Stuck(format!(
                    "{before}the disk could not be put back into VM {:?} at bus {bus}, unit {unit}: {error}",
                    vm.name
                )));
            }
        }
        outcome
    }

    async fn attachment(&self, disk: &IndependentDisk, vm: &AttachedVm) -> Result<Attachment> {
        let holder: Holder = self.0.api.get(&vm.id.path()).await?;
        if disk.bus_type == IDE && holder.status.power() != Some(Power::Off) {
            return Err(Error::Stuck(format!("an IDE disk can change only while VM {:?} is powered off", vm.name)));
        }
        let unlisted = || Error::Unreadable(format!("VM {:?} does not show where it holds the disk", vm.name));
        let (_, slot) = holder.slots.into_iter().find(|(id, _)| *id == disk.id).ok_or_else(unlisted)?;
        Ok(Attachment { vm: vm.clone(), vapp: holder.vapp, slot })
    }

    /// Holds one vApp's lane at a time, so that disks that share VMs cannot wait for each other.
    async fn set_attached(&self, place: &VappName, id: DiskId, at: &Attachment, attached: bool) -> Result<()> {
        let Attachment { vm, vapp, slot } = at;
        let home = VappName { name: self.0.api.get::<Vapp>(&vapp.path()).await?.name, ..place.clone() };
        // An interruption leaves us without a turn, but must not leave the VM without its disk.
        let _turn = self.0.lanes.turn(&home).await;
        let mut bench = Workbench::open(self, &home, *vapp).await?.ok_or_else(|| home.missing())?;
        bench.settle(|other| other.id == vm.id).await?;
        if attached {
            self.plug_disk(place, id, vm.id, slot.bus, slot.unit).await
        } else {
            self.unplug_disk(place, id, vm.id).await
        }
    }
}
