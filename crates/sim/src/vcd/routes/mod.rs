//! Takes a request through version negotiation and login to its handler, and builds the response.

mod changes;
mod cloudapi;
mod compose;
mod disks;
mod login;
mod metadata;
mod power;
mod reads;
mod reconfigure;

use axum::http::header::CONTENT_TYPE;
use axum::http::{Response, StatusCode};
use serde_json::{Value, json};
use uuid::Uuid;

pub(super) use self::compose::CREATING_ACTIONS;
use super::Vcd;
use super::error::{ApiError, Result};
use super::parse::{self, Element};
use super::refs::{Media, Ref};
use super::render::{self, View};
use super::version::Api;
use crate::cloud::Exchange;
use crate::faults::Fault;
use crate::xml::Xml;

/// A request whose version is known.
struct Call<'a, 'e> {
    vcd: &'a mut Vcd,
    exchange: &'a mut Exchange<'e>,
    api: Api,
    /// Whether it comes from a user of the System organisation.
    is_system: bool,
}

struct Answer {
    status: StatusCode,
    content_type: Option<String>,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Answer {
    fn new(content_type: String, body: String) -> Self {
        Self { content_type: Some(content_type), body, ..Self::empty(StatusCode::OK) }
    }

    fn empty(status: StatusCode) -> Self {
        Self { status, content_type: None, headers: Vec::new(), body: String::new() }
    }

    /// Real servers answer with the media type in lower case.
    fn xml(media: Media, api: Api, write: impl FnOnce(&mut Xml)) -> Self {
        Self::new(format!("{media};version={api}").to_lowercase(), render::document(write))
    }

    fn json(api: Api, body: &Value) -> Self {
        Self::new(format!("application/json;version={api}"), body.to_string())
    }

    fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    fn with_header(mut self, name: &'static str, value: String) -> Self {
        self.headers.push((name, value));
        self
    }
}

pub(super) fn serve(vcd: &mut Vcd, exchange: &mut Exchange) -> Response<String> {
    let request_id = Uuid::new_v4();
    let answer = dispatch(vcd, exchange).unwrap_or_else(|error| refusal(vcd, exchange, error, request_id));
    let mut response =
        Response::builder().status(answer.status).header("x-vmware-vcloud-request-id", request_id.to_string());
    if let Some(content_type) = answer.content_type {
        response = response.header(CONTENT_TYPE, content_type);
    }
    for (name, value) in answer.headers {
        response = response.header(name, value);
    }
    response.body(answer.body).expect("headers hold only ASCII")
}

fn dispatch(vcd: &mut Vcd, exchange: &mut Exchange) -> Result<Answer> {
    if exchange.suffers(Fault::Error500) {
        return Err(ApiError::unexplained());
    }
    let request = exchange.request;
    let (method, path) = (request.method().as_str(), request.uri().path().trim_end_matches('/'));
    if (method, path) == ("GET", "/api/versions") {
        return Ok(Answer::new("text/xml".to_owned(), render::versions(vcd)));
    }
    if method == "POST" && path.starts_with("/oauth/") {
        return login::exchange_api_token(vcd, exchange);
    }

    let api = negotiate(vcd, exchange)?;
    let mut call = Call { vcd, exchange, api, is_system: false };
    match (method, path) {
        ("POST", "/api/sessions") => return Ok(call.legacy_login()),
        ("POST", "/cloudapi/1.0.0/sessions") => return call.login(false),
        ("POST", "/cloudapi/1.0.0/sessions/provider") => return call.login(true),
        _ => {}
    }

    let token = call.authenticate()?;
    match (method, Ref::split_path(path)) {
        ("DELETE", None) if matches!(path, "/api/session" | "/cloudapi/1.0.0/sessions/current") => {
            call.vcd.sessions.close(&token);
            Ok(Answer::empty(StatusCode::NO_CONTENT))
        }
        _ if let Some(rest) = path.strip_prefix("/cloudapi/") => call.cloudapi(method, rest),
        ("GET", Some((entity, part))) => call.read_entity(entity, part),
        ("GET", None) => call.read(path),
        (_, Some((entity, part))) => call.change(method, entity, part),
        (_, None) => Err(call.unknown_route()),
    }
}

fn speaks_json(exchange: &Exchange) -> bool {
    let path = exchange.request.uri().path();
    path.starts_with("/cloudapi/") || path.starts_with("/oauth/")
}

/// The API version that the `Accept` header asks for.
fn negotiate(vcd: &Vcd, exchange: &Exchange) -> Result<Api> {
    let refuse = |message: String| ApiError::new(StatusCode::NOT_ACCEPTABLE, "NOT_ACCEPTABLE", message);
    let accept = exchange.header("accept").unwrap_or_default().split(',').next().unwrap_or_default();
    let mut parts = accept.split(';').map(str::trim);
    let media = parts.next().unwrap_or_default().to_lowercase();
    let version = parts.find_map(|parameter| parameter.strip_prefix("version="));
    let version = version.ok_or_else(|| refuse("The Accept header names no API version.".to_owned()))?;

    let release = vcd.server.version;
    let api = release.version_named(version).ok_or_else(|| {
        let supported = release.versions().map(|api| api.to_string()).collect::<Vec<_>>().join(", ");
        refuse(format!("The request has invalid accept header: API version {version} is not supported. Supported API versions are: [{supported}]"))
    })?;
    let format = if speaks_json(exchange) { "json" } else { "xml" };
    if !media.ends_with(format) && !matches!(media.as_str(), "application/*" | "*/*") {
        return Err(refuse(format!("The Accept header asks for {media}, but this resource is {format}.")));
    }
    Ok(api)
}

fn refusal(vcd: &Vcd, exchange: &mut Exchange, mut error: ApiError, request_id: Uuid) -> Answer {
    exchange.counters.refused_busy += u64::from(error.is_busy());
    if error.is_missing() && *vcd.server.missing_entity_status.as_ref() == 404 {
        (error.status, error.code) = (StatusCode::NOT_FOUND, "RESOURCE_NOT_FOUND");
    }
    error.message = format!("[ {request_id} ] {}", error.message);
    let api = negotiate(vcd, exchange).unwrap_or(vcd.server.version.newest);
    let answer = if speaks_json(exchange) {
        Answer::json(api, &json!({ "minorErrorCode": error.code, "message": error.message, "stackTrace": null }))
    } else {
        Answer::xml(Media("vcloud.error"), api, |xml| render::error(xml, &error))
    };
    answer.with_status(error.status)
}

/// Reads the request's XML body, which must be of type `media` with the root element `root`.
fn body<T>(
    exchange: &Exchange,
    api: Api,
    media: Media,
    root: &str,
    read: impl FnOnce(Element) -> Result<T>,
) -> Result<T> {
    let sent = exchange.header("content-type").unwrap_or_default().split(';').next().unwrap_or_default().trim();
    // The official client deploys without a content type, so real servers must accept that.
    let is_bare_deploy = sent.is_empty() && root == "DeployVAppParams";
    if !(sent.eq_ignore_ascii_case(&media.to_string()) || sent == "application/*+xml" || is_bare_deploy) {
        let message = format!("The Content-Type \"{sent}\" is not supported here; expected {media}.");
        return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "UNSUPPORTED_MEDIA_TYPE", message));
    }
    parse::document(exchange.request.body(), root, api, read)
}

impl Call<'_, '_> {
    fn view(&self) -> View<'_> {
        View {
            vcd: self.vcd,
            api: self.api,
            is_system: self.is_system,
            in_tenant: self.exchange.header(login::TENANT_CONTEXT).is_some(),
        }
    }

    fn xml<'v>(&'v self, media: Media, write: impl FnOnce(View<'v>, &mut Xml)) -> Answer {
        Answer::xml(media, self.api, |xml| write(self.view(), xml))
    }

    fn body<T>(&self, media: Media, root: &str, read: impl FnOnce(Element) -> Result<T>) -> Result<T> {
        body(self.exchange, self.api, media, root, read)
    }

    fn unknown_route(&self) -> ApiError {
        ApiError::unknown_route(&self.exchange.label())
    }

    /// Refuses a route that is newer than the request's version, as a real server does.
    fn require(&self, feature: Api) -> Result<()> {
        if self.api < feature {
            let message = format!("{} needs API version {feature}.", self.exchange.label());
            return Err(ApiError::new(StatusCode::NOT_FOUND, "RESOURCE_NOT_FOUND", message));
        }
        Ok(())
    }
}
