//! Runs the jobs of one batch: read, take one kind of step for all that need it, and read again.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::oneshot;
use uuid::Uuid;
use vmuster_runtime::journal::Claim;

use super::edits::sourced_item;
use super::errands::{Errand, errands};
use super::job::{Intent, Job, Next, Phase, Recipe};
use super::{NewVm, Request, VmCall, VmWish};
use crate::ops::batch::Reply;
use crate::ops::workbench::Workbench;
use crate::ops::{Part, record};
use crate::{Error, Failure, Power, Result, Status, Vm, VmId, VmView};

/// A job, and what ties it to its caller and the journal.
struct Entry {
    job: Job,
    claim: Option<Claim<Intent>>,
    reply: Reply<Option<VmView>>,
}

impl Workbench<'_> {
    /// Brings every VM of the vApp to `power`.
    pub(in crate::ops) async fn power_all(&mut self, power: Power) -> Result<()> {
        self.power(self.vapp.vms.iter().map(|vm| vm.id).collect(), power).await
    }

    pub(in crate::ops) async fn power(&mut self, vms: Vec<VmId>, power: Power) -> Result<()> {
        let call = |id| {
            let (reply, outcome) = oneshot::channel();
            (
                VmCall { request: Request::Update(id, VmWish { power: Some(power), ..VmWish::default() }), reply },
                outcome,
            )
        };
        let (calls, outcomes): (Vec<_>, Vec<_>) = vms.into_iter().map(call).unzip();
        self.converge_vms(calls).await;
        join_all(outcomes)
            .await
            .into_iter()
            .flatten()
            .try_for_each(|outcome| outcome.map(drop).map_err(|failure| failure.error))
    }

    pub(in crate::ops) async fn converge_vms(&mut self, calls: Vec<VmCall>) {
        let mut entries: Vec<Entry> =
            join_all(calls.into_iter().map(|call| self.admit(call))).await.into_iter().flatten().collect();
        if let Err(error) = self.run_rounds(&mut entries).await {
            for entry in entries {
                self.give_up(entry, error.clone());
            }
        }
    }

    /// Turns a call into a job, or answers it at once if it cannot succeed.
    async fn admit(&self, call: VmCall) -> Option<Entry> {
        if let Request::Update(id, _) | Request::Delete(id) = call.request
            && self.vapp.vm(id).is_none()
        {
            call.answer_absent(self.client, self.name).await;
            return None;
        }
        let job = |id, wish| (Job::new(Some(id), wish, None, self.client.0.api.backoff()), None);
        let admitted = match call.request {
            Request::Create(new) => self.admit_create(new).await,
            Request::Update(id, wish) => wish.check_networks(&self.vapp).map(|()| job(id, Some(wish))),
            Request::Delete(id) => Ok(job(id, None)),
        };
        match admitted {
            Ok((job, claim)) => Some(Entry { job, claim, reply: call.reply }),
            Err(error) => {
                let _ = call.reply.send(Err(error.into()));
                None
            }
        }
    }

    async fn admit_create(&self, new: NewVm) -> Result<(Job, Option<Claim<Intent>>)> {
        let source = self.client.template_vm(&new.source).await?;
        new.wish.check_networks(&self.vapp)?;
        let part = Part::Vm(&new.name);
        let intent = Intent { nonce: Uuid::new_v4().to_string(), source: source.href.clone() };
        let mut claim = self.client.claim(self.name, part, intent).await?;
        let nonce = claim.evidence.nonce.clone();
        let item = sourced_item(&new, &source, &nonce);
        let recipe = Recipe {
            name_taken: part.name_taken(self.name),
            name: new.name,
            nonce,
            item,
            accept_eulas: new.accept_eulas,
        };
        let id = claim.id.as_deref().and_then(VmId::parse);
        let mut job = Job::new(id, Some(new.wish), Some(recipe), self.client.0.api.backoff());
        if claim.evidence.source != source.href {
            job.observe(&self.vapp);
            if job.vm.is_some() {
                job.fail(Error::Stuck(
                    "an earlier run made this VM from another template, so it must be replaced".into(),
                ));
            } else {
                claim.evidence.source = source.href;
                claim.save().await?;
            }
        }
        Ok((job, Some(claim)))
    }

    /// Returns early only when the vApp can no longer be read.
    async fn run_rounds(&mut self, entries: &mut Vec<Entry>) -> Result<()> {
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
            let due = entries.iter().map(|entry| &entry.job).enumerate().filter(|(index, _)| phases[*index] == phase);
            let errands = errands(&self.vapp, phase, &due.collect::<Vec<_>>());
            let outcomes = self.run_errands(&errands).await;

            met_busy = outcomes.iter().any(|outcome| outcome.as_ref().is_err_and(Error::is_busy));
            let pauses = errands.iter().zip(&outcomes).map(|(errand, outcome)| absorb(entries, phase, errand, outcome));
            tokio::time::sleep(pauses.max().unwrap_or_default()).await;
            self.refresh().await?;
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
        if job.wish.is_some() && vm.status != Status::FAILED_CREATION {
            job.vm = Some(self.client.complete(vm).await?);
        }
        Ok(())
    }

    async fn run_errands(&self, errands: &[Errand]) -> Vec<Result<()>> {
        let one_at_a_time = tokio::sync::Mutex::new(());
        let run = async |errand: &Errand| {
            let _turn = if errand.serial { Some(one_at_a_time.lock().await) } else { None };
            self.client.0.api.run(&errand.change).await
        };
        join_all(errands.iter().map(run)).await
    }

    async fn finish(&self, mut entry: Entry, outcome: Result<()>) {
        // After a lost reply the request could still land, so the journal keeps the nonce.
        let nothing_made = entry.job.vm.is_none() && !outcome.as_ref().is_err_and(Error::is_transient);
        if let Some(claim) = entry.claim.take().filter(|_| nothing_made) {
            claim.abandon().await;
        }
        match outcome {
            Ok(()) => drop(entry.reply.send(Ok(self.view(entry.job.vm)))),
            Err(error) => self.give_up(entry, error),
        }
    }

    fn give_up(&self, entry: Entry, error: Error) {
        let _ = entry.reply.send(Err(Failure::leaving(error, Some(self.view(entry.job.vm)))));
    }

    fn view(&self, vm: Option<Arc<Vm>>) -> Option<VmView> {
        vm.map(|vm| VmView { vm, vapp: self.vapp.clone() })
    }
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
