//! Keeps the values of job properties out of what a failing script wrote, since any of them may be a secret.

use std::cmp::Reverse;

use serde_json::Value;
use vmuster_manifest::{Consumes, Deployment};

/// Shorter text, such as `on`, would mask parts of ordinary words.
const SHORTEST: usize = 4;

/// The lines of all values, longest first so that none is masked only in part.
#[derive(Default)]
pub(crate) struct Masking(Vec<String>);

impl Masking {
    pub(super) fn of(deployment: &Deployment) -> Self {
        let mut pending: Vec<&Value> = Vec::new();
        for job in deployment.groups.iter().flat_map(|group| &group.jobs) {
            pending.extend(job.properties.values.values());
            for link in job.consumes.values() {
                if let Consumes::Manual { properties, .. } = link {
                    pending.extend(properties.values.values());
                }
            }
        }
        let mut lines = Vec::new();
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => lines.extend(text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST)),
                Value::Array(items) => pending.extend(items),
                Value::Object(entries) => pending.extend(entries.values()),
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        lines.sort_by_key(|line| (Reverse(line.len()), *line));
        lines.dedup();
        Self(lines.into_iter().map(str::to_owned).collect())
    }

    pub(super) fn mask(&self, output: String) -> String {
        self.0.iter().fold(output, |output, secret| output.replace(secret, "<redacted>"))
    }
}
