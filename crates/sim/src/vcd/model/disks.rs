//! Disks: those of a VM, and independent ones.

use std::collections::HashSet;
use std::fmt::{self, Display};

use uuid::Uuid;

use super::metadata::Metadata;
use super::offers::StorageProfile;
use super::site::Vdc;
use crate::vcd::error::{ApiError, Result};

/// A type of controller, under each of its names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bus {
    pub name: &'static str,
    /// The `AdapterType` of `DiskSettings`.
    pub adapter: u32,
    /// The OVF `ResourceType` and `ResourceSubType`.
    pub kind: u32,
    pub sub_kind: &'static str,
    family: Family,
}

/// Controllers that share bus numbers and a range of disk ids.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Family {
    first_id: u32,
    buses: u32,
    units: u32,
}

const IDE: Family = Family { first_id: 3000, buses: 2, units: 2 };
const SCSI: Family = Family { first_id: 2000, buses: 4, units: 16 };
const SATA: Family = Family { first_id: 16000, buses: 4, units: 30 };
const NVME: Family = Family { first_id: 32000, buses: 4, units: 15 };
/// The controller's own unit.
const SCSI_RESERVED_UNIT: u32 = 7;

impl Bus {
    const IDE: Self = Self { name: "ide", adapter: 1, kind: 5, sub_kind: "ide", family: IDE };
    pub(crate) const PARALLEL: Self =
        Self { name: "parallel", adapter: 3, kind: 6, sub_kind: "lsilogic", family: SCSI };
    const PARAVIRTUAL: Self = Self { name: "paravirtual", adapter: 5, kind: 6, sub_kind: "VirtualSCSI", family: SCSI };

    pub(crate) fn is_ide(self) -> bool {
        self.family == IDE
    }

    /// Lowest first.
    pub(crate) fn slots(self) -> impl Iterator<Item = Slot> {
        let Family { buses, units, .. } = self.family;
        let all = (0..buses).flat_map(move |number| (0..units).map(move |unit| Slot { bus: self, number, unit }));
        all.filter(|slot| slot.takes_a_disk())
    }
}

pub(crate) const BUSES: [Bus; 7] = [
    Bus::IDE,
    Bus::PARALLEL,
    Bus::PARAVIRTUAL,
    Bus { name: "buslogic", adapter: 2, kind: 6, sub_kind: "buslogic", family: SCSI },
    Bus { name: "sas", adapter: 4, kind: 6, sub_kind: "lsilogicsas", family: SCSI },
    Bus { name: "sata", adapter: 6, kind: 20, sub_kind: "vmware.sata.ahci", family: SATA },
    Bus { name: "nvme", adapter: 7, kind: 20, sub_kind: "vmware.nvme.controller", family: NVME },
];

/// Where a device is plugged in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot {
    pub bus: Bus,
    pub number: u32,
    pub unit: u32,
}

/// The CD drive that every VM has.
pub(crate) const DRIVE: Slot = Slot { bus: Bus::IDE, number: 1, unit: 0 };

impl Slot {
    /// The `DiskId` and `InstanceID` of its device.
    pub(crate) fn id(self) -> u32 {
        self.bus.family.first_id + self.number * self.bus.family.units + self.unit
    }

    /// The `InstanceID` of its controller, below those of all devices.
    pub(crate) fn controller(self) -> u32 {
        self.bus.family.first_id / 100 + self.number
    }

    fn takes_a_disk(self) -> bool {
        let family = self.bus.family;
        let reserved = self == DRIVE || (family == SCSI && self.unit == SCSI_RESERVED_UNIT);
        self.number < family.buses && self.unit < family.units && !reserved
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bus {}, unit {}", self.bus.name, self.number, self.unit)
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Disk {
    pub slot: Slot,
    pub size_mb: u32,
    pub thin: bool,
    pub iops: u32,
    /// Without one it follows the VM's.
    pub storage_profile: Option<StorageProfile>,
    /// Whether it is a linked clone of its source.
    pub linked: bool,
    pub independent: Option<Attached>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Attached {
    pub id: Uuid,
    pub name: String,
}

impl Disk {
    pub(crate) fn new(slot: Slot, size_mb: u32) -> Self {
        Self { slot, size_mb, thin: true, iops: 0, storage_profile: None, linked: false, independent: None }
    }

    pub(crate) fn root(size_mb: u32) -> Self {
        Self::new(Slot { bus: Bus::PARAVIRTUAL, number: 0, unit: 0 }, size_mb)
    }

    pub(crate) fn independent_id(&self) -> Option<Uuid> {
        self.independent.as_ref().map(|disk| disk.id)
    }

    pub(crate) fn check_resize(&self, size_mb: u32) -> Result<()> {
        let (id, old) = (self.slot.id(), self.size_mb);
        let why = match () {
            () if size_mb == old => return Ok(()),
            () if size_mb < old => "a disk cannot shrink",
            () if self.independent.is_some() => "it is an independent disk",
            () if self.linked => "it is fast-provisioned; consolidate the VM first",
            () => return Ok(()),
        };
        Err(ApiError::bad_request(format!("Cannot resize disk {id} from {old} to {size_mb} MB: {why}.")))
    }

    /// Refuses a set of disks that no VM can have.
    pub(crate) fn check_all(disks: &[Self]) -> Result<()> {
        let mut ids = HashSet::new();
        for Self { slot, size_mb, .. } in disks {
            if !slot.takes_a_disk() || !ids.insert(slot.id()) {
                return Err(ApiError::bad_request(format!("The disk address {slot} is taken or does not exist.")));
            }
            if *size_mb == 0 {
                return Err(ApiError::bad_request(format!("The disk at {slot} needs a size above 0.")));
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct IndependentDisk {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub vdc: Vdc,
    pub size_mb: u32,
    pub iops: u32,
    pub bus: Bus,
    pub storage_profile: StorageProfile,
    /// The `sharingType`.
    pub sharing: &'static str,
    pub metadata: Metadata,
    /// False until its creating task has ended.
    pub ready: bool,
}

impl IndependentDisk {
    pub(crate) const SHARING: [&str; 3] = ["None", "DiskSharing", "ControllerSharing"];

    pub(crate) fn is_shareable(&self) -> bool {
        self.sharing != Self::SHARING[0]
    }

    pub(crate) fn attached_at(&self, slot: Slot) -> Disk {
        Disk {
            iops: self.iops,
            storage_profile: Some(self.storage_profile),
            independent: Some(Attached { id: self.id, name: self.name.clone() }),
            ..Disk::new(slot, self.size_mb)
        }
    }
}
