//! Everything that rendering depends on, in the form that `render.rb` reads. Nothing shared is repeated.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};
use vmuster_manifest::Consumes;

use super::Instance;
use crate::Jobs;
use crate::release::{MAX_FILE_BYTES, Template};
use crate::resolve::Members;

/// For one template on one instance.
const MAX_SECONDS: u32 = 30;

pub(super) struct Request<'a> {
    pub(super) json: Vec<u8>,
    /// In the order of Ruby's answers.
    pub(super) groups: Vec<GroupWork<'a>>,
}

pub(super) struct GroupWork<'a> {
    /// Positions in the instances that were given, by index.
    pub(super) instances: Vec<usize>,
    /// Those of all its jobs. Ruby answers for each instance, and within it for each of these that is ERB.
    pub(super) templates: Vec<&'a Template>,
}

impl<'a> Request<'a> {
    pub(super) fn new(jobs: &'a Jobs, instances: &[Instance]) -> Self {
        let deployment = &jobs.deployment;
        let mut by_group: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, instance) in instances.iter().enumerate() {
            by_group.entry(&instance.group).or_default().push(position);
        }
        let work = deployment.groups.iter().zip(&jobs.groups).map(|(group, jobs)| {
            let mut positions = by_group.remove(group.name.as_str()).unwrap_or_default();
            positions.sort_by_key(|&position| instances[position].index);
            GroupWork { instances: positions, templates: jobs.iter().flat_map(|job| &job.spec.templates).collect() }
        });
        let work: Vec<GroupWork> = work.collect();
        let members_of = |group: usize| work[group].instances.iter().map(|&position| &instances[position]);

        let mut rosters = Pool::default();
        let links = jobs.links.iter().map(|link| match &link.members {
            Members::Group { group, network } => {
                let member = |instance: &Instance| instance.member(&deployment.groups[*group], network.as_deref());
                let roster = rosters.position((*group, network), || members_of(*group).map(member).collect());
                json!({ "properties": link.properties, "roster": roster })
            }
            Members::Listed { instances, address } => {
                json!({ "properties": link.properties, "instances": instances, "address": address })
            }
        });
        let links: Vec<Value> = links.collect();

        let mut sources = Pool::default();
        let groups = deployment.groups.iter().zip(&jobs.groups).enumerate().map(|(position, (group, jobs))| {
            let jobs = jobs.iter().map(|job| {
                let erb =
                    job.spec.templates.iter().filter_map(|template| Some((&template.name, template.erb.as_ref()?)));
                json!({
                    "name": job.spec.name,
                    "release": { "name": job.release, "version": job.version },
                    "properties": job.properties,
                    "links": job.links,
                    "templates": erb.map(|(name, erb)| sources.position(name, || json!(erb))).collect::<Value>(),
                })
            });
            let specs = members_of(position).map(|instance| instance.spec(deployment, group));
            json!({ "name": group.name, "jobs": jobs.collect::<Value>(), "instances": specs.collect::<Value>() })
        });
        let groups: Vec<Value> = groups.collect();

        let mut request = json!({ "seconds": MAX_SECONDS, "bytes": MAX_FILE_BYTES, "secrets": secrets(jobs) });
        for (key, items) in
            [("sources", sources.items), ("rosters", rosters.items), ("links", links), ("groups", groups)]
        {
            request[key] = items.into();
        }
        Self { json: request.to_string().into_bytes(), groups: work }
    }
}

/// Values that are sent once and referred to by position.
struct Pool<K> {
    positions: HashMap<K, usize>,
    items: Vec<Value>,
}

impl<K> Default for Pool<K> {
    fn default() -> Self {
        Self { positions: HashMap::new(), items: Vec::new() }
    }
}

impl<K: std::hash::Hash + Eq> Pool<K> {
    fn position(&mut self, key: K, make: impl FnOnce() -> Value) -> usize {
        *self.positions.entry(key).or_insert_with(|| {
            self.items.push(make());
            self.items.len() - 1
        })
    }
}

/// Every value that the manifest gives to a job or a link, as any of them may be a secret.
fn secrets(jobs: &Jobs) -> BTreeSet<String> {
    let mut pending: Vec<&Value> = Vec::new();
    for job in jobs.deployment.groups.iter().flat_map(|group| &group.jobs) {
        pending.extend(job.properties.values.values());
        for consumes in job.consumes.values() {
            if let Consumes::Manual { properties, instances, .. } = consumes {
                pending.extend(properties.values.values().chain(instances));
            }
        }
    }
    let mut found = BTreeSet::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => drop(found.insert(text.clone())),
            Value::Number(number) => drop(found.insert(number.to_string())),
            Value::Array(items) => pending.extend(items),
            Value::Object(map) => pending.extend(map.values()),
            Value::Null | Value::Bool(_) => {}
        }
    }
    found
}
