//! The `data` of each action: as its template offers it, and as a request fills it in.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::machine_data::{custom_properties, system_properties};
use super::values::{PROXY, declaration, unwrapped, wrapped};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{Refusal, Result, date};
use crate::vra::model::{Action, Change, Deployment, Limit, Machine, Nic, Tier};
use crate::vra::resource::{NETWORK, Resource};

const LEASE: &str = "provider-ExpirationDate";
const OWNER: &str = "provider-NewOwner";

type Data = Map<String, Value>;

pub(super) fn template(resource: Resource, action: Action) -> Value {
    let deployment = resource.deployment;
    match (action, resource.machine()) {
        (Action::Destroy, _) => json!({"ForceDestroy": false, "provider-DeleteVolumes": false}),
        (Action::ChangeLease, _) => json!({LEASE: deployment.lease_end.map(date)}),
        (Action::ChangeOwner, _) => json!({OWNER: null}),
        (Action::ScaleOut | Action::ScaleIn, _) => {
            let item = deployment.shape.source.item_name().unwrap_or_default();
            let size = |Tier { component, .. }: &Tier| {
                let data = json!({"_cluster": deployment.count_of(&component.name)});
                (component.name.clone(), declaration(item, &component.name, data))
            };
            deployment.shape.tiers.iter().map(size).collect()
        }
        (Action::Reconfigure, Some(machine)) => reconfigure_template(deployment, machine),
        _ => json!({}),
    }
}

fn reconfigure_template(deployment: &Deployment, machine: &Machine) -> Value {
    let settings = &machine.settings;
    let property = |(name, value): (&String, &Value)| {
        let data = json!({"id": name, "value": value, "is_encrypted": false, "is_hidden": false, "prompt_user": false});
        wrapped(PROXY, "Infrastructure.CustomProperty", data)
    };
    let nic = |nic: &Nic| {
        wrapped(PROXY, "Infrastructure.Compute.Machine.Nic", json!({"macAddress": nic.mac(), "name": NETWORK}))
    };
    let disk = json!({
        "size": settings.storage, "label": "Hard disk 1", "externalId": id_of(machine.id, "disk", ""), "driveLetter": null,
        "reservationPolicy": null, "reservationPolicyMode": null, "storagePath": "lab-datastore", "customProperties": [],
    });
    let properties = custom_properties(deployment, machine);
    json!({
        "name": machine.name, "description": settings.description, "cpu": settings.cpus, "memory": settings.memory,
        "storage": settings.storage, "disks": [wrapped(PROXY, "Infrastructure.Compute.Machine.MachineDisk", disk)],
        "nics": machine.nics.iter().map(nic).collect::<Vec<_>>(),
        "customProperties": properties.as_object().into_iter().flatten().map(property).collect::<Vec<_>>(),
        "allowForceShutdown": "false", "executionSelector": "1", "powerActionSelector": "0", "requestor": "APIUser",
    })
}

pub(super) fn read(vra: &Vra, resource: Resource, action: Action, data: &Data) -> Result<Change> {
    let template = template(resource, action);
    if let Some(key) = data.keys().find(|key| template.get(key).is_none()) {
        return Err(Refusal::bad_data(format!("the action has no field `{key}`")));
    }
    let field = |key: &str| data.get(key).unwrap_or(&Value::Null);
    match (action, resource.machine()) {
        (Action::ChangeLease, _) => vra.lease_change(LEASE, field(LEASE)),
        (Action::ChangeOwner, _) if field(OWNER)["type"] == "entityRef" && field(OWNER)["classId"] == "principal" => {
            vra.owner_change(&field(OWNER)["id"])
        }
        (Action::ChangeOwner, _) => Err(Refusal::bad_data(format!("`{OWNER}` must be an entityRef to a principal"))),
        (Action::ScaleOut | Action::ScaleIn, _) => scale(resource.deployment, action, data),
        (Action::Reconfigure, Some(machine)) => reconfigure(vra, resource.deployment, machine, &template, data),
        _ => Ok(action.plain_change().expect("every other action has no form")),
    }
}

