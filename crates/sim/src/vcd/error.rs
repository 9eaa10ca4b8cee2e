//! The errors that the server gives, at once or inside a task.

use std::fmt::Display;

use axum::http::StatusCode;

use super::refs::Ref;

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct ApiError {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
}

const BUSY: &str = "BUSY_ENTITY";
const MISSING: &str = "ACCESS_TO_RESOURCE_IS_FORBIDDEN";
const NOT_SIMULATED: &str = "NOT_SIMULATED";

impl ApiError {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BAD_REQUEST", message)
    }

    pub(crate) fn duplicate_name(message: String) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "DUPLICATE_NAME", message)
    }

    /// The entity is in the wrong state. `why` continues the sentence.
    pub(crate) fn wrong_state(why: impl Display) -> Self {
        Self::bad_request(format!("The requested operation could not be executed {why}."))
    }

    /// `task` is the one in the way, which a real server does not always name.
    pub(crate) fn busy(entity: Ref, operation: &str, task: Option<Ref>) -> Self {
        let task = task.map(|task| format!(" {operation}({})", task.internal())).unwrap_or_default();
        let message =
            format!("The entity Ref: {} is busy completing an operation {operation}.{task}", entity.internal());
        Self::new(StatusCode::BAD_REQUEST, BUSY, message)
    }

    pub(crate) fn missing(entity: Ref) -> Self {
        Self::new(StatusCode::FORBIDDEN, MISSING, format!("No access to entity \"({})\".", entity.internal()))
    }

    /// For something that has no id.
    pub(crate) fn missing_named(what: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, MISSING, format!("No access to entity \"({what})\"."))
    }

    pub(crate) fn needs_system(what: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, "FORBIDDEN", format!("{what} needs a System login."))
    }

    pub(crate) fn unauthorized() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", "This operation is denied.")
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL_SERVER_ERROR", message)
    }

    /// What a real server says for contention and for faults alike.
    pub(crate) fn unexplained() -> Self {
        Self::internal("Unable to perform this action. Contact your cloud administrator.")
    }

    /// Something that a real server may well accept.
    pub(crate) fn not_simulated(what: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, NOT_SIMULATED, format!("The simulator does not model {what}."))
    }

    /// Not a 404, which a client could take to mean that its resource is gone.
    pub(crate) fn unknown_route(request: &str) -> Self {
        Self::new(StatusCode::NOT_IMPLEMENTED, NOT_SIMULATED, format!("The simulator has no route for {request}."))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.code == BUSY
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.code == MISSING
    }
}
