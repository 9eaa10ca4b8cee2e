//! What can be done to an instance, and what each action does to its record.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use uuid::Uuid;

use crate::{Attachment, Disk, DiskRole, Filesystem, Instance, Run, Vm};

/// One thing to do. Each must succeed where an interrupted run has already done it.
///
/// VMs are named by agent id and disks by token. Where a record already holds the VM or disk with no `cid`, the cloud
/// is searched for it first: to adopt it when creating, and to leak nothing when deleting or orphaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Yields [`Outcome::Vm`].
    CreateVm(Box<Vm>),
    /// No disk is attached to it by then.
    DeleteVm(Uuid),
    /// In the instance's zone, beside its VM. Yields [`Outcome::Disk`].
    CreateDisk(Box<Disk>),
    AttachDisk(Uuid),
    DetachDisk(Uuid),
    /// The disk is detached by then.
    GrowDisk {
        token: Uuid,
        size_mib: u64,
    },
    /// Formats the incoming disk `to`, and copies all files onto it. Both are attached, and neither is mounted.
    CopyDisk {
        from: Uuid,
        to: Uuid,
    },
    /// First formats a disk that is [`Filesystem::Blank`], and fills one that is [`Filesystem::Outgrown`].
    MountDisk(Uuid),
    UnmountDisk(Uuid),
    /// Moves a detached disk from the record to the orphans, in one write.
    OrphanDisk(Uuid),
    StopJobs,
    /// Yields [`Outcome::Installed`].
    InstallJobs,
    /// And watches them for the batch's watch time.
    StartJobs,
    PostDeploy,
    /// Changes only the record: the update is over.
    Settle,
    /// Deletes the record, which has no VM by then, and orphans its disks, in one write.
    Forget,
}

/// What came of an action that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Vm { cid: String, dynamic_addresses: BTreeMap<String, IpAddr>, created_at: Timestamp },
    Disk { cid: String },
    Installed { digest: String },
}

impl Instance {
    /// Notes that `action` may take effect from now on. The record must be saved before it is tried.
    pub fn begin(&mut self, action: &Action) {
        match action {
            Action::CreateVm(vm) if self.vm_by_agent(vm.agent_id).is_none() => {
                *(if self.vm.is_none() { &mut self.vm } else { &mut self.spare }) = Some(Vm::clone(vm));
            }
            Action::DeleteVm(agent_id) => {
                self.updating |= self.vm.as_ref().is_some_and(|vm| vm.agent_id == *agent_id && vm.cid.is_some());
                self.vm_by_agent_mut(*agent_id).expect(PLANNED).doomed = true;
            }
            Action::CreateDisk(disk) if self.disk(disk.token).is_none() => self.disks.push(Disk::clone(disk)),
            Action::AttachDisk(token) => self.disk_mut(*token).attachment = Attachment::MaybeAttached,
            Action::DetachDisk(token) => {
                self.updating = true;
                self.disk_mut(*token).attachment = Attachment::MaybeAttached;
            }
            Action::CopyDisk { from, to } => {
                for token in [from, to] {
                    self.disk_mut(*token).attachment = Attachment::MaybeMounted;
                }
            }
            Action::MountDisk(token) | Action::UnmountDisk(token) => {
                self.disk_mut(*token).attachment = Attachment::MaybeMounted;
            }
            Action::StopJobs | Action::StartJobs => {
                self.updating = true;
                self.vm_mut().jobs.run = Run::Unsure;
                self.vm_mut().jobs.post_deploy_due = false;
            }
            Action::InstallJobs => self.vm_mut().jobs.digest = None,
            Action::CreateVm(_)
            | Action::CreateDisk(_)
            | Action::GrowDisk { .. }
            | Action::OrphanDisk(_)
            | Action::PostDeploy
            | Action::Settle
            | Action::Forget => {}
        }
    }

    /// Notes that `action`, which was begun, has succeeded. Returns the disks that have become orphans.
    pub fn finish(&mut self, action: &Action, outcome: Outcome) -> Vec<Disk> {
        match (action, outcome) {
            (Action::CreateVm(vm), Outcome::Vm { cid, dynamic_addresses, created_at }) => {
                let vm = self.vm_by_agent_mut(vm.agent_id).expect(PLANNED);
                (vm.cid, vm.dynamic_addresses, vm.created_at) = (Some(cid), dynamic_addresses, Some(created_at));
            }
            (Action::CreateDisk(disk), Outcome::Disk { cid }) => self.disk_mut(disk.token).cid = Some(cid),
            (Action::InstallJobs, Outcome::Installed { digest }) => self.vm_mut().jobs.digest = Some(digest),
            (Action::CreateVm(_) | Action::CreateDisk(_) | Action::InstallJobs, outcome) => {
                panic!("{outcome:?} is not what {action:?} yields")
            }
            (Action::DeleteVm(agent_id), _) => self.forget_vm(*agent_id),
            (Action::AttachDisk(token) | Action::UnmountDisk(token), _) => {
                self.disk_mut(*token).attachment = Attachment::Attached;
            }
            (Action::DetachDisk(token), _) => self.disk_mut(*token).attachment = Attachment::Detached,
            (Action::GrowDisk { token, size_mib }, _) => {
                let disk = self.disk_mut(*token);
                disk.size_mib = *size_mib;
                if disk.filesystem == Filesystem::Present {
                    disk.filesystem = Filesystem::Outgrown;
                }
            }
            (Action::CopyDisk { from, to }, _) => {
                for (token, role) in [(from, DiskRole::Replaced), (to, DiskRole::Active)] {
                    let disk = self.disk_mut(*token);
                    (disk.role, disk.attachment) = (role, Attachment::Attached);
                }
                self.disk_mut(*to).filesystem = Filesystem::Present;
            }
            (Action::MountDisk(token), _) => {
                let disk = self.disk_mut(*token);
                (disk.attachment, disk.filesystem) = (Attachment::Mounted, Filesystem::Present);
            }
            (Action::OrphanDisk(token), _) => return self.disks.extract_if(.., |disk| disk.token == *token).collect(),
            (Action::StopJobs, _) => self.vm_mut().jobs.run = Run::Stopped,
            (Action::StartJobs, _) => {
                self.vm_mut().jobs.run = Run::Running;
                self.vm_mut().jobs.post_deploy_due = true;
            }
            (Action::PostDeploy, _) => self.vm_mut().jobs.post_deploy_due = false,
            (Action::Settle, _) => self.updating = false,
            (Action::Forget, _) => return std::mem::take(&mut self.disks),
        }
        Vec::new()
    }

    /// Drops a VM that certainly does not exist: one that is gone, or that the cloud refused to make.
    pub fn forget_vm(&mut self, agent_id: Uuid) {
        self.spare.take_if(|spare| spare.agent_id == agent_id);
        if let Some(gone) = self.vm.take_if(|vm| vm.agent_id == agent_id) {
            self.updating |= gone.cid.is_some();
            self.vm = self.spare.take();
            for disk in &mut self.disks {
                disk.attachment = Attachment::Detached;
            }
        }
    }

    fn vm_mut(&mut self) -> &mut Vm {
        self.vm.as_mut().expect(PLANNED)
    }

    fn disk_mut(&mut self, token: Uuid) -> &mut Disk {
        self.disks.iter_mut().find(|disk| disk.token == token).expect(PLANNED)
    }
}

const PLANNED: &str = "a plan acts only on what the record holds by then";
