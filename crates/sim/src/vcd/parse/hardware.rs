//! The two ways to state hardware: `ovf:VirtualHardwareSection` and `VmSpecSection`.

use std::collections::HashMap;

use super::element::{Children, Element, fixed};
use super::vm::Baseline;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{DISK_ID, FIRMWARE, HARDWARE_VERSION, VmChange};
use crate::vcd::version::Api;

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

    fn quantity(&self) -> Result<u32> {
        self.fixed("Reservation", 0)?;
        self.fixed("Limit", -1)?;
        self.fixed("Weight", 0)?;
        self.get("VirtualQuantity")?.value()
    }
}

pub(super) fn virtual_hardware(section: Element, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    section.read_section(|children| {
        children.skip(&["ovf:System"]);
        for item in children.many("ovf:Item") {
            hardware_item(&Item::read(item)?, baseline, change)?;
        }
        children.skip_links();
        children.unmodelled("vmw:ExtraConfig")
    })
}

fn hardware_item(item: &Item, Baseline { vm, .. }: Baseline, change: &mut VmChange) -> Result<()> {
    match item.get("ResourceType")?.value::<u16>()? {
        3 => {
            change.cpus = Some(item.quantity()?);
            change.cores = item.0.get("CoresPerSocket").map(|cores| cores.value()).transpose()?;
        }
        4 => {
            item.fixed("AllocationUnits", "byte * 2^20")?;
            change.memory_mb = Some(item.quantity()?);
        }
        10 => {
            let (index, network) = (item.get("AddressOnParent")?.value::<u32>()?, item.get("Connection")?.text()?);
            if !vm.nics.iter().any(|nic| nic.index == index && nic.network == network) {
                return Err(ApiError::not_simulated("changing a NIC through VirtualHardwareSection"));
            }
        }
        17 => {
            item.fixed("InstanceID", DISK_ID)?;
            let capacity = item.get("HostResource")?.attribute("vcloud:capacity");
            if capacity.is_some_and(|capacity| capacity.parse() != Ok(vm.hardware.disk_mb)) {
                return Err(ApiError::not_simulated("changing the capacity of a disk"));
            }
        }
        // The controllers and drives that every VM has.
        5 | 6 | 14 | 15 => {}
        other => return Err(ApiError::not_simulated(format_args!("hardware of ResourceType {other}"))),
    }
    Ok(())
}

/// The CPUs, cores and memory of a `VmSpecSection`, which count only if it says `Modified`.
pub(super) fn spec(section: Element, baseline: Baseline) -> Result<VmChange> {
    let change = section.read_section(|children| {
        children.fixed("OsType", &baseline.vm.hardware.os_type)?;
        if children.knows(Api::FIRMWARE) {
            children.fixed("Firmware", FIRMWARE)?;
        }
        let (cpus, cores) = (children.value("NumCpus")?, children.value("NumCoresPerSocket")?);
        // Sent without the cores, a CPU count puts them back to their default.
        let cores = cores.or(cpus.and(Some(1)));
        resource(children, "CpuResourceMhz")?;
        let memory_mb = resource(children, "MemoryResourceMb")?;
        children.optional("MediaSection").map(media).transpose()?;
        children.optional("DiskSection").map(|section| disks(section, baseline)).transpose()?;
        fixed(children.required("HardwareVersion")?, HARDWARE_VERSION)?;
        children.skip(&["VmToolsVersion", "ToolsGuestOsId"]);
        children.fixed("VirtualCpuType", "VM64")?;
        children.fixed("TimeSyncWithHost", false)?;
        Ok(VmChange { cpus, cores, memory_mb, ..VmChange::default() })
    })?;
    Ok(if section.flag_attribute("Modified")? == Some(true) { change } else { VmChange::default() })
}

/// The configured amount of a resource.
fn resource(children: &mut Children, name: &'static str) -> Result<Option<u32>> {
    let read = |children: &mut Children| {
        let configured = children.required("Configured")?.value()?;
        children.fixed("Reservation", 0)?;
        children.fixed("Limit", -1)?;
        children.fixed("SharesLevel", "NORMAL")?;
        // Only counts with the level CUSTOM.
        children.value::<u32>("Shares")?;
        Ok(configured)
    };
    children.optional(name).map(|resource| resource.read(&[], read)).transpose()
}

fn media(section: Element) -> Result<()> {
    let drive = |children: &mut Children| {
        children.skip(&["DeviceId"]);
        children.unmodelled("MediaImage")?;
        children.skip(&["MediaType", "MediaState"]);
        children.required("UnitNumber")?;
        children.required("BusNumber")?;
        children.skip(&["AdapterType"]);
        Ok(())
    };
    section.read(&[], |children| {
        children.many("MediaSettings").into_iter().try_for_each(|settings| settings.read(&[], drive))
    })
}

fn disks(section: Element, baseline: Baseline) -> Result<()> {
    let [disk] = section.read(&[], |children| Ok(children.many("DiskSettings")))?[..] else {
        return Err(ApiError::not_simulated("adding or removing a disk in DiskSection"));
    };
    disk.read(&[], |children| {
        children.fixed("DiskId", DISK_ID)?;
        fixed(children.required("SizeMb")?, baseline.vm.hardware.disk_mb)?;
        fixed(children.required("UnitNumber")?, 0)?;
        fixed(children.required("BusNumber")?, 0)?;
        fixed(children.required("AdapterType")?, 5)?;
        fixed(children.required("ThinProvisioned")?, true)?;
        children.unmodelled("Disk")?;
        baseline.storage_profile(children)?;
        children.fixed("overrideVmDefault", false)?;
        children.unmodelled("IopsAllocation")
    })
}
