//! From a VM's attributes to Azure's description of it.

use serde_json::json;
use vmuster_azure::compute::{self as wire, Hidden, Vm};
use vmuster_azure::normal_location;
use vmuster_plugin::Attr;

use super::schema::{Application, Identity, Machine, OsDisk};
use crate::common::{is_on, text};
use crate::compute::{number, owned};

pub(super) fn hidden(attribute: &Attr<String>) -> Option<Hidden> {
    attribute.non_empty().map(|secret| Hidden(secret.into()))
}

/// The value of a flag that is on unless it is set.
pub(super) fn on_by_default(attribute: Attr<bool>) -> bool {
    attribute.cloned().unwrap_or(true)
}

impl Machine {
    /// `profile` is left out if the VM starts from an existing disk.
    pub(super) fn describe(&self, os: &str, license: &Attr<String>, profile: wire::OsProfile) -> Vm {
        let capabilities = self.additional_capabilities.items().first();
        let diagnostics = self.boot_diagnostics.items().first();
        let properties = wire::VmProperties {
            hardware_profile: wire::HardwareProfile { vm_size: owned(&self.size) },
            storage_profile: wire::StorageProfile {
                image_reference: self.image(),
                os_disk: self.os_disk.items().first().map(|disk| self.describe_disk(disk, os)).unwrap_or_default(),
                data_disks: Some(Vec::new()),
                disk_controller_type: owned(&self.disk_controller_type),
            },
            network_profile: wire::NetworkProfile::of(self.network_interface_ids.items()),
            os_profile: self.has_image().then_some(profile),
            security_profile: self.security(),
            diagnostics_profile: wire::DiagnosticsProfile {
                boot_diagnostics: wire::BootDiagnostics {
                    enabled: Some(diagnostics.is_some()),
                    storage_uri: Some(diagnostics.map(|it| owned(&it.storage_account_uri)).unwrap_or_default()),
                },
            },
            application_profile: wire::ApplicationProfile {
                gallery_applications: Some(
                    self.gallery_application.items().iter().map(Application::describe).collect(),
                ),
            },
            scheduled_events_profile: Some(self.notifications()).filter(|it| *it != wire::ScheduledEvents::default()),
            additional_capabilities: wire::Capabilities {
                ultra_ssd_enabled: capabilities.map(|it| is_on(&it.ultra_ssd_enabled)),
                hibernation_enabled: capabilities.map(|it| is_on(&it.hibernation_enabled)),
            },
            priority: owned(&self.priority),
            eviction_policy: owned(&self.eviction_policy),
            billing_profile: wire::BillingProfile {
                max_price: self.max_bid_price.cloned().filter(|price| *price > 0.0),
            },
            license_type: owned(license),
            extensions_time_budget: owned(&self.extensions_time_budget),
            availability_set: text(&self.availability_set_id).into(),
            virtual_machine_scale_set: text(&self.virtual_machine_scale_set_id).into(),
            platform_fault_domain: self.platform_fault_domain.cloned().filter(|domain| *domain >= 0),
            proximity_placement_group: text(&self.proximity_placement_group_id).into(),
            host: text(&self.dedicated_host_id).into(),
            host_group: text(&self.dedicated_host_group_id).into(),
            capacity_reservation: wire::CapacityReservation {
                capacity_reservation_group: text(&self.capacity_reservation_group_id).into(),
            },
            user_data: owned(&self.user_data),
            ..wire::VmProperties::default()
        };
        Vm {
            location: normal_location(text(&self.placed.location)),
            extended_location: wire::ExtendedLocation::edge_zone(text(&self.edge_zone)),
            zones: self.zone.non_empty().map(Into::into).into_iter().collect(),
            tags: Some(self.placed.tags.cloned().unwrap_or_default()),
            identity: self.identity.items().first().map(Identity::describe).unwrap_or_default(),
            plan: self.plan.items().first().map(|plan| wire::Plan {
                name: owned(&plan.name),
                product: owned(&plan.product),
                publisher: owned(&plan.publisher),
            }),
            properties,
            ..Vm::default()
        }
    }

    /// What every guest's profile holds.
    pub(super) fn os_profile(&self, user: &Attr<String>, computer_name: &Attr<String>) -> wire::OsProfile {
        wire::OsProfile {
            computer_name: computer_name.non_empty().unwrap_or(text(&self.name)).into(),
            admin_username: owned(user),
            custom_data: hidden(&self.custom_data),
            allow_extension_operations: Some(on_by_default(self.allow_extension_operations)),
            ..wire::OsProfile::default()
        }
    }

