//! Releases, and the jobs of each group.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};
use vmuster_document::{Field, Fields, Reader};

use super::addons::Addon;
use super::catalog::{Catalog, Kind};
use super::cloud::Cloud;
use super::links;
use super::values::{self, properties};
use crate::{Group, Job, Properties, Release};

const RELEASES: Kind = Kind {
    noun: "release",
    one: "a release",
    sections: &["releases"],
    keys: &["name", "version", "url", "sha1", "stemcell", "exported_from"],
};

const JOB_KEYS: &[&str] = &["name", "release", "properties", "provides", "consumes", "custom_provider_definitions"];

pub(super) struct Jobs<'a> {
    deployment: &'a str,
    cloud: &'a Cloud,
    vms_only: bool,
    releases: Catalog<Release>,
    properties: Properties,
    addons: Vec<Addon>,
}

impl<'a> Jobs<'a> {
    pub(super) fn read(manifest: Fields, deployment: &'a str, cloud: &'a Cloud, vms_only: bool) -> Self {
        // With no jobs to run, the releases' names still serve to catch a misspelt one, and the rest may be unresolved.
        let unheard = Reader::default();
        let source = if vms_only { unheard.root(manifest.whole.node, "").map() } else { Some(manifest) };
        let releases = Catalog::read(RELEASES, source.as_slice(), |fields, name| {
            let checksum = fields.get("sha1").and_then(|field| {
                Some((field.parse("a checksum", "write 40 hex digits, or `sha256:` and 64")?, field.origin.clone()))
            });
            let version = fields.require("version")?.text()?;
            Some(Release { name, version, checksum, origin: fields.whole.origin.clone() })
        });
        let mut jobs =
            Self { deployment, cloud, vms_only, releases, properties: Properties::default(), addons: Vec::new() };
        if !vms_only {
            jobs.properties = properties(manifest, "properties");
            jobs.addons = manifest.list("addons").into_iter().filter_map(|item| Addon::read(item, &jobs)).collect();
        }
        jobs
    }

    pub(super) fn into_releases(self) -> Vec<Release> {
        self.releases.into_values().filter(|_| !self.vms_only).collect()
    }

    /// The group's own jobs, then those of the addons that apply to it.
    pub(super) fn of_group(&self, fields: Fields, group: &Group) -> Vec<Job> {
        let list = fields.either(&["jobs", "templates"]).map(|(_, list)| list);
        let mut jobs = if self.vms_only {
            self.names_only(list)
        } else {
            self.list(list, &merged(&self.properties, &properties(fields, "properties")))
        };
        // A rule sees the jobs of earlier addons too.
        for addon in &self.addons {
            if addon.applies(self.deployment, group, &jobs) {
                jobs.extend(addon.jobs.iter().cloned());
            }
        }

        let mut seen = HashMap::new();
        for Job { name, origin, .. } in &jobs {
            if let Some(first) = seen.insert(name, origin) {
                let message = format!("job {} is in one instance group twice", origin.quote(name));
                fields.whole.reader.report(origin, message, format!("it is also at {first}: remove one"));
            }
        }
        if self.vms_only { Vec::new() } else { jobs }
    }

    /// The jobs in `list`. Those without properties of their own get the `inherited` ones.
    pub(super) fn list(&self, list: Option<Field>, inherited: &Properties) -> Vec<Job> {
        let items = list.and_then(|list| list.list()).unwrap_or_default();
        items.into_iter().filter_map(|item| self.job(item, inherited)).collect()
    }

    /// Checks those names of jobs and releases that are written out, and nothing else.
    fn names_only(&self, list: Option<Field>) -> Vec<Job> {
        let items = list.filter(|list| list.node.as_list().is_some()).and_then(|list| list.list()).unwrap_or_default();
        let job = |item: Field| {
            let fields = item.node.as_map().and_then(|_| item.map())?;
            let literal = |key| fields.get(key).filter(|field| !field.node.origin.has_variable());
            if let Some(release) = literal("release").filter(|_| !self.releases.is_empty()) {
                self.releases.find(release);
            }
            Some(Job { name: literal("name")?.text()?, origin: item.origin.clone(), ..Job::default() })
        };
        items.into_iter().filter_map(job).collect()
    }

    fn job(&self, item: Field, inherited: &Properties) -> Option<Job> {
        let fields = item.fields("a job", JOB_KEYS)?;
        let name = fields.require("name").and_then(values::name);
        let has_own = fields.get("properties").is_some();
        let job = Job {
            name: String::new(),
            release: self.release(fields),
            properties: if has_own { properties(fields, "properties") } else { inherited.clone() },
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
        release.map(|release| release.name.clone())
    }
}

fn merged(base: &Properties, over: &Properties) -> Properties {
    let mut merged = base.clone();
    merge(Arc::make_mut(&mut merged.values), &over.values);
    merged.origins.extend(over.origins.clone());
    merged.origin = over.origin.clone();
    merged
}

fn merge(base: &mut Map<String, Value>, over: &Map<String, Value>) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => merge(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}
