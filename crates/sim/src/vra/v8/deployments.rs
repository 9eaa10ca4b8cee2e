//! Deployments, as clients find, read and rename them.

use axum::http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::page::page;
use super::{admits, catalog, choices, expansions, inputs, is_found, organization_id, requests, resources};
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Field, Refusal, Result, date, without_nulls};
use crate::vra::model::{Action, Deployment, End, Request, Source, Stage};
use crate::vra::resource::Resource;
use crate::vra::world::Item;

const EXPANSIONS: [&str; 6] = ["blueprint", "catalog", "lastRequest", "project", "resources", "inprogressRequests"];

/// Fewer than a request can have.
const LISTED_REQUEST_STATUSES: [&str; 7] =
    ["ABORTED", "APPROVAL_PENDING", "APPROVAL_REJECTED", "FAILED", "INPROGRESS", "PENDING", "SUCCESSFUL"];

pub(super) fn find<'a>(vra: &'a Vra, id: &str) -> Result<&'a Deployment> {
    let deployment = id.parse().ok().and_then(|id: Uuid| vra.deployments.get(&id));
    deployment.ok_or_else(|| Refusal::not_found("deployment", id))
}

fn is_taken(vra: &Vra, name: &str) -> bool {
    vra.listed().any(|deployment| deployment.name == name)
}

pub(super) fn check_name(vra: &Vra, name: &str) -> Result<()> {
    match name.trim() {
        "" => Err(Refusal::bad_data("a deployment needs a name")),
        _ if is_taken(vra, name) => Err(Refusal::bad_data(format!("a deployment named {name} already exists"))),
        _ => Ok(()),
    }
}

pub(super) fn name_taken(call: &Call, name: Option<&str>) -> Result<Answer> {
    let name = name.or(call.text("name")).ok_or_else(|| Refusal::invalid("`name` is required."))?;
    Ok(Answer::empty(if is_taken(call.vra, name) { StatusCode::OK } else { StatusCode::NOT_FOUND }))
}

pub(super) fn one(call: &Call, id: &str) -> Result<Answer> {
    Ok(write(call, find(call.vra, id)?, &expansions(call, &EXPANSIONS)?).into())
}

pub(super) fn list(call: &Call) -> Result<Answer> {
    let fields: [Field<&Deployment>; 4] = [
        ("id", |deployment| json!(deployment.id)),
        ("name", |deployment| json!(deployment.name)),
        ("createdAt", |deployment| json!(date(deployment.created))),
        ("lastUpdatedAt", |deployment| json!(date(deployment.updated))),
    ];
    let (vra, expand) = (&*call.vra, expansions(call, &EXPANSIONS)?);
    choices(call, "lastRequestStatus", &LISTED_REQUEST_STATUSES)?;
    let (created, updated, expires) =
        (interval(call, "createdAt")?, interval(call, "lastUpdatedAt")?, interval(call, "expiresAt")?);
    let is_wanted = |deployment: &&Deployment| {
        let parts = || Resource::parts_of(deployment).into_iter();
        call.text("name").is_none_or(|name| name == deployment.name)
            && (is_found(call, &deployment.name) || parts().any(|part| is_found(call, part.name())))
            && admits(call, "projects", &deployment.group.id.to_string())
            && admits(call, "status", &status(vra, deployment))
            && admits(call, "lastRequestStatus", requests::status(last_request(vra, deployment)))
            && admits(call, "ownedBy", &deployment.owner)
            && admits(call, "requestedBy", creator(vra, deployment))
            && (call.text("resourceTypes").is_none()
                || parts().any(|part| admits(call, "resourceTypes", resources::kind(part))))
            && created(Some(deployment.created))
            && updated(Some(deployment.updated))
            && expires(deployment.lease_end)
    };
    let newest_first = vra.deployments.values().rev().filter(is_wanted);
    page(call, newest_first.collect(), &fields, |deployment| write(call, deployment, &expand))
}

