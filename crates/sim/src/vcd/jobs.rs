//! Tasks as Cloud Director runs them: what they lock, what they cost, and what a failure leaves.

use std::collections::{HashMap, HashSet};

use axum::http::StatusCode;
use uuid::Uuid;

use super::Vcd;
use super::error::{ApiError, Result};
use super::model::{Phase, Power, Step, USER};
use super::refs::{Kind, Ref};
use super::timing::Timing;
use super::world::HalfFailedBatch;
use crate::clock::{Seconds, float};
use crate::tasks::{TaskNumber, TaskQueue, TaskSpec, TaskStatus, Work};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Compose,
    Recompose,
    UpdateVapp,
    DeleteVapp,
    DeleteNetwork,
    UpdateVm,
    DeleteVm,
    Power(Power),
    /// Someone else's task, started through the controls.
    Foreign,
}

impl Operation {
    /// The `operationName`, and the verb of the task's description.
    pub(super) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Compose => ("vdcComposeVapp", "Composing"),
            Self::Recompose => ("vdcRecomposeVapp", "Recomposing"),
            Self::UpdateVapp => ("vdcUpdateVapp", "Updating"),
            Self::DeleteVapp => ("vdcDeleteVapp", "Deleting"),
            Self::DeleteNetwork => ("networkDelete", "Updating"),
            Self::UpdateVm => ("vappUpdateVm", "Updating"),
            Self::DeleteVm => ("vappDeleteVm", "Deleting"),
            Self::Foreign => ("vappCreateSnapshot", "Snapshotting"),
            Self::Power(Power::On | Power::OnAndCustomize | Power::Deploy) => ("vappDeploy", "Starting"),
            Self::Power(Power::Off) => ("vappPowerOff", "Stopping"),
            Self::Power(Power::Shutdown) => ("vappShutdownGuest", "Stopping"),
            Self::Power(Power::Suspend) => ("vappSuspend", "Suspending"),
            Self::Power(Power::DiscardSuspendedState) => ("vappDiscardSuspendedState", "Stopping"),
            Self::Power(Power::UndeployOff | Power::UndeployShutdown) => ("vappUndeployPowerOff", "Stopping"),
            Self::Power(Power::UndeploySuspend) => ("vappUndeploySuspend", "Suspending"),
        }
    }

    /// The name as a busy error spells it: `VDC_COMPOSE_VAPP`.
    pub(super) fn constant(self) -> String {
        let marked = self.names().0.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
        marked.collect::<String>().to_uppercase()
    }
}

/// What a task holds inside its vApp, from being queued until it ends.
#[derive(Clone, Copy)]
pub(super) enum Lock {
    Vapp,
    Vm(Uuid),
    /// The VM, and the vApp's one turn at changing NICs.
    VmNics(Uuid),
}

impl Lock {
    /// The entity that is busy for a task that wants `wanted` while this lock is held.
    fn blocks(self, wanted: Self, vapp: Uuid) -> Option<Ref> {
        match (self, wanted) {
            (Self::Vm(held) | Self::VmNics(held), Self::Vm(vm) | Self::VmNics(vm)) if held == vm => {
                Some(Kind::Vm.of(vm))
            }
            (Self::Vapp, _) | (Self::VmNics(_), Self::VmNics(_)) => Some(Kind::Vapp.of(vapp)),
            (Self::Vm(held) | Self::VmNics(held), Self::Vapp) => Some(Kind::Vm.of(held)),
            _ => None,
        }
    }

    pub(super) fn owner(self, vapp: Uuid) -> Ref {
        match self {
            Self::Vapp => Kind::Vapp.of(vapp),
            Self::Vm(vm) | Self::VmNics(vm) => Kind::Vm.of(vm),
        }
    }
}

/// Work that a request asks for.
pub(super) struct Order {
    pub operation: Operation,
    pub vapp: Uuid,
    pub lock: Lock,
    pub steps: Vec<Step>,
}

/// An order that was accepted.
pub(super) struct Job {
    pub order: Order,
    pub owner_name: String,
    pub error: Option<ApiError>,
    /// Whether a fault makes it fail.
    doomed: bool,
}

impl Job {
    pub(super) fn owner(&self) -> Ref {
        self.order.lock.owner(self.order.vapp)
    }

    /// Such as `Updating Virtual Machine web(id)`.
    pub(super) fn description(&self) -> String {
        let (owner, verb) = (self.owner(), self.order.operation.names().1);
        let noun = if owner.kind == Kind::Vm { "Virtual Machine" } else { "Virtual Application" };
        format!("{verb} {noun} {}({})", self.owner_name, owner.id)
    }
}

