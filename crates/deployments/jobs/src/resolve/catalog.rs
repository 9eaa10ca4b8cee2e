//! Finds each job's spec in the releases that were given, or that the manifest points at.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;
use vmuster_document::{Problem, Problems, suggestion};
use vmuster_manifest::{self as manifest, Deployment, Job, ReleaseUrl};

use super::BoundJob;
use crate::release::{JobSpec, Release};

/// The versions in a manifest that any tarball meets.
const ANY_VERSION: [&str; 2] = ["latest", "create"];
/// For the templates of all the jobs that a deployment uses.
const MAX_TEMPLATE_BYTES: usize = 256 << 20;

/// Opens each release that a job uses, that is not among the `given`, and whose `url` is on this machine.
pub(super) fn follow_urls(deployment: &Deployment, given: &[Release]) -> Result<Vec<Release>, Problems> {
    let jobs = deployment.groups.iter().flat_map(|group| &group.jobs);
    let used: BTreeSet<&String> = jobs.filter_map(|job| job.release.as_ref()).collect();
    let (mut opened, mut problems) = (Vec::new(), Problems::default());
    for manifest::Release { name, url, .. } in &deployment.releases {
        let Some(ReleaseUrl { path: Some(path), origin }) = url else { continue };
        if !used.contains(name) || given.iter().any(|release| release.name == *name) {
            continue;
        }
        let fault = if path.exists() {
            let Some(release) = problems.keep(Release::open(path)) else { continue };
            if release.name == *name {
                opened.push(release);
                continue;
            }
            format!("is the release `{}`, not `{name}`", release.name)
        } else {
            "does not exist".to_owned()
        };
        let problem = Problem::new(origin, format!("this `url` names {}, which {fault}", path.display()));
        problems.push(problem.hint("a relative path starts in the current folder; `--release PATH` overrides it"));
    }
    problems.or(opened)
}

pub(super) struct Catalog<'a> {
    listed: HashMap<&'a str, &'a manifest::Release>,
    releases: Vec<&'a Release>,
    /// By release and job. `None` for one whose problems are reported.
    specs: BTreeMap<(&'a str, &'a str), Option<Arc<JobSpec>>>,
    template_bytes: usize,
    missing_releases: BTreeSet<&'a str>,
    pub(super) problems: Problems,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(deployment: &'a Deployment, releases: Vec<&'a Release>) -> Self {
        let listed: HashMap<_, _> = deployment.releases.iter().map(|listed| (listed.name.as_str(), listed)).collect();
        let mut problems = Problems::default();
        for (release, wanted) in releases.iter().filter_map(|release| Some((release, listed.get(&*release.name)?))) {
            let is_other = |version: &&String| **version != wanted.version && !ANY_VERSION.contains(&&*wanted.version);
            if let Some(version) = release.version.as_ref().filter(is_other) {
                let message = format!("{} is version {version}, not {}", release.path.display(), wanted.version);
                let hint = "give that version, or write `version: latest`; a version such as 1.10 needs quotes";
                problems.push(Problem::new(&wanted.origin, message).hint(hint));
            }
            problems.extend(wanted.checksum.as_ref().and_then(|(sum, origin)| release.verify(sum, origin).err()));
        }
        let (specs, template_bytes, missing_releases) = Default::default();
        Self { listed, releases, specs, template_bytes, missing_releases, problems }
    }

    /// The job without properties or links. If there is none, a problem says why.
    pub(super) fn find(&mut self, job: &'a Job) -> Option<BoundJob> {
        let release = self.release_of(job).filter(|_| self.template_bytes <= MAX_TEMPLATE_BYTES)?;
        let read = || {
            let spec = self.problems.keep(release.job(&job.name))?;
            self.template_bytes += spec.templates.iter().map(|template| template.contents.len()).sum::<usize>();
            if self.template_bytes > MAX_TEMPLATE_BYTES {
                let message = format!("the jobs' templates are past the limit of {} MiB", MAX_TEMPLATE_BYTES >> 20);
                self.problems.push(Problem::new(&job.origin, message));
            }
            Some(Arc::new(spec))
        };
        let spec = self.specs.entry((&release.name, &job.name)).or_insert_with(read).clone()?;
        let written = self.listed.get(&*release.name).map(|listed| listed.version.clone());
        let version = release.version.clone().or(written).unwrap_or_else(|| "latest".to_owned());
        Some(BoundJob { spec, release: release.name.clone(), version, properties: Value::Null, links: BTreeMap::new() })
    }

    fn release_of(&mut self, job: &'a Job) -> Option<&'a Release> {
        let is_candidate = |release: &&Release| job.release.as_ref().is_none_or(|name| *name == release.name);
        let candidates: Vec<&Release> = self.releases.iter().copied().filter(is_candidate).collect();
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
                let listed = self.listed.get(name.as_str());
                let given: Vec<&str> = self.releases.iter().map(|release| release.name.as_str()).collect();
                let given = if given.is_empty() { String::new() } else { format!(", only `{}`", given.join("`, `")) };
                let (origin, more) = match listed.map(|listed| (&listed.origin, &listed.url)) {
                    Some((_, Some(url))) => (&url.origin, ", and its `url` is not downloaded"),
                    Some((origin, None)) => (origin, ""),
                    None => (&job.origin, ""),
                };
                Problem::new(origin, format!("the release `{name}` was not given{given}{more}")).hint(give)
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
