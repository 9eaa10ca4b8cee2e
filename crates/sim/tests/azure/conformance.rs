//! Replays recorded requests to the real service, and holds the answers to the recorded ones.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::send;
use crate::lab::{Lab, NIC, SUBSCRIPTION, nic};

/// What differs between runs, and must only be there.
const CHOSEN_BY_AZURE: &str = "etag resourceGuid vmId uniqueId timeCreated exactVersion internalDomainNameSuffix \
                               description message";

/// What a policy of the recording subscription added, or only a later API version has.
const NOT_SERVED: [&str; 2] = ["tags", "virtualMachineScaleSetMigrationInfo"];

/// The values of `real` that `ours` lacks or has otherwise.
fn shortfalls(path: &str, real: &Value, ours: &Value, found: &mut Vec<String>) {
    let key = path.rsplit('.').next().unwrap();
    match real {
        _ if NOT_SERVED.contains(&key) || (key == "details" && *real == json!([])) => {}
        Value::Object(members) => {
            for (key, member) in members {
                shortfalls(&format!("{path}.{key}"), member, &ours[key], found);
            }
        }
        Value::Array(items) if ours.as_array().is_some_and(|own| own.len() == items.len()) => {
            for (index, item) in items.iter().enumerate() {
                shortfalls(&format!("{path}.{index}"), item, &ours[index], found);
            }
        }
        Value::String(_) if CHOSEN_BY_AZURE.split(' ').any(|chosen| chosen == key) && ours.is_string() => {}
        // Compute puts the group of a disk that it made in upper case, in most recordings.
        Value::String(id)
            if path.ends_with("managedDisk.id") && ours.as_str().is_some_and(|own| own.eq_ignore_ascii_case(id)) => {}
        _ if real == ours => {}
        _ => found.push(format!("{path} is {ours}, not {real}")),
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn conformance_recorded_requests_get_the_recorded_answers() {
    let folder = PathBuf::from(std::env::var("VMUSTER_CONFORMANCE_DIR").unwrap()).join("recorded/azure/arm");
    let (mut found, mut replayed) = (Vec::new(), 0);
    for file in fs_err::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        // Only these have the bodies of their requests.
        let Some(name) = file.file_name().unwrap().to_str().unwrap().strip_prefix("2025-") else { continue };
        let lab = Lab::in_world("");
        let text = fs_err::read_to_string(&file).unwrap().replace("{PASSWORD}", "Simulated-only-1");
        let text = text.replace("/subscriptions/00000000-0000-0000-0000-000000000000", SUBSCRIPTION);
        for exchange in
            serde_json::from_str::<Vec<Value>>(&text.replace("https://management.azure.com", &lab.origin)).unwrap()
        {
            let (request, real) = (&exchange["request"], &exchange["response"]);
            let (method, url) = (request["method"].as_str().unwrap(), request["url"].as_str().unwrap());
            // The signatures of polls were not recorded, and scale sets are not simulated.
            if url.contains("&s=s") || url.contains("virtualMachines?%24") {
                continue;
            }
            let mut builder = lab.request(method.parse().unwrap(), url).json(&request["body"]);
            if let Some(etag) = request["body"]["etag"].as_str() {
                builder = builder.header("If-Match", etag);
            }
            let reply = send(builder);
            let label = format!("{name}: {method} {}", url.rsplit('/').next().unwrap());
            let watched = |has: &dyn Fn(&str) -> bool| json!(["azure-asyncoperation", "location"].map(has));
            // One NIC was deleted at once, where the other recordings have 202.
            let is_quick_delete = method == "DELETE" && real["status"] == 200;
            if !is_quick_delete {
                shortfalls(&format!("{label}.status"), &real["status"], &reply.status.into(), &mut found);
            }
            let headers = watched(&|name| reply.headers.contains_key(name));
            shortfalls(
                &format!("{label}.headers"),
                &watched(&|name| real["headers"][name].is_string()),
                &headers,
                &mut found,
            );
            if real["body"].is_object() {
                shortfalls(&label, &real["body"], &reply.json(), &mut found);
            }
            lab.advance(100);
            replayed += 1;
        }
    }
    assert!(replayed > 80 && found.is_empty(), "of {replayed} requests:\n{}", found.join("\n"));
}

/// The comparison above can fail.
#[test]
fn a_missing_or_other_value_is_a_shortfall() {
    let ours = Lab::new().put(NIC, &nic(&json!({}))).json();
    let mut found = Vec::new();
    shortfalls("nic", &json!({"etag": "any", "kind": "Elastic", "properties": {"new": 1}}), &ours, &mut found);
    assert_eq!(found, ["nic.kind is \"Regular\", not \"Elastic\"", "nic.properties.new is null, not 1"]);
}
