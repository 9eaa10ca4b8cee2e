//! A VM's `DiskSection`, and the bodies for independent disks.

use uuid::Uuid;

use super::element::{Children, Element};
use super::vm::{Baseline, entity_name};
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{BUSES, Bus, Disk, IndependentDisk, Metadata, Slot, StorageProfile, Vdc};
use crate::vcd::refs::Kind;
use crate::vcd::version::Api;

/// All the disks that the VM is to have. One without a `DiskId` is new.
pub(super) fn disk_section(section: Element, baseline: Baseline) -> Result<Vec<Disk>> {
    let settings = section.read(&[], |children| Ok(children.many("DiskSettings")))?;
    let disks = settings.into_iter().map(|element| element.read(&[], |children| disk_settings(children, baseline)));
    let disks = disks.collect::<Result<Vec<_>>>()?;
    Disk::check_all(&disks)?;
    let is_kept = |id| disks.iter().any(|disk| disk.independent_id() == Some(id));
    if let Some(id) = baseline.vm.hardware.independent_disks().find(|&id| !is_kept(id)) {
        return Err(ApiError::bad_request(format!("The DiskSection leaves out the independent disk {id}; detach it.")));
    }
    Ok(disks)
}

fn disk_settings(children: &mut Children, baseline: Baseline) -> Result<Disk> {
    let old = children.value("DiskId")?.map(|id| baseline.disk(id)).transpose()?;
    let size_mb = children.required("SizeMb")?.value()?;
    let (unit, number) = (children.required("UnitNumber")?.value()?, children.required("BusNumber")?.value()?);
    let adapter: u32 = children.required("AdapterType")?.value()?;
    let bus = BUSES.into_iter().find(|bus| bus.adapter == adapter);
    let bus = bus.ok_or_else(|| ApiError::bad_request(format!("There is no disk AdapterType {adapter}.")))?;
    let slot = Slot { bus, number, unit };
    let thin = children.required("ThinProvisioned")?.flag()?;
    let independent = children.optional("Disk").map(|disk| disk.reference_to(Kind::Disk)).transpose()?;
    let profile = storage_profile(children, baseline.vdc)?;
    let overrides = children.flag("overrideVmDefault")?.unwrap_or(false);
    let iops = iops(children)?;
    children.skip(&["VirtualQuantityUnit", "VirtualQuantity"]);

    if independent != old.and_then(Disk::independent_id) {
        return Err(ApiError::not_simulated("attaching or detaching an independent disk in DiskSection"));
    }
    let wanted = Disk { thin, iops, storage_profile: profile.filter(|_| overrides), ..Disk::new(slot, size_mb) };
    let Some(old) = old else { return Ok(wanted) };
    if old.slot != slot {
        return Err(ApiError::not_simulated(format_args!("moving disk {} to {slot}", old.slot.id())));
    }
    old.check_resize(size_mb)?;
    Ok(if independent.is_some() { old.clone() } else { Disk { linked: old.linked, ..wanted } })
}

fn iops(children: &mut Children) -> Result<u32> {
    if !children.knows(Api::IOPS_ALLOCATION) {
        return Ok(children.value("iops")?.unwrap_or(0));
    }
    let read = |children: &mut Children| {
        let reservation = children.value("Reservation")?;
        children.skip(&["Limit", "SharesLevel", "Shares"]);
        Ok(reservation.unwrap_or(0))
    };
    children.optional("IopsAllocation").map_or(Ok(0), |allocation| allocation.read(&[], read))
}

pub(super) fn storage_profile(children: &mut Children, vdc: &Vdc) -> Result<Option<StorageProfile>> {
    children.optional("StorageProfile").map(|profile| vdc.storage_profile_at(profile.reference()?)).transpose()
}

/// `DiskCreateParams`.
pub(crate) fn new_disk(params: Element, id: Uuid, vdc: &Vdc) -> Result<IndependentDisk> {
    let blank = IndependentDisk {
        id,
        name: String::new(),
        description: String::new(),
        vdc: vdc.clone(),
        size_mb: 0,
        iops: 0,
        bus: Bus::PARALLEL,
        storage_profile: StorageProfile::DEFAULT,
        sharing: IndependentDisk::SHARING[0],
        metadata: Metadata::default(),
        ready: false,
    };
    params.read(&[], |children| {
        let disk = disk(children.required("Disk")?, &blank)?;
        children.unmodelled("Locality")?;
        Ok(disk)
    })
}

pub(crate) fn changed_disk(body: Element, old: &IndependentDisk) -> Result<IndependentDisk> {
    let new = disk(body, old)?;
    if new.size_mb < old.size_mb || new.bus != old.bus || new.sharing != old.sharing {
        let name = &old.name;
        return Err(ApiError::bad_request(format!("The disk \"{name}\" cannot shrink, or change its bus or sharing.")));
    }
    Ok(new)
}

fn disk(element: Element, old: &IndependentDisk) -> Result<IndependentDisk> {
    let (size, per_mb) = if element.knows(Api::DISK_SIZE_IN_MB) { ("sizeMb", 1) } else { ("size", 1 << 20) };
    let attributes = [
        "href",
        "type",
        "id",
        "operationKey",
        "name",
        "status",
        size,
        "iops",
        "busType",
        "busSubType",
        "encrypted",
        "shareable",
        "sharingType",
        "uuid",
    ];
    element.read(&attributes, |children| {
        let size_mb = element.value_attribute::<u64>(size)?.map_or(old.size_mb.into(), |size| size.div_ceil(per_mb));
        let size_mb = u32::try_from(size_mb).ok().filter(|&size_mb| size_mb > 0);
        let sharing = element.attribute_choice("sharingType", &IndependentDisk::SHARING.map(|word| (word, word)))?;
        children.skip_links();
        let description = children.text("Description")?.unwrap_or_default();
        children.skip(&["Tasks", "Files"]);
        let storage_profile = storage_profile(children, &old.vdc)?.unwrap_or(old.storage_profile);
        children.skip(&["Owner"]);
        Ok(IndependentDisk {
            name: entity_name(element.required_attribute("name")?)?,
            description,
            size_mb: size_mb
                .ok_or_else(|| ApiError::bad_request(format!("The {size} of the Disk is out of range.")))?,
            iops: element.value_attribute("iops")?.unwrap_or(old.iops),
            bus: bus(element)?.unwrap_or(old.bus),
            storage_profile,
            sharing: sharing.unwrap_or(old.sharing),
            ..old.clone()
        })
    })
}

fn bus(disk: Element) -> Result<Option<Bus>> {
    let (kind, sub_kind) = (disk.value_attribute::<u32>("busType")?, disk.attribute("busSubType"));
    if kind.is_none() && sub_kind.is_none() {
        return Ok(None);
    }
    let fits = |bus: &Bus| {
        kind.is_none_or(|kind| kind == bus.kind) && sub_kind.is_none_or(|name| name.eq_ignore_ascii_case(bus.sub_kind))
    };
    let bus = BUSES.into_iter().find(fits);
    bus.map(Some).ok_or_else(|| ApiError::bad_request("The busType and busSubType of the Disk name no controller."))
}

/// `DiskAttachOrDetachParams`: the disk, and the bus and unit numbers that are asked for.
pub(crate) fn attachment(params: Element) -> Result<(Uuid, Option<u32>, Option<u32>)> {
    params.read(&[], |children| {
        let disk = children.required("Disk")?.reference_to(Kind::Disk)?;
        Ok((disk, children.value("BusNumber")?, children.value("UnitNumber")?))
    })
}
