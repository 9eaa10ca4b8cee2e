//! The actions on deployments and machines.

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{deployments, inputs, requests};
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Refusal, Result, with};
use crate::vra::model::{Action, Change, Inputs, Limit, Order, Settings};
use crate::vra::resource::{Part, Resource};

const LEASE: &str = "Lease Expiration Date";
const OWNER: &str = "New Owner";
const CPUS: &str = "cpuCount";
const MEMORY: &str = "totalMemoryMB";

/// An action, its id and the name that people see.
#[derive(Clone, Copy)]
struct Offer(Action, &'static str, &'static str);

const DELETE: Offer = Offer(Action::Destroy, "Deployment.Delete", "Delete");

const ON_DEPLOYMENTS: &[Offer] = &[
    Offer(Action::ChangeLease, "Deployment.ChangeLease", "Change Lease"),
    Offer(Action::ChangeOwner, "Deployment.ChangeOwner", "Change Owner"),
    DELETE,
    Offer(Action::PowerOff, "Deployment.PowerOff", "Power Off"),
    Offer(Action::PowerOn, "Deployment.PowerOn", "Power On"),
    Offer(Action::Update, "Deployment.Update", "Update"),
];

const ON_MACHINES: &[Offer] = &[
    Offer(Action::PowerOff, "Cloud.vSphere.Machine.PowerOff", "Power Off"),
    Offer(Action::PowerOn, "Cloud.vSphere.Machine.PowerOn", "Power On"),
    Offer(Action::Reboot, "Cloud.vSphere.Machine.Reboot", "Reboot"),
    Offer(Action::PowerCycle, "Cloud.vSphere.Machine.Reset", "Reset"),
    Offer(Action::Reconfigure, "Cloud.vSphere.Machine.Resize", "Resize"),
    Offer(Action::Shutdown, "Cloud.vSphere.Machine.Shutdown", "Shutdown"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Body {
    action_id: String,
    inputs: Option<Inputs>,
    reason: Option<String>,
}

/// `None` for the request that made a deployment.
pub(super) fn id_and_name(order: &Order) -> Option<(&'static str, &'static str)> {
    let offers = if order.machine.is_some() { ON_MACHINES } else { ON_DEPLOYMENTS };
    offers.iter().find(|offer| offer.0 == order.action).map(|offer| (offer.1, offer.2))
}

fn target(vra: &Vra, id: Uuid) -> Resource<'_> {
    Resource::with_id(vra.listed(), id).expect("the route has found it")
}

fn offers(resource: Resource) -> &'static [Offer] {
    match resource.part {
        Part::Whole => ON_DEPLOYMENTS,
        Part::Machine(_) => ON_MACHINES,
        Part::Network => &[],
    }
}

fn find(resource: Resource, id: &str) -> Result<Offer> {
    let offer = offers(resource).iter().find(|offer| offer.1 == id).ok_or_else(|| Refusal::not_found("action", id))?;
    if !resource.deployment.is_entitled_to(offer.0) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, format!("No policy entitles the user to {id}.")));
    }
    Ok(*offer)
}

fn write(vra: &Vra, resource: Resource, Offer(action, id, label): Offer) -> Value {
    json!({
        "id": id, "name": id.rsplit('.').next(), "displayName": label, "description": label,
        "valid": vra.allows(resource, action), "actionType": "RESOURCE_ACTION",
    })
}

pub(super) fn list(call: &Call, id: Uuid) -> Answer {
    let resource = target(call.vra, id);
    let entitled = offers(resource).iter().filter(|offer| resource.deployment.is_entitled_to(offer.0));
    entitled.map(|&offer| write(call.vra, resource, offer)).collect::<Value>().into()
}

pub(super) fn one(call: &Call, id: Uuid, action: &str) -> Result<Answer> {
    let resource = target(call.vra, id);
    let offer = find(resource, action)?;
    Ok(with(write(call.vra, resource, offer), json!({"schema": schema(resource, offer.0)})).into())
}

fn schema(resource: Resource, action: Action) -> Value {
    let properties = match action {
        Action::Update => return inputs::schema(&resource.deployment.shape.source.blueprint),
        Action::ChangeLease => json!({LEASE: {"type": "string", "format": "date-time"}}),
        Action::ChangeOwner => json!({OWNER: {"type": "string"}}),
        Action::Reconfigure => json!({CPUS: {"type": "integer"}, MEMORY: {"type": "integer"}}),
        _ => json!({}),
    };
    json!({"type": "object", "properties": properties})
}

pub(super) fn delete(call: &mut Call, id: &str) -> Result<Answer> {
    let id = deployments::find(call.vra, id)?.id;
    run(call, id, Body { action_id: DELETE.1.into(), inputs: None, reason: None })
}

pub(super) fn submit(call: &mut Call, id: Uuid) -> Result<Answer> {
    run(call, id, call.body()?)
}

fn run(call: &mut Call, id: Uuid, body: Body) -> Result<Answer> {
    let resource = target(call.vra, id);
    let (action, given) = (find(resource, &body.action_id)?.0, body.inputs.unwrap_or_default());
    if let Some(machine) = resource.machine().filter(|machine| !machine.can(action)) {
        return Err(Refusal::invalid(format!(
            "{} is not valid in the present state of {}.",
            body.action_id, machine.name
        )));
    }
    let order = resource.order(action, change(call.vra, resource, action, &given)?);
    let number = call.submit_day_two(Order { reasons: body.reason, sent: given.into(), ..order })?;
    Ok(requests::write(call.vra, &call.vra.requests[number]).into())
}

fn change(vra: &Vra, resource: Resource, action: Action, given: &Inputs) -> Result<Change> {
    let schema = schema(resource, action);
    if let Some(name) = given.keys().find(|name| schema["properties"].get(name).is_none()) {
        return Err(Refusal::bad_data(format!("the action has no input `{name}`")));
    }
    let input = |name: &str| given.get(name).unwrap_or(&Value::Null);
    let shape = &resource.deployment.shape;
    match (action, resource.machine()) {
        (Action::Update, _) => {
            let kept = if vra.world.eight.update_keeps_inputs { &shape.inputs } else { &Inputs::new() };
            inputs::shape(shape.source.clone(), given, kept).map(Change::Shape)
        }
        (Action::ChangeLease, _) => vra.lease_change(LEASE, input(LEASE)),
        (Action::ChangeOwner, _) => vra.owner_change(input(OWNER)),
        (Action::Reconfigure, Some(machine)) => {
            let size = |name: &str, limit: Limit, present: u32| {
                given.get(name).map_or(Ok(present), |value| limit.read(name, value)).map_err(Refusal::bad_data)
            };
            let cpus = size(CPUS, Limit::CPUS, machine.settings.cpus)?;
            let memory = size(MEMORY, Limit::MEMORY, machine.settings.memory)?;
            Ok(Change::Settings(Settings { cpus, memory, ..machine.settings.clone() }))
        }
        _ => Ok(action.plain_change().expect("every other action has no inputs")),
    }
}
