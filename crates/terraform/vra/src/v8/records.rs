//! Attributes from the members of vRA's records. As in the official provider, an absent member is a zero value.

use std::collections::BTreeSet;

use serde_json::Value;
use vmuster_plugin::{Attr, block};
use vmuster_vra::{Properties, text_of};

/// What the official provider records for a date that vRA does not give.
pub(super) const NO_DATE: &str = "0001-01-01T00:00:00.000Z";

block! {
    pub(crate) struct Reference {
        /// Its id.
        id: String = computed(),
        /// Its name.
        name: String = computed(),
        /// Its description.
        description: String = computed(),
        /// Its version.
        version: String = computed(),
    }
}

impl Reference {
    pub(super) fn of(record: &Value) -> Self {
        let [id, name, description, version] = texts(record, ["id", "name", "description", "version"]);
        Self { id, name, description, version }
    }
}

pub(super) fn texts<const N: usize>(record: &Value, members: [&str; N]) -> [Attr<String>; N] {
    members.map(|member| text_of(&record[member]).into())
}

/// To the millisecond.
pub(super) fn times<const N: usize>(record: &Value, members: [&str; N]) -> [Attr<String>; N] {
    members.map(|member| {
        let text = record[member].as_str().filter(|text| !text.is_empty()).unwrap_or(NO_DATE).to_owned();
        text.parse::<jiff::Timestamp>().map_or(text, |time| format!("{time:.3}")).into()
    })
}

pub(super) fn integers<const N: usize>(record: &Value, members: [&str; N]) -> [Attr<i64>; N] {
    members.map(|member| record[member].as_i64().unwrap_or_default().into())
}

pub(super) fn flag(value: &Value) -> Attr<bool> {
    (*value == true).into()
}

pub(super) fn text_set(list: &Value) -> Attr<BTreeSet<String>> {
    Attr::Known(list.as_array().into_iter().flatten().map(text_of).collect())
}

pub(super) fn text_map(object: &Value) -> Attr<Properties> {
    Attr::Known(object.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text_of(value))).collect())
}

/// A block for each element of a list, for an object, or for nothing.
pub(super) fn blocks<B>(value: &Value, block: fn(&Value) -> B) -> Attr<Vec<B>> {
    Attr::Known(match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(block).collect(),
        single => vec![block(single)],
    })
}
