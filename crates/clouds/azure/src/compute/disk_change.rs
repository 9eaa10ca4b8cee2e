//! What can change in a disk that exists, and what each change asks of its VM.

use serde_json::Value as Json;

use super::Disk;
use super::patch::{Member, Patch};

const SIZE: &str = "/properties/diskSizeGB";
const SKU: &str = "/sku/name";
const ENCRYPTION_SET: &str = "/properties/encryption/diskEncryptionSetId";
/// Most disks cannot grow to this size while they are attached.
const LARGE_GB: i64 = 4096;

static MEMBERS: &[Member] = &[
    Member::at("/tags").cleared_by("{}"),
    Member::at(SIZE),
    Member::at("/properties/maxShares"),
    Member::at("/properties/diskIOPSReadWrite"),
    Member::at("/properties/diskIOPSReadOnly"),
    Member::at("/properties/diskMBpsReadWrite"),
    Member::at("/properties/diskMBpsReadOnly"),
    Member::at("/properties/optimizedForFrequentAttach").cleared_by("false"),
    Member::at("/properties/osType").cleared_by(r#""""#),
    Member::at("/properties/encryptionSettingsCollection"),
    Member::at("/properties/networkAccessPolicy"),
    Member::at("/properties/diskAccessId"),
    Member::at("/properties/publicNetworkAccess"),
    Member::at(SKU).with_downtime(),
    Member::at("/properties/tier").with_downtime(),
    Member::at("/properties/burstingEnabled").cleared_by("false").with_downtime(),
    Member::at(ENCRYPTION_SET).with_downtime(),
];

/// The edits that turn one description of a disk into another.
#[derive(Clone, Debug)]
pub struct DiskChange(pub(super) Patch);

/// What a disk needs in order to grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Growth {
    None,
    /// Nothing, if the size of its VM allows it.
    Live,
    Deallocated,
    Detached,
}

impl DiskChange {
    /// Differences in what is fixed at creation are not part of it.
    pub fn between(before: &Disk, after: &Disk) -> Self {
        Self(Patch::between(MEMBERS, before, after))
    }

    pub(super) fn beyond(&self, current: &Disk) -> Self {
        Self(self.0.beyond(current))
    }

    pub(super) fn new_size(&self) -> Option<i64> {
        self.0.get(SIZE)?.as_i64()
    }

    pub(super) fn new_encryption_set(&self) -> Option<&str> {
        self.0.get(ENCRYPTION_SET)?.as_str()
    }

    pub(super) fn growth(&self, current: &Disk) -> Growth {
        let Some(size) = self.new_size() else { return Growth::None };
        let now = &current.properties;
        if !now.os_type.is_empty() {
            Growth::Deallocated
        } else if now.disk_size_gb < LARGE_GB && size >= LARGE_GB && !Disk::is_tunable(&current.sku.name) {
            Growth::Detached
        } else if now.max_shares > 1 {
            Growth::Deallocated
        } else {
            Growth::Live
        }
    }

    pub(super) fn request(&self, current: &Disk) -> Json {
        let mut body = self.0.body();
        if self.0.get("/properties/maxShares").is_some() && self.0.get(SKU).is_none() {
            body["sku"]["name"] = current.sku.name.clone().into();
        }
        body
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_data_disk_of_one_vm_grows_live_and_not_past_four_tebibytes() {
        for (sku, properties, size, expected) in [
            ("Premium_LRS", json!({"diskSizeGB": 10}), 10, Growth::None),
            ("Premium_LRS", json!({"diskSizeGB": 10}), 4095, Growth::Live),
            ("Premium_LRS", json!({"diskSizeGB": 4095}), 4096, Growth::Detached),
            ("Premium_LRS", json!({"diskSizeGB": 4096}), 8192, Growth::Live),
            ("UltraSSD_LRS", json!({"diskSizeGB": 10}), 8192, Growth::Live),
            ("Premium_LRS", json!({"diskSizeGB": 10, "maxShares": 2}), 20, Growth::Deallocated),
            ("Premium_LRS", json!({"diskSizeGB": 10, "osType": "Linux"}), 20, Growth::Deallocated),
        ] {
            let before: Disk = serde_json::from_value(json!({"sku": {"name": sku}, "properties": properties})).unwrap();
            let mut after = before.clone();
            after.properties.disk_size_gb = size;
            assert_eq!(DiskChange::between(&before, &after).growth(&before), expected, "{sku} {properties} to {size}");
        }
    }
}
