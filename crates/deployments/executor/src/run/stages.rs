//! The order of a run: stages, lanes side by side, batches, and a sliding window of tasks.

use std::collections::{HashMap, HashSet};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use uuid::Uuid;
use vmuster_manifest::WatchTime;
use vmuster_planner::{Action, Batch, Lane, Plan, Purpose, Stage, Step, Task};

use super::Run;
use super::phase::{Item, Phase};
use super::step::{Place, doing};
use crate::Error;
use crate::guest::Work;

impl Run<'_> {
    /// The plan's records have been saved.
    pub(crate) async fn carry_out(mut self, plan: &Plan) -> Result<(), Error> {
        self.unanswered = plan.steps().filter_map(|step| self.unanswered_deletion(step)).collect();
        let mut booting = Vec::new();
        for stage in &plan.stages {
            match stage {
                _ if self.halt.is_cancelled() => break,
                Stage::CreateVms(steps) => {
                    self.create_missing(steps).await;
                    booting.extend(steps);
                }
                Stage::Lanes(lanes) => {
                    let mut batches = lanes.iter().flat_map(|lane| &lane.batches);
                    if batches.any(|batch| !matches!(batch.purpose, Purpose::Discard | Purpose::Prepare)) {
                        self.await_guests(&std::mem::take(&mut booting), plan).await;
                    }
                    join_all(lanes.iter().map(|lane| self.run_lane(lane))).await;
                }
            }
        }
        self.driver.keep_findable(&self.settings.name, &self.ledger.unanswered());
        self.end().await
    }

    /// Takes steps that no plan holds, on one instance.
    pub(crate) async fn take(self, title: &str, instance: Uuid, actions: Vec<Action>) -> Result<(), Error> {
        self.take_all(title, vec![(instance, actions)]).await
    }

    /// The same on many, side by side.
    pub(crate) async fn take_all(self, title: &str, work: Vec<(Uuid, Vec<Action>)>) -> Result<(), Error> {
        let task = |(instance, actions): (Uuid, Vec<Action>)| Task {
            instance,
            steps: actions.into_iter().map(|action| Step { instance, action }).collect(),
        };
        let tasks: Vec<Task> = work.into_iter().map(task).filter(|task| !task.steps.is_empty()).collect();
        if !tasks.is_empty() {
            let phase = self.phase(title.into(), tasks.len());
            join_all(tasks.iter().map(|task| self.run_task(&phase, task, false, WatchTime::default()))).await;
        }
        self.end().await
    }

    /// Connects to all new guests at once and formats their disks, which is slow and disturbs nothing. A VM that does
    /// not boot thus fails the run before any job is stopped.
    async fn await_guests(&self, creations: &[&Step], plan: &Plan) {
        let (mut entered, mut mounted) = (HashSet::new(), HashMap::<Uuid, Vec<Uuid>>::new());
        for step in plan.steps() {
            match step.action {
                Action::InstallJobs => _ = entered.insert(step.instance),
                Action::MountDisk(token) => mounted.entry(step.instance).or_default().push(token),
                _ => {}
            }
        }
        let guests: Vec<(Uuid, Uuid)> = (creations.iter())
            .filter_map(|step| match &step.action {
                Action::CreateVm(vm) if entered.contains(&step.instance) => Some((step.instance, vm.agent_id)),
                _ => None,
            })
            .collect();
        if guests.is_empty() || self.halt.is_cancelled() {
            return;
        }
        let phase = self.phase("Waiting for guests".into(), guests.len());
        let await_guest = async |(id, agent_id): (Uuid, Uuid)| {
            let instance = self.ledger.get(id);
            let vm = instance.vm_by_agent(agent_id).expect("it was just made");
            self.in_guest(vm, &Work::Nothing).await.map_err(|cause| ("waiting for its guest", cause))?;
            for token in mounted.get(&id).into_iter().flatten().filter(|_| instance.spare.is_none()) {
                self.format_if_attached(id, *token).await.map_err(|cause| ("formatting a disk", cause))?;
            }
            Ok(())
        };
        join_all(guests.into_iter().map(async |guest| {
            let item = phase.start(guest.0, false);
            item.end(await_guest(guest).await);
        }))
        .await;
    }

    async fn run_lane(&self, lane: &Lane) {
        for batches in lane.batches.chunk_by(|a, b| title(a.purpose) == title(b.purpose)) {
            if self.halt.is_cancelled() {
                return;
            }
            let items = batches.iter().map(|batch| batch.tasks.len()).sum();
            let phase = self.phase(format!("{} {}", title(batches[0].purpose), lane.group), items);
            for batch in batches {
                self.run_batch(&phase, batch).await;
            }
        }
    }

    async fn run_batch(&self, phase: &Phase<'_>, batch: &Batch) {
        let canary = batch.purpose == Purpose::Canary;
        let run = |position: usize| self.run_task(phase, &batch.tasks[position], canary, batch.watch_time);
        stream::iter(0..batch.tasks.len()).for_each_concurrent(batch.max_in_flight, run).await;
    }

    async fn run_task(&self, phase: &Phase<'_>, task: &Task, canary: bool, watch_time: WatchTime) {
        if let Some(_turn) = self.take_turn().await {
            let item = phase.start(task.instance, canary);
            let outcome = self.run_steps(&item, &task.steps, watch_time).await;
            item.end(outcome);
        }
    }

    /// Another's failure does not end a task that has begun, which would leave one more instance out of service.
    async fn run_steps(
        &self,
        item: &Item<'_>,
        steps: &[Step],
        watch_time: WatchTime,
    ) -> Result<(), (&'static str, Error)> {
        for (position, step) in steps.iter().enumerate() {
            let doing = doing(&step.action);
            if self.control.cancel.is_cancelled() {
                return Err((doing, Error::Interrupted));
            }
            item.doing(doing);
            let place = Place { following: &steps[position + 1..], watch_time };
            self.run_step(step, place).await.map_err(|cause| (doing, cause))?;
        }
        Ok(())
    }
}

/// What goes before the group's name.
fn title(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Discard => "Deleting unfinished VMs of",
        Purpose::Prepare => "Attaching disks of",
        Purpose::Canary | Purpose::Update => "Updating",
        Purpose::Delete => "Deleting instances of",
        Purpose::PostDeploy => "Finishing",
    }
}
