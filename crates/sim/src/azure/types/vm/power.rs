//! Starting and stopping a VM.

use super::OS_DISK;
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::Id;
use crate::azure::json::Document;
use crate::azure::operations::{Effect, Job};
use crate::azure::store::{Power, Resource};

/// Whether it has a place on a host.
pub(crate) fn is_allocated(vm: &Resource) -> bool {
    vm.power.is_some_and(|power| power != Power::Deallocated)
}

pub(crate) fn on_the_way_to(goal: Power) -> Power {
    match goal {
        Power::Starting | Power::Running => Power::Starting,
        Power::Stopping | Power::Stopped => Power::Stopping,
        Power::Deallocating | Power::Deallocated => Power::Deallocating,
    }
}

/// Accepts an action, named in lower case.
pub(crate) fn act(azure: &Azure, id: &Id, action: &str) -> Result<Job> {
    let (vm, timing) = (azure.find(id)?, &azure.timing);
    let (name, goal, duration, is_possible) = match action {
        "start" => ("startVm", Power::Running, timing.start_vm, vm.power.is_some()),
        "restart" => ("restartVm", Power::Running, timing.start_vm, vm.power == Some(Power::Running)),
        "poweroff" => ("powerOffVm", Power::Stopped, timing.deallocate_vm, is_allocated(vm)),
        "deallocate" => {
            let is_ephemeral = vm.doc.at(OS_DISK).has("diffDiskSettings");
            ("deallocateVm", Power::Deallocated, timing.deallocate_vm, !is_ephemeral)
        }
        _ => return Err(Error::not_simulated(format_args!("the action '{action}' of a VM"))),
    };
    azure.make_way(&vm.id, false)?;
    require(is_possible, || {
        Error::not_allowed(format!("Operation '{action}' is not allowed on VM '{}' as it is.", id.name))
    })?;
    let is_there = vm.power == Some(goal) && action != "restart";
    let duration = if is_there { timing.patch_vm } else { duration };
    Ok(Job { target: vm.id.clone(), name, effect: Effect::Power(goal), duration })
}
