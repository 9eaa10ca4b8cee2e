//! The data source `azurerm_managed_disk`.

use serde_json::Value;
use vmuster_azure::compute::parse;
use vmuster_azure::{Fields, Kind};
use vmuster_plugin::{Attr, block};

use super::schema::Keys;
use crate::common::{Base, Sought, Tags, is_group_name, location_of, tags_of};
use crate::lifecycle::Lookup;

block! {
    /// An existing managed disk.
    pub(in crate::compute) struct FoundDisk(sought: Sought) {
        name: String = required(),
        resource_group_name: String = required().check(is_group_name),
        location: String = computed(),
        zones: Vec<String> = computed(),
        tags: Tags = computed(),
        storage_account_type: String = computed(),
        disk_size_gb: i64 = computed(),
        disk_iops_read_write: i64 = computed(),
        disk_mbps_read_write: i64 = computed(),
        os_type: String = computed(),
        create_option: String = computed(),
        image_reference_id: String = computed(),
        source_resource_id: String = computed(),
        source_uri: String = computed(),
        storage_account_id: String = computed(),
        network_access_policy: String = computed(),
        disk_access_id: String = computed(),
        disk_encryption_set_id: String = computed(),
        encryption_settings: Vec<FoundKeys> = computed(),
    }

    pub(in crate::compute) struct FoundKeys(keys: Keys) {
        enabled: bool = computed(),
    }
}

impl Lookup for FoundDisk {
    const TYPE_NAME: &'static str = "azurerm_managed_disk";
    const KIND: Kind = Kind::Disk;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.name]
    }

    fn show(&mut self, disk: &Value) {
        let (it, source) = (disk.at("/properties"), disk.at("/properties/creationData"));
        self.location = location_of(disk);
        self.zones = Attr::Known(disk.texts("/zones"));
        self.tags = tags_of(disk);
        self.storage_account_type = disk.text("/sku/name").into();
        self.disk_size_gb = it.number("/diskSizeGB").into();
        self.disk_iops_read_write = it.number("/diskIOPSReadWrite").into();
        self.disk_mbps_read_write = it.number("/diskMBpsReadWrite").into();
        self.os_type = it.text("/osType").into();
        self.create_option = source.text("/createOption").into();
        self.image_reference_id = source.text("/imageReference/id").into();
        self.source_resource_id = source.text("/sourceResourceId").into();
        self.source_uri = source.text("/sourceUri").into();
        self.storage_account_id = source.text("/storageAccountId").into();
        self.network_access_policy = it.text("/networkAccessPolicy").into();
        self.disk_access_id = it.text("/diskAccessId").into();
        self.disk_encryption_set_id = it.text("/encryption/diskEncryptionSetId").into();
        let enabled = it.flag("/encryptionSettingsCollection/enabled").into();
        let keys = parse(disk).ok().and_then(|disk| Keys::of(&disk));
        self.encryption_settings = Vec::from_iter(keys.map(|keys| FoundKeys { enabled, keys })).into();
    }
}
