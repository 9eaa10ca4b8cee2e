use serde_json::json;

use crate::lab::{Lab, NIC, VM, attach, disk, id, located, nic, public_ip, vm, with};

const SIZE: &str = "/properties/hardwareProfile/vmSize";

#[test]
fn ids_come_back_in_another_case() {
    let lab = Lab::new();
    let set = "availabilitySets/set";
    lab.make(set, &with(located(&json!({})), "/sku/name", json!("Aligned")));
    lab.make(NIC, &nic(&json!({})));
    let created = lab.put(VM, &with(vm(NIC), "/properties/availabilitySet/id", json!(id(set)))).ok().json();
    assert!(created["properties"]["storageProfile"]["osDisk"]["managedDisk"]["id"].is_null());

    let shown = lab.properties("virtualMachines/VM");
    assert_eq!(shown["availabilitySet"]["id"], id("availabilitySets/SET"));
    assert_eq!(lab.properties(set)["virtualMachines"][0]["id"], id("virtualMachines/VM").replace("/lab/", "/LAB/"));
    let os_disk = &shown["storageProfile"]["osDisk"];
    let name = format!("disks/{}", os_disk["name"].as_str().unwrap());
    assert_eq!(os_disk["managedDisk"]["id"], id(&name).replace("/lab/", "/LAB/"));
    assert_eq!(lab.get(&name).json()["managedBy"], id(VM));
}

#[test]
fn secrets_are_not_shown_and_survive_a_round_trip() {
    let lab = Lab::new();
    lab.make(NIC, &nic(&json!({})));
    let body = with(vm(NIC), "/properties/osProfile/customData", json!("Y3VzdG9t"));
    lab.make(VM, &with(body, "/properties/userData", json!("dXNlcg==")));
    let (shown, before) = (lab.get(VM), lab.look("/condition"));
    let listed = lab.get("virtualMachines").text;
    assert!(
        ["Simulated-only-1", "Y3VzdG9t", "dXNlcg=="]
            .iter()
            .all(|secret| !shown.text.contains(secret) && !listed.contains(secret))
    );
    assert!(!lab.put(VM, &shown.json()).ok().headers.contains_key("azure-asyncoperation"));
    assert_eq!(lab.look("/condition"), before);
    assert_eq!(lab.properties("virtualMachines/vm?$expand=userData")["userData"], "dXNlcg==");
}

#[test]
fn some_changes_need_deallocation_and_some_are_never_allowed() {
    let lab = Lab::with_vm();
    let change = |pointer, value| lab.patch(VM, &with(json!({}), pointer, value));
    change("/properties/osProfile/computerName", json!("other")).refused(409, "PropertyChangeNotAllowed");
    change("/properties/priority", json!("Spot")).refused(409, "PropertyChangeNotAllowed");
    change("/zones", json!(["1"])).refused(409, "PropertyChangeNotAllowed");
    lab.finish(change(SIZE, json!("Standard_D4s_v5")));
    assert!(!lab.get("virtualMachines/vm/vmSizes").text.contains("Standard_D4s_v3"));
    let os_disk = format!("disks/{}", lab.properties(VM)["storageProfile"]["osDisk"]["name"].as_str().unwrap());
    let grow = || lab.patch(&os_disk, &json!({"properties": {"diskSizeGB": 64}}));

    lab.finish(lab.post("virtualMachines/vm/powerOff"));
    assert_eq!(lab.power(), "PowerState/stopped");
    change(SIZE, json!("Standard_D4s_v3")).refused(409, "OperationNotAllowed");
    grow().refused(409, "OperationNotAllowed");

    lab.post("virtualMachines/vm/deallocate").ok();
    assert_eq!(lab.power(), "PowerState/deallocating");
    change(SIZE, json!("Standard_D4s_v3")).refused(409, "AnotherOperationInProgress");
    lab.advance(44);
    lab.finish(change(SIZE, json!("Standard_D4s_v3")));
    lab.finish(grow());
    assert!(lab.properties(VM)["storageProfile"]["osDisk"]["diskSizeGB"].is_null());
    lab.finish(lab.post("virtualMachines/vm/start"));
    assert_eq!(lab.properties(VM)["storageProfile"]["osDisk"]["diskSizeGB"], 64);
    lab.patch(&os_disk, &json!({"properties": {"diskSizeGB": 32}})).refused(400, "BadRequest");
}

