//! Every recorded answer of Resource Manager is understood as Azure meant it.

use vmuster_runtime::http;

use super::*;
use crate::api::{Answer, Sequel};
use crate::{Fields, Progress};

fn exchanges() -> Vec<Value> {
    let folder = std::path::Path::new(&std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("recorded/azure/arm");
    let read = |file: std::fs::DirEntry| serde_json::from_slice::<Vec<Value>>(&std::fs::read(file.path()).unwrap());
    std::fs::read_dir(folder).unwrap().flat_map(|file| read(file.unwrap()).unwrap()).collect()
}

fn answer_of(exchange: &Value) -> Answer {
    let headers: std::collections::HashMap<_, _> = exchange.pairs("/response/headers");
    let status = u16::try_from(exchange.number("/response/status")).unwrap().try_into().unwrap();
    let reply = http::Reply { status, headers: (&headers).try_into().unwrap(), body: Vec::new() };
    Answer { reply, body: exchange.at("/response/body").clone() }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn recorded_answers_mean_what_they_say() {
    let mut counts = [0; 4];
    for exchange in exchanges() {
        let (answer, url) = (answer_of(&exchange), Url::parse(exchange.text("/request/url")).unwrap());
        let id = ResourceId::recognise(url.path());
        if !answer.reply.status.is_success() {
            let error = answer.refusal();
            assert!(error.to_string().contains(answer.body.text("/error/message").trim()), "{url}");
            assert_eq!(error.is_absence(), answer.reply.status == 404, "{url}");
            assert_eq!(error.calls_for_another_look(), answer.reply.status == 412, "{url}");
            assert!(!error.is_conflict(), "no recorded refusal passes by itself: {url}");
            counts[0] += 1;
        } else if let Some(id) = id {
            if let Some(echoed) = answer.body["id"].as_str() {
                assert_eq!(ResourceId::recognise(echoed).as_ref(), Some(&id));
                counts[1] += 1;
            }
            let state = answer.body.text("/properties/provisioningState");
            let is_over = state == "Succeeded" || id.kind() == Kind::AvailabilitySet;
            if exchange.text("/request/method") != "GET" {
                assert_eq!(answer.sequel(id.kind()) == Sequel::Finished, is_over, "{url}");
                counts[2] += 1;
            }
        } else if let Some(status) = answer.body["status"].as_str() {
            assert_eq!(Progress::named(status) == Progress::Running, status == "InProgress", "{url}");
            counts[3] += 1;
        }
    }
    assert!(counts.iter().all(|count| *count > 20), "{counts:?}");
}
