//! vRealize Automation's side of the controls.

use std::collections::HashSet;
use std::net::IpAddr;
use std::num::NonZeroU32;

use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Vra;
use super::http::{date, with};
use super::model::{Deployment, End, Machine, Power, Request, Stage};
use super::world::Rule;
use crate::addresses::Want;
use crate::cloud::{ControlError, ControlResult, Controls, Within, parse_control};

/// A change made behind the client's back.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VmPatch {
    power: Option<Power>,
    cpus: Option<NonZeroU32>,
    memory: Option<NonZeroU32>,
    /// The first NIC's new address.
    ip: Option<IpAddr>,
    missing: Option<bool>,
}

impl Controls for Vra {
    fn vms(&self) -> Vec<Value> {
        let vm = |deployment: &Deployment, machine: &Machine| {
            let ips: Vec<_> = machine.nics.iter().filter_map(|nic| nic.address).collect();
            let own = json!({
                "id": machine.id, "name": machine.name, "group": deployment.name, "zone": deployment.group.name, "ips": ips,
                "address_shown_at": machine.address_shown_at, "primary_shown_at": machine.primary_shown_at,
            });
            with(machine_condition(machine), own)
        };
        self.listed().flat_map(|deployment| deployment.machines.iter().map(|machine| vm(deployment, machine))).collect()
    }

    fn groups(&self) -> Vec<Value> {
        let group = |deployment: &Deployment| {
            let own =
                json!({"id": deployment.id, "name": deployment.name, "lease_end": deployment.lease_end.map(date)});
            with(deployment_condition(deployment), own)
        };
        self.listed().map(group).collect()
    }

    fn condition(&self) -> Value {
        let sorted = |mut values: Vec<Value>| {
            values.sort_by_cached_key(Value::to_string);
            values
        };
        let whole = |deployment: &Deployment| {
            let vms = sorted(deployment.machines.iter().map(machine_condition).collect());
            with(deployment_condition(deployment), json!({"vms": vms}))
        };
        json!({"deployments": sorted(self.listed().map(whole).collect())})
    }

    fn patch_vm(&mut self, name: &str, within: &Within, patch: &[u8]) -> ControlResult {
        let patch: VmPatch = parse_control(patch)?;
        let (deployment, position) = find_vm(self, name, within)?;
        let machine = &mut self.deployments[&deployment].machines[position];
        if let Some(address) = patch.ip {
            let nic = machine.nics.first_mut().ok_or_else(|| ControlError::Conflict(format!("{name} has no NIC")))?;
            let refused = |_| ControlError::Conflict(format!("{address} is taken, or outside the network"));
            self.addresses.take(Want::Exactly(address)).map_err(refused)?;
            if let Some(old) = nic.address.replace(address) {
                self.addresses.release(old);
            }
            nic.reported = Some(address);
        }
        machine.power = patch.power.unwrap_or(machine.power);
        machine.missing = patch.missing.unwrap_or(machine.missing);
        machine.settings.cpus = patch.cpus.map_or(machine.settings.cpus, u32::from);
        machine.settings.memory = patch.memory.map_or(machine.settings.memory, u32::from);
        self.notice_changes(deployment);
        Ok(())
    }

    fn delete_vm(&mut self, name: &str, within: &Within) -> ControlResult {
        let (deployment, position) = find_vm(self, name, within)?;
        let machine = self.deployments[&deployment].machines[position].id;
        self.remove_machines(deployment, &HashSet::from([machine]));
        Ok(())
    }

    fn delete_group(&mut self, name: &str, within: &Within) -> ControlResult {
        let found =
            candidates(self, within)?.find(|deployment| deployment.name == name).map(|deployment| deployment.id);
        self.remove_deployment(
            found.ok_or_else(|| ControlError::NotFound(format!("there is no deployment named {name:?}")))?,
        );
        Ok(())
    }

