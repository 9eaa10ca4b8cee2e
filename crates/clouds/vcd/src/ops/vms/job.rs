//! One VM's way to its goal. A job does no I/O: it is shown the vApp and says what it needs next.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vmuster_runtime::Backoff;

use super::edits::{Edit, EditKind, edits};
use super::wish::VmWish;
use crate::xml::Element;
use crate::{Error, Power, Result, Status, Vapp, Vm, VmId};

/// What the journal keeps about a VM that is being created.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Intent {
    pub(super) nonce: String,
    /// The href of the template's VM.
    pub(super) source: String,
}

/// The kinds of step, in the order that a batch takes them. Removal comes first, since it frees names and addresses,
/// and running VMs are stopped only after the slow copying is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    StopToRemove,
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

/// How to make a VM that does not exist yet.
#[derive(Debug)]
pub(super) struct Recipe {
    pub(super) name: String,
    pub(super) nonce: String,
    pub(super) item: Element,
    pub(super) accept_eulas: bool,
    /// The error for a VM of that name that is someone else's.
    pub(super) name_taken: Error,
}

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is one independent fact about the job's past")]
pub(super) struct Job {
    /// `None` when the goal is for the VM to be gone.
    pub(super) wish: Option<VmWish>,
    pub(super) recipe: Option<Recipe>,
    pub(super) id: Option<VmId>,
    /// The VM as last seen.
    pub(super) vm: Option<Arc<Vm>>,
    /// The request of a pending `Phase::Edit`.
    pub(super) edit: Option<Edit>,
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
    edited: Vec<EditKind>,
    /// Steps that succeeded, to notice one that does not have its effect.
    done: Vec<Phase>,
    alone: Vec<Phase>,
    was_running: bool,
    was_undeployed: bool,
}

impl Job {
    pub(super) fn new(id: Option<VmId>, wish: Option<VmWish>, recipe: Option<Recipe>, backoff: Backoff) -> Self {
        Self {
            wish,
            recipe,
            id,
            backoff,
            vm: None,
            edit: None,
            cohort: 0,
            setback: None,
            failure: None,
            second_chance: true,
            add_accepted: false,
            disposable: false,
            spoilt: false,
            edited: Vec::new(),
            done: Vec::new(),
            alone: Vec::new(),
            was_running: false,
            was_undeployed: false,
        }
    }

    /// Finds the job's VM in a fresh read. A VM that merely has the right name is not ours.
    pub(super) fn observe(&mut self, vapp: &Vapp) {
        let made =
            |recipe: &Recipe| vapp.vm_named(&recipe.name).filter(|vm| self.add_accepted || vm.local_id == recipe.nonce);
        self.vm = self.id.and_then(|id| vapp.vm(id)).or_else(|| made(self.recipe.as_ref()?)).cloned();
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
        if vm.status == Status::FAILED_CREATION && self.recipe.is_some() {
            self.spoilt = true;
        }
        let Some(wish) = self.wish.as_ref().filter(|_| !self.spoilt) else {
            return Ok(Some(if vm.deployed { Phase::StopToRemove } else { Phase::Remove }));
        };
        let power = vm.status.power();
        self.was_running |= vm.deployed && power != Some(Power::Off);
        self.was_undeployed |= !vm.deployed;
        if self.failure.is_some() {
            let restart = self.was_running && power == Some(Power::Off) && wish.power != Some(Power::Off);
            return Ok(restart.then_some(Phase::Start));
        }

        let edits = edits(wish, &vm, &self.edited);
        if let Some(edit) = edits.iter().find(|edit| self.edited.contains(&edit.kind)) {
            return Err(Error::NotApplied(edit.settings.join(", ")));
        }
        let should_run = wish.power.map_or(self.was_running, |power| power == Power::On);
        let is_cold = vm.status == Status::POWERED_OFF || (!vm.deployed && vm.status != Status::SUSPENDED);
        let mut needs_off: Vec<_> =
            edits.iter().flat_map(|edit| edit.cold.iter().copied()).filter(|_| !is_cold).collect();
        if wish.force_customization && should_run && !self.was_undeployed {
            needs_off.push("the guest's customization");
        }
        if !needs_off.is_empty() && wish.keep_running && should_run && vm.status != Status::POWERED_OFF {
            return Err(Error::PowerOffForbidden(needs_off.join(" and ")));
        }
        if !needs_off.is_empty() || (power == Some(Power::On) && !should_run) {
            return Ok(Some(Phase::Stop));
        }
        self.edit = edits.into_iter().next();
        if self.edit.is_some() {
            return Ok(Some(Phase::Edit));
        }
        // A VM that is neither on nor off is left alone, unless it is one that we have just made or stopped.
        let is_down =
            power == Some(Power::Off) || (power.is_none() && !vm.deployed && (self.disposable || self.was_running));
        Ok((should_run && is_down).then_some(Phase::Start))
    }

    fn needed_without_vm(&mut self, vapp: &Vapp) -> Result<Option<Phase>> {
        self.spoilt = false;
        match (&self.recipe, &self.wish) {
            _ if self.failure.is_some() => Ok(None),
            (_, None) => Ok(None),
            (None, Some(_)) => Err(Error::Stuck("the VM was deleted while it was being changed".into())),
            (Some(recipe), _) if vapp.vm_named(&recipe.name).is_some() => Err(recipe.name_taken.clone()),
            (Some(_), _) => Ok(Some(Phase::Add)),
        }
    }

    /// Ends a job whose step keeps succeeding without effect. Stopping a suspended VM can take two steps.
    fn check_progress(&self, phase: Phase) -> Result<()> {
        let (most, what) = match phase {
            Phase::Edit => return Ok(()),
            Phase::Start => (1, "the power-on"),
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
                self.edited.extend(self.edit.take().filter(|_| phase == Phase::Edit).map(|edit| edit.kind));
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
        self.failure.is_none() && self.wish.as_ref().is_some_and(|wish| wish.force_customization)
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.recipe.as_ref().map(|recipe| recipe.name.as_str()).or(self.vm.as_ref().map(|vm| vm.name.as_str()))
    }
}
