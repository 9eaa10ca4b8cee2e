//! What an engine has recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use serde::Deserialize;
use serde_json::{Map, Value};

/// The managed resources in a state file. Index it by address for a resource's attributes.
#[derive(Debug, Default, PartialEq)]
pub struct State {
    attributes: Map<String, Value>,
    /// The addresses that the next apply will replace, as their creation failed.
    pub tainted: Vec<String>,
    pub outputs: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct File {
    resources: Vec<Resource>,
    outputs: BTreeMap<String, Output>,
}

#[derive(Deserialize)]
struct Resource {
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    index_key: Option<Value>,
    status: Option<String>,
    attributes: Value,
}

#[derive(Deserialize)]
struct Output {
    value: Value,
}

impl State {
    pub(crate) fn parse(json: &str) -> serde_json::Result<Self> {
        let mut state = Self::default();
        // An engine that is killed early leaves an empty file.
        if json.is_empty() {
            return Ok(state);
        }
        let file: File = serde_json::from_str(json)?;
        for resource in file.resources.into_iter().filter(|r| r.mode == "managed") {
            for instance in resource.instances {
                let index = instance.index_key.map(|key| format!("[{key}]"));
                let index = index.unwrap_or_default();
                let address = format!("{}.{}{index}", resource.kind, resource.name);
                if instance.status.as_deref() == Some("tainted") {
                    state.tainted.push(address.clone());
                }
                state.attributes.insert(address, instance.attributes);
            }
        }
        let outputs = file.outputs.into_iter();
        state.outputs = outputs.map(|(name, out)| (name, out.value)).collect();
        Ok(state)
    }

    pub fn addresses(&self) -> Vec<&str> {
        self.attributes.keys().map(String::as_str).collect()
    }

    /// The attributes of each resource of one type.
    pub fn of_type<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.attributes
            .iter()
            .filter(move |(address, _)| address.split('.').next() == Some(kind))
            .map(|(_, attributes)| attributes)
    }

    /// A line for each attribute that `other` records differently.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let [before, after] = [self, other].map(|state| state.attributes.clone().into());
        differences("", &before, &after)
    }
}

impl Index<&str> for State {
    type Output = Value;

    #[track_caller]
    fn index(&self, address: &str) -> &Value {
        let Some(attributes) = self.attributes.get(address) else {
            panic!("the state holds {:?}, not {address}", self.addresses());
        };
        attributes
    }
}

/// A line for each path at which two values differ.
///
/// Null and empty count as equal, as they do for providers built on the older plugin SDK.
pub fn differences(path: &str, before: &Value, after: &Value) -> Vec<String> {
    match (before, after) {
        (Value::Object(left), Value::Object(right)) => {
            let keys: BTreeSet<_> = left.keys().chain(right.keys()).collect();
            let dot = if path.is_empty() { "" } else { "." };
            keys.into_iter()
                .flat_map(|key| differences(&format!("{path}{dot}{key}"), &before[key], &after[key]))
                .collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            (0..left.len()).flat_map(|i| differences(&format!("{path}[{i}]"), &left[i], &right[i])).collect()
        }
        _ if before == after || (is_empty(before) && is_empty(after)) => Vec::new(),
        _ => vec![format!("{path}: {before} -> {after}")],
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn differences_name_the_attribute_and_pass_over_empty_values() {
        let before = json!({"tags": null, "on": null, "nics": [{"ip": "a", "mac": ""}]});
        let after = json!({"tags": [], "on": false, "nics": [{"ip": "b"}]});
        assert_eq!(differences("vm", &before, &after), [r#"vm.nics[0].ip: "a" -> "b""#, "vm.on: null -> false"]);
    }
}
