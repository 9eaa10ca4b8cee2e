//! Refusals, in the form that Resource Manager gives them.

use std::fmt::Display;

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::Answer;
use crate::azure::id::{Id, Kind};
use crate::azure::json::Document;

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct Error {
    pub status: StatusCode,
    /// The `error` member of the answer.
    pub body: Value,
    /// Whether only another operation is in the way.
    pub is_busy: bool,
    pub retry_after: Option<u64>,
}

impl Error {
    pub(crate) fn new(status: StatusCode, code: &str, message: impl Display) -> Self {
        Self { status, body: json!({"code": code, "message": message.to_string()}), is_busy: false, retry_after: None }
    }

    pub(crate) fn bad(code: &str, message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message)
    }

    pub(crate) fn conflict(code: &str, message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, code, message)
    }

    pub(crate) fn not_allowed(message: impl Display) -> Self {
        Self::conflict("OperationNotAllowed", message)
    }

    pub(crate) fn content(problem: impl Display) -> Self {
        Self::bad("InvalidRequestContent", format_args!("The request content could not be deserialized: {problem}."))
    }

    pub(crate) fn parameter(path: &str, message: impl Display) -> Self {
        Self::bad("InvalidParameter", format_args!("The value of parameter '{path}' is invalid: {message}")).at(path)
    }

    pub(crate) fn missing(path: &str) -> Self {
        Self::bad("InvalidParameter", format_args!("Required parameter '{path}' is missing (null).")).at(path)
    }

    pub(crate) fn fixed(path: &str) -> Self {
        let path = path.trim_start_matches("properties.");
        Self::conflict("PropertyChangeNotAllowed", format_args!("Changing property '{path}' is not allowed.")).at(path)
    }

    /// Not 501, which clients would retry for minutes.
    pub(crate) fn not_simulated(what: impl Display) -> Self {
        Self::bad("NOT_SIMULATED", format_args!("The simulator does not serve {what}."))
    }

    pub(in crate::azure) fn not_found(id: &Id) -> Self {
        let Id { group, name, .. } = id;
        let (code, message) = match id.kind {
            Kind::Group => ("ResourceGroupNotFound", format!("Resource group '{name}' could not be found.")),
            Kind::Subnet | Kind::Rule => ("NotFound", format!("Resource {id} not found.")),
            kind => (
                "ResourceNotFound",
                format!("The Resource '{}/{name}' under resource group '{group}' was not found.", kind.type_name()),
            ),
        };
        Self::new(StatusCode::NOT_FOUND, code, message)
    }

    pub(crate) fn in_progress(on: impl Display) -> Self {
        let message = format_args!("Another operation on this or dependent resource is in progress: {on}.");
        Self { is_busy: true, ..Self::conflict("AnotherOperationInProgress", message) }
    }

    /// A 429 that is a lock and not a quota.
    pub(crate) fn retryable(code: &str, message: impl Display) -> Self {
        let outer = Self::new(StatusCode::TOO_MANY_REQUESTS, "RetryableError", "A retryable error occurred.");
        Self { is_busy: true, ..outer.detail(code, message) }
    }

    pub(crate) fn detail(mut self, code: &str, message: impl Display) -> Self {
        self.body["details"] = json!([{"code": code, "message": message.to_string()}]);
        self
    }

    fn at(mut self, target: &str) -> Self {
        self.body["target"] = target.into();
        self
    }

    pub(crate) fn message(&self) -> String {
        let part = |key| self.body.text(key).unwrap_or_default();
        format!("{} ({})", part("message"), part("code"))
    }
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self::json(error.status, json!({"error": error.body})).retry_after(error.retry_after)
    }
}

/// Refuses unless `holds`.
pub(crate) fn require(holds: bool, error: impl FnOnce() -> Error) -> Result {
    if holds { Ok(()) } else { Err(error()) }
}
