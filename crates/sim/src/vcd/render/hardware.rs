//! A VM's hardware, in its OVF form.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::vm::Placed;
use crate::vcd::model::{Allocation, DRIVE, Disk, Nic, Slot};
use crate::vcd::refs::{Kind, Media};
use crate::xml::Xml;

/// Instance ids up to 10 are left to NICs, and those from 20 to controllers and their devices.
const CPU: u32 = 13;
const MEMORY: u32 = 14;

impl Placed<'_> {
    pub(crate) fn hardware_section(&self, xml: &mut Xml, with_extra_config: bool) {
        xml.tag("ovf:VirtualHardwareSection")
            .attr("ovf:transport", "")
            .attr("ns4:type", Media::HARDWARE)
            .attr("ns4:href", format_args!("{}/virtualHardwareSection/", self.href))
            .children(|xml| {
                xml.leaf("ovf:Info", "Virtual hardware requirements");
                xml.tag("ovf:System").children(|xml| {
                    xml.leaf("vssd:ElementName", "Virtual Hardware Family");
                    xml.leaf("vssd:InstanceID", 0);
                    xml.leaf("vssd:VirtualSystemIdentifier", &self.vm.name);
                    xml.leaf("vssd:VirtualSystemType", format_args!("vmx-{}", self.vm.hardware.version));
                });
                for nic in &self.vm.nics {
                    xml.tag("ovf:Item").children(|xml| self.nic_item(xml, nic));
                }
                self.storage_items(xml);
                self.compute_items(xml);
                for (key, entry) in self.vm.hardware.extra_config.iter().filter(|_| with_extra_config) {
                    let element = xml.tag("vmw:ExtraConfig").attr("ovf:required", entry.required);
                    element.attr("vmw:key", key).attr("vmw:value", &entry.value).empty();
                }
            });
    }

    fn nic_item(&self, xml: &mut Xml, nic: &Nic) {
        xml.leaf("rasd:Address", &nic.mac);
        xml.leaf("rasd:AddressOnParent", nic.index);
        xml.leaf("rasd:AutomaticAllocation", nic.connected);
        xml.tag("rasd:Connection")
            .attr("ns4:ipAddressingMode", nic.primary.mode.word())
            .attr_if("ns4:ipAddress", nic.ip(self.view.vcd.now))
            .attr("ns4:primaryNetworkConnection", nic.index == self.vm.primary_nic)
            .text(&nic.network);
        xml.leaf("rasd:Description", format_args!("{} ethernet adapter on \"{}\"", nic.adapter, nic.network));
        xml.leaf("rasd:ElementName", format_args!("Network adapter {}", nic.index));
        xml.leaf("rasd:InstanceID", nic.index + 1);
        xml.leaf("rasd:ResourceSubType", nic.adapter);
        xml.leaf("rasd:ResourceType", 10);
    }

    fn storage_items(&self, xml: &mut Xml) {
        let disks = &self.vm.hardware.disks;
        let slots = disks.iter().map(|disk| disk.slot).chain([DRIVE]);
        for slot in slots.map(|slot| (slot.controller(), slot)).collect::<BTreeMap<_, _>>().into_values() {
            xml.tag("ovf:Item").children(|xml| controller_item(xml, slot));
        }
        for (number, disk) in (1..).zip(disks) {
            xml.tag("ovf:Item").children(|xml| self.disk_item(xml, number, disk));
        }
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AddressOnParent", DRIVE.unit);
            xml.leaf("rasd:AutomaticAllocation", self.medium().is_some());
            caption(xml, "CD/DVD Drive", "CD/DVD Drive 1");
            xml.leaf("rasd:HostResource", self.medium().map_or("", |medium| &medium.name));
            xml.leaf("rasd:InstanceID", DRIVE.id());
            xml.leaf("rasd:Parent", DRIVE.controller());
            xml.leaf_if("rasd:ResourceSubType", self.medium().map(|_| "vmware.cdrom.iso"));
            xml.leaf("rasd:ResourceType", 15);
        });
    }

    fn disk_item(&self, xml: &mut Xml, number: u32, disk: &Disk) {
        let profile = self.vdc.storage_profile(self.vm.hardware.storage_profile_of(disk));
        xml.leaf("rasd:AddressOnParent", disk.slot.unit);
        caption(xml, "Hard disk", format_args!("Hard disk {number}"));
        xml.tag("rasd:HostResource")
            .attr("ns4:storageProfileHref", self.view.href(profile))
            .attr("ns4:busType", disk.slot.bus.kind)
            .attr("ns4:busSubType", disk.slot.bus.sub_kind)
            .attr("ns4:capacity", disk.size_mb)
            .attr("ns4:iops", disk.iops)
            .attr("ns4:storageProfileOverrideVmDefault", disk.storage_profile.is_some())
            .attr_if("ns4:disk", disk.independent_id().map(|id| self.view.href(Kind::Disk.of(id))))
            .empty();
        xml.leaf("rasd:InstanceID", disk.slot.id());
        xml.leaf("rasd:Parent", disk.slot.controller());
        xml.leaf("rasd:ResourceType", 17);
        xml.leaf("rasd:VirtualQuantity", u64::from(disk.size_mb) << 20);
        xml.leaf("rasd:VirtualQuantityUnits", "byte");
    }

    fn compute_items(&self, xml: &mut Xml) {
        let hardware = &self.vm.hardware;
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AllocationUnits", "hertz * 10^6");
            caption(xml, "Number of Virtual CPUs", format_args!("{} virtual CPU(s)", hardware.cpus));
            quantity(xml, CPU, 3, hardware.cpus, hardware.cpu_allocation);
            xml.tag("vmw:CoresPerSocket").attr("ovf:required", false).text(hardware.cores);
        });
        xml.tag("ovf:Item").children(|xml| {
            xml.leaf("rasd:AllocationUnits", "byte * 2^20");
            caption(xml, "Memory Size", format_args!("{} MB of memory", hardware.memory_mb));
            quantity(xml, MEMORY, 4, hardware.memory_mb, hardware.memory_allocation);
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
}

fn caption(xml: &mut Xml, description: &str, name: impl Display) {
    xml.leaf("rasd:Description", description);
    xml.leaf("rasd:ElementName", name);
}

fn controller_item(xml: &mut Xml, slot: Slot) {
    let description = match slot.bus.kind {
        5 => "IDE Controller",
        6 => "SCSI Controller",
        _ => "Storage Controller",
    };
    xml.leaf("rasd:Address", slot.number);
    caption(xml, description, format_args!("{description} {}", slot.number));
    xml.leaf("rasd:InstanceID", slot.controller());
    xml.leaf_if("rasd:ResourceSubType", (!slot.bus.is_ide()).then_some(slot.bus.sub_kind));
    xml.leaf("rasd:ResourceType", slot.bus.kind);
}

fn quantity(xml: &mut Xml, instance: u32, resource_type: u32, amount: u32, allocation: Allocation) {
    xml.leaf("rasd:InstanceID", instance);
    xml.leaf_if("rasd:Limit", allocation.limit);
    xml.leaf("rasd:Reservation", allocation.reservation);
    xml.leaf("rasd:ResourceType", resource_type);
    xml.leaf("rasd:VirtualQuantity", amount);
    xml.leaf("rasd:Weight", allocation.weight());
}
