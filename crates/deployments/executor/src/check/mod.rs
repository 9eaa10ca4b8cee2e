//! `cloud-check`: where the cloud differs from the records, and the ways to make them agree.

mod resolve;
mod scan;

use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub instance: Uuid,
    pub fault: Fault,
    /// One sentence, which names the instance.
    pub description: String,
    /// The first is the one to take without asking. It never loses data.
    pub resolutions: Vec<Resolution>,
}

/// Disks are named by token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    MissingVm,
    /// As after its host was restarted.
    VmOff,
    UnresponsiveVm,
    /// An update or a repair took it out of service, and was cut off.
    UnfinishedUpdate,
    MissingDisk(Uuid),
    /// Left by a copy that did not finish.
    InactiveDisk(Uuid),
    /// It is not attached, or not mounted.
    MountInfoMismatch(Uuid),
    /// A cloud that cannot be searched gave no answer about the VM or disk with this token.
    PossibleLeak(Uuid),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Ignore,
    FinishUpdate,
    RebootVm,
    RecreateVm,
    DeleteVm,
    DeleteVmReference,
    DeleteDisk,
    DeleteDiskReference,
    ReattachDisk,
    ReattachDiskAndReboot,
    ForgetLeak,
}

impl Fault {
    /// BOSH's name, where it has one.
    pub fn name(self) -> &'static str {
        match self {
            Self::MissingVm => "missing_vm",
            Self::VmOff => "vm_off",
            Self::UnresponsiveVm => "unresponsive_vm",
            Self::UnfinishedUpdate => "unfinished_update",
            Self::MissingDisk(_) => "missing_disk",
            Self::InactiveDisk(_) => "inactive_disk",
            Self::MountInfoMismatch(_) => "mount_info_mismatch",
            Self::PossibleLeak(_) => "possible_leak",
        }
    }
}

impl Resolution {
    pub const ALL: [Self; 11] = [
        Self::Ignore,
        Self::FinishUpdate,
        Self::RebootVm,
        Self::RecreateVm,
        Self::DeleteVm,
        Self::DeleteVmReference,
        Self::DeleteDisk,
        Self::DeleteDiskReference,
        Self::ReattachDisk,
        Self::ReattachDiskAndReboot,
        Self::ForgetLeak,
    ];

    /// As `--resolution` takes it.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn description(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Ignore => ("ignore", "Skip for now"),
            Self::FinishUpdate => ("finish_update", "Bring it in line with the last manifest"),
            Self::RebootVm => ("reboot_vm", "Boot the VM again, and start its jobs"),
            Self::RecreateVm => ("recreate_vm", "Make a new VM with the same disks, and start its jobs"),
            Self::DeleteVm => ("delete_vm", "Delete the VM, and keep its disks"),
            Self::DeleteVmReference => ("delete_vm_reference", "Forget the VM, and leave the cloud as it is"),
            Self::DeleteDisk => ("delete_disk", "Delete the disk and its data"),
            Self::DeleteDiskReference => {
                ("delete_disk_reference", "Forget the disk; the next deploy makes an empty one")
            }
            Self::ForgetLeak => ("forget_leak", "Stop warning of it: the cloud does not have it, or no longer"),
            Self::ReattachDisk => ("reattach_disk", "Attach and mount the disk, and restart the jobs"),
            Self::ReattachDiskAndReboot => {
                ("reattach_disk_and_reboot", "Reboot the VM, then attach and mount the disk")
            }
        }
    }
}
