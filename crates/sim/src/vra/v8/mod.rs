//! The API of vRealize Automation 8 and its successors: the catalog, blueprint and deployment services.

mod actions;
mod blueprints;
mod catalog;
mod content;
mod deployments;
mod inputs;
mod login;
mod page;
mod provision;
mod requests;
mod resources;

use uuid::Uuid;

use super::Vra;
use super::http::{Answer, Call, Refusal, Result};
use super::world::Version8;
use crate::environment::Environment;
use crate::ids::id_of;

pub(super) fn environment(vra: &Vra) -> Environment {
    let (name, domain) = login::name_and_domain(vra);
    let mut environment = Environment {
        exported: vec![("VRA_URL", vra.url.clone()), ("VRA_REFRESH_TOKEN", vra.tokens.refresh_token.clone())],
        removed: &[
            "VRA_ACCESS_TOKEN",
            "VRA_USERNAME",
            "VRA_PASSWORD",
            "VRA_DOMAIN",
            "VRA_INSECURE",
            "VCFA_ORGANIZATION",
        ],
        unexported: vec![
            ("VMUSTER_SIM_USERNAME", name.to_owned()),
            ("VMUSTER_SIM_DOMAIN", domain.to_owned()),
            ("VMUSTER_SIM_PASSWORD", vra.tokens.password.clone()),
            ("VMUSTER_SIM_ACCESS_TOKEN", vra.access_token.clone()),
            ("VMUSTER_SIM_PROJECT_ID", vra.world.groups[0].id.to_string()),
        ],
    };
    if vra.world.eight.version == Version8::Nine {
        environment.set("VCFA_ORGANIZATION", &vra.world.tenant);
    }
    environment
}

/// The routes that need no token.
pub(super) fn open_route(call: &mut Call, method: &str, path: &[&str]) -> Result<Option<Answer>> {
    let answer = match (method, path, call.vra.world.eight.version) {
        ("GET", ["automation", "config.json"], version) => login::configuration(version),
        ("POST", ["csp", "gateway", "am", "api", "login"], Version8::Eight) => {
            login::with_password(call.taking("access_token")?)
        }
        ("POST", ["iaas", "api", "login"], Version8::Eight) => login::with_refresh_token(call.plain()?),
        ("POST", ["tm", "oauth", "tenant", tenant, "token"], Version8::Nine) => {
            login::with_oauth(call.plain()?, tenant)
        }
        ("POST", ["csp" | "tm", ..] | ["iaas", "api", "login"], _) => Err(Refusal::not_found("login", &path.join("/"))),
        _ => return Ok(None),
    };
    answer.map(Some)
}

