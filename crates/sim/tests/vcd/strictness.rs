use reqwest::Method;

use crate::bodies::{Body, compose, delete_item, hardware, item, recompose, reconfigure, spec};
use crate::lab::{Lab, send};

#[test]
fn bodies_are_held_to_the_schema() {
    let lab = Lab::new();
    let (vapp, [vm]) = lab.vapp("app", ["vm"]);
    let added = item(&lab.linux, "new", &hardware(2, 1, 512));
    let add = || recompose(&added);
    for (body, words) in [
        (recompose(&(delete_item(&vm) + &added)), "cvc-complex-type.2.4.a"),
        (add().replacing("<Name>", "<Colour/><Name>"), ":Colour}"),
        (add().replacing("<ovf:Info/>", ""), ":Info}' is expected"),
        (add().replacing("<ovf:Info/>", "<Info/>"), ":Info}' is expected"),
        (add().replacing("<rasd:InstanceID>1</rasd:InstanceID>", ""), "InstanceID"),
        (add().replacing(">512<", ">lots<"), "'lots' is not a valid value"),
        (add().replacing("powerOn", "poweron"), "Attribute 'poweron'"),
        (add().replacing("vcloud/v1.5", "vcloud/v1"), "cvc-elt.1"),
        (add().replacing("</SourcedItem>", ""), "not XML"),
        (recompose("<DeleteItem/>"), "'href' must appear"),
    ] {
        lab.send(&vapp, &body).assert_error(400, "BAD_REQUEST", words);
    }
    assert_eq!(lab.look("/stats")["tasks"], 1);
}

#[test]
fn elements_newer_than_the_requested_version_are_unknown() {
    let lab = Lab::new().at("37.0");
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    let body =
        reconfigure("vm", &spec(512)).replacing("<MemoryResourceMb>", "<Firmware>bios</Firmware><MemoryResourceMb>");
    lab.send(&vm, &body).assert_error(400, "BAD_REQUEST", "Firmware");
    assert!(lab.get(&vm).texts("Firmware").is_empty());

    let lab = lab.at("37.1");
    lab.succeed(&lab.send(&vm, &body));
    assert_eq!(lab.get(&vm).texts("Firmware"), ["bios"]);
}

#[test]
fn headers_are_checked() {
    let lab = Lab::new();
    let wrong_type = Body { media: "vApp", ..compose("app", "") };
    lab.send(&lab.vdc, &wrong_type).assert_error(415, "UNSUPPORTED_MEDIA_TYPE", "composeVAppParams");
    for (accept, words) in [("application/*+xml", "no API version"), ("application/json;version=37.0", "is xml")] {
        let request = lab.http.get(lab.url("/api/org")).bearer_auth(&lab.token).header("accept", accept);
        send(request).assert_error(406, "NOT_ACCEPTABLE", words);
    }
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    let lab = Lab::new().at("38.1");
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    lab.get("/api/admin/extension").assert_error(501, "NOT_SIMULATED", "GET /api/admin/extension");
    send(lab.request(Method::POST, &format!("{vm}/action/createSnapshot"))).assert_error(
        501,
        "NOT_SIMULATED",
        "createSnapshot",
    );

    let protocol = "<BootOptions><NetworkBootProtocol>IPv6</NetworkBootProtocol></BootOptions>";
    for (body, name) in [
        (reconfigure("vm", protocol), "NetworkBootProtocol"),
        (reconfigure("vm", "<ovf:ProductSection><ovf:Info/><ovf:Vendor/></ovf:ProductSection>"), "Vendor"),
        (reconfigure("vm", &spec(512)).replacing("<Memory", "<OsType>os2Guest</OsType><Memory"), "os2Guest"),
    ] {
        lab.send(&vm, &body).assert_error(400, "NOT_SIMULATED", name);
    }
}

#[test]
fn a_vm_can_be_sent_back_as_it_was_read() {
    let lab = Lab::in_world("server.embedded_passwords = true").at("38.1");
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    let before = lab.get(&vm).text;
    lab.succeed(&lab.send(&vm, &Body { xml: before.clone(), ..reconfigure("", "") }));
    assert_eq!(lab.get(&vm).text, before);
}

#[test]
fn a_deleted_entity_is_forbidden_or_not_found() {
    for (status, code) in [(403, "ACCESS_TO_RESOURCE_IS_FORBIDDEN"), (404, "RESOURCE_NOT_FOUND")] {
        let lab = Lab::in_world(&format!("server.missing_entity_status = {status}"));
        let (vapp, [vm]) = lab.vapp("app", ["vm"]);
        lab.succeed(&lab.delete(&vapp));
        lab.get(&vapp).assert_error(status, code, "entity.vapp:");
        lab.get(&vm).assert_error(status, code, "entity.vm:");
    }
}
