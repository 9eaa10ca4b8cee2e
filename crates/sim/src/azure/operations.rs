//! Long-running operations: how they start, and each way in which they end.

use axum::http::StatusCode;

use super::Azure;
use super::http::Error;
use super::id::{Id, Kind};
use super::store::{Power, Provisioning};
use super::types::{group, vm};
use crate::clock::Seconds;
use crate::tasks::{TaskNumber, TaskSpec, TaskStatus, Work};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Provision,
    Delete,
    Power(Power),
}

/// What is left to do once a request has been accepted.
#[derive(Clone, Debug)]
pub(super) struct Job {
    pub target: Id,
    /// Its name in the controls and the timeline, such as `createVm`.
    pub name: &'static str,
    pub effect: Effect,
    pub duration: Seconds,
}

impl Job {
    pub(super) fn provision(target: &Id, name: &'static str, duration: Seconds) -> Self {
        Self { target: target.clone(), name, effect: Effect::Provision, duration }
    }

    fn work(&self) -> Work {
        match (self.effect, self.target.kind) {
            (Effect::Delete, _) => Work::Delete,
            (Effect::Power(Power::Running), _) => Work::PowerOn,
            (Effect::Power(_), _) => Work::PowerOff,
            (Effect::Provision, Kind::Vm) if self.name == "createVm" => Work::AddVms,
            (Effect::Provision, Kind::Vm) => Work::Reconfigure,
            (Effect::Provision, Kind::Disk) => Work::Other,
            (Effect::Provision, _) => Work::Network,
        }
    }

    /// As recorded: only Microsoft.Network says when to ask again.
    pub(super) fn retry_after(&self) -> Option<u64> {
        match (self.target.kind, self.effect) {
            (Kind::Group | Kind::AvailabilitySet | Kind::Disk | Kind::Vm, _) => None,
            (Kind::SecurityGroup | Kind::Rule, _) | (_, Effect::Delete) => Some(10),
            (Kind::Network | Kind::Subnet | Kind::PublicIp | Kind::Nic, _) => Some(3),
        }
    }
}

pub(super) struct Operation {
    pub job: Job,
    pub location: String,
    /// Why it ended badly, or is going to.
    pub error: Option<Error>,
    power_before: Option<Power>,
}

fn internal_error() -> Error {
    let message = "An internal execution error occurred. Please retry later.";
    Error::new(StatusCode::INTERNAL_SERVER_ERROR, "InternalExecutionError", message)
}

impl Azure {
    pub(super) fn start(&mut self, job: Job, fails: bool) -> TaskNumber {
        let id = &job.target;
        let spec = TaskSpec {
            id: self.ids.fresh(),
            operation: job.name,
            group: id.group.clone(),
            vms: usize::from(id.kind == Kind::Vm),
            work: job.work(),
            duration: job.duration,
        };
        let task = self.queue.submit(spec, self.now);
        let location = self.store.edit(&id.root().key()).location().to_owned();
        let resource = self.store.edit(&id.key());
        let power_before = resource.power;
        resource.operation = Some(task);
        resource.state = match job.effect {
            Effect::Delete => Provisioning::Deleting,
            Effect::Provision if job.work() == Work::AddVms => Provisioning::Creating,
            Effect::Provision | Effect::Power(_) => Provisioning::Updating,
        };
        if let Effect::Power(goal) = job.effect {
            resource.power = Some(vm::on_the_way_to(goal));
        }
        self.operations.insert(task, Operation { job, location, error: fails.then(internal_error), power_before });
        task
    }

    /// Ends an operation whose time is up.
    pub(super) fn complete(&mut self, task: TaskNumber) {
        let Operation { job, error, .. } = &self.operations[&task];
        let job = job.clone();
        let blocked = || (job.target.kind == Kind::Group).then(|| group::check_unused(self, &job.target).err());
        if let Some(error) = error.clone().or_else(|| blocked().flatten()) {
            self.fail(task, TaskStatus::Error, error);
        } else {
            self.queue.end(task, TaskStatus::Success, self.now);
            self.store.edit(&job.target.key()).operation = None;
            self.carry_out(&job);
        }
    }

    pub(super) fn carry_out(&mut self, job: &Job) {
        let id = &job.target;
        match job.effect {
            Effect::Delete => return self.remove(id),
            Effect::Power(power) => self.store.edit(&id.key()).power = Some(power),
            Effect::Provision if id.kind == Kind::Vm => vm::provisioned(self, id),
            Effect::Provision => self.store.touch(id),
        }
        let children: Vec<_> = self.store.under(&id.key(), "").map(|child| child.id.key()).collect();
        for key in children.into_iter().chain([id.key()]) {
            self.store.edit(&key).state = Provisioning::Succeeded;
        }
    }

    pub(super) fn abort(&mut self, task: TaskNumber, status: TaskStatus) {
        let canceled = || Error::conflict("Canceled", "Operation was canceled.");
        self.fail(task, status, if status == TaskStatus::Canceled { canceled() } else { internal_error() });
    }

    /// Cancels the operation on a resource, if it has one, because a later write wins.
    pub(super) fn supersede(&mut self, id: &Id) {
        if let Some(task) = self.store.get(&id.key()).and_then(|resource| resource.operation) {
            let message = format!("The operation on {id} was superseded by another.");
            let error = match id.kind {
                Kind::Vm | Kind::Disk => Error::conflict("OperationPreempted", message),
                _ => Error::conflict("Canceled", "Operation was canceled.")
                    .detail("CanceledAndSupersededDueToAnotherOperation", message),
            };
            self.fail(task, TaskStatus::Canceled, error);
        }
    }

    /// The resource stays as the request left it, in the state `Failed`.
    fn fail(&mut self, task: TaskNumber, status: TaskStatus, error: Error) {
        self.queue.end(task, status, self.now);
        let operation = self.operations.get_mut(&task).expect("each task has one");
        operation.error = Some(error);
        let id = operation.job.target.clone();
        let resource = self.store.edit(&id.key());
        resource.operation = None;
        resource.power = operation.power_before;
        resource.state = if id.kind == Kind::Group { Provisioning::Succeeded } else { Provisioning::Failed };
        if operation.job.work() == Work::AddVms && status != TaskStatus::Canceled {
            vm::reserve_nics(self, &id);
        }
        self.store.touch(&id);
    }
}
