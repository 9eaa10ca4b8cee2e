//! One VM's way to its goal. A job does no I/O: it is shown the vApp and says what it needs next.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vmuster_runtime::Backoff;

use super::edits::Edits;
use super::recipe::Recipe;
use super::target::Target;
use crate::{Error, Power, Result, Status, Vapp, Vm, VmId};

/// What the journal keeps about a VM that is being created.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Intent {
    pub(super) nonce: String,
    /// The href of the VM that is copied, if any.
    pub(super) source: String,
}

/// The kinds of step, in the order that a batch takes them. Removal comes first, since it frees names and addresses,
/// and running VMs are stopped only after the slow copying is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    StopToRemove,
    Detach,
    Remove,
    Add,
    Stop,
    Edit,
    Start,
}

#[derive(Debug)]
pub(super) enum Next {
    Step(Phase),
    Finish(Result<()>),
}

#[derive(Debug)]
pub(super) enum Goal {
    Create(Box<Creation>),
    Update(Box<Target>),
    /// The target is an empty one.
    Delete(Box<Target>),
}

#[derive(Debug)]
pub(super) struct Creation {
    pub(super) recipe: Recipe,
    pub(super) nonce: String,
    /// The error for a VM of that name that is someone else's.
    pub(super) name_taken: Error,
}

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is one independent fact about the job's past")]
pub(super) struct Job {
    goal: Goal,
    pub(super) id: Option<VmId>,
    /// The VM as last seen.
    pub(super) vm: Option<Arc<Vm>>,
    /// The requests of a pending `Phase::Edit` or `Phase::Detach`.
    pub(super) edits: Edits,
    /// Jobs share a task only within a cohort. A failed task splits its cohort, until the bad item is alone.
    pub(super) cohort: u64,
    backoff: Backoff,
    /// A step's failure. It counts only if the next read shows that the step is still needed.
    setback: Option<(Phase, Error)>,
    /// Once set, the job only tidies up.
    failure: Option<Error>,
    second_chance: bool,
    /// The server took our request to add the VM, so a VM of that name is ours even without the nonce.
    add_accepted: bool,
    /// The VM exists only because of this job and has never run, so removing it loses nothing.
    disposable: bool,
    /// The VM must go before anything else happens.
    spoilt: bool,
    /// Steps that succeeded, to notice one that does not have its effect.
    done: Vec<Phase>,
    alone: Vec<Phase>,
    /// Whether a power-on has succeeded. From then on the guest may change its own settings.
    started: bool,
    was_running: bool,
    was_undeployed: bool,
}

impl Job {
    pub(super) fn new(id: Option<VmId>, goal: Goal, backoff: Backoff) -> Self {
        Self {
            goal,
            id,
            backoff,
            vm: None,
            edits: Edits::default(),
            cohort: 0,
            setback: None,
            failure: None,
            second_chance: true,
            add_accepted: false,
            disposable: false,
            spoilt: false,
            done: Vec::new(),
            alone: Vec::new(),
            started: false,
            was_running: false,
            was_undeployed: false,
        }
    }

    pub(super) fn creation(&self) -> Option<&Creation> {
        if let Goal::Create(creation) = &self.goal { Some(creation) } else { None }
    }

    fn target(&self) -> &Target {
        match &self.goal {
            Goal::Create(creation) => &creation.recipe.target,
            Goal::Update(target) | Goal::Delete(target) => target,
        }
    }

    pub(super) fn is_delete(&self) -> bool {
        matches!(self.goal, Goal::Delete(_))
    }

    /// Whether the job may write the customization section, which must then be known with its passwords.
    pub(super) fn customizes(&self) -> bool {
        self.target().wish.customization != crate::Customization::default()
    }

