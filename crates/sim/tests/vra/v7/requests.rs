use serde_json::{Value, json};

use super::{CONSUMER, Seven};
use crate::common::column;
use crate::lab::{PROVISION, row, text};

#[test]
fn a_request_goes_through_its_phases() {
    let vra = Seven::in_world("server.intake_seconds = 10");
    let request = vra.order("Three-tier");
    assert_eq!(vra.stage(&request), ["SUBMITTED", "PENDING_PRE_APPROVAL"]);
    assert_eq!(vra.views(&request), json!([]));
    vra.advance(10 + PROVISION - 1);
    assert_eq!(vra.stage(&request), ["IN_PROGRESS"; 2]);
    assert_eq!(column(&vra.views(&request), "resourceType"), json!(["composition.resource.type.deployment"]));
    vra.advance(1);
    assert_eq!(vra.stage(&request), ["SUCCESSFUL"; 2]);
    assert_eq!(vra.column("/vms", "component"), json!(["web", "app", "db"]));
}

#[test]
fn what_a_template_says_is_built() {
    let vra = Seven::in_world("groups = ['lab', 'sales']");
    let sales = row(&vra.read("/identity/api/tenants/lab/subtenants")["content"], "name", "sales");
    let mut template = vra.template("CentOS-dhcp");
    template["businessGroupId"] = sales["id"].clone();
    template["requestedFor"] = json!("other@lab.test");
    template["data"]["site"] = json!("R&D <é>");
    template["data"]["_leaseDays"] = json!("5");
    for (key, value) in [("_cluster", json!(2)), ("cpu", json!("4")), ("storage", json!(20)), ("a.b", json!("c"))] {
        template["data"]["CentosOS"]["data"][key] = value;
    }
    let made = vra.provision_from(&template);

    let deployment = vra.catalog(&format!("deployments/{}", made.deployment));
    let data = &row(&deployment["components"], "name", "sales0002")["data"];
    let found = ["MachineCPU", "MachineStorage", "a.b", "site"].map(|key| &data[key]);
    assert_eq!(json!(found), json!([4, 20, "c", "R&D <é>"]));
    assert_eq!(deployment["owners"][0]["id"], "other@lab.test");
    let [created, expires] = ["createdDate", "expiryDate"].map(|key| text(&deployment[key]).parse::<jiff::Timestamp>());
    assert_eq!(expires.unwrap().duration_since(created.unwrap()).as_hours(), 5 * 24);
}

#[test]
fn a_bad_template_is_refused_and_starts_nothing() {
    let vra = Seven::in_world("");
    let template = vra.template("CentOS-dhcp");
    let component = template["data"]["CentosOS"].clone();
    for (place, key, value, words) in [
        ("", "colour", json!(1), "unknown field `colour`"),
        ("", "type", json!("x"), "`type` must be"),
        ("", "businessGroupId", json!("x"), "no business group"),
        ("", "requestedFor", json!("nobody"), "no user nobody"),
        ("/data", "Centos", component, "no component `Centos`"),
        ("/data", "CentosOS", json!({"cpu": 2}), "needs `classId` and `data`"),
        ("/data", "_leaseDays", json!(0), "_leaseDays must be"),
        ("/data", "_number_of_instances", json!(2), "NOT_SIMULATED"),
        ("/data/CentosOS/data", "cpu", json!(""), "CentosOS.cpu must be"),
        ("/data/CentosOS/data", "storage", json!(7), "from 8 to"),
        ("/data/CentosOS/data", "description", json!(7), "must be text"),
        ("/data/CentosOS/data", "nics", json!([]), "NOT_SIMULATED"),
    ] {
        let mut body = template.clone();
        body.pointer_mut(place).unwrap()[key] = value;
        vra.submit(&body).assert_error(400, words);
    }
    assert_eq!(vra.look("/requests"), json!([]));
}

#[test]
fn a_rule_decides_how_a_request_ends() {
    for (world, rule, stage, machines, rows) in [
        ("", json!({"approval": "reject"}), ["PRE_REJECTED", "REJECTED"], 0, 0),
        ("", json!({"approval": "reject", "post_approval": true}), ["POST_REJECTED", "REJECTED"], 0, 0),
        ("", json!({"outcome": "fail"}), ["PROVIDER_FAILED", "FAILED"], 0, 0),
        ("keeps_failed_deployment = true", json!({"outcome": "fail"}), ["PROVIDER_FAILED", "FAILED"], 0, 1),
        ("", json!({"outcome": "partial"}), ["PARTIALLY_SUCCESSFUL"; 2], 1, 3),
        ("partial_phase = 'SUCCESSFUL'", json!({"outcome": "partial"}), ["PARTIALLY_SUCCESSFUL", "SUCCESSFUL"], 1, 3),
    ] {
        let (vra, mut rule) = (Seven::in_world(&format!("[vra7]\n{world}")), rule);
        (rule["action"], rule["times"], rule["message"]) = (json!("provision"), json!(1), json!("No room"));
        vra.set_rules(&json!([rule]));
        let request = vra.order("Three-tier");
        vra.advance(PROVISION);
        assert_eq!(vra.stage(&request), stage);
        assert_eq!(vra.catalog(&format!("requests/{request}"))["requestCompletion"]["completionDetails"], "No room");
        let count = |list: Value| list.as_array().unwrap().len();
        assert_eq!([count(vra.look("/vms")), count(vra.views(&request))], [machines, rows], "{rule}");
        assert_eq!(vra.stage(&vra.provision("Three-tier").request), ["SUCCESSFUL"; 2]);
    }
}

#[test]
fn an_approval_comes_in_its_time_or_from_a_control() {
    let vra = Seven::in_world(
        "rule = [{ item = 'CentOS-dhcp', approval = 'hold' }, { approval = 'grant', approval_seconds = 1000 }]",
    );
    let [held, timed] = ["CentOS-dhcp", "CentOS-static"].map(|item| vra.order(item));
    vra.advance(999);
    assert_eq!(vra.stage(&timed), ["PENDING_PRE_APPROVAL"; 2]);
    vra.advance(1 + PROVISION);
    assert_eq!(vra.column("/requests", "status"), json!(["awaiting-approval", "successful"]));
    vra.decide(&timed, "reject").assert_error(409, "not waiting");
    vra.decide(&held, "approve").expect(200);
    assert_eq!(vra.stage(&held), ["IN_PROGRESS"; 2]);
}

#[test]
fn what_does_not_exist_has_its_own_code() {
    let (vra, id) = (Seven::in_world("vra7.version = '7.4'"), uuid::Uuid::nil());
    for (path, status, code) in
        [("entitledCatalogItems", 404, 20116), ("requests", 404, 20111), ("resources", 400, 10101)]
    {
        assert_eq!(vra.get(&format!("{CONSUMER}/{path}/{id}")).expect(status).json()["errors"][0]["code"], code);
    }
    let made = vra.provision("CentOS-dhcp");
    vra.get(&format!("{CONSUMER}/deployments/{}", made.deployment)).expect(404);
}
