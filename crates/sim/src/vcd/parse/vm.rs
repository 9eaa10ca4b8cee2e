//! A `Vm` body and the sections inside it.

use super::element::{Children, Element};
use super::hardware::{spec, virtual_hardware};
use super::nics::nics;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Customization, FIELDS, FieldKind, HotAdd, Site, Vdc, Vm, VmChange};
use crate::vcd::refs::{Kind, trailing_id};
use crate::vcd::version::Api;

const SECTIONS: [&str; 8] = [
    "ovf:VirtualHardwareSection",
    "ovf:OperatingSystemSection",
    "ovf:ProductSection",
    "VmSpecSection",
    "NetworkConnectionSection",
    "GuestCustomizationSection",
    "RuntimeInfoSection",
    "SnapshotSection",
];

/// What a request's settings are compared with: the VM that it changes, or copies.
#[derive(Clone, Copy)]
pub(crate) struct Baseline<'a> {
    pub site: &'a Site,
    pub vdc: &'a Vdc,
    pub vm: &'a Vm,
}

impl Baseline<'_> {
    pub(super) fn storage_profile(self, children: &mut Children) -> Result<()> {
        match children.optional("StorageProfile").map(Element::reference).transpose()? {
            Some(profile) if profile != Kind::StorageProfile.of(self.vdc.storage_profile) => {
                Err(ApiError::bad_request(format!(
                    "The StorageProfile {} is not in VDC \"{}\".",
                    profile.id, self.vdc.name
                )))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn compute_policy(self, children: &mut Children) -> Result<()> {
        let sizing = |policy: Option<Element>| match policy {
            Some(policy) if trailing_id(policy.required_attribute("href")?) != Some(self.site.org.sizing_policy) => {
                Err(ApiError::not_simulated(format_args!("a {} other than the default", policy.name())))
            }
            _ => Ok(()),
        };
        if children.knows(Api::VDC_COMPUTE_POLICY) {
            sizing(children.optional("VdcComputePolicy"))?;
        }
        if children.knows(Api::COMPUTE_POLICY)
            && let Some(policy) = children.optional("ComputePolicy")
        {
            policy.read(&["href", "type"], |children| {
                children.skip_links();
                children.unmodelled("VmPlacementPolicy")?;
                children.fixed("VmPlacementPolicyFinal", false)?;
                sizing(children.optional("VmSizingPolicy"))?;
                children.fixed("VmSizingPolicyFinal", false)
            })?;
        }
        Ok(())
    }
}

/// The body of `reconfigureVm`, or a `ReconfigureItem`.
pub(crate) fn vm(body: Element, baseline: Baseline) -> Result<VmChange> {
    const ATTRIBUTES: [&str; 9] = [
        "href",
        "type",
        "id",
        "operationKey",
        "name",
        "status",
        "deployed",
        "needsCustomization",
        "nestedHypervisorEnabled",
    ];
    body.read(&ATTRIBUTES, |children| {
        let name = entity_name(body.required_attribute("name")?)?;
        if body.flag_attribute("nestedHypervisorEnabled")? == Some(true) {
            return Err(ApiError::not_simulated("nestedHypervisorEnabled"));
        }
        children.skip_links();
        // It is no section, so leaving it out clears it.
        let description = children.text("Description")?.unwrap_or_default();
        children.skip(&["Tasks", "Files", "VAppParent"]);
        let change = sections(children, baseline, true)?;
        children.skip(&["DateCreated", "VAppScopedLocalId"]);
        let hot_add = children.optional("VmCapabilities").map(capabilities).transpose()?;
        baseline.storage_profile(children)?;
        baseline.compute_policy(children)?;
        children.optional("BootOptions").map(boot_options).transpose()?;
        children.unmodelled("Media")?;
        Ok(VmChange { name: Some(name), description: Some(description), hot_add, ..change })
    })
}

pub(super) fn entity_name(name: &str) -> Result<String> {
    if (1..=128).contains(&name.chars().count()) {
        return Ok(name.to_owned());
    }
    Err(ApiError::bad_request(format!("The name \"{name}\" must have from 1 to 128 characters.")))
}

/// A VM's sections, which come in any order.
pub(super) fn sections(children: &mut Children, baseline: Baseline, spec_counts: bool) -> Result<VmChange> {
    let (mut change, mut from_spec) = (VmChange::default(), VmChange::default());
    while let Some(section) = children.one_of(&SECTIONS) {
        match section.name() {
            "VirtualHardwareSection" => virtual_hardware(section, baseline, &mut change)?,
            "OperatingSystemSection" => operating_system(section, baseline.vm)?,
            "VmSpecSection" => from_spec = spec(section, baseline)?,
            "NetworkConnectionSection" => change.nics = Some(nics(section)?),
            "GuestCustomizationSection" => change.customization = Some(customization(section, baseline.vm)?),
            "RuntimeInfoSection" | "SnapshotSection" => {}
            _ => return Err(ApiError::not_simulated(section.place())),
        }
    }
    if spec_counts {
        change.cpus = from_spec.cpus.or(change.cpus);
        change.cores = from_spec.cores.or(change.cores);
        change.memory_mb = from_spec.memory_mb.or(change.memory_mb);
    }
    Ok(change)
}

fn operating_system(section: Element, vm: &Vm) -> Result<()> {
    if section.attribute("vmw:osType").is_some_and(|os_type| os_type != vm.hardware.os_type) {
        return Err(ApiError::not_simulated("changing the osType in OperatingSystemSection"));
    }
    section.read_section(|children| {
        children.skip(&["ovf:Description"]);
        children.skip_links();
        Ok(())
    })
}

/// What the section leaves out falls back to its default; only the computer name stays.
pub(crate) fn customization(section: Element, vm: &Vm) -> Result<Customization> {
    section.read_section(|children| {
        let mut settings = Customization::default();
        settings.set("computer_name", vm.customization.computer_name());
        for (name, key, kind) in FIELDS {
            let Some(field) = children.optional(name) else { continue };
            match kind {
                FieldKind::Flag => settings.set(key, field.flag()?),
                FieldKind::Count => settings.set(key, field.value::<u32>()?),
                FieldKind::Text | FieldKind::Password => settings.set(key, field.text()?),
                FieldKind::VmId => {}
            }
        }
        children.skip_links();
        Ok(settings)
    })
}

pub(crate) fn capabilities(section: Element) -> Result<HotAdd> {
    section.read(&["href", "type"], |children| {
        children.skip_links();
        let memory = children.flag("MemoryHotAddEnabled")?.unwrap_or(false);
        Ok(HotAdd { memory, cpu: children.flag("CpuHotAddEnabled")?.unwrap_or(false) })
    })
}

fn boot_options(options: Element) -> Result<()> {
    options.read(&["href", "type"], |children| {
        children.skip_links();
        children.fixed("BootDelay", 0)?;
        children.fixed("EnterBIOSSetup", false)?;
        if children.knows(Api::FIRMWARE) {
            children.fixed("BootRetryEnabled", false)?;
            children.fixed("BootRetryDelay", 0)?;
            children.fixed("EfiSecureBootEnabled", false)?;
            children.fixed("NetworkBootProtocol", "IPv4")?;
        }
        Ok(())
    })
}
