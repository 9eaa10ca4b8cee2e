//! Whatever a body holds, it is accepted or refused, and the server goes on answering.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::common::Reply;
use crate::lab::{Lab, PROVISION, text};
use crate::v7::{CONSUMER, Seven};
use crate::v8::{DEPLOYMENTS, Eight};

/// The JSON pointer of every value inside.
fn places(prefix: &str, value: &Value) -> Vec<String> {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, member)| (format!("{prefix}/{key}"), member)).collect(),
        Value::Array(items) => items.first().map(|item| (format!("{prefix}/0"), item)).into_iter().collect(),
        _ => Vec::new(),
    };
    members.into_iter().flat_map(|(place, member)| places(&place, member).into_iter().chain([place])).collect()
}

/// Sends the body with an odd value at each place in turn, and returns the statuses that came.
fn statuses(lab: &Lab, body: &Value, send: impl Fn(&Value) -> Reply) -> BTreeSet<u16> {
    let odd = [json!(null), json!(-1), json!(u64::MAX), json!(0.5), json!("'<é>\0"), json!([[]]), json!({"data": 1})];
    let mut random = fastrand::Rng::with_seed(1);
    let mut found = BTreeSet::new();
    for place in places("", body) {
        for value in random.choose_multiple(&odd, 2) {
            let mut body = body.clone();
            *body.pointer_mut(&place).unwrap() = value.clone();
            found.insert(send(&body).status);
            lab.advance(PROVISION);
        }
    }
    found
}

#[test]
fn vra7_takes_any_value_anywhere() {
    let vra = Seven::in_world("server.token_seconds = 1e9");
    let (made, template) = (vra.provision("CentOS-static"), vra.template("CentOS-static"));
    let path = format!("{CONSUMER}/entitledCatalogItems/{}/requests", text(&template["catalogItemId"]));
    let mut found = statuses(&vra, &template, |body| vra.post(&path, body));
    for (resource, action) in
        [(&made.machine, "Reconfigure"), (&made.deployment, "Scale Out"), (&made.deployment, "Change Lease")]
    {
        let template = vra.action_template(resource, action);
        let path = format!("{CONSUMER}/resources/{resource}/actions/{}/requests", text(&template["actionId"]));
        found.extend(statuses(&vra, &template, |body| vra.post(&path, body)));
    }
    assert_eq!(found, [201, 400].into());
    for list in ["requests", "deployments", "resources"] {
        assert!(vra.catalog(&format!("{list}?limit=200"))["metadata"]["totalElements"].as_u64() > Some(20));
    }
}

#[test]
fn vra8_takes_any_value_anywhere() {
    let vra = Eight::in_world("server.token_seconds = 1e9");
    let inputs = json!({"web_count": 2, "cpu": 2, "note": "", "password": ""});
    let path = format!("{}/requests", vra.provision("Three-tier", &inputs));
    let update = json!({"actionId": "Deployment.Update", "inputs": inputs, "reason": ""});
    let mut found = statuses(&vra, &update, |body| vra.post(&path, body));

    let machine = json!({"type": "Cloud.Machine", "properties": {"count": "${input.n}", "networks": [{}], "a": 1}});
    let content = json!({"inputs": {"n": {"type": "integer", "default": 1}}, "resources": {"node": machine}});
    found.extend(statuses(&vra, &content, |content| {
        let name = uuid::Uuid::new_v4();
        let body = json!({"content": content.to_string(), "deploymentName": name, "projectId": vra.project()});
        vra.post("/blueprint/api/blueprint-requests", &body)
    }));
    assert!(found.is_superset(&[202, 400].into()) && found.last() < Some(&500), "{found:?}");
    vra.read(&format!("{DEPLOYMENTS}?expand=resources,lastRequest"));
}
