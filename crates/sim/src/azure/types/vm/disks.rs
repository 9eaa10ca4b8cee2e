//! The disks of a VM: those that it attaches, and those that come with it.
//!
//! The VM's document keeps only how a disk is attached. The size and type are the disk's own.

use std::collections::HashSet;

use serde_json::{Value, json};
use uuid::Uuid;

use super::{DATA_DISKS, IMAGE, OS_DISK, ULTRA_SSD, disk_ids, image_size, view};
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::{Id, Kind, SUBSCRIPTION};
use crate::azure::json::{Document, alike, without_nulls};
use crate::azure::sizes::Size;
use crate::azure::store::Resource;
use crate::azure::types::disk;
use crate::azure::writes::Draft;

pub(super) const ID: &str = "managedDisk.id";
/// Where an entry of the VM has what, and where the disk has it.
pub(super) const DISKS_OWN: [(&str, &str); 2] =
    [("diskSizeGB", disk::SIZE), ("managedDisk.storageAccountType", disk::SKU)];

/// Returns the disks to make.
pub(super) fn complete(azure: &Azure, draft: &mut Draft, size: &Size) -> Result<Vec<Draft>> {
    let mut os_disk = draft.doc.pluck(OS_DISK);
    let mut data_disks = draft.doc.items(DATA_DISKS).to_vec();
    data_disks.retain(|entry| !entry.is("toBeDetached"));
    require(data_disks.len() <= size.data_disks, || {
        let most = size.data_disks;
        Error::not_allowed(format!(
            "The maximum number of data disks allowed to be attached to a VM of this size is {most}."
        ))
    })?;

    let mut plan = Plan { azure, vm: draft, size, new: Vec::new() };
    plan.os_disk(&mut os_disk)?;
    let (mut luns, mut ids) = (HashSet::new(), HashSet::from([os_disk.text(ID).map(str::to_lowercase)]));
    for entry in &mut data_disks {
        let lun = entry.number("lun").ok_or_else(|| Error::missing("dataDisk.lun"))?;
        require((0..64).contains(&lun) && luns.insert(lun), || {
            Error::parameter("dataDisk.lun", format!("a disk at LUN {lun} already exists, or it is not from 0 to 63."))
        })?;
        plan.data_disk(entry, lun)?;
        require(ids.insert(entry.text(ID).map(str::to_lowercase)), || {
            Error::parameter("dataDisks", format!("the disk {} is attached twice.", entry["name"]))
        })?;
    }
    let new = plan.new;
    draft.doc.set(OS_DISK, os_disk);
    draft.doc.set(DATA_DISKS, data_disks);
    Ok(new)
}

struct Plan<'a> {
    azure: &'a Azure,
    vm: &'a Draft,
    size: &'a Size,
    new: Vec<Draft>,
}

