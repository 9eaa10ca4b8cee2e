//! `ovf:VirtualHardwareSection`. It changes only the items that it holds.

use std::collections::HashMap;

use super::element::{Element, fixed};
use super::vm::Baseline;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Allocation, ExtraConfig, VmChange};
use crate::vcd::refs::Ref;

/// In the schema's order, which is alphabetical.
const ITEM_FIELDS: [&str; 26] = [
    "rasd:Address",
    "rasd:AddressOnParent",
    "rasd:AllocationUnits",
    "rasd:AutomaticAllocation",
    "rasd:AutomaticDeallocation",
    "rasd:Caption",
    "rasd:ChangeableType",
    "rasd:ConfigurationName",
    "rasd:Connection",
    "rasd:ConsumerVisibility",
    "rasd:Description",
    "rasd:ElementName",
    "rasd:Generation",
    "rasd:HostResource",
    "rasd:InstanceID",
    "rasd:Limit",
    "rasd:MappingBehavior",
    "rasd:OtherResourceType",
    "rasd:Parent",
    "rasd:PoolID",
    "rasd:Reservation",
    "rasd:ResourceSubType",
    "rasd:ResourceType",
    "rasd:VirtualQuantity",
    "rasd:VirtualQuantityUnits",
    "rasd:Weight",
];

/// The children of an `ovf:Item` that are not nil, by local name.
struct Item<'a>(HashMap<&'a str, Element<'a>>);

impl<'a> Item<'a> {
    fn read(item: Element<'a>) -> Result<Self> {
        item.read(&[], |children| {
            let mut fields = Vec::new();
            for name in ITEM_FIELDS {
                let is_required = matches!(name, "rasd:ElementName" | "rasd:InstanceID");
                fields.extend(if is_required { Some(children.required(name)?) } else { children.optional(name) });
            }
            fields.extend(std::iter::from_fn(|| children.one_of(&["vmw:CoresPerSocket", "Link"])));
            fields.retain(|field| field.attribute("xsi:nil") != Some("true"));
            Ok(Self(fields.into_iter().map(|field| (field.name(), field)).collect()))
        })
    }

    fn get(&self, name: &str) -> Result<Element<'a>> {
        self.0.get(name).copied().ok_or_else(|| ApiError::bad_request(format!("A hardware item has no {name}.")))
    }

    fn fixed(&self, name: &str, value: impl std::fmt::Display) -> Result<()> {
        self.0.get(name).map_or(Ok(()), |&field| fixed(field, value))
    }

    fn quantity(&self, allocation: Allocation) -> Result<u32> {
        self.fixed("Reservation", allocation.reservation)?;
        self.fixed("Limit", allocation.signed_limit())?;
        self.fixed("Weight", allocation.weight())?;
        self.get("VirtualQuantity")?.value()
    }
}

pub(crate) fn virtual_hardware(section: Element, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    section.read_section(|children| {
        children.skip(&["ovf:System"]);
        for item in children.many("ovf:Item") {
            hardware_item(&Item::read(item)?, baseline, change)?;
        }
        while let Some(element) = children.one_of(&["Link", "vmw:ExtraConfig"]) {
            if element.is("vmw:ExtraConfig") {
                let (key, value) = (element.required_attribute("vmw:key")?, element.required_attribute("vmw:value")?);
                let required = element.flag_attribute("ovf:required")?.unwrap_or(true);
                change.extra_config.insert(key.to_owned(), ExtraConfig { value: value.to_owned(), required });
            }
        }
        Ok(())
    })
}

fn hardware_item(item: &Item, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    let vm = baseline.vm;
    match item.get("ResourceType")?.value::<u16>()? {
        3 => {
            change.cpus = Some(item.quantity(vm.hardware.cpu_allocation)?);
            change.cores = item.0.get("CoresPerSocket").map(|cores| cores.value()).transpose()?;
        }
        4 => {
            item.fixed("AllocationUnits", "byte * 2^20")?;
            change.memory_mb = Some(item.quantity(vm.hardware.memory_allocation)?);
        }
        10 => {
            let (index, network) = (item.get("AddressOnParent")?.value::<u32>()?, item.get("Connection")?.text()?);
            if !vm.nics.iter().any(|nic| nic.index == index && nic.network == network) {
                return Err(ApiError::not_simulated("changing a NIC through VirtualHardwareSection"));
            }
        }
        17 => disk_item(item, baseline, change)?,
        // Controllers and drives.
        5 | 6 | 14 | 15 | 20 => {}
        other => return Err(ApiError::not_simulated(format_args!("hardware of ResourceType {other}"))),
    }
    Ok(())
}

fn disk_item(item: &Item, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    let (old, host) = (baseline.disk(item.get("InstanceID")?.value()?)?, item.get("HostResource")?);
    let mut disk = old.clone();
    disk.size_mb = host.value_attribute("vcloud:capacity")?.unwrap_or(old.size_mb);
    old.check_resize(disk.size_mb)?;
    if disk.size_mb != old.size_mb && old.slot.bus.is_ide() {
        return Err(ApiError::bad_request(format!("A hardware item cannot resize the IDE disk {}.", old.slot.id())));
    }
    disk.iops = host.value_attribute("vcloud:iops")?.unwrap_or(old.iops);
    if let Some(overrides) = host.flag_attribute("vcloud:storageProfileOverrideVmDefault")? {
        let profile = || {
            let entity = Ref::from_href(host.required_attribute("vcloud:storageProfileHref")?);
            baseline.vdc.storage_profile_at(
                entity.ok_or_else(|| ApiError::bad_request("A storageProfileHref is not an entity."))?,
            )
        };
        disk.storage_profile = overrides.then(profile).transpose()?;
    }
    if old.independent.is_none() {
        let disks = change.disks.get_or_insert_with(|| baseline.vm.hardware.disks.clone());
        disks.retain(|other| other.slot != disk.slot);
        disks.push(disk);
    }
    Ok(())
}
