//! The attributes that Linux and Windows VMs share.

use std::collections::BTreeSet;

use vmuster_azure::{Kind, normal_location, same};
use vmuster_plugin::block;

use super::checks::{base64, duration, image_id, vm_name, web_address};
use crate::common::{Placed, is_id_of, is_not_blank, must};
use crate::compute::{CACHING, Check, is_id_in};

/// Settings of the guest's first boot, which a VM that starts from an existing disk does not have.
pub(super) const NOT_WITH_EXISTING_DISK: &[&str] = &["os_managed_disk_id"];

const OS_DISK_TYPES: &[&str] = &["Standard_LRS", "StandardSSD_LRS", "StandardSSD_ZRS", "Premium_LRS", "Premium_ZRS"];

block! {
    pub(in crate::compute) struct Machine(placed: Placed) {
        name: String = required().replace().check(vm_name),
        /// Such as `Standard_D2s_v5`. A change restarts the VM, or deallocates it if its hardware lacks the size.
        size: String = required().check(is_not_blank),
        /// The first is the primary one. A change deallocates the VM.
        network_interface_ids: Vec<String> = required().check(interfaces).same_when(same_ids),
        os_disk: Vec<OsDisk> = list_block().min_items(1).max_items(1),
        /// An existing disk to start from, in place of an image.
        os_managed_disk_id: String = optional_computed()
            .replace()
            .ignore_case()
            .check(is_id_of(Kind::Disk))
            .exactly_one_of(&["os_managed_disk_id", "source_image_id", "source_image_reference"]),
        /// A managed image, or an image in a gallery.
        source_image_id: String = optional().replace().check(image_id),
        source_image_reference: Vec<Image> = list_block().max_items(1).replace(),
        plan: Vec<Plan> = list_block().max_items(1).replace(),
        /// A change deallocates the VM.
        disk_controller_type: String = optional_computed().one_of(&["SCSI", "NVMe"]),

        zone: String = optional().replace().check(is_not_blank),
        edge_zone: String = optional().replace().stored_as(normal_location).check(is_not_blank),
        availability_set_id: String = optional()
            .replace()
            .ignore_case()
            .check(is_id_of(Kind::AvailabilitySet))
            .conflicts_with(&["capacity_reservation_group_id", "virtual_machine_scale_set_id", "zone"]),
        virtual_machine_scale_set_id: String = optional().ignore_case().check(is_id_in("virtualMachineScaleSets")),
        /// The fault domain in the scale set.
        platform_fault_domain: i64 = optional().default(-1).replace().at_least(-1),
        /// A change deallocates the VM.
        proximity_placement_group_id: String = optional().ignore_case().check(is_id_in("proximityPlacementGroups")),
        /// A change deallocates the VM.
        capacity_reservation_group_id: String = optional()
            .ignore_case()
            .check(is_id_in("capacityReservationGroups"))
            .conflicts_with(&["proximity_placement_group_id"]),
        /// A change deallocates the VM.
        dedicated_host_id: String =
            optional().ignore_case().check(is_id_in("hosts")).conflicts_with(&["dedicated_host_group_id"]),
        /// A change deallocates the VM.
        dedicated_host_group_id: String = optional().ignore_case().check(is_id_in("hostGroups")),

        priority: String = optional().default("Regular").replace().one_of(&["Regular", "Spot"]),
        /// A Spot VM must have one.
        eviction_policy: String = optional().replace().one_of(&["Deallocate", "Delete"]),
        /// The most to pay for an hour of a Spot VM, in US dollars, or -1 for any price. A change deallocates the VM.
        max_bid_price: f64 = optional().default(-1.0).check(is_price),

        /// For the first boot, in base64.
        custom_data: String = optional().replace().sensitive().check(base64).conflicts_with(NOT_WITH_EXISTING_DISK),
        /// What the guest can read from the metadata service, in base64.
        user_data: String = optional().check(base64),
        /// True unless set.
        provision_vm_agent: bool = optional_computed().replace().conflicts_with(NOT_WITH_EXISTING_DISK),
        /// True unless set.
        allow_extension_operations: bool = optional_computed().conflicts_with(NOT_WITH_EXISTING_DISK),
        extensions_time_budget: String = optional().default("PT1H30M").check(duration(15, 120)),
        vm_agent_platform_updates_enabled: bool =
            optional_computed().deprecated("Azure has made it read-only, so a change is refused. Remove it."),
        patch_assessment_mode: String = optional_computed()
            .one_of(&["ImageDefault", "AutomaticByPlatform"])
            .conflicts_with(NOT_WITH_EXISTING_DISK),
        /// Needs the `patch_mode` `AutomaticByPlatform`.
        reboot_setting: String =
            optional().one_of(&["Always", "IfRequired", "Never"]).conflicts_with(NOT_WITH_EXISTING_DISK),
        /// Needs the `patch_mode` `AutomaticByPlatform`.
        bypass_platform_safety_checks_on_user_schedule_enabled: bool =
            optional().default(false).conflicts_with(NOT_WITH_EXISTING_DISK),
        gallery_application: Vec<Application> = list_block().max_items(100).conflicts_with(NOT_WITH_EXISTING_DISK),

        secure_boot_enabled: bool = optional().default(false).replace(),
        vtpm_enabled: bool = optional().default(false).replace(),
        /// A change deallocates the VM.
        encryption_at_host_enabled: bool = optional().default(false),
        identity: Vec<Identity> = list_block().max_items(1),
        /// A change deallocates the VM.
        additional_capabilities: Vec<Capabilities> = list_block().max_items(1),
        boot_diagnostics: Vec<BootDiagnostics> = list_block().max_items(1),
        os_image_notification: Vec<ImageNotification> = list_block().max_items(1),
        termination_notification: Vec<TerminationNotification> = list_block().max_items(1).computed(),

        /// Azure's own UUID for it.
        virtual_machine_id: String = computed(),
        private_ip_address: String = computed(),
        private_ip_addresses: Vec<String> = computed(),
        public_ip_address: String = computed(),
        public_ip_addresses: Vec<String> = computed(),
    }

    /// A change in place deallocates the VM.
    pub(in crate::compute) struct OsDisk {
        id: String = computed(),
        name: String = optional_computed().replace(),
        caching: String = required().one_of(CACHING),
        /// Required unless `os_managed_disk_id` is set.
        storage_account_type: String = optional_computed().replace().one_of(OS_DISK_TYPES),
        /// It can only grow.
        disk_size_gb: i64 = optional_computed().between(0, 4095),
        write_accelerator_enabled: bool = optional().default(false),
        diff_disk_settings: Vec<Ephemeral> = list_block().max_items(1).replace(),
        disk_encryption_set_id: String = optional()
            .ignore_case()
            .check(is_id_in("diskEncryptionSets"))
            .conflicts_with(&["secure_vm_disk_encryption_set_id"]),
        /// Makes it a confidential VM.
        security_encryption_type: String = optional().replace().one_of(&["VMGuestStateOnly", "DiskWithVMGuestState"]),
        secure_vm_disk_encryption_set_id: String =
            optional().replace().ignore_case().check(is_id_in("diskEncryptionSets")),
    }

    /// Keeps the OS disk on the host. Such a VM cannot be deallocated, and is powered off instead.
    pub(in crate::compute) struct Ephemeral {
        option: String = required().one_of(&["Local"]),
        placement: String = optional().default("CacheDisk").one_of(&["CacheDisk", "ResourceDisk", "NvmeDisk"]),
    }

    /// An image from the marketplace.
    pub(in crate::compute) struct Image {
        publisher: String = required().check(is_not_blank),
        offer: String = required().check(is_not_blank),
        sku: String = required().check(is_not_blank),
        version: String = required().check(is_not_blank),
    }

    /// The terms under which a marketplace image is sold.
    pub(in crate::compute) struct Plan {
        name: String = required(),
        product: String = required(),
        publisher: String = required(),
    }

    pub(in crate::compute) struct Application {
        version_id: String = required().check(is_id_in("versions")),
        configuration_blob_uri: String = optional().check(web_address),
        order: i64 = optional().default(0).between(0, i32::MAX.into()),
        tag: String = optional().check(is_not_blank),
        automatic_upgrade_enabled: bool = optional().default(false),
        treat_failure_as_deployment_failure_enabled: bool = optional().default(false),
    }

    pub(in crate::compute) struct Identity {
        r#type: String = required().one_of(&["SystemAssigned", "UserAssigned", "SystemAssigned, UserAssigned"]),
        identity_ids: BTreeSet<String> = optional().check(identities),
        principal_id: String = computed(),
        tenant_id: String = computed(),
    }

    pub(in crate::compute) struct Capabilities {
        ultra_ssd_enabled: bool = optional().default(false),
        hibernation_enabled: bool = optional().default(false),
    }

    pub(in crate::compute) struct BootDiagnostics {
        /// Left out, Azure keeps the output in storage of its own.
        storage_account_uri: String = optional(),
    }

    pub(in crate::compute) struct ImageNotification {
        timeout: String = optional().default("PT15M").one_of(&["PT15M"]),
    }

    pub(in crate::compute) struct TerminationNotification {
        enabled: bool = required(),
        timeout: String = optional().default("PT5M").check(duration(5, 15)),
    }
}

fn interfaces(ids: &[String]) -> Check {
    must(!ids.is_empty(), "name at least one interface")?;
    ids.iter().try_for_each(|id| is_id_of(Kind::Nic)(id))
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "the form of every check")]
fn is_price(price: &f64) -> Check {
    must(*price > 0.0 || price.total_cmp(&-1.0).is_eq(), "be above 0, or -1")
}

fn identities(ids: &BTreeSet<String>) -> Check {
    ids.iter().try_for_each(|id| is_id_in("userAssignedIdentities")(id))
}

fn same_ids(a: &[String], b: &[String]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
}

/// An import cannot learn the password, and stores this in its place.
pub(super) const IMPORTED_PASSWORD: &str = "ignored-as-imported";

pub(super) fn either_is_imported(prior: &str, configured: &str) -> bool {
    [prior, configured].contains(&IMPORTED_PASSWORD)
}
