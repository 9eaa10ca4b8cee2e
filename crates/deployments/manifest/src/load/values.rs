//! Small values that several sections have.

use std::collections::BTreeMap;
use std::sync::Arc;

use vmuster_document::{Field, Fields};

use super::limits::{MAX_MIB, MAX_TAG_BYTES};
use crate::{Properties, VmResources};

pub(super) const NAME_HINT: &str =
    "use up to 128 ASCII letters, digits, `_`, `-` and `.`, and start with neither `-` nor `.`";

/// Whether a name is safe as a folder's, as a command's argument and in `group/id`.
pub(super) fn is_name(name: &str) -> bool {
    (1..=128).contains(&name.len())
        && !name.starts_with(['-', '.'])
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

pub(super) fn name(field: Field) -> Option<String> {
    let name = field.text().map(|name| is_name(&name).then_some(name))?;
    name.or_else(|| field.fail(format!("{} cannot be a name", field.quoted()), NAME_HINT))
}

/// The map under `key`, and an empty one if there is none.
pub(super) fn properties(parent: Fields, key: &str) -> Properties {
    let mut properties = Properties { origin: parent.whole.origin.clone(), ..Properties::default() };
    if let Some(map) = parent.get(key).and_then(|field| field.map()).filter(|map| map.whole.resolved().is_some()) {
        properties.origin = map.whole.origin.clone();
        for (key, field) in map.entries() {
            Arc::make_mut(&mut properties.values).insert(key.clone(), field.node.to_json());
            Arc::make_mut(&mut properties.origins).insert(key, field.origin.clone());
        }
    }
    properties
}

pub(super) fn tags(parent: Fields) -> BTreeMap<String, String> {
    let map = parent.get("tags").and_then(|field| field.map()).filter(|map| map.whole.resolved().is_some());
    let text = |field: Field| if field.node.as_bool().is_some() { Some(field.node.key_text()) } else { field.text() };
    let mut tags: BTreeMap<_, _> =
        map.iter().flat_map(Fields::entries).filter_map(|(key, field)| Some((key, text(field)?))).collect();
    let bytes = tags.iter().map(|(key, value)| key.len() + value.len()).sum();
    if map.is_some_and(|map| !map.whole.holds_at_most(MAX_TAG_BYTES, bytes, "bytes of tags")) {
        tags.clear();
    }
    tags
}

pub(super) fn vm_resources(field: Field) -> Option<VmResources> {
    let fields = field.fields("`vm_resources`", &["cpu", "ram", "ephemeral_disk_size"])?;
    let cpu = fields.require("cpu").and_then(|cpu| cpu.number(1..=4096));
    let ram = fields.require("ram").and_then(|ram| ram.number(1..=MAX_MIB));
    let ephemeral_disk_mib = fields.require("ephemeral_disk_size")?.number(0..=MAX_MIB)?;
    Some(VmResources { cpu: cpu?, ram_mib: ram?, ephemeral_disk_mib, origin: field.origin.clone() })
}

/// The texts listed under `key`.
pub(super) fn texts<T: FromIterator<String>>(parent: Fields, key: &str) -> T {
    parent.list(key).iter().filter_map(Field::text).collect()
}

/// The items under `key`, and none if there are more than `most`.
pub(super) fn few<'a>(parent: Fields<'a>, key: &str, most: usize, things: &str) -> Vec<Field<'a>> {
    parent.get(key).and_then(|list| list.list_of_at_most(most, things)).unwrap_or_default()
}
