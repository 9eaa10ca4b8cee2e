//! What holds over random edits, requests and killed runs. A failure prints its seed and the last runs.

mod edits;
mod schedule;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};
use uuid::Uuid;
use vmuster_manifest::Deployment;
use vmuster_planner::*;

use crate::world::{Reach, World, group, name, script};
use edits::ZONES;
use schedule::Schedule;

/// The refusals that a valid manifest may meet.
const REFUSALS: [&str; 5] = ["--vms-only", "is ignored", "is in use by", "no free static address", "cannot be paired"];

struct Trial {
    seed: u64,
    rng: Rng,
    world: World,
    max_in_flight: usize,
    /// Instances that have served and have not been asked to stop.
    in_duty: HashSet<Uuid>,
    /// The data that each instance's disk of each name must hold.
    data: HashMap<(Uuid, Option<String>), Uuid>,
    /// Each instance's zone, for life.
    zones: HashMap<Uuid, Option<String>>,
    actions: BTreeSet<String>,
    /// Each run's manifest, request and plan, and how many of its steps were taken.
    history: Vec<(Value, Request, Plan, usize)>,
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}, max_in_flight {}, ending in {}", self.seed, self.max_in_flight, self.world.layout());
            for (groups, request, plan, taken) in &self.history[self.history.len().saturating_sub(3)..] {
                let changes = plan.changes.iter().map(|it| format!("{}/{} {}", it.group, it.index, it.kind));
                let changes = changes.collect::<Vec<_>>().join(", ");
                eprintln!("{groups}\n  {:?}: {changes}\n  {taken} steps of {}", request.verb, script(plan));
            }
        }
    }
}

