use serde_json::json;

use crate::bodies::{Body, compose, hardware, item, networks, nics, recompose, reconfigure, spec};
use crate::lab::Lab;

fn sizing(lab: &Lab, name: &str) -> String {
    let found = lab.get(&format!("/cloudapi/2.0.0/vdcComputePolicies?filter=name=={name}")).json();
    let href = lab.url(&format!("/cloudapi/2.0.0/vdcComputePolicies/{}", found["values"][0]["id"].as_str().unwrap()));
    format!(r#"<ComputePolicy><VmSizingPolicy href="{href}"/></ComputePolicy>"#)
}

#[test]
fn one_item_changes_every_section() {
    let lab = Lab::new().at("38.1");
    let (vapp, [vm]) = lab.vapp("app", ["vm"]);
    let content = format!(
        r#"<ReconfigureItem href="{vm}" name="vm">
        <ovf:VirtualHardwareSection><ovf:Info/><vmw:ExtraConfig vmw:key="k" vmw:value="v"/></ovf:VirtualHardwareSection>
        {}<StorageProfile href="{}"/><BootOptions><EfiSecureBootEnabled>true</EfiSecureBootEnabled></BootOptions>
        </ReconfigureItem>"#,
        spec(512),
        lab.href("orgVdcStorageProfile", "fast"),
    );
    let body = recompose(&content)
        .replacing("<Memory", "<OsType>rhel9_64Guest</OsType><Firmware>efi</Firmware><Memory")
        .replacing("</Configured>", "</Configured><Limit>256</Limit><SharesLevel>HIGH</SharesLevel>")
        .replacing("vmx-19", "vmx-20");
    lab.succeed(&lab.send(&vapp, &body));
    assert_eq!(lab.last_task_seconds(), 5.0);

    let found = lab.first_vm();
    assert_eq!(
        [&found["os_type"], &found["firmware"], &found["disks"][0]["storage_profile"]],
        ["rhel9_64Guest", "efi", "fast"]
    );
    assert_eq!(found["memory_allocation"], json!({ "reservation": 0, "limit": 256, "shares": "high" }));
    assert_eq!([&found["extra_config"], &found["boot"]["secure"]], [&json!({ "k": "v" }), &json!(true)]);
    lab.send(&vm, &reconfigure("vm", &spec(512))).assert_error(400, "BAD_REQUEST", "cannot go down");

    lab.succeed(&lab.send(&vm, &Body { xml: lab.get(&vm).text, ..reconfigure("", "") }));
    assert_eq!(lab.first_vm(), found);
}

#[test]
fn a_sizing_policy_wins_over_sizes() {
    let lab = Lab::new();
    let body = compose("app", &item(&lab.linux, "vm", &hardware(8, 1, 8192)));
    lab.succeed(&lab.send(&lab.vdc, &body.replacing("</SourcedItem>", &(sizing(&lab, "large") + "</SourcedItem>"))));
    let vm = lab.first_vm();
    assert_eq!([&vm["cpus"], &vm["cores"], &vm["memory"]], [4, 2, 4096]);
    lab.send(&lab.href("vm", "vm"), &reconfigure("vm", &sizing(&lab, "east"))).assert_error(
        400,
        "BAD_REQUEST",
        "VmSizingPolicy",
    );
}

#[test]
fn a_policy_resizes_a_running_vm_where_the_server_allows() {
    for (switch, status) in [(true, 202), (false, 400)] {
        let lab = Lab::in_world(&format!("server.policy_resizes_running_vm = {switch}"));
        let (_, [vm]) = lab.vapp("app", ["vm"]);
        lab.succeed(&lab.power(&vm, "powerOn"));
        assert_eq!(lab.send(&vm, &reconfigure("vm", &sizing(&lab, "small"))).status, status);
    }
}

#[test]
fn a_secondary_address_needs_a_dual_stack_network() {
    let lab = Lab::new().at("37.0");
    let secondary = "<SecondaryIpAddressAllocationMode>POOL</SecondaryIpAddressAllocationMode></NetworkConnection>";
    let add = |parent: &str| {
        let networks = networks(&lab.href("orgVdcNetwork", parent), "bridged");
        let content = format!(
            "<InstantiationParams>{networks}</InstantiationParams>{}",
            item(&lab.linux, "vm", &nics(&[("net", "POOL")]))
        );
        lab.finish(&lab.send(&lab.vdc, &compose(parent, &content).replacing("</NetworkConnection>", secondary)))
    };
    add("lab-dual");
    assert_eq!(lab.look("/vms")[0]["nics"][0]["secondary_ip"], "fd00:4::10");
    add("lab-net").assert_error(200, "BAD_REQUEST", "not dual-stack");
}

#[test]
fn an_empty_vm_boots_from_media_that_can_be_ejected() {
    let lab = Lab::new();
    let vapp = lab.send(&lab.vdc, &compose("app", ""));
    lab.succeed(&vapp);
    let media = format!(r#"<Media href="{}"/>"#, lab.href("media", "installer.iso"));
    let body = recompose(&format!(r#"<CreateItem name="vm">{}{media}</CreateItem>"#, spec(512)))
        .replacing("<Memory", "<OsType>otherGuest</OsType><Memory");
    lab.succeed(&lab.send(vapp.header("location"), &body));
    assert_eq!([&lab.first_vm()["media"], &lab.first_vm()["disks"]], [&json!("installer.iso"), &json!([])]);

    let eject =
        Body::post("media/action/ejectMedia", "mediaInsertOrEjectParams", "MediaInsertOrEjectParams", "", &media);
    lab.succeed(&lab.send(&lab.href("vm", "vm"), &eject));
    lab.send(&lab.href("vm", "vm"), &eject).assert_error(400, "BAD_REQUEST", "not in VM");
}
