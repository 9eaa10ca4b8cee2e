//! The actions on deployments and machines.

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::forms::{self, require_equal};
use super::values::{COMPOSITION, IAAS, PROXY};
use super::{href, link, missing, resources};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Result, with};
use crate::vra::model::{Action, Order};
use crate::vra::resource::{Part, Resource};

const TYPE: &str = "com.vmware.vcac.catalog.domain.request.CatalogResourceRequest";

/// An action, its name and its binding.
#[derive(Clone, Copy)]
struct Offer(Action, &'static str, &'static str);

const ON_DEPLOYMENTS: &[Offer] = &[
    Offer(Action::ChangeLease, "Change Lease", "composition.resource.action.deployment.changelease"),
    Offer(Action::ChangeOwner, "Change Owner", "composition.resource.action.deployment.changeowner"),
    Offer(Action::Destroy, "Destroy", "composition.resource.action.deployment.destroy"),
    Offer(Action::ScaleIn, "Scale In", "composition.resource.action.deployment.scalein"),
    Offer(Action::ScaleOut, "Scale Out", "composition.resource.action.deployment.scaleout"),
];

const ON_MACHINES: &[Offer] = &[
    Offer(Action::PowerCycle, "Power Cycle", "Infrastructure.Machine.Action.Reset"),
    Offer(Action::PowerOff, "Power Off", "Infrastructure.Machine.Action.PowerOff"),
    Offer(Action::PowerOn, "Power On", "Infrastructure.Machine.Action.PowerOn"),
    Offer(Action::Reboot, "Reboot", "Infrastructure.Machine.Action.Reboot"),
    Offer(Action::Reconfigure, "Reconfigure", "Infrastructure.Machine.Action.Reconfigure"),
    Offer(Action::Shutdown, "Shutdown", "Infrastructure.Machine.Action.Shutdown"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Body {
    #[serde(rename = "type")]
    kind: String,
    resource_id: String,
    action_id: String,
    description: Option<String>,
    reasons: Option<String>,
    #[serde(default)]
    data: Map<String, Value>,
}

impl Offer {
    fn id(self, vra: &Vra) -> Uuid {
        id_of(vra.installation, "action", self.2)
    }

    fn name(self, vra: &Vra) -> &str {
        if self.0 == Action::Destroy { &vra.world.seven.destroy_action } else { self.1 }
    }
}

/// What the user's entitlement and the resource's state allow.
fn offers<'a>(vra: &'a Vra, resource: Resource<'a>) -> impl Iterator<Item = Offer> + 'a {
    let all = match resource.part {
        Part::Whole => ON_DEPLOYMENTS,
        Part::Machine(_) => ON_MACHINES,
        Part::Network => &[],
    };
    all.iter()
        .copied()
        .filter(move |offer| resource.deployment.is_entitled_to(offer.0) && vra.allows(resource, offer.0))
}

pub(super) fn reference(vra: &Vra, order: &Order) -> Value {
    let offer = ON_DEPLOYMENTS.iter().chain(ON_MACHINES).find(|offer| offer.0 == order.action);
    json!(offer.map(|offer| json!({"id": offer.id(vra), "label": offer.name(vra)})))
}

pub(super) fn operations(vra: &Vra, resource: Resource) -> Vec<Value> {
    let operation = |offer: Offer| {
        let has_form = offer.0 == Action::Destroy || offer.0.plain_change().is_none();
        json!({
            "id": offer.id(vra), "name": offer.name(vra), "description": offer.1, "bindingId": offer.2, "type": "ACTION",
            "iconId": "cafe_default_icon_genericResourceOperation", "extensionId": null,
            "providerTypeId": if resource.parent().is_some() { IAAS } else { COMPOSITION },
            "hasForm": has_form, "formScale": has_form.then_some("BIG"),
        })
    };
    offers(vra, resource).map(operation).collect()
}

/// In a resource view, an action is named by the key of its translation.
pub(super) fn links(vra: &Vra, resource: Resource) -> Vec<Value> {
    let pair = |offer: Offer| {
        let word = offer.2.rsplit('.').next().unwrap_or_default();
        let key = match resource.parent() {
            Some(_) => format!("{{{PROXY}@resource.action.name.machine.{word}}}"),
            None => format!("{{{COMPOSITION}@resource.action.deployment.{word}.name}}"),
        };
        let requests = href(vra, format_args!("resources/{}/actions/{}/requests", resource.id, offer.id(vra)));
        [
            link(&format!("GET Template: {key}"), &format!("{requests}/template")),
            link(&format!("POST: {key}"), &requests),
        ]
    };
    offers(vra, resource).flat_map(pair).collect()
}

pub(super) fn list(call: &Call, id: &str) -> Result<Answer> {
    let operations = operations(call.vra, resources::find(call.vra, id)?).into_iter();
    let content = operations.map(|operation| with(operation, json!({"@type": "ConsumerResourceOperation"})));
    Ok(json!({"links": [], "content": content.collect::<Vec<_>>()}).into())
}

fn find<'a>(vra: &'a Vra, resource: &str, action: &str) -> Result<(Resource<'a>, Action)> {
    let resource = resources::find(vra, resource)?;
    let offer = offers(vra, resource).find(|offer| Ok(offer.id(vra)) == action.parse());
    Ok((resource, offer.ok_or_else(|| missing(vra, "resource action", action))?.0))
}

pub(super) fn template(call: &Call, id: &str, action_id: &str) -> Result<Answer> {
    let (resource, action) = find(call.vra, id, action_id)?;
    Ok(json!({
        "type": TYPE, "resourceId": id, "actionId": action_id, "description": null, "reasons": null,
        "data": forms::template(resource, action),
    })
    .into())
}

pub(super) fn submit(call: &mut Call, id: &str, action_id: &str) -> Result<Answer> {
    let (resource, action) = find(call.vra, id, action_id)?;
    let Body { kind, resource_id, action_id: named_action, description, reasons, data } = call.body()?;
    require_equal("type", &kind, TYPE)?;
    require_equal("resourceId", &resource_id, id)?;
    require_equal("actionId", &named_action, action_id)?;
    let change = forms::read(call.vra, resource, action, &data)?;
    let number =
        call.submit_day_two(Order { description, reasons, sent: data.into(), ..resource.order(action, change) })?;
    let location = href(call.vra, format_args!("requests/{}", call.vra.requests[number].id));
    Ok(Answer::empty(StatusCode::CREATED).located(location))
}
