//! From Azure's description of a VM to its attributes.

use vmuster_azure::compute::{self as wire, Addresses, Disk, Vm};
use vmuster_azure::{Kind, ResourceId, normal_location, same};
use vmuster_plugin::Attr;

use super::rules::BY_PLATFORM;
use super::schema::{
    Application, BootDiagnostics, Capabilities, Ephemeral, Identity, Image, ImageNotification, Machine, OsDisk, Plan,
    TerminationNotification,
};
use crate::common::{respell, text};

/// The text, or `default` if Azure left it out.
pub(super) fn or_default(found: &str, default: &str) -> Attr<String> {
    if found.is_empty() { default } else { found }.into()
}

pub(super) fn flag(found: Option<bool>) -> Attr<bool> {
    found.unwrap_or_default().into()
}

pub(super) fn blocks<B>(found: impl IntoIterator<Item = B>) -> Attr<Vec<B>> {
    Attr::Known(found.into_iter().collect())
}

/// An id from Azure, in the spelling of one that the attribute holds.
pub(super) fn spelled<'a>(found: &str, held: impl IntoIterator<Item = &'a String>) -> String {
    held.into_iter().find(|held| same(held, found)).map_or(found, String::as_str).to_owned()
}

impl Machine {
    /// Takes all but `user_data`, and what only other resources tell.
    pub(super) fn take(&mut self, vm: &Vm) {
        let it = &vm.properties;
        self.virtual_machine_id = it.vm_id.as_str().into();
        self.size = it.hardware_profile.vm_size.as_str().into();
        let nics = it.network_profile.network_interfaces.iter();
        self.network_interface_ids = blocks(nics.map(|nic| spelled(&nic.id, self.network_interface_ids.items())));
        self.take_storage(vm);

        self.zone = vm.zones.first().map_or("", String::as_str).into();
        self.edge_zone = normal_location(&vm.extended_location.name).into();
        respell(&mut self.availability_set_id, &it.availability_set.id);
        respell(&mut self.virtual_machine_scale_set_id, &it.virtual_machine_scale_set.id);
        self.platform_fault_domain = it.platform_fault_domain.unwrap_or(-1).into();
        respell(&mut self.proximity_placement_group_id, &it.proximity_placement_group.id);
        respell(&mut self.capacity_reservation_group_id, &it.capacity_reservation.capacity_reservation_group.id);
        respell(&mut self.dedicated_host_id, &it.host.id);
        respell(&mut self.dedicated_host_group_id, &it.host_group.id);

        self.priority = or_default(&it.priority, "Regular");
        self.eviction_policy = it.eviction_policy.as_str().into();
        self.max_bid_price = it.billing_profile.max_price.unwrap_or(-1.0).into();
        self.extensions_time_budget = or_default(&it.extensions_time_budget, "PT1H30M");
        let applications = it.application_profile.gallery_applications.iter().flatten();
        self.gallery_application = blocks(applications.map(|found| self.application(found)));
        if let Some(profile) = &it.os_profile {
            self.take_guest(profile);
        }

        self.secure_boot_enabled = flag(it.security_profile.uefi_settings.secure_boot_enabled);
        self.vtpm_enabled = flag(it.security_profile.uefi_settings.v_tpm_enabled);
        self.encryption_at_host_enabled = it.security_profile.encryption_at_host.into();
        self.identity = blocks(self.identity_of(&vm.identity));
        let boot = &it.diagnostics_profile.boot_diagnostics;
        let storage_account_uri = boot.storage_uri.clone().unwrap_or_default().into();
        self.boot_diagnostics = blocks((boot.enabled == Some(true)).then_some(BootDiagnostics { storage_account_uri }));
        self.take_capabilities(&it.additional_capabilities);
        self.take_notifications(it.scheduled_events_profile.as_ref());
    }

    /// A VM that is deallocated does not tell the type or the size of its OS disk.
    pub(super) fn take_surroundings(&mut self, disk: Option<&Disk>, addresses: Addresses) {
        if let (Some(found), [shown]) = (disk, self.os_disk.items_mut()) {
            shown.storage_account_type = found.sku.name.as_str().into();
            shown.disk_size_gb = found.properties.disk_size_gb.into();
            respell(&mut shown.disk_encryption_set_id, &found.properties.encryption.disk_encryption_set_id);
        }
        self.private_ip_address = addresses.private.first().cloned().unwrap_or_default().into();
        self.public_ip_address = addresses.public.first().cloned().unwrap_or_default().into();
        (self.private_ip_addresses, self.public_ip_addresses) = (addresses.private.into(), addresses.public.into());
    }

