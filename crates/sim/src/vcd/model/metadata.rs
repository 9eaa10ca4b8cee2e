//! The keys and values that clients attach to entities: metadata and guest properties.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::vcd::error::{ApiError, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Domain {
    General,
    System,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visibility {
    ReadWrite,
    ReadOnly,
    /// Seen by the System organisation only.
    Private,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueKind {
    String,
    Number,
    Boolean,
    DateTime,
}

impl Domain {
    pub(crate) const ALL: [Self; 2] = [Self::General, Self::System];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::General => "GENERAL",
            Self::System => "SYSTEM",
        }
    }
}

impl Visibility {
    pub(crate) const ALL: [Self; 3] = [Self::ReadWrite, Self::ReadOnly, Self::Private];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::ReadWrite => "READWRITE",
            Self::ReadOnly => "READONLY",
            Self::Private => "PRIVATE",
        }
    }
}

impl ValueKind {
    pub(crate) const ALL: [Self; 4] = [Self::String, Self::Number, Self::Boolean, Self::DateTime];

    /// The `xsi:type`.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::String => "MetadataStringValue",
            Self::Number => "MetadataNumberValue",
            Self::Boolean => "MetadataBooleanValue",
            Self::DateTime => "MetadataDateTimeValue",
        }
    }
}

#[derive(Clone)]
pub(crate) struct MetadataValue {
    pub kind: ValueKind,
    pub visibility: Visibility,
    pub text: String,
}

#[derive(Clone, Default)]
pub(crate) struct Metadata(pub BTreeMap<(Domain, String), MetadataValue>);

pub(crate) enum MetadataChange {
    Merge(Metadata),
    Delete(Domain, String),
}

impl Metadata {
    /// Strings in the general domain.
    pub(crate) fn of_strings(entries: &BTreeMap<String, String>) -> Self {
        let value = |text: &String| MetadataValue {
            kind: ValueKind::String,
            visibility: Visibility::ReadWrite,
            text: text.clone(),
        };
        Self(entries.iter().map(|(key, text)| ((Domain::General, key.clone()), value(text))).collect())
    }

    pub(crate) fn get(&self, domain: Domain, key: &str) -> Result<&MetadataValue> {
        self.0.get(&(domain, key.to_owned())).ok_or_else(|| ApiError::missing_named(format_args!("metadata key {key}")))
    }

    pub(super) fn apply(&mut self, change: &MetadataChange) {
        match change {
            MetadataChange::Merge(entries) => self.0.extend(entries.0.clone()),
            MetadataChange::Delete(domain, key) => drop(self.0.remove(&(*domain, key.clone()))),
        }
    }
}

impl MetadataChange {
    pub(crate) fn touches_system_domain(&self) -> bool {
        match self {
            Self::Merge(entries) => entries.0.keys().any(|(domain, _)| *domain == Domain::System),
            Self::Delete(domain, _) => *domain == Domain::System,
        }
    }
}

/// The properties of an `ovf:ProductSection`, by key.
pub(crate) type Properties = IndexMap<String, Property>;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Property {
    pub kind: String,
    pub configurable: bool,
    pub label: Option<String>,
    pub description: Option<String>,
    pub default: String,
    pub value: Option<String>,
}
