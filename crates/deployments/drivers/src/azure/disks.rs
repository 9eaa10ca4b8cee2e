//! Persistent disks, as managed disks in their VM's zone.

use serde_json::{Value, json};
use vmuster_azure::compute::{DataDisk, attach, data_disk};
use vmuster_azure::{Error, Fields, Kind, ResourceId};

use super::site::Site;
use super::vms::{is_in_doubt, tags};
use super::wishes::DiskWish;
use crate::{DiskRequest, GuestDevice};

pub(super) const DATA_DISKS: &str = "/properties/storageProfile/dataDisks";
pub(super) const SIZE: &str = "/properties/diskSizeGB";
/// Caching belongs to an attachment, so the disk keeps it for each of its VMs.
const CACHING: &str = "vmuster-caching";

/// The SCSI controller of every VM's data disks, which the BOSH Azure CPI names to its agents too. The links under
/// `/dev/disk/azure` are no substitute: only Azure's own agent makes them, and its versions name them differently.
const DATA_CONTROLLER: &str = "f8b3781b-1e82-4818-a1c3-63d806ec15bb";

impl Site {
    pub(super) async fn create_disk(&self, request: &DiskRequest, wish: DiskWish) -> Result<String, Error> {
        let id = self.own_id(Kind::Disk, &request.marks.deployment, &request.token)?;
        let vm = ResourceId::parse(Kind::Vm, request.vm.as_deref().unwrap_or_default())?;
        let vm = self.client.require(&vm).await?;
        let mut disk = json!({
            "location": vm["location"],
            "tags": tags(&request.marks, &request.marks.tags),
            "sku": {"name": wish.sku},
            "properties": {"creationData": {"createOption": "Empty"}, "diskSizeGB": wish.gib},
        });
        disk["tags"][CACHING] = wish.caching.into();
        if !wish.sku.ends_with("_ZRS") {
            disk.set("/zones", vm["zones"].clone());
        }
        self.client.ensure(&id, disk).await?;
        Ok(id.to_string())
    }

    /// At the first free LUN.
    pub(super) async fn attach_disk(&self, vm: &ResourceId, disk: &ResourceId) -> Result<GuestDevice, Error> {
        let caching = self.client.require(disk).await?["tags"][CACHING].as_str().unwrap_or("None").to_owned();
        let id = disk.clone();
        let edit = move |vm: &mut Value| {
            let is_free = |lun: &i64| vm.items(DATA_DISKS).iter().all(|entry| entry["lun"] != *lun);
            let present = data_disk(vm, id.name()).map(|entry| entry.number("/lun"));
            let lun =
                present.or_else(|| (0..64).find(is_free)).ok_or_else(|| Error::invalid("the VM has no free LUN"))?;
            attach(vm, &DataDisk::existing(&id, lun, &caching))
        };
        let holder = self.client.edit(vm, edit).await?;
        let unlisted = || Error::Unexpected(format!("the VM {:?} does not show the disk {:?}", vm.name(), disk.name()));
        let lun = data_disk(&holder, disk.name()).ok_or_else(unlisted)?.number("/lun");
        Ok(GuestDevice::Scsi(format!("/sys/bus/vmbus/devices/{DATA_CONTROLLER}/host*/target*/*:{lun}")))
    }

    pub(super) async fn grow_disk(&self, id: &ResourceId, size_mib: u64) -> Result<(), Error> {
        let disk = self.client.require(id).await?;
        let gib = size_mib.div_ceil(1024).cast_signed().max(disk.number(SIZE));
        if gib != disk.number(SIZE) || is_in_doubt(&disk) {
            self.client.patch(id, json!({"properties": {"diskSizeGB": gib}})).await?;
        }
        Ok(())
    }
}
