//! A catalog item's request template, and the request made from it.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::forms::{optional_text, require_equal, set_property};
use super::values::{IAAS, declaration, unwrapped, wrapped};
use super::{catalog, href, requests};
use crate::vra::http::{Answer, Call, Refusal, Result, with};
use crate::vra::model::{Deployment, Limit, Order, Source, Tier};
use crate::vra::world::Group;

const TYPE: &str = "com.vmware.vcac.catalog.domain.request.CatalogItemProvisioningRequest";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Body {
    #[serde(rename = "type")]
    kind: String,
    catalog_item_id: String,
    requested_for: Option<String>,
    business_group_id: Option<String>,
    description: Option<String>,
    reasons: Option<String>,
    data: Map<String, Value>,
}

pub(super) fn template(call: &Call, id: &str) -> Result<Answer> {
    let item = catalog::find(call.vra, id)?;
    let (group, user) = recipient(call, None, None)?;
    let mut data = json!({"_leaseDays": item.lease_days, "_number_of_instances": 1});
    for tier in Source::catalog(&item, None).into_default_shape().tiers {
        data[&tier.component.name] = declaration(&item.name, &tier.component.name, component_data(&tier));
    }
    Ok(json!({
        "type": TYPE, "catalogItemId": item.id, "requestedFor": user, "businessGroupId": group.id,
        "description": null, "reasons": null, "data": data,
    })
    .into())
}

fn component_data(Tier { count, settings, .. }: &Tier) -> Value {
    let disk = json!({
        "capacity": settings.storage, "custom_properties": null, "id": 1_500_000_000_000_u64, "initial_location": "",
        "is_clone": true, "label": "Hard disk 1", "storage_reservation_policy": "", "userCreated": false, "volumeId": 0,
    });
    let usual = json!({
        "_cluster": count, "_hasChildren": false, "cpu": settings.cpus, "memory": settings.memory,
        "storage": settings.storage, "description": null, "nics": null,
        "disks": [wrapped(IAAS, "Infrastructure.Compute.Machine.MachineDisk", disk)],
        "datacenter_location": null, "display_location": false, "guest_customization_specification": null,
        "machine_prefix": null, "max_network_adapters": -1, "max_per_user": 0, "max_volumes": 60, "os_arch": "x86_64",
        "os_distribution": null, "os_type": "Linux", "os_version": null, "property_groups": null,
        "reservation_policy": null, "security_groups": [], "security_tags": [], "snapshot_name": null,
        "source_machine_external_snapshot": null, "source_machine_vmsnapshot": null,
    });
    with(json!(settings.properties), usual)
}

pub(super) fn submit(call: &mut Call, id: &str) -> Result<Answer> {
    let item = catalog::find(call.vra, id)?;
    let body: Body = call.body()?;
    require_equal("type", &body.kind, TYPE)?;
    require_equal("catalogItemId", &body.catalog_item_id, id)?;
    let (group, owner) = recipient(call, body.business_group_id.as_deref(), body.requested_for.as_deref())?;

    let draft = call.vra.draft(String::new(), group, Source::catalog(&item, None).into_default_shape());
    let name = format!("{}-{:08}", item.name, draft.id.as_u128() % 100_000_000);
    let mut deployment = Deployment { name, owner, description: body.description, ..draft };
    for (key, value) in &body.data {
        let tier = deployment.shape.tiers.iter_mut().find(|tier| tier.component.name == *key);
        match (key.as_str(), tier) {
            (_, Some(tier)) => fill_in(tier, value)?,
            ("_leaseDays", _) if value.is_null() => {}
            ("_leaseDays", _) => {
                let days = Limit::LEASE_DAYS.read(key, value).map_err(Refusal::bad_data)?;
                deployment.lease_end = Some(call.vra.in_days(days));
            }
            ("_number_of_instances", _) => {
                Limit(1, 1)
                    .read(key, value)
                    .map_err(|_| Refusal::not_simulated("a `_number_of_instances` other than 1"))?;
            }
            _ if unwrapped(value).is_some() => {
                return Err(Refusal::bad_data(format!("{} has no component `{key}`", item.name)));
            }
            _ => set_property(&mut deployment.properties, key, value),
        }
    }

    let order = Order { reasons: body.reasons, sent: body.data.into(), ..call.vra.admit(deployment) };
    let number = call.submit(order);
    let location = href(call.vra, format_args!("requests/{}", call.vra.requests[number].id));
    Ok(Answer::json(StatusCode::CREATED, &requests::write(call.vra, number)).located(location))
}

/// Any key that is not a setting of the machine is a custom property.
fn fill_in(tier: &mut Tier, component: &Value) -> Result<()> {
    let name = &tier.component.name;
    let data = unwrapped(component).ok_or_else(|| Refusal::bad_data(format!("`{name}` needs `classId` and `data`")))?;
    let template = component_data(tier);
    for (key, value) in data.iter().filter(|&(key, value)| template[key] != *value) {
        let place = format!("{name}.{key}");
        let number = |limit: Limit| limit.read(&place, value).map_err(Refusal::bad_data);
        match key.as_str() {
            "_cluster" => tier.count = number(Limit::COUNT)?,
            "cpu" => tier.settings.cpus = number(Limit::CPUS)?,
            "memory" => tier.settings.memory = number(Limit::MEMORY)?,
            "storage" => tier.settings.storage = number(Limit(tier.settings.storage, Limit::STORAGE.1))?,
            "description" => tier.settings.description = optional_text(&place, value)?,
            "disks" | "nics" => return Err(Refusal::not_simulated(format_args!("a change to `{place}`"))),
            _ => set_property(&mut tier.settings.properties, key, value),
        }
    }
    Ok(())
}

/// The business group and the user that a request is for: as in its body, or else its URL, or else the usual ones.
fn recipient(call: &Call, group: Option<&str>, user: Option<&str>) -> Result<(Arc<Group>, String)> {
    let world = &call.vra.world;
    let user = user.or(call.text("requestedFor")).unwrap_or(world.user());
    if !world.has_user(user) {
        return Err(Refusal::bad_data(format!("there is no user {user}")));
    }
    let group = match group.or(call.text("businessGroupId")) {
        Some(id) => world.group(id).ok_or_else(|| Refusal::bad_data(format!("there is no business group {id}")))?,
        None => world.groups[0].clone(),
    };
    Ok((group, user.to_owned()))
}
