//! A `Vm` body and the sections inside it.

use uuid::Uuid;

use super::disks::storage_profile;
use super::element::{Children, Element};
use super::hardware::virtual_hardware;
use super::metadata::product_section;
use super::nics::nics;
use super::spec::spec;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{
    BootOptions, Customization, Disk, FIELDS, FieldKind, HotAdd, OPERATING_SYSTEMS, Policies, Policy, Site, Vdc, Vm,
    VmChange,
};
use crate::vcd::refs::{Kind, trailing_id};
use crate::vcd::version::Api;
use crate::vcd::world::Server;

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
    pub server: &'a Server,
    pub vdc: &'a Vdc,
    pub vm: &'a Vm,
}

impl<'a> Baseline<'a> {
    pub(super) fn disk(self, id: u32) -> Result<&'a Disk> {
        let disk = self.vm.hardware.disks.iter().find(|disk| disk.slot.id() == id);
        disk.ok_or_else(|| ApiError::bad_request(format!("The VM \"{}\" has no disk {id}.", self.vm.name)))
    }

    pub(super) fn medium(self, reference: Element) -> Result<Uuid> {
        Ok(self.site.medium(reference.reference_to(Kind::Media)?)?.entity.id)
    }

    pub(super) fn os_type(self, os_type: &str) -> Result<String> {
        if os_type != self.vm.hardware.os_type && OPERATING_SYSTEMS.iter().all(|(known, _)| *known != os_type) {
            return Err(ApiError::not_simulated(format_args!("the OsType \"{os_type}\"")));
        }
        Ok(os_type.to_owned())
    }

    fn policy(self, reference: Option<Element>, is_sizing: bool) -> Result<Option<Policy>> {
        let Some(reference) = reference else { return Ok(None) };
        let id = trailing_id(reference.required_attribute("href")?);
        let policy = id.and_then(|id| self.site.policy(id).ok()).filter(|policy| policy.is_sizing == is_sizing);
        let wrong = || ApiError::bad_request(format!("The VDC has no such policy as the {}.", reference.place()));
        policy.map(Some).ok_or_else(wrong)
    }

    /// A `ComputePolicy` states both policies, so the one that it leaves out is removed.
    pub(super) fn compute_policy(self, children: &mut Children, change: &mut VmChange) -> Result<()> {
        if children.knows(Api::VDC_COMPUTE_POLICY) {
            let sizing = self.policy(children.optional("VdcComputePolicy"), true)?;
            change.policies = sizing.map(|_| Policies { sizing, ..self.vm.hardware.policies });
        }
        if children.knows(Api::COMPUTE_POLICY)
            && let Some(policy) = children.optional("ComputePolicy")
        {
            change.policies = Some(policy.read(&["href", "type"], |children| {
                children.skip_links();
                let placement = self.policy(children.optional("VmPlacementPolicy"), false)?;
                children.fixed("VmPlacementPolicyFinal", false)?;
                let sizing = self.policy(children.optional("VmSizingPolicy"), true)?;
                children.fixed("VmSizingPolicyFinal", false)?;
                Ok(if sizing.or(placement).is_some() { Policies { sizing, placement } } else { Policies::DEFAULT })
            })?);
        }
        change.policy_resizes_hot = change.policies.is_some() && self.server.policy_resizes_running_vm;
        Ok(())
    }
}

/// `MediaInsertOrEjectParams`.
pub(crate) fn media(params: Element, baseline: Baseline) -> Result<Uuid> {
    params.read(&[], |children| baseline.medium(children.required("Media")?))
}

