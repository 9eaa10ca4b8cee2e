//! Projects, and the catalog items that all of them share.

use std::sync::Arc;

use serde_json::{Value, json};

use super::page::{page, slice};
use super::{admits, inputs, is_found, organization_id};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Refusal, Result, date, filter, sort, with};
use crate::vra::world::{Group, Item};

pub(super) fn projects(call: &Call) -> Result<Answer> {
    let mut groups = call.vra.world.groups.clone();
    filter(&mut groups, call.text("$filter"), &Group::FIELDS)?;
    sort(&mut groups, &call.list("$orderBy"), &Group::FIELDS)?;
    let (offset, size) = (call.parsed("$skip")?.unwrap_or(0), call.page_size("$top")?);
    let content: Vec<_> = groups.iter().skip(offset).take(size).map(|group| write_project(call.vra, group)).collect();
    Ok(json!({"totalElements": groups.len(), "numberOfElements": content.len(), "content": content}).into())
}

pub(super) fn project(call: &Call, id: &str) -> Result<Answer> {
    let group = call.vra.world.group(id).ok_or_else(|| Refusal::not_found("project", id))?;
    Ok(write_project(call.vra, &group).into())
}

fn write_project(vra: &Vra, group: &Group) -> Value {
    let principal = |user: &String| json!({"email": user, "type": "user"});
    let (administrator, members) = vra.world.users.split_first().expect("a world has a user");
    json!({
        "id": group.id, "name": group.name, "description": "",
        "administrators": [principal(administrator)], "members": members.iter().map(principal).collect::<Vec<_>>(), "viewers": [],
        "zones": [{
            "zoneId": id_of(group.id, "zone", ""), "priority": 0, "maxNumberInstances": 0,
            "memoryLimitMB": 0, "cpuLimit": 0, "storageLimitGB": 0,
        }],
        "constraints": {}, "operationTimeout": 0, "machineNamingTemplate": "${project.name}${####}", "sharedResources": true,
        "organizationId": organization_id(vra), "orgId": organization_id(vra),
        "_links": {"self": {"href": format!("/iaas/api/projects/{}", group.id)}},
    })
}

pub(super) fn project_reference(group: &Group) -> Value {
    json!({"id": group.id, "name": group.name})
}

pub(super) fn find(vra: &Vra, id: &str) -> Result<Arc<Item>> {
    vra.world.item(id).ok_or_else(|| Refusal::not_found("catalog item", id))
}

pub(super) fn check_version(item: &Item, version: &str) -> Result<()> {
    let exists = item.versions.iter().any(|known| known == version);
    if exists { Ok(()) } else { Err(Refusal::not_found(&format!("version of {}", item.name), version)) }
}

pub(super) fn items(call: &Call) -> Result<Answer> {
    let (world, expand) = (&call.vra.world, call.flag("expandProjects")?);
    let is_shared = world.groups.iter().any(|group| admits(call, "projects", &group.id.to_string()));
    let items = world.items.iter().filter(|item| is_shared && is_found(call, &item.name));
    page(call, items.cloned().collect(), &Item::FIELDS, |item| write_item(call.vra, item, expand))
}

pub(super) fn item(call: &Call, id: &str) -> Result<Answer> {
    let item = find(call.vra, id)?;
    let more = json!({
        "schema": inputs::schema(&item.blueprint), "sourceId": id_of(organization_id(call.vra), "source", ""),
        "sourceName": "Cloud templates",
    });
    Ok(with(write_item(call.vra, &item, call.flag("expandProjects")?), more).into())
}

fn write_item(vra: &Vra, item: &Item, expand_projects: bool) -> Value {
    let (published, groups) = (date(vra.clock.wall_time(0.0)), &vra.world.groups);
    let mut written = json!({
        "id": item.id, "name": item.name, "iconId": id_of(item.id, "icon", ""), "bulkRequestLimit": 1,
        "type": {"id": "com.vmw.blueprint", "link": "/catalog/api/types/com.vmw.blueprint", "name": "VMware Cloud Templates"},
        "projectIds": groups.iter().map(|group| group.id).collect::<Vec<_>>(),
        "createdAt": published, "createdBy": vra.world.user(), "lastUpdatedAt": published, "lastUpdatedBy": vra.world.user(),
    });
    if expand_projects {
        written["projects"] = groups.iter().map(|group| project_reference(group)).collect();
    }
    written
}

pub(super) fn versions(call: &Call, id: &str) -> Result<Answer> {
    let (item, size) = (find(call.vra, id)?, call.page_size("size")?);
    let offset = call.parsed::<usize>("page")?.unwrap_or(0).saturating_mul(size);
    let newest_first: Vec<_> = item.versions.iter().rev().collect();
    Ok(slice(&newest_first, offset, size, |version| write_version(call.vra, version)).into())
}

pub(super) fn version(call: &Call, id: &str, version: &str) -> Result<Answer> {
    let item = find(call.vra, id)?;
    check_version(&item, version)?;
    Ok(with(write_version(call.vra, version), json!({"schema": inputs::schema(&item.blueprint)})).into())
}

fn write_version(vra: &Vra, version: &str) -> Value {
    json!({"id": version, "description": "", "createdAt": date(vra.clock.wall_time(0.0))})
}