#[test]
fn random_edits_and_killed_runs_keep_every_promise() {
    let seeds = crate::seeds(0..100);
    let (mut actions, mut failed) = (BTreeSet::new(), Vec::new());
    for seed in seeds.clone() {
        let outcome = std::panic::catch_unwind(|| {
            let mut trial = Trial::new(seed);
            (0..25).for_each(|_| trial.round());
            std::mem::take(&mut trial.actions)
        });
        outcome.map_or_else(|_| failed.push(seed), |seen| actions.extend(seen));
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(actions.len() == 16 || seeds.start != 0, "some action never came up: {actions:?}");
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut world = World::new([group("a", 3, &ZONES), group("b", 2, &["z1"])]);
        let max_in_flight = rng.usize(1..3);
        world.manifest["update"]["max_in_flight"] = json!(max_in_flight);
        world.manifest["update"]["canaries"] = json!(rng.u8(0..4));
        world.manifest["update"]["serial"] = json!(rng.bool());
        world.context.cloud.grows_disks = rng.bool();
        (world.context.vms_only, world.cloud.vms_only) = (seed.is_multiple_of(4), seed.is_multiple_of(4));
        world.context.held_elsewhere.insert([10, 0, 1, 3].into(), "other".into());
        let (in_duty, data, zones, actions, history) = Default::default();
        Self { seed, rng, world, max_in_flight, in_duty, data, zones, actions, history }
    }

    fn round(&mut self) {
        let manifest = self.world.manifest.clone();
        for _ in 0..self.rng.u8(0..4) {
            edits::edit(&mut self.world, &mut self.rng);
        }
        let deployment = self.world.load().unwrap_or_else(|problems| panic!("{problems}"));
        let request = edits::request(&self.world, &mut self.rng);
        let plan = match self.world.plan_for(&deployment, &request) {
            Ok(plan) => plan,
            Err(problems) => {
                let expected = |message: &str| REFUSALS.iter().any(|refusal| message.contains(refusal));
                assert!(problems.iter().all(|problem| expected(&problem.message)), "{problems}");
                self.world.manifest = manifest;
                return;
            }
        };
        let steps = plan.steps().count();
        let budget = if self.rng.bool() { self.rng.usize(..=steps) } else { steps };
        self.history.push((self.world.manifest["instance_groups"].clone(), request, plan.clone(), budget));
        self.run(&deployment, &plan, budget);
        self.check_records();
        let next = self.world.plan_for(&deployment, &Request::default()).unwrap_or_else(|it| panic!("{it}"));
        if budget == steps {
            assert!(next.is_empty(), "{next:#?}");
            self.check_result(&deployment);
        } else {
            let is_known = |record: &Instance| {
                self.world.records.iter().any(|it| (it.id, it.leaving) == (record.id, record.leaving))
            };
            assert!(next.records.iter().all(is_known), "a resumed run chooses other instances: {:#?}", next.changes);
        }
    }

    /// Takes `budget` steps in any order that the plan allows, and cuts off those that are then under way.
    fn run(&mut self, deployment: &Deployment, plan: &Plan, mut budget: usize) {
        let ignored: Vec<_> =
            self.world.records.iter().filter(|record| record.ignore).map(|record| record.id).collect();
        assert!(plan.steps().all(|step| !ignored.contains(&step.instance)));
        self.world.save(plan);
        let floors = self.floors(deployment);
        let orphans = self.world.orphans.len();
        for stage in &plan.stages {
            let mut schedule = Schedule::of(stage);
            let is_last = budget < schedule.len();
            while let Some(step) = schedule.next(&mut self.rng, budget == 0) {
                let reach = if budget > 0 { Reach::Recorded } else { [Reach::Begun, Reach::Done][self.rng.usize(..2)] };
                self.world.take(step, reach);
                self.actions.insert(name(&step.action));
                budget = budget.saturating_sub(1);
                self.check_service(&floors);
            }
            if is_last {
                break;
            }
        }
        for orphan in self.world.orphans[orphans..].iter().filter(|orphan| orphan.cid.is_some()) {
            let parted = plan.parted_disks.iter().find(|it| it.disk.token == orphan.token).expect("it was announced");
            if parted.why == Parting::NoLongerListed {
                self.data.retain(|(id, name), _| !(parted.instance.ends_with(&id.to_string()) && *name == orphan.name));
            }
        }
        let batches =
            plan.stages.iter().flat_map(|stage| if let Stage::Lanes(lanes) = stage { &lanes[..] } else { &[] });
        let canaries = batches.flat_map(|lane| &lane.batches).filter(|batch| batch.purpose == Purpose::Canary);
        for task in canaries.flat_map(|batch| &batch.tasks) {
            assert!(
                self.world.cloud.vms_only || task.steps.iter().any(|step| step.action == Action::StartJobs),
                "a canary does not run: {task:#?}"
            );
        }
    }

    /// For each group, how many must serve throughout: all that serve now and are wanted, less `max_in_flight`.
    fn floors(&mut self, deployment: &Deployment) -> Vec<(String, usize)> {
        let World { records, cloud, .. } = &self.world;
        let wanted = |it: &Instance| !it.leaving && it.state == State::Started && !it.ignore;
        self.in_duty.retain(|id| records.iter().any(|it| it.id == *id && wanted(it)));
        let floor = |name: &String| {
            let members = records.iter().filter(|it| it.group == *name && !it.ignore);
            let (serving, wanted) =
                (members.clone().filter(|it| cloud.serves(it)).count(), members.filter(|it| wanted(it)).count());
            (name.clone(), serving.min(wanted).saturating_sub(self.max_in_flight))
        };
        deployment.groups.iter().map(|group| floor(&group.name)).collect()
    }

    fn check_service(&mut self, floors: &[(String, usize)]) {
        let World { records, cloud, .. } = &self.world;
        let serving = records.iter().filter(|it| cloud.serves(it) && !it.leaving && it.state == State::Started);
        self.in_duty.extend(serving.filter(|it| !it.updating).map(|it| it.id));
        for (group, floor) in floors {
            let members = records.iter().filter(|it| it.group == *group);
            assert!(members.clone().filter(|it| cloud.serves(it)).count() >= *floor, "too few of {group} serve");
            let down = members.filter(|it| self.in_duty.contains(&it.id) && !cloud.serves(it)).count();
            assert!(down <= self.max_in_flight, "{down} of {group} are down, counting those of killed runs");
        }
    }

    /// What holds wherever a run ends.
    fn check_records(&mut self) {
        let World { records, cloud, orphans, context, .. } = &self.world;
        assert_distinct(
            records.iter().flat_map(|it| &it.addresses).map(|it| it.ip).chain(context.held_elsewhere.keys().copied()),
        );
        assert_distinct(records.iter().map(|it| (&it.group, it.index)));
        assert_distinct(records.iter().map(|it| (&it.group, &it.zone, it.az_index)));
        let mut bootstraps = BTreeMap::new();
        for record in records {
            if !record.leaving || record.bootstrap {
                *bootstraps.entry(&record.group).or_insert(0) += u32::from(record.bootstrap);
            }
            assert_eq!(self.zones.entry(record.id).or_insert_with(|| record.zone.clone()), &record.zone);
            for disk in record.disks.iter().filter(|disk| disk.role == DiskRole::Active) {
                let (key, found) =
                    ((record.id, disk.name.clone()), cloud.disks.get(&disk.token).and_then(|it| it.data));
                assert!(self.data.get(&key).is_none_or(|&data| found == Some(data)), "{record} lost its data");
                self.data.extend(found.map(|data| (key, data)));
            }
        }
        assert!(bootstraps.values().all(|&count| count == 1), "{bootstraps:?}");
        assert!(cloud.vms.keys().all(|&vm| records.iter().any(|it| it.vm_by_agent(vm).is_some())), "a VM leaked");
        let known: HashSet<_> = records.iter().flat_map(|it| &it.disks).chain(orphans).map(|disk| disk.token).collect();
        assert!(cloud.disks.keys().all(|token| known.contains(token)), "a disk leaked");
    }

    /// What holds once a run has finished.
    fn check_result(&self, deployment: &Deployment) {
        let World { records, cloud, .. } = &self.world;
        assert_eq!(records.len(), deployment.groups.iter().map(|group| group.instances as usize).sum::<usize>());
        for group in &deployment.groups {
            let members: Vec<_> = records.iter().filter(|it| it.group == group.name).collect();
            assert_eq!(members.len(), group.instances as usize);
            for record in members.iter().filter(|it| !it.ignore) {
                assert!(cloud.vms_only || cloud.serves(record) == (record.state == State::Started));
                assert_eq!(record.vms().count(), usize::from(record.state != State::Detached));
                assert!(group.zones.contains(record.zone.as_ref().unwrap()));
                let fits = |listed: &vmuster_manifest::Disk| {
                    record
                        .disks
                        .iter()
                        .any(|it| it.name == listed.name && cloud.disks[&it.token].size_mib >= listed.size_mib)
                };
                assert!(
                    record.vm.is_none() || (record.disks.len() == group.disks.len() && group.disks.iter().all(fits))
                );
            }
            let is_free = group.disks.is_empty() && group.networks[0].static_ips.is_empty();
            let counts =
                group.zones.iter().map(|zone| members.iter().filter(|it| it.zone.as_ref() == Some(zone)).count());
            let spread = counts.clone().max().unwrap() - counts.min().unwrap();
            assert!(!is_free || members.iter().any(|it| it.ignore) || spread <= 1, "{} is uneven", group.name);
        }
    }
}

fn assert_distinct<T: Ord + std::fmt::Debug>(items: impl Iterator<Item = T>) {
    let mut items: Vec<_> = items.collect();
    items.sort();
    assert!(items.windows(2).all(|pair| pair[0] != pair[1]), "one comes twice: {items:?}");
}
