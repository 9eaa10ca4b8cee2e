use serde_json::{Value, json};

use super::{DEPLOYMENTS, Eight};
use crate::lab::{ACTION, PROVISION, row, text};

#[test]
fn a_deployment_succeeds_before_its_dhcp_address_shows() {
    let vra = Eight::in_world("");
    let deployment = vra.order("Three-tier", "it", &json!({"web_count": 2}));
    assert_eq!(vra.statuses(&deployment), ["CREATE_INPROGRESS", "INPROGRESS"]);
    vra.advance(PROVISION);
    assert_eq!(vra.statuses(&deployment), ["CREATE_SUCCESSFUL", "SUCCESSFUL"]);
    let addresses = |name| {
        let properties = vra.resource(&deployment, name)["properties"].take();
        json!([properties["address"], properties["networks"][0]["address"]])
    };
    vra.advance(599 - PROVISION);
    assert_eq!([addresses("web[1]"), addresses("db")], [json!([null, null]), json!(["10.0.0.10", "10.0.0.10"])]);
    vra.advance(1);
    assert_eq!(addresses("web[1]"), json!(["10.0.128.2", "10.0.128.2"]));
}

#[test]
fn a_deployment_embeds_only_a_summary_of_its_resources() {
    let vra = Eight::in_world("");
    let deployment = vra.provision("CentOS-static", &json!({}));
    let address = |version| {
        let read = vra.read(&format!("{deployment}?expand=resources&apiVersion={version}"));
        row(&read["resources"], "name", "CentosOS")["properties"]["address"].take()
    };
    assert_eq!([address("2019-01-15"), address("2020-08-25")], [json!("10.0.0.10"), Value::Null]);
}

#[test]
fn a_bad_request_is_refused_and_starts_nothing() {
    let vra = Eight::in_world("other_deployments = 1");
    let path = format!("{}/request", vra.item("CentOS-dhcp"));
    for (key, value, status, words) in [
        ("colour", json!(1), 400, "unknown field `colour`"),
        ("deploymentName", json!("other-1"), 400, "already exists"),
        ("deploymentName", json!(" "), 400, "needs a name"),
        ("projectId", json!("lab"), 400, "no project lab"),
        ("version", json!("3"), 404, "No version"),
        ("bulkRequestCount", json!(2), 400, "limit of 1"),
        ("inputs", json!({"cpu": "2"}), 400, "must be of the type"),
        ("inputs", json!({"cpu": 99}), 400, "from 1 to 32"),
        ("inputs", json!({"gpu": 1}), 400, "no input `gpu`"),
    ] {
        let mut body = json!({"deploymentName": "it", "projectId": vra.project()});
        body[key] = value;
        vra.post(&path, &body).assert_error(status, words);
    }
    assert_eq!(vra.column("/requests", "group"), json!(["other-1"]));
    for (query, status) in [("/other-1", 200), ("/it", 404), ("?name=other-1", 200)] {
        vra.get(&format!("{DEPLOYMENTS}/names{query}")).expect(status);
    }
}

#[test]
fn approval_and_failure_show_in_the_last_request() {
    let vra = Eight::in_world("rule = [{ times = 2, approval = 'hold' }, { outcome = 'fail', message = 'No room' }]");
    let [rejected, cancelled, failed] = ["a", "b", "c"].map(|name| vra.order("CentOS-dhcp", name, &json!({})));
    vra.advance(PROVISION);
    assert_eq!(vra.statuses(&rejected), ["CREATE_INPROGRESS", "APPROVAL_PENDING"]);
    let requests = vra.column("/requests", "id");
    vra.decide(&text(&requests[0]), "reject").expect(200);
    let cancel = || vra.post(&format!("/deployment/api/requests/{}?action=cancel", text(&requests[1])), &json!({}));
    cancel().expect(200);
    cancel().assert_error(400, "has ended");
    for (deployment, status) in [(&rejected, "APPROVAL_REJECTED"), (&cancelled, "ABORTED"), (&failed, "FAILED")] {
        assert_eq!(vra.statuses(deployment), ["CREATE_FAILED", status]);
    }
    assert_eq!(vra.read(&format!("{failed}?expand=lastRequest"))["lastRequest"]["details"], "No room");
}

#[test]
fn a_blueprint_is_built_from_its_text_and_updated_by_new_text() {
    let vra = Eight::in_world("");
    let request = |mut body: Value| {
        (body["deploymentName"], body["projectId"]) = (json!("it"), json!(vra.project()));
        vra.post("/blueprint/api/blueprint-requests", &body)
    };
    request(json!({"content": "resources: ["})).assert_error(400, "not valid");
    request(json!({"content": "resources: {a: {type: Cloud.Volume}}"})).assert_error(400, "NOT_SIMULATED");

    let content = "inputs:\n  n: {type: integer}\nresources:\n  node:\n    type: Cloud.Machine\n    properties:\n      count: ${input.n}\n";
    request(json!({"content": content})).assert_error(400, "`n` is required");
    let id = request(json!({"content": content, "inputs": {"n": "2"}})).expect(202).json()["deploymentId"].take();
    vra.advance(PROVISION);
    assert_eq!(vra.column("/vms", "component"), json!(["node", "node"]));

    let listed = vra.read("/blueprint/api/blueprints?name=Three-tier");
    let stored = vra.read(&text(&listed["content"][0]["selfLink"]));
    request(json!({"content": stored["content"], "deploymentId": id})).expect(202);
    vra.advance(ACTION);
    assert_eq!(vra.column("/vms", "component"), json!(["app", "db", "web"]));
    assert_eq!(vra.statuses(&format!("{DEPLOYMENTS}/{}", text(&id))), ["UPDATE_SUCCESSFUL", "SUCCESSFUL"]);
}
