//! Tasks as Cloud Director runs them: who holds which lock, and what a failure leaves.

mod order;

use std::collections::{HashMap, HashSet};

use axum::http::StatusCode;
use uuid::Uuid;

pub(super) use self::order::{Lock, Operation, Order};
use super::Vcd;
use super::error::{ApiError, Result};
use super::model::{Phase, Step, USER};
use super::refs::{Kind, Ref};
use super::world::HalfFailedBatch;
use crate::clock::Seconds;
use crate::tasks::{TaskNumber, TaskQueue, TaskSpec, TaskStatus, Work};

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
        self.order.owner()
    }

    /// Such as `Updating Virtual Machine web(id)`.
    pub(super) fn description(&self) -> String {
        let (owner, verb) = (self.owner(), self.order.operation.names().1);
        let noun = match owner.kind {
            Kind::Vm => "Virtual Machine",
            Kind::Disk => "Disk",
            Kind::Media => "Media",
            _ => "Virtual Application",
        };
        format!("{verb} {noun} {}({})", self.owner_name, owner.id)
    }
}

pub(super) struct Jobs {
    pub queue: TaskQueue,
    by_task: Vec<Job>,
    /// The locks of the tasks that have not ended, by vApp or disk.
    active: HashMap<Uuid, Vec<(TaskNumber, Lock)>>,
    /// Every task, by the entity that owns it.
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

    pub(super) fn any_succeeded_on(&self, entity: Uuid) -> bool {
        self.owned_by(entity).iter().any(|&task| self.queue[task].status == TaskStatus::Success)
    }

    /// What an entity's body lists: its unfinished tasks, and those that ever failed.
    pub(super) fn listed_on(&self, entity: Uuid) -> Vec<TaskNumber> {
        let is_listed = |&task: &TaskNumber| self.queue[task].ended_at.is_none() || self.by_task[task].error.is_some();
        self.owned_by(entity).iter().copied().filter(is_listed).collect()
    }

    pub(super) fn check_free(&self, home: Uuid, wanted: Lock) -> Result<()> {
        for &(task, lock) in self.active.get(&home).into_iter().flatten() {
            if let Some(entity) = lock.blocks(wanted, home) {
                let operation = self.by_task[task].order.operation;
                let task = Kind::Task.of(self.queue[task].spec.id);
                return Err(ApiError::busy(entity, &operation.constant(), Some(task)));
            }
        }
        Ok(())
    }

    fn end(&mut self, task: TaskNumber, status: TaskStatus, at: Seconds) {
        self.queue.end(task, status, at);
        for (home, _) in self.by_task[task].order.locks() {
            self.active.entry(home).or_default().retain(|&(holder, _)| holder != task);
        }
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
        let cost = order.cost(&self.timing);
        self.enqueue_costing(order, cost, doomed)
    }

    pub(super) fn enqueue_costing(
        &mut self,
        order: Order,
        (work, duration): (Work, Seconds),
        doomed: bool,
    ) -> Result<TaskNumber> {
        let owner = order.owner();
        let (group, owner_name, vms) = if owner.kind == Kind::Disk {
            let name = &self.inventory.disk(owner.id)?.name;
            (name, name, 0)
        } else if owner.kind == Kind::Media {
            let name = &self.site.medium(owner.id)?.name;
            (name, name, 0)
        } else {
            let vapp = self.inventory.vapp(order.home)?;
            let (owner_name, vms) = match order.operation {
                _ if owner.kind == Kind::Vm => (&self.inventory.vm(owner.id)?.1.name, 1),
                Operation::DeleteVapp => (&vapp.name, vapp.vms.len()),
                _ => (&vapp.name, order.steps.iter().filter_map(Step::vm).collect::<HashSet<_>>().len()),
            };
            (&vapp.name, owner_name, vms)
        };
        let operation = order.operation.names().0;
        let spec = TaskSpec { id: self.ids.fresh(), operation, group: group.clone(), vms, work, duration };
        let task = self.jobs.queue.submit(spec, self.now);
        for (home, lock) in order.locks() {
            self.jobs.active.entry(home).or_default().push((task, lock));
        }
        self.jobs.owned.entry(owner.id).or_default().push(task);
        self.jobs.by_task.push(Job { order, owner_name: owner_name.clone(), error: None, doomed });
        Ok(task)
    }

    /// Ends a task whose time is up, with its effect.
    pub(super) fn finish(&mut self, task: TaskNumber, at: Seconds) {
        let job = &mut self.jobs.by_task[task];
        let Order { operation, home: vapp, .. } = job.order;
        let fails_at = job.doomed.then(|| job.order.middle_item());
        let steps = std::mem::take(&mut job.order.steps);
        let rolls_back = self.server.half_failed_batch == HalfFailedBatch::Rollback;

        let before = rolls_back.then(|| self.inventory.vapp(vapp).ok().cloned()).flatten();
        let error = self.carry_out(vapp, &steps, fails_at, at).err();
        if let (Some(_), Some(before)) = (&error, before) {
            self.inventory.insert(before);
        }
        if error.is_some() && (rolls_back || operation == Operation::CreateDisk) {
            self.remove_unborn(operation, vapp);
        } else if operation.creates_vapp()
            && let Ok(vapp) = self.inventory.vapp_mut(vapp)
        {
            vapp.phase = if error.is_some() && vapp.vms.is_empty() { Phase::Failed } else { Phase::Ready };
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
        let Order { operation, home, .. } = *order;
        self.remove_unborn(operation, home);
        self.jobs.end(task, status, self.now);
    }

    /// Removes the entity that an operation was to create, if any.
    fn remove_unborn(&mut self, operation: Operation, home: Uuid) {
        if operation.creates_vapp() {
            self.inventory.remove(home);
        } else if operation == Operation::CreateDisk {
            // It is gone already if the controls deleted it.
            let _ = self.inventory.remove_disk(home);
        }
    }
}