fn scale(deployment: &Deployment, action: Action, data: &Data) -> Result<Change> {
    let mut shape = deployment.shape.clone();
    for Tier { component, count, .. } in &mut shape.tiers {
        let (name, present) = (&component.name, deployment.count_of(&component.name));
        let limit = match action {
            Action::ScaleOut => Limit(present, Limit::COUNT.1),
            _ => Limit(Limit::COUNT.0.min(present), present),
        };
        let size = data.get(name).map(|component| &component["data"]["_cluster"]);
        let size = size.map(|size| limit.read(&format!("{name}._cluster"), size).map_err(Refusal::bad_data));
        *count = size.transpose()?.unwrap_or(present);
    }
    if shape.tiers.iter().all(|tier| tier.count == deployment.count_of(&tier.component.name)) {
        return Err(Refusal::bad_data("every component already has the size that is asked for"));
    }
    Ok(Change::Shape(shape))
}

fn reconfigure(vra: &Vra, deployment: &Deployment, machine: &Machine, template: &Value, data: &Data) -> Result<Change> {
    let mut settings = machine.settings.clone();
    let growth = Limit(settings.storage, Limit::STORAGE.1);
    let mut sizes = Vec::new();
    for (key, value) in data.iter().filter(|&(key, value)| template[key] != *value) {
        let number = |limit: Limit, value: &Value| limit.read(key, value).map_err(Refusal::bad_data);
        match key.as_str() {
            "cpu" => settings.cpus = number(Limit::CPUS, value)?,
            "memory" => settings.memory = number(Limit::MEMORY, value)?,
            "description" => settings.description = optional_text(key, value)?,
            "storage" if vra.world.seven.reconfigure_reads_storage => sizes.push(number(growth, value)?),
            "disks" if value.as_array().is_some_and(|disks| disks.len() == 1) => {
                sizes.push(number(growth, &value[0]["data"]["size"])?);
            }
            "customProperties" => settings.properties = properties(deployment, machine, value)?,
            // The last two only say how a running machine may be restarted.
            "storage" | "allowForceShutdown" | "powerActionSelector" => {}
            _ => return Err(Refusal::not_simulated(format_args!("a change to `{key}` in Reconfigure"))),
        }
    }
    sizes.retain(|&size| size != settings.storage);
    settings.storage = match sizes[..] {
        [disk, total] if disk != total => return Err(Refusal::bad_data("`storage` is not the sum of `disks`")),
        [size, ..] => size,
        [] => settings.storage,
    };
    Ok(Change::Settings(settings))
}

/// The list replaces the machine's own properties. Those that it inherits or the server maintains are not its own.
fn properties(deployment: &Deployment, machine: &Machine, list: &Value) -> Result<BTreeMap<String, Value>> {
    let malformed = || Refusal::bad_data("each of `customProperties` needs `classId`, `data.id` and `data.value`");
    let (system, present) = (system_properties(deployment, machine), custom_properties(deployment, machine));
    let mut properties = BTreeMap::new();
    for entry in list.as_array().ok_or_else(malformed)? {
        let pair = unwrapped(entry).and_then(|data| Some((data.get("id")?.as_str()?, data.get("value")?)));
        let (name, value) = pair.ok_or_else(malformed)?;
        let is_inherited = !machine.settings.properties.contains_key(name) && present[name] == *value;
        if system.get(name).is_none() && !is_inherited {
            set_property(&mut properties, name, value);
        }
    }
    Ok(properties)
}

pub(super) fn set_property(properties: &mut BTreeMap<String, Value>, name: &str, value: &Value) {
    if value.is_null() {
        properties.remove(name);
    } else {
        properties.insert(name.to_owned(), value.clone());
    }
}

pub(super) fn optional_text(name: &str, value: &Value) -> Result<Option<String>> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone())),
        _ => Err(Refusal::bad_data(format!("{name} must be text, not {value}"))),
    }
}

pub(super) fn require_equal(key: &str, given: &str, expected: &str) -> Result<()> {
    if given == expected { Ok(()) } else { Err(Refusal::invalid(format!("`{key}` must be {expected}, not {given}."))) }
}
