//! The subscription in a form that is equal for clients that asked for the same, however they spelt it.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::Azure;
use super::id::{Kind, SUBSCRIPTION};
use super::json::{Document, is_empty, prune};
use super::store::{Power, Resource};
use super::types::{nic, vm};

/// Properties that mean the same with this value as without one.
const NEUTRAL: [(&str, &str); 7] = [
    ("deleteOption", "Detach"),
    ("extensionsTimeBudget", "PT1H30M"),
    ("licenseType", "None"),
    ("priority", "Regular"),
    ("protectionMode", "VirtualNetworkInherited"),
    ("diskControllerType", "SCSI"),
    ("placement", "CacheDisk"),
];

/// The lists whose order means something.
const ORDERED: [&str; 3] = ["dnsServers", "networkInterfaces", "ipConfigurations"];

pub(super) fn condition(azure: &Azure) -> Value {
    let entry = |resource: &Resource| (short(&resource.id.key()), normal_form(resource));
    json!({"resources": azure.store.all().map(entry).collect::<Map<_, _>>()})
}

fn short(id: &str) -> String {
    id.to_lowercase().replace(&format!("/subscriptions/{SUBSCRIPTION}/resourcegroups/"), "")
}

fn normal_form(resource: &Resource) -> Value {
    let mut doc = resource.doc.clone();
    doc.set("state", resource.state.word());
    doc.set("power", resource.power.map(Power::word));
    if resource.id.kind == Kind::Subnet {
        let prefix = doc.pluck("properties.addressPrefix");
        doc.fill("properties.addressPrefixes", json!([prefix]));
        doc.fill("properties.defaultOutboundAccess", true);
    }
    // Which dynamic address a NIC gets depends on the order of creation.
    for configuration in doc.items_mut(nic::CONFIGURATIONS).iter_mut().filter(|part| part.at(nic::METHOD) == "Dynamic")
    {
        configuration.pluck(nic::ADDRESS);
    }
    if let [only] = doc.items_mut(vm::NICS) {
        only.set("properties.primary", true);
    }
    let password = doc.text(vm::PASSWORD).map(|password| BASE64_STANDARD.encode(digest(&SHA256, password.as_bytes())));
    doc.set(vm::PASSWORD, password);
    prune(&mut doc, &|key, value| {
        *value == false || is_empty(value) || value.as_str().is_some_and(|text| NEUTRAL.contains(&(key, text)))
    });
    respell(&mut doc, "");
    doc
}

fn respell(value: &mut Value, key: &str) {
    match value {
        Value::String(text) if text.to_lowercase().starts_with("/subscriptions/") => *text = short(text),
        Value::Object(members) if key != "tags" => members.iter_mut().for_each(|(key, member)| respell(member, key)),
        Value::Array(items) => {
            for item in &mut *items {
                respell(item, "");
            }
            if !ORDERED.contains(&key) {
                items.sort_by_cached_key(Value::to_string);
            }
        }
        _ => {}
    }
}
