//! Finds each job's spec in the releases that were given.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;
use vmuster_document::{Problem, Problems, suggestion};
use vmuster_manifest::{Deployment, Job};

use super::BoundJob;
use crate::Releases;
use crate::release::{JobSpec, Release};

/// The versions in a manifest that any tarball meets.
const ANY_VERSION: [&str; 3] = ["latest", "create", ""];

pub(super) struct Catalog<'a> {
    deployment: &'a Deployment,
    releases: &'a [Release],
    /// By release and job. `None` for one whose problems are reported.
    specs: BTreeMap<(&'a str, &'a str), Option<Arc<JobSpec>>>,
    missing_releases: BTreeSet<&'a str>,
    pub(super) problems: Problems,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(deployment: &'a Deployment, Releases(releases): &'a Releases) -> Self {
        let mismatches = deployment.releases.iter().filter_map(|wanted| {
            let release = releases.iter().find(|release| release.name == wanted.name)?;
            let version = release.version.as_ref().filter(|version| **version != wanted.version)?;
            let message = format!("{} is version {version}, not {}", release.path.display(), wanted.version);
            let problem = Problem::new(&wanted.origin, message).hint("give that version, or write `version: latest`");
            (!ANY_VERSION.contains(&wanted.version.as_str())).then_some(problem)
        });
        let impostors = deployment.releases.iter().filter_map(|wanted| {
            let (checksum, origin) = wanted.checksum.as_ref()?;
            releases.iter().find(|release| release.name == wanted.name)?.verify(checksum, origin).err()
        });
        let problems = mismatches.chain(impostors).collect();
        Self { deployment, releases, specs: BTreeMap::new(), missing_releases: BTreeSet::new(), problems }
    }

    /// The job without properties or links. If there is none, a problem says why.
    pub(super) fn find(&mut self, job: &'a Job) -> Option<BoundJob> {
        let release = self.release_of(job)?;
        let read = || release.job(&job.name).map(Arc::new).map_err(|problems| self.problems.extend(problems)).ok();
        let spec = self.specs.entry((&release.name, &job.name)).or_insert_with(read).clone()?;
        let written = self.listed(&release.name).map(|listed| listed.version.clone());
        let version = release.version.clone().or(written).unwrap_or_else(|| "latest".to_owned());
        Some(BoundJob { spec, release: release.name.clone(), version, properties: Value::Null, links: BTreeMap::new() })
    }

    fn listed(&self, name: &str) -> Option<&'a vmuster_manifest::Release> {
        self.deployment.releases.iter().find(|listed| listed.name == name)
    }

    fn release_of(&mut self, job: &'a Job) -> Option<&'a Release> {
        let is_candidate = |release: &&Release| job.release.as_ref().is_none_or(|name| *name == release.name);
        let candidates: Vec<&Release> = self.releases.iter().filter(is_candidate).collect();
        let holders: Vec<&Release> = candidates.iter().copied().filter(|release| release.has_job(&job.name)).collect();
        let give = "give its folder or tarball with `--release PATH`, or make only the VMs with `--vms-only`";
        let problem = |message: String| Problem::new(&job.origin, message);
        let problem = match (&holders[..], &job.release) {
            ([release], _) => return Some(release),
            ([first, second, ..], _) => {
                problem(format!("both `{}` and `{}` have a job `{}`", first.name, second.name, job.name))
                    .hint("list the `releases`, and name the job's `release`")
            }
            ([], Some(name)) if candidates.is_empty() => {
                self.missing_releases.insert(name).then_some(())?;
                let origin = self.listed(name).map_or(&job.origin, |listed| &listed.origin);
                let given: Vec<&str> = self.releases.iter().map(|release| release.name.as_str()).collect();
                let given = if given.is_empty() { String::new() } else { format!(", only `{}`", given.join("`, `")) };
                Problem::new(origin, format!("the release `{name}` was not given{given}")).hint(give)
            }
            ([], None) if candidates.is_empty() => {
                problem(format!("the job `{}` needs a release", job.name)).hint(give)
            }
            ([], name) => {
                let lack =
                    name.as_ref().map_or("no release has a".into(), |name| format!("the release `{name}` has no"));
                problem(format!("{lack} job `{}`", job.name))
                    .hint(suggestion(&job.name, candidates.iter().flat_map(|release| release.job_names())))
            }
        };
        self.problems.push(problem);
        None
    }
}
