//! Addons: jobs for every group that a rule selects.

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
        fields.require("name");
        let [include, exclude] =
            ["include", "exclude"].map(|key| fields.get(key).and_then(Rule::read).unwrap_or_default());
        Some(Self { jobs: jobs.list(fields.get("jobs"), &properties(fields, "properties")), include, exclude })
    }

    pub(super) fn applies(&self, deployment: &str, group: &Group, jobs: &[Job]) -> bool {
        let [included, excluded] = [&self.include, &self.exclude].map(|rule| rule.matches(deployment, group, jobs));
        included != Some(false) && excluded != Some(true)
    }
}

#[derive(Default)]
struct Rule {
    deployments: Vec<String>,
    groups: Vec<String>,
    networks: Vec<String>,
    zones: Vec<String>,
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
        // A stemcell's full name, such as bosh-aws-xen-ubuntu-noble-go_agent, holds its system's.
        let runs = |os: &String| {
            let is_in = |name: &String| format!("-{name}-").contains(&format!("-{os}-"));
            group.stemcell.os.as_ref() == Some(os) || group.stemcell.name.as_ref().is_some_and(is_in)
        };
        let has_job = |(name, release): &(String, String)| {
            jobs.iter().any(|job| job.name == *name && job.release.as_ref().is_none_or(|own| own == release))
        };
        let conditions = [
            any(&self.deployments, |name| name == deployment),
            any(&self.groups, |name| *name == group.name),
            any(&self.networks, |name| group.networks.iter().any(|network| network.name == *name)),
            any(&self.zones, |zone| group.zones.contains(zone)),
            any(&self.systems, runs),
            any(&self.jobs, has_job),
            self.lifecycle.map(|lifecycle| lifecycle == group.lifecycle),
        ];
        conditions.into_iter().flatten().reduce(|all, holds| all && holds)
    }
}

fn any<T>(choices: &[T], matches: impl Fn(&T) -> bool) -> Option<bool> {
    (!choices.is_empty()).then(|| choices.iter().any(matches))
}
