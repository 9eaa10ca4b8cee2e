//! Everything that rendering depends on, in the form that `render.rb` reads. Nothing shared is repeated.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Instance;
use crate::Jobs;
use crate::release::{MAX_FILE_BYTES, Template};
use crate::resolve::Members;

/// For the Ruby process.
const MAX_MEMORY_BYTES: u64 = 2 << 30;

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
    /// Links list all `instances`. Files are asked for all too, or for the one at `only`.
    pub(super) fn new(jobs: &'a Jobs, instances: &[Instance], only: Option<usize>) -> Self {
        let deployment = &jobs.deployment;
        let mut by_group: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, instance) in instances.iter().enumerate() {
            by_group.entry(&instance.group).or_default().push(position);
        }
        let members = deployment.groups.iter().map(|group| {
            let mut positions = by_group.remove(group.name.as_str()).unwrap_or_default();
            positions.sort_by_key(|&position| instances[position].index);
            positions
        });
        let members: Vec<Vec<usize>> = members.collect();
        let members_of = |group: usize| members[group].iter().map(|&position| &instances[position]);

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

        let (mut sources, mut work, mut groups) = (Pool::default(), Vec::new(), Vec::new());
        for ((group, jobs), members) in deployment.groups.iter().zip(&jobs.groups).zip(&members) {
            let asked: Vec<usize> = members.iter().copied().filter(|&at| only.is_none_or(|only| only == at)).collect();
            if asked.is_empty() {
                continue;
            }
            let described = jobs.iter().map(|job| {
                let erb =
                    job.spec.templates.iter().filter_map(|template| Some((&template.name, template.erb.as_ref()?)));
                json!({
                    "name": job.spec.name,
                    "release": { "name": job.release, "version": job.version },
                    "properties": job.properties,
                    "links": job.links,
                    "templates": erb.map(|(name, erb)| sources.position(name, || json!(**erb))).collect::<Value>(),
                })
            });
            let mut described = json!({ "name": group.name, "jobs": described.collect::<Value>() });
            described["instances"] = asked.iter().map(|&at| instances[at].spec(deployment, group)).collect();
            groups.push(described);
            let templates = jobs.iter().flat_map(|job| &job.spec.templates).collect();
            work.push(GroupWork { instances: asked, templates });
        }

        let mut request = json!({
            "seconds": jobs.limits.seconds, "bytes": MAX_FILE_BYTES, "memory": MAX_MEMORY_BYTES,
            "secrets": deployment.job_secrets(true),
        });
        for (key, items) in
            [("sources", sources.items), ("rosters", rosters.items), ("links", links), ("groups", groups)]
        {
            request[key] = items.into();
        }
        Self { json: serde_json::to_vec(&request).expect("a value can be written"), groups: work }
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
