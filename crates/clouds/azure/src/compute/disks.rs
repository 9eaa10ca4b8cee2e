//! Making and changing managed disks.

use serde_json::Value;

use super::data_disks::{attachment_id, data_disk, detaching};
use super::disk_change::Growth;
use super::downtime::Locked;
use super::wire::merge;
use super::{Disk, DiskChange, parse};
use crate::{Client, Debt, Error, Fields, Kind, Object, ResourceId, normal_location, same};

const SKUS_VERSION: &str = "2021-07-01";
const ENCRYPTION_SETS_VERSION: &str = "2022-03-02";

impl Client {
    /// As [`create`](Self::create). With an encryption set, the type of encryption is taken from that set.
    pub async fn create_disk(&self, id: &ResourceId, mut disk: Disk) -> Result<Object, Error> {
        let encryption = &mut disk.properties.encryption;
        encryption.r#type = match encryption.disk_encryption_set_id.as_str() {
            "" => "EncryptionAtRestWithPlatformKey".into(),
            set => self.encryption_type(set).await?,
        };
        let write = move |object: &mut Value| {
            merge(object, &disk);
            Ok(())
        };
        self.create(id, write).await
    }

    /// Deallocates its VMs if the change needs that, and restores their power. Without `grow_live`, growth always does.
    pub async fn update_disk(&self, id: &ResourceId, change: &DiskChange, grow_live: bool) -> Result<Object, Error> {
        let outcome = Box::pin(self.change_disk(id, change, grow_live)).await;
        self.end_change(id, outcome).await
    }

    /// One that is gone already counts as deleted.
    pub async fn delete_disk(&self, id: &ResourceId) -> Result<(), Error> {
        self.bring_back(id).await?;
        self.delete(id).await
    }

    async fn change_disk(&self, id: &ResourceId, change: &DiskChange, grow_live: bool) -> Result<Object, Error> {
        let disk: Disk = parse(&*self.require(id).await?)?;
        let Some((change, body)) = self.disk_request(&disk, change).await? else {
            return self.lock(id).await.finish_change().await;
        };
        let growth = change.growth(&disk);
        if growth == Growth::None && !change.0.needs_downtime() {
            return self.patch(id, body).await;
        }
        let mut vms = Vec::new();
        for owner in owners(&disk) {
            vms.extend(self.lock_vm(&owner).await?);
        }
        let may_be_live = growth == Growth::Live && grow_live && !change.0.needs_downtime();
        if growth == Growth::Detached {
            self.take_out(id, &vms).await?;
        } else if !(may_be_live && self.allow_live_growth(&vms).await?) {
            self.take_down(id, &vms).await?;
        }
        self.patch(id, body).await
    }

    /// The part of `change` that `disk` still needs, and the PATCH for it.
    pub(super) async fn disk_request(
        &self,
        disk: &Disk,
        change: &DiskChange,
    ) -> Result<Option<(DiskChange, Value)>, Error> {
        let (change, size) = (change.beyond(disk), disk.properties.disk_size_gb);
        if let Some(smaller) = change.new_size().filter(|wanted| *wanted < size) {
            return Err(Error::invalid(format!("the disk has {size} GB, and cannot shrink to {smaller} GB")));
        }
        let mut body = change.request(disk);
        if let Some(set) = change.new_encryption_set() {
            body.set("/properties/encryption/type", self.encryption_type(set).await?);
        }
        Ok((!change.0.is_empty()).then_some((change, body)))
    }

    /// Takes the VMs down, and the disk out of them.
    async fn take_out(&self, id: &ResourceId, vms: &[Locked]) -> Result<(), Error> {
        let mut entries = Vec::new();
        for locked in vms {
            let Some(mut entry) = data_disk(&*self.require(&locked.id).await?, id.name()).cloned() else { continue };
            if !matches!(entry.text("/caching"), "" | "None") {
                return Err(Error::invalid("a disk can grow past 4095 GB only if it is attached with `caching` None"));
            }
            entry.set("/diskSizeGB", Value::Null);
            entry.set("/createOption", "Attach");
            entries.push((locked, entry));
        }
        self.take_down(id, vms).await?;
        for (locked, entry) in entries {
            self.owe(&attachment_id(&locked.id, id.name()), Debt::Absence, entry).await?;
            locked.held.edit(detaching(id.name())).await?;
        }
        Ok(())
    }

    /// A size allows it if it has ephemeral OS disks, premium storage or second-generation VMs.
    async fn allow_live_growth(&self, vms: &[Locked]) -> Result<bool, Error> {
        let Some(Locked { vm, .. }) = vms.first() else { return Ok(true) };
        let filter = format!("location eq '{}'", normal_location(&vm.location));
        let query = [("api-version", SKUS_VERSION), ("$filter", &filter)];
        let skus = self.catalogue("providers/Microsoft.Compute/skus", &query).await?;
        let size = &vm.properties.hardware_profile.vm_size;
        let is_its_size =
            |sku: &&Value| same(sku.text("/resourceType"), "virtualMachines") && same(sku.text("/name"), size);
        let mut capabilities = skus.iter().filter(is_its_size).flat_map(|sku| sku.items("/capabilities"));
        Ok(capabilities.any(|capability| match capability.text("/name") {
            "EphemeralOSDiskSupported" | "PremiumIO" => same(capability.text("/value"), "True"),
            "HyperVGenerations" => capability.text("/value").contains("V2"),
            _ => false,
        }))
    }

    async fn encryption_type(&self, set: &str) -> Result<String, Error> {
        let set = self.outside(set, ENCRYPTION_SETS_VERSION).await?;
        match set.text("/properties/encryptionType") {
            "" => Ok("EncryptionAtRestWithCustomerKey".into()),
            named => Ok(named.into()),
        }
    }
}

/// The VMs that have the disk, in the order in which to lock them.
fn owners(disk: &Disk) -> Vec<ResourceId> {
    let named = disk.managed_by_extended.iter().chain([&disk.managed_by]);
    let mut owners: Vec<_> = named.filter_map(|id| ResourceId::parse(Kind::Vm, id).ok()).collect();
    owners.sort_by_cached_key(ResourceId::key);
    owners.dedup();
    owners
}
