//! What the two APIs share: reading a request strictly, and answering in JSON.

mod call;
mod odata;
mod refusal;

use axum::http::header::{CONTENT_TYPE, DATE, LOCATION};
use axum::http::{Response, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use percent_encoding::percent_decode_str;
use serde_json::Value;

pub(super) use self::call::Call;
pub(super) use self::odata::{Field, filter, sort};
pub(super) use self::refusal::{Refusal, Result};
use super::world::Html;
use super::{Generation, Vra, v7, v8};
use crate::cloud::Exchange;
use crate::faults::Fault;

const PORTAL_PAGE: &str = "<!DOCTYPE html>\n<html><head><title>vRealize Automation</title></head>\
    <body><form method=\"post\">Sign in</form></body></html>\n";

pub(super) struct Answer {
    status: StatusCode,
    location: Option<String>,
    /// With its media type.
    body: Option<(&'static str, String)>,
}

impl Answer {
    pub(super) fn empty(status: StatusCode) -> Self {
        Self { status, location: None, body: None }
    }

    pub(super) fn json(status: StatusCode, body: &Value) -> Self {
        Self { body: Some(("application/json;charset=UTF-8", body.to_string())), ..Self::empty(status) }
    }

    pub(super) fn located(self, url: String) -> Self {
        Self { location: Some(url), ..self }
    }

    fn portal() -> Self {
        Self { body: Some(("text/html;charset=UTF-8", PORTAL_PAGE.into())), ..Self::empty(StatusCode::OK) }
    }
}

impl From<Value> for Answer {
    fn from(body: Value) -> Self {
        Self::json(StatusCode::OK, &body)
    }
}

pub(super) fn serve(vra: &mut Vra, exchange: &mut Exchange) -> Response<String> {
    let answer = answer(vra, exchange).unwrap_or_else(|refusal| refusal.answer(vra.generation));
    let now = DateTimePrinter::new().timestamp_to_rfc9110_string(&vra.wall_time()).expect("a date of our age");
    let mut response = Response::builder().status(answer.status).header(DATE, now);
    if let Some(location) = answer.location {
        response = response.header(LOCATION, location);
    }
    if let Some((media_type, _)) = answer.body {
        response = response.header(CONTENT_TYPE, media_type);
    }
    response.body(answer.body.map(|(_, text)| text).unwrap_or_default()).expect("valid headers")
}

fn answer(vra: &mut Vra, exchange: &mut Exchange) -> Result<Answer> {
    let request = exchange.request;
    if request.uri().path_and_query().is_some_and(|url| url.as_str().len() > vra.world.server.max_url_bytes) {
        return Err(Refusal::new(StatusCode::URI_TOO_LONG, "The URL is too long."));
    }
    let segments = request.uri().path().trim_end_matches('/').split('/').skip(1);
    let segments = segments.map(|segment| percent_decode_str(segment).decode_utf8()).collect::<Result<Vec<_>, _>>();
    let segments = segments.map_err(|_| Refusal::invalid("The path is not UTF-8 text."))?;
    let path: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();

    let is_portal = matches!(path[..], [] | ["vcac" | "automation-ui" | "automation", ..]);
    let html = vra.world.server.html;
    if html == Html::Always || (is_portal && path != ["automation", "config.json"]) {
        return Ok(Answer::portal());
    }
    if exchange.suffers(Fault::Error500) {
        return Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "System exception.").coded(50505));
    }
    if exchange.header("accept").is_some_and(|accept| !accept.contains("json") && !accept.contains("/*")) {
        return Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, "Only application/json is served."));
    }

    let (generation, method) = (vra.generation, request.method().as_str());
    let mut call = Call::new(vra, exchange);
    let open = match generation {
        Generation::Seven => v7::open_route(&mut call, method, &path),
        Generation::Eight => v8::open_route(&mut call, method, &path),
    };
    if let Some(answer) = open? {
        return Ok(answer);
    }
    if html == Html::AfterLogin {
        return Ok(Answer::portal());
    }
    call.authenticate()?;
    match generation {
        Generation::Seven => v7::route(&mut call, method, &path),
        Generation::Eight => v8::route(&mut call, method, &path),
    }
}

/// Such as `2020-11-25T20:29:37.845Z`.
pub(super) fn date(moment: Timestamp) -> String {
    format!("{moment:.3}")
}

/// The object `base` with the members of `more`.
pub(super) fn with(mut base: Value, more: Value) -> Value {
    if let (Some(base), Value::Object(more)) = (base.as_object_mut(), more) {
        base.extend(more);
    }
    base
}

/// The object without its null members.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}
