//! The three readings of what was provisioned: resource views, resources and deployments.

use serde_json::{Value, json};

use super::page::page;
use super::values::entries;
use super::{actions, catalog, href, link, machine_data, missing, organization, requests};
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Field, Refusal, Result, date, with};
use crate::vra::model::{Action, Deployment, Request};
use crate::vra::resource::{Part, Resource};
use crate::vra::world::Item;

#[derive(Clone, Copy)]
pub(super) enum Form {
    View,
    Resource,
}

/// What a row holds beyond the catalog's own record. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Bare,
    Data,
    Operations,
}

#[derive(Clone, Copy)]
struct Row<'a> {
    vra: &'a Vra,
    resource: Resource<'a>,
}

/// A reference is filtered without its `Ref`, and its label as `name`.
fn fields<'a>() -> [Field<Row<'a>>; 15] {
    [
        ("id", |row| json!(row.resource.id)),
        ("name", |row| json!(row.resource.name())),
        ("description", |row| json!(row.resource.description())),
        ("request/id", |row| json!(row.request().id)),
        ("parentResource", |row| json!(row.resource.parent().map(|parent| parent.id))),
        ("parentResource/id", |row| json!(row.resource.parent().map(|parent| parent.id))),
        ("resourceType/id", |row| json!(row.kind().id)),
        ("resourceType/name", |row| json!(row.kind().label)),
        ("catalogItem/id", |row| json!(row.item().map(|item| item.id))),
        ("catalogItem/name", |row| json!(row.item().map(|item| &item.name))),
        ("owners/ref", |row| json!(row.resource.deployment.owner)),
        ("organization/tenant", |row| json!(row.vra.world.tenant)),
        ("organization/subTenant/id", |row| json!(row.resource.deployment.group.id)),
        ("dateCreated", |row| json!(date(row.resource.created()))),
        ("lastUpdated", |row| json!(date(row.resource.deployment.updated))),
    ]
}

pub(super) fn find<'a>(vra: &'a Vra, id: &str) -> Result<Resource<'a>> {
    Resource::find(vra.listed(), id)
        .ok_or_else(|| Refusal::invalid("Invalid argument.").because("The provided resource was null."))
}

pub(super) fn one(call: &Call, id: &str, form: Form) -> Result<Answer> {
    Ok(Row { vra: call.vra, resource: find(call.vra, id)? }.write(form, Detail::Operations).into())
}

pub(super) fn of_request(call: &Call, id: &str, form: Form) -> Result<Answer> {
    let order = &call.vra.requests[requests::find(call.vra, id)?].order;
    let made =
        call.vra.deployments.get(&order.deployment).filter(|made| made.listed && order.action == Action::Provision);
    page(call, rows(call.vra, made.into_iter()), &[], |row| row.write(form, Detail::Operations))
}

pub(super) fn list(call: &Call, form: Form) -> Result<Answer> {
    let detail = match (call.flag("withOperations")?, call.flag("withExtendedData")?) {
        (true, _) => Detail::Operations,
        (false, true) => Detail::Data,
        (false, false) => Detail::Bare,
    };
    // The user manages every group, so this leaves nothing out.
    call.flag("managedOnly")?;
    page(call, rows(call.vra, call.vra.listed()), &fields(), |row| row.write(form, detail))
}

fn rows<'a>(vra: &'a Vra, deployments: impl Iterator<Item = &'a Deployment>) -> Vec<Row<'a>> {
    let all = deployments
        .flat_map(|deployment| Resource::parts_of(deployment).into_iter().chain([Resource::whole(deployment)]));
    let mut rows: Vec<_> = all.map(|resource| Row { vra, resource }).collect();
    rows.sort_by_key(|row| row.resource.id);
    rows
}

pub(super) fn deployments(call: &Call) -> Result<Answer> {
    page(call, call.vra.listed().collect(), &[], |deployment| write_deployment(call.vra, deployment))
}

pub(super) fn deployment(call: &Call, id: &str) -> Result<Answer> {
    let found = Resource::find(call.vra.listed(), id).filter(|resource| resource.parent().is_none());
    Ok(write_deployment(call.vra, found.ok_or_else(|| missing(call.vra, "deployment", id))?.deployment).into())
}

fn write_deployment(vra: &Vra, deployment: &Deployment) -> Value {
    let component = |resource: Resource| {
        let kind = Row { vra, resource }.kind();
        json!({
            "id": resource.id, "name": resource.name(), "description": resource.description(), "type": kind.id,
            "parentId": deployment.id, "iconId": kind.icon, "data": machine_data::for_deployment(vra, resource),
        })
    };
    let (item, lease_end) = (deployment.shape.source.item.as_deref(), deployment.lease_end.map(date));
    json!({
        "id": deployment.id, "name": deployment.name, "description": deployment.description, "iconId": catalog::ICON,
        "createdDate": date(deployment.created), "expiryDate": lease_end, "destructionDate": lease_end,
        "catalogItem": item.map(|item| with(catalog::reference(item), json!({"href": null}))),
        "subtenant": {"href": null, "id": deployment.group.id, "label": deployment.group.name},
        "expenseMonthToDate": no_expense(), "request": null, "data": {"isResumable": false},
        "components": Resource::parts_of(deployment).into_iter().map(component).collect::<Vec<_>>(),
        "owners": [{"id": deployment.owner, "name": display_name(&deployment.owner)}],
        "operations": actions::operations(vra, Resource::whole(deployment)),
    })
}