#[test]
fn a_disk_is_held_until_its_detach_has_ended() {
    let lab = Lab::with_vm();
    let names = ["disks/a", "disks/b", "disks/c", "disks/d", "disks/e"];
    for name in names {
        lab.make(name, &disk());
    }
    lab.patch(VM, &attach(&names)).refused(409, "OperationNotAllowed");
    lab.patch(VM, &attach(&["disks/a", "disks/a"])).refused(400, "InvalidParameter");
    lab.finish(lab.patch(VM, &attach(&names[..4])));
    assert_eq!(lab.properties("disks/a")["diskState"], "Attached");
    lab.finish(lab.patch("disks/a", &json!({"properties": {"diskSizeGB": 64}})));

    lab.patch(VM, &attach(&[])).ok();
    lab.delete("disks/a").refused(409, "OperationNotAllowed");
    lab.advance(17);
    lab.delete("disks/a").ok();
}

#[test]
fn zones_must_agree() {
    let lab = Lab::new();
    let in_zone = |body, zone| with(body, "/zones", json!([zone]));
    lab.make("publicIPAddresses/ip", &in_zone(public_ip(), "2"));
    lab.make(NIC, &nic(&json!({"publicIPAddress": {"id": id("publicIPAddresses/ip")}})));
    lab.put(VM, &in_zone(vm(NIC), "1"))
        .refused(400, "ComputeResourceZoneConstraintDoesNotMatchPublicIPAddressZoneConstraint");
    lab.make(VM, &in_zone(vm(NIC), "2"));
    assert_eq!(lab.get("disks").json()["value"][0]["zones"], json!(["2"]));
    for (name, body) in [("disks/regional", disk()), ("disks/far", in_zone(disk(), "3"))] {
        lab.make(name, &body);
        lab.patch(VM, &attach(&[name])).refused(400, "BadRequest");
    }
    lab.make("disks/near", &in_zone(disk(), "2"));
    lab.patch(VM, &attach(&["disks/near"])).ok();
}

#[test]
fn delete_options_take_parts_with_the_vm() {
    let lab = Lab::new();
    lab.make("publicIPAddresses/ip", &with(public_ip(), "/properties/deleteOption", json!("Delete")));
    lab.make(NIC, &nic(&json!({"publicIPAddress": {"id": id("publicIPAddresses/ip")}})));
    let data = |name, lun, option| json!({"name": name, "lun": lun, "createOption": "Empty", "diskSizeGB": 8, "deleteOption": option});
    let mut body =
        with(vm(NIC), "/properties/networkProfile/networkInterfaces/0/properties/deleteOption", json!("Delete"));
    body = with(body, "/properties/storageProfile/osDisk/deleteOption", json!("Delete"));
    lab.make(
        VM,
        &with(
            body,
            "/properties/storageProfile/dataDisks",
            json!([data("gone", 0, "Delete"), data("kept", 1, "Detach")]),
        ),
    );
    lab.finish(lab.delete(VM));
    assert_eq!(lab.column("/resources", "name"), json!(["lab", "kept", "net", "a"]));
}

#[test]
fn a_bad_vm_is_refused_and_leaves_no_disk() {
    let lab = Lab::new();
    lab.make(NIC, &nic(&json!({})));
    for (pointer, value, complaint) in [
        (SIZE, json!("Small"), "vmSize"),
        ("/properties/osProfile/adminUsername", json!("root"), "reserved"),
        ("/properties/osProfile/adminPassword", json!("simple"), "adminPassword"),
        ("/properties/osProfile/customData", json!("#cloud-config"), "customData"),
        ("/properties/osProfile/linuxConfiguration/disablePasswordAuthentication", json!(true), "publicKeys"),
        ("/properties/storageProfile/osDisk/diskSizeGB", json!(10), "smaller"),
        ("/properties/storageProfile/dataDisks", json!([{"lun": 0, "createOption": "Empty"}]), "diskSizeGB"),
        ("/properties/networkProfile/networkInterfaces", json!([]), "networkInterfaces"),
    ] {
        let reply = lab.put(VM, &with(vm(NIC), pointer, value));
        assert!(reply.status >= 400 && reply.text.contains(complaint), "{pointer}: {}", reply.text);
    }
    assert_eq!(lab.get("disks").json(), json!({"value": []}));
}
