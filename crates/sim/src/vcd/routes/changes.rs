//! Requests that start a task. What can be refused at once is refused here.

use axum::http::StatusCode;
use uuid::Uuid;

use super::metadata::is_metadata;
use super::{Answer, Call, body};
use crate::faults::Fault;
use crate::tasks::{TaskNumber, TaskStatus};
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Phase, Startup, Step, Vapp, VappNetwork};
use crate::vcd::parse;
use crate::vcd::refs::{Kind, Media, Ref};
use crate::vcd::version::Api;

impl Call<'_, '_> {
    pub(super) fn change(&mut self, method: &str, entity: Ref, part: &str) -> Result<Answer> {
        let id = entity.id;
        let order = match (method, entity.kind, part) {
            (_, Kind::Vapp | Kind::Vm | Kind::Disk, _) if is_metadata(part) => {
                self.change_metadata(method, entity, part)
            }
            ("POST", Kind::Vdc, "disk") => return self.create_disk(id),
            ("POST", Kind::Vdc, _) => return self.create_vapp(id, part),
            ("POST", Kind::Task, "action/cancel") => return self.cancel(entity),
            ("POST", Kind::Vapp, "action/recomposeVApp") => self.recompose(id),
            ("PUT", Kind::Vapp, "networkConfigSection") => self.set_networks(id),
            ("PUT", Kind::Vapp, _) => self.set_section(id, part),
            ("POST", Kind::Vapp, _) => self.power_vapp(id, self.power_action(part)?),
            ("DELETE", Kind::Vapp, "") => self.delete_vapp(id),
            ("DELETE", Kind::Network, "") => self.delete_network(id),
            ("DELETE", Kind::Vm, "") => self.delete_vm(id),
            ("PUT" | "POST", Kind::Vm, _) => self.change_vm(method, id, part),
            ("POST", Kind::Media, "action/enableDownload") => {
                self.vcd.site.medium(id).map(|_| Order::new(Operation::EnableDownload, id, Lock::Medium, Vec::new()))
            }
            ("PUT", Kind::Disk, "") => self.update_disk(id),
            ("DELETE", Kind::Disk, "") => self.delete_disk(id),
            _ => Err(self.unknown_route()),
        }?;

        if self.exchange.suffers(Fault::Busy) {
            return Err(ApiError::busy(order.owner(), &Operation::Foreign.constant(), None));
        }
        self.vcd.check_operation_limit()?;
        let task = self.enqueue(order)?;
        Ok(self.accepted(task))
    }

    pub(super) fn enqueue(&mut self, order: Order) -> Result<TaskNumber> {
        self.vcd.enqueue(order, self.exchange.suffers(Fault::TaskFailure))
    }

    pub(super) fn accepted(&self, task: TaskNumber) -> Answer {
        let location = self.view().href(Kind::Task.of(self.vcd.jobs.queue[task].spec.id));
        let answer = self.xml(Kind::Task.media(), |view, xml| view.task(xml, task));
        answer.with_status(StatusCode::ACCEPTED).with_header("location", location)
    }

    /// The entity itself, which lists its creating task.
    pub(super) fn created(&mut self, entity: Ref) -> Result<Answer> {
        let answer = self.read_entity(entity, "")?;
        Ok(answer.with_status(StatusCode::CREATED).with_header("location", self.view().href(entity)))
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
        let vapp = self.idle_vapp(id)?;
        if !(networks.is_empty() && self.vcd.server.running_vapp_drops_all_networks) {
            self.check_networks(vapp, &networks)?;
        }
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
        if let Some(parent) = networks.iter().filter_map(VappNetwork::parent).find(|net| net.vdc.id != vapp.vdc.id) {
            let (network, vdc) = (&parent.name, &vapp.vdc.name);
            return Err(ApiError::bad_request(format!("The ParentNetwork \"{network}\" is not in VDC \"{vdc}\".")));
        }
        if self.vcd.server.version.has(Api::NETWORK_REMOVAL_NEEDS_STOP)
            && vapp.deployed()
            && vapp.loses_network_to(networks)
        {
            return Err(ApiError { status: StatusCode::CONFLICT, code: "CONFLICT", ..must_stop(vapp) });
        }
        Ok(())
    }

    fn set_section(&self, id: Uuid, part: &str) -> Result<Order> {
        let step = match part {
            "leaseSettingsSection" => Step::SetLease(self.body(Media::LEASE, "LeaseSettingsSection", parse::lease)?),
            "startupSection" => Step::SetStartup(self.body(Media::STARTUP, "ovf:StartupSection", parse::startup)?),
            "productSections" => Step::SetProperties(self.product_sections()?),
            _ => return Err(self.unknown_route()),
        };
        let vapp = self.idle_vapp(id)?;
        if let Step::SetStartup(entries) = &step {
            check_startup(entries, &vapp.vms.iter().map(|vm| &vm.name).collect::<Vec<_>>())?;
        }
        Ok(Order::on_vapp(Operation::UpdateVapp, id, vec![step]))
    }

    fn delete_vapp(&self, id: Uuid) -> Result<Order> {
        let vapp = self.vcd.inventory.vapp(id)?;
        self.vcd.jobs.check_free(id, Lock::Vapp)?;
        if vapp.deployed() {
            return Err(must_stop(vapp));
        }
        Ok(Order::on_vapp(Operation::DeleteVapp, id, vec![Step::DeleteVapp(id, vapp.vms.len())]))
    }

    fn delete_vm(&self, id: Uuid) -> Result<Order> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        self.vcd.jobs.check_free(vapp.id, Lock::Vm(id))?;
        vm.check_deletable()?;
        Ok(Order::new(Operation::DeleteVm, vapp.id, Lock::Vm(id), vec![Step::DeleteVm(id)]))
    }
}

pub(super) fn must_stop(vapp: &Vapp) -> ApiError {
    ApiError::wrong_state(format_args!("on vApp \"{}\". Stop the vApp and try again", vapp.name))
}

pub(super) fn check_startup(entries: &[(String, Startup)], vm_names: &[&String]) -> Result<()> {
    match entries.iter().find(|(name, _)| !vm_names.contains(&name)) {
        Some((name, _)) => {
            Err(ApiError::bad_request(format!("The StartupSection names \"{name}\", which is no VM of the vApp.")))
        }
        None => Ok(()),
    }
}
