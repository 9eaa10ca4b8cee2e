//! Requests, as clients read them.

use serde_json::{Value, json};
use uuid::Uuid;

use super::page::page;
use super::values::entries;
use super::{actions, catalog, missing, organization};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Field, Result, date, with};
use crate::vra::model::{Action, End, Request, RequestNumber, Stage};
use crate::vra::world::Item;

struct Row<'a> {
    vra: &'a Vra,
    request: &'a Request,
    number: RequestNumber,
}

/// A reference is filtered without its `Ref`, and its label as `name`.
fn fields<'a>() -> [Field<Row<'a>>; 18] {
    [
        ("id", |row| json!(row.request.id)),
        ("requestNumber", |row| json!(row.number + 1)),
        ("state", |row| json!(state(row.request))),
        ("description", |row| json!(row.request.order.description)),
        ("reasons", |row| json!(row.request.order.reasons)),
        ("requestedFor", |row| json!(row.request.requested_for)),
        ("requestedBy", |row| json!(row.vra.world.user())),
        ("dateCreated", |row| json!(date(row.request.created))),
        ("dateSubmitted", |row| json!(date(row.request.created))),
        ("dateCompleted", |row| json!(row.request.completed().map(date))),
        ("lastUpdated", |row| json!(date(row.request.updated))),
        ("catalogItem/id", |row| json!(item(row.request).map(|item| item.id))),
        ("catalogItem/name", |row| json!(item(row.request).map(|item| &item.name))),
        ("resource/id", |row| resource(row.request)["id"].take()),
        ("resource/name", |row| resource(row.request)["label"].take()),
        ("organization/tenant", |row| json!(row.vra.world.tenant)),
        ("organization/subTenant/id", |row| json!(row.request.group.id)),
        ("requestCompletion/requestCompletionState", |row| completion(row.request)["requestCompletionState"].take()),
    ]
}

pub(super) fn find(vra: &Vra, id: &str) -> Result<RequestNumber> {
    let number = id.parse().ok().and_then(|id: Uuid| vra.requests.get_index_of(&id));
    number.ok_or_else(|| missing(vra, "request", id).coded(20111))
}

pub(super) fn one(call: &Call, id: &str) -> Result<Answer> {
    Ok(write(call.vra, find(call.vra, id)?).into())
}

pub(super) fn list(call: &Call) -> Result<Answer> {
    let vra = &*call.vra;
    let rows = vra.requests.values().enumerate().map(|(number, request)| Row { vra, request, number });
    page(call, rows.collect(), &fields(), |row| write(vra, row.number))
}

/// Whether it has reached the approval that follows the work.
fn is_past_work(request: &Request) -> bool {
    request.rule.post_approval && request.task.is_some()
}

pub(super) fn state(request: &Request) -> &'static str {
    match (request.stage, is_past_work(request)) {
        (Stage::Submitted, _) => "SUBMITTED",
        (Stage::AwaitingApproval, false) => "PENDING_PRE_APPROVAL",
        (Stage::AwaitingApproval, true) => "PENDING_POST_APPROVAL",
        (Stage::Running, _) => "IN_PROGRESS",
        (Stage::Ended(End::Successful), _) => "SUCCESSFUL",
        (Stage::Ended(End::Partial), _) => "PARTIALLY_SUCCESSFUL",
        (Stage::Ended(End::Failed), _) => "PROVIDER_FAILED",
        (Stage::Ended(End::Aborted), _) => "FAILED",
        (Stage::Ended(End::Rejected), false) => "PRE_REJECTED",
        (Stage::Ended(End::Rejected), true) => "POST_REJECTED",
    }
}

fn completion(request: &Request) -> Value {
    let (state, details) = match request.stage {
        Stage::Ended(End::Successful) => ("SUCCESSFUL", "Request succeeded."),
        Stage::Ended(End::Partial) => ("PARTIALLY_SUCCESSFUL", request.explanation.as_str()),
        Stage::Ended(_) => ("FAILED", request.explanation.as_str()),
        _ => return Value::Null,
    };
    json!({"requestCompletionState": state, "completionDetails": details})
}

