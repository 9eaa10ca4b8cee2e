//! Requests, as clients read and cancel them.

use axum::http::StatusCode;
use serde_json::{Value, json};
use uuid::Uuid;

use super::page::page;
use super::{actions, deployments, inputs, organization_id};
use crate::ids::id_of;
use crate::tasks::TaskStatus;
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Field, Refusal, Result, date, without_nulls};
use crate::vra::model::{Action, Change, End, Request, RequestNumber, Source, Stage};

fn find(vra: &Vra, id: &str) -> Result<RequestNumber> {
    let number = id.parse().ok().and_then(|id: Uuid| vra.requests.get_index_of(&id));
    let is_kept = |&number: &RequestNumber| {
        vra.world.eight.requests_outlive_deployment
            || vra.deployments.contains_key(&vra.requests[number].order.deployment)
    };
    number.filter(is_kept).ok_or_else(|| Refusal::not_found("request", id))
}

pub(super) fn one(call: &Call, id: &str) -> Result<Answer> {
    Ok(write(call.vra, &call.vra.requests[find(call.vra, id)?]).into())
}

pub(super) fn list(call: &Call, deployment: &str) -> Result<Answer> {
    let fields: [Field<&Request>; 1] = [("createdAt", |request| json!(date(request.created)))];
    let only_running = call.flag("inprogressRequests")?;
    let newest_first = call.vra.requests_of(deployments::find(call.vra, deployment)?).rev();
    let requests = newest_first.filter(|request| !(only_running && request.has_ended()));
    page(call, requests.collect(), &fields, |request| write(call.vra, request))
}

pub(super) fn cancel(call: &mut Call, id: &str) -> Result<Answer> {
    if call.text("action") != Some("cancel") {
        return Err(Refusal::not_simulated("an `action` other than cancel"));
    }
    let number = find(call.vra, id)?;
    if call.vra.requests[number].has_ended() {
        return Err(Refusal::invalid("The request has ended, and cannot be canceled."));
    }
    call.vra.abort(number, TaskStatus::Canceled);
    Ok(Answer::empty(StatusCode::OK))
}

pub(super) fn status(request: &Request) -> &'static str {
    match request.stage {
        Stage::Submitted => "PENDING",
        Stage::AwaitingApproval => "APPROVAL_PENDING",
        Stage::Running => "INPROGRESS",
        Stage::Ended(End::Successful) => "SUCCESSFUL",
        Stage::Ended(End::Failed | End::Partial) => "FAILED",
        Stage::Ended(End::Rejected) => "APPROVAL_REJECTED",
        Stage::Ended(End::Aborted) => "ABORTED",
    }
}

/// What it builds from, which for an update may be new.
fn source(request: &Request) -> &Source {
    match &request.order.change {
        Change::Shape(shape) => &shape.source,
        _ => &request.source,
    }
}

pub(super) fn write(vra: &Vra, request: &Request) -> Value {
    let (order, source) = (&request.order, source(request));
    let versioned = |id: String| source.version.iter().fold(id, |id, version| format!("{id}:{version}"));
    let (action_id, name) = actions::id_and_name(order).unzip();
    // As recorded, the request to delete a deployment has only its name.
    let action_id = action_id.filter(|_| order.action != Action::Destroy);
    let inputs = match &order.change {
        Change::Shape(shape) => inputs::shown(&source.blueprint, &shape.inputs).into(),
        _ => order.sent.clone(),
    };
    without_nulls(json!({
        "id": request.id, "name": name.unwrap_or("Create"), "actionId": action_id, "deploymentId": order.deployment,
        "blueprintId": versioned(deployments::blueprint_id(source)),
        "catalogItemId": deployments::catalog_item(source).map(|item| versioned(item.id.to_string())),
        "resourceIds": order.machine.as_ref().map(|(id, _)| [id]), "inputs": inputs,
        "requestedBy": if order.action == Action::Provision { &request.requested_for } else { vra.world.user() },
        "status": status(request), "details": request.explanation,
        "createdAt": date(request.created), "updatedAt": date(request.updated),
        "approvedAt": request.approved.map(date), "completedAt": request.completed().map(date),
        "totalTasks": 1, "completedTasks": u8::from(request.stage == Stage::Ended(End::Successful)),
        "dismissed": false, "cancelable": !request.has_ended(),
    }))
}

/// The blueprint service keeps its own record of a request, under another id.
fn blueprint_request_id(request: &Request) -> Uuid {
    id_of(request.id, "blueprint-request", "")
}

pub(super) fn one_for_blueprint(call: &Call, id: &str) -> Result<Answer> {
    let parsed = id.parse().ok();
    let request = call.vra.requests.values().rfind(|request| Some(blueprint_request_id(request)) == parsed);
    Ok(write_for_blueprint(call.vra, request.ok_or_else(|| Refusal::not_found("blueprint request", id))?).into())
}

pub(super) fn write_for_blueprint(vra: &Vra, request: &Request) -> Value {
    let (order, source) = (&request.order, source(request));
    let status = match request.stage {
        Stage::Submitted | Stage::AwaitingApproval => "CREATED",
        Stage::Running => "STARTED",
        Stage::Ended(End::Successful) => "FINISHED",
        Stage::Ended(End::Aborted) => "CANCELLED",
        Stage::Ended(_) => "FAILED",
    };
    without_nulls(json!({
        "id": blueprint_request_id(request), "status": status,
        "failureMessage": Some(&request.explanation).filter(|text| !text.is_empty()),
        "deploymentId": order.deployment, "deploymentName": request.deployment_name,
        "blueprintId": source.item.as_ref().map(|item| item.blueprint_id), "blueprintVersion": source.version,
        "orgId": organization_id(vra), "projectId": request.group.id, "projectName": request.group.name,
        "description": order.description, "reason": order.reasons,
        "createdAt": date(request.created), "createdBy": vra.world.user(), "updatedAt": date(request.updated),
    }))
}
