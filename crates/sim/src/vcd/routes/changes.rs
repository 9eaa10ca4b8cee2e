//! Requests that start a task. What can be refused at once is refused here.

use axum::http::StatusCode;
use uuid::Uuid;

use super::{Answer, Call, body};
use crate::faults::Fault;
use crate::tasks::TaskStatus;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Phase, Power, Status, Step, Vapp, VappNetwork, VmChange};
use crate::vcd::parse::{self, Baseline};
use crate::vcd::refs::{Kind, Media, Ref};
use crate::vcd::version::Api;

impl Call<'_, '_> {
    pub(super) fn change(&mut self, method: &str, entity: Ref, part: &str) -> Result<Answer> {
        let id = entity.id;
        let order = match (method, entity.kind, part) {
            ("POST", Kind::Vdc, "action/composeVApp") => return self.compose(id),
            ("POST", Kind::Task, "action/cancel") => return self.cancel(entity),
            ("POST", Kind::Vapp, "action/recomposeVApp") => self.recompose(id),
            ("PUT", Kind::Vapp, "networkConfigSection") => self.set_networks(id),
            ("PUT", Kind::Vapp, "leaseSettingsSection") => self.set_lease(id),
            ("DELETE", Kind::Vapp, "") => self.delete_vapp(id),
            ("DELETE", Kind::Network, "") => self.delete_network(id),
            ("DELETE", Kind::Vm, "") => self.delete_vm(id),
            ("POST", Kind::Vm, "action/reconfigureVm")
            | ("PUT", Kind::Vm, "networkConnectionSection" | "guestCustomizationSection" | "vmCapabilities") => {
                self.reconfigure(id, part)
            }
            ("POST", Kind::Vapp, _) => self.power_vapp(id, self.power_action(part)?),
            ("POST", Kind::Vm, _) => self.power_vm(id, self.power_action(part)?),
            _ => Err(self.unknown_route()),
        }?;

        if self.exchange.suffers(Fault::Busy) {
            return Err(ApiError::busy(order.lock.owner(order.vapp), &Operation::Foreign.constant(), None));
        }
        self.vcd.check_operation_limit()?;
        let task = self.vcd.enqueue(order, self.exchange.suffers(Fault::TaskFailure))?;
        let location = self.view().href(Kind::Task.of(self.vcd.jobs.queue[task].spec.id));
        let answer = self.xml(Kind::Task.media(), |view, xml| view.task(xml, task));
        Ok(answer.with_status(StatusCode::ACCEPTED).with_header("location", location))
    }

    fn cancel(&mut self, entity: Ref) -> Result<Answer> {
        let task = self.vcd.jobs.queue.find(entity.id).ok_or_else(|| ApiError::missing(entity))?;
        if self.vcd.jobs.queue[task].ended_at.is_some() {
            return Err(ApiError::wrong_state("since the task has ended"));
        }
        self.vcd.abandon(task, TaskStatus::Canceled);
        Ok(Answer::empty(StatusCode::NO_CONTENT))
    }

    /// A vApp in which no task runs, and that can still be changed.
    pub(super) fn idle_vapp(&self, id: Uuid) -> Result<&Vapp> {
        let vapp = self.vcd.inventory.vapp(id)?;
        self.vcd.jobs.check_free(id, Lock::Vapp)?;
        if vapp.phase == Phase::Failed {
            return Err(ApiError::wrong_state(format_args!("since vApp \"{}\" could not be created", vapp.name)));
        }
        Ok(vapp)
    }

    fn set_networks(&mut self, id: Uuid) -> Result<Order> {
        let (vcd, api) = (&mut *self.vcd, self.api);
        let vapp = vcd.inventory.vapp(id)?;
        let networks = body(self.exchange, api, Media::NETWORKS, "NetworkConfigSection", |section| {
            parse::networks(section, vapp, &vcd.site, &mut vcd.ids)
        })?;
        self.check_networks(self.idle_vapp(id)?, &networks)?;
        Ok(Order::on_vapp(Operation::UpdateVapp, id, vec![Step::SetNetworks(networks)]))
    }

    fn delete_network(&self, id: Uuid) -> Result<Order> {
        if self.vcd.site.network(id).is_ok() {
            return Err(ApiError::not_simulated("deleting an organization network"));
        }
        let vapp = self.idle_vapp(self.vcd.inventory.network(id)?.0.id)?;
        let rest: Vec<_> = vapp.networks.iter().filter(|network| network.id != id).cloned().collect();
        self.check_networks(vapp, &rest)?;
        Ok(Order::on_vapp(Operation::DeleteNetwork, vapp.id, vec![Step::SetNetworks(rest)]))
    }

