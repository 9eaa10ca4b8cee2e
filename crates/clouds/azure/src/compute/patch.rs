//! The body of a PATCH, worked out from what a resource was and what it should be.

use serde::Serialize;
use serde_json::Value as Json;

use super::wire::to_json;
use crate::{Fields, Progress};

/// A part of a resource that changes in place, and is written whole.
#[derive(Debug)]
pub(super) struct Member {
    /// A JSON pointer.
    pub(super) path: &'static str,
    /// The JSON that takes it away. With none, leaving it out leaves it as it is.
    cleared: Option<&'static str>,
    /// Whether the VM must be deallocated first.
    needs_downtime: bool,
}

impl Member {
    pub(super) const fn at(path: &'static str) -> Self {
        Self { path, cleared: None, needs_downtime: false }
    }

    pub(super) const fn cleared_by(self, json: &'static str) -> Self {
        Self { cleared: Some(json), ..self }
    }

    pub(super) const fn with_downtime(self) -> Self {
        Self { needs_downtime: true, ..self }
    }

    fn value_in(&self, resource: &Json) -> Option<Json> {
        let cleared = || Some(serde_json::from_str(self.cleared?).expect("the tables hold JSON"));
        resource.pointer(self.path).cloned().or_else(cleared)
    }
}

/// New values for some members. Everything else is left to whoever set it.
#[derive(Clone, Debug, Default)]
pub(super) struct Patch(Vec<(&'static Member, Json)>);

impl Patch {
    pub(super) fn between<T: Serialize>(members: &'static [Member], before: &T, after: &T) -> Self {
        let after = to_json(after);
        Self(members.iter().filter_map(|member| Some((member, member.value_in(&after)?))).collect()).beyond(before)
    }

    /// The part that is not yet true of `current`. One that has failed shows what was asked for, so then that is all of it.
    pub(super) fn beyond(&self, current: &impl Serialize) -> Self {
        let current = to_json(current);
        let has_failed = Progress::of(&current) == Progress::Failed;
        let is_new =
            |(member, value): &&(&Member, Json)| has_failed || member.value_in(&current).as_ref() != Some(value);
        Self(self.0.iter().filter(is_new).cloned().collect())
    }

    pub(super) fn without(mut self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|(member, _)| !is_unwanted(member.path));
        self
    }

    pub(super) fn get(&self, path: &str) -> Option<&Json> {
        self.0.iter().find(|(member, _)| member.path == path).map(|(_, value)| value)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn needs_downtime(&self) -> bool {
        self.0.iter().any(|(member, _)| member.needs_downtime)
    }

    pub(super) fn body(&self) -> Json {
        let mut body = Json::Null;
        for (member, value) in &self.0 {
            body.set(member.path, value.clone());
        }
        body
    }
}
