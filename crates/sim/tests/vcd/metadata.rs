use reqwest::Method;
use serde_json::json;

use crate::bodies::{compose, item, metadata, product_section, recompose};
use crate::lab::{Lab, send};

#[test]
fn metadata_is_merged_queried_and_deleted_by_key() {
    let lab = Lab::new();
    let (_, [vm, _]) = lab.vapp("app", ["a", "b"]);
    for (key, value) in [("my key", "1"), ("role", "web")] {
        lab.succeed(&lab.send(&vm, &metadata("", key, value)));
    }
    assert_eq!(lab.last_task_seconds(), 2.0);
    assert_eq!(lab.get(&format!("{vm}/metadata/my%20key")).texts("Value"), ["1"]);
    let found = lab.get("/api/query?type=vm&fields=name,metadata:role&filter=metadata:role==STRING:w*");
    assert_eq!((found.records("name"), found.texts("Value")), (vec!["a".into()], vec!["web".into()]));

    lab.succeed(&lab.delete(&format!("{vm}/metadata/my%20key")));
    assert_eq!(
        lab.get(&format!("{vm}/metadata")).texts("Key"),
        ["role", "vm.origin.id", "vm.origin.name", "vm.origin.type"]
    );
    let number = metadata("", "n", "many").replacing("StringValue", "NumberValue");
    lab.send(&vm, &number).assert_error(400, "BAD_REQUEST", "'many'");
}

#[test]
fn only_a_vapps_own_metadata_is_accepted_during_a_recompose() {
    let lab = Lab::new();
    let (vapp, [vm]) = lab.vapp("app", ["vm"]);
    let running = lab.send(&vapp, &recompose(&item(&lab.linux, "new", "")));
    lab.send(&vm, &metadata("", "k", "v")).assert_error(400, "BUSY_ENTITY", "VDC_RECOMPOSE_VAPP");
    lab.succeed(&lab.send(&vapp, &metadata("", "k", "v")));
    lab.succeed(&running);
    assert_eq!(lab.look("/condition")["vapps"][0]["metadata"][0]["key"], "k");
}

#[test]
fn inline_properties_count_only_where_the_server_takes_them() {
    for (switch, fault, expected) in
        [(false, false, json!({})), (true, false, json!({ "k": "v" })), (true, true, json!({}))]
    {
        let lab = Lab::in_world(&format!("server.inline_product_section = {switch}"));
        if fault {
            lab.fault_next("ignore-inline", "");
        }
        lab.succeed(&lab.send(&lab.vdc, &compose("app", &item(&lab.linux, "vm", &product_section("k", "v")))));
        assert_eq!(lab.first_vm()["guest_properties"], expected);
    }
}

#[test]
fn security_tags_are_listed_with_their_holders() {
    let lab = Lab::new().at("37.0");
    let (_, vms) = lab.vapp("app", ["a", "b", "c"]);
    let list = |part: &str| lab.get(&format!("/cloudapi/1.0.0/securityTags/{part}")).json();
    for (vm, tags) in vms.iter().zip([json!(["web", "old"]), json!(["web"]), json!(["web"])]) {
        let url = format!("/cloudapi/1.0.0/securityTags/vm/{}", lab.get(vm).attribute("Vm", "id"));
        assert_eq!(send(lab.request(Method::PUT, &url).json(&json!({ "tags": tags }))).status, 200);
    }
    let page = list("entities?filter=tag==web&pageSize=2&page=2");
    assert_eq!((&page["resultTotal"], page["values"].as_array().unwrap().len()), (&json!(3), 1));
    assert_eq!(list("entities?filter=tag==old")["values"][0]["name"], "a");

    lab.succeed(&lab.delete(&vms[0]));
    assert_eq!(list("values")["values"], json!([{ "tag": "web" }]));
}