/// The item that it asks for, if it is not an action on a resource.
fn item(request: &Request) -> Option<&Item> {
    request.source.item.as_deref().filter(|_| request.order.action == Action::Provision)
}

fn resource(request: &Request) -> Value {
    match &request.order.machine {
        _ if item(request).is_some() => Value::Null,
        Some((id, name)) => json!({"id": id, "label": name}),
        None => json!({"id": request.order.deployment, "label": request.deployment_name}),
    }
}

pub(super) fn write(vra: &Vra, number: RequestNumber) -> Value {
    let request = &vra.requests[number];
    let (phase, waiting, approval) = match request.stage {
        Stage::Submitted => ("PENDING_PRE_APPROVAL", "NOT_WAITING", "PENDING"),
        Stage::AwaitingApproval => (state(request), "WAITING_FOR_APPROVAL", "PENDING"),
        Stage::Running => ("IN_PROGRESS", "WAITING_FOR_PROVIDER", "PRE_APPROVED"),
        Stage::Ended(End::Successful) => ("SUCCESSFUL", "NOT_WAITING", "POST_APPROVED"),
        Stage::Ended(End::Partial) => (vra.world.seven.partial_phase.as_ref().as_str(), "NOT_WAITING", "POST_APPROVED"),
        Stage::Ended(End::Failed | End::Aborted) => ("FAILED", "NOT_WAITING", "PRE_APPROVED"),
        Stage::Ended(End::Rejected) => ("REJECTED", "NOT_WAITING", "REJECTED"),
    };
    let is_fresh = request.stage == Stage::Submitted;
    let approval_id = request.rule.approval.filter(|_| !is_fresh).map(|_| id_of(request.id, "approval", ""));
    let order = &request.order;
    let common = json!({
        "id": request.id, "iconId": catalog::ICON, "version": u8::from(!is_fresh),
        "requestNumber": (!is_fresh).then_some(number + 1), "description": order.description, "reasons": order.reasons,
        "state": state(request), "stateName": null, "phase": phase, "waitingStatus": waiting, "approvalStatus": approval,
        "executionStatus": if request.has_ended() { "STOPPED" } else { "STARTED" },
        "final": request.has_ended(), "successful": request.stage == Stage::Ended(End::Successful),
        "requestedFor": request.requested_for, "requestedBy": vra.world.user(),
        "organization": organization(vra, Some(&request.group)),
        "requestorEntitlementId": id_of(vra.installation, "entitlement", ""),
        "preApprovalId": approval_id.filter(|_| !request.rule.post_approval),
        "postApprovalId": approval_id.filter(|_| is_past_work(request)),
    });
    let history = json!({
        "dateCreated": date(request.created), "dateSubmitted": date(request.created), "lastUpdated": date(request.updated),
        "dateApproved": request.approved.map(date), "dateCompleted": request.completed().map(date),
        "quote": {"leasePeriod": null, "leaseRate": null, "totalLeaseCost": null},
        "requestCompletion": completion(request), "requestData": entries(if is_fresh { "" } else { "provider-" }, &order.sent),
        "retriesRemaining": 3, "requestedItemDescription": "", "components": null,
    });
    let subject = if let Some(item) = item(request) {
        json!({
            "@type": "CatalogItemRequest", "requestedItemName": item.name, "catalogItemRef": catalog::reference(item),
            "catalogItemProviderBinding": catalog::binding(vra, item),
        })
    } else {
        let (action, resource) = (actions::reference(vra, order), resource(request));
        let name = [&action, &resource].map(|reference| reference["label"].as_str().unwrap_or_default()).join(" - ");
        json!({
            "@type": "ResourceActionRequest", "requestedItemName": name,
            "resourceRef": resource, "resourceActionRef": action,
        })
    };
    with(with(common, history), subject)
}
