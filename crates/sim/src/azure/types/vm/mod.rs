//! Virtual machines.

mod disks;
mod guest;
mod placement;
mod power;
mod view;

use serde_json::Value;

pub(crate) use self::guest::check_password;
pub(super) use self::guest::{image_size, system_of_image};
pub(super) use self::placement::check_public_ip_zones;
pub(crate) use self::power::{act, is_allocated, on_the_way_to};
pub(super) use self::view::show;
pub(crate) use self::view::{hide_new_disks, instance_view};
use super::nic;
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::Id;
use crate::azure::json::{Document, alike, is_empty};
use crate::azure::operations::Job;
use crate::azure::sizes::Size;
use crate::azure::store::{Power, Resource};
use crate::azure::writes::Draft;
use crate::clock::Seconds;

pub(crate) const SIZE: &str = "properties.hardwareProfile.vmSize";
pub(crate) const NICS: &str = "properties.networkProfile.networkInterfaces";
pub(crate) const USER_DATA: &str = "properties.userData";
pub(crate) const PASSWORD: &str = "properties.osProfile.adminPassword";
pub(super) const AVAILABILITY_SET: &str = "properties.availabilitySet.id";
const OS_DISK: &str = "properties.storageProfile.osDisk";
const DATA_DISKS: &str = "properties.storageProfile.dataDisks";
const IMAGE: &str = "properties.storageProfile.imageReference";
const CUSTOM_DATA: &str = "properties.osProfile.customData";
const UNATTEND: &str = "properties.osProfile.windowsConfiguration.additionalUnattendContent";
const ULTRA_SSD: &str = "properties.additionalCapabilities.ultraSSDEnabled";

const NIC_RESERVATION: Seconds = 180.0;

const FIXED: [&str; 21] = [
    "plan",
    AVAILABILITY_SET,
    PASSWORD,
    CUSTOM_DATA,
    "properties.evictionPolicy",
    "properties.platformFaultDomain",
    "properties.osProfile.adminUsername",
    "properties.osProfile.computerName",
    "properties.osProfile.linuxConfiguration.disablePasswordAuthentication",
    "properties.osProfile.linuxConfiguration.provisionVMAgent",
    "properties.osProfile.linuxConfiguration.ssh",
    "properties.osProfile.windowsConfiguration.enableAutomaticUpdates",
    "properties.osProfile.windowsConfiguration.provisionVMAgent",
    "properties.osProfile.windowsConfiguration.timeZone",
    "properties.storageProfile.osDisk.createOption",
    "properties.storageProfile.osDisk.diffDiskSettings",
    "properties.storageProfile.osDisk.managedDisk.id",
    "properties.storageProfile.osDisk.name",
    "properties.storageProfile.osDisk.osType",
    IMAGE,
    UNATTEND,
];

const NEED_DEALLOCATION: [&str; 8] = [
    ULTRA_SSD,
    "properties.billingProfile.maxPrice",
    "properties.capacityReservation.capacityReservationGroup.id",
    "properties.host.id",
    "properties.hostGroup.id",
    "properties.proximityPlacementGroup.id",
    "properties.securityProfile.encryptionAtHost",
    "properties.storageProfile.diskControllerType",
];

/// Gives a PUT on an existing VM what a GET does not show, and what Compute keeps when it is left out.
pub(crate) fn carry_over(old: &Value, doc: &mut Value) {
    doc.inherit(old, &[PASSWORD, CUSTOM_DATA, USER_DATA, "identity", "properties.applicationProfile"]);
    if doc.items(UNATTEND).iter().all(|entry| !entry.has("content")) {
        doc.set(UNATTEND, old.at(UNATTEND).clone());
    }
}

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result<Option<Job>> {
    let size = size(azure, &draft.doc)?.clone();
    draft.doc.set(SIZE, size.name.as_str());
    placement::complete(azure, &mut draft, &size)?;
    guest::complete(azure, &mut draft)?;
    let new_disks = disks::complete(azure, &mut draft, &size)?;
    if let Some(old) = &draft.old {
        check_change(azure, &draft, old, &size)?;
    }

    let timing = &azure.timing;
    let job = match draft.old.as_ref().and_then(|old| old.power) {
        None => Some(("createVm", timing.create_vm)),
        Some(_) if draft.is_idle_repeat() => None,
        Some(Power::Running) if draft.changes(SIZE) => Some(("resizeVm", timing.start_vm)),
        Some(_) if draft.changes(DATA_DISKS) => Some(("changeVmDisks", timing.change_vm_disks)),
        Some(_) => Some(("updateVm", timing.patch_vm)),
    };
    for disk in new_disks {
        azure.commit(&disk.id, disk.doc);
        azure.store.edit(&disk.id.key()).made_by_compute = true;
    }
    let is_kept = |id: &String| disk_ids(&draft.doc).any(|kept| kept.eq_ignore_ascii_case(id));
    let held = draft.old.iter().flat_map(|old| disk_ids(&old.doc).map(str::to_lowercase).chain(old.detaching.clone()));
    let detaching = held.filter(|id| !is_kept(id)).collect();
    azure.commit(&draft.id, draft.doc);
    set_detaching(azure, &draft.id, detaching);
    Ok(job.map(|(name, duration)| Job::provision(&draft.id, name, duration)))
}

