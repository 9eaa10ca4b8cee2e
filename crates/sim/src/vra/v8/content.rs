//! A blueprint as YAML text.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::vra::http::{Refusal, Result, with};
use crate::vra::model::{Amount, Blueprint, Component, Input, InputType, NicKind};

pub(super) const NETWORK_RESOURCE: &str = "Cloud_Network_1";

#[derive(Deserialize)]
struct Document {
    inputs: Option<BTreeMap<String, Declared>>,
    resources: Option<BTreeMap<String, Resource>>,
}

/// An input, without what only a form would show.
#[derive(Deserialize)]
struct Declared {
    #[serde(rename = "type")]
    kind: InputType,
    default: Option<Value>,
    #[serde(default)]
    encrypted: bool,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    properties: Map<String, Value>,
}

pub(super) fn read(text: &str) -> Result<Blueprint> {
    let invalid = |problem: String| Refusal::invalid(format!("The blueprint is not valid: {problem}"));
    let document: Document = if text.trim().is_empty() {
        Document { inputs: None, resources: None }
    } else {
        serde_saphyr::from_str(text).map_err(|error| invalid(error.to_string()))?
    };

    let input = |(name, Declared { kind, default, encrypted })| (name, Input { kind, default, encrypted });
    let mut blueprint =
        Blueprint { inputs: document.inputs.into_iter().flatten().map(input).collect(), components: Vec::new() };
    for (name, Resource { kind, properties }) in document.resources.into_iter().flatten() {
        match kind.as_str() {
            "Cloud.Machine" | "Cloud.vSphere.Machine" => blueprint.components.push(component(name, properties)?),
            // All NICs are on the one network.
            "Cloud.Network" | "Cloud.vSphere.Network" => {}
            _ => return Err(Refusal::not_simulated(format_args!("the resource type `{kind}`"))),
        }
    }
    blueprint.check().map_err(invalid)?;
    Ok(blueprint)
}

/// Any property that is not a size or a network is a custom one, and is kept as it is written.
fn component(name: String, properties: Map<String, Value>) -> Result<Component> {
    let mut component = Component { name, ..Component::default() };
    for (key, value) in properties {
        let amount = || {
            let input = value.as_str().and_then(|text| text.strip_prefix("${input.")?.strip_suffix('}'));
            let fixed = value.as_u64().and_then(|number| number.try_into().ok()).map(Amount::Fixed);
            fixed
                .or(input.map(|name| Amount::Input(name.to_owned())))
                .ok_or_else(|| Refusal::not_simulated(format_args!("the value {value} for `{key}`")))
        };
        let nic = |network: &Value| if network["assignment"] == "static" { NicKind::Static } else { NicKind::Dhcp };
        match (key.as_str(), &value) {
            ("count", _) => component.count = amount()?,
            ("cpuCount", _) => component.cpus = amount()?,
            ("totalMemoryMB", _) => component.memory = amount()?,
            ("networks", Value::Array(networks)) => component.nics = networks.iter().map(nic).collect(),
            ("networks", _) => return Err(Refusal::not_simulated("`networks` other than a list")),
            _ => drop(component.properties.insert(key, value)),
        }
    }
    Ok(component)
}

/// JSON is YAML too.
pub(super) fn write(blueprint: &Blueprint) -> String {
    let amount = |amount: &Amount| match amount {
        Amount::Fixed(number) => json!(number),
        Amount::Input(name) => json!(format!("${{input.{name}}}")),
    };
    let nic =
        |&kind| json!({"network": format!("${{resource.{NETWORK_RESOURCE}.id}}"), "assignment": assignment(kind)});
    let mut resources = json!({NETWORK_RESOURCE: {"type": "Cloud.Network", "properties": {"networkType": "existing"}}});
    for component in &blueprint.components {
        let own = json!({
            "count": amount(&component.count), "cpuCount": amount(&component.cpus), "totalMemoryMB": amount(&component.memory),
            "networks": component.nics.iter().map(nic).collect::<Vec<_>>(),
        });
        resources[&component.name] =
            json!({"type": "Cloud.Machine", "properties": with(json!(component.properties), own)});
    }
    format!("{:#}\n", json!({"formatVersion": 1, "inputs": blueprint.inputs, "resources": resources}))
}

pub(super) fn assignment(kind: NicKind) -> &'static str {
    if kind == NicKind::Static { "static" } else { "dynamic" }
}
