use std::time::{Duration, Instant};

use super::*;
use crate::{Error, Fields};

#[expect(clippy::unnecessary_wraps, reason = "the signature of an edit")]
fn tag(object: &mut Value) -> Result<(), Error> {
    object.set("/tags/ours", "1");
    Ok(())
}

fn absent() -> Reply {
    refusal(404, "ResourceNotFound")
}

#[tokio::test]
async fn credentials_follow_no_link_to_another_server() {
    let (server, other) = (Server::start().await, Server::start().await);
    let (client, link) = (server.client(&[]), other.url.to_string());
    server.will([
        ok(json!({ "value": [], "nextLink": link })),
        Reply(202, Vec::new(), Value::Null).header("azure-asyncoperation", &link),
        Reply(202, Vec::new(), Value::Null).header("location", &link),
        Reply(307, Vec::new(), Value::Null).header("location", &link),
    ]);
    let list = client.list(&nic().group(), Kind::Nic).await.map(drop);
    for outcome in [list, client.delete(&nic()).await, client.delete(&nic()).await] {
        assert!(outcome.unwrap_err().to_string().contains("where credentials are not sent"));
    }
    assert_eq!(client.get(&nic()).await.unwrap_err().status(), Some(307));
    assert!(other.seen().is_empty());
}

#[tokio::test]
async fn a_list_goes_on_past_an_empty_page_but_not_in_a_circle() {
    let server = Server::start().await;
    let (client, page) = (server.client(&[]), || ok(json!({ "value": [], "nextLink": format!("{}next", server.url) })));
    server.will([page(), ok(json!({ "value": [{}] })), page(), page()]);
    assert_eq!(client.list(&nic().group(), Kind::Nic).await.unwrap().len(), 1);
    assert!(client.list(&nic().group(), Kind::Nic).await.unwrap_err().to_string().contains("never end"));
}

#[tokio::test]
async fn only_azure_itself_confirms_an_absence() {
    let server = Server::start().await;
    let client = server.client(&[]);
    server.will([ok(json!({ "value": [] })), ok(nic_body("Succeeded"))]);
    assert!(client.read(&nic()).await.unwrap().is_some(), "the list lagged");
    server.will([refusal(404, "SubscriptionNotFound"), Reply(404, Vec::new(), json!("a proxy's page")), absent()]);
    assert!(client.read(&nic()).await.is_err() && client.read(&nic()).await.is_err());
    assert!(client.read(&nic()).await.unwrap().is_none());
    assert_eq!(server.lines(), ["GET networkInterfaces", "GET nic", "GET nic", "GET nic", "GET nic"]);
}

#[tokio::test]
async fn retry_after_is_honoured() {
    let server = Server::start().await;
    server.will([refusal(429, "SubscriptionRequestsThrottled").header("retry-after", "30"), absent()]);
    let (client, start) = (server.client(&[]), Instant::now());
    client.get(&nic()).await.unwrap();
    assert!(start.elapsed() >= client.pace().scale(Duration::from_secs(30)));
}

#[tokio::test]
async fn an_overtaken_edit_starts_again_and_keeps_the_other_change() {
    let server = Server::start().await;
    let mut theirs = nic_body("Succeeded");
    theirs.set("/etag", "2");
    theirs.set("/properties/unheardOf", 7);
    server.will([ok(nic_body("Succeeded")), refusal(412, "PreconditionFailed"), ok(theirs), ok(nic_body("Succeeded"))]);
    server.client(&[]).edit(&nic(), tag).await.unwrap();
    let seen = server.seen();
    assert_eq!([&seen[1].headers["if-match"], &seen[3].headers["if-match"]], ["1", "2"]);
    assert_eq!((seen[3].body.number("/properties/unheardOf"), seen[3].body.text("/tags/ours")), (7, "1"));
}

#[tokio::test]
async fn a_finished_answer_is_not_polled() {
    let server = Server::start().await;
    server.will([absent(), ok(nic_body("Succeeded")).header("azure-asyncoperation", server.url.as_str())]);
    server.client(&[]).create(&nic(), tag).await.unwrap();
    assert_eq!(server.lines(), ["GET nic", "PUT nic"]);
}

