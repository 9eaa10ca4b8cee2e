//! Runs the jobs of one batch: read, take one kind of step for all that need it, and read again.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use super::admission::Entry;
use super::errands::{Errand, errands};
use super::job::{Next, Phase};
use super::{Request, VmCall, VmOutcome, VmWish};
use crate::ops::record;
use crate::ops::workbench::Workbench;
use crate::{Error, Failure, Power, Result, StartStep, Status, Vm, VmId, VmView};

impl Workbench<'_> {
    /// Brings every VM of the vApp to `power`.
    pub(in crate::ops) async fn power_all(&mut self, power: Power) -> Result<()> {
        self.power(self.vapp.vms.iter().map(|vm| vm.id).collect(), power).await
    }

    pub(in crate::ops) async fn power(&mut self, vms: Vec<VmId>, power: Power) -> Result<()> {
        self.update_all(vms, &VmWish { power: Some(power), ..VmWish::default() }).await
    }

    pub(in crate::ops) async fn update_all(&mut self, vms: Vec<VmId>, wish: &VmWish) -> Result<()> {
        let outcomes =
            self.converge(vms.into_iter().map(|id| Request::Update(id, Box::new(wish.clone()))).collect(), &[]).await;
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop).map_err(|failure| failure.error))
    }

    /// Meets all the requests together, and returns the outcome of each. `start_order` is set before any VM starts.
    pub(in crate::ops) async fn converge(
        &mut self,
        requests: Vec<Request>,
        start_order: &[(String, StartStep)],
    ) -> Vec<VmOutcome> {
        let (calls, outcomes): (Vec<_>, Vec<_>) = requests.into_iter().map(VmCall::new).unzip();
        self.serve(calls, start_order).await;
        join_all(outcomes).await.into_iter().map(|outcome| outcome.unwrap_or(Err(Error::Interrupted.into()))).collect()
    }

    /// As `converge`, but each caller is answered as soon as its own VM is done.
    pub(super) async fn serve(&mut self, calls: Vec<VmCall>, start_order: &[(String, StartStep)]) {
        let mut entries: Vec<Entry> =
            join_all(calls.into_iter().map(|call| self.admit(call))).await.into_iter().flatten().collect();
        if let Err(error) = Box::pin(self.run_rounds(&mut entries, start_order)).await {
            for mut entry in entries {
                if self.is_gone {
                    entry.job.vm = None;
                }
                let outcome = if self.is_gone && entry.job.is_delete() { Ok(()) } else { Err(error.clone()) };
                self.answer(entry, outcome);
            }
        }
    }

    /// Returns early only when the vApp can no longer be read.
    async fn run_rounds(&mut self, entries: &mut Vec<Entry>, mut start_order: &[(String, StartStep)]) -> Result<()> {
        let mut met_busy = false;
        while !entries.is_empty() {
            let ours = |vm: &Vm| entries.iter().any(|entry| entry.job.id == Some(vm.id));
            self.settle(|vm| met_busy || ours(vm)).await?;
            join_all(entries.iter_mut().map(|entry| self.show(entry))).await.into_iter().collect::<Result<()>>()?;

            let mut phases = Vec::new();
            for mut entry in std::mem::take(entries) {
                match entry.job.next(&self.vapp) {
                    Next::Finish(outcome) => self.finish(entry, outcome).await,
                    Next::Step(phase) => {
                        entries.push(entry);
                        phases.push(phase);
                    }
                }
            }
            let Some(&phase) = phases.iter().min() else { break };
            if phase == Phase::Start {
                // Running VMs matter more than their order. The caller sets it again afterwards, and reports a failure.
                let _ = self.set_start_order(std::mem::take(&mut start_order)).await;
            }
            let due = entries.iter().map(|entry| &entry.job).enumerate().filter(|(index, _)| phases[*index] == phase);
            let errands = errands(&self.vapp, phase, &due.collect::<Vec<_>>());
            // A request for the whole vApp can touch other VMs, or carry the vApp's own settings.
            if self.is_partial && (matches!(phase, Phase::Add | Phase::Remove) || errands.iter().any(|it| it.whole)) {
                self.refresh().await?;
                continue;
            }
            let outcomes = self.run_errands(&errands).await;

            met_busy = outcomes.iter().any(|outcome| outcome.as_ref().is_err_and(Error::is_busy));
            let pauses = errands.iter().zip(&outcomes).map(|(errand, outcome)| absorb(entries, phase, errand, outcome));
            tokio::time::sleep(pauses.max().unwrap_or_default()).await;
            match enough_to_read(entries, phase).filter(|_| outcomes.iter().all(Result::is_ok)) {
                Some(vms) => self.refresh_vms(&vms).await?,
                None => self.refresh().await?,
            }
        }
        Ok(())
    }

    /// Shows a job its VM in full, and tells the journal the VM's id as soon as it is known.
    async fn show(&self, Entry { job, claim, .. }: &mut Entry) -> Result<()> {
        job.observe(&self.vapp);
        let Some(vm) = job.vm.clone() else { return Ok(()) };
        if let Some(claim) = claim {
            record(claim, vm.id).await;
        }
        if vm.status != Status::FAILED_CREATION {
            let vm = self.client.with_spec(vm).await?;
            job.vm = Some(if job.customizes() { self.client.complete(vm, None).await? } else { vm });
        }
        Ok(())
    }

    async fn run_errands(&self, errands: &[Errand]) -> Vec<Result<()>> {
        let one_at_a_time = tokio::sync::Mutex::new(());
        let run = async |errand: &Errand| {
            let _sources = self.client.hold_sources(&errand.sources).await;
            for action in &errand.actions {
                if let Err(error) = action.run(self.client, &one_at_a_time).await {
                    self.client.0.api.wait_for_blocker(&error).await;
                    return Err(error);
                }
            }
            Ok(())
        };
        join_all(errands.iter().map(run)).await
    }

    async fn finish(&self, mut entry: Entry, outcome: Result<()>) {
        // After a lost reply the request could still land, so the journal keeps the nonce.
        let nothing_made = entry.job.vm.is_none() && !outcome.as_ref().is_err_and(Error::is_transient);
        if let Some(claim) = entry.claim.take().filter(|_| nothing_made) {
            claim.abandon().await;
        }
        self.answer(entry, outcome);
    }

    fn answer(&self, entry: Entry, outcome: Result<()>) {
        let view = entry.job.vm.map(|vm: Arc<Vm>| VmView { vm, vapp: self.vapp.clone() });
        let _ = entry.reply.send(match outcome {
            Ok(()) => Ok(view),
            Err(error) => Err(Failure::leaving(error, Some(view))),
        });
    }
}

