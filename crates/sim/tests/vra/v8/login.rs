use reqwest::Method;
use serde_json::json;

use super::{DEPLOYMENTS, Eight};
use crate::common::send;
use crate::lab::{Lab, text};

#[test]
fn a_password_gives_a_refresh_token_and_that_a_bearer_token() {
    let mut lab = Lab::start("vra8", "");
    let with_password = |password: &str| {
        let body = json!({"username": "user", "domain": "lab.test", "password": password});
        lab.post("/csp/gateway/am/api/login?access_token", &body)
    };
    with_password("wrong").assert_error(400, "Invalid username or password");
    let refresh_token = with_password(&lab.env["VMUSTER_SIM_PASSWORD"]).json()["refresh_token"].take();
    lab.post("/iaas/api/login", &json!({"refreshToken": "wrong"})).expect(400);
    lab.get("/automation/config.json").expect(404);
    lab.token = text(&refresh_token);
    lab.get(DEPLOYMENTS).expect(401);
    lab.token = text(&lab.post("/iaas/api/login", &json!({"refreshToken": refresh_token})).json()["token"]);
    lab.get(DEPLOYMENTS).expect(200);
    assert_eq!(lab.look("/stats")["logins"], 1);
}

#[test]
fn version_9_logs_in_by_oauth_only() {
    let mut lab = Lab::start("vra8", "vra8.version = '9'");
    let refresh_token = &lab.env["VRA_REFRESH_TOKEN"];
    assert!(lab.read("/automation/config.json")["applicationVersion"].is_string());
    lab.post("/iaas/api/login", &json!({"refreshToken": refresh_token})).expect(404);
    let request = lab.request(Method::POST, &format!("/tm/oauth/tenant/{}/token", lab.env["VCFA_ORGANIZATION"]));
    let reply = send(request.form(&[("grant_type", "refresh_token"), ("refresh_token", refresh_token)]));
    lab.token = text(&reply.json()["access_token"]);
    lab.get(DEPLOYMENTS).expect(200);
}

#[test]
fn a_token_ends_after_25_idle_minutes() {
    let vra = Eight::in_world("");
    for (idle, status) in [(1500, 200), (1500, 200), (1501, 401)] {
        vra.advance(idle);
        vra.get(DEPLOYMENTS).expect(status);
    }
}
