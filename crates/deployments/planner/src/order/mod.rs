//! The second phase: the steps, and their order.

mod converge;
mod rollout;
mod work;

use std::collections::{BTreeMap, HashMap};

use uuid::Uuid;
use vmuster_document::Problems;

use crate::placement::{Leaver, refuse_deletion};
use crate::{Batch, Change, ChangeKind, Instance, Lane, Placed, Placement, Plan, Purpose, Stage, Step, Task, Verb};
use converge::Course;
use rollout::{Due, Policy};
use work::Work;

/// A digest of each instance's rendered files, by its id. One that is left out keeps the files that it has.
pub type Digests = HashMap<Uuid, String>;

/// Tasks that all run at once, by group.
#[derive(Default)]
struct Sweep<'a>(BTreeMap<&'a str, Vec<Task>>);

impl<'a> Sweep<'a> {
    fn add(&mut self, record: &'a Instance, steps: Vec<Step>) {
        if !steps.is_empty() {
            self.0.entry(&record.group).or_default().push(Task { instance: record.id, steps });
        }
    }

    fn stage(self, purpose: Purpose) -> Stage {
        let lane =
            |(group, tasks): (&str, _)| Lane { group: group.into(), batches: vec![Batch::all_at_once(purpose, tasks)] };
        Stage::Lanes(self.0.into_iter().map(lane).collect())
    }
}

impl Placement<'_> {
    /// Orders the steps. Every refusal has come from [`place`](crate::place) already.
    pub fn plan(&self, digests: &Digests) -> Plan {
        let request = self.inputs.request;
        let mut plan = Plan { notes: self.notes(), ..Plan::default() };
        let (mut discard, mut create, mut prepare, mut post_deploy) = <(Sweep, Vec<Step>, Sweep, Sweep)>::default();
        let mut due: HashMap<&str, Vec<Due>> = HashMap::new();
        let mut takers: HashMap<Uuid, usize> = HashMap::new();
        for placed in &self.instances {
            let record = &placed.record;
            if placed.before != Some(record) {
                plan.records.push(record.clone());
            }
            if record.ignore || (request.only_targets && !request.is_about(record.id)) {
                continue;
            }
            let mut course = Course::of(placed, digests, self.inputs);
            plan.changes.extend(course.change(placed, self.inputs));
            plan.parted_disks.append(&mut course.parted);
            discard.add(record, course.discard);
            create.append(&mut course.create);
            prepare.add(record, course.prepare);
            post_deploy.add(record, course.post_deploy);
            if !course.update.is_empty() {
                for &leaver in &placed.awaits {
                    *takers.entry(leaver).or_default() += 1;
                }
                let is_down = record.updating && !record.serves(self.inputs.context.vms_only);
                due.entry(&record.group).or_default().push(Due { placed, is_down, steps: course.update });
            }
        }

        let mut awaited = HashMap::new();
        let mut surplus: HashMap<&str, Vec<Task>> = HashMap::new();
        let mut strays = Sweep::default();
        for leaver in &self.leavers {
            let id = leaver.record.id;
            plan.save(leaver);
            match leaver.group {
                _ if takers.contains_key(&id) => _ = awaited.insert(id, plan.delete(leaver)),
                _ if request.only_targets => {}
                Some(group) => {
                    surplus.entry(&group.name).or_default().push(Task { instance: id, steps: plan.delete(leaver) });
                }
                None => strays.add(&leaver.record, plan.delete(leaver)),
            }
        }

        // Where one leaver's addresses go to several instances, the later ones must find it gone.
        let one_at_a_time = takers.values().any(|&count| count > 1);
        let mut turns = self.turns(due, surplus, one_at_a_time);
        self.make_way(&mut turns, awaited, one_at_a_time);
        plan.stages = vec![discard.stage(Purpose::Discard), Stage::CreateVms(create), prepare.stage(Purpose::Prepare)];
        plan.stages.extend(turns.into_iter().map(Stage::Lanes));
        plan.stages.extend([strays.stage(Purpose::Delete), post_deploy.stage(Purpose::PostDeploy)]);
        plan.tidy()
    }

    /// The groups in the manifest's order, with neighbours that are not `serial` side by side.
    fn turns(
        &self,
        mut due: HashMap<&str, Vec<Due>>,
        mut surplus: HashMap<&str, Vec<Task>>,
        all_serial: bool,
    ) -> Vec<Vec<Lane>> {
        let members = self.instances.chunk_by(|a, b| a.group.name == b.group.name);
        let members: HashMap<&str, &[Placed]> =
            members.map(|members| (members[0].group.name.as_str(), members)).collect();
        let groups = self.inputs.deployment.groups.chunk_by(|a, b| !(all_serial || a.update.serial || b.update.serial));
        let mut lane = |group: &vmuster_manifest::Group| {
            let (name, policy) = (group.name.as_str(), Policy::new(&group.update, self.inputs.request));
            let mut batches =
                policy.updates(due.remove(name).unwrap_or_default(), members.get(name).unwrap_or(&&[][..]));
            batches.extend(surplus.remove(name).map(|tasks| policy.batch(Purpose::Delete, tasks.len(), tasks)));
            Lane { group: name.into(), batches }
        };
        groups.map(|groups| groups.iter().map(&mut lane).collect()).collect()
    }

    /// Puts the deletion of each awaited leaver at the start of the first task that needs one of its addresses.
    fn make_way(&self, turns: &mut [Vec<Lane>], mut awaited: HashMap<Uuid, Vec<Step>>, one_at_a_time: bool) {
        let takers = self.instances.iter().filter(|placed| !placed.awaits.is_empty());
        let awaits: HashMap<_, _> = takers.map(|placed| (placed.record.id, &placed.awaits)).collect();
        for batch in turns.iter_mut().flatten().flat_map(|lane| &mut lane.batches) {
            for task in &mut batch.tasks {
                let Some(leavers) = awaits.get(&task.instance) else { continue };
                task.steps.splice(..0, leavers.iter().filter_map(|leaver| awaited.remove(leaver)).flatten());
                if one_at_a_time {
                    batch.max_in_flight = 1;
                }
            }
        }
    }

    fn notes(&self) -> Vec<String> {
        let request = self.inputs.request;
        let ignored = self.instances.iter().filter(|placed| placed.record.ignore && request.is_about(placed.record.id));
        let mut notes: Vec<_> =
            ignored.map(|placed| format!("{} is ignored, and is left as it is.", placed.record)).collect();
        let instead = match request.verb {
            Verb::Stop { hard: false } => Some("`stop --hard` deletes them, and keeps their disks"),
            Verb::Restart => Some("`recreate` replaces them"),
            Verb::Stop { hard: true } | Verb::Deploy { .. } | Verb::Start | Verb::Recreate => None,
        };
        notes.extend(instead.filter(|_| self.inputs.context.vms_only).map(|instead| {
            format!("This deployment was made with --vms-only, so it has no jobs and its VMs keep running: {instead}.")
        }));
        notes
    }
}

