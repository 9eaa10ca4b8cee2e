//! The difference between a VM and a wish, as the fewest requests.

use super::wish::{NewVm, VmWish, cores_for};
use crate::api::Change;
use crate::model::TemplateVm;
use crate::xml::Element;
use crate::{Customization, Hardware, Nics, Vm};

/// Settings that cannot share a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EditKind {
    Reconfigure,
    HotAdd,
    NestedVirtualization,
}

#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub(super) kind: EditKind,
    pub(super) change: Change,
    /// The settings that differ, by the names that errors use.
    pub(super) settings: Vec<&'static str>,
    /// Those of them that need the VM to be off.
    pub(super) cold: Vec<&'static str>,
    /// NIC changes run one at a time across a vApp.
    pub(super) touches_nics: bool,
}

/// The requests that would make `vm` meet `wish`.
///
/// Once a request has been `sent`, what a server may hide or respell is taken on trust, or it would be sent for ever.
pub(super) fn edits(wish: &VmWish, vm: &Vm, sent: &[EditKind]) -> Vec<Edit> {
    let reconfigure = reconfigure(wish, vm, sent.contains(&EditKind::Reconfigure));
    [reconfigure, hot_add(wish, vm), nested_virtualization(wish, vm)].into_iter().flatten().collect()
}

fn reconfigure(wish: &VmWish, vm: &Vm, sent: bool) -> Option<Edit> {
    let (mut settings, mut cold) = (Vec::new(), Vec::new());
    let mut note = |name, differs: bool, is_hot: bool| {
        settings.extend(differs.then_some(name));
        cold.extend((differs && !is_hot).then_some(name));
        differs
    };
    let now = &vm.hardware;
    let cpus = wish.cpus.or(now.cpus);
    let cores = wish
        .cores_per_socket
        .or(now.cores_per_socket.map(|cores| wish.cpus.map_or(cores, |cpus| cores_for(cpus, cores))));
    let memory = wish.memory_mb.or(now.memory_mb);
    let resized = note("the number of CPUs", cpus != now.cpus, vm.cpu_hot_add && cpus > now.cpus)
        | note("the cores per socket", cores != now.cores_per_socket, false)
        | note("the memory", memory != now.memory_mb, vm.memory_hot_add && memory > now.memory_mb);

    let description = wish.description.as_ref().unwrap_or(&vm.description);
    note("the description", *description != vm.description && !(sent && alike(description, &vm.description)), true);

    let nics = wish.nics_over(&vm.nics).filter(|nics| *nics != vm.nics);
    let loses_primary = |nics: &Nics| !vm.nics.all.is_empty() && nics.all.iter().all(|nic| nic.slot != vm.nics.primary);
    let touches_nics = note("the NICs", nics.is_some(), !nics.as_ref().is_some_and(loses_primary));

    let customization =
        if sent { checkable(&wish.customization, &vm.customization) } else { wish.customization.clone() };
    let short = vm.customization.short_of(&customization);
    let customization = (!short.is_empty()).then(|| vm.customization.with(&wish.customization).to_element());
    settings.extend(short);

    let spec = resized.then(|| {
        // CPUs and cores must travel together, and whatever the section leaves out falls back to a default.
        let mut spec =
            now.spec.clone().unwrap_or_else(|| Element::section("VmSpecSection")).attribute("Modified", true);
        let preceding = ["ovf:Info", "OsType", "Firmware", "NumCpus"];
        cpus.inspect(|cpus| spec.set("NumCpus", cpus, &preceding));
        cores.inspect(|cores| spec.set("NumCoresPerSocket", cores, &preceding));
        if let Some((resource, memory)) = spec.child_mut("MemoryResourceMb").zip(memory) {
            resource.set("Configured", memory, &[]);
        }
        spec
    });
    // Without its policy, a VM can be reset to the VDC's default one.
    let policy = vm.compute_policy.clone().filter(Element::has_children);
    let sections = [nics.as_ref().map(Nics::to_element), customization, spec, policy];
    let body = Element::new("Vm")
        .attribute("name", &vm.name)
        .leaf("Description", description)
        .children(sections.into_iter().flatten());
    let change = Change::post(format!("{}/action/reconfigureVm", vm.id.path())).body("vm", body);
    (!settings.is_empty()).then_some(Edit { kind: EditKind::Reconfigure, change, settings, cold, touches_nics })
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

fn cold_edit(kind: EditKind, setting: &'static str, change: Change) -> Edit {
    Edit { kind, change, settings: vec![setting], cold: vec![setting], touches_nics: false }
}

fn hot_add(wish: &VmWish, vm: &Vm) -> Option<Edit> {
    let (memory, cpu) = (wish.memory_hot_add.unwrap_or(vm.memory_hot_add), wish.cpu_hot_add.unwrap_or(vm.cpu_hot_add));
    ((memory, cpu) != (vm.memory_hot_add, vm.cpu_hot_add)).then(|| {
        let body = Element::new("VmCapabilities").leaf("MemoryHotAddEnabled", memory).leaf("CpuHotAddEnabled", cpu);
        let change = Change::put(format!("{}/vmCapabilities", vm.id.path())).body("vmCapabilitiesSection", body);
        cold_edit(EditKind::HotAdd, "hot add", change)
    })
}

fn nested_virtualization(wish: &VmWish, vm: &Vm) -> Option<Edit> {
    let enable = wish.nested_virtualization.filter(|enable| *enable != vm.nested_virtualization)?;
    let change =
        Change::post(format!("{}/action/{}NestedHypervisor", vm.id.path(), if enable { "enable" } else { "disable" }));
    Some(cold_edit(EditKind::NestedVirtualization, "nested virtualization", change))
}

/// The item that copies `source` with all of the wish that a creating request can carry.
pub(super) fn sourced_item(new: &NewVm, source: &TemplateVm, nonce: &str) -> Element {
    let wish = &new.wish;
    let hardware = Hardware::inline_section(wish.cpus, wish.cores_per_socket, wish.memory_mb);
    let nics = wish.nics_over(&Nics::default()).map(|nics| nics.to_element());
    let customizes = !source.customization.short_of(&wish.customization).is_empty();
    let customization = customizes.then(|| source.customization.with(&wish.customization).to_element());
    let sections = Element::new("InstantiationParams").children([hardware, nics, customization].into_iter().flatten());
    Element::new("SourcedItem")
        .child(Element::new("Source").attribute("href", &source.href).attribute("name", &new.name))
        .child(
            Element::new("VmGeneralParams")
                .leaf("Name", &new.name)
                .optional_leaf("Description", wish.description.as_ref()),
        )
        .leaf("VAppScopedLocalId", nonce)
        .children(Some(sections).filter(Element::has_children))
}
