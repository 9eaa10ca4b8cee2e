//! Filling in the forms that vRA hands out.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::Wish;
use super::wish::{CLUSTER, LEASE_DAYS, check_settable};
use crate::{Error, Result, Subject, spells};

/// New values for a machine's properties. `None` takes one away.
pub(super) type Changes = BTreeMap<String, Option<String>>;

/// Custom properties that vRA acts on only while it builds a machine.
const BUILD_TIME_PREFIXES: [&str; 2] = ["VirtualMachine.Network", "VirtualMachine.Disk"];

/// The body of a catalog request.
pub(super) fn provisioning(mut template: Value, wish: &Wish) -> Result<Value> {
    let data = data_of(&mut template)?;
    let known: Vec<_> = data.iter().filter(|(_, it)| it["data"].is_object()).map(|(name, _)| name.as_str()).collect();
    for (component, properties) in wish.components.resolve(&known)? {
        let form = data_of(&mut data[&component])?;
        for (key, text) in &properties {
            check_settable(&component, key, text)?;
            if key != CLUSTER || form.contains_key(CLUSTER) || text != "1" {
                set(form, key, text);
            }
        }
    }
    if let Some(days) = wish.lease_days {
        data.insert(LEASE_DAYS.into(), days.into());
    }
    for (key, text) in &wish.properties {
        if key == "_number_of_instances" && text != "1" {
            let problem = format!("{key:?} would make several deployments in one request. Use `count` instead");
            return Err(Error::invalid(Subject::Inputs, problem));
        }
        data.insert(key.clone(), typed(text, data.get(key)));
    }
    Ok(template)
}

pub(super) fn data_of(form: &mut Value) -> Result<&mut Map<String, Value>> {
    let data = form.get_mut("data").and_then(Value::as_object_mut);
    data.ok_or_else(|| Error::Unreadable("a request template has no data".into()))
}

/// Replaces the nearest field of that name, at any depth outside lists, or else adds it.
fn set(form: &mut Map<String, Value>, key: &str, text: &str) {
    fn field<'a>(form: &'a mut Map<String, Value>, key: &str) -> Option<&'a mut Value> {
        if form.contains_key(key) {
            return form.get_mut(key);
        }
        form.values_mut().filter_map(Value::as_object_mut).find_map(|inner| field(inner, key))
    }
    match field(form, key) {
        Some(field) => *field = typed(text, Some(field)),
        None => drop(form.insert(key.into(), typed(text, None))),
    }
}

/// Text that is JSON is sent as that JSON, unless the field holds text or the spelling would be lost, as in `1.10`.
fn typed(text: &str, field: Option<&Value>) -> Value {
    match serde_json::from_str(text) {
        _ if field.is_some_and(Value::is_string) => text.into(),
        Ok(parsed @ (Value::Array(_) | Value::Object(_))) => parsed,
        Ok(parsed @ (Value::Number(_) | Value::Bool(_))) if crate::text_of(&parsed) == text => parsed,
        _ => text.into(),
    }
}

/// Fills in the form of Reconfigure. `requested` is the component as its catalog request had it.
pub(super) fn reconfigure(form: &mut Map<String, Value>, changes: &Changes, requested: &Value) -> Result<()> {
    for (key, change) in changes {
        let text = change.as_deref().unwrap_or_default();
        if key == "storage" {
            resize_last_disk(form, text);
        }
        if let Some(field) = form.get_mut(key) {
            if !spells(text, field) {
                *field = typed(text, Some(field));
            }
            continue;
        }
        let mut entries = form.get("customProperties").and_then(Value::as_array).cloned().unwrap_or_default();
        let position = entries.iter().position(|entry| entry["data"]["id"] == **key);
        let is_met = match (change, position) {
            (Some(text), Some(at)) => spells(text, &entries[at]["data"]["value"]),
            (Some(text), None) => requested.get(key).is_some_and(|value| spells(text, value)),
            (None, position) => position.is_none(),
        };
        if is_met {
            continue;
        }
        let is_field_of_request = position.is_none() && requested.get(key).is_some();
        if is_field_of_request || BUILD_TIME_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) {
            return Err(Error::fixed(Subject::Components, &format!("{key:?}")));
        }
        match position {
            Some(at) if change.is_none() => drop(entries.remove(at)),
            Some(at) => entries[at]["data"]["value"] = json!(text),
            None => entries.push(json!({
                "componentTypeId": "com.vmware.csp.component.iaas.proxy.provider",
                "componentId": null,
                "classId": "Infrastructure.CustomProperty",
                "typeFilter": null,
                "data": {"id": key, "is_encrypted": false, "is_hidden": false, "prompt_user": false, "value": text},
            })),
        }
        form.insert("customProperties".into(), entries.into());
    }
    Ok(())
}

/// What the form of Reconfigure has for a key, which may be null. `None` if the value is encrypted.
pub(super) fn property<'a>(form: &'a Value, key: &str) -> Option<&'a Value> {
    match form["customProperties"].as_array().into_iter().flatten().find(|entry| entry["data"]["id"] == key) {
        Some(entry) => (entry["data"]["is_encrypted"] != true).then(|| &entry["data"]["value"]),
        None => Some(&form[key]),
    }
}

/// `storage` is the sum of the disks, so one of them has to take the difference.
fn resize_last_disk(form: &mut Map<String, Value>, total: &str) {
    let growth = total
        .parse::<i64>()
        .ok()
        .zip(form.get("storage").and_then(Value::as_i64))
        .map(|(new, old)| new.saturating_sub(old));
    let size = form.get_mut("disks").and_then(|disks| disks.as_array_mut()?.last_mut()?.pointer_mut("/data/size"));
    if let Some((size, growth)) = size.zip(growth) {
        *size = size.as_i64().unwrap_or_default().saturating_add(growth).into();
    }
}