/// The VMs to read after `phase` went well. `None` if it or the next step may concern the whole vApp.
fn enough_to_read(entries: &[Entry], phase: Phase) -> Option<Vec<VmId>> {
    let vms: Vec<&Vm> = entries.iter().map(|entry| entry.job.vm.as_deref()).collect::<Option<_>>()?;
    let is_enough = match phase {
        Phase::Stop | Phase::Start => true,
        // Several may be started by one task.
        Phase::Edit => vms.iter().filter(|vm| vm.status != Status::POWERED_ON).count() < 2,
        Phase::StopToRemove | Phase::Detach | Phase::Remove | Phase::Add => false,
    };
    is_enough.then(|| vms.iter().map(|vm| vm.id).collect())
}

/// Hands an errand's outcome to its jobs, and returns the pause that they ask for.
fn absorb(entries: &mut [Entry], phase: Phase, errand: &Errand, outcome: &Result<()>) -> Duration {
    let shared = errand.jobs.len() > 1;
    let pause = errand.jobs.iter().map(|&index| entries[index].job.absorb(phase, outcome, shared)).max();
    let refusal = outcome.as_ref().err().filter(|error| !error.is_transient()).and_then(Error::refusal);
    let spare_cohort = entries.iter().map(|entry| entry.job.cohort).max().unwrap_or(0) + 1;
    if errand.whole && (outcome.is_ok() || refusal.is_some()) {
        for &index in &errand.jobs {
            entries[index].job.go_alone(phase, outcome.is_ok());
        }
    } else if let Some(refusal) = refusal.filter(|_| shared) {
        // Suspects go last: the VMs that the message names, or else half of them.
        let is_named = |index: &usize| {
            entries[*index].job.name().is_some_and(|name| refusal.message.contains(&format!("\"{name}\"")))
        };
        let mut suspects: Vec<usize> = errand.jobs.iter().copied().filter(is_named).collect();
        if suspects.is_empty() || suspects.len() == errand.jobs.len() {
            suspects = errand.jobs[errand.jobs.len() / 2..].to_vec();
        }
        for index in suspects {
            entries[index].job.cohort = spare_cohort;
        }
    }
    pause.unwrap_or_default()
}
