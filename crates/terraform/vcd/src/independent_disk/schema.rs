//! The attributes of an independent disk, and how they map to the client's values.

use std::collections::BTreeSet;

use vmuster_plugin::{Attr, block};
use vmuster_vcd::{DiskWish, IndependentDisk};

use crate::common::{sendable, text, usable_name};
use crate::metadata::Labels;

const NVME_CONTROLLER: &str = "vmware.nvme.controller";
/// Each as configurations spell it, and as the API does.
const BUS_TYPES: [(&str, &str); 4] = [("IDE", "5"), ("SCSI", "6"), ("SATA", "20"), ("NVME", "20")];
const BUS_SUB_TYPES: [(&str, &str); 7] = [
    ("IDE", "IDE"),
    ("buslogic", "buslogic"),
    ("lsilogic", "lsilogic"),
    ("lsilogicsas", "lsilogicsas"),
    ("VirtualSCSI", "VirtualSCSI"),
    ("ahci", "vmware.sata.ahci"),
    ("nvmecontroller", NVME_CONTROLLER),
];

block! {
    /// A disk that belongs to a VDC and outlives the VMs that it is attached to.
    ///
    /// To change its size, description or storage profile, it is detached from its VMs for a moment and then attached
    /// where it was. The VMs of an IDE disk must be powered off for that.
    pub struct Model(labels: Labels) {
        /// The disk's URN.
        id: String = id(),
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
        /// The disk's name. A new disk cannot take one that the VDC already has.
        name: String = required().replace().check(usable_name),
        /// Free text about the disk.
        description: String = optional().check(sendable),
        /// The size in MB. It can grow, but never shrink.
        size_in_mb: i64 = required().at_least(1),
        /// The storage profile, if not the VDC's default.
        storage_profile: String = optional_computed(),
        /// The kind of bus.
        bus_type: String = optional_computed().replace().ignore_case().one_of(&["IDE", "SCSI", "SATA", "NVME"]),
        /// The kind of controller, which must suit the bus.
        bus_sub_type: String = optional_computed().replace().ignore_case().one_of(&[
            "ide", "buslogic", "lsilogic", "lsilogicsas", "virtualscsi", "ahci", "nvmecontroller",
        ]),
        /// How several VMs can hold the disk at once.
        sharing_type: String = optional_computed().replace().one_of(&["DiskSharing", "ControllerSharing", "None"]),
        /// Whether its storage profile encrypts it.
        encrypted: bool = computed(),
        /// What a guest sees as the disk's identity.
        uuid: String = computed(),
        /// The operations per second that are reserved for it.
        iops: i64 = computed(),
        /// The user who owns it.
        owner_name: String = computed(),
        /// The datastore that holds it. Only a System user sees it.
        datastore_name: String = computed(),
        /// Whether a VM holds it.
        is_attached: bool = computed(),
        /// The UUIDs of the VMs that hold it.
        attached_vm_ids: BTreeSet<String> = computed(),
    }
}

impl Model {
    pub(super) fn wish(&self) -> DiskWish {
        let in_api = |table: &[(&str, &str)], own: &Attr<String>| {
            table.iter().find(|(name, _)| name.eq_ignore_ascii_case(text(own))).map(|(_, api)| (*api).to_owned())
        };
        // The API tells NVM Express from SATA by the controller alone.
        let implied = || text(&self.bus_type).eq_ignore_ascii_case("NVME").then(|| NVME_CONTROLLER.into());
        DiskWish {
            description: text(&self.description).into(),
            size_mb: self.size_in_mb.cloned().unwrap_or_default(),
            storage_profile: self.storage_profile.non_empty().map(Into::into),
            bus_type: in_api(&BUS_TYPES, &self.bus_type),
            bus_sub_type: in_api(&BUS_SUB_TYPES, &self.bus_sub_type).or_else(implied),
            sharing_type: self.sharing_type.non_empty().map(Into::into),
        }
    }

    /// All but the metadata, as the server shows it.
    pub(super) fn showing(&self, disk: &IndependentDisk) -> Self {
        let named = |table: &[(&'static str, &str)], shown: &str| {
            table.iter().find(|(_, api)| api.eq_ignore_ascii_case(shown)).map_or("", |(name, _)| *name)
        };
        let spelt = |own: &Attr<String>, name: &str| {
            Attr::from(if text(own).eq_ignore_ascii_case(name) { text(own) } else { name })
        };
        let bus = if disk.bus_sub_type == NVME_CONTROLLER { "NVME" } else { named(&BUS_TYPES, &disk.bus_type) };
        let vm_ids = disk.vms.iter().map(|vm| vm.id.to_string().trim_start_matches("urn:vcloud:vm:").to_owned());
        Self {
            id: disk.id.to_string().into(),
            name: disk.name.clone().into(),
            description: disk.description.clone().into(),
            size_in_mb: disk.size_mb.into(),
            storage_profile: disk.storage_profile.clone().into(),
            bus_type: spelt(&self.bus_type, bus),
            bus_sub_type: spelt(&self.bus_sub_type, named(&BUS_SUB_TYPES, &disk.bus_sub_type)),
            sharing_type: disk.sharing_type.clone().into(),
            encrypted: disk.encrypted.into(),
            uuid: disk.uuid.clone().into(),
            iops: disk.iops.into(),
            owner_name: disk.owner.clone().into(),
            datastore_name: disk.datastore.clone().into(),
            is_attached: (!disk.vms.is_empty()).into(),
            attached_vm_ids: vm_ids.collect::<BTreeSet<_>>().into(),
            ..self.clone()
        }
    }
}
