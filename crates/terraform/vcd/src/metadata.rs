//! The metadata attributes that vApps and VMs share.

use std::collections::BTreeMap;

use vmuster_plugin::{Attr, block};
use vmuster_vcd::Metadata;

block! {
    /// One typed metadata entry.
    pub struct MetadataEntry {
        key: String = optional(),
        value: String = optional(),
        r#type: String = optional(),
        user_access: String = optional(),
        is_system: bool = optional(),
    }
}

pub(crate) type TextMap = BTreeMap<String, String>;

/// `metadata`, `metadata_entry` and `inherited_metadata`.
pub(crate) fn attributes(metadata: &Metadata) -> (Attr<TextMap>, Attr<Vec<MetadataEntry>>, Attr<TextMap>) {
    let entries = |origin: bool| metadata.0.iter().filter(move |entry| entry.is_origin() == origin);
    let map = |origin| entries(origin).map(|entry| (entry.key.clone(), entry.value.clone())).collect::<TextMap>();
    let blocks = entries(false).map(|entry| MetadataEntry {
        key: entry.key.clone().into(),
        value: entry.value.clone().into(),
        r#type: entry.kind.clone().into(),
        user_access: entry.visibility.clone().into(),
        is_system: entry.system.into(),
    });
    (map(false).into(), blocks.collect::<Vec<_>>().into(), map(true).into())
}
