//! A manifest to edit, the records, and a cloud to carry plans out on.

use serde_json::{Value, json};
use uuid::Uuid;
use vmuster_document::{Node, Problems};
use vmuster_manifest::{Deployment, Options};
use vmuster_planner::*;

use crate::cloud;

pub(crate) struct World {
    pub(crate) manifest: Value,
    pub(crate) cloud_config: Value,
    pub(crate) context: Context,
    /// Every instance's rendered files change with it.
    pub(crate) jobs_version: u32,
    pub(crate) records: Vec<Instance>,
    pub(crate) orphans: Vec<Disk>,
    pub(crate) cloud: cloud::Cloud,
}

/// A group on the network `net`, whose subnet in zone zN is 10.0.N.0/24.
pub(crate) fn group(name: &str, instances: u32, zones: &[&str]) -> Value {
    json!({
        "name": name, "instances": instances, "azs": zones, "vm_type": "small", "stemcell": "linux",
        "networks": [{"name": "net"}], "jobs": [],
    })
}

pub(crate) fn subnet(number: u32, zones: &[&str]) -> Value {
    json!({
        "range": format!("10.0.{number}.0/24"), "gateway": format!("10.0.{number}.1"),
        "static": [format!("10.0.{number}.200 - 10.0.{number}.250")], "azs": zones,
    })
}

pub(crate) fn about(verb: Verb, targets: &[Uuid]) -> Request {
    Request { verb, targets: Some(targets.iter().copied().collect()), ..Request::default() }
}

impl World {
    pub(crate) fn new(groups: impl IntoIterator<Item = Value>) -> Self {
        let zone = |name| json!({"name": name, "cloud_properties": {"zone": name}});
        Self {
            manifest: json!({
                "name": "shop",
                "stemcells": [{"alias": "linux", "os": "linux", "version": "1"}],
                "update": {"canaries": 1, "max_in_flight": 1, "canary_watch_time": 2000, "update_watch_time": 1000},
                "instance_groups": Vec::from_iter(groups),
            }),
            cloud_config: json!({
                "azs": [zone("z1"), zone("z2"), zone("z3")],
                "vm_types": [{"name": "small", "cloud_properties": {"ram": 1}}, {"name": "large", "cloud_properties": {"ram": 2}}],
                "disk_types": [
                    {"name": "plain", "disk_size": 100},
                    {"name": "roomy", "disk_size": 200},
                    {"name": "fast", "disk_size": 100, "cloud_properties": {"type": "ssd"}},
                ],
                "networks": [
                    {"name": "net", "subnets": [subnet(1, &["z1"]), subnet(2, &["z2"]), subnet(3, &["z3"])]},
                    {"name": "wide", "subnets": [subnet(9, &["z1", "z2", "z3"])]},
                    {"name": "six", "subnets": [{"range": "fd00::/64", "gateway": "fd00::1", "azs": ["z1", "z2", "z3"]}]},
                    {"name": "dhcp", "type": "dynamic", "subnets": [{"azs": ["z1", "z2", "z3"]}]},
                    {"name": "floating", "type": "vip"},
                    {"name": "pool", "type": "vip", "subnets": [{"static": ["198.51.100.1 - 198.51.100.99"], "azs": ["z1", "z2", "z3"]}]},
                ],
                "compilation": {"workers": 1, "network": "net", "az": "z1", "vm_type": "small"},
            }),
            context: Context::default(),
            jobs_version: 0,
            records: Vec::new(),
            orphans: Vec::new(),
            cloud: cloud::Cloud::default(),
        }
    }

    /// Deploys one group, `web`, with these keys besides.
    pub(crate) fn with_web(instances: u32, zones: &[&str], keys: Value) -> Self {
        let mut world = Self::new([group("web", instances, zones)]);
        world.edit(keys).deploy();
        world
    }

    /// Sets keys of the first group. A null removes one.
    pub(crate) fn edit(&mut self, keys: Value) -> &mut Self {
        self.edit_group(0, keys)
    }

    pub(crate) fn edit_group(&mut self, position: usize, keys: Value) -> &mut Self {
        let Value::Object(keys) = keys else { panic!("{keys} is not a map") };
        let group = self.manifest["instance_groups"][position].as_object_mut().unwrap();
        group.extend(keys);
        group.retain(|_, value| !value.is_null());
        self
    }

    pub(crate) fn load(&self) -> Result<Deployment, Problems> {
        let parse = |name, value: &Value| Node::parse(name, &format!("{value:#}")).unwrap();
        let cloud_config = parse("cloud.yml", &self.cloud_config);
        vmuster_manifest::load(&parse("manifest.yml", &self.manifest), &[cloud_config], &Options::default())
    }

    pub(crate) fn try_plan(&mut self, request: &Request) -> Result<Plan, Problems> {
        self.plan_for(&self.load()?, request)
    }