    /// Finds the job's VM in a fresh read. A VM that merely has the right name is not ours.
    pub(super) fn observe(&mut self, vapp: &Vapp) {
        let made =
            |it: &Creation| vapp.vm_named(&it.recipe.name).filter(|vm| self.add_accepted || vm.local_id == it.nonce);
        self.vm = self.id.and_then(|id| vapp.vm(id)).or_else(|| made(self.creation()?)).cloned();
        self.add_accepted = false;
        if let Some(vm) = &self.vm {
            self.id = Some(vm.id);
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        self.spoilt |= self.disposable;
        self.failure.get_or_insert(error);
    }

    pub(super) fn next(&mut self, vapp: &Vapp) -> Next {
        let setback = self.setback.take();
        let needed = match (self.needed(vapp), setback) {
            (Ok(Some(phase)), Some((failed, error))) if phase == failed => Err(error),
            (Ok(Some(phase)), _) => self.check_progress(phase).map(|()| Some(phase)),
            (other, _) => other,
        };
        match (needed, &self.failure) {
            (Ok(Some(phase)), _) => Next::Step(phase),
            (Ok(None), None) => Next::Finish(Ok(())),
            (_, Some(first)) => Next::Finish(Err(first.clone())),
            (Err(error), None) => {
                self.fail(error);
                self.next(vapp)
            }
        }
    }

    fn needed(&mut self, vapp: &Vapp) -> Result<Option<Phase>> {
        let Some(vm) = self.vm.clone() else { return self.needed_without_vm(vapp) };
        self.spoilt |= vm.status == Status::FAILED_CREATION && self.creation().is_some();
        if self.spoilt || self.is_delete() {
            self.edits = Edits::before_removal(self.target(), &vm);
            let removal = if self.edits.actions.is_empty() { Phase::Remove } else { Phase::Detach };
            return Ok(Some(if vm.deployed { Phase::StopToRemove } else { removal }));
        }
        let power = vm.status.power();
        self.was_running |= vm.deployed && power != Some(Power::Off);
        self.was_undeployed |= !vm.deployed;
        let wish = &self.target().wish;
        if self.failure.is_some() {
            let restart = self.was_running && power == Some(Power::Off) && wish.power != Some(Power::Off);
            return Ok(restart.then_some(Phase::Start));
        }

        let sent = self.done.contains(&Phase::Edit);
        let edits = if self.started { Edits::default() } else { Edits::between(self.target(), &vm, sent)? };
        if sent && !edits.actions.is_empty() {
            return Err(Error::NotApplied(edits.settings.join(", ")));
        }
        let should_run = wish.power.map_or(self.was_running, |power| power == Power::On);
        let is_cold = vm.status == Status::POWERED_OFF || (!vm.deployed && vm.status != Status::SUSPENDED);
        let mut needs_off = if is_cold { Vec::new() } else { edits.cold.clone() };
        if wish.force_customization && should_run && !self.was_undeployed {
            needs_off.push("the guest's customization");
        }
        if !needs_off.is_empty() && wish.keep_running && should_run && vm.status != Status::POWERED_OFF {
            return Err(Error::PowerOffForbidden(needs_off.join(" and ")));
        }
        if !needs_off.is_empty() || (power == Some(Power::On) && !should_run) {
            return Ok(Some(Phase::Stop));
        }
        self.edits = edits;
        if !self.edits.actions.is_empty() {
            return Ok(Some(Phase::Edit));
        }
        // A VM that is neither on nor off is left alone, unless it is one that we have just made or stopped.
        let is_down =
            power == Some(Power::Off) || (power.is_none() && !vm.deployed && (self.disposable || self.was_running));
        Ok((should_run && is_down).then_some(Phase::Start))
    }

    fn needed_without_vm(&mut self, vapp: &Vapp) -> Result<Option<Phase>> {
        self.spoilt = false;
        self.done.retain(|phase| *phase != Phase::Edit);
        match &self.goal {
            _ if self.failure.is_some() => Ok(None),
            Goal::Delete(_) => Ok(None),
            Goal::Update(_) => Err(Error::Stuck("the VM was deleted while it was being changed".into())),
            Goal::Create(it) if vapp.vm_named(&it.recipe.name).is_some() => Err(it.name_taken.clone()),
            Goal::Create(_) => Ok(Some(Phase::Add)),
        }
    }

    /// Ends a job whose step keeps succeeding without effect. Stopping a suspended VM can take two steps.
    fn check_progress(&self, phase: Phase) -> Result<()> {
        let (most, what) = match phase {
            Phase::Edit => return Ok(()),
            Phase::Start => (1, "the power-on"),
            Phase::Detach => (1, "the detaching of its disks"),
            Phase::Add => (2, "the new VM"),
            Phase::Stop | Phase::StopToRemove => (2, "the power-off"),
            Phase::Remove => (8, "the removal"),
        };
        if self.done.iter().filter(|done| **done == phase).count() < most {
            return Ok(());
        }
        let status = self.vm.as_ref().map(|vm| format!("; the VM is in {}", vm.status));
        Err(Error::NotApplied(format!("{what}{}", status.unwrap_or_default())))
    }

    /// Takes in the outcome of the job's step, and returns how long to pause before the next read.
    ///
    /// With `shared`, the task was also other jobs', and the caller splits their cohort when it fails.
    pub(super) fn absorb(&mut self, phase: Phase, outcome: &Result<()>, shared: bool) -> Duration {
        let had_task = matches!(outcome, Ok(()) | Err(Error::TaskFailed { .. } | Error::TaskStopped { .. }));
        match phase {
            Phase::Add => (self.add_accepted, self.disposable, self.id) = (had_task, true, None),
            Phase::Start => self.disposable = false,
            _ => {}
        }
        let error = match outcome {
            Ok(()) => {
                self.done.push(phase);
                self.started |= phase == Phase::Start;
                return Duration::ZERO;
            }
            Err(error) => error,
        };
        if error.is_transient() {
            if let Some(pause) = self.backoff.take() {
                return pause;
            }
        } else if shared && error.refusal().is_some() {
            return Duration::ZERO;
        } else if error.is_internal_task_failure() && std::mem::take(&mut self.second_chance) {
            self.spoilt |= phase == Phase::Add;
            return Duration::ZERO;
        }
        if phase == Phase::Add && had_task {
            // Whatever a failed copy left behind cannot be trusted.
            self.fail(error.clone());
        } else {
            self.setback = Some((phase, error.clone()));
        }
        Duration::ZERO
    }

    /// Notes that a whole-vApp task has had its turn at `phase`. Even one that succeeded can have skipped this VM,
    /// because of the vApp's start order, so it does not count as the VM's own step.
    pub(super) fn go_alone(&mut self, phase: Phase, succeeded: bool) {
        self.alone.push(phase);
        if succeeded {
            self.done.pop();
        }
    }

    pub(super) fn goes_alone(&self, phase: Phase) -> bool {
        self.alone.contains(&phase)
    }

    pub(super) fn forces_customization(&self) -> bool {
        self.failure.is_none() && self.target().wish.force_customization
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.creation().map(|it| it.recipe.name.as_str()).or(self.vm.as_ref().map(|vm| vm.name.as_str()))
    }
}
