use reqwest::Method;
use serde_json::json;

use crate::bodies::{Body, customization, delete_item, deploy, hardware, nics, recompose, reconfigure, spec, undeploy};
use crate::lab::{Lab, send};

fn state(lab: &Lab, href: &str) -> String {
    let body = lab.get(href);
    let root = if href.contains("/vm-") { "Vm" } else { "VApp" };
    format!("{} {}", body.attribute(root, "status"), body.attribute(root, "deployed"))
}

#[test]
fn a_vm_that_is_off_stays_deployed_until_undeployed() {
    let lab = Lab::new().at("37.0");
    let (vapp, [vm]) = lab.vapp("app", ["vm"]);
    lab.send(&vapp, &undeploy("powerOff")).assert_error(400, "BAD_REQUEST", "since vApp \"app\" is not running");
    lab.succeed(&lab.power(&vm, "powerOn"));
    lab.power(&vm, "powerOn").assert_error(400, "BAD_REQUEST", "already running");

    lab.succeed(&lab.power(&vm, "powerOff"));
    assert_eq!([state(&lab, &vm), state(&lab, &vapp)], ["8 true", "20 true"]);
    lab.delete(&vm).assert_error(400, "BAD_REQUEST", "Stop the VM and try again");
    lab.send(&vapp, &recompose(&delete_item(&vm))).assert_error(400, "BAD_REQUEST", "Stop the VM and try again");
    lab.delete(&vapp).assert_error(400, "BAD_REQUEST", "Stop the vApp and try again");

    lab.succeed(&lab.send(&vm, &undeploy("powerOff")));
    lab.succeed(&lab.delete(&vm));
    assert_eq!(state(&lab, &vapp), "1 false");
}

#[test]
fn a_whole_vapp_operation_acts_only_on_the_vms_that_need_it() {
    let lab = Lab::new();
    let (vapp, [a, _, _]) = lab.vapp("app", ["a", "b", "c"]);
    lab.succeed(&lab.power(&a, "powerOn"));
    assert_eq!(state(&lab, &vapp), "10 true");
    lab.succeed(&lab.power(&vapp, "powerOn"));
    assert_eq!(lab.look("/tasks")[2]["vms"], 2);
    assert_eq!(lab.column("/vms", "power_ons"), json!([1, 1, 1]));

    lab.succeed(&lab.send(&vapp, &undeploy("suspend")));
    assert_eq!(state(&lab, &vapp), "3 false");
    lab.succeed(&send(lab.request(Method::POST, &format!("{vapp}/action/discardSuspendedState"))));
    assert_eq!(state(&lab, &vapp), "8 false");
}

#[test]
fn a_guest_is_customized_at_first_boot_and_when_forced() {
    let lab = Lab::new();
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    for (attributes, customizations) in [("", 1), ("", 1), (r#"forceCustomization="true""#, 2)] {
        lab.succeed(&lab.send(&vm, &deploy(attributes)));
        assert_eq!(lab.look("/vms")[0]["customizations"], customizations);
        lab.succeed(&lab.send(&vm, &undeploy("powerOff")));
    }
}

#[test]
fn a_shutdown_needs_tools_in_the_guest() {
    let lab =
        Lab::in_world("catalog = [{ name = 'c', template = [{ name = 't', vm = [{ name = 'v', tools = false }] }] }]");
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    lab.succeed(&lab.power(&vm, "powerOn"));
    lab.finish(&lab.send(&vm, &undeploy("shutdown"))).assert_error(200, "INTERNAL_SERVER_ERROR", "VM tools");
    assert_eq!(state(&lab, &vm), "4 true");
    assert_eq!(lab.get(&vm).attributes("Task", "status"), ["error"]);
}

#[test]
fn a_running_vm_takes_only_hot_changes() {
    let lab = Lab::new();
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    let hot_add = "<VmCapabilities><MemoryHotAddEnabled>true</MemoryHotAddEnabled></VmCapabilities>";
    lab.succeed(&lab.send(&vm, &Body { media: "vmCapabilitiesSection", ..Body::put("vmCapabilities", hot_add) }));
    lab.succeed(&lab.power(&vm, "powerOn"));
    for (sections, part) in
        [(hardware(4, 1, 1024), "CPUs"), (hardware(2, 2, 1024), "cores"), (spec(512), "memory"), (nics(&[]), "NIC")]
    {
        lab.send(&vm, &reconfigure("vm", &sections)).assert_error(400, "BAD_REQUEST", part);
    }

    let hot =
        ["<Description>d</Description>".to_owned(), spec(2048), nics(&[("net", "POOL"); 2]), customization("host")];
    lab.succeed(&lab.send(&vm, &reconfigure("vm", &hot.concat())));
    let vm = &lab.look("/vms")[0];
    let settings = ["description", "memory", "ips", "computer_name"].map(|key| &vm[key]);
    assert_eq!(json!(settings), json!(["d", 2048, ["10.0.0.10", "10.0.0.11"], "host"]));
}