struct Kind {
    id: &'static str,
    label: &'static str,
    icon: &'static str,
}

impl<'a> Row<'a> {
    fn kind(self) -> Kind {
        let (id, label, icon) = match self.resource.part {
            Part::Whole => (catalog::DEPLOYMENT_TYPE, "Deployment", catalog::ICON),
            Part::Machine(machine) if machine.cloud => {
                ("Infrastructure.Cloud", "Cloud Machine", "Infrastructure.CatalogItem.Machine.Cloud.AmazonEC2")
            }
            Part::Machine(_) => {
                ("Infrastructure.Virtual", "Virtual Machine", "Infrastructure.CatalogItem.Machine.Virtual.vSphere")
            }
            Part::Network => ("Infrastructure.Network.Network.Existing", "Existing Network", "existing_network"),
        };
        Kind { id, label, icon }
    }

    /// The request that made its deployment.
    fn request(self) -> &'a Request {
        &self.vra.requests[self.resource.deployment.requests[0]]
    }

    /// Only a deployment's own row names the item.
    fn item(self) -> Option<&'a Item> {
        self.resource.deployment.shape.source.item.as_deref().filter(|_| self.resource.parent().is_none())
    }

    fn write(self, form: Form, detail: Detail) -> Value {
        let (resource, deployment) = (self.resource, self.resource.deployment);
        let common = json!({
            "iconId": self.kind().icon, "name": resource.name(), "description": resource.description(),
            "requestId": self.request().id, "requestState": requests::state(self.request()),
            "dateCreated": date(resource.created()), "lastUpdated": date(deployment.updated),
            "lease": {"start": date(deployment.created), "end": deployment.lease_end.map(date)},
            "costs": null, "costToDate": null, "totalCost": null,
            "hasChildren": resource.parent().is_none() && !deployment.machines.is_empty(),
        });
        let own = match form {
            Form::View => self.view(detail),
            Form::Resource => self.catalog_resource(detail),
        };
        with(common, own)
    }

    fn view(self, detail: Detail) -> Value {
        let Self { vra, resource } = self;
        let deployment = resource.deployment;
        let mut links = vec![link("GET: Request", &href(vra, format_args!("requests/{}", self.request().id)))];
        if let Some(parent) = resource.parent() {
            links.push(link("GET: Parent Resource", &href(vra, format_args!("resourceViews/{}", parent.id))));
        }
        if detail == Detail::Operations {
            links.extend(actions::links(vra, resource));
        }
        json!({
            "@type": "CatalogResourceView", "resourceId": resource.id, "resourceType": self.kind().id,
            "status": resource.machine().map(machine_data::status),
            "catalogItemId": self.item().map(|item| item.id), "catalogItemLabel": self.item().map(|item| &item.name),
            "owners": [display_name(&deployment.owner)], "businessGroupId": deployment.group.id,
            "tenantId": vra.world.tenant, "parentResourceId": resource.parent().map(|parent| parent.id),
            "data": if detail >= Detail::Data { machine_data::for_view(vra, resource) } else { json!({}) },
            "links": links,
        })
    }

    fn catalog_resource(self, detail: Detail) -> Value {
        let Self { vra, resource } = self;
        let (deployment, kind) = (resource.deployment, self.kind());
        let data = if detail >= Detail::Data { machine_data::for_resource(vra, resource) } else { json!({}) };
        let provider = if resource.parent().is_some() { "Infrastructure Service" } else { "Blueprint Service" };
        let owner = &deployment.owner;
        json!({
            "@type": "CatalogResource", "id": resource.id, "resourceTypeRef": {"id": kind.id, "label": kind.label},
            "status": "ACTIVE", "catalogItem": self.item().map(catalog::reference),
            "providerBinding": catalog::provider_binding(vra, &resource.id.to_string(), provider),
            "owners": [{"tenantName": vra.world.tenant, "ref": owner, "type": "USER", "value": display_name(owner)}],
            "organization": organization(vra, Some(&deployment.group)),
            "hasLease": true, "leaseForDisplay": null, "destroyDate": deployment.lease_end.map(date),
            "hasCosts": true, "expenseMonthToDate": no_expense(), "forms": null,
            "parentResourceRef": resource.parent().map(|parent| json!({"id": parent.id, "label": parent.name})),
            "operations": (detail == Detail::Operations).then(|| actions::operations(vra, resource)),
            "resourceData": entries("", &data),
        })
    }
}

fn display_name(user: &str) -> &str {
    user.split_once('@').map_or(user, |(name, _)| name)
}

fn no_expense() -> Value {
    json!({"amount": null, "currencyCode": null, "asOnDate": null})
}
