//! Requests for a catalog item or a blueprint.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::{blueprints, catalog, content, deployments, inputs, requests};
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Refusal, Result};
use crate::vra::model::{Action, Change, Deployment, Inputs, Order, Source};
use crate::vra::resource::Resource;
use crate::vra::world::Group;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ItemRequest {
    deployment_name: Option<String>,
    project_id: Option<String>,
    version: Option<String>,
    inputs: Option<Inputs>,
    reason: Option<String>,
    bulk_request_count: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BlueprintRequest {
    blueprint_id: Option<String>,
    blueprint_version: Option<String>,
    content: Option<String>,
    deployment_id: Option<String>,
    deployment_name: Option<String>,
    project_id: Option<String>,
    description: Option<String>,
    inputs: Option<Inputs>,
    reason: Option<String>,
    target_resources: Option<Vec<String>>,
    // The server sets these, but VMware's SDK always sends them.
    #[serde(rename = "createdAt")]
    _created_at: Option<String>,
    #[serde(rename = "updatedAt")]
    _updated_at: Option<String>,
    #[serde(rename = "cancelRequestedAt")]
    _cancel_requested_at: Option<String>,
    #[serde(rename = "validationMessages")]
    _validation_messages: Option<[(); 0]>,
}

pub(super) fn request_item(call: &mut Call, id: &str) -> Result<Answer> {
    let item = catalog::find(call.vra, id)?;
    let body: ItemRequest = call.body()?;
    if body.bulk_request_count.is_some_and(|count| count != 1) {
        return Err(Refusal::bad_data("`bulkRequestCount` is above the item's limit of 1"));
    }
    let version = body.version.or_else(|| item.versions.last().cloned());
    version.as_deref().map(|version| catalog::check_version(&item, version)).transpose()?;

    let given = body.inputs.unwrap_or_default();
    let draft = draft(call.vra, body.deployment_name, body.project_id, Source::catalog(&item, version), &given)?;
    let answer = json!([{"deploymentId": draft.id, "deploymentName": draft.name}]);
    // A catalog request has no description but its reason.
    let order = call.vra.admit(Deployment { description: body.reason.clone(), ..draft });
    call.submit(Order { reasons: body.reason, sent: given.into(), ..order });
    Ok(answer.into())
}

pub(super) fn request_blueprint(call: &mut Call) -> Result<Answer> {
    let body: BlueprintRequest = call.body()?;
    if body.target_resources.is_some_and(|targets| !targets.is_empty()) {
        return Err(Refusal::not_simulated("`targetResources`"));
    }
    let version = body.blueprint_version;
    let source = match (body.blueprint_id, body.content) {
        (Some(id), None) => {
            let item = blueprints::find(call.vra, &id, version.as_deref())?;
            Source { from_catalog: false, ..Source::catalog(&item, version) }
        }
        (None, Some(text)) => {
            Source { item: None, from_catalog: false, version: None, blueprint: Arc::new(content::read(&text)?) }
        }
        _ => return Err(Refusal::bad_data("one of `blueprintId` and `content` is needed, and not both")),
    };

    let (given, description) = (body.inputs.unwrap_or_default(), body.description);
    let said =
        |order| Order { description: description.clone(), reasons: body.reason, sent: given.clone().into(), ..order };
    let number = if let Some(id) = body.deployment_id {
        let deployment = deployments::find(call.vra, &id)?;
        if body.project_id.is_some_and(|project| project != deployment.group.id.to_string()) {
            return Err(Refusal::bad_data("a deployment cannot move to another project"));
        }
        let change = Change::Shape(inputs::shape(source, &given, &Inputs::new())?);
        call.submit_day_two(said(Resource::whole(deployment).order(Action::Update, change)))?
    } else {
        let draft = draft(call.vra, body.deployment_name, body.project_id, source, &given)?;
        let order = call.vra.admit(Deployment { description: description.clone(), ..draft });
        call.submit(said(order))
    };
    Ok(Answer::json(StatusCode::ACCEPTED, &requests::write_for_blueprint(call.vra, &call.vra.requests[number])))
}

fn draft(
    vra: &mut Vra,
    name: Option<String>,
    project: Option<String>,
    source: Source,
    given: &Inputs,
) -> Result<Deployment> {
    let name = name.unwrap_or_default();
    deployments::check_name(vra, &name)?;
    let group = project_of(vra, project)?;
    Ok(vra.draft(name, group, inputs::shape(source, given, &Inputs::new())?))
}

fn project_of(vra: &Vra, id: Option<String>) -> Result<Arc<Group>> {
    let id = id.ok_or_else(|| Refusal::bad_data("`projectId` is required"))?;
    vra.world.group(&id).ok_or_else(|| Refusal::bad_data(format!("there is no project {id}")))
}
