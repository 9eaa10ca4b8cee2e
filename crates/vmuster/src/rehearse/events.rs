//! What the engine did and when, from its `-json` output and the state that it left.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Value, json};

use super::engine::Output;
use super::forecast::{Forecast, Moment};

/// Warnings about the rehearsal's own arrangements, or that the report puts better.
const EXPECTED_WARNINGS: [&str; 2] = ["Provider development overrides", "A higher parallelism"];

/// For the types whose instances can share a task: what they must have in common, and the arguments that say so.
const SHARING: [(&str, &str, &[&str]); 5] = [
    ("vcd_vapp_vm", "vApp", &["vdc", "vapp_name"]),
    ("vcd_vm_internal_disk", "VM", &["vdc", "vapp_name", "vm_name"]),
    ("azurerm_subnet", "network", &["resource_group_name", "virtual_network_name"]),
    ("azurerm_network_security_rule", "security group", &["resource_group_name", "network_security_group_name"]),
    ("azurerm_virtual_machine_data_disk_attachment", "VM", &["virtual_machine_id"]),
];

static INSTANCE_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\[(?:\d+|"(?:[^"\\]|\\.)*")\]"#).expect("the pattern is valid"));

/// The making of one instance.
#[derive(Debug)]
pub(super) struct Change {
    /// The address of its resource, with no instance keys.
    pub(super) resource: String,
    pub(super) start: Moment,
    pub(super) end: Moment,
    /// The resources that it waited for, directly or not.
    pub(super) dependencies: Vec<String>,
    pub(super) batch: Option<Batch>,
}

/// What instances that could share a task have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Batch {
    pub(super) type_name: &'static str,
    pub(super) noun: &'static str,
    pub(super) names: Vec<String>,
}

pub(super) struct Events {
    pub(super) changes: Vec<Change>,
    /// Errors and warnings, ready to print.
    pub(super) messages: Vec<String>,
}

impl Events {
    pub(super) fn read(output: &Output, state: &Value, forecast: &Forecast) -> Self {
        let instances = instances(state);
        let (mut started, mut changes, mut messages) = (HashMap::new(), Vec::new(), Vec::new());
        let mut said = HashSet::new();
        for (instant, line) in &output.lines {
            let event: Value = serde_json::from_str(line).unwrap_or_default();
            let (resource, moment) = (&event["hook"]["resource"], forecast.at(*instant));
            let address = text(&resource["addr"]);
            match text(&event["type"]) {
                "diagnostic" => {
                    // The engine repeats itself for each instance and each phase.
                    let it = &event["diagnostic"];
                    let is_new = said.insert(json!([it["summary"], it["detail"], it["range"]]).to_string());
                    messages.extend(message(it).filter(|_| is_new));
                }
                "apply_start" if event["hook"]["action"] == "create" => _ = started.insert(address.to_owned(), moment),
                "apply_complete" => {
                    let Some(start) = started.remove(address) else { continue };
                    let (module, type_name) = (&resource["module"], &resource["resource_type"]);
                    let key = key(module, type_name, &resource["resource_name"], &resource["resource_key"]);
                    let instance = instances.get(&key).copied().unwrap_or(&Value::Null);
                    changes.push(Change {
                        resource: INSTANCE_KEY.replace_all(address, "").into(),
                        start,
                        end: moment,
                        dependencies: items(&instance["dependencies"]).map(|it| text(it).into()).collect(),
                        batch: batch(text(type_name), &instance["attributes"]),
                    });
                }
                _ => {}
            }
        }
        changes.sort_by(|one, other| one.start.seconds.total_cmp(&other.start.seconds));
        Self { changes, messages }
    }
}

fn instances(state: &Value) -> HashMap<String, &Value> {
    let mut instances = HashMap::new();
    for it in items(&state["resources"]).filter(|resource| resource["mode"] == "managed") {
        for instance in items(&it["instances"]) {
            instances.insert(key(&it["module"], &it["type"], &it["name"], &instance["index_key"]), instance);
        }
    }
    instances
}

fn key(module: &Value, type_name: &Value, name: &Value, index: &Value) -> String {
    json!([text(module), type_name, name, index]).to_string()
}

fn batch(type_name: &str, attributes: &Value) -> Option<Batch> {
    let &(type_name, noun, arguments) = SHARING.iter().find(|(known, ..)| *known == type_name)?;
    let names = arguments.iter().map(|name| text(&attributes[name]).into()).collect();
    attributes.is_object().then_some(Batch { type_name, noun, names })
}

fn message(diagnostic: &Value) -> Option<String> {
    let (severity, summary) = (text(&diagnostic["severity"]), text(&diagnostic["summary"]));
    if EXPECTED_WARNINGS.iter().any(|expected| summary.starts_with(expected)) {
        return None;
    }
    let range = &diagnostic["range"];
    let line = range["filename"].as_str().map(|file| format!("{file}:{}", range["start"]["line"]));
    let place: Vec<_> = diagnostic["address"].as_str().map(Into::into).into_iter().chain(line).collect();
    let place = (!place.is_empty()).then(|| format!("in {}", place.join(", at ")));
    let lines = place.as_deref().into_iter().chain(text(&diagnostic["detail"]).lines());
    Some(lines.fold(format!("{severity}: {summary}"), |message, line| message + "\n  " + line))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