pub(super) struct Jobs {
    pub queue: TaskQueue,
    by_task: Vec<Job>,
    /// The tasks that have not ended, by vApp.
    active: HashMap<Uuid, Vec<TaskNumber>>,
    /// Every task, by the vApp or VM that owns it.
    owned: HashMap<Uuid, Vec<TaskNumber>>,
}

impl Jobs {
    pub(super) fn new(slots: usize) -> Self {
        Self { queue: TaskQueue::new(slots), by_task: Vec::new(), active: HashMap::new(), owned: HashMap::new() }
    }

    pub(super) fn get(&self, task: TaskNumber) -> &Job {
        &self.by_task[task]
    }

    pub(super) fn owned_by(&self, entity: Uuid) -> &[TaskNumber] {
        self.owned.get(&entity).map_or(&[], Vec::as_slice)
    }

    /// What an entity's body lists: its unfinished tasks, and those that ever failed.
    pub(super) fn listed_on(&self, entity: Uuid) -> Vec<TaskNumber> {
        let is_listed = |&task: &TaskNumber| self.queue[task].ended_at.is_none() || self.by_task[task].error.is_some();
        self.owned_by(entity).iter().copied().filter(is_listed).collect()
    }

    pub(super) fn check_free(&self, vapp: Uuid, wanted: Lock) -> Result<()> {
        for &task in self.active.get(&vapp).into_iter().flatten() {
            let Order { lock, operation, .. } = &self.by_task[task].order;
            if let Some(entity) = lock.blocks(wanted, vapp) {
                let task = Kind::Task.of(self.queue[task].spec.id);
                return Err(ApiError::busy(entity, &operation.constant(), Some(task)));
            }
        }
        Ok(())
    }

    fn end(&mut self, task: TaskNumber, status: TaskStatus, at: Seconds) {
        self.queue.end(task, status, at);
        self.active.entry(self.by_task[task].order.vapp).or_default().retain(|&active| active != task);
    }
}

/// How many steps of each kind an order has.
#[derive(Default)]
struct Tally {
    added: usize,
    adjusted: usize,
    reconfigured: usize,
    started: usize,
    stopped: usize,
    deleted: usize,
    networks: bool,
}

impl Order {
    /// One that holds the whole vApp.
    pub(super) fn on_vapp(operation: Operation, vapp: Uuid, steps: Vec<Step>) -> Self {
        Self { operation, vapp, lock: Lock::Vapp, steps }
    }

    /// Its duration, and the kind of work that reports count it as.
    fn cost(&self, timing: &Timing, vms_in_vapp: usize) -> (Work, Seconds) {
        let mut n = Tally::default();
        for step in &self.steps {
            match step {
                Step::AddVm(new) => {
                    n.added += 1;
                    n.adjusted += usize::from(new.change.adjusts(&new.vm));
                }
                Step::Reconfigure(..) => n.reconfigured += 1,
                Step::Power(_, power) if power.deploys() => n.started += 1,
                Step::Power(..) => n.stopped += 1,
                Step::DeleteVm(_) => n.deleted += 1,
                Step::SetNetworks(_) => n.networks = true,
                Step::DeleteVapp => return (Work::Delete, timing.delete.of(vms_in_vapp)),
                Step::Describe { .. } | Step::SetLease(_) => {}
            }
        }
        let adding = timing.add_vms.of(n.added) + timing.inline_settings_per_vm * float(n.adjusted);
        let starts = n.started > 0 || matches!(self.operation, Operation::Power(power) if power.deploys());
        let parts = [
            (n.added > 0, Work::AddVms, adding),
            (n.added == 0 && self.operation == Operation::Compose, Work::CreateGroup, timing.empty_vapp),
            (n.deleted > 0, Work::Delete, timing.delete.of(n.deleted)),
            (n.reconfigured > 0, Work::Reconfigure, timing.reconfigure * float(n.reconfigured)),
            (n.networks, Work::Network, timing.network_change),
            (starts, Work::PowerOn, timing.power_on.of(n.started)),
            (n.stopped > 0, Work::PowerOff, timing.power_off.of(n.stopped)),
        ];
        let present = parts.into_iter().filter(|part| part.0).map(|(_, work, seconds)| (work, seconds));
        // With none of these it only changes a name or a lease, which is as light as metadata.
        present.reduce(|(work, sum), (_, seconds)| (work, sum + seconds)).unwrap_or((Work::Other, timing.metadata))
    }

