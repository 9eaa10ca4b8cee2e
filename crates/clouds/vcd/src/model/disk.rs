use std::fmt;

use crate::xml::{Element, Node, Read, Vcloud};
use crate::{DiskId, Result};

/// Each kind of controller: its name, its `AdapterType`, and its sub-type in an OVF descriptor.
const BUSES: [(&str, &str, &str); 6] = [
    ("ide", "1", "ide"),
    ("parallel", "3", "lsilogic"),
    ("sas", "4", "lsilogicsas"),
    ("paravirtual", "5", "VirtualSCSI"),
    ("sata", "6", "vmware.sata.ahci"),
    ("nvme", "7", "vmware.nvme.controller"),
];

/// Where a disk is plugged in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiskSlot {
    /// `ide`, `parallel`, `sas`, `paravirtual`, `sata` or `nvme`; empty for any other.
    pub bus_type: String,
    pub bus: i64,
    pub unit: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disk {
    pub id: String,
    pub slot: DiskSlot,
    pub size_mb: i64,
    pub thin: bool,
    pub iops: i64,
    pub storage_profile: String,
    /// The name and id of the independent disk that this is, if it is one.
    pub independent: Option<(String, DiskId)>,
    /// The server takes all of a VM's disks in one write, so each must go back as it came.
    pub(crate) element: Element,
}

impl DiskSlot {
    /// Only a disk on this bus cannot be changed while its VM runs.
    pub fn is_ide(&self) -> bool {
        self.bus_type == "ide"
    }

    pub(crate) fn adapter_type(&self) -> &'static str {
        BUSES.iter().find(|bus| bus.0 == self.bus_type).map_or("", |bus| bus.1)
    }

    pub(super) fn in_descriptor(sub_type: &str, bus: i64, unit: i64) -> Self {
        let known = BUSES.iter().find(|bus| bus.2.eq_ignore_ascii_case(sub_type));
        Self { bus_type: known.map_or("", |bus| bus.0).into(), bus, unit }
    }
}

impl fmt::Display for DiskSlot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}:{}", self.bus_type, self.bus, self.unit)
    }
}

impl Read for Disk {
    const ROOT: &str = "DiskSettings";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let bus_type = BUSES.iter().find(|bus| node.get("AdapterType") == Some(bus.1)).map_or("", |bus| bus.0).into();
        let independent =
            |disk: Node<'_, '_>| Ok::<_, crate::Error>((disk.text("@name"), disk.require("@href", DiskId::parse)?));
        Ok(Self {
            id: node.text("DiskId"),
            slot: DiskSlot {
                bus_type,
                bus: node.value("BusNumber")?.unwrap_or(0),
                unit: node.value("UnitNumber")?.unwrap_or(0),
            },
            size_mb: node.value("SizeMb")?.unwrap_or(0),
            thin: node.flag("ThinProvisioned"),
            iops: node.value("IopsAllocation/Reservation")?.or(node.value("iops")?).unwrap_or(0),
            storage_profile: node.text("StorageProfile@name"),
            independent: node.child("Disk").map(independent).transpose()?,
            element: Element::copy(node),
        })
    }
}
