//! The attributes of a managed disk, and the rules between them.

use vmuster_azure::compute::Disk;
use vmuster_azure::normal_location;
use vmuster_plugin::{Attr, block};

use crate::common::{Placed, is_not_blank, is_on, must, text};
use crate::compute::rules::{Breaches, is_none_of, is_set, is_unset};
use crate::compute::{is_id_in, number};

const TYPES: &[&str] = &[
    "Standard_LRS",
    "StandardSSD_LRS",
    "StandardSSD_ZRS",
    "Premium_LRS",
    "Premium_ZRS",
    "PremiumV2_LRS",
    "UltraSSD_LRS",
];
const PREMIUM: &[&str] = &["Premium_LRS", "Premium_ZRS"];
const IMPORTS: &[&str] = &["Import", "ImportSecure"];
const COPIES: &[&str] = &["Copy", "Restore"];
const CUSTOMER_KEY: &str = "ConfidentialVM_DiskEncryptedWithCustomerKey";

block! {
    /// A disk that exists apart from any VM.
    pub(in crate::compute) struct ManagedDisk(placed: Placed) {
        name: String = required().replace(),
        zone: String = optional().replace().check(is_not_blank),
        edge_zone: String = optional().replace().stored_as(normal_location).check(is_not_blank),
        /// A change deallocates its VM.
        storage_account_type: String = required().one_of(TYPES),
        /// It can only grow. That deallocates its VM, unless the disk and the VM's size allow it live.
        disk_size_gb: i64 = optional_computed().between(0, 65536),

        create_option: String =
            required().replace().one_of(&["Empty", "Copy", "Restore", "FromImage", "Import", "ImportSecure", "Upload"]),
        /// The disk, snapshot or restore point, for `Copy` and `Restore`.
        source_resource_id: String = optional().replace().ignore_case(),
        /// The blob, for `Import` and `ImportSecure`.
        source_uri: String = optional_computed().replace(),
        /// The account of that blob.
        storage_account_id: String = optional().replace().ignore_case().check(is_id_in("storageAccounts")),
        /// A marketplace image, for `FromImage`.
        image_reference_id: String = optional().replace().ignore_case().conflicts_with(&["gallery_image_reference_id"]),
        /// An image version in a gallery, for `FromImage`.
        gallery_image_reference_id: String = optional().replace().ignore_case().check(is_id_in("versions")),
        /// For `Upload`.
        upload_size_bytes: i64 = optional().default(0).replace().at_least(1),
        os_type: String = optional().one_of(&["Linux", "Windows"]),
        hyper_v_generation: String = optional().replace().one_of(&["V1", "V2"]),

        /// The performance tier of a Premium disk. A change deallocates its VM.
        tier: String = optional_computed(),
        /// For a Premium disk of over 512 GB. A change deallocates its VM.
        on_demand_bursting_enabled: bool = optional().default(false),
        performance_plus_enabled: bool = optional().default(false).replace(),
        optimized_frequent_attach_enabled: bool = optional().default(false),
        /// How many VMs can have it at once.
        max_shares: i64 = optional_computed().between(2, 10),
        /// For an Ultra or Premium v2 disk.
        disk_iops_read_write: i64 = optional_computed().at_least(1),
        /// For an Ultra or Premium v2 disk.
        disk_mbps_read_write: i64 = optional_computed().at_least(1),
        /// For a shared Ultra or Premium v2 disk.
        disk_iops_read_only: i64 = optional_computed().at_least(1),
        /// For a shared Ultra or Premium v2 disk.
        disk_mbps_read_only: i64 = optional_computed().at_least(1),
        /// For an Ultra or Premium v2 disk: 512 or 4096.
        logical_sector_size: i64 =
            optional_computed().replace().check(|size: &i64| must([512, 4096].contains(size), "be 512 or 4096")),

        network_access_policy: String = optional().default("AllowAll").one_of(&["AllowAll", "AllowPrivate", "DenyAll"]),
        /// For `AllowPrivate`.
        disk_access_id: String = optional().ignore_case().check(is_id_in("diskAccesses")),
        public_network_access_enabled: bool = optional().default(true),

        /// A change deallocates its VM. It cannot be removed.
        disk_encryption_set_id: String = optional()
            .ignore_case()
            .check(is_id_in("diskEncryptionSets"))
            .conflicts_with(&["secure_vm_disk_encryption_set_id"]),
        encryption_settings: Vec<Keys> = list_block().max_items(1).replace_on_removal(),
        trusted_launch_enabled: bool = optional().default(false).replace(),
        security_type: String = optional().replace().one_of(&[
            "ConfidentialVM_VMGuestStateOnlyEncryptedWithPlatformKey",
            "ConfidentialVM_DiskEncryptedWithPlatformKey",
            CUSTOMER_KEY,
        ]),
        secure_vm_disk_encryption_set_id: String =
            optional().replace().ignore_case().check(is_id_in("diskEncryptionSets")),
    }

    /// The keys of Azure Disk Encryption.
    pub(in crate::compute) struct Keys {
        disk_encryption_key: Vec<DiskKey> = list_block().min_items(1).max_items(1),
        key_encryption_key: Vec<WrappingKey> = list_block().max_items(1),
    }

    pub(in crate::compute) struct DiskKey {
        secret_url: String = required(),
        source_vault_id: String = required(),
    }

    pub(in crate::compute) struct WrappingKey {
        key_url: String = required(),
        source_vault_id: String = required(),
    }
}

