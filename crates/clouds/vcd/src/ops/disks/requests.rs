//! The requests that concern an independent disk. Storage profiles, owners and disks are given as hrefs.

use super::DiskWish;
pub(crate) use super::model::Slot;
use crate::api::Change;
use crate::xml::{Element, Vcloud};
use crate::{DiskId, VdcId, VmId};

fn disk(name: &str, wish: &DiskWish, profile: Option<&str>) -> Element {
    Element::new("Disk")
        .attribute("name", name)
        .attribute("sizeMb", wish.size_mb)
        .leaf("Description", &wish.description)
        .children(profile.map(|href| Element::reference("StorageProfile", href)))
}

pub(crate) fn create(vdc: VdcId, name: &str, wish: &DiskWish, profile: Option<&str>, nonce: &str) -> Change {
    let mut disk = disk(name, wish, profile).attribute("operationKey", nonce);
    let fixed = [("busType", &wish.bus_type), ("busSubType", &wish.bus_sub_type), ("sharingType", &wish.sharing_type)];
    for (attribute, value) in fixed {
        if let Some(value) = value {
            disk = disk.attribute(attribute, value);
        }
    }
    Change::post(format!("{}/disk", vdc.path())).body("diskCreateParams", Element::new("DiskCreateParams").child(disk))
}

pub(crate) fn update(id: DiskId, name: &str, wish: &DiskWish, profile: Option<&str>, owner: Option<&str>) -> Change {
    let owner = owner.map(|href| Element::new("Owner").child(Element::reference("User", href)));
    Change::put(id.path()).body("disk", disk(name, wish, profile).children(owner))
}

pub(crate) fn attach(vm: VmId, disk: &str, slot: Slot) -> Change {
    on_vm(vm, "attach", params(disk).leaf("BusNumber", slot.bus).leaf("UnitNumber", slot.unit))
}

pub(crate) fn detach(vm: VmId, disk: &str) -> Change {
    on_vm(vm, "detach", params(disk))
}

fn params(disk: &str) -> Element {
    Element::new("DiskAttachOrDetachParams").child(Element::reference("Disk", disk))
}

fn on_vm(vm: VmId, action: &str, params: Element) -> Change {
    Change::post(format!("{}/disk/action/{action}", vm.path())).body("diskAttachOrDetachParams", params)
}