    fn take_storage(&mut self, vm: &Vm) {
        let (storage, found) = (&vm.properties.storage_profile, vm.os_disk());
        let managed = &found.managed_disk;
        let id = ResourceId::parse(Kind::Disk, &managed.id).map(|id| id.to_string()).unwrap_or_default();
        let mut disk = self.os_disk.items().first().cloned().unwrap_or_default();
        respell(&mut self.os_managed_disk_id, &id);
        respell(&mut disk.disk_encryption_set_id, &managed.disk_encryption_set.id);
        respell(&mut disk.secure_vm_disk_encryption_set_id, &managed.security_profile.disk_encryption_set.id);
        let ephemeral = found.diff_disk_settings.iter();
        self.os_disk = blocks([OsDisk {
            id: id.into(),
            name: found.name.as_str().into(),
            caching: found.caching.as_str().into(),
            storage_account_type: or_default(&managed.storage_account_type, text(&disk.storage_account_type)),
            disk_size_gb: if found.disk_size_gb > 0 { found.disk_size_gb.into() } else { disk.disk_size_gb },
            write_accelerator_enabled: flag(found.write_accelerator_enabled),
            diff_disk_settings: blocks(ephemeral.map(|it| Ephemeral {
                option: it.option.as_str().into(),
                placement: or_default(&it.placement, "CacheDisk"),
            })),
            security_encryption_type: managed.security_profile.security_encryption_type.as_str().into(),
            ..disk
        }]);
        self.disk_controller_type = storage.disk_controller_type.as_str().into();

        let image = &storage.image_reference;
        respell(&mut self.source_image_id, image.any_id().unwrap_or_default());
        self.source_image_reference = blocks((image.any_id().is_none() && !image.offer.is_empty()).then(|| Image {
            publisher: image.publisher.as_str().into(),
            offer: image.offer.as_str().into(),
            sku: image.sku.as_str().into(),
            version: image.version.as_str().into(),
        }));
        self.plan = blocks(vm.plan.clone().map(|plan| Plan {
            name: plan.name.into(),
            product: plan.product.into(),
            publisher: plan.publisher.into(),
        }));
    }

    fn take_guest(&mut self, profile: &wire::OsProfile) {
        self.allow_extension_operations = flag(profile.allow_extension_operations);
        let Some(guest) = profile.configuration() else { return };
        self.provision_vm_agent = flag(guest.provision_vm_agent);
        self.vm_agent_platform_updates_enabled = guest.enable_vm_agent_platform_updates.into();
        let patching = &guest.patch_settings;
        self.patch_assessment_mode = or_default(&patching.assessment_mode, "ImageDefault");
        // In any other mode these have no effect, and cannot be changed.
        let platform =
            Some(patching.automatic_by_platform_settings.clone()).filter(|_| patching.patch_mode == BY_PLATFORM);
        let platform = platform.unwrap_or_default();
        self.reboot_setting = platform.reboot_setting.into();
        self.bypass_platform_safety_checks_on_user_schedule_enabled =
            platform.bypass_platform_safety_checks_on_user_schedule.into();
    }

    /// A block with both off says the same as none, so it stays as the configuration has it.
    fn take_capabilities(&mut self, found: &wire::Capabilities) {
        let is_shown = [found.ultra_ssd_enabled, found.hibernation_enabled].contains(&Some(true))
            || !self.additional_capabilities.items().is_empty();
        self.additional_capabilities = blocks(is_shown.then(|| Capabilities {
            ultra_ssd_enabled: flag(found.ultra_ssd_enabled),
            hibernation_enabled: flag(found.hibernation_enabled),
        }));
    }

    /// Azure leaves out a notification that is off.
    fn take_notifications(&mut self, found: Option<&wire::ScheduledEvents>) {
        let held = self.termination_notification.items().first();
        let is_shown = found.is_some() || held.is_some();
        let events = found.cloned().unwrap_or_default();
        let (image, termination) = (events.os_image_notification_profile, events.terminate_notification_profile);
        let timeout = or_default(&termination.not_before_timeout, held.map_or("PT5M", |held| text(&held.timeout)));
        self.termination_notification =
            blocks(is_shown.then_some(TerminationNotification { enabled: flag(termination.enable), timeout }));
        let timeout = or_default(&image.not_before_timeout, "PT15M");
        self.os_image_notification = blocks((image.enable == Some(true)).then_some(ImageNotification { timeout }));
    }

    fn application(&self, found: &wire::GalleryApplication) -> Application {
        let held = self.gallery_application.items().iter().filter_map(|held| held.version_id.get());
        Application {
            version_id: spelled(&found.package_reference_id, held).into(),
            configuration_blob_uri: found.configuration_reference.as_str().into(),
            order: found.order.unwrap_or_default().into(),
            tag: found.tags.as_str().into(),
            automatic_upgrade_enabled: flag(found.enable_automatic_upgrade),
            treat_failure_as_deployment_failure_enabled: flag(found.treat_failure_as_deployment_failure),
        }
    }

    fn identity_of(&self, found: &wire::Identity) -> Option<Identity> {
        let has = |kind: &&str| found.r#type.split(',').any(|part| same(part.trim(), kind));
        let kinds: Vec<_> = ["SystemAssigned", "UserAssigned"].into_iter().filter(has).collect();
        let held = || self.identity.items().iter().filter_map(|held| held.identity_ids.get()).flatten();
        // Azure writes `resourcegroups` in these ids.
        let respelled = |id: &String| spelled(&id.replacen("/resourcegroups/", "/resourceGroups/", 1), held());
        (!kinds.is_empty()).then(|| Identity {
            r#type: kinds.join(", ").into(),
            identity_ids: Attr::Known(found.user_assigned_identities.keys().map(respelled).collect()),
            principal_id: found.principal_id.as_str().into(),
            tenant_id: found.tenant_id.as_str().into(),
        })
    }
}