fn check_change(azure: &Azure, draft: &Draft, old: &Resource, new_size: &Size) -> Result {
    let is_set = |value: &Value| !(value.is_null() || *value == false || is_empty(value));
    let differs = |path: &&str| draft.changes(path) && (is_set(old.doc.at(path)) || is_set(draft.doc.at(path)));
    if let Some(path) = FIXED.into_iter().find(differs) {
        return Err(Error::fixed(path));
    }
    let is_spot = |doc: &Value| matches!(doc.text("properties.priority"), Some("Spot" | "Low"));
    require(is_spot(&old.doc) == is_spot(&draft.doc), || Error::fixed("priority"))?;
    if !is_allocated(old) {
        return Ok(());
    }
    let moves = !size(azure, &old.doc)?.shares_hardware_with(new_size);
    let nics = |doc| nic_ids(doc).map(Value::from).collect::<Value>();
    let swaps_nics = !alike(&nics(&old.doc), &nics(&draft.doc));
    match NEED_DEALLOCATION.into_iter().find(differs).or(moves.then_some(SIZE)).or(swaps_nics.then_some(NICS)) {
        Some(path) => Err(Error::not_allowed(format!(
            "Changing '{path}' so is not allowed when the VM '{}' is currently allocated. Please deallocate and try again.",
            old.id.name
        ))),
        None => Ok(()),
    }
}

fn set_detaching(azure: &mut Azure, id: &Id, detaching: Vec<String>) {
    let vm = azure.store.edit(&id.key());
    if vm.detaching != detaching {
        let vm = Resource { detaching, ..vm.clone() };
        azure.store.put(vm);
    }
}

pub(crate) fn provisioned(azure: &mut Azure, id: &Id) {
    set_detaching(azure, id, Vec::new());
    azure.store.edit(&id.key()).power.get_or_insert(Power::Running);
    azure.store.touch(id);
}

pub(crate) fn reserve_nics(azure: &mut Azure, id: &Id) {
    for nic in nic_ids(&azure.store.edit(&id.key()).doc) {
        azure.reserved_nics.insert(nic.to_lowercase(), (id.key(), azure.now + NIC_RESERVATION));
    }
}

/// Deletes what its `deleteOption` ties to the VM.
pub(crate) fn removed(azure: &mut Azure, vm: &Resource) {
    let goes = |part: &Value, path| part.at(path) == "Delete";
    let disks = all_disks(&vm.doc).filter(|disk| goes(disk, "deleteOption")).map(|disk| disk.text("managedDisk.id"));
    let nics = vm.doc.items(NICS).iter().filter(|nic| goes(nic, "properties.deleteOption")).map(|nic| nic.text("id"));
    let mut tied = Vec::new();
    for part in disks.chain(nics).filter_map(|id| azure.store.get(id?)) {
        if azure.store.vm_of(&part.id).is_none() {
            let ips = nic::public_ips(azure, &part.doc).filter(|ip| goes(&ip.doc, "properties.deleteOption"));
            tied.extend([part].into_iter().chain(ips).map(|resource| resource.id.clone()));
        }
    }
    for id in &tied {
        azure.remove(id);
    }
}

pub(crate) fn size<'a>(azure: &'a Azure, vm: &Value) -> Result<&'a Size> {
    let name = vm.text(SIZE).ok_or_else(|| Error::missing("hardwareProfile.vmSize"))?;
    azure.world.size(name).ok_or_else(|| Error::parameter("vmSize", format!("the size '{name}' is not on offer.")))
}

/// The primary one first.
pub(crate) fn nic_ids(vm: &Value) -> impl Iterator<Item = &str> {
    let (primary, others): (Vec<_>, Vec<_>) = vm.items(NICS).iter().partition(|nic| nic.is("properties.primary"));
    primary.into_iter().chain(others).filter_map(|nic| nic.text("id"))
}

fn all_disks(vm: &Value) -> impl Iterator<Item = &Value> {
    [vm.at(OS_DISK)].into_iter().chain(vm.items(DATA_DISKS))
}

pub(super) fn disk_ids(vm: &Value) -> impl Iterator<Item = &str> {
    all_disks(vm).filter_map(|disk| disk.text("managedDisk.id"))
}
