//! Hands a request to the service that it is for, and writes the answer.

mod call;
mod error;

use axum::http::{Response, StatusCode};
use jiff::fmt::rfc2822::DateTimePrinter;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

pub(super) use self::call::Call;
pub(super) use self::error::{Error, Result, require};
use super::{Azure, classic, login, routes};
use crate::cloud::Exchange;
use crate::faults::Fault;

/// How many of the latest requests the control `/log` gives.
const LOG_LENGTH: usize = 20_000;

pub(super) struct Answer {
    pub status: StatusCode,
    headers: Vec<(&'static str, String)>,
    pub body: Option<Value>,
}

impl Answer {
    pub(super) fn empty(status: StatusCode) -> Self {
        Self { status, headers: Vec::new(), body: None }
    }

    pub(super) fn json(status: StatusCode, body: Value) -> Self {
        Self { body: Some(body), ..Self::empty(status) }
    }

    pub(super) fn header(mut self, name: &'static str, value: Option<String>) -> Self {
        self.headers.extend(value.map(|value| (name, value)));
        self
    }

    /// In simulated seconds.
    pub(super) fn retry_after(self, seconds: Option<u64>) -> Self {
        self.header("retry-after", seconds.map(|seconds| seconds.to_string()))
    }
}

impl From<Value> for Answer {
    fn from(body: Value) -> Self {
        Self::json(StatusCode::OK, body)
    }
}

pub(super) fn serve(azure: &mut Azure, exchange: &mut Exchange) -> Response<String> {
    let mut call = Call::new(exchange);
    if classic::is_for(call.exchange.request.uri().path()) {
        let response = classic::serve(azure, &mut call);
        log(azure, &call, response.status());
        return response;
    }
    let answer = answer(azure, &mut call).unwrap_or_else(|error| {
        call.exchange.counters.refused_busy += u64::from(error.is_busy);
        call.exchange.counters.throttled += u64::from(error.status == StatusCode::TOO_MANY_REQUESTS);
        error.into()
    });
    log(azure, &call, answer.status);

    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&azure.wall_time()).expect("a date of our age");
    let mut response = Response::builder().status(answer.status).header("date", date);
    response = response.header("x-ms-request-id", uuid::Uuid::new_v4().to_string());
    for (name, value) in answer.headers {
        response = response.header(name, value);
    }
    for (name, value) in call.remaining {
        response = response.header(name, value);
    }
    if answer.body.is_some() {
        response = response.header("content-type", "application/json; charset=utf-8");
    }
    response.body(answer.body.map(|body| body.to_string()).unwrap_or_default()).expect("valid headers")
}

/// The decoded parts of a path, without the empty ones that doubled slashes make.
pub(super) fn segments<'a>(parts: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
    let decode = |part| percent_decode_str(part).decode_utf8().ok().filter(|part| !part.contains('/')).map(Into::into);
    let segments: Option<_> = parts.into_iter().filter(|part| !part.is_empty()).map(decode).collect();
    segments.ok_or_else(|| Error::bad("InvalidRequestUri", "A name in the path is not UTF-8 text, or has a slash."))
}

fn answer(azure: &mut Azure, call: &mut Call) -> Result<Answer> {
    let segments = segments(call.exchange.request.uri().path().split('/'))?;
    let path: Vec<&str> = segments.iter().map(String::as_str).collect();
    if call.exchange.suffers(Fault::Error500) {
        let message = "Encountered internal server error.";
        return Err(Error::new(StatusCode::INTERNAL_SERVER_ERROR, "InternalServerError", message));
    }
    match path[..] {
        [first, ref rest @ ..] if first.eq_ignore_ascii_case("subscriptions") => routes::serve(azure, call, rest),
        _ => login::serve(azure, call, &path),
    }
}

fn log(azure: &mut Azure, call: &Call, status: StatusCode) {
    let is_noise = |name: &str| matches!(name, "api-version" | "t" | "c" | "s" | "h");
    let kept = call.parameters.iter().filter(|(name, _)| !is_noise(name));
    let query: Vec<_> = kept.map(|(name, value)| format!("{name}={value}")).collect();
    if azure.log.len() == LOG_LENGTH {
        azure.log.pop_front();
    }
    azure.log.push_back(json!({
        "at": azure.now, "method": call.method, "path": call.exchange.request.uri().path(), "query": query.join("&"),
        "if_match": call.exchange.header("if-match"), "status": status.as_u16(),
    }));
}
