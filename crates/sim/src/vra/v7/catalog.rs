//! The catalog items to which the user is entitled.

use std::sync::Arc;

use serde_json::{Value, json};

use super::page::page;
use super::{href, link, missing, organization};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Result, date, with};
use crate::vra::world::Item;

pub(super) const ICON: &str = "composition.blueprint.png";
pub(super) const DEPLOYMENT_TYPE: &str = "composition.resource.type.deployment";

type Write = fn(&Vra, &Item) -> Value;

pub(super) fn find(vra: &Vra, id: &str) -> Result<Arc<Item>> {
    vra.world.item(id).ok_or_else(|| missing(vra, "catalog item", id).coded(20116))
}

pub(super) fn list(call: &Call, write: Write) -> Result<Answer> {
    page(call, call.vra.world.items.clone(), &Item::FIELDS, |item| write(call.vra, item))
}

pub(super) fn one(call: &Call, id: &str, write: Write) -> Result<Answer> {
    Ok(write(call.vra, find(call.vra, id)?.as_ref()).into())
}

pub(super) fn view(vra: &Vra, item: &Item) -> Value {
    let requests = href(vra, format_args!("entitledCatalogItems/{}/requests", item.id));
    let own = json!({
        "@type": "ConsumerEntitledCatalogItemView", "catalogItemId": item.id,
        "entitledOrganizations": organizations(vra),
        "links": [link("GET: Request Template", &format!("{requests}/template")), link("POST: Submit Request", &requests)],
    });
    with(common(vra, item), own)
}

pub(super) fn entitled(vra: &Vra, item: &Item) -> Value {
    let own = json!({
        "id": item.id, "organization": organization(vra, None), "providerBinding": binding(vra, item),
        "status": "PUBLISHED", "statusName": "Published", "quota": 0, "version": 1, "requestable": true,
        "callbacks": null, "forms": null,
    });
    json!({"catalogItem": with(common(vra, item), own), "entitledOrganizations": organizations(vra)})
}

pub(super) fn reference(item: &Item) -> Value {
    json!({"id": item.id, "label": item.name})
}

pub(super) fn binding(vra: &Vra, item: &Item) -> Value {
    provider_binding(vra, &format!("{}!::!{}", vra.world.tenant, item.name), "Blueprint Service")
}

pub(super) fn provider_binding(vra: &Vra, binding: &str, provider: &str) -> Value {
    json!({"bindingId": binding, "providerRef": {"id": id_of(vra.installation, "provider", provider), "label": provider}})
}

fn organizations(vra: &Vra) -> Value {
    vra.world.groups.iter().map(|group| organization(vra, Some(group))).collect()
}

fn common(vra: &Vra, item: &Item) -> Value {
    let published = date(vra.clock.wall_time(0.0));
    json!({
        "name": item.name, "description": "", "isNoteworthy": false, "iconId": ICON,
        "dateCreated": published, "lastUpdatedDate": published,
        "catalogItemTypeRef": {"id": "com.vmware.csp.component.cafe.composition.blueprint", "label": "Composite Blueprint"},
        "serviceRef": {"id": id_of(vra.installation, "service", ""), "label": "Infrastructure"},
        "outputResourceTypeRef": {"id": DEPLOYMENT_TYPE, "label": "Deployment"},
    })
}
