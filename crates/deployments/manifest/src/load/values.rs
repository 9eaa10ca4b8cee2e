//! Small values that several sections have.

use std::collections::BTreeMap;
use std::sync::Arc;

use vmuster_document::{Field, Fields};

use crate::Properties;

pub(super) const NAME_HINT: &str =
    "use up to 128 ASCII letters, digits, `_`, `-` and `.`, and start with neither `-` nor `.`";

/// About a million GiB.
pub(super) const MAX_MIB: u64 = 1 << 30;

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
            properties.origins.insert(key, field.origin.clone());
        }
    }
    properties
}

pub(super) fn tags(parent: Fields) -> BTreeMap<String, String> {
    let map = parent.get("tags").and_then(|field| field.map()).filter(|map| map.whole.resolved().is_some());
    let text = |field: Field| if field.node.as_bool().is_some() { Some(field.node.key_text()) } else { field.text() };
    map.iter().flat_map(Fields::entries).filter_map(|(key, field)| Some((key, text(field)?))).collect()
}

/// The texts listed under `key`.
pub(super) fn texts(parent: Fields, key: &str) -> Vec<String> {
    parent.list(key).iter().filter_map(Field::text).collect()
}
