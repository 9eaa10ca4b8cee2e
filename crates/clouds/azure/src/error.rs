//! What can go wrong, and whether trying again could help.

use std::fmt;

use serde_json::Value;
use vmuster_runtime::{RehearsalError, http, journal};

use crate::{Fields, ResourceId};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for cannot be, and nothing was sent.
    #[error("{problem}")]
    Invalid { problem: String, argument: Option<&'static str> },
    #[error("cannot sign in to Azure: {0}")]
    Login(String),
    /// Azure answered a request with an error.
    #[error("Azure answered {status}: {fault}")]
    Refused { status: u16, fault: Fault },
    /// Azure took the request, and its operation failed.
    #[error("Azure's operation failed: {0}")]
    Failed(Fault),
    /// The id is taken by something that we cannot prove to be ours.
    #[error("{0} exists already")]
    Exists(String),
    #[error("there is no {} {:?} in the resource group {:?}", .0.kind().noun(), .0.name(), .0.group_name())]
    Missing(ResourceId),
    #[error("{0}")]
    Unexpected(String),
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error(transparent)]
    Rehearsal(#[from] RehearsalError),
}

/// Azure's account of an error, with its details flattened: the telling code is often among them.
#[derive(Clone, Debug, Default)]
pub struct Fault(Vec<(String, String)>);

/// The request had no effect, because other work on the same resources is in the way.
const CONFLICTS: &[&str] = &[
    "AnotherOperationInProgress",
    "CanceledAndSupersededDueToAnotherOperation",
    "ConflictingConcurrentWriteNotAllowed",
    "NicReservedForAnotherVm",
    "ReferencedResourceNotProvisioned",
    "RetryableError",
    "RetryableErrorDueToAnotherOperation",
];

impl Error {
    pub fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid { problem: problem.into(), argument: None }
    }

    /// As [`invalid`](Self::invalid), with the name of the argument that is at fault.
    pub fn invalid_argument(argument: &'static str, problem: impl Into<String>) -> Self {
        Self::Invalid { problem: problem.into(), argument: Some(argument) }
    }

    pub fn status(&self) -> Option<u16> {
        if let Self::Refused { status, .. } = self { Some(*status) } else { None }
    }

    /// Whether Azure gave one of these codes, at any depth.
    pub fn has_code(&self, codes: &[&str]) -> bool {
        let (Self::Refused { fault, .. } | Self::Failed(fault)) = self else { return false };
        fault.0.iter().any(|(code, _)| codes.iter().any(|wanted| wanted.eq_ignore_ascii_case(code)))
    }

    /// Whether Azure said that the resource, its parent or its group does not exist. A 404 from anything else, such
    /// as a proxy or an unknown subscription, proves nothing.
    pub(crate) fn is_absence(&self) -> bool {
        let codes = ["ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "NotFound"];
        self.status() == Some(404) && self.has_code(&codes)
    }

    pub(crate) fn is_conflict(&self) -> bool {
        self.status() == Some(429) || self.has_code(CONFLICTS)
    }

    /// Whether the request may or may not have taken effect.
    pub(crate) fn is_uncertain(&self) -> bool {
        matches!(self, Self::Http(http::Error::Lost(_)) | Self::Refused { status: 408 | 500 | 502..=504, .. })
    }

    /// Whether a fresh read and another write may succeed.
    pub(crate) fn calls_for_another_look(&self) -> bool {
        self.is_uncertain() || self.status() == Some(412) || matches!(self, Self::Failed(_)) && self.is_conflict()
    }
}

impl Fault {
    /// Reads the body of a refusal or of a failed operation.
    pub(crate) fn of(body: &Value) -> Self {
        let mut fault = Self::default();
        fault.add(body.get("error").unwrap_or(body));
        fault
    }

    fn add(&mut self, error: &Value) {
        let entry = (error.text("/code").to_owned(), error.text("/message").trim().to_owned());
        if entry != Default::default() && !self.0.contains(&entry) {
            self.0.push(entry);
        }
        error.items("/details").iter().for_each(|detail| self.add(detail));
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(|(code, message)| format!("{message} ({code})")).collect();
        if lines.is_empty() { f.write_str("it gave no reason") } else { f.write_str(&lines.join("\n")) }
    }
}
