//! The operations on VMs, in cases that no provider test reaches.

use super::*;
use crate::compute::{DataDisk, Deletion, Power, Vm, VmChange, parse};

fn id(kind: Kind, name: &str) -> ResourceId {
    ResourceId::new(kind, "s", &["g", name]).unwrap()
}

fn vm(storage: &Value) -> Value {
    json!({ "id": id(Kind::Vm, "vm").to_string(), "etag": "\"2\"", "properties": { "storageProfile": storage } })
}

fn view(power: &str) -> Value {
    json!({ "statuses": [{ "code": "ProvisioningState/succeeded" }, { "code": format!("PowerState/{power}") }] })
}

#[tokio::test]
async fn one_list_gives_the_power_of_all() {
    let server = Server::start().await;
    let listed = |name, view| json!({ "id": id(Kind::Vm, name).to_string(), "properties": { "instanceView": view } });
    server.will([ok(json!({ "value": [listed("A", view("deallocated")), listed("b", Value::Null)] }))]);
    let all = server.client(&[]).power_of_all().await.unwrap();
    assert_eq!(["a", "b"].map(|name| all[&id(Kind::Vm, name)]), [Power::Deallocated, Power::Unknown]);
}

#[tokio::test]
async fn an_attachment_and_a_detachment_share_a_patch() {
    let server = Server::start().await;
    let [old, new] = ["old", "new"].map(|name| DataDisk::existing(&id(Kind::Disk, name), 0, "None"));
    let after = vm(&json!({ "dataDisks": [new] }));
    server.will([ok(vm(&json!({ "dataDisks": [old] }))), ok(after.clone()), ok(after.clone())]);
    let (client, owner) = (server.client(&[]), id(Kind::Vm, "vm"));
    tokio::try_join!(client.detach_disk(&owner, "OLD"), client.attach_disk(&owner, new)).unwrap();
    assert_eq!(server.lines(), ["GET vm", "PATCH vm", "GET vm"]);
    assert_eq!(server.seen()[1].body, json!({ "properties": after["properties"] }));
}

#[tokio::test]
async fn a_vm_that_will_not_start_again_is_reported_with_the_first_error() {
    let server = Server::start().await;
    let [before, after] = ["None", "ReadOnly"].map(|caching| vm(&json!({ "osDisk": { "caching": caching } })));
    let change = VmChange::between(&parse::<Vm>(&before).unwrap(), &parse(&after).unwrap());
    server.will([ok(before.clone()), ok(view("running")), ok(json!({})), refusal(400, "First")]);
    server.will([ok(before), ok(view("deallocated")), refusal(409, "Second")]);
    let error = server.client(&[]).update_vm(&id(Kind::Vm, "vm"), &change).await.unwrap_err().to_string();
    assert_eq!(server.lines()[2..], ["POST deallocate", "PATCH vm", "GET vm", "GET instanceView", "POST start"]);
    assert!(["First", "did not start", "Second"].iter().all(|word| error.contains(word)), "{error}");
}

#[tokio::test]
async fn the_os_disk_of_a_failed_vm_is_found_though_the_vm_does_not_name_it() {
    let server = Server::start().await;
    let failed = vm(&json!({ "osDisk": {}, "dataDisks": [{ "name": "data" }] }));
    let disk = |name, owner: &Value| json!({ "id": id(Kind::Disk, name).to_string(), "managedBy": owner });
    let disks = [disk("free", &Value::Null), disk("data", &failed["id"]), disk("boot", &failed["id"])];
    server.will(
        [failed.clone(), failed, json!({ "value": disks }), json!({}), disk("boot", &Value::Null), json!({})].map(ok),
    );
    let how = Deletion { with_os_disk: true, force: false };
    server.client(&[]).delete_vm(&id(Kind::Vm, "vm"), how).await.unwrap();
    assert_eq!(server.lines()[3..], ["DELETE vm", "GET boot", "DELETE boot"]);
}

#[tokio::test]
async fn a_later_run_deletes_the_os_disk_only_if_it_is_the_same_one_and_free() {
    let (owner, boot) = (id(Kind::Vm, "vm"), id(Kind::Disk, "boot").to_string());
    let disk = |unique, owner: &str| json!({ "id": boot, "managedBy": owner, "properties": { "uniqueId": unique } });
    let how = Deletion { with_os_disk: true, force: false };
    for (later, last) in [(disk("a", ""), "DELETE boot"), (disk("b", ""), "GET boot"), (disk("a", "other"), "GET boot")]
    {
        let server = Server::start().await;
        let first = [vm(&json!({ "osDisk": { "managedDisk": { "id": boot } } })), disk("a", &owner.key()), json!({})];
        server.will(first.map(ok).into_iter().chain([refusal(403, "AuthorizationFailed")]));
        server.client(&[]).delete_vm(&owner, how).await.unwrap_err();
        server.will([refusal(404, "ResourceNotFound"), ok(later), ok(json!({}))]);
        let client = server.client(&[]);
        client.delete_vm(&owner, how).await.unwrap();
        assert_eq!(server.lines().last().unwrap(), last);
        assert!(!client.owes(&owner.key(), crate::Debt::OsDisk).await.unwrap());
    }
}
