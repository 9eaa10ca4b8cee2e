//! The checks and plan rules of a VM that involve more than one attribute.

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path};
use vmuster_vcd::{Status, cores_for};

use super::nics;
use super::schema::Settings;
use crate::Vcd;
use crate::common::{IMPORTED, invalid, is_true, text};
use crate::metadata::same_set;

pub(super) fn is_unset(attribute: &Attr<String>) -> bool {
    !attribute.is_unknown() && attribute.non_empty().is_none_or(|text| text == IMPORTED)
}

/// An unknown value is neither set nor unset. The engine checks again once it is known.
fn is_set(attribute: &Attr<String>) -> bool {
    !attribute.is_unknown() && !is_unset(attribute)
}

/// Marks a value that the configuration leaves to the server as one that will change.
fn recompute<T>(config: &Attr<T>, planned: &mut Attr<T>) {
    if config.is_null() {
        *planned = Attr::Unknown;
    }
}

impl Settings {
    /// Whether the configuration names something to copy.
    pub(crate) fn has_source(&self) -> bool {
        ![&self.vapp_template_id, &self.template_name, &self.copy_from_vm_id].into_iter().all(is_unset)
    }

    pub(crate) fn validate(&self, at: &Path, diagnostics: &mut Diagnostics) {
        nics::validate(self.network.items(), at, diagnostics);
        let mut refuse = |argument, problem| diagnostics.push(invalid(at.child(argument), problem));
        for (argument, shares, priority) in [
            ("cpu_shares", self.cpu_shares, &self.cpu_priority),
            ("memory_shares", self.memory_shares, &self.memory_priority),
        ] {
            if shares.get().is_some() && priority.non_empty().is_some_and(|priority| priority != "CUSTOM") {
                refuse(argument, "can be set only with the priority \"CUSTOM\"");
            }
        }
        if is_set(&self.boot_image) && is_unset(&self.catalog_name) {
            refuse("catalog_name", "must be set together with `boot_image`");
        }
        if is_set(&self.catalog_name) && is_unset(&self.template_name) && is_unset(&self.boot_image) {
            refuse("template_name", "must be set together with `catalog_name`");
        }
        if self.customization.items().iter().any(|customization| is_true(customization.force)) {
            let detail = "Every plan will show this, and every apply will restart the VM, until `force` is unset.";
            diagnostics.push(
                Diagnostic::warning("Customization is forced", detail)
                    .at(at.child("customization").index(0).child("force")),
            );
        }
    }

    /// Checks that a new VM can be made. An imported one need not say where it came from.
    pub(crate) fn check_source(&self, at: &Path, diagnostics: &mut Diagnostics) {
        let mut refuse = |argument, problem| diagnostics.push(invalid(at.child(argument), problem));
        if is_set(&self.template_name) && is_unset(&self.catalog_name) {
            refuse("catalog_name", "must be set together with `template_name`");
        }
        if is_set(&self.vm_name_in_template) && is_unset(&self.template_name) && is_unset(&self.vapp_template_id) {
            refuse("vm_name_in_template", "needs a template");
        }
        if self.has_source() {
            return;
        }
        let needed = [
            ("os_type", &self.os_type),
            ("hardware_version", &self.hardware_version),
            ("computer_name", &self.computer_name),
        ];
        if let Some((argument, _)) = needed.into_iter().find(|(_, value)| is_unset(value)) {
            refuse(argument, "must be set for an empty VM. To copy a template instead, set `vapp_template_id`");
        }
    }

    /// Adjusts what the declared rules planned.
    pub(crate) fn plan(
        &mut self,
        vcd: &Vcd,
        prior: Option<&Self>,
        config: &Self,
        at: &Path,
        diagnostics: &mut Diagnostics,
    ) {
        nics::plan(
            prior.map_or(&[], |prior| prior.network.items()),
            config.network.items(),
            self.network.items_mut(),
            at,
            diagnostics,
        );
        let ignored = self.ignored(vcd);
        self.labels.plan(prior.map(|prior| &prior.labels), &config.labels, &ignored, at, diagnostics);
        if config.href.non_empty().is_some() && prior.is_none_or(|prior| prior.href != config.href) {
            diagnostics.push(invalid(at.child("href"), "is chosen by Cloud Director, and cannot be set"));
        }
        if let Some(prior) = prior {
            self.plan_side_effects(prior, config);
            if is_true(prior.imported) {
                self.plan_imported(prior, config, at, diagnostics);
            }
            self.plan_power(prior, at, diagnostics);
        }
        if self.power_on == Attr::Known(false) && self.customization.items().iter().any(|it| is_true(it.force)) {
            let problem = "needs `power_on`, since a guest is customized as it starts";
            diagnostics.push(invalid(at.child("customization").index(0).child("force"), problem));
        }
        if let Some((cpus, cores)) =
            self.cpus.get().zip(self.cpu_cores.get()).filter(|(cpus, cores)| **cores > 0 && *cpus % *cores != 0)
        {
            diagnostics.push(invalid(
                at.child("cpu_cores"),
                &format!("must divide the number of CPUs, and {cores} does not divide {cpus}"),
            ));
        }
        if self.boot_options.items().iter().any(|boot| is_true(boot.efi_secure_boot)) && text(&self.firmware) == "bios"
        {
            diagnostics.push(invalid(at.child("firmware"), "must be \"efi\" while `efi_secure_boot` is true"));
        }
    }

