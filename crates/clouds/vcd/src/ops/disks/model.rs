//! What callers want of an independent disk, and what the server says about one.

use crate::model::{Record, Task};
use crate::xml::{Node, Read};
use crate::{DiskId, Result, Status, VappId, VdcId, VmId};

/// `None` leaves a setting to the server, or as it is. The bus and the sharing are fixed when the disk is made.
#[derive(Clone, Debug, Default)]
pub struct DiskWish {
    pub description: String,
    pub size_mb: i64,
    pub storage_profile: Option<String>,
    pub bus_type: Option<String>,
    pub bus_sub_type: Option<String>,
    pub sharing_type: Option<String>,
}

#[derive(Clone, Debug)]
pub struct IndependentDisk {
    pub id: DiskId,
    pub name: String,
    pub description: String,
    pub size_mb: i64,
    pub storage_profile: String,
    /// `5` IDE, `6` SCSI, `20` SATA or NVM Express.
    pub bus_type: String,
    /// The controller, such as `lsilogicsas` or `vmware.sata.ahci`.
    pub bus_sub_type: String,
    pub sharing_type: String,
    pub iops: i64,
    pub encrypted: bool,
    /// What a guest sees as the disk's identity.
    pub uuid: String,
    pub owner: String,
    pub datastore: String,
    /// The VMs that it is attached to.
    pub vms: Vec<AttachedVm>,
    pub(super) status: Status,
    /// The nonce of the request that made it, where the server shows that.
    pub(super) operation_key: String,
    pub(super) owner_href: Option<String>,
    pub(super) storage_profile_href: Option<String>,
    pub(super) active_tasks: Vec<Task>,
}

#[derive(Clone, Debug)]
pub struct AttachedVm {
    pub id: VmId,
    pub name: String,
}

/// A row in the list of a VDC's disks.
#[derive(Clone, Debug)]
pub struct DiskListing {
    pub id: DiskId,
    pub name: String,
    pub size_mb: i64,
    pub description: String,
}

impl DiskListing {
    pub(super) fn read(record: &Record) -> Result<Self> {
        Ok(Self {
            id: record.id("href", DiskId::parse)?,
            name: record.get("name").into(),
            size_mb: record.id("sizeMb", |size| size.parse().ok())?,
            description: record.get("description").into(),
        })
    }
}

impl DiskWish {
    pub(super) fn is_met_by(&self, disk: &IndependentDisk) -> bool {
        (self.size_mb, &self.description) == (disk.size_mb, &disk.description)
            && self.storage_profile.as_ref().is_none_or(|name| *name == disk.storage_profile)
    }

    /// The first setting that cannot change and that `disk` has otherwise.
    pub(super) fn fixed_difference(&self, disk: &IndependentDisk) -> Option<&'static str> {
        let settings = [
            ("the bus type", &self.bus_type, &disk.bus_type),
            ("the bus subtype", &self.bus_sub_type, &disk.bus_sub_type),
            ("the sharing type", &self.sharing_type, &disk.sharing_type),
        ];
        let differs =
            |wished: &Option<String>, shown| wished.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(shown));
        settings.into_iter().find(|(_, wished, shown)| differs(wished, shown.as_str())).map(|(what, ..)| what)
    }
}

/// A `Disk` answer, which lacks the datastore and the VMs.
pub(super) struct Entity {
    pub(super) disk: IndependentDisk,
    pub(super) vdc: Option<VdcId>,
}

impl Entity {
    /// The disk's row in the VDC's list has the last word on what both show.
    pub(super) fn complete(self, record: Option<&Record>, vms: Vec<AttachedVm>) -> IndependentDisk {
        let listed = |field| record.map(|record| record.get(field)).filter(|text| !text.is_empty());
        IndependentDisk {
            vms,
            datastore: listed("datastoreName").unwrap_or_default().into(),
            encrypted: listed("encrypted").map_or(self.disk.encrypted, |flag| flag == "true"),
            sharing_type: listed("sharingType").unwrap_or(&self.disk.sharing_type).into(),
            uuid: listed("uuid").unwrap_or(&self.disk.uuid).into(),
            ..self.disk
        }
    }
}

impl Read for Entity {
    const ROOT: &str = "Disk";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let disk = IndependentDisk {
            id: node.require("@href", DiskId::parse)?,
            name: node.text("@name"),
            description: node.text("Description"),
            size_mb: node.value("@sizeMb")?.unwrap_or_default(),
            storage_profile: node.text("StorageProfile@name"),
            bus_type: node.text("@busType"),
            bus_sub_type: node.text("@busSubType"),
            sharing_type: node.text("@sharingType"),
            iops: node.value("@iops")?.unwrap_or_default(),
            encrypted: node.flag("@encrypted"),
            uuid: node.text("@uuid"),
            owner: node.text("Owner/User@name"),
            datastore: String::new(),
            vms: Vec::new(),
            status: Status(node.value("@status")?.unwrap_or_default()),
            operation_key: node.text("@operationKey"),
            owner_href: node.get("Owner/User@href").map(Into::into),
            storage_profile_href: node.get("StorageProfile@href").map(Into::into),
            active_tasks: Task::active_in(node)?,
        };
        Ok(Self { disk, vdc: node.link("up").and_then(VdcId::parse) })
    }
}

pub(super) struct AttachedVms(pub(super) Vec<AttachedVm>);

impl Read for AttachedVms {
    const ROOT: &str = "Vms";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let vm = |vm: Node<'_, '_>| Ok(AttachedVm { id: vm.require("@href", VmId::parse)?, name: vm.text("@name") });
        node.children("VmReference").map(vm).collect::<Result<_>>().map(Self)
    }
}

/// A VM, as far as its independent disks are concerned.
pub(super) struct Holder {
    pub(super) vapp: VappId,
    pub(super) status: Status,
    pub(super) slots: Vec<(DiskId, Slot)>,
}

/// Where a disk sits in a VM.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) bus: i64,
    pub(crate) unit: i64,
}

impl Read for Holder {
    const ROOT: &str = "Vm";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let slot = |settings: Node<'_, '_>| {
            let number = |name| settings.require(name, |text| text.trim().parse().ok());
            let slot = Slot { bus: number("BusNumber")?, unit: number("UnitNumber")? };
            Ok((settings.require("Disk@href", DiskId::parse)?, slot))
        };
        let disks = node.children("VmSpecSection/DiskSection/DiskSettings");
        let homeless = || crate::Error::Unreadable("a VM has no link to its vApp".into());
        Ok(Self {
            vapp: node.link("up").and_then(VappId::parse).ok_or_else(homeless)?,
            status: Status(node.require("@status", |code| code.parse().ok())?),
            slots: disks.filter(|settings| settings.child("Disk").is_some()).map(slot).collect::<Result<_>>()?,
        })
    }
}