    pub(super) fn check_networks(&self, vapp: &Vapp, networks: &[VappNetwork]) -> Result<()> {
        if self.vcd.server.version.has(Api::NETWORK_REMOVAL_NEEDS_STOP)
            && vapp.deployed()
            && vapp.loses_network_to(networks)
        {
            return Err(ApiError { status: StatusCode::CONFLICT, code: "CONFLICT", ..must_stop(vapp) });
        }
        Ok(())
    }

    fn set_lease(&self, id: Uuid) -> Result<Order> {
        let lease = self.body(Media::LEASE, "LeaseSettingsSection", parse::lease)?;
        self.idle_vapp(id)?;
        Ok(Order::on_vapp(Operation::UpdateVapp, id, vec![Step::SetLease(lease)]))
    }

    fn delete_vapp(&self, id: Uuid) -> Result<Order> {
        let vapp = self.vcd.inventory.vapp(id)?;
        self.vcd.jobs.check_free(id, Lock::Vapp)?;
        if vapp.deployed() {
            return Err(must_stop(vapp));
        }
        Ok(Order::on_vapp(Operation::DeleteVapp, id, vec![Step::DeleteVapp]))
    }

    fn delete_vm(&self, id: Uuid) -> Result<Order> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        self.vcd.jobs.check_free(vapp.id, Lock::Vm(id))?;
        vm.check_deletable()?;
        Ok(Order { operation: Operation::DeleteVm, vapp: vapp.id, lock: Lock::Vm(id), steps: vec![Step::DeleteVm(id)] })
    }

    fn reconfigure(&self, id: Uuid, part: &str) -> Result<Order> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        let mut change = VmChange::default();
        match part {
            "networkConnectionSection" => {
                change.nics = Some(self.body(Media::NICS, "NetworkConnectionSection", parse::nics)?);
            }
            "vmCapabilities" => {
                change.hot_add = Some(self.body(Media::CAPABILITIES, "VmCapabilities", parse::capabilities)?);
            }
            "guestCustomizationSection" => {
                let settings = self.body(Media::CUSTOMIZATION, "GuestCustomizationSection", |section| {
                    parse::customization(section, vm)
                })?;
                change.customization = Some(settings);
            }
            _ => {
                let baseline = Baseline { site: &self.vcd.site, vdc: &vapp.vdc, vm };
                change = self.body(Kind::Vm.media(), "Vm", |body| parse::vm(body, baseline))?;
            }
        }

        let lock = if change.nics.is_some() { Lock::VmNics(id) } else { Lock::Vm(id) };
        self.vcd.jobs.check_free(vapp.id, lock)?;
        vapp.check_allows(vm, &change)?;
        Ok(Order {
            operation: Operation::UpdateVm,
            vapp: vapp.id,
            lock,
            steps: vec![Step::Reconfigure(id, Box::new(change))],
        })
    }

    fn power_action(&self, part: &str) -> Result<Power> {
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

    fn power_vm(&self, id: Uuid, power: Power) -> Result<Order> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        self.vcd.jobs.check_free(vapp.id, Lock::Vm(id))?;
        if !power.applies_to(vm) {
            return Err(nothing_to_do("VM", &vm.name, vm.status, power));
        }
        Ok(Order {
            operation: Operation::Power(power),
            vapp: vapp.id,
            lock: Lock::Vm(id),
            steps: vec![Step::Power(id, power)],
        })
    }

    fn power_vapp(&self, id: Uuid, power: Power) -> Result<Order> {
        let vapp = self.idle_vapp(id)?;
        let steps: Vec<_> =
            vapp.vms.iter().filter(|vm| power.applies_to(vm)).map(|vm| Step::Power(vm.id, power)).collect();
        // The official provider starts an empty vApp when it is created with `power_on`.
        let starts_empty_vapp = vapp.vms.is_empty() && power.deploys();
        if steps.is_empty() && !starts_empty_vapp {
            return Err(nothing_to_do("vApp", &vapp.name, vapp.status(self.api), power));
        }
        Ok(Order::on_vapp(Operation::Power(power), id, steps))
    }
}

fn must_stop(vapp: &Vapp) -> ApiError {
    ApiError::wrong_state(format_args!("on vApp \"{}\". Stop the vApp and try again", vapp.name))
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
