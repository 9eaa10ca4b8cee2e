use serde_json::json;

use crate::bodies::{Body, STOPPED, compose, item, networks, nics, recompose};
use crate::lab::Lab;

fn clone(source: &str, attributes: &str, rest: &str) -> Body {
    let content = format!(r#"<Source href="{source}"/>{rest}"#);
    Body::post("action/cloneVApp", "cloneVAppParams", "CloneVAppParams", attributes, &content)
}

fn startup(items: &str) -> Body {
    Body::put("startupSection", &format!("<ovf:StartupSection><ovf:Info/>{items}</ovf:StartupSection>"))
}

#[test]
fn instantiating_maps_networks_and_adjusts_the_templates_vms() {
    for (keeps, expected) in [(true, json!(["net", "outside", "inside"])), (false, json!(["net"]))] {
        let lab = Lab::in_world(&format!("server.instantiate_keeps_networks = {keeps}"));
        let content = format!(
            r#"<InstantiationParams>{}</InstantiationParams><Source href="{}"/><SourcedItem><Source href="{}" name="edge"/>
            <NetworkAssignment innerNetwork="outside" containerNetwork="net"/></SourcedItem>"#,
            networks(&lab.network, "bridged"),
            lab.href("vAppTemplate", "Lab-Networked"),
            lab.href("vm", "router"),
        );
        let (part, media, root) =
            ("action/instantiateVAppTemplate", "instantiateVAppTemplateParams", "InstantiateVAppTemplateParams");
        let task = lab.finish(&lab.send(&lab.vdc, &Body::post(part, media, root, r#"name="app""#, &content)));
        assert_eq!(lab.look("/groups")[0]["networks"], expected);
        if !keeps {
            task.assert_error(200, "BAD_REQUEST", "\"inside\" does not exist");
            continue;
        }
        assert_eq!(lab.last_task_seconds(), 46.0 + 2.0 + 9.0);
        assert_eq!(lab.column("/vms", "ips"), json!([["10.0.0.10", "192.168.0.10"], ["192.168.0.11"]]));
        let vapp = &lab.look("/condition")["vapps"][0];
        assert_eq!([&vapp["metadata"][0]["key"], &vapp["vms"][1]["metadata"][0]["key"]], ["course", "role"]);
        assert_eq!(vapp["vms"][0]["startup"]["order"], 2);
    }
}

#[test]
fn a_whole_template_is_a_source_among_others() {
    let lab = Lab::new();
    let whole = format!(r#"<SourcedItem><Source href="{}"/></SourcedItem>"#, lab.href("vAppTemplate", "Lab-Networked"));
    lab.succeed(
        &lab.send(&lab.vdc, &compose("app", &(whole + &item(&lab.linux, "extra", &nics(&[("inside", "POOL")]))))),
    );
    assert_eq!(lab.column("/vms", "name"), json!(["router", "client", "extra"]));
}

#[test]
fn a_clone_of_a_running_vapp_is_suspended_and_a_stopped_one_can_be_moved() {
    let lab = Lab::new();
    let ((running, _), (stopped, _)) = (lab.vapp("running", ["vm"]), lab.vapp("stopped", ["vm"]));
    lab.succeed(&lab.power(&running, "powerOn"));
    lab.succeed(&lab.send(&lab.vdc, &clone(&running, r#"name="copy""#, "")));
    let moving = |source| clone(source, &format!(r#"name="moved" {STOPPED}"#), "<IsSourceDelete>true</IsSourceDelete>");
    lab.send(&lab.vdc, &moving(&running)).assert_error(400, "BAD_REQUEST", "Stop the vApp");
    lab.succeed(&lab.send(&lab.vdc, &moving(&stopped)));
    assert_eq!(lab.column("/groups", "name"), json!(["running", "copy", "moved"]));
    assert_eq!(lab.column("/groups", "status"), json!([4, 3, 8]));
}

#[test]
fn copying_a_vm_needs_it_off_and_keeps_its_vapp_busy() {
    let lab = Lab::new();
    let ((_, [source]), (target, _)) = (lab.vapp("from", ["source"]), lab.vapp("to", ["other"]));
    let copying = lab.send(&target, &recompose(&item(&source, "copy", "")));
    lab.power(&source, "powerOn").assert_error(400, "BUSY_ENTITY", "VDC_RECOMPOSE_VAPP");
    lab.succeed(&copying);
    assert_eq!(lab.column("/vms", "ips"), json!([["10.0.0.10"], ["10.0.0.11"], ["10.0.0.12"]]));
    lab.succeed(&lab.power(&source, "powerOn"));
    lab.send(&target, &recompose(&item(&source, "again", ""))).assert_error(400, "BAD_REQUEST", "Power off the VM");
}

#[test]
fn starting_a_vapp_follows_its_start_order() {
    let lab = Lab::new();
    let (vapp, _) = lab.vapp("app", ["a", "b", "c"]);
    lab.send(&vapp, &startup(r#"<ovf:Item ovf:id="d" ovf:order="1"/>"#)).assert_error(400, "BAD_REQUEST", "\"d\"");
    let items = r#"<ovf:Item ovf:id="a" ovf:order="1" ovf:startDelay="30"/><ovf:Item ovf:id="b" ovf:order="2" ovf:startDelay="99"/>
        <ovf:Item ovf:id="c" ovf:order="3" ovf:startAction="none"/>"#;
    lab.succeed(&lab.send(&vapp, &startup(items)));
    lab.succeed(&lab.power(&vapp, "powerOn"));
    assert_eq!(lab.last_task_seconds(), 9.0 + 30.0);
    assert_eq!(lab.column("/vms", "power"), json!(["on", "on", "off"]));
}

#[test]
fn a_standalone_vm_lives_in_a_hidden_vapp_that_goes_with_it() {
    let lab = Lab::new();
    let content = format!(
        r#"<SourcedVmTemplateItem><Source href="{}"/>
        <VmTemplateInstantiationParams>{}</VmTemplateInstantiationParams></SourcedVmTemplateItem>"#,
        lab.linux,
        nics(&[("lab-isolated", "POOL")]),
    );
    let (part, media, root) =
        ("action/instantiateVmTemplate", "instantiateVmTemplateParams", "InstantiateVmTemplateParams");
    let task = lab.finish(&lab.send(&lab.vdc, &Body::post(part, media, root, r#"name="solo""#, &content)));
    let vapp = lab.get(&task.attribute("Owner", "href"));
    assert_eq!([vapp.texts("autoNature"), vapp.texts("IpAddress")], [["true"], ["10.2.0.10"]]);
    assert_eq!(lab.look("/condition")["standalone_vms"][0]["name"], "solo");
    lab.succeed(&lab.delete(&vapp.attribute("Vm", "href")));
    assert_eq!(lab.look("/groups"), json!([]));
}
