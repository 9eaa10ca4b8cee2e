//! The one request that changes a VM's hardware, disks, NICs, customization, policies and boot options together.

use super::edits::{Action, Edits};
use super::target::Target;
use super::wish::{InternalDiskWish, Presence, cores_for};
use crate::api::Change;
use crate::xml::{Element, Vcloud};
use crate::{Allocation, Customization, Error, Nics, Result, Subject, Vm};

const HOT: bool = true;
const COLD: bool = false;

pub(super) fn reconfigure(target: &Target, vm: &Vm, sent: bool, edits: &mut Edits) -> Result<()> {
    let wish = &target.wish;
    let description = wish.description.as_ref().unwrap_or(&vm.description);
    let (sizing, placement) = (
        wish.sizing_policy.as_ref().unwrap_or(&vm.sizing_policy),
        wish.placement_policy.as_ref().unwrap_or(&vm.placement_policy),
    );
    let respelt = sent && alike(description, &vm.description);
    // Removing a policy can make the VDC's default one take its place.
    let is_met = |wished: &String, now: &String| wished == now || (sent && wished.is_empty());
    let new_policy =
        edits.note("the policies", !is_met(sizing, &vm.sizing_policy) || !is_met(placement, &vm.placement_policy), HOT);
    // Without its policy, a VM can be reset to the VDC's default one.
    let policy = if new_policy {
        target.compute_policy(sizing, placement)
    } else {
        vm.compute_policy.clone().filter(Element::has_children)
    };
    let request = |sections: Vec<Element>, profile: Option<Element>, boot: Option<Element>| {
        let body = Element::new("Vm").attribute("name", &vm.name).leaf("Description", description).children(sections);
        let body = body.children([profile, policy.clone(), boot].into_iter().flatten());
        Change::post(format!("{}/action/reconfigureVm", vm.id.path())).body("vm", body)
    };

    let nics = wish.nics_over(&vm.nics).filter(|nics| *nics != vm.nics);
    let loses_primary = |nics: &Nics| !vm.nics.all.is_empty() && nics.all.iter().all(|nic| nic.slot != vm.nics.primary);
    let touches_nics = edits.note("the NICs", nics.is_some(), !nics.as_ref().is_some_and(loses_primary));
    let sections =
        [nics.as_ref().map(Nics::to_element), customization(target, vm, sent, edits), spec(target, vm, edits)?];
    let sections: Vec<_> = sections.into_iter().flatten().collect();
    let profile = wish
        .storage_profile
        .as_ref()
        .filter(|name| edits.note("the storage profile", **name != vm.storage_profile, HOT));
    let differs = edits.note("the description", *description != vm.description && !respelt, HOT)
        || new_policy
        || profile.is_some()
        || !sections.is_empty();
    let profile = profile.map(|name| target.storage_profile(name));

    let boot_now = vm.boot_options.unwrap_or_default();
    let boot = boot_now.with(wish.boot);
    let toggles_secure_boot = boot.secure_boot != boot_now.secure_boot;
    let boot_element =
        edits.note("the boot options", boot != boot_now, !toggles_secure_boot).then(|| boot.to_element());

    let main = |boot| {
        let change = request(sections, profile, boot);
        if touches_nics { Action::Serial(change) } else { Action::Task(change) }
    };
    // Secure boot needs EFI at every moment, and the server checks one against the other's old value.
    if toggles_secure_boot && wish.firmware.as_ref().is_some_and(|firmware| *firmware != vm.hardware.firmware) {
        let (main, boot_only) = (main(None), Action::Task(request(Vec::new(), None, boot_element)));
        edits.actions.extend(if boot.secure_boot == Some(true) { [main, boot_only] } else { [boot_only, main] });
    } else if differs || boot_element.is_some() {
        edits.actions.push(main(boot_element));
    }
    Ok(())
}

