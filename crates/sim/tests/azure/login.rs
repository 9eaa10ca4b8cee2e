use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rcgen::{CertificateParams, KeyPair, PKCS_RSA_SHA256, SigningKey};
use reqwest::Method;
use serde_json::{Value, json};

use crate::common::{Reply, send};
use crate::lab::{Lab, SUBSCRIPTION, with};

impl Lab {
    fn token_url(&self) -> String {
        format!("{}/{}/oauth2/v2.0/token", self.origin, self.env["ARM_TENANT_ID"])
    }

    fn log_in(&self, resource: &str, proof: &[(&str, &str)]) -> Reply {
        let scope = format!("{}{resource}/.default", self.origin);
        let usual =
            [("grant_type", "client_credentials"), ("client_id", &self.env["ARM_CLIENT_ID"]), ("scope", &scope)];
        send(self.http.post(self.token_url()).form(&[&usual, proof].concat()))
    }

    fn log_in_by_secret(&self, resource: &str) -> Reply {
        self.log_in(resource, &[("client_secret", &self.env["ARM_CLIENT_SECRET"])])
    }

    fn assert_identity(&self, assertion: &str) -> Reply {
        let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
        self.log_in("", &[("client_assertion", assertion), ("client_assertion_type", kind)])
    }

    fn use_token(&self, login: &Reply) -> Reply {
        let request = self.http.get(format!("{}{SUBSCRIPTION}?api-version=2022-12-01", self.origin));
        send(request.bearer_auth(login.json()["access_token"].as_str().expect(&login.text)))
    }
}

#[test]
fn a_token_serves_its_audience_until_it_expires() {
    let lab = Lab::in_world("server.token_seconds = 60");
    assert!(lab.log_in("", &[("client_secret", "wrong")]).text.contains("AADSTS7000215"));
    lab.log_in_by_secret("/vault").refused(400, "invalid_resource");
    lab.use_token(&lab.log_in_by_secret("/graph")).refused(401, "InvalidAuthenticationTokenAudience");
    let login = lab.log_in_by_secret("");
    lab.use_token(&login).ok();
    lab.advance(60);
    lab.use_token(&login).refused(401, "ExpiredAuthenticationToken");

    let login = lab.log_in_by_secret("");
    lab.fault_next("expired-login", "");
    for _ in 0..2 {
        lab.use_token(&login).refused(401, "ExpiredAuthenticationToken");
    }
    assert_eq!(lab.look("/stats")["logins"], 3);
}

#[test]
fn an_assertion_needs_a_registered_key_and_the_right_claims() {
    let lab = Lab::new();
    let key = KeyPair::generate_for(&PKCS_RSA_SHA256).unwrap();
    let certificate = CertificateParams::default().self_signed(&key).unwrap();
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let header = json!({"alg": "RS256", "x5t": encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate.der()).as_ref())});
    let jwt = |claims: &Value, signed: &Value| {
        let text = |claims: &Value| [&header, claims].map(|part| encode(part.to_string().as_bytes())).join(".");
        format!("{}.{}", text(claims), encode(&key.sign(text(signed).as_bytes()).unwrap()))
    };
    let client = &lab.env["ARM_CLIENT_ID"];
    let claims =
        json!({"iss": client, "sub": client, "aud": lab.token_url(), "exp": jiff::Timestamp::now().as_second() + 600});

    assert!(lab.assert_identity(&jwt(&claims, &claims)).text.contains("key was not found"));
    send(lab.http.post(format!("{}/certificates", lab.env["VMUSTER_SIM"])).body(certificate.pem())).ok();
    lab.use_token(&lab.assert_identity(&jwt(&claims, &claims))).ok();
    assert!(lab.assert_identity(&jwt(&claims, &json!({}))).text.contains("signature"));
    for (claim, value, code) in
        [("/aud", json!("other"), "700023"), ("/exp", json!(1), "700024"), ("/iss", json!("other"), "700021")]
    {
        let claims = with(claims.clone(), claim, value);
        assert!(lab.assert_identity(&jwt(&claims, &claims)).text.contains(code), "{claim}");
    }
}

#[test]
fn ci_systems_hand_out_the_federated_token() {
    let lab = Lab::new();
    let connection = format!("?api-version=7.1&serviceConnectionId={}", lab.env["VMUSTER_SIM_SERVICE_CONNECTION_ID"]);
    for (system, method, query, field) in [
        ("GITHUB", Method::GET, "&audience=api://AzureADTokenExchange", "value"),
        ("PIPELINES", Method::POST, &*connection, "oidcToken"),
    ] {
        let [url, token] = ["URL", "TOKEN"].map(|part| &lab.env[&*format!("VMUSTER_SIM_{system}_{part}")]);
        let ask = |query: &str, token: &str| {
            send(lab.http.request(method.clone(), format!("{url}{query}")).bearer_auth(token))
        };
        assert_eq!([ask(query, "wrong").status, ask("", token).status], [401, 400]);
        lab.use_token(&lab.assert_identity(ask(query, token).json()[field].as_str().unwrap())).ok();
    }
    lab.assert_identity("a.b.c").refused(401, "invalid_client");
}

#[test]
fn the_managed_identity_is_on_loopback_and_wants_its_header() {
    let lab = Lab::new();
    assert!(lab.env["ARM_MSI_ENDPOINT"].starts_with("https://127.0.0.1:"));
    let ask =
        || lab.http.get(format!("{}?api-version=2018-02-01&resource={}", lab.env["ARM_MSI_ENDPOINT"], lab.origin));
    send(ask()).refused(400, "invalid_request");
    lab.use_token(&send(ask().header("Metadata", "true"))).ok();
}
