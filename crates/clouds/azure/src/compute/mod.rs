//! Virtual machines and their disks, as methods of the [`Client`](crate::Client).
//!
//! A new resource is described whole, as a [`Vm`] or a [`Disk`]. A change is the difference between two descriptions,
//! so it leaves alone whatever its caller did not change.

mod data_disks;
mod deletion;
mod disk_change;
mod disks;
mod downtime;
mod patch;
mod power;
mod vm_change;
mod vms;
mod wire;

pub(crate) use self::data_disks::patch_of_data_disks;
pub use self::data_disks::{attach, attachment_id, data_disk, detach};
pub use self::deletion::Deletion;
pub use self::disk_change::DiskChange;
pub use self::power::Power;
pub use self::vm_change::VmChange;
pub use self::vms::Addresses;
pub(crate) use self::vms::without_secrets;
pub use self::wire::*;
