//! The ways to log in, and the check that every other request passes.

use std::collections::HashMap;

use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::json;

use super::{Answer, Call};
use crate::cloud::Exchange;
use crate::faults::Fault;
use crate::vcd::Vcd;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::{Kind, Media, trailing_id};
use crate::vcd::render::View;
use crate::vcd::sessions::TokenKind;
use crate::vcd::version::Api;

const ACCESS_TOKEN: &str = "x-vmware-vcloud-access-token";
pub(super) const TENANT_CONTEXT: &str = "x-vmware-vcloud-tenant-context";
const LEGACY_TOKEN: &str = "x-vcloud-authorization";

fn open_session(vcd: &mut Vcd, exchange: &mut Exchange, kind: TokenKind, is_system: bool) -> String {
    exchange.counters.logins += 1;
    vcd.sessions.open(kind, is_system)
}

/// What follows `scheme` in the `Authorization` header.
fn authorization<'a>(exchange: &'a Exchange, scheme: &str) -> Option<&'a str> {
    let (sent, credentials) = exchange.header("authorization")?.split_once(' ')?;
    sent.eq_ignore_ascii_case(scheme).then_some(credentials)
}

pub(super) fn exchange_api_token(vcd: &mut Vcd, exchange: &mut Exchange) -> Result<Answer> {
    if !vcd.server.version.has(Api::API_TOKENS) {
        let message = format!("Cloud Director {} has no API tokens.", vcd.server.version);
        return Err(ApiError::new(StatusCode::NOT_FOUND, "RESOURCE_NOT_FOUND", message));
    }
    let path = exchange.request.uri().path();
    let org = match path.strip_prefix("/oauth/").and_then(|rest| rest.strip_suffix("/token")) {
        Some("provider") => "System".into(),
        Some(tenant) if tenant.starts_with("tenant/") => {
            percent_decode_str(&tenant["tenant/".len()..]).decode_utf8_lossy()
        }
        _ => return Err(ApiError::unknown_route(&exchange.label())),
    };

    let form: HashMap<_, _> = url::form_urlencoded::parse(exchange.request.body()).collect();
    let is_form =
        exchange.header("content-type").is_some_and(|sent| sent.starts_with("application/x-www-form-urlencoded"));
    let holds = |field: &str, value: &str| is_form && form.get(field).is_some_and(|sent| sent == value);
    let refuse = |error: &str, description: &str| {
        let body = json!({ "error": error, "error_description": description });
        Ok(Answer::new("application/json".to_owned(), body.to_string()).with_status(StatusCode::BAD_REQUEST))
    };
    if !holds("grant_type", "refresh_token") {
        return refuse("unsupported_grant_type", "Expected a form with grant_type=refresh_token");
    }
    let is_service_account =
        holds("refresh_token", &vcd.sessions.service_account_token) && vcd.server.version.has(Api::SERVICE_ACCOUNTS);
    let is_known = is_service_account || holds("refresh_token", &vcd.sessions.api_token);
    if !is_known || !org.eq_ignore_ascii_case(&vcd.site.org.name) {
        return refuse("invalid_grant", "Invalid refresh token");
    }
    let next = is_service_account.then(|| vcd.sessions.rotate_service_account_token());
    let token = open_session(vcd, exchange, TokenKind::Bearer, false);
    let body = json!({ "access_token": token, "token_type": "Bearer", "expires_in": 2_592_000, "refresh_token": next });
    Ok(Answer::new("application/json".to_owned(), body.to_string()))
}

impl Call<'_, '_> {
    pub(super) fn login(&mut self, is_system: bool) -> Result<Answer> {
        self.require(Api::CLOUDAPI_LOGIN)?;
        self.is_system = is_system;
        if !self.has_password(is_system) {
            return Ok(Answer::empty(StatusCode::UNAUTHORIZED));
        }
        let token = open_session(self.vcd, self.exchange, TokenKind::Bearer, is_system);
        Ok(self
            .session_json()
            .with_header(ACCESS_TOKEN, token)
            .with_header("x-vmware-vcloud-token-type", "Bearer".to_owned()))
    }

    pub(super) fn legacy_login(&mut self) -> Answer {
        self.is_system = self.has_password(true);
        if !self.has_password(self.is_system) {
            return Answer::empty(StatusCode::UNAUTHORIZED);
        }
        let token = open_session(self.vcd, self.exchange, TokenKind::Legacy, self.is_system);
        self.session_xml().with_header(LEGACY_TOKEN, token)
    }

    fn has_password(&self, is_system: bool) -> bool {
        let (org, sessions) = (self.vcd.site.org_of(is_system), &self.vcd.sessions);
        let basic = authorization(self.exchange, "basic").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        let password = format!(":{}", if is_system { &sessions.system_password } else { &sessions.password });
        let login = basic.as_ref().and_then(|basic| basic.strip_suffix(password.as_bytes()));
        login.is_some_and(|login| login.eq_ignore_ascii_case(format!("{}@{}", org.user_name, org.name).as_bytes()))
    }

    /// Returns the request's token, if it is that of a valid login.
    pub(super) fn authenticate(&mut self) -> Result<String> {
        let bearer = authorization(self.exchange, "bearer").or(self.exchange.header(ACCESS_TOKEN));
        let token = bearer.or(self.exchange.header(LEGACY_TOKEN)).unwrap_or_default().to_owned();
        self.is_system = self.vcd.sessions.resume(&token).ok_or_else(ApiError::unauthorized)?;
        if self.exchange.suffers(Fault::ExpiredLogin) {
            self.vcd.sessions.close(&token);
            return Err(ApiError::unauthorized());
        }
        if let Some(context) = self.exchange.header(TENANT_CONTEXT)
            && !self.view().orgs().any(|org| trailing_id(context) == Some(org.id))
        {
            return Err(ApiError::missing_named(format_args!("tenant context {context}")));
        }
        Ok(token)
    }

    pub(super) fn session_xml(&self) -> Answer {
        self.xml(Media::SESSION, View::session)
    }

    #[expect(clippy::cast_possible_truncation, reason = "saturates")]
    pub(super) fn session_json(&self) -> Answer {
        let org = self.vcd.site.org_of(self.is_system);
        let idle_minutes = (self.vcd.server.session_idle_seconds.as_ref() / 60.0).ceil() as i32;
        Answer::json(
            self.api,
            &json!({
                "id": format!("urn:vcloud:session:{}", org.user),
                "user": { "name": org.user_name, "id": Kind::User.of(org.user).urn() },
                "org": { "name": org.name, "id": Kind::Org.of(org.id).urn() },
                "location": org.id,
                "roles": [org.role],
                "roleRefs": [],
                "sessionIdleTimeoutMinutes": idle_minutes,
            }),
        )
    }
}
