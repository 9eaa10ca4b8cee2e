//! Managed disks.

use super::{ExtendedLocation, Link, Sku, Tags};

wire! {
    struct Disk {
        id: String,
        name: String,
        location: String,
        extended_location: ExtendedLocation,
        zones: Vec<String>,
        tags: Option<Tags>,
        sku: Sku,
        /// The VM that it is attached to.
        managed_by: String,
        /// All the VMs, if it is shared.
        managed_by_extended: Vec<String>,
        properties: DiskProperties,
    }

    struct DiskProperties {
        provisioning_state: String,
        creation_data: CreationData,
        #[serde(rename = "diskSizeGB")]
        disk_size_gb: i64,
        #[serde(rename = "diskIOPSReadWrite")]
        disk_iops_read_write: i64,
        #[serde(rename = "diskIOPSReadOnly")]
        disk_iops_read_only: i64,
        #[serde(rename = "diskMBpsReadWrite")]
        disk_mbps_read_write: i64,
        #[serde(rename = "diskMBpsReadOnly")]
        disk_mbps_read_only: i64,
        os_type: String,
        hyper_v_generation: String,
        tier: String,
        max_shares: i64,
        bursting_enabled: bool,
        optimized_for_frequent_attach: Option<bool>,
        network_access_policy: String,
        public_network_access: String,
        disk_access_id: String,
        encryption: Encryption,
        encryption_settings_collection: EncryptionSettingsCollection,
        security_profile: DiskSecurity,
    }

    struct CreationData {
        create_option: String,
        performance_plus: Option<bool>,
        logical_sector_size: i64,
        upload_size_bytes: i64,
        source_uri: String,
        source_resource_id: String,
        storage_account_id: String,
        image_reference: Link,
        gallery_image_reference: Link,
    }

    struct Encryption { r#type: String, disk_encryption_set_id: String }

    struct EncryptionSettingsCollection { enabled: bool, encryption_settings: Vec<EncryptionSettings> }

    struct EncryptionSettings { disk_encryption_key: Option<VaultSecret>, key_encryption_key: Option<VaultKey> }

    struct VaultSecret { secret_url: String, source_vault: Link }

    struct VaultKey { key_url: String, source_vault: Link }

    struct DiskSecurity {
        security_type: String,
        #[serde(rename = "secureVMDiskEncryptionSetId")]
        secure_vm_disk_encryption_set_id: String,
    }
}

impl Disk {
    /// Whether its performance is set apart from its size: an Ultra or a Premium SSD v2 disk.
    pub fn is_tunable(sku: &str) -> bool {
        ["UltraSSD_LRS", "PremiumV2_LRS"].iter().any(|tunable| sku.eq_ignore_ascii_case(tunable))
    }
}
