//! Changing a disk. It is taken out of its VMs for that, and put back where it was whatever happens.

use std::collections::HashSet;
use std::sync::Mutex;

use vmuster_runtime::lock;

use super::model::{AttachedVm, Holder, Slot};
use super::{DiskWish, IndependentDisk, missing, requests};
use crate::ops::workbench::Workbench;
use crate::{Client, DiskId, Error, Failure, Outcome, Power, Result, Subject, Vapp, VappId, VappName, VmId};

const IDE: &str = "5";

/// A disk's place in one VM.
struct Attachment {
    vm: AttachedVm,
    vapp: VappId,
    slot: Slot,
}

/// The disks that are out of their VMs for a change, and due to be put back.
#[derive(Default)]
pub(crate) struct Loans(Mutex<HashSet<(VmId, DiskId)>>);

impl Loans {
    /// Call it, in the vApp's lane, when the VM's own update decides which disks it holds.
    pub(in crate::ops) fn cancel(&self, vm: VmId) {
        lock(&self.0).retain(|(lender, _)| *lender != vm);
    }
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
            attachments.extend(self.attachment(disk, vm).await?);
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

    /// `None` if the VM has let go of the disk meanwhile.
    async fn attachment(&self, disk: &IndependentDisk, vm: &AttachedVm) -> Result<Option<Attachment>> {
        let Some(holder) = self.0.api.get_visible::<Holder>(&vm.id.path()).await? else { return Ok(None) };
        if disk.bus_type == IDE && holder.status.power() != Some(Power::Off) {
            return Err(Error::Stuck(format!("an IDE disk can change only while VM {:?} is powered off", vm.name)));
        }
        let slot = holder.slots.into_iter().find(|(id, _)| *id == disk.id);
        Ok(slot.map(|(_, slot)| Attachment { vm: vm.clone(), vapp: holder.vapp, slot }))
    }

    /// Holds one vApp's lane at a time, so that disks that share VMs cannot wait for each other.
    async fn set_attached(&self, place: &VappName, id: DiskId, at: &Attachment, attached: bool) -> Result<()> {
        let Attachment { vm, vapp, slot } = at;
        let Some(Vapp { name, .. }) = self.0.api.get_visible(&vapp.path()).await? else { return Ok(()) };
        let home = VappName { name, ..place.clone() };
        // An interruption leaves us without a turn, but must not leave the VM without its disk.
        let _turn = self.0.lanes.turn(&home).await;
        let Some(mut bench) = Workbench::open(self, &home, *vapp).await? else { return Ok(()) };
        bench.settle(|other| other.id == vm.id).await?;
        let Some(holder) = bench.vapp.vm(vm.id).cloned() else { return Ok(()) };
        let loans = &self.0.loans.0;
        if attached {
            let is_due = lock(loans).remove(&(vm.id, id));
            return if is_due { self.plug_disk(place, id, vm.id, slot.bus, slot.unit).await } else { Ok(()) };
        }
        let holder = self.with_spec(holder).await?;
        if holder.hardware.disks.iter().filter_map(|disk| disk.independent.as_ref()).any(|(_, held)| *held == id) {
            lock(loans).insert((vm.id, id));
        }
        self.unplug_disk(place, id, vm.id).await
    }
}
