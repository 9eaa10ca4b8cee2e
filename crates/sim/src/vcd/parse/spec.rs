//! `VmSpecSection`.

use super::disks::disk_section;
use super::element::{Children, Element};
use super::vm::Baseline;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Allocation, Firmware, HARDWARE_VERSIONS, Shares, VmChange};
use crate::vcd::version::Api;

/// Lays what the section says over `change`.
pub(super) fn spec(section: Element, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    section.read_section(|children| {
        if let Some(os_type) = children.text("OsType")? {
            change.os_type = Some(baseline.os_type(&os_type)?);
        }
        if children.knows(Api::FIRMWARE) {
            let choices = Firmware::ALL.map(|firmware| (firmware.word(), firmware));
            change.firmware = children.optional("Firmware").map(|firmware| firmware.choice(&choices)).transpose()?;
        }
        let (cpus, cores) = (children.value("NumCpus")?, children.value("NumCoresPerSocket")?);
        change.cpus = cpus.or(change.cpus);
        // Sent without the cores, a CPU count puts them back to their default.
        change.cores = cores.or(cpus.and(Some(1))).or(change.cores);
        change.cpu_allocation = resource(children, "CpuResourceMhz")?.map(|(_, allocation)| allocation);
        if let Some((memory_mb, allocation)) = resource(children, "MemoryResourceMb")? {
            (change.memory_mb, change.memory_allocation) = (Some(memory_mb), Some(allocation));
        }
        if let Some(section) = children.optional("MediaSection") {
            drives(section, baseline, change)?;
        }
        if let Some(section) = children.optional("DiskSection") {
            change.disks = Some(disk_section(section, baseline)?);
        }
        change.version = Some(hardware_version(children.required("HardwareVersion")?, baseline)?);
        children.skip(&["VmToolsVersion", "ToolsGuestOsId"]);
        // It follows from the operating system.
        children.optional("VirtualCpuType").map(|kind| kind.choice(&[("VM32", ()), ("VM64", ())])).transpose()?;
        children.fixed("TimeSyncWithHost", false)
    })
}

fn hardware_version(element: Element, Baseline { vm, .. }: Baseline) -> Result<u32> {
    let name = element.text()?;
    let version = HARDWARE_VERSIONS.into_iter().find(|number| name == format!("vmx-{number}"));
    let version =
        version.ok_or_else(|| ApiError::bad_request(format!("The VDC has no HardwareVersion \"{name}\".")))?;
    // A VM that is being made from nothing has no name yet, and no version to fall below.
    if version < vm.hardware.version && !vm.name.is_empty() {
        let old = vm.hardware.version;
        return Err(ApiError::bad_request(format!("The HardwareVersion cannot go down from vmx-{old} to {name}.")));
    }
    Ok(version)
}

/// The configured amount of a resource, and its allocation.
fn resource(children: &mut Children, name: &'static str) -> Result<Option<(u32, Allocation)>> {
    const LEVELS: [(&str, Option<Shares>); 4] =
        [("LOW", Some(Shares::Low)), ("NORMAL", Some(Shares::Normal)), ("HIGH", Some(Shares::High)), ("CUSTOM", None)];
    let read = |children: &mut Children| {
        let configured = children.required("Configured")?.value()?;
        let reservation = children.value("Reservation")?.unwrap_or(0);
        let limit = match children.optional("Limit") {
            Some(limit) if limit.value::<i64>()? != -1 => Some(limit.value()?),
            _ => None,
        };
        let level = children.optional("SharesLevel").map_or(Ok(Some(Shares::Normal)), |level| level.choice(&LEVELS))?;
        let shares = level.or(children.value("Shares")?.map(Shares::Custom));
        let shares =
            shares.ok_or_else(|| ApiError::bad_request(format!("The CUSTOM level in {name} needs Shares.")))?;
        Ok((configured, Allocation { reservation, limit, shares }))
    };
    children.optional(name).map(|resource| resource.read(&[], read)).transpose()
}

fn drives(section: Element, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    let drive = |children: &mut Children| {
        children.skip(&["DeviceId"]);
        let image = children.optional("MediaImage").map(|image| baseline.medium(image)).transpose()?;
        children.skip(&["MediaType", "MediaState"]);
        children.required("UnitNumber")?;
        children.required("BusNumber")?;
        children.skip(&["AdapterType"]);
        Ok(image)
    };
    match section.read(&[], |children| Ok(children.many("MediaSettings")))?[..] {
        [] => {}
        [settings] => change.media = Some(settings.read(&[], drive)?),
        _ => return Err(ApiError::not_simulated("more than one drive in MediaSection")),
    }
    Ok(())
}
