//! The actions on persistent disks, in the cloud and in the guest.

use uuid::Uuid;
use vmuster_drivers::{DiskRequest, DriverError, Found, GuestDevice};
use vmuster_planner::{Attachment, Disk, Filesystem, Instance, Outcome};
use vmuster_store::Leak;

use super::Run;
use super::step::vm_of;
use crate::guest::{Work, folder_of};
use crate::{Error, locked};

impl Run<'_> {
    /// `resumed` says that an earlier run has asked for it.
    pub(super) async fn create_disk(&self, instance: &Instance, disk: &Disk, resumed: bool) -> Result<Outcome, Error> {
        if resumed && let Some(cid) = self.find_disk(instance, disk).await? {
            return Ok(Outcome::Disk { cid });
        }
        let request = DiskRequest { vm: vm_of(instance).cid.clone(), ..self.manner.requests.disk(instance, disk) };
        match self.driver.create_disk(&request).await {
            Ok(cid) => {
                locked(&self.made_disks).insert(disk.token);
                Ok(Outcome::Disk { cid })
            }
            Err(cause @ DriverError::Uncertain(_)) => Err(cause.into()),
            Err(cause) => {
                let forget = |instance: &mut Instance| instance.disks.retain(|other| other.token != disk.token);
                self.ledger.update(instance.id, forget).await.and(Err(cause.into()))
            }
        }
    }

    /// Gives a disk that an earlier run asked for its id, if it was made, so that it can become an orphan.
    pub(super) async fn settle_disk_intent(&self, instance: &Instance, token: Uuid) -> Result<(), Error> {
        let disk = disk_of(instance, token);
        if disk.cid.is_none() {
            let cid = self.find_disk(instance, disk).await?;
            self.update_disk(instance.id, token, |disk| disk.cid = cid).await?;
        }
        Ok(())
    }

    async fn find_disk(&self, instance: &Instance, disk: &Disk) -> Result<Option<String>, Error> {
        let find = async { Ok(self.driver.find_disk(&self.settings.name, &disk.token.to_string()).await?) };
        match self.unless_interrupted(find).await? {
            Found::Whole(cid) => return Ok(Some(cid)),
            Found::Partial(cid) => self.driver.delete_disk(&cid).await?,
            Found::Nothing => {}
            Found::Unknowable => {
                let description = format!(
                    "an empty disk may have leaked: an earlier run asked for one of {} MiB for {instance} and got no answer, \
                 and this cloud cannot be searched; if it has such a disk that was never attached, delete it",
                    disk.size_mib
                );
                self.suspect(Leak { token: disk.token, instance: instance.id, description }).await?;
            }
        }
        Ok(None)
    }

    pub(super) async fn attach_disk(&self, instance: &Instance, token: Uuid) -> Result<Option<GuestDevice>, Error> {
        let (vm, disk) = cids(instance, token);
        let device = self.driver.attach_disk(vm, disk, &self.manner.requests.marks(instance)).await?;
        locked(&self.devices).extend(device.clone().map(|device| (token, device)));
        Ok(device)
    }

    pub(super) async fn detach_disk(&self, instance: &Instance, token: Uuid) -> Result<(), Error> {
        let (vm, disk) = cids(instance, token);
        Ok(self.driver.detach_disk(vm, disk).await?)
    }

    pub(super) async fn grow_disk(&self, instance: &Instance, token: Uuid, size_mib: u64) -> Result<(), Error> {
        Ok(self.driver.grow_disk(cids(instance, token).1, size_mib).await?)
    }

    pub(super) async fn mount_disk(&self, instance: &Instance, token: Uuid) -> Result<(), Error> {
        self.format_if_attached(instance.id, token).await?;
        let disk = disk_of(instance, token);
        let (folder, fill) = (folder_of(disk), disk.filesystem == Filesystem::Outgrown);
        let work = Work::Mount { device: self.device(instance, token).await?, folder, fill };
        self.in_guest(vm_of(instance), &work).await.map(drop)
    }

    /// Formats a blank disk. That is on record before the disk is ever mounted, so no later run formats data away.
    pub(super) async fn format_if_attached(&self, id: Uuid, token: Uuid) -> Result<(), Error> {
        let instance = self.ledger.get(id);
        let blank = |disk: &Disk| disk.filesystem == Filesystem::Blank && disk.attachment >= Attachment::Attached;
        if instance.disk(token).is_some_and(blank) {
            let just_made = locked(&self.made_disks).contains(&token);
            let work = Work::Format { device: self.device(&instance, token).await?, just_made };
            self.in_guest(vm_of(&instance), &work).await?;
            self.update_disk(id, token, |disk| disk.filesystem = Filesystem::Present).await?;
        }
        Ok(())
    }

    pub(super) async fn unmount_disk(&self, instance: &Instance, token: Uuid) -> Result<(), Error> {
        self.in_guest(vm_of(instance), &Work::Unmount(self.device(instance, token).await?)).await.map(drop)
    }

    pub(super) async fn copy_disk(&self, instance: &Instance, from: Uuid, to: Uuid) -> Result<(), Error> {
        self.format_if_attached(instance.id, from).await?;
        let work = Work::Copy { from: self.device(instance, from).await?, to: self.device(instance, to).await? };
        self.in_guest(vm_of(instance), &work).await.map(drop)
    }

    /// Attaching a disk again changes nothing, and tells where it is.
    async fn device(&self, instance: &Instance, token: Uuid) -> Result<GuestDevice, Error> {
        if let Some(device) = locked(&self.devices).get(&token) {
            return Ok(device.clone());
        }
        let device = self.attach_disk(instance, token).await?;
        device.ok_or_else(|| Error::Unreachable("the cloud does not say how a guest finds its disk".into()))
    }

    async fn update_disk(&self, id: Uuid, token: Uuid, change: impl FnOnce(&mut Disk)) -> Result<(), Error> {
        let change =
            |instance: &mut Instance| change(instance.disks.iter_mut().find(|disk| disk.token == token).expect(MADE));
        self.ledger.update(id, change).await.map(drop)
    }
}

const MADE: &str = "a plan acts only on VMs and disks that have been made by then";

fn disk_of(instance: &Instance, token: Uuid) -> &Disk {
    instance.disk(token).expect(MADE)
}

/// Of the VM and of the disk.
fn cids(instance: &Instance, token: Uuid) -> (&str, &str) {
    vm_of(instance).cid.as_deref().zip(disk_of(instance, token).cid.as_deref()).expect(MADE)
}
