//! How a configuration applies to a VM that came into the state by an import.

use vmuster_plugin::{Attr, Diagnostics, Path};

use super::schema::{DiskOverride, InternalDisk, Settings};
use crate::common::{invalid, text};

impl Settings {
    pub(super) fn plan_imported(&mut self, prior: &Self, config: &Self, at: &Path, diagnostics: &mut Diagnostics) {
        self.keep_unknowable(prior, config);
        for wish in config.override_template_disk.items().iter().filter(|wish| wish.has_known_slot()) {
            if let Some(disk) = self.internal_disk.items_mut().iter_mut().find(|disk| wish.is_for(disk)) {
                wish.lay_over(disk);
            } else {
                let [bus, unit] = [wish.bus_number, wish.unit_number].map(|number| number.cloned().unwrap_or(0));
                let problem = format!("names a disk that the VM lacks: {} {bus}:{unit}", text(&wish.bus_type));
                diagnostics.push(invalid(at.child("override_template_disk"), &problem));
            }
        }
    }

    /// An import cannot learn how a VM was made, and that says nothing about one that exists.
    fn keep_unknowable(&mut self, prior: &Self, config: &Self) {
        self.accept_all_eulas = prior.accept_all_eulas;
        self.prevent_update_power_off = prior.prevent_update_power_off;
        self.consolidate_disks_on_create = prior.consolidate_disks_on_create;
        self.vm_name_in_template.clone_from(&prior.vm_name_in_template);
        self.copy_from_vm_id.clone_from(&prior.copy_from_vm_id);
        self.override_template_disk.clone_from(&prior.override_template_disk);
        if config.guest_properties.is_null() {
            self.guest_properties.clone_from(&prior.guest_properties);
        }
        // Settings that the VM already has need no update.
        let is_met = |key: &Attr<String>, value: &Attr<String>| {
            prior.extra_config.items().iter().any(|has| (&has.key, &has.value) == (key, value))
        };
        if !self.set_extra_config.is_unknown()
            && self.set_extra_config.items().iter().all(|setting| is_met(&setting.key, &setting.value))
        {
            self.set_extra_config.clone_from(&prior.set_extra_config);
            self.extra_config.clone_from(&prior.extra_config);
        }
    }
}

impl DiskOverride {
    fn has_known_slot(&self) -> bool {
        !(self.bus_type.is_unknown() || self.bus_number.is_unknown() || self.unit_number.is_unknown())
    }

    fn is_for(&self, disk: &InternalDisk) -> bool {
        (&self.bus_type, self.bus_number, self.unit_number) == (&disk.bus_type, disk.bus_number, disk.unit_number)
    }

    /// A disk that has grown past its override stays so, as on a VM that was never imported.
    fn lay_over(&self, disk: &mut InternalDisk) {
        if self.size_in_mb.is_unknown() || self.size_in_mb.get() > disk.size_in_mb.get() {
            disk.size_in_mb = self.size_in_mb;
        }
        if self.storage_profile.is_unknown() || self.storage_profile.non_empty().is_some() {
            disk.storage_profile.clone_from(&self.storage_profile);
        }
        if !self.iops.is_null() {
            disk.iops = self.iops;
        }
    }
}