impl ManagedDisk {
    /// The rules on a new disk's source.
    pub(super) fn source_rules(&self, rules: &mut Breaches) {
        let sources: [(&str, &Attr<String>, &[&str]); 3] = [
            ("source_uri", &self.source_uri, IMPORTS),
            ("storage_account_id", &self.storage_account_id, IMPORTS),
            ("source_resource_id", &self.source_resource_id, COPIES),
        ];
        let option = text(&self.create_option);
        let needed = format!("must be set when `create_option` is {option}");
        let unused = format!("has no use when `create_option` is {option}");
        for (name, value, options) in sources {
            rules.note(options.contains(&option) && is_unset(value), name, &needed);
            rules.note(is_set(value) && is_none_of(&self.create_option, options), name, &unused);
        }
        let images = [&self.image_reference_id, &self.gallery_image_reference_id];
        let either = "image_reference_id` or `gallery_image_reference_id";
        rules.note(option == "FromImage" && images.into_iter().all(is_unset), either, &needed);
        rules.note(images.into_iter().any(is_set) && is_none_of(&self.create_option, &["FromImage"]), either, &unused);
        let has_upload = number(&self.upload_size_bytes) > 0;
        rules.note(option == "Upload" && self.upload_size_bytes.is_null(), "upload_size_bytes", &needed);
        rules.note(has_upload && is_none_of(&self.create_option, &["Upload"]), "upload_size_bytes", &unused);

        let has_no_os = is_none_of(&self.create_option, &["FromImage", "Import", "ImportSecure"]);
        let needs_os = "needs the `create_option` FromImage, Import or ImportSecure";
        let (is_trusted, is_confidential) = (is_on(&self.trusted_launch_enabled), is_set(&self.security_type));
        rules.note(is_trusted && has_no_os, "trusted_launch_enabled", needs_os);
        rules.note(is_confidential && has_no_os, "security_type", needs_os);
        rules.note(is_confidential && is_trusted, "security_type", "cannot be set with `trusted_launch_enabled`");
        let set = &self.secure_vm_disk_encryption_set_id;
        rules.note(
            text(&self.security_type) == CUSTOMER_KEY && is_unset(set)
                || is_set(set) && is_none_of(&self.security_type, &[CUSTOMER_KEY]),
            "secure_vm_disk_encryption_set_id",
            &format!("must be set if, and only if, `security_type` is {CUSTOMER_KEY}"),
        );
    }

    /// The rules on what a configuration may ask of its type of disk. Azure reports these values for every type, so
    /// one that `prior` holds is no request.
    pub(super) fn type_rules(&self, prior: &Self, rules: &mut Breaches) {
        let kind = &self.storage_account_type;
        let is_fixed = is_set(kind) && !Disk::is_tunable(text(kind));
        for (name, value, before) in [
            ("disk_iops_read_write", self.disk_iops_read_write, prior.disk_iops_read_write),
            ("disk_mbps_read_write", self.disk_mbps_read_write, prior.disk_mbps_read_write),
            ("disk_iops_read_only", self.disk_iops_read_only, prior.disk_iops_read_only),
            ("disk_mbps_read_only", self.disk_mbps_read_only, prior.disk_mbps_read_only),
            ("logical_sector_size", self.logical_sector_size, prior.logical_sector_size),
        ] {
            let is_asked = value.get().is_some() && value != before;
            let is_unshared = self.max_shares.is_null() && number(&prior.max_shares) == 0;
            rules.note(is_asked && is_fixed, name, "is only for UltraSSD_LRS and PremiumV2_LRS disks");
            rules.note(is_asked && name.ends_with("read_only") && is_unshared, name, "needs `max_shares`");
        }
        let only_premium = "is only for Premium_LRS and Premium_ZRS disks";
        rules.note(is_set(&self.tier) && self.tier != prior.tier && is_none_of(kind, PREMIUM), "tier", only_premium);
        let (bursts, name) = (is_on(&self.on_demand_bursting_enabled), "on_demand_bursting_enabled");
        rules.note(bursts && is_none_of(kind, PREMIUM), name, only_premium);
        rules.note(bursts && (1..=512).contains(&number(&self.disk_size_gb)), name, "needs a disk of over 512 GB");
        let is_open = is_none_of(&self.network_access_policy, &["AllowPrivate"]);
        rules.note(
            is_set(&self.disk_access_id) && self.disk_access_id != prior.disk_access_id && is_open,
            "disk_access_id",
            "needs the `network_access_policy` AllowPrivate",
        );
    }
}
