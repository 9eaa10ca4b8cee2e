use reqwest::Method;

use crate::lab::{Lab, send};

#[test]
fn versions_follow_the_product() {
    for (product, newest, too_new) in [("10.2", "35.2", "36.0"), ("10.5", "38.1", "39.0"), ("10.6", "39.0", "40.0")] {
        let lab = Lab::in_world(&format!("server.version = '{product}'")).at(newest);
        let listed = send(lab.http.get(lab.url("/api/versions"))).texts("Version");
        assert_eq!(listed.iter().max().unwrap(), newest);
        assert!(!listed.is_sorted());
        assert!(lab.get("/api/org").header("content-type").ends_with(&format!("version={newest}")));
        lab.at(too_new).get("/api/org").assert_error(406, "NOT_ACCEPTABLE", too_new);
    }
}

#[test]
fn a_wrong_password_gets_an_empty_401() {
    let lab = Lab::new();
    for path in ["/cloudapi/1.0.0/sessions", "/api/sessions"] {
        let reply = lab.try_login(path, "wrong");
        assert_eq!((reply.status, reply.text.as_str()), (401, ""));
    }
    assert_eq!(send(lab.anonymous(Method::GET, "/api/org")).status, 401);
    assert_eq!(lab.look("/stats")["logins"], 1);
}

#[test]
fn a_legacy_login_gives_a_short_token() {
    let lab = Lab::new();
    let login = lab.try_login("/api/sessions", &lab.env["VCD_PASSWORD"]);
    let token = login.header("x-vcloud-authorization");
    assert_eq!(token.len(), 32);
    let orgs = send(lab.anonymous(Method::GET, "/api/org").header("x-vcloud-authorization", token));
    assert_eq!(orgs.attributes("Org", "name"), ["lab"]);
}

#[test]
fn an_api_token_buys_a_bearer_token() {
    let exchange = |lab: &Lab, org: &str, token: &str| {
        let request = lab.http.post(lab.url(&format!("/oauth/tenant/{org}/token")));
        send(request.form(&[("grant_type", "refresh_token"), ("refresh_token", token)]))
    };
    let mut lab = Lab::new();
    let api_token = lab.look("/env")["VMUSTER_SIM_API_TOKEN"].as_str().unwrap().to_owned();
    assert_eq!(exchange(&lab, "lab", "wrong").json()["error"], "invalid_grant");
    assert_eq!(exchange(&lab, "other", &api_token).json()["error"], "invalid_grant");
    exchange(&lab, "lab", &api_token).json()["access_token"].as_str().unwrap().clone_into(&mut lab.token);
    assert_eq!(lab.get("/api/org").status, 200);

    let old = Lab::in_world("server.version = '10.2'");
    assert_eq!(exchange(&old, "lab", &old.env["VMUSTER_SIM_API_TOKEN"]).status, 404);
}

#[test]
fn a_login_ends_when_idle_or_closed() {
    let mut lab = Lab::in_world("server.session_idle_seconds = 60");
    for (idle, status) in [(59, 200), (59, 200), (61, 401), (0, 401)] {
        lab.advance(idle);
        assert_eq!(lab.get("/api/org").status, status);
    }
    lab.log_in();
    assert_eq!(lab.delete("/api/session").status, 204);
    assert_eq!(lab.get("/api/org").status, 401);
}

#[test]
fn the_certificate_covers_localhost() {
    let lab = Lab::new();
    let url = lab.url("/api/versions").as_str().replace("127.0.0.1", "localhost");
    assert_eq!(send(lab.http.get(url)).status, 200);
}
