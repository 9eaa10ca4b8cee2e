//! Keeps the values of job properties out of what a failing script wrote, since any of them may be a secret.

use serde_json::Value;
use vmuster_manifest::{Consumes, Deployment};
use vmuster_runtime::Mask;

pub(super) fn job_secrets(deployment: &Deployment) -> Mask {
    let mut pending: Vec<&Value> = Vec::new();
    for job in deployment.groups.iter().flat_map(|group| &group.jobs) {
        pending.extend(job.properties.iter().flat_map(|layer| layer.values.values()));
        for link in job.consumes.values() {
            if let Consumes::Manual { properties, .. } = link {
                pending.extend(properties.values.values());
            }
        }
    }
    let mut texts = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => texts.push(text),
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => pending.extend(entries.values()),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    Mask::of(texts)
}
