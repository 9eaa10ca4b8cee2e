//! What the two generations share: tokens, strictness, faults and controls.

use reqwest::Method;
use serde_json::json;

use crate::common::send;
use crate::lab::{Lab, PROVISION, text};
use crate::v7::{CONSUMER, Seven};
use crate::v8::{DEPLOYMENTS, Eight};

#[test]
fn a_token_lasts_until_it_says_or_is_revoked() {
    let (mut vra, requests) = (Seven::in_world("server.token_seconds = 100"), format!("{CONSUMER}/requests"));
    assert_eq!(vra.try_login("wrong").expect(400).json()["errors"][0]["code"], 90135);
    let login = vra.try_login(&vra.env["VRA7_PASSWORD"]);
    let now = jiff::fmt::rfc2822::parse(login.header("date")).unwrap().timestamp();
    let expires: jiff::Timestamp = text(&login.json()["expires"]).parse().unwrap();
    assert_eq!(expires.duration_since(now).as_secs(), 100);
    for (seconds, status) in [(100, 200), (1, 401)] {
        vra.advance(seconds);
        vra.get(&requests).expect(status);
    }
    vra.log_in();
    for (method, status) in [(Method::HEAD, 204), (Method::DELETE, 204), (Method::HEAD, 401)] {
        send(vra.request(method, &format!("/identity/api/tokens/{}", vra.token))).expect(status);
    }
}

#[test]
fn a_body_past_the_limit_is_refused() {
    let vra = Seven::in_world("");
    let request = vra.request(Method::POST, "/identity/api/tokens").body(vec![b' '; (32 << 20) + 1]);
    assert!(send(request).expect(413).text.contains("over 33554432 bytes"));
}

#[test]
fn media_types_are_checked_and_an_unknown_route_is_named() {
    let (seven, eight) = (Seven::in_world(""), Eight::in_world(""));
    let labs: [(&Lab, _); 2] = [(&seven, "/identity/api/tokens"), (&eight, "/iaas/api/login")];
    for (lab, login) in labs {
        send(lab.request(Method::POST, login).body("{}")).expect(415);
        send(lab.request(Method::POST, login).header("content-type", "application/json").body("{")).expect(400);
        send(lab.request(Method::POST, login).header("accept", "application/xml")).expect(406);
        lab.get("/iaas/api/zones").assert_error(501, "NOT_SIMULATED: GET /iaas/api/zones");
    }
}

#[test]
fn a_web_page_answers_for_the_portal_or_for_everything() {
    let is_page = |lab: &Lab, path| lab.get(path).header("content-type").starts_with("text/html");
    for (html, expected) in
        [("portal", [true, false, false]), ("after-login", [true, true, false]), ("always", [true, true, true])]
    {
        let vra = Eight::in_world(&format!("server.html = '{html}'"));
        let paths = ["/vcac/org/lab/identity/api/tokens", DEPLOYMENTS, "/automation/config.json"];
        assert_eq!(paths.map(|path| is_page(&vra, path)), expected);
    }
}

#[test]
fn a_lost_reply_has_its_effect_and_the_other_refusals_have_none() {
    let mut vra = Seven::in_world("");
    let deployment = vra.provision("CentOS-static").deployment;
    for (kind, status) in [("error-500", 500), ("busy", 409), ("expired-login", 401)] {
        vra.fault_next(kind, "POST /catalog");
        vra.act(&deployment, "Destroy", |_| {}).expect(status);
    }
    vra.get(&format!("{CONSUMER}/requests")).expect(401);
    vra.log_in();

    let template = vra.template("CentOS-dhcp");
    vra.fault_next("lost-reply", "POST /catalog");
    let path = format!("{CONSUMER}/entitledCatalogItems/{}/requests", text(&template["catalogItemId"]));
    assert!(vra.request(Method::POST, &path).json(&template).send().is_err());
    vra.fault_next("task-failure", "");
    vra.order("CentOS-dhcp");
    vra.advance(PROVISION);
    assert_eq!(vra.column("/requests", "status"), json!(["successful", "successful", "failed"]));
    vra.control(Method::PUT, "/faults", &json!({"ignore-inline": 1})).assert_error(400, "only for vcd");
}

#[test]
fn controls_change_things_behind_the_clients_back() {
    let vra = Eight::in_world("");
    let deployment = vra.provision("Three-tier", &json!({}));
    vra.patch_vm("lab0003", &json!({"cpus": 4, "power": "off"}));
    let properties = &vra.resource(&deployment, "db")["properties"];
    assert_eq!(json!([properties["cpuCount"], properties["powerState"]]), json!([4, "OFF"]));
    vra.control(Method::PATCH, "/vms/lab0001", &json!({"status": 5})).assert_error(400, "unknown field");
    vra.control(Method::PATCH, "/vms/lab0001", &json!({"ip": "10.0.0.10"})).assert_error(409, "is taken");
    vra.control(Method::PUT, "/rules", &json!([{"item": "x"}])).assert_error(400, "no catalog item");

    vra.control(Method::DELETE, "/vms/lab0001", &json!({})).expect(200);
    assert_eq!(vra.column("/vms", "component"), json!(["app", "db"]));
    let request = text(&vra.act(&deployment, "Deployment.PowerOn", &json!({})).json()["id"]);
    vra.control(Method::POST, &format!("/tasks/{request}/abort"), &json!({})).expect(200);
    assert_eq!(vra.statuses(&deployment)[1], "ABORTED");

    // A request outlives its deployment, and fails.
    vra.act(&deployment, "Deployment.PowerOn", &json!({})).expect(200);
    vra.control(Method::DELETE, "/groups/Three-tier", &json!({})).expect(200);
    vra.advance(PROVISION);
    vra.get(&deployment).expect(404);
    assert_eq!(vra.column("/requests", "status"), json!(["successful", "aborted", "failed"]));
}

#[test]
fn the_summary_and_the_timeline_show_the_requests() {
    let vra = Seven::in_world("");
    vra.provision("Three-tier");
    let summary = vra.simulation.summary();
    assert!(summary.starts_with("Simulated vRealize Automation 7.6") && summary.contains("300 s"), "{summary}");
    assert!(vra.simulation.timeline().contains("provision on 3 VMs, 300.0 s"));
}
