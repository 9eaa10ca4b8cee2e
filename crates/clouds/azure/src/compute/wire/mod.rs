//! The JSON of `Microsoft.Compute`, as far as we read or write it.
//!
//! A member that is absent, null or empty reads as its type's default, and a default is not sent. So a member is an
//! `Option` only where its presence matters: `Some(false)` is sent, and `false` is not.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use vmuster_runtime::Secret;

use crate::{Error, Fields, apply_changes, normal_location};

macro_rules! wire {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $ty:ty),+ $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {$(
            $(#[$field_meta])*
            #[serde(skip_serializing_if = "crate::compute::wire::is_default")]
            #[serde(deserialize_with = "crate::compute::wire::null_as_default")]
            pub $field: $ty,
        )+}
    )+};
}

mod disk;
mod guest;
mod vm;

pub use disk::*;
pub use guest::*;
pub use vm::*;

pub type Tags = std::collections::BTreeMap<String, String>;

wire! {
    /// A reference to another resource.
    struct Link { id: String }

    struct Sku { name: String }

    /// An edge zone.
    struct ExtendedLocation { name: String, r#type: String }
}

impl<T: Into<String>> From<T> for Link {
    fn from(id: T) -> Self {
        Self { id: id.into() }
    }
}

impl ExtendedLocation {
    /// The edge zone of this name, or none if the name is empty.
    pub fn edge_zone(name: &str) -> Self {
        if name.is_empty() { Self::default() } else { Self { name: normal_location(name), r#type: "EdgeZone".into() } }
    }
}

/// Reads a [`Vm`] or a [`Disk`] from what Azure sent.
pub fn parse<T: DeserializeOwned>(object: &Value) -> Result<T, Error> {
    let unreadable =
        |error| Error::Unexpected(format!("cannot read what Azure says of {}: {error}", object.text("/id")));
    T::deserialize(object).map_err(unreadable)
}

pub(super) fn to_json(resource: &impl Serialize) -> Value {
    serde_json::to_value(resource).expect("wire types have string keys")
}

/// Writes `wanted` over `object`, and keeps the members that it does not name.
pub(super) fn merge(object: &mut Value, wanted: &impl Serialize) {
    apply_changes(object, &Value::Null, &to_json(wanted));
}

/// Text that is sent once and never shown. Azure does not return it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hidden(pub Secret);

impl Serialize for Hidden {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.expose())
    }
}

impl<'de> Deserialize<'de> for Hidden {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn null_as_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