    /// What every guest's configuration holds. `mode` is the default for both patching and assessment.
    pub(super) fn guest(&self, patch_mode: &Attr<String>, mode: &str) -> wire::GuestConfiguration {
        wire::GuestConfiguration {
            provision_vm_agent: Some(on_by_default(self.provision_vm_agent)),
            patch_settings: wire::PatchSettings {
                patch_mode: patch_mode.non_empty().unwrap_or(mode).into(),
                assessment_mode: self.patch_assessment_mode.non_empty().unwrap_or(mode).into(),
                enable_hotpatching: None,
                automatic_by_platform_settings: wire::PlatformPatching {
                    reboot_setting: owned(&self.reboot_setting),
                    bypass_platform_safety_checks_on_user_schedule: is_on(
                        &self.bypass_platform_safety_checks_on_user_schedule_enabled,
                    ),
                },
            },
            ..wire::GuestConfiguration::default()
        }
    }

    fn has_image(&self) -> bool {
        self.source_image_id.non_empty().is_some() || !self.source_image_reference.items().is_empty()
    }

    fn image(&self) -> wire::ImageReference {
        match self.source_image_reference.items() {
            [] => wire::ImageReference::by_id(text(&self.source_image_id)),
            [image, ..] => wire::ImageReference {
                publisher: owned(&image.publisher),
                offer: owned(&image.offer),
                sku: owned(&image.sku),
                version: owned(&image.version),
                ..wire::ImageReference::default()
            },
        }
    }

    fn describe_disk(&self, disk: &OsDisk, os: &str) -> wire::OsDisk {
        let ephemeral = disk.diff_disk_settings.items().first();
        wire::OsDisk {
            name: owned(&disk.name),
            os_type: os.into(),
            create_option: if self.has_image() { "FromImage" } else { "Attach" }.into(),
            caching: owned(&disk.caching),
            disk_size_gb: number(&disk.disk_size_gb),
            write_accelerator_enabled: Some(is_on(&disk.write_accelerator_enabled)),
            diff_disk_settings: ephemeral
                .map(|it| wire::DiffDiskSettings { option: owned(&it.option), placement: owned(&it.placement) }),
            managed_disk: wire::ManagedDisk {
                id: owned(&self.os_managed_disk_id),
                storage_account_type: owned(&disk.storage_account_type),
                disk_encryption_set: text(&disk.disk_encryption_set_id).into(),
                security_profile: wire::VmDiskSecurity {
                    security_encryption_type: owned(&disk.security_encryption_type),
                    disk_encryption_set: text(&disk.secure_vm_disk_encryption_set_id).into(),
                },
            },
            ..wire::OsDisk::default()
        }
    }

    fn security(&self) -> wire::SecurityProfile {
        let is_confidential =
            self.os_disk.items().iter().any(|disk| disk.security_encryption_type.non_empty().is_some());
        let (secure_boot, vtpm) = (is_on(&self.secure_boot_enabled), is_on(&self.vtpm_enabled));
        let stated = |is_on: bool| (is_on || is_confidential).then_some(is_on);
        let kind = match (is_confidential, secure_boot || vtpm) {
            (true, _) => "ConfidentialVM",
            (false, true) => "TrustedLaunch",
            (false, false) => "",
        };
        wire::SecurityProfile {
            security_type: kind.into(),
            encryption_at_host: is_on(&self.encryption_at_host_enabled),
            uefi_settings: wire::UefiSettings { secure_boot_enabled: stated(secure_boot), v_tpm_enabled: stated(vtpm) },
        }
    }

    fn notifications(&self) -> wire::ScheduledEvents {
        let of = |enable, timeout| wire::Notification { enable: Some(enable), not_before_timeout: owned(timeout) };
        let image = self.os_image_notification.items().first().map(|it| of(true, &it.timeout));
        let termination = self.termination_notification.items().first().map(|it| of(is_on(&it.enabled), &it.timeout));
        wire::ScheduledEvents {
            os_image_notification_profile: image.unwrap_or_default(),
            terminate_notification_profile: termination.unwrap_or_default(),
        }
    }
}

impl Application {
    fn describe(&self) -> wire::GalleryApplication {
        wire::GalleryApplication {
            package_reference_id: owned(&self.version_id),
            configuration_reference: owned(&self.configuration_blob_uri),
            order: Some(number(&self.order)),
            tags: owned(&self.tag),
            enable_automatic_upgrade: Some(is_on(&self.automatic_upgrade_enabled)),
            treat_failure_as_deployment_failure: Some(is_on(&self.treat_failure_as_deployment_failure_enabled)),
        }
    }
}

impl Identity {
    fn describe(&self) -> wire::Identity {
        let ids = self.identity_ids.get().into_iter().flatten();
        wire::Identity {
            r#type: owned(&self.r#type),
            user_assigned_identities: ids.map(|id| (id.clone(), json!({}))).collect(),
            ..wire::Identity::default()
        }
    }
}