/// A test for a parameter such as `[2020-11-03T08:00:00.000Z,]`.
fn interval(call: &Call, name: &str) -> Result<impl Fn(Option<Timestamp>) -> bool + use<>> {
    let parse = |text: &str| {
        let (from, to) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(',')?;
        let end = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
        Some(end(from, Timestamp::MIN)?..=end(to, Timestamp::MAX)?)
    };
    let malformed = || Refusal::invalid(format!("`{name}` must be [FROM,TO], where either date may be left out."));
    let range = call.text(name).map(|text| parse(text).ok_or_else(malformed)).transpose()?;
    Ok(move |moment: Option<Timestamp>| range.as_ref().is_none_or(|range| moment.is_some_and(|at| range.contains(&at))))
}

pub(super) fn patch(call: &mut Call, id: &str) -> Result<Answer> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        name: Option<String>,
        description: Option<String>,
    }
    let (deployment, body) = (find(call.vra, id)?, call.body::<Body>()?);
    let name = body.name.unwrap_or_else(|| deployment.name.clone());
    if name != deployment.name {
        check_name(call.vra, &name)?;
    }
    let (id, now) = (deployment.id, call.vra.wall_time());
    let deployment = &mut call.vra.deployments[&id];
    (deployment.name, deployment.updated) = (name, now);
    deployment.description = body.description.or(deployment.description.take());
    Ok(write(call, &call.vra.deployments[&id], &[]).into())
}

fn last_request<'a>(vra: &'a Vra, deployment: &Deployment) -> &'a Request {
    vra.requests_of(deployment).next_back().expect("a request made the deployment")
}

fn creator<'a>(vra: &'a Vra, deployment: &Deployment) -> &'a str {
    &vra.requests[deployment.requests[0]].requested_for
}

fn status(vra: &Vra, deployment: &Deployment) -> String {
    let verb = |request: &Request| match request.order.action {
        Action::Provision => Some("CREATE"),
        Action::Destroy => Some("DELETE"),
        action => (action == Action::Update || vra.world.eight.actions_change_status).then_some("UPDATE"),
    };
    let mut newest_first = vra.requests_of(deployment).rev();
    let (verb, stage) = newest_first.find_map(|request| Some((verb(request)?, request.stage))).expect("it was created");
    match stage {
        Stage::Ended(End::Successful) => format!("{verb}_SUCCESSFUL"),
        Stage::Ended(_) => format!("{verb}_FAILED"),
        _ => format!("{verb}_INPROGRESS"),
    }
}

pub(super) fn blueprint_id(source: &Source) -> String {
    source.item.as_ref().map_or_else(|| "inline-blueprint".into(), |item| item.blueprint_id.to_string())
}

pub(super) fn catalog_item(source: &Source) -> Option<&Item> {
    source.item.as_deref().filter(|_| source.from_catalog)
}

fn write(call: &Call, deployment: &Deployment, expand: &[&str]) -> Value {
    let (vra, shape, source) = (&*call.vra, &deployment.shape, &deployment.shape.source);
    let item = catalog_item(source);
    let mut written = json!({
        "id": deployment.id, "name": deployment.name, "description": deployment.description,
        "orgId": organization_id(vra), "projectId": deployment.group.id, "status": status(vra, deployment),
        "catalogItemId": item.map(|item| item.id), "catalogItemVersion": item.and(source.version.as_ref()),
        "blueprintId": blueprint_id(source), "blueprintVersion": source.version,
        "inputs": inputs::shown(&source.blueprint, &shape.inputs), "ownedBy": deployment.owner,
        "createdAt": date(deployment.created), "createdBy": creator(vra, deployment),
        "lastUpdatedAt": date(deployment.updated), "lastUpdatedBy": vra.world.user(),
        "leaseExpireAt": deployment.lease_end.map(date),
    });
    let reference = |id: Uuid, item: &Item| json!({"id": id, "name": item.name, "version": source.version});
    for &name in expand {
        written[name] = match name {
            "blueprint" => json!(source.item.as_ref().map(|item| reference(item.blueprint_id, item))),
            "catalog" => json!(item.map(|item| reference(item.id, item))),
            "project" => catalog::project_reference(&deployment.group),
            "lastRequest" => requests::write(vra, last_request(vra, deployment)),
            "resources" => resources::embedded(call, deployment),
            _ => {
                let running = vra.requests_of(deployment).filter(|request| !request.has_ended());
                running.map(|request| (request.id.to_string(), requests::write(vra, request))).collect()
            }
        };
    }
    without_nulls(written)
}