fn customization(target: &Target, vm: &Vm, sent: bool, edits: &mut Edits) -> Option<Element> {
    let (wish, shown) = (&target.wish.customization, &vm.customization);
    let short = shown.short_of(&if sent { checkable(wish, shown) } else { wish.clone() });
    edits.settings.extend(&short);
    (!short.is_empty()).then(|| shown.with(wish).to_element())
}

/// Whether two texts differ only as a server may respell them.
fn alike(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

/// The part of `wish` that reading it back can prove or disprove.
fn checkable(wish: &Customization, shown: &Customization) -> Customization {
    let respelt = |script: &String| shown.script.as_ref().is_some_and(|shown| alike(script, shown));
    Customization {
        admin_password: wish.admin_password.clone().filter(|_| shown.admin_password.is_some()),
        domain_password: wish.domain_password.clone().filter(|_| shown.domain_password.is_some()),
        script: wish.script.clone().filter(|script| !respelt(script)),
        ..wish.clone()
    }
}

/// The VM's own `VmSpecSection` with the changes made in it, since whatever it leaves out falls back to a default.
fn spec(target: &Target, vm: &Vm, edits: &mut Edits) -> Result<Option<Element>> {
    const ORDER: [&str; 10] = [
        "ovf:Info",
        "OsType",
        "Firmware",
        "NumCpus",
        "NumCoresPerSocket",
        "CpuResourceMhz",
        "MemoryResourceMb",
        "MediaSection",
        "DiskSection",
        "HardwareVersion",
    ];
    let before = |name: &str| &ORDER[..ORDER.iter().position(|known| *known == name).unwrap_or(0)];
    let (wish, now) = (&target.wish, &vm.hardware);
    let noted = edits.settings.len();
    let mut spec = now.spec.clone().unwrap_or_else(|| Element::section("VmSpecSection")).attribute("Modified", true);

    let texts = [
        ("the OS type", "OsType", &wish.os_type, &now.os_type),
        ("the firmware", "Firmware", &wish.firmware, &now.firmware),
        ("the hardware version", "HardwareVersion", &wish.hardware_version, &now.version),
    ];
    for (setting, element, wished, now) in texts {
        wished
            .as_ref()
            .filter(|wished| edits.note(setting, *wished != now, COLD))
            .inspect(|wished| spec.set(element, wished, before(element)));
    }

    let cpus = wish.cpus.or(now.cpus);
    let cores = wish
        .cores_per_socket
        .or(now.cores_per_socket.map(|cores| wish.cpus.map_or(cores, |cpus| cores_for(cpus, cores))));
    let memory = wish.memory_mb.or(now.memory_mb);
    edits.note("the number of CPUs", cpus != now.cpus, vm.cpu_hot_add && cpus > now.cpus);
    edits.note("the cores per socket", cores != now.cores_per_socket, COLD);
    edits.note("the memory", memory != now.memory_mb, vm.memory_hot_add && memory > now.memory_mb);
    cpus.inspect(|cpus| spec.set("NumCpus", cpus, before("NumCpus")));
    cores.inspect(|cores| spec.set("NumCoresPerSocket", cores, before("NumCoresPerSocket")));
    if let Some((resource, memory)) = spec.child_mut("MemoryResourceMb").zip(memory) {
        resource.set("Configured", memory, &[]);
    }

    let allocations: [(_, _, &Allocation, &Allocation); 2] = [
        ("the CPU allocation", "CpuResourceMhz", &wish.cpu_allocation, &now.cpu_allocation),
        ("the memory allocation", "MemoryResourceMb", &wish.memory_allocation, &now.memory_allocation),
    ];
    for (setting, element, wished, now) in allocations {
        if edits.note(setting, now.with(wished) != *now, HOT)
            && let Some(resource) = spec.child_mut(element)
        {
            wished.write_into(resource);
        }
    }
    if let Some(disks) = disk_section(target, vm, edits)? {
        spec.put(disks, before("DiskSection"));
    }
    Ok((edits.settings.len() > noted).then_some(spec))
}

/// `None` if no disk changes, because the server may refuse disks that come back unchanged.
fn disk_section(target: &Target, vm: &Vm, edits: &mut Edits) -> Result<Option<Element>> {
    let mut disks: Vec<_> = vm.hardware.disks.iter().map(|disk| (&disk.slot, disk.element.clone())).collect();
    // Before API 37, IOPS are one plain element.
    let plain_iops = disks.iter_mut().any(|(_, disk)| disk.child_mut("iops").is_some());
    let mut changed = false;
    for wish in &target.wish.disks {
        let refuse = |problem: String| Err(Error::invalid(Subject::Disk, problem));
        let mut element = match (vm.hardware.disks.iter().find(|disk| disk.slot == wish.slot), wish.presence) {
            (None, Presence::Removed) => continue,
            (None, Presence::Existing) => {
                let slots: Vec<_> = vm.hardware.disks.iter().map(|disk| disk.slot.to_string()).collect();
                return refuse(format!(
                    "VM {:?} has no disk at {}; it has {}",
                    vm.name,
                    wish.slot,
                    crate::error::choices(slots.iter().map(String::as_str))
                ));
            }
            (None, Presence::Added) => Some(new_disk(wish)),
            (Some(disk), _) if disk.independent.is_some() => {
                return refuse(format!("the disk at {} is an independent disk", wish.slot));
            }
            (Some(_), Presence::Removed) => None,
            (Some(disk), _) if wish.size_mb < disk.size_mb => {
                return refuse(format!("the disk at {} has {} MB, and a disk cannot shrink", wish.slot, disk.size_mb));
            }
            (Some(disk), _) => {
                let same_profile = wish.storage_profile.as_ref().is_none_or(|name| *name == disk.storage_profile);
                if wish.size_mb == disk.size_mb && same_profile && wish.iops.is_none_or(|iops| iops == disk.iops) {
                    continue;
                }
                Some(disk.element.clone().without("VirtualQuantity"))
            }
        };
        if let Some(element) = &mut element {
            write_disk(element, wish, target, plain_iops);
        }
        changed = edits.note("the disks", true, !wish.slot.is_ide());
        match (disks.iter().position(|(slot, _)| **slot == wish.slot), element) {
            (Some(index), Some(element)) => disks[index].1 = element,
            (Some(index), None) => drop(disks.remove(index)),
            (None, element) => disks.extend(element.map(|element| (&wish.slot, element))),
        }
    }
    Ok(changed.then(|| Element::new("DiskSection").children(disks.into_iter().map(|(_, element)| element))))
}

fn new_disk(wish: &InternalDiskWish) -> Element {
    Element::new("DiskSettings")
        .leaf("SizeMb", wish.size_mb)
        .leaf("UnitNumber", wish.slot.unit)
        .leaf("BusNumber", wish.slot.bus)
        .leaf("AdapterType", wish.slot.adapter_type())
        .leaf("ThinProvisioned", true)
        .leaf("overrideVmDefault", false)
}

fn write_disk(disk: &mut Element, wish: &InternalDiskWish, target: &Target, plain_iops: bool) {
    let preceding = ["AdapterType", "ThinProvisioned", "StorageProfile", "overrideVmDefault"];
    disk.set("SizeMb", wish.size_mb, &["DiskId"]);
    if let Some(name) = &wish.storage_profile {
        disk.put(target.storage_profile(name), &preceding[..2]);
        disk.set("overrideVmDefault", true, &preceding);
    }
    match (wish.iops, disk.child_mut("IopsAllocation")) {
        (None, _) => {}
        (Some(iops), Some(allocation)) => allocation.set("Reservation", iops, &[]),
        (Some(iops), None) if plain_iops => disk.set("iops", iops, &preceding),
        (Some(iops), None) => {
            disk.put(
                Element::new("IopsAllocation").leaf("Reservation", iops).leaf("SharesLevel", "NORMAL"),
                &preceding,
            );
        }
    }
}