#[tokio::test]
async fn a_create_whose_poll_is_refused_leaves_remains_and_a_refused_one_none() {
    let server = Server::start().await;
    let client = server.client(&[]);
    server.will([absent(), refusal(400, "InvalidRequestFormat")]);
    client.create(&nic(), tag).await.unwrap_err();
    assert!(client.remains(&nic().to_string()).await.is_none());

    let accepted = ok(nic_body("Updating")).header("azure-asyncoperation", server.url.as_str());
    server.will([absent(), accepted, refusal(403, "AuthorizationFailed"), refusal(403, "AuthorizationFailed")]);
    client.create(&nic(), tag).await.unwrap_err();
    assert!(client.remains(&nic().to_string()).await.is_some());
}

#[tokio::test]
async fn a_token_is_shared_and_renewed_when_it_is_refused_or_spent() {
    let server = Server::start().await;
    let client = server.client(&[]);
    server.will([absent(), absent(), refusal(401, "ExpiredAuthenticationToken"), absent()]);
    client.get(&nic()).await.unwrap();
    client.get(&nic()).await.unwrap();
    lock(&server.script).token_seconds = Some(0);
    client.get(&nic()).await.unwrap();
    let tokens: Vec<_> = server.seen().iter().map(|seen| seen.headers["authorization"].clone()).collect();
    assert_eq!(tokens, ["Bearer 1", "Bearer 1", "Bearer 1", "Bearer 3"]);
}

#[tokio::test]
async fn tokens_that_never_work_are_given_up_on() {
    let server = Server::start().await;
    server.will((0..20).map(|_| refusal(401, "InvalidAuthenticationToken")));
    assert_eq!(server.client(&[]).get(&nic()).await.unwrap_err().status(), Some(401));
    assert_eq!(server.seen().len(), 9);
}

#[tokio::test]
async fn a_resource_provider_is_registered_when_needed_unless_that_is_turned_off() {
    let server = Server::start().await;
    let unregistered = || refusal(409, "MissingSubscriptionRegistration");
    let state = |state| ok(json!({ "registrationState": state }));
    server.will([unregistered(), state("NotRegistered"), ok(Value::Null), state("Registered"), ok(Value::Null)]);
    server.client(&[]).delete(&nic()).await.unwrap();
    assert_eq!(server.lines()[1..], ["GET Microsoft.Network", "POST register", "GET Microsoft.Network", "DELETE nic"]);

    server.will([state("Registered"), unregistered()]);
    let settings = [("ARM_RESOURCE_PROVIDER_REGISTRATIONS", "none"), ("ARM_RESOURCE_PROVIDERS_TO_REGISTER", "A.B")];
    assert_eq!(server.client(&settings).delete(&nic()).await.unwrap_err().status(), Some(409));
    assert_eq!(server.lines()[5..], ["GET A.B", "DELETE nic"]);
}

#[tokio::test]
async fn the_partner_and_the_correlation_reach_the_headers() {
    let server = Server::start().await;
    server.will([absent(), absent()]);
    for variables in [[("ARM_PARTNER_ID", "pid-7")], [("ARM_DISABLE_CORRELATION_REQUEST_ID", "true")]] {
        server.client(&variables).get(&nic()).await.unwrap();
    }
    let seen = server.seen();
    assert!(seen[0].headers["user-agent"].to_str().unwrap().ends_with(" pid-7"));
    assert_eq!([0, 1].map(|it| seen[it].headers.contains_key("x-ms-correlation-request-id")), [true, false]);
}

#[tokio::test]
async fn a_refresh_waits_for_a_deletion_that_is_under_way() {
    let server = Server::start().await;
    let leaving = || nic_body("Deleting");
    server.will([ok(json!({ "value": [leaving()] })), ok(leaving()), ok(leaving()), absent()]);
    assert!(server.client(&[]).read(&nic()).await.unwrap().is_none());
}

#[tokio::test]
async fn a_part_that_someone_else_put_there_after_a_kill_is_neither_adopted_nor_tracked() {
    let server = Server::start().await;
    let is_in = |owner: &Value| owner["part"].is_string();
    let add = |owner: &mut Value| match owner["part"].as_str() {
        Some("theirs") => Err(Error::invalid("the place is taken")),
        _ => tag(owner),
    };
    server.will([ok(nic_body("Succeeded")), Reply(200, Vec::new(), json!("unreadable"))]);
    let first = server.client(&[]);
    first.create_part("part", &nic(), is_in, add).await.unwrap_err();
    let weak = Arc::downgrade(&first.0);
    drop(first);
    while weak.strong_count() > 0 {
        tokio::task::yield_now().await;
    }

    server.will([ok(json!({ "part": "theirs" }))]);
    let second = server.client(&[]);
    assert!(matches!(second.create_part("part", &nic(), is_in, add).await, Err(Error::Exists(_))));
    assert!(second.remains("part").await.is_none());
}