    /// Where an injected failure strikes: the middle one of the VMs added, or else of those acted on.
    fn middle_item(&self) -> usize {
        let adds = self.steps.iter().any(|step| matches!(step, Step::AddVm(_)));
        let is_item = |step: &Step| if adds { matches!(step, Step::AddVm(_)) } else { step.vm().is_some() };
        let items: Vec<_> = (0..self.steps.len()).filter(|&place| is_item(&self.steps[place])).collect();
        items.get(items.len() / 2).copied().unwrap_or(0)
    }
}

impl Vcd {
    pub(super) fn check_operation_limit(&self) -> Result<()> {
        let limit = self.server.queued_operation_limit;
        if limit > 0 && self.jobs.queue.waiting() >= limit {
            let org = &self.site.org.name;
            let message = format!(
                "The maximum number of simultaneous operations for user \"{USER}\" on organization \"{org}\" has been reached."
            );
            return Err(ApiError::new(StatusCode::BAD_REQUEST, "OPERATION_LIMITS_EXCEEDED", message));
        }
        Ok(())
    }

    /// Queues an order that has passed its checks. A `doomed` one will fail.
    pub(super) fn enqueue(&mut self, order: Order, doomed: bool) -> Result<TaskNumber> {
        let cost = order.cost(&self.timing, self.inventory.vapp(order.vapp)?.vms.len());
        self.enqueue_costing(order, cost, doomed)
    }

    pub(super) fn enqueue_costing(
        &mut self,
        order: Order,
        (work, duration): (Work, Seconds),
        doomed: bool,
    ) -> Result<TaskNumber> {
        let vapp = self.inventory.vapp(order.vapp)?;
        let owner = order.lock.owner(vapp.id);
        let (owner_name, vms) = match order.operation {
            _ if owner.kind == Kind::Vm => (&self.inventory.vm(owner.id)?.1.name, 1),
            Operation::DeleteVapp => (&vapp.name, vapp.vms.len()),
            _ => (&vapp.name, order.steps.iter().filter_map(Step::vm).collect::<HashSet<_>>().len()),
        };
        let operation = order.operation.names().0;
        let spec = TaskSpec { id: self.ids.fresh(), operation, group: vapp.name.clone(), vms, work, duration };
        let task = self.jobs.queue.submit(spec, self.now);
        self.jobs.active.entry(vapp.id).or_default().push(task);
        self.jobs.owned.entry(owner.id).or_default().push(task);
        self.jobs.by_task.push(Job { order, owner_name: owner_name.clone(), error: None, doomed });
        Ok(task)
    }

    /// Ends a task whose time is up, with its effect.
    pub(super) fn finish(&mut self, task: TaskNumber, at: Seconds) {
        let job = &mut self.jobs.by_task[task];
        let Order { operation, vapp, .. } = job.order;
        let fails_at = job.doomed.then(|| job.order.middle_item());
        let steps = std::mem::take(&mut job.order.steps);
        let rolls_back = self.server.half_failed_batch == HalfFailedBatch::Rollback;

        let before = rolls_back.then(|| self.inventory.vapp(vapp).ok().cloned()).flatten();
        let error = self.carry_out(vapp, &steps, fails_at, at).err();
        if let (Some(_), Some(before)) = (&error, before) {
            self.inventory.insert(before);
        }
        if operation == Operation::Compose {
            if error.is_some() && rolls_back {
                self.inventory.remove(vapp);
            } else if let Ok(vapp) = self.inventory.vapp_mut(vapp) {
                vapp.phase = if error.is_some() && vapp.vms.is_empty() { Phase::Failed } else { Phase::Ready };
            }
        }
        self.jobs.end(task, if error.is_some() { TaskStatus::Error } else { TaskStatus::Success }, at);
        self.jobs.by_task[task].error = error;
    }

    fn carry_out(&mut self, vapp: Uuid, steps: &[Step], fails_at: Option<usize>, at: Seconds) -> Result<()> {
        for (place, step) in steps.iter().enumerate() {
            let outcome = if fails_at == Some(place) {
                Err(ApiError::unexplained())
            } else {
                self.inventory.apply(vapp, step, at)
            };
            if let (Err(_), Step::AddVm(new), HalfFailedBatch::Keep) = (&outcome, step, self.server.half_failed_batch) {
                self.inventory.leave_failed(vapp, new, at);
            }
            outcome?;
        }
        fails_at.map_or(Ok(()), |_| Err(ApiError::unexplained()))
    }

    /// Ends a task early, without its effect.
    pub(super) fn abandon(&mut self, task: TaskNumber, status: TaskStatus) {
        let order = &mut self.jobs.by_task[task].order;
        order.steps = Vec::new();
        if order.operation == Operation::Compose {
            self.inventory.remove(order.vapp);
        }
        self.jobs.end(task, status, self.now);
    }
}
