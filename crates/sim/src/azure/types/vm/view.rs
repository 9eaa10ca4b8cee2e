//! How a VM is shown.

use serde_json::{Value, json};
use uuid::Uuid;

use super::disks::{DISKS_OWN, ID};
use super::{CUSTOM_DATA, DATA_DISKS, IMAGE, OS_DISK, PASSWORD, UNATTEND, USER_DATA, all_disks};
use crate::azure::Azure;
use crate::azure::json::{Document, without_nulls};
use crate::azure::login::TENANT;
use crate::azure::store::{Power, Provisioning, Resource};

pub(super) fn exact_version(image: &Value) -> Option<&str> {
    image.text("version").map(|version| if version.eq_ignore_ascii_case("latest") { "1.0.0" } else { version })
}

fn each_disk(shown: &mut Value, mut change: impl FnMut(&mut Value)) {
    shown.find_mut(OS_DISK).into_iter().for_each(&mut change);
    shown.items_mut(DATA_DISKS).iter_mut().for_each(change);
}

pub(crate) fn show(azure: &Azure, vm: &Resource, shown: &mut Value) {
    for secret in [PASSWORD, CUSTOM_DATA, USER_DATA] {
        shown.pluck(secret);
    }
    for entry in shown.items_mut(UNATTEND) {
        entry.pluck("content");
    }
    shown.set("properties.vmId", vm.guid.to_string());
    shown.set("properties.timeCreated", azure.date(vm.created_at));
    shown.set(&format!("{IMAGE}.exactVersion"), exact_version(vm.doc.at(IMAGE)));
    // A deallocated VM does not tell the size and type of its disks.
    if vm.power != Some(Power::Deallocated) {
        each_disk(shown, |entry| {
            if let Some(disk) = entry.text(ID).and_then(|id| azure.store.get(id)) {
                for (given, own) in DISKS_OWN {
                    entry.set(given, disk.doc.at(own).clone());
                }
            }
        });
    }

    let derived = |owner: &Uuid, name: &str| Uuid::new_v5(owner, name.to_lowercase().as_bytes()).to_string();
    if shown.text("identity.type").is_some_and(|kind| kind.starts_with("System")) {
        shown.set("identity.principalId", derived(&vm.guid, "principal"));
        shown.set("identity.tenantId", TENANT);
    }
    for (id, user) in
        shown.find_mut("identity.userAssignedIdentities").and_then(Value::as_object_mut).into_iter().flatten()
    {
        *user =
            json!({"principalId": derived(&Uuid::NAMESPACE_OID, id), "clientId": derived(&Uuid::NAMESPACE_URL, id)});
    }
}

/// The answer to the PUT that creates a VM has no ids yet for the disks that come with it.
pub(crate) fn hide_new_disks(shown: &mut Value, sent: &Value) {
    let named: Vec<_> = all_disks(sent).map(|entry| &entry["name"]).collect();
    each_disk(shown, |entry| {
        if entry["createOption"] != "Attach" {
            entry.pluck(ID);
            if !named.contains(&&entry["name"]) {
                entry.pluck("name");
            }
        }
    });
}

pub(crate) fn instance_view(azure: &Azure, vm: &Resource) -> Value {
    let provisioning = |state: Provisioning| {
        let word = state.word().to_lowercase();
        let (code, level) = match state {
            Provisioning::Failed => ("failed/InternalExecutionError", "Error"),
            _ => (word.as_str(), "Info"),
        };
        json!({
            "code": format!("ProvisioningState/{code}"), "level": level,
            "displayStatus": format!("Provisioning {word}"), "time": azure.date(azure.now),
        })
    };
    let power = vm.power.or((vm.state == Provisioning::Creating).then_some(Power::Starting)).map(Power::word);
    let power = power.map(
        |word| json!({"code": format!("PowerState/{word}"), "level": "Info", "displayStatus": format!("VM {word}")}),
    );
    let disk = |entry: &Value| json!({"name": entry["name"], "statuses": [provisioning(Provisioning::Succeeded)]});
    let is_running = vm.power == Some(Power::Running);
    let agent = json!({"vmAgentVersion": "2.0.0", "statuses": [provisioning(Provisioning::Succeeded)], "extensionHandlers": []});
    without_nulls(json!({
        "computerName": vm.doc.text("properties.osProfile.computerName").filter(|_| is_running),
        "vmAgent": is_running.then_some(agent),
        "hyperVGeneration": "V2",
        "disks": all_disks(&vm.doc).map(disk).collect::<Value>(),
        "statuses": [provisioning(vm.state), power],
    }))
}
