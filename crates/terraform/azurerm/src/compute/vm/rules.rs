//! The rules between the attributes that all VMs have, and what a change in place makes unknown.

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path};

use super::schema::Machine;
use crate::common::{is_on, text};
use crate::compute::Check;
use crate::compute::rules::{Breaches, is_none_of, is_off, is_set, is_unset};

pub(super) const BY_PLATFORM: &str = "AutomaticByPlatform";
pub(super) const NEEDS_PLATFORM: &str = "needs the `patch_mode` AutomaticByPlatform";
const AGENT_UPDATES: &str = "vm_agent_platform_updates_enabled";
const READ_ONLY: &str = "is read-only in Azure, so it cannot be given this value. Remove it";
const WHOLE_DISK: &str = "DiskWithVMGuestState";

impl Machine {
    pub(super) fn rules(&self, patch_mode: &Attr<String>, rules: &mut Breaches) {
        let (is_spot, is_regular) = (text(&self.priority) == "Spot", is_none_of(&self.priority, &["Spot"]));
        let is_bidding = self.max_bid_price.get().is_some_and(|price| *price > 0.0);
        rules.note(is_spot && is_unset(&self.eviction_policy), "eviction_policy", "must be set for a Spot VM");
        rules.note(is_regular && is_set(&self.eviction_policy), "eviction_policy", "needs the `priority` Spot");
        rules.note(is_regular && is_bidding, "max_bid_price", "needs the `priority` Spot");
        let has_domain = self.platform_fault_domain.get().is_some_and(|domain| *domain >= 0);
        let has_no_set = is_unset(&self.virtual_machine_scale_set_id);
        rules.note(has_domain && has_no_set, "platform_fault_domain", "needs `virtual_machine_scale_set_id`");

        let has_no_agent = self.provision_vm_agent == false.into();
        let needs_agent = "cannot be AutomaticByPlatform when `provision_vm_agent` is false";
        rules.note(has_no_agent && text(patch_mode) == BY_PLATFORM, "patch_mode", needs_agent);
        let is_assessed = text(&self.patch_assessment_mode) == BY_PLATFORM;
        rules.note(has_no_agent && is_assessed, "patch_assessment_mode", needs_agent);
        let allows_extensions = matches!(self.allow_extension_operations, Attr::Null | Attr::Known(true));
        let must_be_off = "must be false when `provision_vm_agent` is";
        rules.note(has_no_agent && allows_extensions, "allow_extension_operations", must_be_off);
        let is_unpatched = is_none_of(patch_mode, &[BY_PLATFORM]);
        rules.note(is_unpatched && is_set(&self.reboot_setting), "reboot_setting", NEEDS_PLATFORM);
        let bypasses = is_on(&self.bypass_platform_safety_checks_on_user_schedule_enabled);
        rules.note(is_unpatched && bypasses, "bypass_platform_safety_checks_on_user_schedule_enabled", NEEDS_PLATFORM);

        for identity in self.identity.items().iter().filter(|identity| !identity.identity_ids.is_unknown()) {
            let has_ids = identity.identity_ids.get().is_some_and(|ids| !ids.is_empty());
            rules.note(
                is_set(&identity.r#type) && has_ids != text(&identity.r#type).contains("UserAssigned"),
                "identity.identity_ids",
                "must be set if, and only if, `type` includes UserAssigned",
            );
        }
        for disk in self.os_disk.items() {
            let is_ephemeral = !disk.diff_disk_settings.items().is_empty();
            let rule = "needs the `caching` ReadOnly";
            rules.note(is_ephemeral && is_none_of(&disk.caching, &["ReadOnly"]), "os_disk.diff_disk_settings", rule);
            let (encryption, name) = (&disk.security_encryption_type, "os_disk.security_encryption_type");
            let is_whole = text(encryption) == WHOLE_DISK;
            rules.note(is_set(encryption) && is_off(self.vtpm_enabled), name, "needs `vtpm_enabled`");
            rules.note(is_whole && is_off(self.secure_boot_enabled), name, "needs `secure_boot_enabled` too");
            let rule = format!("cannot be {WHOLE_DISK} with `encryption_at_host_enabled`");
            rules.note(is_whole && is_on(&self.encryption_at_host_enabled), name, &rule);
            rules.note(
                is_set(&disk.secure_vm_disk_encryption_set_id) && is_none_of(encryption, &[WHOLE_DISK]),
                "os_disk.secure_vm_disk_encryption_set_id",
                &format!("needs the `security_encryption_type` {WHOLE_DISK}"),
            );
        }
    }

    /// Whether a configuration is known to ask for a first boot from an image.
    pub(super) fn is_from_image(&self) -> bool {
        is_unset(&self.os_managed_disk_id)
    }

    /// `has_agent_updates` is what Azure gives a new VM of this system.
    pub(super) fn first_boot_rules(
        &self,
        computer_name: &Attr<String>,
        check: fn(&str) -> Check,
        has_agent_updates: bool,
        rules: &mut Breaches,
    ) {
        if self.is_from_image()
            && is_unset(computer_name)
            && let Some(Err(problem)) = self.name.non_empty().map(check)
        {
            rules.note(true, "computer_name", &format!("must be set, as `name` is no valid host name: one {problem}"));
        }
        rules.note(self.vm_agent_platform_updates_enabled.get() == Some(&!has_agent_updates), AGENT_UPDATES, READ_ONLY);
        let (has_disk, conflict) = (is_set(&self.os_managed_disk_id), "cannot be set with `os_managed_disk_id`");
        for disk in self.os_disk.items() {
            let (kind, name) = (&disk.storage_account_type, "os_disk.storage_account_type");
            rules.note(self.is_from_image() && is_unset(kind), name, "must be set, unless `os_managed_disk_id` is");
            rules.note(has_disk && is_set(kind), name, conflict);
            rules.note(has_disk && is_set(&disk.name), "os_disk.name", conflict);
            rules.note(has_disk && !disk.diff_disk_settings.items().is_empty(), "os_disk.diff_disk_settings", conflict);
        }
    }

    pub(super) fn plan_change(&mut self, prior: &Self, diagnostics: &mut Diagnostics) {
        for (before, after) in prior.os_disk.items().iter().zip(self.os_disk.items()) {
            let sets = [&before.disk_encryption_set_id, &after.disk_encryption_set_id];
            diagnostics.extend(Breaches::of_disk_change("os_disk.", [&before.disk_size_gb, &after.disk_size_gb], sets));
        }
        let (updates, held) = (&mut self.vm_agent_platform_updates_enabled, prior.vm_agent_platform_updates_enabled);
        if updates.get().is_some_and(|wanted| *wanted != is_on(&held)) {
            let detail = format!("`{AGENT_UPDATES}` {READ_ONLY}.");
            diagnostics.push(Diagnostic::error("Impossible change", detail).at(Path::attribute(AGENT_UPDATES)));
        }
        *updates = held;
        if self.network_interface_ids != prior.network_interface_ids {
            (self.private_ip_address, self.private_ip_addresses) = (Attr::Unknown, Attr::Unknown);
            (self.public_ip_address, self.public_ip_addresses) = (Attr::Unknown, Attr::Unknown);
        }
        for (before, after) in prior.identity.items().iter().zip(self.identity.items_mut()) {
            let has_own = |kind| text(kind).contains("SystemAssigned");
            if after.r#type.is_unknown() || has_own(&before.r#type) != has_own(&after.r#type) {
                (after.principal_id, after.tenant_id) = (Attr::Unknown, Attr::Unknown);
            }
        }
    }
}
