//! Why a request is refused, in either generation's form.

use std::fmt::Display;

use axum::http::StatusCode;
use serde_json::json;

use super::Answer;
use crate::vra::Generation;

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

const INVALID_ARGUMENT: u32 = 10101;
const INVALID_REQUEST_DATA: u32 = 20117;

pub(crate) struct Refusal {
    status: StatusCode,
    /// vRA 7's number for it.
    code: u32,
    message: String,
    /// vRA 7's `systemMessage`, where that says more.
    cause: Option<&'static str>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, code: INVALID_ARGUMENT, message: message.to_string(), cause: None }
    }

    pub(crate) fn coded(self, code: u32) -> Self {
        Self { code, ..self }
    }

    pub(crate) fn because(self, cause: &'static str) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// For a well-formed request that asks for something impossible.
    pub(crate) fn bad_data(reason: impl Display) -> Self {
        Self::invalid(format_args!("The data specified within the request is invalid: {reason}."))
            .coded(INVALID_REQUEST_DATA)
    }

    pub(crate) fn not_found(what: &str, id: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format_args!("No {what} was found with the id {id}."))
    }

    /// For something that a real server may accept.
    pub(crate) fn not_simulated(what: impl Display) -> Self {
        Self::invalid(format_args!("NOT_SIMULATED: {what} is not simulated."))
    }

    pub(crate) fn no_route(route: &str) -> Self {
        Self { status: StatusCode::NOT_IMPLEMENTED, ..Self::not_simulated(route) }
    }

    pub(super) fn answer(self, generation: Generation) -> Answer {
        let Self { status, code, message, cause } = self;
        let cause = cause.unwrap_or(&message);
        let body = match generation {
            Generation::Seven => json!({"errors": [
                {"code": code, "source": null, "message": message, "systemMessage": cause, "moreInfoUrl": null},
            ]}),
            Generation::Eight => json!({"message": message, "statusCode": status.as_u16(), "errorCode": 0}),
        };
        Answer::json(status, &body)
    }
}
