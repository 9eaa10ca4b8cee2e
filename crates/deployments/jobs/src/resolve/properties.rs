//! A job sees the properties that its spec declares: the manifest's value, or else the default.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use vmuster_document::{Origin, Problem, Problems, suggestion};
use vmuster_manifest::{Deployment, Job, Properties};

use super::BoundJob;

pub(super) fn bind(deployment: &Deployment, groups: &mut [Vec<BoundJob>], problems: &mut Problems) {
    let names = groups.iter().flatten().flat_map(|job| &job.spec.properties).map(|(name, _)| name.clone());
    let declared = Declared(names.collect());
    for (job, bound) in deployment.groups.iter().flat_map(|group| &group.jobs).zip(groups.iter_mut().flatten()) {
        bound.properties = Value::Object(Map::new());
        for (name, default) in &bound.spec.properties {
            match given(&job.properties, name) {
                Ok(value) => set(&mut bound.properties, name, value.unwrap_or(default).clone()),
                Err(problem) => problems.push(problem),
            }
        }
        for (key, value) in &*job.properties.values {
            declared.check(job, job.properties.origin_of(key), None, (key, value), problems);
        }
    }
}

fn given<'a>(properties: &'a Properties, name: &str) -> Result<Option<&'a Value>, Problem> {
    let mut parts = name.split('.');
    let first = parts.next().unwrap_or_default();
    let (mut value, mut walked) = (properties.values.get(first), first.len());
    for part in parts {
        value = match value {
            Some(Value::Object(map)) => map.get(part),
            None | Some(Value::Null) => None,
            Some(_) => {
                let message = format!("`{}` must be a map, because a job has properties under it", &name[..walked]);
                return Err(Problem::new(properties.origin_of(first), message));
            }
        };
        walked += 1 + part.len();
    }
    Ok(value.filter(|value| !value.is_null()))
}

pub(super) fn get<'a>(properties: &'a Value, name: &str) -> &'a Value {
    name.split('.').fold(properties, |value, part| &value[part])
}

/// Maps are sorted by key, as BOSH gives them to templates.
pub(super) fn set(properties: &mut Value, name: &str, mut value: Value) {
    value.sort_all_objects();
    let slot = name.split('.').fold(properties, |parent, part| {
        if !parent.is_object() {
            *parent = Value::Object(Map::new());
        }
        &mut parent[part]
    });
    // A spec may declare both `a.b` and `a`.
    if !value.is_null() {
        *slot = value;
    }
}

/// The dotted names that any job of the deployment declares. Properties may be shared, so one job need not know all.
struct Declared(BTreeSet<String>);

impl Declared {
    /// Refuses what no template could ever see, which is a misspelling or a leftover.
    fn check(
        &self,
        job: &Job,
        origin: &Origin,
        parent: Option<&str>,
        entry: (&String, &Value),
        problems: &mut Problems,
    ) {
        let (key, value) = entry;
        let name = parent.map_or_else(|| key.clone(), |parent| format!("{parent}.{key}"));
        let prefix = format!("{name}.");
        let is_parent = self.0.range(prefix.clone()..).next().is_some_and(|next| next.starts_with(&prefix));
        let is_known = is_parent || self.0.contains(&name);
        let problem = |message| Problem::new(origin, message);
        if is_known && key.contains('.') {
            let hint = "write each part of the name as a map inside the one before";
            problems.push(problem(format!("the key `{key}` has a dot, so no job sees it")).hint(hint));
        } else if !is_known {
            let hint = if self.0.is_empty() {
                format!("remove it, or declare it in the spec of `{}`", job.name)
            } else {
                suggestion(&name, self.0.iter().map(String::as_str))
            };
            problems.push(problem(format!("no job declares the property `{name}`")).hint(hint));
        } else if !self.0.contains(&name) {
            for entry in value.as_object().into_iter().flatten() {
                self.check(job, origin, Some(&name), entry, problems);
            }
        }
    }
}
