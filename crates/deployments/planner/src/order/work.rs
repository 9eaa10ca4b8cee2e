//! The steps of one instance. Each is tried on a copy of the record, so that the next is chosen from what it leaves.

use std::collections::BTreeMap;

use jiff::Timestamp;
use uuid::Uuid;
use vmuster_manifest::Disk as Listed;

use crate::disk_change::{DiskChange, difference, label};
use crate::{
    Action, Attachment, Context, Disk, DiskRole, Filesystem, Instance, Outcome, PartedDisk, Parting, Run, Step, Vm,
};

pub(super) struct Work {
    /// As it will be after the steps so far.
    pub(super) record: Instance,
    pub(super) reasons: Vec<String>,
    pub(super) parted: Vec<PartedDisk>,
    steps: Vec<Step>,
}

impl Work {
    pub(super) fn new(record: &Instance) -> Self {
        Self { record: record.clone(), reasons: Vec::new(), parted: Vec::new(), steps: Vec::new() }
    }

    /// The steps since the last call.
    pub(super) fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }

    pub(super) fn push(&mut self, action: Action) {
        let outcome = match action {
            Action::CreateVm(_) => Outcome::Vm {
                cid: String::new(),
                dynamic_addresses: BTreeMap::new(),
                created_at: Timestamp::UNIX_EPOCH,
            },
            Action::CreateDisk(_) => Outcome::Disk { cid: String::new() },
            Action::InstallJobs => Outcome::Installed { digest: String::new() },
            _ => Outcome::Done,
        };
        self.record.begin(&action);
        self.record.finish(&action, outcome);
        self.steps.push(Step { instance: self.record.id, action });
    }

    pub(super) fn stop_jobs(&mut self) {
        if self.record.vm.as_ref().is_some_and(|vm| vm.jobs.run != Run::Stopped) {
            self.push(Action::StopJobs);
        }
    }

    /// Deletes the instance's `vm`, after freeing its disks.
    pub(super) fn delete_vm(&mut self) {
        let Some(&Vm { agent_id, .. }) = self.record.vm.as_ref() else { return };
        self.stop_jobs();
        let tokens = self.tokens();
        for &token in &tokens {
            self.unmount(token);
        }
        for token in tokens {
            self.detach(token);
        }
        self.push(Action::DeleteVm(agent_id));
    }

    /// Deletes the whole instance.
    pub(super) fn delete(&mut self) {
        if let Some(spare) = &self.record.spare {
            self.push(Action::DeleteVm(spare.agent_id));
        }
        self.delete_vm();
        for token in self.tokens() {
            self.note_parting(token, Parting::InstanceDeleted);
        }
        self.push(Action::Forget);
    }

    /// Orphans the disks that are neither listed nor on their way to being so.
    pub(super) fn orphan_surplus(&mut self, listed: &[Listed], change: impl Fn(&Disk, &Listed) -> DiskChange) {
        for disk in self.record.disks.clone() {
            let listed = listed.iter().find(|listed| listed.name == disk.name);
            let copying =
                |listed| self.record.disk_for(listed).is_some_and(|from| change(from, listed) == DiskChange::Copy);
            let why = match (disk.role, listed) {
                (DiskRole::Active, Some(listed)) if disk.holds(listed) || disk.is_like(listed) => continue,
                (DiskRole::Incoming, Some(listed)) if disk.is_like(listed) && copying(listed) => continue,
                (DiskRole::Active, _) => Parting::NoLongerListed,
                (DiskRole::Incoming, _) => Parting::CopyAbandoned,
                (DiskRole::Replaced, _) => Parting::Copied,
            };
            self.reasons.push(format!("a {} is orphaned", label(disk.name.as_deref())));
            self.orphan(disk.token, why);
        }
    }

    /// Leaves the VM with an active disk for `listed`, attached and grown. No step needs a way into a new guest.
    pub(super) fn provide(
        &mut self,
        listed: &Listed,
        change: impl Fn(&Disk, &Listed) -> DiskChange,
        context: &Context,
    ) {
        let token = match self.record.disk_for(listed) {
            None => {
                self.reasons.push(format!("gets a {} of {} MiB", label(listed.name.as_deref()), listed.size_mib));
                self.create_disk(listed, DiskRole::Active, context)
            }
            Some(disk) if change(disk, listed) == DiskChange::GrowInPlace => {
                let (token, label, from, to) =
                    (disk.token, label(disk.name.as_deref()), disk.size_mib, listed.size_mib);
                self.reasons.push(format!("{label} grows in place from {from} to {to} MiB"));
                self.detach(token);
                self.push(Action::GrowDisk { token, size_mib: to });
                token
            }
            Some(disk) => disk.token,
        };
        self.attach(token);
    }

    /// Moves the data of `listed`, whose disk is attached, to a new disk.
    pub(super) fn copy(&mut self, listed: &Listed, context: &Context) {
        let Some(disk) = self.record.disk_for(listed) else { return };
        let (from, blank) = (disk.token, disk.filesystem == Filesystem::Blank);
        let reason = format!("{} is copied to a new one, to {}", label(disk.name.as_deref()), difference(disk, listed));
        self.reasons.push(reason);
        let to = self.create_disk(listed, DiskRole::Incoming, context);
        self.attach(to);
        self.stop_jobs();
        if blank {
            self.mount(from);
        }
        self.unmount(from);
        self.unmount(to);
        self.push(Action::CopyDisk { from, to });
        self.orphan(from, Parting::Copied);
    }

    pub(super) fn mount_all(&mut self) {
        for token in self.tokens() {
            self.mount(token);
        }
    }

    /// Takes up the one that an earlier run began, if there is one.
    fn create_disk(&mut self, listed: &Listed, role: DiskRole, context: &Context) -> Uuid {
        let begun = self.record.disks.iter().find(|disk| disk.role == role && disk.name == listed.name);
        let disk = begun.cloned().unwrap_or_else(|| Disk {
            token: context.new_id(&format!("disk {} {}", self.record.id, listed.name.as_deref().unwrap_or_default())),
            name: listed.name.clone(),
            size_mib: listed.size_mib,
            cloud_properties: (&listed.cloud_properties).into(),
            role,
            filesystem: Filesystem::Blank,
            ..Disk::default()
        });
        let token = disk.token;
        if disk.cid.is_none() {
            self.push(Action::CreateDisk(Box::new(disk)));
        }
        token
    }

    fn orphan(&mut self, token: Uuid, why: Parting) {
        self.detach(token);
        self.note_parting(token, why);
        self.push(Action::OrphanDisk(token));
    }

    /// A disk that the cloud never confirmed has no data, and goes unmentioned.
    fn note_parting(&mut self, token: Uuid, why: Parting) {
        let disk = self.record.disk(token).filter(|disk| disk.cid.is_some()).cloned();
        let parted = |disk| PartedDisk { instance: self.record.to_string(), zone: self.record.zone.clone(), disk, why };
        self.parted.extend(disk.map(parted));
    }

    fn attach(&mut self, token: Uuid) {
        if self.attachment(token) < Attachment::Attached {
            self.push(Action::AttachDisk(token));
        }
    }

    fn mount(&mut self, token: Uuid) {
        if self.attachment(token) < Attachment::Mounted {
            self.stop_jobs();
            self.push(Action::MountDisk(token));
        }
    }

    fn unmount(&mut self, token: Uuid) {
        if self.attachment(token) > Attachment::Attached {
            self.stop_jobs();
            self.push(Action::UnmountDisk(token));
        }
    }

    fn detach(&mut self, token: Uuid) {
        self.unmount(token);
        if self.attachment(token) > Attachment::Detached {
            self.push(Action::DetachDisk(token));
        }
    }

    fn attachment(&self, token: Uuid) -> Attachment {
        self.record.disk(token).map(|disk| disk.attachment).unwrap_or_default()
    }

    fn tokens(&self) -> Vec<Uuid> {
        self.record.disks.iter().map(|disk| disk.token).collect()
    }
}
