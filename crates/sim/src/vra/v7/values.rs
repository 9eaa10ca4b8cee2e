//! The three ways in which nested values are written. They are built wrapped, and turned into the others.

use serde_json::{Map, Value, json};

use crate::vra::http::with;
use crate::vra::world::Encoding;

pub(super) const COMPOSITION: &str = "com.vmware.csp.component.cafe.composition";
pub(super) const IAAS: &str = "com.vmware.csp.iaas.blueprint.service";
pub(super) const PROXY: &str = "com.vmware.csp.component.iaas.proxy.provider";

pub(super) fn wrapped(provider: &str, class: &str, data: Value) -> Value {
    let mut wrapper = json!({"componentTypeId": provider, "componentId": null, "classId": class, "typeFilter": null});
    wrapper["data"] = data;
    wrapper
}

/// A component, as it appears in a template.
pub(super) fn declaration(item: &str, component: &str, data: Value) -> Value {
    let filter = json!({"typeFilter": format!("{item}*{component}")});
    with(wrapped(COMPOSITION, "Blueprint.Component.Declaration", data), filter)
}

/// The `data` inside a wrapper.
pub(super) fn unwrapped(value: &Value) -> Option<&Map<String, Value>> {
    value.get("classId").and(value.get("data"))?.as_object()
}

pub(super) fn encode(value: &Value, encoding: Encoding) -> Value {
    match (encoding, value) {
        (Encoding::Typed, _) => typed(value),
        (Encoding::Plain, Value::Array(items)) => {
            items.iter().map(|item| unwrapped(item).map_or_else(|| item.clone(), |data| data.clone().into())).collect()
        }
        _ => value.clone(),
    }
}

/// The members of an object as `{"entries": [...]}`, with `prefix` before each key.
pub(super) fn entries(prefix: &str, object: &Value) -> Value {
    let entry = |(key, value): (&String, &Value)| {
        let is_date = key.ends_with("Date") && value.is_string();
        let value = if is_date { json!({"type": "dateTime", "value": value}) } else { typed(value) };
        let prefix = if key.starts_with(prefix) { "" } else { prefix };
        json!({"key": format!("{prefix}{key}"), "value": value})
    };
    json!({"entries": object.as_object().into_iter().flatten().map(entry).collect::<Vec<_>>()})
}

fn typed(value: &Value) -> Value {
    let scalar = |kind: &str| json!({"type": kind, "value": value});
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => scalar("boolean"),
        Value::Number(number) => scalar(if number.is_f64() { "decimal" } else { "integer" }),
        Value::String(_) => scalar("string"),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(typed).collect();
            let element = items.first().and_then(|item| item["type"].as_str()).unwrap_or("complex");
            json!({"type": "multiple", "elementTypeId": element.to_uppercase(), "items": items})
        }
        Value::Object(_) if value["type"] == "entityRef" => value.clone(),
        Value::Object(_) => json!({
            "type": "complex", "componentTypeId": value["componentTypeId"], "componentId": null,
            "classId": value["classId"], "typeFilter": value["typeFilter"],
            "values": entries("", if unwrapped(value).is_some() { &value["data"] } else { value }),
        }),
    }
}
