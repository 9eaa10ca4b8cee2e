//! Cloud Director's side of the controls.

use std::num::NonZeroU32;

use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Vcd;
use super::error::ApiError;
use super::jobs::{Lock, Operation, Order};
use super::model::{Status, Step, Vapp, Vm};
use super::refs::Kind;
use crate::clock::Seconds;
use crate::cloud::{ControlError, ControlResult, Within};
use crate::tasks::Work;

const LONGEST_TASK_SECONDS: f64 = 1e9;

/// A change made behind the client's back.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct VmPatch {
    power: Option<PowerPatch>,
    status: Option<i32>,
    cpus: Option<NonZeroU32>,
    memory: Option<NonZeroU32>,
    busy_seconds: Option<Seconds>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PowerPatch {
    On,
    Off,
    Suspended,
}

pub(super) fn vms(vcd: &Vcd) -> Vec<Value> {
    vcd.inventory.vapps().flat_map(|vapp| vapp.vms.iter().map(|vm| describe(vcd, vapp, vm))).collect()
}

fn describe(vcd: &Vcd, vapp: &Vapp, vm: &Vm) -> Value {
    let mut nics: Vec<_> = vm.nics.iter().collect();
    nics.sort_by_key(|nic| nic.index);
    json!({
        "id": Kind::Vm.of(vm.id).urn(),
        "name": vm.name,
        "group": vapp.name,
        "zone": vapp.vdc.name,
        "power": match vm.status {
            Status::POWERED_ON => "on",
            Status::POWERED_OFF => "off",
            _ => "other",
        },
        "status": vm.status.0,
        "deployed": vm.deployed,
        "cpus": vm.hardware.cpus,
        "cores": vm.hardware.cores,
        "memory": vm.hardware.memory_mb,
        "ips": nics.iter().filter_map(|nic| nic.ip(vcd.now)).collect::<Vec<_>>(),
        "computer_name": vm.customization.computer_name(),
        "description": vm.description,
        "nics": nics.iter().map(|nic| json!({
            "index": nic.index,
            "network": nic.network,
            "mode": nic.primary.mode.word(),
            "ip": nic.ip(vcd.now),
            "secondary_mode": nic.secondary.mode.word(),
            "secondary_ip": nic.secondary.ip(vcd.now),
            "mac": nic.mac,
            "adapter": nic.adapter,
            "connected": nic.connected,
            "primary": nic.index == vm.primary_nic,
        })).collect::<Vec<_>>(),
        "customization": vm.customization,
        "power_ons": vm.power_ons,
        "customizations": vm.customizations,
    })
}

pub(super) fn groups(vcd: &Vcd) -> Vec<Value> {
    let describe = |vapp: &Vapp| {
        json!({
            "id": Kind::Vapp.of(vapp.id).urn(),
            "name": vapp.name,
            "description": vapp.description,
            "vdc": vapp.vdc.name,
            "status": vapp.status(vcd.server.version.newest).0,
            "deployed": vapp.deployed(),
            "networks": vapp.networks.iter().map(|network| &network.name).collect::<Vec<_>>(),
        })
    };
    vcd.inventory.vapps().map(describe).collect()
}

pub(super) fn patch_vm(vcd: &mut Vcd, name: &str, within: &Within, patch: &VmPatch) -> ControlResult {
    let (vapp, id) = find_vm(vcd, name, within)?;
    if let Some(seconds) = patch.busy_seconds {
        if !(0.0..=LONGEST_TASK_SECONDS).contains(&seconds) {
            return Err(ControlError::Invalid(format!("busy_seconds must be from 0 to {LONGEST_TASK_SECONDS}")));
        }
        vcd.jobs.check_free(vapp, Lock::Vm(id))?;
        let order = Order::new(Operation::Foreign, vapp, Lock::Vm(id), Vec::new());
        vcd.enqueue_costing(order, (Work::Other, seconds), false)?;
    }

    let power = patch.power.map(|power| match power {
        PowerPatch::On => Status::POWERED_ON,
        PowerPatch::Off => Status::POWERED_OFF,
        PowerPatch::Suspended => Status::SUSPENDED,
    });
    for status in power.into_iter().chain(patch.status.map(Status)) {
        vcd.inventory.force_status(vapp, id, status, vcd.now)?;
    }

    if let Some(vm) = vcd.inventory.vapp_mut(vapp)?.vms.iter_mut().find(|vm| vm.id == id) {
        let hardware = &mut vm.hardware;
        hardware.memory_mb = patch.memory.map_or(hardware.memory_mb, u32::from);
        hardware.cpus = patch.cpus.map_or(hardware.cpus, u32::from);
        if !hardware.cpus.is_multiple_of(hardware.cores) {
            hardware.cores = 1;
        }
    }
    Ok(())
}

pub(super) fn delete_vm(vcd: &mut Vcd, name: &str, within: &Within) -> ControlResult {
    let (vapp, vm) = find_vm(vcd, name, within)?;
    Ok(vcd.inventory.apply(vapp, &Step::DeleteVm(vm), vcd.now)?)
}

pub(super) fn delete_group(vcd: &mut Vcd, name: &str, within: &Within) -> ControlResult {
    let vapps = vcd.inventory.vapps_named(name).filter(|vapp| vapp.name == name && is_within(vapp, within));
    let id = only(vapps, "vApp", name, "?vdc=")?.id;
    vcd.inventory.remove(id);
    Ok(())
}

pub(super) fn delete_disk(vcd: &mut Vcd, name: &str, within: &Within) -> ControlResult {
    let is_in_vdc = |vdc: &String| within.vdc.as_ref().is_none_or(|wanted| wanted == vdc);
    let disks = vcd.inventory.disks_named(name).filter(|disk| disk.name == name && is_in_vdc(&disk.vdc.name));
    let id = only(disks, "disk", name, "?vdc=")?.id;
    Ok(vcd.inventory.remove_disk(id)?)
}

/// The ids of the vApp and the VM.
fn find_vm(vcd: &Vcd, name: &str, within: &Within) -> ControlResult<(Uuid, Uuid)> {
    let vms = vcd.inventory.vms_named(name).filter(|(vapp, vm)| vm.name == name && is_within(vapp, within));
    only(vms, "VM", name, "?group= or ?vdc=").map(|(vapp, vm)| (vapp.id, vm.id))
}

fn is_within(vapp: &Vapp, Within { group, vdc }: &Within) -> bool {
    group.as_ref().is_none_or(|name| *name == vapp.name) && vdc.as_ref().is_none_or(|name| *name == vapp.vdc.name)
}

fn only<T>(mut found: impl Iterator<Item = T>, kind: &str, name: &str, hint: &str) -> ControlResult<T> {
    match (found.next(), found.next()) {
        (Some(one), None) => Ok(one),
        (None, _) => Err(ControlError::NotFound(format!("there is no {kind} named {name:?}"))),
        (Some(_), Some(_)) => {
            Err(ControlError::Conflict(format!("several {kind}s are named {name:?}; pick one with {hint}")))
        }
    }
}

impl From<ApiError> for ControlError {
    fn from(error: ApiError) -> Self {
        Self::Conflict(error.message)
    }
}
