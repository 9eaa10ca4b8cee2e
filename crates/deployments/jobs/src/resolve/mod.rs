//! Joins a manifest's jobs to their releases, and settles all that needs no placement.

mod catalog;
mod links;
mod properties;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use vmuster_document::{Problem, Problems};
use vmuster_manifest::{Deployment, Lifecycle};

use crate::release::JobSpec;
use crate::{Limits, Releases};
use catalog::Catalog;
pub(crate) use links::{Link, Members};

/// The jobs of a deployment, with their properties and links.
pub struct Jobs {
    pub(crate) deployment: Deployment,
    /// For each of the deployment's groups, one for each of its jobs.
    pub(crate) groups: Vec<Vec<BoundJob>>,
    /// Each once, however many jobs consume it.
    pub(crate) links: Vec<Link>,
    pub limits: Limits,
}

pub(crate) struct BoundJob {
    pub(crate) spec: Arc<JobSpec>,
    pub(crate) release: String,
    pub(crate) version: String,
    /// All that the spec declares, as nested maps.
    pub(crate) properties: Value,
    /// Positions in [`Jobs::links`], by the name that the spec consumes.
    pub(crate) links: BTreeMap<String, usize>,
}

impl Jobs {
    /// Reports every missing release or job, and once there are none, every mistake in properties and links.
    pub fn resolve(deployment: &Deployment, releases: &Releases) -> Result<Self, Problems> {
        let pointed_at = catalog::follow_urls(deployment, &releases.0)?;
        let mut catalog = Catalog::new(deployment, releases.0.iter().chain(&pointed_at).collect());
        let groups =
            deployment.groups.iter().map(|group| group.jobs.iter().filter_map(|job| catalog.find(job)).collect());
        let mut groups: Vec<Vec<BoundJob>> = groups.collect();
        catalog.problems.or(())?;

        let mut problems = Problems::default();
        properties::bind(deployment, &mut groups, &mut problems);
        let links = links::bind(deployment, &mut groups, &mut problems);
        problems.or(Self { deployment: deployment.clone(), groups, links, limits: Limits::default() })
    }

    /// Refuses each job that would be installed and needs BOSH's agent. Such a job can still be rendered.
    pub fn check_deployable(&self) -> Result<(), Problems> {
        let mut refused = BTreeMap::new();
        let running = self.deployment.groups.iter().zip(&self.groups);
        for (group, jobs) in running.filter(|(group, _)| group.lifecycle == Lifecycle::Service && group.instances > 0) {
            for (job, BoundJob { spec, release, .. }) in group.jobs.iter().zip(jobs) {
                let packages = (!spec.packages.is_empty()).then(|| format!("packages ({})", spec.packages.join(", ")));
                let needs: Vec<String> = packages.into_iter().chain(spec.needs_monit.then(|| "monit".into())).collect();
                if !needs.is_empty() {
                    let needs = needs.join(" and ");
                    let message = format!("the job `{}` needs {needs}, which only BOSH's agent provides", spec.name);
                    let hint = "`--vms-only` deploys the VMs without jobs, and `vmuster render` writes the jobs' files";
                    refused.entry((release, &spec.name)).or_insert(Problem::new(&job.origin, message).hint(hint));
                }
            }
        }
        refused.into_values().collect::<Problems>().or(())
    }
}
