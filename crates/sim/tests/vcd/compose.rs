use serde_json::json;

use crate::bodies::{STOPPED, compose, customization, delete_item, hardware, item, nics, recompose, reconfigure, spec};
use crate::lab::Lab;

#[test]
fn a_new_vapp_is_sparse_until_its_task_ends() {
    let lab = Lab::new();
    let reply = lab.send(&lab.vdc, &compose("app", &item(&lab.linux, "vm", "")));
    assert_eq!((reply.status, reply.attribute("VApp", "status").as_str()), (201, "0"));
    assert!(reply.texts("Children").is_empty());
    lab.succeed(&reply);

    let vapp = lab.get(reply.header("location"));
    assert_eq!(vapp.attribute("VApp", "status"), "8");
    assert_eq!(vapp.attributes("NetworkConnection", "network"), ["none"]);
    assert!(vapp.texts("Tasks").is_empty());
}

#[test]
fn inline_settings_apply_except_the_mac() {
    let lab = Lab::new();
    let (vapp, []) = lab.vapp("app", []);
    let sections = [customization("host"), hardware(4, 2, 2048), nics(&[("net", "POOL")])].concat();
    let body = recompose(&item(&lab.linux, "vm", &sections))
        .replacing("</VmGeneralParams>", "</VmGeneralParams><VAppScopedLocalId>nonce</VAppScopedLocalId>")
        .replacing("</IsConnected>", "</IsConnected><MACAddress>00:50:56:aa:bb:cc</MACAddress>");
    lab.succeed(&lab.send(&vapp, &body));

    let vm = &lab.look("/vms")[0];
    let settings = ["cpus", "cores", "memory", "computer_name", "ips", "power"].map(|key| &vm[key]);
    assert_eq!(json!(settings), json!([4, 2, 2048, "host", ["10.0.0.10"], "off"]));
    assert_ne!(vm["nics"][0]["mac"], "00:50:56:aa:bb:cc");
    assert_eq!(lab.get(&vapp).texts("VAppScopedLocalId"), ["nonce"]);
}

