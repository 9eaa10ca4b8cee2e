//! Persistent disks, as independent disks on a paravirtual SCSI controller.

use std::ops::RangeInclusive;

use vmuster_vcd::{Client, DiskId, DiskWish, Error, VappName, Vm};

use super::wishes::disk_profile;
use super::{VcdDriver, disk_id, gone, vm_id};
use crate::properties::{Of, Reader};
use crate::remote::tame;
use crate::{DiskRequest, DriverError, Found, GuestDevice};

/// A guest finds a disk by its unit alone. These are beyond those of IDE and of the usual system disks.
const UNITS: RangeInclusive<i64> = 8..=15;
const SCSI_BUSES: RangeInclusive<i64> = 0..=3;

fn name(deployment: &str, token: &str) -> String {
    format!("{}-{token}", tame(deployment, 48))
}

/// The zone's VDC.
fn place(client: &Client, request: &DiskRequest) -> Result<VappName, Error> {
    let vdc = request.zone.as_ref().and_then(|zone| zone.cloud_properties.get("vdc")?.as_str());
    client.vapp_name(None, vdc, "")
}

/// A bus that is paravirtual or unused, and a unit that no disk has on any bus.
fn free_slot(vm: &Vm) -> Option<(i64, i64)> {
    let slots = || vm.hardware.disks.iter().map(|disk| &disk.slot);
    let is_other = |bus| slots().any(|slot| slot.bus == bus && matches!(slot.bus_type.as_str(), "parallel" | "sas"));
    let shared = slots().find(|slot| slot.bus_type == "paravirtual").map(|slot| slot.bus);
    let bus = shared.or_else(|| SCSI_BUSES.into_iter().find(|&bus| !is_other(bus)));
    bus.zip(UNITS.into_iter().find(|&unit| slots().all(|slot| slot.unit != unit)))
}

pub(super) async fn check(client: &Client, reader: &mut Reader<'_>, requests: &[DiskRequest]) -> Result<(), Error> {
    reader.refuse_excess_disks(requests, |_| Some(UNITS.count()));
    let mut asked = Vec::new();
    for (disk, request) in requests.iter().enumerate() {
        let sought = disk_profile(reader, disk, request).zip(place(client, request).ok());
        if let Some(sought) = sought.filter(|sought| !asked.contains(sought)) {
            match client.storage_profile(&sought.1, &sought.0).await {
                Err(Error::Invalid { problem, .. }) => reader.refuse(Of::Disk(disk).key("storage_profile"), problem),
                outcome => drop(outcome?),
            }
            asked.push(sought);
        }
    }
    Ok(())
}

impl VcdDriver {
    pub(super) async fn make_disk(&self, request: &DiskRequest) -> Result<String, DriverError> {
        let client = self.client().await?;
        let mut reader = self.remote.reader();
        let profile = disk_profile(&mut reader, 0, request);
        let marks = &request.marks;
        let wish = DiskWish {
            description: format!("{}/{} of {}", marks.group, marks.id, marks.deployment),
            size_mb: request.size_mib.cast_signed(),
            storage_profile: reader.accept(profile)?,
            bus_type: Some("6".into()),
            bus_sub_type: Some("VirtualSCSI".into()),
            sharing_type: None,
        };
        let place = match &request.vm {
            Some(vm) => client.locate_vm(vm_id(vm)?).await?.ok_or_else(|| gone(vm))?,
            None => place(client, request)?,
        };
        let place = VappName { name: name(&marks.deployment, &request.token), ..place };
        let made = Box::pin(client.create_disk(&place, &wish)).await;
        let disk = made.map_err(|failure| DriverError::Uncertain(failure.error.to_string()))?;
        client.acknowledge_disk(disk.id).await;
        Ok(disk.id.to_string())
    }

    pub(super) async fn disk_of_token(&self, deployment: &str, token: &str) -> Result<Found<String>, DriverError> {
        let client = self.client().await?;
        let Some((place, id)) = client.disks_named(&name(deployment, token)).await?.pop() else {
            return Ok(Found::Nothing);
        };
        Ok(match client.disk_is_sound(&place, id).await? {
            Some(true) => Found::Whole(id.to_string()),
            Some(false) => Found::Partial(id.to_string()),
            None => Found::Nothing,
        })
    }

    /// `None` if it is certainly gone.
    pub(super) async fn locate_disk(&self, cid: &str) -> Result<Option<(VappName, DiskId)>, DriverError> {
        let id = disk_id(cid)?;
        let place = self.client().await?.locate_disk(id).await?;
        Ok(self.confirmed(cid, place).await?.map(|place| (place, id)))
    }

    pub(super) async fn plug(&self, vm: &str, disk: &str) -> Result<GuestDevice, DriverError> {
        let client = self.client().await?;
        let (place, id) = self.locate_disk(disk).await?.ok_or_else(|| gone(disk))?;
        let unit_in = |vm: &Vm| {
            let mut disks = vm.hardware.disks.iter();
            disks.find(|disk| disk.independent.as_ref().is_some_and(|(_, its)| *its == id)).map(|disk| disk.slot.unit)
        };
        let mut holder = client.vm_alone(vm_id(vm)?).await?.ok_or_else(|| gone(vm))?;
        if unit_in(&holder).is_none() {
            let full = || DriverError::Failed(format!("VM {:?} has no free place for a disk", holder.name));
            let (bus, unit) = free_slot(&holder).ok_or_else(full)?;
            Box::pin(client.plug_disk(&place, id, holder.id, bus, unit)).await.map_err(super::unsure)?;
            holder = client.vm_alone(holder.id).await.map_err(super::unsure)?.ok_or_else(|| gone(vm))?;
        }
        let unlisted = || DriverError::Uncertain(format!("VM {:?} does not show where it holds {disk}", holder.name));
        // To Linux the unit is the SCSI target, as BOSH's agent has it on vSphere. Controllers come in no fixed order.
        let unit = unit_in(&holder).ok_or_else(unlisted)?;
        Ok(GuestDevice::Scsi(format!("/sys/bus/scsi/devices/*:0:{unit}:0")))
    }

    pub(super) async fn grow(&self, cid: &str, size_mb: i64) -> Result<(), DriverError> {
        let client = self.client().await?;
        let (place, id) = self.locate_disk(cid).await?.ok_or_else(|| gone(cid))?;
        let disk = client.find_disk(&place, id).await?.ok_or_else(|| gone(cid))?;
        if disk.size_mb < size_mb {
            let wish = DiskWish { description: disk.description, size_mb, ..DiskWish::default() };
            Box::pin(client.update_disk(&place, id, &wish)).await.map_err(|failure| super::unsure(failure.error))?;
        }
        Ok(())
    }
}
