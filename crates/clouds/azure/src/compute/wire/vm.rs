//! Virtual machines.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{ExtendedLocation, Link, OsProfile, Tags};

wire! {
    struct Vm {
        id: String,
        name: String,
        etag: String,
        location: String,
        extended_location: ExtendedLocation,
        zones: Vec<String>,
        tags: Option<Tags>,
        identity: Identity,
        plan: Option<Plan>,
        properties: VmProperties,
    }

    struct VmProperties {
        /// Tells it from an earlier VM of the same name.
        vm_id: String,
        provisioning_state: String,
        hardware_profile: HardwareProfile,
        storage_profile: StorageProfile,
        network_profile: NetworkProfile,
        /// Absent if the VM was made from an existing OS disk.
        os_profile: Option<OsProfile>,
        security_profile: SecurityProfile,
        diagnostics_profile: DiagnosticsProfile,
        application_profile: ApplicationProfile,
        scheduled_events_profile: Option<ScheduledEvents>,
        additional_capabilities: Capabilities,
        priority: String,
        eviction_policy: String,
        billing_profile: BillingProfile,
        license_type: String,
        extensions_time_budget: String,
        availability_set: Link,
        virtual_machine_scale_set: Link,
        platform_fault_domain: Option<i64>,
        proximity_placement_group: Link,
        host: Link,
        host_group: Link,
        capacity_reservation: CapacityReservation,
        /// In base64. Only a read of this VM alone returns it.
        user_data: String,
        /// Returned only when asked for.
        instance_view: InstanceView,
    }

    struct Identity {
        r#type: String,
        principal_id: String,
        tenant_id: String,
        user_assigned_identities: BTreeMap<String, Json>,
    }

    /// The terms of a marketplace image.
    struct Plan { name: String, product: String, publisher: String }

    struct HardwareProfile { vm_size: String }

    struct StorageProfile {
        image_reference: ImageReference,
        os_disk: OsDisk,
        data_disks: Option<Vec<DataDisk>>,
        disk_controller_type: String,
    }

    struct ImageReference {
        publisher: String,
        offer: String,
        sku: String,
        version: String,
        id: String,
        community_gallery_image_id: String,
        shared_gallery_image_id: String,
    }

    struct OsDisk {
        name: String,
        os_type: String,
        create_option: String,
        delete_option: String,
        caching: String,
        #[serde(rename = "diskSizeGB")]
        disk_size_gb: i64,
        write_accelerator_enabled: Option<bool>,
        /// Present if the disk is ephemeral.
        diff_disk_settings: Option<DiffDiskSettings>,
        managed_disk: ManagedDisk,
        /// Present if the disk is a blob, and not a managed disk.
        vhd: Option<Json>,
    }

    struct DiffDiskSettings { option: String, placement: String }

    struct DataDisk {
        lun: Option<i64>,
        name: String,
        create_option: String,
        caching: String,
        write_accelerator_enabled: Option<bool>,
        managed_disk: ManagedDisk,
    }

    struct ManagedDisk {
        id: String,
        storage_account_type: String,
        disk_encryption_set: Link,
        security_profile: VmDiskSecurity,
    }

    struct VmDiskSecurity { security_encryption_type: String, disk_encryption_set: Link }

    struct NetworkProfile { network_interfaces: Vec<NicLink> }

    struct NicLink { id: String, properties: NicLinkProperties }

    struct NicLinkProperties { primary: Option<bool>, delete_option: String }

    struct SecurityProfile { security_type: String, encryption_at_host: bool, uefi_settings: UefiSettings }

    struct UefiSettings { secure_boot_enabled: Option<bool>, v_tpm_enabled: Option<bool> }

    struct DiagnosticsProfile { boot_diagnostics: BootDiagnostics }

    struct BootDiagnostics { enabled: Option<bool>, storage_uri: Option<String> }

    struct ApplicationProfile { gallery_applications: Option<Vec<GalleryApplication>> }

    struct GalleryApplication {
        package_reference_id: String,
        configuration_reference: String,
        order: Option<i64>,
        tags: String,
        enable_automatic_upgrade: Option<bool>,
        treat_failure_as_deployment_failure: Option<bool>,
    }

    struct ScheduledEvents { os_image_notification_profile: Notification, terminate_notification_profile: Notification }

    struct Notification { enable: Option<bool>, not_before_timeout: String }

    struct Capabilities {
        #[serde(rename = "ultraSSDEnabled")]
        ultra_ssd_enabled: Option<bool>,
        hibernation_enabled: Option<bool>,
    }

    struct BillingProfile { max_price: Option<f64> }

    struct CapacityReservation { capacity_reservation_group: Link }

    struct InstanceView { statuses: Vec<Status> }

    struct Status { code: String }
}

impl Vm {
    pub fn os_disk(&self) -> &OsDisk {
        &self.properties.storage_profile.os_disk
    }

    pub fn data_disks(&self) -> &[DataDisk] {
        self.properties.storage_profile.data_disks.as_deref().unwrap_or_default()
    }

    /// A value that changes whenever the VM does, if the server gives one. An etag alone would not do: it is a
    /// counter, which starts again for the next VM of this name.
    pub fn revision(&self) -> Option<String> {
        (!self.etag.is_empty()).then(|| format!("{}/{}", self.properties.vm_id, self.etag.trim_matches('"')))
    }
}

impl ImageReference {
    /// A managed image, or one in a private, shared or community gallery.
    pub fn by_id(id: &str) -> Self {
        let mut image = Self::default();
        let member = match id.split('/').nth(1).map(str::to_ascii_lowercase).as_deref() {
            Some("communitygalleries") => &mut image.community_gallery_image_id,
            Some("sharedgalleries") => &mut image.shared_gallery_image_id,
            _ => &mut image.id,
        };
        id.clone_into(member);
        image
    }

    /// The id of the image, unless it is from the marketplace.
    pub fn any_id(&self) -> Option<&str> {
        let ids = [&self.shared_gallery_image_id, &self.community_gallery_image_id, &self.id];
        ids.into_iter().map(String::as_str).find(|id| !id.is_empty())
    }
}

impl NetworkProfile {
    /// These interfaces, of which the first is primary.
    pub fn of(ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let link = |(index, id): (usize, String)| NicLink {
            id,
            properties: NicLinkProperties { primary: Some(index == 0), ..NicLinkProperties::default() },
        };
        Self { network_interfaces: ids.into_iter().map(Into::into).enumerate().map(link).collect() }
    }
}
