//! Power operations, on a VM or a whole vApp.

use uuid::Uuid;

use super::Call;
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Power, Startup, Status, Step, Vm};
use crate::vcd::parse;
use crate::vcd::refs::Media;

impl Call<'_, '_> {
    pub(super) fn power_action(&self, part: &str) -> Result<Power> {
        match part {
            "power/action/powerOn" => Ok(Power::On),
            "power/action/powerOff" => Ok(Power::Off),
            "power/action/shutdown" => Ok(Power::Shutdown),
            "power/action/suspend" => Ok(Power::Suspend),
            "action/discardSuspendedState" => Ok(Power::DiscardSuspendedState),
            "action/deploy" => self.body(Media::DEPLOY, "DeployVAppParams", parse::deploy),
            "action/undeploy" => self.body(Media::UNDEPLOY, "UndeployVAppParams", parse::undeploy),
            _ => Err(self.unknown_route()),
        }
    }

    pub(super) fn power_vm(&self, id: Uuid, power: Power) -> Result<Order> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        self.vcd.jobs.check_free(vapp.id, Lock::Vm(id))?;
        if !power.applies_to(vm) {
            return Err(nothing_to_do("VM", &vm.name, vm.status, power));
        }
        Ok(Order::new(Operation::Power(power), vapp.id, Lock::Vm(id), vec![Step::Power(id, power)]))
    }

    pub(super) fn power_vapp(&self, id: Uuid, power: Power) -> Result<Order> {
        let vapp = self.idle_vapp(id)?;
        // The official provider starts an empty vApp when it is created with `power_on`.
        let starts_empty_vapp = vapp.vms.is_empty() && power.deploys();
        if !starts_empty_vapp && !vapp.vms.iter().any(|vm| power.applies_to(vm)) {
            return Err(nothing_to_do("vApp", &vapp.name, vapp.status(self.api), power));
        }
        let (steps, delay) = in_start_order(vapp.vms.iter().map(|vm| (vm, vm.startup)), power);
        Ok(Order { delay, ..Order::on_vapp(Operation::Power(power), id, steps) })
    }
}

/// The steps of a power operation on a whole vApp, and the start delays that it waits out.
pub(super) fn in_start_order<'a>(vms: impl Iterator<Item = (&'a Vm, Startup)>, power: Power) -> (Vec<Step>, Seconds) {
    let starts = matches!(power, Power::On | Power::OnAndCustomize);
    let mut vms: Vec<_> = vms.filter(|(vm, entry)| power.applies_to(vm) && (entry.starts || !starts)).collect();
    vms.sort_by_key(|(_, entry)| entry.order);
    let delay = if starts { Startup::total_delay(vms.iter().map(|&(_, entry)| entry)) } else { 0.0 };
    (vms.into_iter().map(|(vm, _)| Step::Power(vm.id, power)).collect(), delay)
}

fn nothing_to_do(kind: &str, name: &str, status: Status, power: Power) -> ApiError {
    let state = match power {
        Power::DiscardSuspendedState => "not suspended".to_owned(),
        _ if !power.deploys() => "not running".to_owned(),
        _ if status == Status::POWERED_ON => "already running".to_owned(),
        Power::On => format!("in the state {}", status.word()),
        _ => format!("already deployed, or in the state {}", status.word()),
    };
    ApiError::wrong_state(format_args!("since {kind} \"{name}\" is {state}"))
}