pub(super) fn route(call: &mut Call, method: &str, path: &[&str]) -> Result<Answer> {
    if call.text("apiVersion").is_some_and(|version| version.parse::<jiff::civil::Date>().is_err()) {
        return Err(Refusal::invalid("`apiVersion` must be a date such as 2020-08-25."));
    }
    match (method, path) {
        ("GET", ["iaas", "api", "projects"]) => catalog::projects(call.taking("$top $skip $filter $orderBy")?),
        ("GET", ["iaas", "api", "projects", id]) => catalog::project(call.plain()?, id),
        (_, ["catalog", "api", "items", rest @ ..]) => catalog_route(call, method, rest),
        (_, ["blueprint", "api", rest @ ..]) => blueprint_route(call, method, rest),
        (_, ["deployment", "api", "deployments", rest @ ..]) => deployment_route(call, method, rest),
        ("GET", ["deployment", "api", "requests", id]) => requests::one(call.plain()?, id),
        ("POST", ["deployment", "api", "requests", id]) => requests::cancel(call.taking("action")?, id),
        ("GET", ["deployment", "api", "resources"]) => {
            resources::list(call.taking("$top $skip $orderby expand projects resourceTypes search")?)
        }
        (_, ["deployment", "api", "resources", id, rest @ ..]) => resource_route(call, method, None, id, rest),
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

fn catalog_route(call: &mut Call, method: &str, path: &[&str]) -> Result<Answer> {
    match (method, path) {
        ("GET", []) => catalog::items(call.taking("$top $skip $orderby search projects expandProjects")?),
        ("GET", [id]) => catalog::item(call.taking("expandProjects")?, id),
        ("GET", [id, "versions"]) => catalog::versions(call.taking("page size")?, id),
        ("GET", [id, "versions", version]) => catalog::version(call.plain()?, id, version),
        ("POST", [id, "request"]) => provision::request_item(call.plain()?, id),
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

fn blueprint_route(call: &mut Call, method: &str, path: &[&str]) -> Result<Answer> {
    match (method, path) {
        ("GET", ["blueprints"]) => blueprints::list(call.taking("$top $skip $orderby name search projects")?),
        ("GET", ["blueprints", id]) => blueprints::one(call.plain()?, id),
        ("GET", ["blueprints", id, "versions", version]) => blueprints::version(call.taking("$select")?, id, version),
        ("GET", ["blueprints", id, "inputs-schema"]) => blueprints::schema(call.plain()?, id, None),
        ("GET", ["blueprints", id, "versions", version, "inputs-schema"]) => {
            blueprints::schema(call.plain()?, id, Some(version))
        }
        ("POST", ["blueprint-requests"]) => provision::request_blueprint(call.plain()?),
        ("GET", ["blueprint-requests", id]) => requests::one_for_blueprint(call.plain()?, id),
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

fn deployment_route(call: &mut Call, method: &str, path: &[&str]) -> Result<Answer> {
    const LIST: &str = "$top $skip $orderby expand name search projects status lastRequestStatus ownedBy requestedBy \
        resourceTypes createdAt lastUpdatedAt expiresAt";
    match (method, path) {
        ("GET", []) => deployments::list(call.taking(LIST)?),
        ("GET", ["names"]) => deployments::name_taken(call.taking("name")?, None),
        ("GET", ["names", name]) => deployments::name_taken(call.plain()?, Some(name)),
        ("GET", [id]) => deployments::one(call.taking("expand")?, id),
        ("PATCH", [id]) => deployments::patch(call.plain()?, id),
        ("DELETE", [id]) => actions::delete(call.plain()?, id),
        ("GET", [id, "requests"]) => requests::list(call.taking("$top $skip $orderby inprogressRequests")?, id),
        ("GET", [id, "resources"]) => {
            resources::of_deployment(call.taking("$top $skip $orderby expand names resourceTypes")?, id)
        }
        (_, [deployment, "resources", id, rest @ ..]) => resource_route(call, method, Some(deployment), id, rest),
        (_, [id, rest @ ..]) => {
            let id = deployments::find(call.vra, id)?.id;
            action_route(call, method, id, rest)
        }
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

fn resource_route(call: &mut Call, method: &str, deployment: Option<&str>, id: &str, path: &[&str]) -> Result<Answer> {
    if method == "GET" && path.is_empty() {
        return resources::one(call.taking("expand")?, deployment, id);
    }
    let id = resources::find(call.vra, deployment, id)?.id;
    action_route(call, method, id, path)
}

/// `target` is a deployment or a resource that exists.
fn action_route(call: &mut Call, method: &str, target: Uuid, path: &[&str]) -> Result<Answer> {
    match (method, path) {
        ("GET", ["actions"]) => Ok(actions::list(call.plain()?, target)),
        ("GET", ["actions", action]) => actions::one(call.plain()?, target, action),
        ("POST", ["requests"]) => actions::submit(call.plain()?, target),
        _ => Err(Refusal::no_route(&call.exchange.label())),
    }
}

fn organization_id(vra: &Vra) -> Uuid {
    id_of(Uuid::nil(), "organization", &vra.world.tenant)
}

/// Whether a list parameter is absent, or holds the value.
fn admits(call: &Call, parameter: &str, value: &str) -> bool {
    let wanted = call.list(parameter);
    wanted.is_empty() || wanted.contains(&value)
}

/// Whether `search` is absent, or part of the text in any letter case.
fn is_found(call: &Call, text: &str) -> bool {
    call.text("search").is_none_or(|wanted| text.to_lowercase().contains(&wanted.to_lowercase()))
}

fn expansions<'a>(call: &'a Call, known: &[&str]) -> Result<Vec<&'a str>> {
    choices(call, "expand", known)
}

/// The values of a list parameter, each of which must be one of `known`.
fn choices<'a>(call: &'a Call, parameter: &str, known: &[&str]) -> Result<Vec<&'a str>> {
    let wanted = call.list(parameter);
    match wanted.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(Refusal::invalid(format!("`{parameter}` cannot be `{name}`."))),
        None => Ok(wanted),
    }
}
