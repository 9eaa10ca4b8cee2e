//! The ways to a bearer token.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::json;

use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Refusal, Result};
use crate::vra::world::Version8;

pub(super) fn name_and_domain(vra: &Vra) -> (&str, &str) {
    vra.world.user().split_once('@').unwrap_or((vra.world.user(), "System Domain"))
}

/// Clients tell the versions apart by this file.
pub(super) fn configuration(version: Version8) -> Result<Answer> {
    match version {
        Version8::Eight => Err(Refusal::not_found("file", "config.json")),
        Version8::Nine => Ok(json!({"applicationVersion": BASE64_STANDARD.encode("VCF Automation 9.0.0.0")}).into()),
    }
}

pub(super) fn with_password(call: &Call) -> Result<Answer> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        username: String,
        password: String,
        domain: Option<String>,
    }
    if call.text("access_token").is_none() {
        return Err(Refusal::not_simulated("a login without the parameter `access_token`"));
    }
    let Body { username, password, domain } = call.body()?;
    let (name, home) = name_and_domain(call.vra);
    let is_user =
        [name, call.vra.world.user()].contains(&username.as_str()) && domain.is_none_or(|given| given == home);
    if !is_user || password != call.vra.tokens.password {
        return Err(Refusal::invalid("Invalid username or password."));
    }
    Ok(json!({"refresh_token": call.vra.tokens.refresh_token}).into())
}

pub(super) fn with_refresh_token(call: &mut Call) -> Result<Answer> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Body {
        refresh_token: String,
    }
    let token = redeem(call, &call.body::<Body>()?.refresh_token)?;
    Ok(json!({"tokenType": "Bearer", "token": token}).into())
}

pub(super) fn with_oauth(call: &mut Call, tenant: &str) -> Result<Answer> {
    let form = url::form_urlencoded::parse(call.bytes("application/x-www-form-urlencoded")?);
    let form: HashMap<_, _> = form.into_owned().collect();
    if tenant != call.vra.world.tenant {
        return Err(Refusal::not_found("organization", tenant));
    }
    if form.get("grant_type").is_none_or(|grant| grant != "refresh_token") {
        return Err(Refusal::invalid("`grant_type` must be refresh_token."));
    }
    let token = redeem(call, form.get("refresh_token").map_or("", String::as_str))?;
    Ok(json!({"access_token": token, "token_type": "Bearer"}).into())
}

fn redeem(call: &mut Call, refresh_token: &str) -> Result<String> {
    if refresh_token != call.vra.tokens.refresh_token {
        return Err(Refusal::invalid("The refresh token is not valid."));
    }
    Ok(call.log_in())
}
