//! What a provider lets a configuration set.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::Config;

#[derive(Deserialize)]
pub struct Schema {
    resource_schemas: BTreeMap<String, Nested>,
}

#[derive(Deserialize)]
struct Shown {
    provider_schemas: BTreeMap<String, Schema>,
}

#[derive(Deserialize)]
struct Nested {
    block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    attributes: BTreeMap<String, Attribute>,
    block_types: BTreeMap<String, Nested>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute {
    required: bool,
    optional: bool,
}

impl Schema {
    /// Reads the output of `providers schema -json`.
    pub(crate) fn parse(json: &str, source: &str) -> Result<Self> {
        let mut shown: Shown = serde_json::from_str(json)?;
        shown.provider_schemas.remove(source).with_context(|| format!("the engine shows no schema of {source}"))
    }

    pub fn resource_types(&self) -> impl Iterator<Item = &str> {
        self.resource_schemas.keys().map(String::as_str)
    }

    /// The arguments, such as `vcd_vm.network.mac`, that no resource of this type sets in any of `configs`.
    pub fn never_set(&self, kind: &str, configs: &[Config]) -> Result<Vec<String>> {
        let schema = self.resource_schemas.get(kind).with_context(|| format!("the provider has no {kind}"))?;
        let resources: Vec<_> = configs.iter().flat_map(|config| config.of_type(kind)).collect();
        Ok(schema.block.never_set(kind, &resources))
    }
}

impl Block {
    fn never_set(&self, path: &str, bodies: &[&Value]) -> Vec<String> {
        let attributes = (self.attributes.iter())
            .filter(|(_, attribute)| attribute.required || attribute.optional)
            .filter(|(name, _)| bodies.iter().all(|body| body[name].is_null()))
            .map(|(name, _)| format!("{path}.{name}"));
        let nested = self.block_types.iter().flat_map(|(name, nested)| {
            let inner: Vec<_> = bodies.iter().filter_map(|body| body[name].as_array()).flatten().collect();
            nested.block.never_set(&format!("{path}.{name}"), &inner)
        });
        attributes.chain(nested).collect()
    }
}

/// Where two providers' schemas, as `providers schema -json` shows them, would treat a value differently.
pub fn schema_differences(ours: Value, official: Value) -> Vec<String> {
    differences("", &comparable(ours), &comparable(official))
}

/// Drops what has no effect on values: descriptions, and the marks that we add to the provider's own secrets.
fn essence(schema: &mut Value, ignored: &[&str]) {
    let Value::Object(object) = schema else { return };
    // Only leaves go, because `description` is also the name of an attribute.
    object.retain(|key, value| value.is_object() || !ignored.contains(&key.as_str()));
    object.values_mut().for_each(|value| essence(value, ignored));
}

fn comparable(mut schemas: Value) -> Value {
    essence(&mut schemas, &["description", "description_kind"]);
    essence(&mut schemas["provider"], &["sensitive"]);
    schemas
}

fn differences(path: &str, ours: &Value, official: &Value) -> Vec<String> {
    match (ours, official) {
        (Value::Object(one), Value::Object(other)) => {
            let keys = one.keys().chain(other.keys().filter(|key| !one.contains_key(*key)));
            keys.flat_map(|key| differences(&format!("{path}.{key}"), &ours[key], &official[key])).collect()
        }
        _ if ours == official => Vec::new(),
        (Value::Null, _) => vec![format!("{path} is missing")],
        _ => vec![format!("{path} is {ours}, not {official}")],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_are_gathered_across_resources_and_inside_blocks() {
        let optional = json!({"optional": true});
        let nic = json!({"block": {"attributes": {"ip": optional, "mac": optional}}});
        let attributes = json!({"cpus": optional, "name": {"required": true}, "status": {"computed": true}});
        let vm = json!({"block": {"attributes": attributes, "block_types": {"nic": nic}}});
        let schema: Schema = serde_json::from_value(json!({"resource_schemas": {"vm": vm}})).unwrap();
        let config = Config::default().with("vm.a", json!({"cpus": 1})).with("vm.b", json!({"nic": [{"ip": "x"}]}));
        assert_eq!(schema.never_set("vm", &[config]).unwrap(), ["vm.name", "vm.nic.mac"]);
    }
}