/// The body of `reconfigureVm`, a `ReconfigureItem` or an empty VM.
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
        let nested = baseline.vm.hardware.nested_virtualization;
        if body.flag_attribute("nestedHypervisorEnabled")? == Some(!nested) {
            return Err(ApiError::not_simulated("changing nestedHypervisorEnabled other than by its own actions"));
        }
        children.skip_links();
        // It is no section, so leaving it out clears it.
        let description = children.text("Description")?.unwrap_or_default();
        children.skip(&["Tasks", "Files", "VAppParent"]);
        let mut change = sections(children, baseline, Route::Body)?;
        children.skip(&["DateCreated", "VAppScopedLocalId"]);
        let hot_add = children.optional("VmCapabilities").map(capabilities).transpose()?;
        change.storage_profile = storage_profile(children, baseline.vdc)?;
        baseline.compute_policy(children, &mut change)?;
        let old = baseline.vm.hardware.boot;
        change.boot = children.optional("BootOptions").map(|options| boot_options(options, old)).transpose()?;
        if let Some(media) = children.optional("Media") {
            change.media = Some(Some(baseline.medium(media)?));
        }
        Ok(VmChange { name: Some(name), description: Some(description), hot_add, ..change })
    })
}

pub(super) fn entity_name(name: &str) -> Result<String> {
    if (1..=128).contains(&name.chars().count()) {
        return Ok(name.to_owned());
    }
    Err(ApiError::bad_request(format!("The name \"{name}\" must have from 1 to 128 characters.")))
}

/// Where a VM's sections are sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Body,
    /// In the item that copies the VM, where not every section counts.
    Inline,
}

/// A VM's sections, which come in any order.
pub(super) fn sections(children: &mut Children, baseline: Baseline, route: Route) -> Result<VmChange> {
    let (mut change, mut spec_section) = (VmChange::default(), None);
    let counts = |inline_switch: bool| route == Route::Body || inline_switch;
    while let Some(section) = children.one_of(&SECTIONS) {
        match section.name() {
            "VirtualHardwareSection" => virtual_hardware(section, baseline, &mut change)?,
            "OperatingSystemSection" => operating_system(section, baseline, &mut change)?,
            "VmSpecSection" => spec_section = Some(section),
            "NetworkConnectionSection" => change.nics = Some(nics(section)?),
            "GuestCustomizationSection" => change.customization = Some(customization(section, baseline.vm)?),
            "ProductSection" => {
                change.properties =
                    Some(product_section(section)?).filter(|_| counts(baseline.server.inline_product_section));
            }
            _ => {}
        }
    }
    if route == Route::Inline && !change.extra_config.is_empty() {
        return Err(ApiError::not_simulated("ExtraConfig in the item that copies a VM"));
    }
    // It wins over the OVF sections, but only if it says `Modified`.
    if let Some(section) = spec_section {
        let wins = counts(baseline.server.inline_spec_section) && section.flag_attribute("Modified")? == Some(true);
        let mut ignored = VmChange::default();
        spec(section, baseline, if wins { &mut change } else { &mut ignored })?;
    }
    Ok(change)
}

fn operating_system(section: Element, baseline: Baseline, change: &mut VmChange) -> Result<()> {
    change.os_type = section.attribute("vmw:osType").map(|os_type| baseline.os_type(os_type)).transpose()?;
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

/// The options that it leaves out stay as they are.
fn boot_options(options: Element, mut boot: BootOptions) -> Result<BootOptions> {
    options.read(&["href", "type"], |children| {
        children.skip_links();
        boot.delay = children.value("BootDelay")?.unwrap_or(boot.delay);
        boot.enter_setup = children.flag("EnterBIOSSetup")?.unwrap_or(boot.enter_setup);
        if children.knows(Api::FIRMWARE) {
            boot.retry = children.flag("BootRetryEnabled")?.unwrap_or(boot.retry);
            boot.retry_delay = children.value("BootRetryDelay")?.unwrap_or(boot.retry_delay);
            boot.secure = children.flag("EfiSecureBootEnabled")?.unwrap_or(boot.secure);
            children.fixed("NetworkBootProtocol", "IPv4")?;
        }
        Ok(boot)
    })
}
