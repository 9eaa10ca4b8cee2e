//! A VM's `VmSpecSection`.

use super::vm::Placed;
use crate::vcd::model::{Allocation, DRIVE, Disk, Slot};
use crate::vcd::refs::{Kind, Media};
use crate::vcd::version::Api;
use crate::xml::Xml;

impl Placed<'_> {
    pub(super) fn spec_section(&self, xml: &mut Xml) {
        let hardware = &self.vm.hardware;
        xml.tag("VmSpecSection").attr("Modified", false).children(|xml| {
            xml.leaf("ovf:Info", "The configuration parameters for a VM");
            xml.leaf("OsType", &hardware.os_type);
            if self.view.api >= Api::FIRMWARE {
                xml.leaf("Firmware", hardware.firmware.word());
            }
            xml.leaf("NumCpus", hardware.cpus);
            xml.leaf("NumCoresPerSocket", hardware.cores);
            let (mhz, memory) = (u64::from(hardware.cpus) * 1000, u64::from(hardware.memory_mb));
            resource(xml, "CpuResourceMhz", mhz, hardware.cpu_allocation, mhz);
            resource(xml, "MemoryResourceMb", memory, hardware.memory_allocation, memory * 10);
            xml.tag("MediaSection").children(|xml| xml.tag("MediaSettings").children(|xml| self.drive_settings(xml)));
            xml.tag("DiskSection").children(|xml| {
                for disk in &hardware.disks {
                    xml.tag("DiskSettings").children(|xml| self.disk_settings(xml, disk));
                }
            });
            let version = format!("vmx-{}", hardware.version);
            xml.tag("HardwareVersion")
                .attr("href", format_args!("{}/hwv/{version}", self.view.href(Kind::Vdc.of(self.vdc.id))))
                .attr("type", Media::HARDWARE_VERSION)
                .text(&version);
            xml.leaf("VmToolsVersion", if hardware.tools { 12352 } else { 0 });
            xml.leaf("VirtualCpuType", if hardware.os_type.contains("64") { "VM64" } else { "VM32" });
            xml.leaf("TimeSyncWithHost", false);
        });
    }

    fn disk_settings(&self, xml: &mut Xml, disk: &Disk) {
        xml.leaf("DiskId", disk.slot.id());
        xml.leaf("SizeMb", disk.size_mb);
        address(xml, disk.slot);
        xml.leaf("ThinProvisioned", disk.thin);
        if let Some(independent) = &disk.independent {
            self.view.reference(xml, "Disk", Kind::Disk.of(independent.id), &independent.name);
        }
        self.view.storage_profile_reference(xml, "StorageProfile", self.vdc, self.vm.hardware.storage_profile_of(disk));
        xml.leaf("overrideVmDefault", disk.storage_profile.is_some());
        if self.view.api >= Api::IOPS_ALLOCATION {
            xml.tag("IopsAllocation").children(|xml| {
                allocation(xml, Allocation { reservation: disk.iops, ..Allocation::default() }, 1000);
            });
        } else {
            xml.leaf("iops", disk.iops);
        }
    }

    fn drive_settings(&self, xml: &mut Xml) {
        xml.leaf("DeviceId", DRIVE.id());
        if let Some(medium) = self.medium() {
            self.view.reference(xml, "MediaImage", medium.entity, &medium.name);
        }
        xml.leaf("MediaType", "ISO");
        xml.leaf("MediaState", if self.medium().is_some() { "CONNECTED" } else { "DISCONNECTED" });
        address(xml, DRIVE);
    }
}

fn address(xml: &mut Xml, slot: Slot) {
    xml.leaf("UnitNumber", slot.unit);
    xml.leaf("BusNumber", slot.number);
    xml.leaf("AdapterType", slot.bus.adapter);
}

fn resource(xml: &mut Xml, tag: &str, configured: u64, settings: Allocation, normal_shares: u64) {
    xml.tag(tag).children(|xml| {
        xml.leaf("Configured", configured);
        allocation(xml, settings, normal_shares);
    });
}

fn allocation(xml: &mut Xml, allocation: Allocation, normal_shares: u64) {
    let (level, count) = allocation.shares.level_and_count(normal_shares);
    xml.leaf("Reservation", allocation.reservation);
    xml.leaf("Limit", allocation.signed_limit());
    xml.leaf("SharesLevel", level);
    xml.leaf("Shares", count);
}
