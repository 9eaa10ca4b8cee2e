//! A simulator that makes up what a configuration names. Only `vmuster rehearse` starts one.

use serde::Deserialize;
use uuid::Uuid;

/// Something that a client is about to look for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wanted {
    pub kind: String,
    pub name: Option<String>,
    pub id: Option<String>,
    /// The name or id of what holds it.
    pub within: Option<String>,
    pub parts: Vec<String>,
    pub version: Option<String>,
}

impl Wanted {
    pub(crate) fn uuid(&self) -> Option<Uuid> {
        trailing_uuid(self.id.as_deref()?)
    }

    /// What it will be called: by its id, if that is all that is known.
    pub(crate) fn label(&self) -> Option<String> {
        self.name.clone().or_else(|| Some(self.uuid()?.to_string()))
    }
}

pub(crate) fn trailing_uuid(text: &str) -> Option<Uuid> {
    text.get(text.len().checked_sub(36)?..)?.parse().ok()
}

/// What was made up, as a report lists it.
#[derive(Default)]
pub(crate) struct MadeUp(pub indexmap::IndexSet<String>);

impl MadeUp {
    pub(crate) fn note(&mut self, kind: &str, name: &str) {
        self.0.insert(format!("{kind} {name:?}"));
    }
}
