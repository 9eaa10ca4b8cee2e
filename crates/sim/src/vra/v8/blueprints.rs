//! The blueprints behind the catalog items. They belong to the first project, and are shared with all.

use std::sync::Arc;

use serde_json::{Value, json};

use super::catalog::check_version;
use super::page::page;
use super::{admits, content, inputs, is_found, organization_id};
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Refusal, Result, date, with};
use crate::vra::world::Item;

pub(super) fn find(vra: &Vra, id: &str, version: Option<&str>) -> Result<Arc<Item>> {
    let parsed = id.parse().ok();
    let item = vra.world.items.iter().find(|item| Some(item.blueprint_id) == parsed);
    let item = item.ok_or_else(|| Refusal::not_found("blueprint", id))?;
    version.map(|version| check_version(item, version)).transpose()?;
    Ok(item.clone())
}

pub(super) fn list(call: &Call) -> Result<Answer> {
    let world = &call.vra.world;
    let is_in_project = admits(call, "projects", &world.groups[0].id.to_string());
    let is_named = |item: &Item| call.text("name").is_none_or(|name| name == item.name) && is_found(call, &item.name);
    let items = world.items.iter().filter(|item| is_in_project && is_named(item));
    page(call, items.cloned().collect(), &Item::FIELDS[1..], |item| write(call.vra, item))
}

pub(super) fn one(call: &Call, id: &str) -> Result<Answer> {
    let item = find(call.vra, id, None)?;
    Ok(with(write(call.vra, &item), json!({"content": content::write(&item.blueprint)})).into())
}

pub(super) fn version(call: &Call, id: &str, version: &str) -> Result<Answer> {
    let item = find(call.vra, id, Some(version))?;
    let own = json!({"id": version, "version": version, "blueprintId": item.blueprint_id, "content": content::write(&item.blueprint)});
    Ok(with(write(call.vra, &item), own).into())
}

pub(super) fn schema(call: &Call, id: &str, version: Option<&str>) -> Result<Answer> {
    Ok(inputs::schema(&find(call.vra, id, version)?.blueprint).into())
}

fn write(vra: &Vra, item: &Item) -> Value {
    let (published, project, user) = (date(vra.clock.wall_time(0.0)), &vra.world.groups[0], vra.world.user());
    json!({
        "id": item.blueprint_id, "name": item.name, "selfLink": format!("/blueprint/api/blueprints/{}", item.blueprint_id),
        "createdAt": published, "createdBy": user, "updatedAt": published, "updatedBy": user,
        "orgId": organization_id(vra), "projectId": project.id, "projectName": project.name, "requestScopeOrg": true,
        "status": "RELEASED", "valid": true, "validationMessages": [],
        "totalVersions": item.versions.len(), "totalReleasedVersions": item.versions.len(),
    })
}
