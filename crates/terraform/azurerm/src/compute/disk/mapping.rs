//! Between a disk's attributes and Azure's description of it.

use vmuster_azure::compute::{
    CreationData, Disk, DiskProperties, DiskSecurity, Encryption, EncryptionSettings, EncryptionSettingsCollection,
    ExtendedLocation, Sku, VaultKey, VaultSecret,
};
use vmuster_azure::normal_location;

use super::schema::{DiskKey, Keys, ManagedDisk, WrappingKey};
use crate::common::{is_on, respell, text};
use crate::compute::{number, owned};

const TRUSTED_LAUNCH: &str = "TrustedLaunch";

impl ManagedDisk {
    pub(super) fn describe(&self) -> Disk {
        let keys: Vec<_> = self.encryption_settings.items().iter().map(Keys::describe).collect();
        let is_trusted = is_on(&self.trusted_launch_enabled);
        let is_public = is_on(&self.public_network_access_enabled);
        let properties = DiskProperties {
            provisioning_state: String::new(),
            creation_data: CreationData {
                create_option: owned(&self.create_option),
                performance_plus: Some(is_on(&self.performance_plus_enabled)),
                logical_sector_size: number(&self.logical_sector_size),
                upload_size_bytes: number(&self.upload_size_bytes),
                source_uri: owned(&self.source_uri),
                source_resource_id: owned(&self.source_resource_id),
                storage_account_id: owned(&self.storage_account_id),
                image_reference: text(&self.image_reference_id).into(),
                gallery_image_reference: text(&self.gallery_image_reference_id).into(),
            },
            disk_size_gb: number(&self.disk_size_gb),
            disk_iops_read_write: number(&self.disk_iops_read_write),
            disk_iops_read_only: number(&self.disk_iops_read_only),
            disk_mbps_read_write: number(&self.disk_mbps_read_write),
            disk_mbps_read_only: number(&self.disk_mbps_read_only),
            os_type: owned(&self.os_type),
            hyper_v_generation: owned(&self.hyper_v_generation),
            tier: owned(&self.tier),
            max_shares: number(&self.max_shares),
            bursting_enabled: is_on(&self.on_demand_bursting_enabled),
            optimized_for_frequent_attach: Some(is_on(&self.optimized_frequent_attach_enabled)),
            network_access_policy: owned(&self.network_access_policy),
            public_network_access: if is_public { "Enabled" } else { "Disabled" }.into(),
            disk_access_id: owned(&self.disk_access_id),
            encryption: Encryption {
                r#type: String::new(),
                disk_encryption_set_id: owned(&self.disk_encryption_set_id),
            },
            encryption_settings_collection: EncryptionSettingsCollection {
                enabled: !keys.is_empty(),
                encryption_settings: keys,
            },
            security_profile: DiskSecurity {
                security_type: if is_trusted { TRUSTED_LAUNCH } else { text(&self.security_type) }.into(),
                secure_vm_disk_encryption_set_id: owned(&self.secure_vm_disk_encryption_set_id),
            },
        };
        Disk {
            location: normal_location(text(&self.placed.location)),
            extended_location: ExtendedLocation::edge_zone(text(&self.edge_zone)),
            zones: self.zone.non_empty().map(Into::into).into_iter().collect(),
            tags: Some(self.placed.tags.cloned().unwrap_or_default()),
            sku: Sku { name: owned(&self.storage_account_type) },
            properties,
            ..Disk::default()
        }
    }

    pub(super) fn take(&mut self, disk: Disk) {
        let (it, source) = (&disk.properties, &disk.properties.creation_data);
        self.zone = disk.zones.first().map_or("", String::as_str).into();
        self.edge_zone = normal_location(&disk.extended_location.name).into();
        self.disk_size_gb = it.disk_size_gb.into();

        self.create_option = source.create_option.as_str().into();
        respell(&mut self.source_resource_id, &source.source_resource_id);
        self.source_uri = source.source_uri.as_str().into();
        respell(&mut self.storage_account_id, &source.storage_account_id);
        // A disk from a gallery names its image in both.
        let gallery_image = &source.gallery_image_reference.id;
        respell(&mut self.gallery_image_reference_id, gallery_image);
        respell(&mut self.image_reference_id, if gallery_image.is_empty() { &source.image_reference.id } else { "" });
        self.upload_size_bytes = source.upload_size_bytes.into();
        self.os_type = it.os_type.as_str().into();
        self.hyper_v_generation = it.hyper_v_generation.as_str().into();

        self.tier = it.tier.as_str().into();
        self.on_demand_bursting_enabled = it.bursting_enabled.into();
        self.performance_plus_enabled = source.performance_plus.unwrap_or_default().into();
        self.optimized_frequent_attach_enabled = it.optimized_for_frequent_attach.unwrap_or_default().into();
        self.max_shares = it.max_shares.into();
        self.disk_iops_read_write = it.disk_iops_read_write.into();
        self.disk_mbps_read_write = it.disk_mbps_read_write.into();
        self.disk_iops_read_only = it.disk_iops_read_only.into();
        self.disk_mbps_read_only = it.disk_mbps_read_only.into();
        self.logical_sector_size = Some(source.logical_sector_size).filter(|size| *size > 0).into();

        self.network_access_policy = it.network_access_policy.as_str().into();
        respell(&mut self.disk_access_id, &it.disk_access_id);
        self.public_network_access_enabled = (it.public_network_access != "Disabled").into();

        respell(&mut self.disk_encryption_set_id, &it.encryption.disk_encryption_set_id);
        self.encryption_settings = Vec::from_iter(Keys::of(&disk)).into();
        let security = &it.security_profile;
        let is_trusted = security.security_type == TRUSTED_LAUNCH;
        self.trusted_launch_enabled = is_trusted.into();
        self.security_type = if is_trusted { "" } else { &security.security_type }.into();
        respell(&mut self.secure_vm_disk_encryption_set_id, &security.secure_vm_disk_encryption_set_id);
        self.storage_account_type = disk.sku.name.into();
    }
}

impl Keys {
    fn describe(&self) -> EncryptionSettings {
        let secret = |key: &DiskKey| VaultSecret {
            secret_url: owned(&key.secret_url),
            source_vault: text(&key.source_vault_id).into(),
        };
        let key = |key: &WrappingKey| VaultKey {
            key_url: owned(&key.key_url),
            source_vault: text(&key.source_vault_id).into(),
        };
        EncryptionSettings {
            disk_encryption_key: self.disk_encryption_key.items().first().map(secret),
            key_encryption_key: self.key_encryption_key.items().first().map(key),
        }
    }

    pub(super) fn of(disk: &Disk) -> Option<Self> {
        let keys = disk.properties.encryption_settings_collection.encryption_settings.first()?.clone();
        let secret = keys.disk_encryption_key?;
        let secret = DiskKey { secret_url: secret.secret_url.into(), source_vault_id: secret.source_vault.id.into() };
        let wrapping = (keys.key_encryption_key.into_iter())
            .map(|key| WrappingKey { key_url: key.key_url.into(), source_vault_id: key.source_vault.id.into() });
        Some(Self { disk_encryption_key: vec![secret].into(), key_encryption_key: wrapping.collect::<Vec<_>>().into() })
    }
}
