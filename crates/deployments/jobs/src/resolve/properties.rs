//! A job sees the properties that its spec declares: the manifest's value, or else the default.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};
use vmuster_document::{Origin, Problem, Problems, suggestion};
use vmuster_manifest::{Deployment, Job, Properties};

use super::BoundJob;

pub(super) fn bind(deployment: &Deployment, groups: &mut [Vec<BoundJob>], problems: &mut Problems) {
    let mut specs = HashSet::new();
    let distinct = groups.iter().flatten().filter(|job| specs.insert(Arc::as_ptr(&job.spec)));
    let declared = Declared(distinct.flat_map(|job| &job.spec.properties).map(|(name, _)| name.clone()).collect());
    let mut checked = HashSet::new();
    for (job, bound) in deployment.groups.iter().flat_map(|group| &group.jobs).zip(groups.iter_mut().flatten()) {
        bound.properties = Value::Object(Map::new());
        for (name, default) in &bound.spec.properties {
            if let Some(value) = problems.keep(given(&job.properties, name)) {
                set(&mut bound.properties, name, value.unwrap_or_else(|| default.clone()));
            }
        }
        for layer in job.properties.iter().filter(|layer| checked.insert(Arc::as_ptr(&layer.values))) {
            for (key, value) in &*layer.values {
                declared.check(job, layer.origin_of(key), None, (key, value), problems);
            }
        }
    }
}

/// What the layers hold under a dotted name once they are merged. Nothing else of them is copied.
fn given(layers: &[Properties], name: &str) -> Result<Option<Value>, Problem> {
    let first = name.split('.').next().unwrap_or_default();
    // What each layer has at the path so far. One that is not a map hides those before it.
    let mut found: Vec<_> = layers.iter().filter_map(|layer| Some((layer, layer.values.get(first)?))).collect();
    let mut walked = first.len();
    for part in name.split('.').skip(1) {
        if let Some(position) = found.iter().rposition(|(_, value)| !value.is_object()) {
            let (layer, value) = found[position];
            if position + 1 == found.len() && !value.is_null() {
                let message = format!("`{}` must be a map, because a job has properties under it", &name[..walked]);
                return Err(Problem::new(layer.origin_of(first), message).hint("write each part as a map's key"));
            }
            found.drain(..=position);
        }
        found = found.into_iter().filter_map(|(layer, value)| Some((layer, value.get(part)?))).collect();
        walked += 1 + part.len();
    }
    let mut merged = Value::Null;
    for (_, value) in found {
        merge(&mut merged, value);
    }
    Ok(Some(merged).filter(|value| !value.is_null()))
}

fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, _) => base.clone_from(over),
    }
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
