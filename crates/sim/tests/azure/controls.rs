use reqwest::Method;
use serde_json::{Value, json};

use crate::common::Served;
use crate::lab::{Lab, NIC, VM, WORLD, disk, id, nic, vm, with};

#[test]
fn vms_drift_and_vanish_behind_the_clients_back() {
    let lab = Lab::with_vm();
    let seen =
        || ["name", "group", "power", "cpus", "memory", "ips", "zone"].map(|key| lab.look("/vms")[0][key].take());
    assert_eq!(json!(seen()), json!(["vm", "lab", "on", 2, 8192, ["10.0.0.4"], null]));
    lab.control(Method::PATCH, "/vms/vm", &json!({"power": "off", "cpus": 4})).ok();
    assert_eq!(json!(seen()[2..5]), json!(["off", 4, 16384]));
    assert_eq!(lab.power(), "PowerState/stopped");
    assert_eq!(lab.get(VM).json()["etag"], "\"3\"");
    assert_eq!(lab.control(Method::PATCH, "/vms/vm", &json!({"cpus": 3})).status, 400);

    lab.control(Method::DELETE, "/vms/vm", &Value::Null).ok();
    lab.get(VM).refused(404, "ResourceNotFound");
    let under_way = lab.put("disks/new", &disk());
    lab.control(Method::DELETE, "/groups/lab", &Value::Null).ok();
    lab.advance(5);
    assert_eq!(lab.operation(&under_way)["status"], "Canceled");
    assert_eq!(lab.look("/resources"), json!([]));
}

#[test]
fn another_user_writes_at_once_and_by_the_same_rules() {
    let lab = Lab::new();
    let arm = |method, target, body: &Value| lab.control(method, &format!("/arm{}", id(target)), body);
    assert_eq!(arm(Method::PUT, VM, &vm(NIC)).status, 400);
    arm(Method::PUT, NIC, &nic(&json!({}))).ok();
    assert_eq!(arm(Method::PUT, VM, &vm(NIC)).json()["properties"]["provisioningState"], "Succeeded");
    assert_eq!(arm(Method::DELETE, NIC, &Value::Null).status, 409);
    arm(Method::POST, "virtualMachines/vm/deallocate", &Value::Null).ok();
    assert_eq!(lab.look("/stats")["requests"], 0);
    assert_eq!(lab.power(), "PowerState/deallocated");
    assert_eq!(lab.column("/log", "status"), json!([200]));
}

#[test]
fn the_condition_ignores_spelling_and_order_but_not_settings() {
    let condition = |body: &Value, nics: [&str; 2]| {
        let lab = Lab::new();
        for name in nics {
            lab.make(name, &nic(&json!({})));
        }
        lab.make(VM, body);
        lab.look("/condition")
    };
    let plain = condition(&vm(NIC), [NIC, "networkInterfaces/b"]);
    let spelt_out = with(vm("networkInterfaces/NIC"), "/properties/priority", json!("regular"));
    assert_eq!(condition(&spelt_out, ["networkInterfaces/b", NIC]), plain);
    let other = with(vm(NIC), "/properties/osProfile/adminPassword", json!("Simulated-only-2"));
    assert_ne!(condition(&other, [NIC, "networkInterfaces/b"]), plain);
    assert!(!plain.to_string().contains("Simulated-only"));
}

#[test]
fn the_reports_show_the_operations() {
    let lab = Lab::with_vm();
    assert!(lab.simulation.summary().contains("add VMs               1        60 s"));
    assert!(lab.simulation.timeline().contains("createVm"));
}

#[test]
fn the_documented_world_loads_however_it_is_saved() {
    let page = include_str!("../../../../docs/simulator/azure.md");
    let world = page.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let lab = Lab::in_world(&format!("\u{feff}{}", world.replace('\n', "\r\n")));
    assert_eq!(lab.look("/vms").as_array().unwrap().len(), 3);
    let guard = lab.properties("/resourceGroups/shared/providers/Microsoft.Network/networkSecurityGroups/guard");
    assert_eq!([&guard["subnets"], &guard["securityRules"]].map(|list| list.as_array().unwrap().len()), [1, 1]);
}

#[test]
fn a_bad_world_names_the_line() {
    for (more, complaint) in [
        ("security_group = \"none\"", "line 8: Resource /subscriptions"),
        ("vms = 10001", "line 10: a world can start with at most"),
        ("[images]\n\"a:b:c:latest\" = \"Linux\"", "line 11: expected PUBLISHER:OFFER:SKU"),
        ("[images]\n\"a:b:c\" = \"linux\"", "line 11: unknown variant `linux`, expected `Linux` or `Windows`"),
        ("colour = 1", "line 10: unknown field `colour`"),
        ("[[groups]]\nname = \"LAB\"", "line 11: `LAB` is there twice"),
        ("[server]\nbucket_scale = 0", "line 11: expected a number"),
    ] {
        Served::assert_world_is_refused("azure", format!("{WORLD}{more}").as_bytes(), complaint);
    }
    for (id, complaint) in
        [("routeTables/t", "expected an id"), ("g/providers/Microsoft.Compute/disks/d", "is simulated")]
    {
        Served::assert_world_is_refused("azure", format!("outside = [{id:?}]").as_bytes(), complaint);
    }
}