    fn control(&mut self, method: &str, path: &[&str], body: &[u8]) -> Option<ControlResult<Value>> {
        let done = match (method, path) {
            ("GET", ["requests"]) => return Some(Ok(self.requests.values().zip(1..).map(request).collect())),
            ("POST", ["requests", id, "approve"]) => decide(self, id, true),
            ("POST", ["requests", id, "reject"]) => decide(self, id, false),
            ("PUT", ["rules"]) => set_rules(self, body),
            ("POST", ["collections"]) => {
                self.collect();
                Ok(())
            }
            _ => return None,
        };
        Some(done.map(|()| json!({})))
    }
}

fn request((request, number): (&Request, u32)) -> Value {
    let status = match request.stage {
        Stage::Submitted => "submitted",
        Stage::AwaitingApproval => "awaiting-approval",
        Stage::Running => "running",
        Stage::Ended(End::Successful) => "successful",
        Stage::Ended(End::Partial) => "partial",
        Stage::Ended(End::Failed) => "failed",
        Stage::Ended(End::Rejected) => "rejected",
        Stage::Ended(End::Aborted) => "aborted",
    };
    let order = &request.order;
    json!({
        "id": request.id, "number": number, "action": order.action.word(), "group": request.deployment_name,
        "status": status, "description": order.description, "reasons": order.reasons, "sent": order.sent,
    })
}

fn decide(vra: &mut Vra, id: &str, granted: bool) -> ControlResult {
    let number = id.parse().ok().and_then(|id: Uuid| vra.requests.get_index_of(&id));
    let number = number.ok_or_else(|| ControlError::NotFound(format!("there is no request {id}")))?;
    if vra.requests[number].stage != Stage::AwaitingApproval {
        return Err(ControlError::Conflict(format!("request {id} is not waiting for approval")));
    }
    vra.decide(number, granted);
    Ok(())
}

fn set_rules(vra: &mut Vra, body: &[u8]) -> ControlResult {
    let rules: Vec<Rule> = parse_control(body)?;
    let items: Vec<_> = vra.world.items.iter().map(|item| item.name.as_str()).collect();
    rules.iter().try_for_each(|rule| rule.check(&items, vra.generation)).map_err(ControlError::Invalid)?;
    vra.world.rules = rules;
    Ok(())
}

/// What a client can change of a machine.
fn machine_condition(machine: &Machine) -> Value {
    let power = match machine.power {
        _ if machine.missing => "other",
        Power::On => "on",
        Power::Off => "off",
    };
    let settings = &machine.settings;
    json!({
        "component": machine.component, "index": machine.index, "power": power, "cpus": settings.cpus,
        "memory": settings.memory, "storage": settings.storage, "description": settings.description,
        "properties": settings.properties,
    })
}

/// What a client can change of a deployment, but for its name and lease, which may be generated.
fn deployment_condition(deployment: &Deployment) -> Value {
    let shape = &deployment.shape;
    json!({
        "item": shape.source.item_name(), "version": shape.source.version, "inputs": shape.inputs,
        "description": deployment.description.as_deref().unwrap_or_default(),
        "owner": deployment.owner, "zone": deployment.group.name, "properties": deployment.properties,
    })
}

/// Its deployment, and its place there.
fn find_vm(vra: &Vra, name: &str, within: &Within) -> ControlResult<(Uuid, usize)> {
    let position = |deployment: &Deployment| deployment.machines.iter().position(|machine| machine.name == name);
    (candidates(vra, within)?.find_map(|deployment| Some((deployment.id, position(deployment)?))))
        .ok_or_else(|| ControlError::NotFound(format!("there is no VM named {name:?}")))
}

fn candidates<'a>(vra: &'a Vra, within: &'a Within) -> ControlResult<impl Iterator<Item = &'a Deployment>> {
    if within.vdc.is_some() {
        return Err(ControlError::Invalid("vRealize Automation has no VDCs".into()));
    }
    Ok(vra.listed().filter(|deployment| within.group.as_ref().is_none_or(|name| *name == deployment.name)))
}
