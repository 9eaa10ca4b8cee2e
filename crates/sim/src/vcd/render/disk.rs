//! Independent disks.

use super::{View, edit_link, link, part_link};
use crate::vcd::model::IndependentDisk;
use crate::vcd::refs::{Kind, Media};
use crate::vcd::version::Api;
use crate::xml::Xml;

impl View<'_> {
    pub(crate) fn disk(self, xml: &mut Xml, disk: &IndependentDisk) {
        let (entity, is_recent) = (Kind::Disk.of(disk.id), self.api >= Api::DISK_SIZE_IN_MB);
        let href = self.href(entity);
        self.entity(xml, "Disk", entity, &disk.name)
            .attr("status", u8::from(disk.ready))
            .attr_if("size", (!is_recent).then_some(u64::from(disk.size_mb) << 20))
            .attr_if("sizeMb", is_recent.then_some(disk.size_mb))
            .attr("iops", disk.iops)
            .attr("busType", disk.bus.kind)
            .attr("busSubType", disk.bus.sub_kind)
            .attr_if("shareable", is_recent.then_some(disk.is_shareable()))
            .attr_if("sharingType", is_recent.then_some(disk.sharing))
            .attr_if("encrypted", is_recent.then_some(false))
            .attr_if("uuid", is_recent.then_some(disk.id))
            .children(|xml| {
                self.link_to(xml, "up", Kind::Vdc.of(disk.vdc.id), None);
                link(xml, "remove", &href).empty();
                edit_link(xml, &href, Kind::Disk.media());
                part_link(xml, "down", &href, "attachedVms", Some(Media::VMS));
                part_link(xml, "down", &href, "metadata", Some(Media::METADATA));
                xml.leaf("Description", &disk.description);
                self.tasks_of(xml, disk.id);
                self.storage_profile_reference(xml, "StorageProfile", &disk.vdc, disk.storage_profile);
                self.owner(xml);
            });
    }

    pub(crate) fn attached_vms(self, xml: &mut Xml, disk: &IndependentDisk) {
        let href = format!("{}/attachedVms", self.href(Kind::Disk.of(disk.id)));
        xml.tag("Vms").attr("href", href).attr("type", Media::VMS).children(|xml| {
            for vm in self.vcd.inventory.vms_with_disk(disk.id) {
                self.reference(xml, "VmReference", Kind::Vm.of(vm.id), &vm.name);
            }
        });
    }
}
