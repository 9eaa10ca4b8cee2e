//! Addons: jobs for every group that a rule selects.

use std::collections::HashSet;

use vmuster_document::{Field, Fields};

use super::groups::lifecycle;
use super::jobs::Jobs;
use super::values::{properties, texts};
use crate::{Group, Job, Lifecycle};

pub(super) struct Addon {
    pub(super) jobs: Vec<Job>,
    include: Rule,
    exclude: Rule,
}

impl Addon {
    pub(super) fn read(item: Field, jobs: &Jobs) -> Option<Self> {
        let fields = item.fields("an addon", &["name", "jobs", "properties", "include", "exclude"])?;
        fields.require("name").and_then(|name| name.text());
        let [include, exclude] =
            ["include", "exclude"].map(|key| fields.get(key).and_then(Rule::read).unwrap_or_default());
        Some(Self { jobs: jobs.list(fields.get("jobs"), &[properties(fields, "properties")]), include, exclude })
    }

    pub(super) fn applies(&self, deployment: &str, group: &Group, jobs: &[Job]) -> bool {
        let [included, excluded] = [&self.include, &self.exclude].map(|rule| rule.matches(deployment, group, jobs));
        included != Some(false) && excluded != Some(true)
    }
}

#[derive(Default)]
struct Rule {
    deployments: HashSet<String>,
    groups: HashSet<String>,
    networks: HashSet<String>,
    zones: HashSet<String>,
    systems: Vec<String>,
    /// Each job's name and release.
    jobs: Vec<(String, String)>,
    lifecycle: Option<Lifecycle>,
}

impl Rule {
    fn read(field: Field) -> Option<Self> {
        let keys = ["deployments", "instance_groups", "networks", "azs", "stemcell", "jobs", "lifecycle", "teams"];
        let fields = field.fields("an addon's rule", &keys)?;
        fields.refuse("teams", "deployments belong to no team: use `deployments`");
        let text = |fields: Fields, key| fields.require(key)?.text();
        let system = |item: Field| text(item.fields("a rule's stemcell", &["os"])?, "os");
        let job = |item: Field| {
            let fields = item.fields("a rule's job", &["name", "release"])?;
            text(fields, "name").zip(text(fields, "release"))
        };
        Some(Self {
            deployments: texts(fields, "deployments"),
            groups: texts(fields, "instance_groups"),
            networks: texts(fields, "networks"),
            zones: texts(fields, "azs"),
            systems: fields.list("stemcell").into_iter().filter_map(system).collect(),
            jobs: fields.list("jobs").into_iter().filter_map(job).collect(),
            lifecycle: fields.get("lifecycle").and_then(lifecycle),
        })
    }

    /// Whether every condition holds, or none if there are no conditions.
    fn matches(&self, deployment: &str, group: &Group, jobs: &[Job]) -> Option<bool> {
        let has_job = |(name, release): &(String, String)| {
            jobs.iter().any(|job| job.name == *name && job.release.as_ref().is_none_or(|own| own == release))
        };
        let conditions = [
            names_any(&self.deployments, [deployment]),
            names_any(&self.groups, [&*group.name]),
            names_any(&self.networks, group.networks.iter().map(|network| &*network.name)),
            names_any(&self.zones, group.zones.iter().map(String::as_str)),
            any(&self.systems, |os| group.stemcell.runs(os)),
            any(&self.jobs, has_job),
            self.lifecycle.map(|lifecycle| lifecycle == group.lifecycle),
        ];
        conditions.into_iter().flatten().reduce(|all, holds| all && holds)
    }
}

fn any<T>(choices: &[T], matches: impl Fn(&T) -> bool) -> Option<bool> {
    (!choices.is_empty()).then(|| choices.iter().any(matches))
}

fn names_any<'a>(choices: &HashSet<String>, names: impl IntoIterator<Item = &'a str>) -> Option<bool> {
    (!choices.is_empty()).then(|| names.into_iter().any(|name| choices.contains(name)))
}
