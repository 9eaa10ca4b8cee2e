//! The API of vRealize Automation 7: its identity and catalog services.

mod actions;
mod catalog;
mod forms;
mod identity;
mod machine_data;
mod page;
mod provision;
mod requests;
mod resources;
mod values;

use axum::http::StatusCode;
use serde_json::{Value, json};

use self::resources::Form;
use super::Vra;
use super::http::{Answer, Call, Refusal, Result};
use super::world::{Group, Version7};
use crate::environment::Environment;

const PAGED: &str = "page limit";
const LIST: &str = "page limit $filter $orderby";
const RESOURCE_LIST: &str = "page limit $filter $orderby withExtendedData withOperations managedOnly";

pub(super) fn environment(vra: &Vra) -> Environment {
    Environment {
        exported: vec![
            ("VRA7_HOST", vra.url.clone()),
            ("VRA7_USERNAME", vra.world.user().to_owned()),
            ("VRA7_PASSWORD", vra.tokens.password.clone()),
            ("VRA7_TENANT", vra.world.tenant.clone()),
        ],
        removed: &["VRA7_INSECURE"],
        unexported: Vec::new(),
    }
}

/// The routes that need no token.
pub(super) fn open_route(call: &mut Call, method: &str, path: &[&str]) -> Result<Option<Answer>> {
    match (method, path) {
        ("POST", ["identity", "api", "tokens"]) => identity::log_in(call.plain()?).map(Some),
        _ => Ok(None),
    }
}

pub(super) fn route(call: &mut Call, method: &str, path: &[&str]) -> Result<Answer> {
    match (method, path) {
        ("HEAD", ["identity", "api", "tokens", token]) => identity::check(call.plain()?, token),
        ("DELETE", ["identity", "api", "tokens", token]) => Ok(identity::revoke(call.plain()?, token)),
        ("GET", ["identity", "api", "tenants", tenant, "subtenants", rest @ ..])
            if matches!(rest, [] | ["membership"]) =>
        {
            identity::subtenants(call.taking(LIST)?, tenant, !rest.is_empty())
        }
        (_, ["catalog-service", "api", "consumer", rest @ ..]) => consumer_route(call, method, rest),
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

fn consumer_route(call: &mut Call, method: &str, path: &[&str]) -> Result<Answer> {
    const ON_BEHALF: &str = "businessGroupId requestedFor";
    match (method, path) {
        ("GET", ["entitledCatalogItemViews"]) => catalog::list(call.taking(LIST)?, catalog::view),
        ("GET", ["entitledCatalogItemViews", id]) => catalog::one(call.plain()?, id, catalog::view),
        ("GET", ["entitledCatalogItems"]) => catalog::list(call.taking(LIST)?, catalog::entitled),
        ("GET", ["entitledCatalogItems", id]) => catalog::one(call.plain()?, id, catalog::entitled),
        ("GET", ["entitledCatalogItems", id, "requests", "template"]) => {
            provision::template(call.taking(ON_BEHALF)?, id)
        }
        ("POST", ["entitledCatalogItems", id, "requests"]) => provision::submit(call.taking(ON_BEHALF)?, id),

        ("GET", ["requests"]) => requests::list(call.taking(LIST)?),
        ("GET", ["requests", id]) => requests::one(call.plain()?, id),
        ("GET", ["requests", id, "resourceViews"]) => resources::of_request(call.taking(PAGED)?, id, Form::View),
        ("GET", ["requests", id, "resources"]) => resources::of_request(call.taking(PAGED)?, id, Form::Resource),

        ("GET", ["resourceViews"]) => resources::list(call.taking(RESOURCE_LIST)?, Form::View),
        ("GET", ["resourceViews", id]) => resources::one(call.plain()?, id, Form::View),
        ("GET", ["resources"]) => resources::list(call.taking(RESOURCE_LIST)?, Form::Resource),
        ("GET", ["resources", id]) => resources::one(call.plain()?, id, Form::Resource),
        ("GET", ["resources", id, "actions"]) => actions::list(call.plain()?, id),
        ("GET", ["resources", id, "actions", action, "requests", "template"]) => {
            actions::template(call.plain()?, id, action)
        }
        ("POST", ["resources", id, "actions", action, "requests"]) => actions::submit(call.plain()?, id, action),

        ("GET", ["deployments", ..]) if call.vra.world.seven.version == Version7::Four => {
            Err(Refusal::new(StatusCode::NOT_FOUND, "Not Found."))
        }
        ("GET", ["deployments"]) => resources::deployments(call.taking(PAGED)?),
        ("GET", ["deployments", id]) => resources::deployment(call.plain()?, id),
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

/// The URL of something in the catalog service.
fn href(vra: &Vra, path: impl std::fmt::Display) -> String {
    format!("{}/catalog-service/api/consumer/{path}", vra.url)
}

fn link(rel: &str, href: &str) -> Value {
    json!({"@type": "link", "rel": rel, "href": href})
}

fn organization(vra: &Vra, group: Option<&Group>) -> Value {
    json!({
        "tenantRef": vra.world.tenant, "tenantLabel": vra.world.tenant,
        "subtenantRef": group.map(|group| group.id), "subtenantLabel": group.map(|group| &group.name),
    })
}

fn missing(vra: &Vra, what: &str, id: &str) -> Refusal {
    let message = format!("Unable to find the specified {what} in the service catalog: {id}.");
    Refusal::new(status(*vra.world.seven.missing_entity_status.as_ref()), message)
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).expect("a world's statuses are checked")
}