#[test]
fn one_recompose_deletes_reconfigures_and_adds() {
    let lab = Lab::new();
    let (vapp, [a, b, c]) = lab.vapp("app", ["a", "b", "c"]);
    let change = format!(r#"<ReconfigureItem href="{c}" name="renamed">{}</ReconfigureItem>"#, spec(4096));
    let content = [item(&lab.linux, "a", ""), delete_item(&a), delete_item(&b), change].concat();
    lab.succeed(&lab.send(&vapp, &recompose(&content)));
    assert_eq!(lab.column("/vms", "name"), json!(["renamed", "a"]));
    assert_eq!(lab.column("/vms", "memory"), json!([4096, 1024]));
    assert_eq!(lab.query("vm", "name==renamed").records("href"), [c]);
    assert_eq!(lab.look("/tasks")[1]["vms"], 4);
}

#[test]
fn power_defaults_to_on() {
    for (starts_all, power) in [(true, ["on", "on"]), (false, ["off", "on"])] {
        let lab = Lab::in_world(&format!("server.recompose_starts_all = {starts_all}"));
        let (vapp, _) = lab.vapp("app", ["old"]);
        lab.succeed(&lab.send(&vapp, &recompose(&item(&lab.linux, "new", "")).replacing(STOPPED, "")));
        assert_eq!(lab.column("/vms", "power"), json!(power));
    }
}

#[test]
fn names_are_unique_and_hold_any_text() {
    const NAME: &str = "R&D <é>, (1);*";
    let lab = Lab::new();
    let (vapp, [_, other]) = lab.vapp(NAME, [NAME, "other"]);
    assert_eq!(lab.get(&vapp).attributes("Vm", "name"), [NAME, "other"]);

    lab.send(&lab.vdc, &compose(NAME, "")).assert_error(400, "DUPLICATE_NAME", NAME);
    lab.send(&vapp, &recompose(&item(&lab.linux, NAME, ""))).assert_error(400, "DUPLICATE_NAME", "already a VM named");
    lab.send(&vapp, &recompose(&item(&lab.linux, "twin", "").repeat(2))).assert_error(400, "DUPLICATE_NAME", "twin");
    lab.send(&other, &reconfigure("R&amp;D &lt;é>, (1);*", "")).assert_error(400, "DUPLICATE_NAME", NAME);

    let second_vdc = lab.query("orgVdc", "name==lab-vdc-2").records("href").remove(0);
    lab.succeed(&lab.send(&second_vdc, &compose(NAME, "")));
}

#[test]
fn a_bad_item_fails_the_task_and_leaves_what_the_world_says() {
    for (setting, statuses, next_address) in [
        ("keep", json!([8, -1]), "10.0.0.11"),
        ("keep-usable", json!([8]), "10.0.0.11"),
        ("rollback", json!([]), "10.0.0.10"),
    ] {
        let lab = Lab::in_world(&format!("server.half_failed_batch = '{setting}'"));
        let (vapp, []) = lab.vapp("app", []);
        let items = [("a", 512), ("b", 513), ("c", 512)]
            .map(|(name, memory)| item(&lab.linux, name, &(hardware(1, 1, memory) + &nics(&[("net", "POOL")]))));
        lab.finish(&lab.send(&vapp, &recompose(&items.concat()))).assert_error(200, "BAD_REQUEST", "multiple of 4 MB");
        assert_eq!(lab.column("/vms", "status"), statuses, "{setting}");
        assert_eq!(lab.get(&vapp).attributes("Task", "status"), ["error"]);

        let (_, [next]) = lab.vapp("next", ["vm"]);
        assert_eq!(lab.get(&next).texts("IpAddress"), [next_address], "{setting}");
    }
}

#[test]
fn a_eula_must_be_accepted() {
    let lab = Lab::in_world("catalog = [{ name = 'c', template = [{ name = 't', eula = 'Be good.' }] }]");
    let added = item(&lab.linux, "vm", "");
    lab.send(&lab.vdc, &compose("app", &added)).assert_error(400, "BAD_REQUEST", "EULA");
    lab.succeed(&lab.send(&lab.vdc, &compose("app", &(added + "<AllEULAsAccepted>true</AllEULAsAccepted>"))));
}

#[test]
fn unknown_server_behaviour_can_go_either_way() {
    for on in [true, false] {
        let lab = Lab::in_world(&format!(
            "[server]\nchildren_carry_spec = {on}\nembedded_passwords = {on}\ninline_spec_section = {on}"
        ));
        let (vapp, []) = lab.vapp("app", []);
        lab.succeed(&lab.send(&vapp, &recompose(&item(&lab.linux, "vm", &(spec(512) + &customization("host"))))));
        assert_eq!(lab.look("/vms")[0]["memory"], if on { 512 } else { 1024 });

        let body = lab.get(&vapp);
        assert_eq!([body.text.contains("VmSpecSection"), body.text.contains("hunter2")], [on, on]);
        let vm = body.attribute("Vm", "href");
        assert_eq!(lab.get(&vm).texts("NumCpus"), ["2"]);
        assert_eq!(lab.get(&format!("{vm}/guestCustomizationSection/")).texts("AdminPassword"), ["hunter2"]);
    }
}

#[test]
fn metadata_and_tags_follow_the_version() {
    for (product, api, keys, tags) in [("10.2", "35.2", 0, 404), ("10.4", "37.2", 0, 200), ("10.5", "37.0", 3, 200)] {
        let lab = Lab::in_world(&format!("server.version = '{product}'")).at(api);
        let (_, [vm]) = lab.vapp("app", ["vm"]);
        assert_eq!(lab.get(&format!("{vm}/metadata")).texts("Key").len(), keys);
        for part in [format!("vm/{}", lab.get(&vm).attribute("Vm", "id")), "values".to_owned()] {
            assert_eq!(lab.get(&format!("/cloudapi/1.0.0/securityTags/{part}")).status, tags);
        }
    }
}