    pub(crate) fn plan_for(&mut self, deployment: &Deployment, request: &Request) -> Result<Plan, Problems> {
        self.context.seed = Uuid::from_u128(self.context.seed.as_u128() + 1);
        let placement = place(deployment, &self.records, request, &self.context)?;
        Ok(placement.plan(&self.digests(placement.instances.iter().map(|placed| &placed.record))))
    }

    pub(crate) fn plan(&mut self) -> Plan {
        self.try_plan(&Request::default()).unwrap_or_else(|problems| panic!("{problems}"))
    }

    /// The only problem with a deploy, which has a hint.
    pub(crate) fn refusal(&mut self) -> String {
        let problems = self.try_plan(&Request::default()).expect_err("a refusal");
        assert!(problems.len() == 1 && problems.iter().all(|problem| problem.hint.is_some()), "{problems}");
        problems.to_string()
    }

    pub(crate) fn deploy(&mut self) -> Plan {
        self.ask(&Request::default())
    }

    /// Plans, carries the plan out, and checks that nothing is left to do.
    pub(crate) fn ask(&mut self, request: &Request) -> Plan {
        let plan = self.try_plan(request).unwrap_or_else(|problems| panic!("{problems}"));
        self.run(&plan, usize::MAX);
        assert!(self.plan().is_empty(), "{:#?}", self.plan());
        plan
    }

    /// Takes the first `steps` of a plan.
    pub(crate) fn run(&mut self, plan: &Plan, steps: usize) {
        self.save(plan);
        for step in plan.steps().take(steps) {
            self.take(step, Reach::Recorded);
        }
    }

    pub(crate) fn save(&mut self, plan: &Plan) {
        self.records.retain(|record| plan.records.iter().all(|saved| saved.id != record.id));
        self.records.extend(plan.records.iter().cloned());
        self.records.sort_by(|a, b| (&a.group, a.index).cmp(&(&b.group, b.index)));
    }

    pub(crate) fn take(&mut self, Step { instance, action }: &Step, reach: Reach) {
        let position = self.records.iter().position(|record| record.id == *instance).expect("the record exists");
        let digests = self.digests([&self.records[position]]);
        let record = &mut self.records[position];
        record.begin(action);
        if reach == Reach::Begun {
            return;
        }
        let outcome = self.cloud.act(record, action, &digests);
        if reach == Reach::Recorded {
            self.orphans.extend(record.finish(action, outcome));
            if *action == Action::Forget {
                self.records.remove(position);
            }
        }
    }

    fn digests<'a>(&self, records: impl IntoIterator<Item = &'a Instance>) -> Digests {
        records.into_iter().map(|record| (record.id, self.jobs_version.to_string())).collect()
    }

    /// `index:zone` of each instance, with a star on the bootstrap one.
    pub(crate) fn layout(&self) -> String {
        let show = |it: &Instance| {
            format!("{}:{}{}", it.index, it.zone.as_deref().unwrap_or("-"), if it.bootstrap { "*" } else { "" })
        };
        self.records.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn ips(&self) -> Vec<String> {
        self.records.iter().flat_map(Instance::ips).map(|ip| ip.to_string()).collect()
    }
}

/// How far a step gets before its run is killed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Begun,
    Done,
    Recorded,
}

/// The name of an action's variant.
pub(crate) fn name(action: &Action) -> String {
    format!("{action:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

/// Each step as `Action`, after the instance's index wherever that changes.
pub(crate) fn script(plan: &Plan) -> String {
    let (mut words, mut last) = (Vec::new(), None);
    for step in plan.steps() {
        if last.replace(step.instance) != Some(step.instance) {
            words.push(format!("{}:", plan.changes.iter().find(|change| change.id == step.instance).unwrap().index));
        }
        words.push(name(&step.action));
    }
    words.join(" ")
}

/// A line for each stage, with `Purpose/max_in_flight[zones of its tasks]` for each batch.
pub(crate) fn outline(plan: &Plan) -> Vec<String> {
    let zone =
        |task: &Task| plan.changes.iter().find(|change| change.id == task.instance).unwrap().zone.clone().unwrap();
    let batch = |batch: &Batch| {
        format!(
            " {:?}/{}[{}]",
            batch.purpose,
            batch.max_in_flight,
            batch.tasks.iter().map(zone).collect::<Vec<_>>().join(" ")
        )
    };
    let lane = |lane: &Lane| lane.group.clone() + &lane.batches.iter().map(batch).collect::<String>();
    let stage = |stage: &Stage| match stage {
        Stage::CreateVms(steps) => Some(format!("create {}", steps.len())),
        Stage::Lanes(lanes) if lanes[0].batches[0].purpose == Purpose::PostDeploy => None,
        Stage::Lanes(lanes) => Some(lanes.iter().map(lane).collect::<Vec<_>>().join(" | ")),
    };
    plan.stages.iter().filter_map(stage).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