impl Plan<'_> {
    fn os_disk(&mut self, entry: &mut Value) -> Result {
        let is_ephemeral = entry.has("diffDiskSettings");
        entry.inherit(self.vm.before().at(OS_DISK), &["name", ID, "caching", "createOption", "deleteOption"]);
        entry.fill("createOption", "FromImage");
        entry.fill("caching", if is_ephemeral { "ReadOnly" } else { "ReadWrite" });
        entry.fill("deleteOption", if is_ephemeral { "Delete" } else { "Detach" });
        if is_ephemeral {
            require(entry["caching"] == "ReadOnly", || {
                Error::parameter("osDisk.caching", "an ephemeral disk is ReadOnly.")
            })?;
            entry.fill("diffDiskSettings.placement", "CacheDisk");
            entry.inherit(self.vm.before().at(OS_DISK), &DISKS_OWN.map(|(path, _)| path));
        }
        if entry["createOption"] == "Attach" || self.vm.old.is_some() {
            return if is_ephemeral { Ok(()) } else { self.attach(entry) };
        }

        let system = entry.text("osType").unwrap_or_default().to_owned();
        entry.fill("diskSizeGB", image_size(&system));
        require(entry.number("diskSizeGB") >= Some(image_size(&system)), || {
            Error::not_allowed(format!("The OS disk is smaller than the {} GB of the image.", image_size(&system)))
        })?;
        let creation = json!({"createOption": "FromImage", "imageReference": {"id": self.image_id()}});
        let properties = json!({"osType": system, "hyperVGeneration": "V2", "creationData": creation});
        self.make(entry, "OsDisk_1", &properties)
    }

    fn data_disk(&mut self, entry: &mut Value, lun: i64) -> Result {
        let old = self.vm.before().items(DATA_DISKS).iter().find(|old| old["lun"] == lun);
        if let Some(old) = old.filter(|old| old["createOption"] == "Empty" && entry["createOption"] == "Empty") {
            entry.inherit(old, &["name", ID]);
        }
        require(entry.has("createOption"), || Error::missing("dataDisk.createOption"))?;
        entry.fill("caching", "None");
        entry.fill("deleteOption", "Detach");
        entry.set("toBeDetached", false);
        if entry["createOption"] == "Attach" || entry.has(ID) {
            return self.attach(entry);
        }
        self.make(entry, &format!("disk{}", lun + 2), &json!({"creationData": {"createOption": "Empty"}}))
    }

    fn make(&mut self, entry: &mut Value, role: &str, properties: &Value) -> Result {
        let vm = self.vm;
        let is_free =
            |id: &Id| self.azure.store.get(&id.key()).is_none() && self.new.iter().all(|new| new.id.key() != id.key());
        // The name follows from the VM's, so that equal runs leave equal clouds.
        let generated = (0..).map(|attempt| {
            let suffix = Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("{} {role} {attempt}", vm.id.key()).as_bytes());
            vm.id.beside(Kind::Disk, &format!("{:.36}_{role}_{}", vm.id.name, suffix.simple()))
        });
        let given = entry.text("name").map(|name| vm.id.beside(Kind::Disk, name));
        let id = given.or_else(|| { generated }.find(is_free)).expect("the attempts have no end");
        id.check_name()?;
        require(is_free(&id), || {
            let message =
                format!("Disk {} already exists in resource group {}. Only Attach is supported.", id.name, id.group);
            Error::conflict("ConflictingUserInput", message)
        })?;

        let usual = if self.size.has_premium_storage() { "Premium_LRS" } else { "Standard_LRS" };
        entry.fill(DISKS_OWN[1].0, usual);
        let doc = json!({"location": vm.location(), "tags": vm.doc["tags"], "properties": properties});
        let mut draft = Draft { id, doc: without_nulls(doc), old: None };
        for (given, own) in DISKS_OWN {
            draft.doc.set(own, entry.at(given).clone());
        }
        if !disk::is_zone_redundant(&draft.doc) {
            draft.doc.inherit(&vm.doc, &["zones"]);
        }
        if let Some(set) = entry.text("managedDisk.diskEncryptionSet.id") {
            draft.doc.set(
                "properties.encryption",
                json!({"type": "EncryptionAtRestWithCustomerKey", "diskEncryptionSetId": set}),
            );
        }
        disk::complete(self.azure, &mut draft)?;
        self.check_fit(entry, &draft.doc)?;
        entry.set("name", draft.id.name.as_str());
        entry.set(ID, disk::with_upper_group(&draft.id));
        // An ephemeral disk has an id, but is no resource.
        if !entry.has("diffDiskSettings") {
            for (given, _) in DISKS_OWN {
                entry.pluck(given);
            }
            self.new.push(draft);
        }
        Ok(())
    }

    fn attach(&self, entry: &mut Value) -> Result {
        let found = disk::find(self.azure, entry.text(ID).ok_or_else(|| Error::missing(ID))?)?;
        let (name, key) = (found.id.name.as_str(), found.id.key());
        if !disk_ids(self.vm.before()).any(|held| held.to_lowercase() == key) {
            self.check_free(found)?;
        }
        require(!entry.has("name") || alike(&entry["name"], &name.into()), || Error::fixed("disk.name"))?;
        for (given, own) in DISKS_OWN {
            let asked = entry.pluck(given);
            require(asked.is_null() || asked == *found.doc.at(own), || {
                Error::not_allowed(format!(
                    "Changing {given} through the VM is not allowed. Change the disk {}.",
                    found.id
                ))
            })?;
        }
        self.check_fit(entry, &found.doc)?;
        entry.set("name", name);
        entry.set(ID, if found.made_by_compute { disk::with_upper_group(&found.id) } else { found.id.to_string() });
        Ok(())
    }

    fn check_free(&self, found: &Resource) -> Result {
        let (vm, name) = (self.vm, &found.id.name);
        require(found.operation.is_none(), || Error::in_progress(&found.id))?;
        let others = self.azure.store.holders(&found.id, Kind::Vm).filter(|(_, other)| other.id.key() != vm.id.key());
        let others: Vec<_> = others.collect();
        if others.iter().any(|(_, other)| other.detaching.contains(&found.id.key())) {
            return Err(Error::conflict("AttachDiskWhileBeingDetached", format!("The disk {name} is being detached.")));
        }
        let shares = found.doc.number(disk::MAX_SHARES).and_then(|shares| usize::try_from(shares).ok());
        require(others.len() < shares.unwrap_or(1).max(1), || {
            Error::not_allowed(format!("Cannot attach the disk {name}, which is attached to {}.", others[0].0))
        })?;
        let is_near = found.doc["zones"] == vm.doc["zones"] || disk::is_zone_redundant(&found.doc);
        require(is_near && found.location() == vm.location(), || {
            let zone = |doc: &Value| doc.texts("zones").concat();
            let zones = format!("VM zone: '{}'. Disk zone: '{}'", zone(&vm.doc), zone(&found.doc));
            Error::bad("BadRequest", format!("Disk {name} is not in the same location and zone as the VM. {zones}."))
        })
    }

    fn check_fit(&self, entry: &Value, disk: &Value) -> Result {
        let sku = disk.text(disk::SKU).unwrap_or_default();
        require(sku.starts_with("Standard") || self.size.has_premium_storage(), || {
            Error::not_allowed(format!("Storage account type {sku} is not supported for VM size {}.", self.size.name))
        })?;
        require(sku != "UltraSSD_LRS" || self.vm.doc.is(ULTRA_SSD), || {
            Error::parameter(ULTRA_SSD, "an Ultra disk needs it.")
        })?;
        require(!disk::is_tunable(disk) || entry["caching"] == "None", || {
            Error::parameter("caching", format!("{sku} has none."))
        })
    }

    fn image_id(&self) -> String {
        let image = self.vm.doc.at(IMAGE);
        let by_id =
            ["id", "communityGalleryImageId", "sharedGalleryImageId"].iter().find_map(|field| image.text(field));
        by_id.map_or_else(
            || {
                let [publisher, offer, sku] =
                    ["publisher", "offer", "sku"].map(|field| image.text(field).unwrap_or_default());
                format!(
                    "/Subscriptions/{SUBSCRIPTION}/Providers/Microsoft.Compute/Locations/{}/Publishers/{publisher}\
                     /ArtifactTypes/VMImage/Offers/{offer}/Skus/{sku}/Versions/{}",
                    self.vm.location(),
                    view::exact_version(image).unwrap_or_default(),
                )
            },
            Into::into,
        )
    }
}