/// Deletes all of `existing`, and orphans their disks. It needs no manifest.
pub fn plan_deletion(existing: &[Instance]) -> Result<Plan, Problems> {
    existing.iter().filter_map(refuse_deletion).collect::<Problems>().or(())?;
    let (mut plan, mut sweep) = (Plan::default(), Sweep::default());
    for record in existing {
        let leaver = Leaver::new(record, None, "the deployment is deleted");
        plan.save(&leaver);
        sweep.add(record, plan.delete(&leaver));
    }
    plan.stages.push(sweep.stage(Purpose::Delete));
    Ok(plan.tidy())
}

impl Plan {
    fn save(&mut self, leaver: &Leaver) {
        if leaver.record != *leaver.before {
            self.records.push(leaver.record.clone());
        }
    }

    /// Announces a deletion, and returns its steps.
    fn delete(&mut self, leaver: &Leaver) -> Vec<Step> {
        let mut work = Work::new(&leaver.record);
        work.delete();
        self.changes.push(Change::of(leaver.before, ChangeKind::Delete, vec![leaver.reason.into()]));
        self.parted_disks.append(&mut work.parted);
        work.take_steps()
    }

    fn tidy(mut self) -> Self {
        self.changes.sort_by(|a, b| (&a.group, a.index).cmp(&(&b.group, b.index)));
        self.stages.retain_mut(|stage| match stage {
            Stage::CreateVms(steps) => !steps.is_empty(),
            Stage::Lanes(lanes) => {
                for lane in lanes.iter_mut() {
                    lane.batches.retain(|batch| !batch.tasks.is_empty());
                }
                lanes.retain(|lane| !lane.batches.is_empty());
                !lanes.is_empty()
            }
        });
        self
    }
}
