//! Tokens and business groups.

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::page::page;
use super::status;
use crate::vra::http::{Answer, Call, Refusal, Result, date};
use crate::vra::world::Group;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Credentials {
    username: String,
    password: String,
    tenant: String,
}

pub(super) fn log_in(call: &mut Call) -> Result<Answer> {
    let Credentials { username, password, tenant } = call.body()?;
    let world = &call.vra.world;
    if username != world.user() || tenant != world.tenant || password != call.vra.tokens.password {
        let message = format!("Unable to authenticate user {username} in tenant {tenant}.");
        return Err(Refusal::new(status(*world.seven.bad_login_status.as_ref()), message).coded(90135));
    }
    let expires = call.vra.tokens.expiry_from(call.vra.wall_time());
    Ok(json!({"expires": date(expires), "id": call.log_in(), "tenant": tenant}).into())
}

pub(super) fn check(call: &mut Call, token: &str) -> Result<Answer> {
    let is_valid = call.vra.tokens.accept(token);
    is_valid.then(|| Answer::empty(StatusCode::NO_CONTENT)).ok_or_else(|| Refusal::not_found("token", "given"))
}

pub(super) fn revoke(call: &mut Call, token: &str) -> Answer {
    call.vra.tokens.revoke(token);
    Answer::empty(StatusCode::NO_CONTENT)
}

pub(super) fn subtenants(call: &Call, tenant: &str, as_member: bool) -> Result<Answer> {
    let world = &call.vra.world;
    if tenant != world.tenant {
        return Err(Refusal::not_found("tenant", tenant));
    }
    let groups = if as_member || world.seven.lists_subtenants { world.groups.clone() } else { Vec::new() };
    page(call, groups, &Group::FIELDS, |group| {
        json!({
            "@type": "Subtenant", "id": group.id, "name": group.name, "description": "", "subtenantRoles": null,
            "tenant": tenant, "extensionData": {"entries": []},
        })
    })
}
