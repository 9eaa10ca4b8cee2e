//! One request.

use axum::http::StatusCode;
use serde_json::Value;

use super::{Error, Result, require};
use crate::cloud::Exchange;

const MAX_JSON_BYTES: usize = 4 << 20;

pub(crate) struct Call<'a, 'e> {
    pub exchange: &'a mut Exchange<'e>,
    pub method: &'e str,
    pub parameters: Vec<(String, String)>,
    /// What the buckets that it drew on have left, for the answer's headers.
    pub remaining: Vec<(String, String)>,
}

impl<'a, 'e> Call<'a, 'e> {
    pub(super) fn new(exchange: &'a mut Exchange<'e>) -> Self {
        let request = exchange.request;
        let query = request.uri().query().unwrap_or_default();
        let parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Self { exchange, method: request.method().as_str(), parameters, remaining: Vec::new() }
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        let parse = |text: &str| text.to_lowercase().parse().map_err(|_| Error::parameter(name, "not true or false."));
        self.parameter(name).map_or(Ok(false), parse)
    }

    /// Demands one of these API versions, and refuses every other parameter but those in `names`.
    pub(crate) fn taking(&self, versions: &[&str], names: &[&str]) -> Result {
        let missing = || Error::bad("MissingApiVersionParameter", "The api-version query parameter is required.");
        let version = self.parameter("api-version").ok_or_else(missing)?;
        require(versions.contains(&version), || {
            let message =
                format!("The api-version '{version}' is not served here. These are: {}.", versions.join(", "));
            Error::bad("InvalidApiVersionParameter", message)
        })?;
        let is_known = |given: &str| names.iter().chain(&["api-version"]).any(|name| name.eq_ignore_ascii_case(given));
        match self.parameters.iter().find(|(given, _)| !is_known(given)) {
            Some((name, _)) => {
                Err(Error::not_simulated(format_args!("the parameter '{name}' of {}", self.exchange.label())))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn bytes(&self, media_type: &str) -> Result<&'e [u8]> {
        let given = self.exchange.header("content-type").and_then(|header| header.split(';').next());
        require(given.is_some_and(|given| given.trim().eq_ignore_ascii_case(media_type)), || {
            let message = format!("The body must be {media_type}.");
            Error::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "UnsupportedMediaType", message)
        })?;
        Ok(self.exchange.request.body())
    }

    pub(crate) fn json(&self) -> Result<Value> {
        let body = self.bytes("application/json")?;
        require(body.len() <= MAX_JSON_BYTES, || {
            let message = format!("The request content size exceeds the maximum size of {} MB.", MAX_JSON_BYTES >> 20);
            Error::new(StatusCode::PAYLOAD_TOO_LARGE, "RequestContentTooLarge", message)
        })?;
        serde_json::from_slice(body).map_err(Error::content)
    }

    pub(crate) fn bearer(&self) -> Option<&str> {
        let (scheme, token) = self.exchange.header("authorization")?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(token)
    }

    pub(crate) fn unknown_route(&self) -> Error {
        Error::not_simulated(self.exchange.label())
    }
}