    /// Marks what the server will change along with what the configuration does.
    fn plan_side_effects(&mut self, prior: &Self, config: &Self) {
        if config.cpu_cores.is_null() && self.cpus != prior.cpus {
            self.cpu_cores = match (self.cpus, prior.cpu_cores) {
                (Attr::Known(cpus), Attr::Known(cores)) => cores_for(cpus, cores).into(),
                _ => Attr::Unknown,
            };
        }
        // An empty id removes its policy, but only along with a change of the other: a VM cannot be without both.
        let is_empty = |id: &Attr<String>| id.get().is_some_and(String::is_empty);
        if is_empty(&config.placement_policy_id) && self.sizing_policy_id != prior.sizing_policy_id {
            self.placement_policy_id = "".into();
        } else if is_empty(&config.sizing_policy_id) && self.placement_policy_id != prior.placement_policy_id {
            self.sizing_policy_id = "".into();
        }
        if self.sizing_policy_id != prior.sizing_policy_id {
            let sizes = [
                (config.cpus, &mut self.cpus),
                (config.cpu_cores, &mut self.cpu_cores),
                (config.memory, &mut self.memory),
                (config.cpu_limit, &mut self.cpu_limit),
                (config.cpu_reservation, &mut self.cpu_reservation),
                (config.memory_limit, &mut self.memory_limit),
                (config.memory_reservation, &mut self.memory_reservation),
            ];
            for (config, planned) in sizes {
                recompute(&config, planned);
            }
        }
        let shares = [
            (
                self.cpus != prior.cpus,
                config.cpu_shares,
                prior.cpu_shares,
                &mut self.cpu_shares,
                &prior.cpu_priority,
                &mut self.cpu_priority,
            ),
            (
                self.memory != prior.memory,
                config.memory_shares,
                prior.memory_shares,
                &mut self.memory_shares,
                &prior.memory_priority,
                &mut self.memory_priority,
            ),
        ];
        for (resized, configured, before, shares, priority_before, priority) in shares {
            if !configured.is_null() && *shares != before {
                *priority = "CUSTOM".into();
            } else if priority != priority_before || (resized && text(priority) != "CUSTOM") {
                recompute(&configured, shares);
            }
        }
        if self.storage_profile != prior.storage_profile {
            for disk in self.internal_disk.items_mut() {
                (disk.storage_profile, disk.iops) = (Attr::Unknown, Attr::Unknown);
            }
        }
        if !same_set(&self.set_extra_config, &prior.set_extra_config) {
            self.extra_config = Attr::Unknown;
        }
    }

    fn plan_power(&mut self, prior: &Self, at: &Path, diagnostics: &mut Diagnostics) {
        let status = prior.status.cloned().map(Status);
        let asks_for_power = self.power_on != prior.power_on && !self.power_on.is_unknown();
        if let Some(status) = status.filter(|status| status.power().is_none() && asks_for_power) {
            self.power_on = prior.power_on;
            let detail = format!(
                "VM {:?} is in {status}, which is neither on nor off. Plan again once it has settled.",
                text(&prior.name)
            );
            diagnostics.push(Diagnostic::warning("Power is left as it is", detail).at(at.child("power_on")));
        }
        let is_steady = matches!(status, Some(Status::POWERED_ON | Status::POWERED_OFF));
        if self.power_on != prior.power_on || (!is_steady && self != prior) {
            (self.status, self.status_text) = (Attr::Unknown, Attr::Unknown);
        }
        // An apply that waits for DHCP learns the addresses that the state lacks.
        if self != prior
            && self.power_on != Attr::Known(false)
            && self.network_dhcp_wait_seconds.get().is_some_and(|seconds| *seconds > 0)
        {
            let waiting = self
                .network
                .items_mut()
                .iter_mut()
                .filter(|nic| text(&nic.ip_allocation_mode) == "DHCP" && nic.ip.non_empty().is_none());
            waiting.for_each(|nic| nic.ip = Attr::Unknown);
        }
    }
}
