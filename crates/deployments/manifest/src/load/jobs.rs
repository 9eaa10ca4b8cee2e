//! The jobs of each group.

use std::collections::HashMap;

use vmuster_document::{Field, Fields};

use super::addons::Addon;
use super::catalog::Catalog;
use super::cloud::Cloud;
use super::limits::MAX_JOBS;
use super::links;
use super::releases::{self, KnownRelease};
use super::values::{self, few, properties};
use crate::{Group, Job, Properties, Release};

const JOB_KEYS: &[&str] = &["name", "release", "properties", "provides", "consumes", "custom_provider_definitions"];

pub(super) struct Jobs<'a> {
    deployment: &'a str,
    cloud: &'a Cloud,
    vms_only: bool,
    /// False where no job will run, and the manifest has been checked before.
    are_read: bool,
    releases: Catalog<KnownRelease>,
    properties: Properties,
    addons: Vec<Addon>,
}

impl<'a> Jobs<'a> {
    pub(super) fn read(manifest: Fields, deployment: &'a str, cloud: &'a Cloud, vms_only: bool, is_new: bool) -> Self {
        let are_read = is_new || !vms_only;
        manifest.whole.reader.inert_if(vms_only, || {
            let releases = releases::read(are_read.then_some(manifest).as_slice(), is_new);
            let (shared, addons) = Default::default();
            let mut jobs = Self { deployment, cloud, vms_only, are_read, releases, properties: shared, addons };
            if are_read {
                jobs.properties = properties(manifest, "properties");
                let addons = few(manifest, "addons", MAX_JOBS, "addons");
                jobs.addons = addons.into_iter().filter_map(|item| Addon::read(item, &jobs)).collect();
            }
            jobs
        })
    }

    pub(super) fn into_releases(self) -> Vec<Release> {
        self.releases.into_values().filter(|_| !self.vms_only).map(|known| known.release).collect()
    }

    /// The group's own jobs, then those of the addons that apply to it.
    pub(super) fn of_group(&self, fields: Fields, group: &Group) -> Vec<Job> {
        if !self.are_read {
            return Vec::new();
        }
        let reader = fields.whole.reader;
        let list = fields.either(&["jobs", "templates"]).map(|(_, list)| list);
        let inherited = || [self.properties.clone(), properties(fields, "properties")];
        let mut jobs = reader.inert_if(self.vms_only, || self.list(list, &inherited()));
        // A rule sees the jobs of earlier addons too.
        for addon in self.addons.iter().filter(|_| !self.vms_only) {
            if addon.applies(self.deployment, group, &jobs) {
                jobs.extend(addon.jobs.iter().cloned());
            }
            if !fields.whole.holds_at_most(MAX_JOBS, jobs.len(), "jobs in one group") {
                return Vec::new();
            }
        }

        let mut seen = HashMap::new();
        for Job { name, release, origin, .. } in &jobs {
            if let Some(first) = seen.insert(name, origin) {
                let message = format!("job {} is in one instance group twice", origin.quote(name));
                reader.report(origin, message, format!("it is also at {first}: remove one"));
            }
            if let Some(release) = release.as_ref().and_then(|name| self.releases.get(name)).filter(|_| !self.vms_only)
            {
                release.require_stemcell(&group.stemcell, origin, fields.whole);
            }
        }
        if self.vms_only { Vec::new() } else { jobs }
    }

    /// The jobs in `list`. Those without properties of their own get the `inherited` ones.
    pub(super) fn list(&self, list: Option<Field>, inherited: &[Properties]) -> Vec<Job> {
        let items = list.and_then(|list| list.list_of_at_most(MAX_JOBS, "jobs")).unwrap_or_default();
        items.into_iter().filter_map(|item| self.job(item, inherited)).collect()
    }

    fn job(&self, item: Field, inherited: &[Properties]) -> Option<Job> {
        let fields = item.fields("a job", JOB_KEYS)?;
        let name = fields.require("name").and_then(values::name);
        let has_own = fields.get("properties").is_some();
        let job = Job {
            name: String::new(),
            release: self.release(fields),
            properties: if has_own { vec![properties(fields, "properties")] } else { inherited.to_vec() },
            provides: links::provides(fields),
            consumes: links::consumes(fields, self.deployment, self.cloud),
            custom_providers: fields
                .list("custom_provider_definitions")
                .into_iter()
                .filter_map(links::custom_provider)
                .collect(),
            origin: item.origin.clone(),
        };
        Some(Job { name: name?, ..job })
    }

    fn release(&self, job: Fields) -> Option<String> {
        if self.releases.is_empty() {
            return job.text("release");
        }
        let mut all = self.releases.values();
        let release = match (job.get("release"), all.next(), all.next()) {
            (None, only, None) => only,
            _ => self.releases.find(job.require("release")?),
        };
        release.map(|known| known.release.name.clone())
    }
}
