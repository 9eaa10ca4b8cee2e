//! A VM's hardware, in its OVF form and as a `VmSpecSection`.

use std::fmt::Display;

use super::vm::Placed;
use crate::vcd::model::{DISK_ID, FIRMWARE, HARDWARE_VERSION, Nic};
use crate::vcd::refs::{Kind, Media};
use crate::vcd::version::Api;
use crate::xml::Xml;

/// Instance ids below 10 are left to NICs.
const SCSI_CONTROLLER: u32 = 11;
const IDE_CONTROLLER: u32 = 12;
const CPU: u32 = 13;
const MEMORY: u32 = 14;
const DRIVE: u32 = 3000;

impl Placed<'_> {
    pub(crate) fn hardware_section(&self, xml: &mut Xml) {
        xml.tag("ovf:VirtualHardwareSection")
            .attr("ovf:transport", "")
            .attr("ns13:type", Media::HARDWARE)
            .attr("ns13:href", format_args!("{}/virtualHardwareSection/", self.href))
            .children(|xml| {
                xml.leaf("ovf:Info", "Virtual hardware requirements");
                xml.tag("ovf:System").children(|xml| {
                    xml.leaf("vssd:ElementName", "Virtual Hardware Family");
                    xml.leaf("vssd:InstanceID", 0);
                    xml.leaf("vssd:VirtualSystemIdentifier", &self.vm.name);
                    xml.leaf("vssd:VirtualSystemType", HARDWARE_VERSION);
                });
                for nic in &self.vm.nics {
                    xml.tag("ovf:Item").children(|xml| self.nic_item(xml, nic));
                }
                self.storage_items(xml);
                self.compute_items(xml);
            });
    }

    fn nic_item(&self, xml: &mut Xml, nic: &Nic) {
        xml.leaf("rasd:Address", &nic.mac);
        xml.leaf("rasd:AddressOnParent", nic.index);
        xml.leaf("rasd:AutomaticAllocation", nic.connected);
        xml.tag("rasd:Connection")
            .attr("ns13:ipAddressingMode", nic.mode.word())
            .attr_if("ns13:ipAddress", nic.ip(self.view.vcd.now))
            .attr("ns13:primaryNetworkConnection", nic.index == self.vm.primary_nic)
            .text(&nic.network);
        xml.leaf("rasd:Description", format_args!("{} ethernet adapter on \"{}\"", nic.adapter, nic.network));
        xml.leaf("rasd:ElementName", format_args!("Network adapter {}", nic.index));
        xml.leaf("rasd:InstanceID", nic.index + 1);
        xml.leaf("rasd:ResourceSubType", nic.adapter);
        xml.leaf("rasd:ResourceType", 10);
    }

    fn storage_items(&self, xml: &mut Xml) {
        let size_mb = self.vm.hardware.disk_mb;
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:Address", 0);
            caption(xml, "SCSI Controller", "SCSI Controller 0");
            xml.leaf("rasd:InstanceID", SCSI_CONTROLLER);
            xml.leaf("rasd:ResourceSubType", "VirtualSCSI");
            xml.leaf("rasd:ResourceType", 6);
        });
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AddressOnParent", 0);
            caption(xml, "Hard disk", "Hard disk 1");
            xml.tag("rasd:HostResource")
                .attr("ns13:storageProfileHref", self.view.href(Kind::StorageProfile.of(self.vdc.storage_profile)))
                .attr("ns13:busType", 6)
                .attr("ns13:busSubType", "VirtualSCSI")
                .attr("ns13:capacity", size_mb)
                .attr("ns13:storageProfileOverrideVmDefault", false)
                .empty();
            xml.leaf("rasd:InstanceID", DISK_ID);
            xml.leaf("rasd:Parent", SCSI_CONTROLLER);
            xml.leaf("rasd:ResourceType", 17);
            xml.leaf("rasd:VirtualQuantity", u64::from(size_mb) << 20);
            xml.leaf("rasd:VirtualQuantityUnits", "byte");
        });
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:Address", 0);
            caption(xml, "IDE Controller", "IDE Controller 0");
            xml.leaf("rasd:InstanceID", IDE_CONTROLLER);
            xml.leaf("rasd:ResourceType", 5);
        });
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AddressOnParent", 0);
            xml.leaf("rasd:AutomaticAllocation", false);
            caption(xml, "CD/DVD Drive", "CD/DVD Drive 1");
            xml.leaf("rasd:HostResource", "");
            xml.leaf("rasd:InstanceID", DRIVE);
            xml.leaf("rasd:Parent", IDE_CONTROLLER);
            xml.leaf("rasd:ResourceType", 15);
        });
    }

    fn compute_items(&self, xml: &mut Xml) {
        let hardware = &self.vm.hardware;
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AllocationUnits", "hertz * 10^6");
            caption(xml, "Number of Virtual CPUs", format_args!("{} virtual CPU(s)", hardware.cpus));
            quantity(xml, CPU, 3, hardware.cpus);
            xml.tag("vmw:CoresPerSocket").attr("ovf:required", false).text(hardware.cores);
        });
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AllocationUnits", "byte * 2^20");
            caption(xml, "Memory Size", format_args!("{} MB of memory", hardware.memory_mb));
            quantity(xml, MEMORY, 4, hardware.memory_mb);
        });
    }

    pub(super) fn operating_system_section(&self, xml: &mut Xml) {
        let hardware = &self.vm.hardware;
        xml.tag("ovf:OperatingSystemSection").attr("ovf:id", 102).attr("vmw:osType", &hardware.os_type).children(
            |xml| {
                xml.leaf("ovf:Info", "Specifies the operating system installed");
                xml.leaf("ovf:Description", hardware.os_name());
            },
        );
    }

    pub(super) fn spec_section(&self, xml: &mut Xml) {
        let hardware = &self.vm.hardware;
        xml.tag("VmSpecSection").attr("Modified", false).children(|xml| {
            xml.leaf("ovf:Info", "The configuration parameters for a VM");
            xml.leaf("OsType", &hardware.os_type);
            if self.view.api >= Api::FIRMWARE {
                xml.leaf("Firmware", FIRMWARE);
            }
            xml.leaf("NumCpus", hardware.cpus);
            xml.leaf("NumCoresPerSocket", hardware.cores);
            let (mhz, memory) = (u64::from(hardware.cpus) * 1000, u64::from(hardware.memory_mb));
            resource(xml, "CpuResourceMhz", mhz, mhz);
            resource(xml, "MemoryResourceMb", memory, memory * 10);
            xml.tag("MediaSection").children(|xml| xml.tag("MediaSettings").children(drive_settings));
            xml.tag("DiskSection").children(|xml| xml.tag("DiskSettings").children(|xml| self.disk_settings(xml)));
            let href = format!("{}/hwv/{HARDWARE_VERSION}", self.view.href(Kind::Vdc.of(self.vdc.id)));
            xml.tag("HardwareVersion")
                .attr("href", href)
                .attr("type", Media("vcloud.virtualHardwareVersion"))
                .text(HARDWARE_VERSION);
            xml.leaf("VmToolsVersion", if hardware.tools { 12352 } else { 0 });
            xml.leaf("VirtualCpuType", "VM64");
            xml.leaf("TimeSyncWithHost", false);
        });
    }

    fn disk_settings(&self, xml: &mut Xml) {
        xml.leaf("DiskId", DISK_ID);
        xml.leaf("SizeMb", self.vm.hardware.disk_mb);
        xml.leaf("UnitNumber", 0);
        xml.leaf("BusNumber", 0);
        xml.leaf("AdapterType", 5);
        xml.leaf("ThinProvisioned", true);
        self.view.storage_profile(xml, "StorageProfile", self.vdc);
        xml.leaf("overrideVmDefault", false);
    }
}

fn caption(xml: &mut Xml, description: &str, name: impl Display) {
    xml.leaf("rasd:Description", description);
    xml.leaf("rasd:ElementName", name);
}

fn quantity(xml: &mut Xml, instance: u32, resource_type: u32, amount: u32) {
    xml.leaf("rasd:InstanceID", instance);
    xml.leaf("rasd:Reservation", 0);
    xml.leaf("rasd:ResourceType", resource_type);
    xml.leaf("rasd:VirtualQuantity", amount);
    xml.leaf("rasd:Weight", 0);
}

fn resource(xml: &mut Xml, tag: &str, configured: u64, shares: u64) {
    xml.tag(tag).children(|xml| {
        xml.leaf("Configured", configured);
        xml.leaf("Reservation", 0);
        xml.leaf("Limit", -1);
        xml.leaf("SharesLevel", "NORMAL");
        xml.leaf("Shares", shares);
    });
}

fn drive_settings(xml: &mut Xml) {
    xml.leaf("DeviceId", DRIVE);
    xml.leaf("MediaType", "ISO");
    xml.leaf("MediaState", "DISCONNECTED");
    xml.leaf("UnitNumber", 0);
    xml.leaf("BusNumber", 0);
    xml.leaf("AdapterType", 1);
}
