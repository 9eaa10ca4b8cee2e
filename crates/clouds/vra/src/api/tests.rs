//! Answers that the simulator never gives, from a scripted server on this machine.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::{Credentials, Error, Limits, Settings, parse_url, v7, v8};

/// The status, further header lines, and the body.
type Answer = (u16, String, String);

struct Server {
    url: String,
    /// The method and the target of each request.
    requests: mpsc::Receiver<String>,
    journal: TempDir,
}

impl Server {
    fn start(mut answer: impl FnMut(&str) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (seen, requests)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
                let head: Vec<_> =
                    stream.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
                seen.send(head[0].clone()).unwrap();
                let (status, headers, body) = answer(&head[0]);
                let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n", body.len());
                write!(stream.get_mut(), "{head}{headers}\r\n{body}").unwrap();
            }
        });
        Self { url, requests, journal: TempDir::new().unwrap() }
    }

    fn settings(&self, credentials: Credentials) -> Settings {
        Settings {
            url: parse_url(&self.url).unwrap(),
            credentials: Some(credentials),
            verify_tls: false,
            timeout: Duration::from_mins(1),
            login_lifetime: None,
            journal: self.journal.path().into(),
            is_targeted: false,
        }
    }

    async fn version_7(&self) -> v7::Client {
        let login = Credentials::Tenant { tenant: "lab".into(), user: "me".into(), password: "hunter2".into() };
        v7::Client::new(self.settings(login), CancellationToken::new()).await.unwrap()
    }

    async fn version_8(&self) -> v8::Client {
        v8::Client::new(self.settings(Credentials::AccessToken("token".into())), CancellationToken::new())
            .await
            .unwrap()
    }

    fn count(&self, start: &str) -> usize {
        self.requests.try_iter().filter(|request| request.starts_with(start)).count()
    }
}

fn ok(body: &Value) -> Answer {
    (200, String::new(), body.to_string())
}

/// A vRA 7 that lets anyone request anything. `rest` answers all that follows the template.
fn catalog(mut rest: impl FnMut(&str) -> Answer + Send + 'static) -> Server {
    Server::start(move |request| match request {
        _ if request.contains("/tokens") => ok(&json!({"id": "token"})),
        _ if request.contains("/template") => ok(&json!({"data": {}})),
        _ => rest(request),
    })
}

async fn request_item(server: &Server) -> Error {
    let wish = v7::Wish { item: v7::Reference { id: Some("item".into()), name: None }, ..v7::Wish::default() };
    let limits = Limits { request: Duration::from_mins(1), address: Duration::ZERO };
    server.version_7().await.create(&wish, limits, false).await.unwrap_err().error
}

#[tokio::test]
async fn credentials_follow_no_redirect_and_no_link() {
    let elsewhere = Server::start(|_| ok(&json!({})));
    let location = format!("location: {}/requests/new\r\n", elsewhere.url);

    let headers = location.clone();
    let redirecting = Server::start(move |_| (307, headers.clone(), String::new()));
    assert!(request_item(&redirecting).await.to_string().contains("a redirect"));
    assert!(redirecting.version_8().await.refresh("a", None).await.unwrap_err().to_string().contains("a redirect"));

    let links = json!([{"rel": "next", "href": elsewhere.url}]);
    let linking = catalog(move |request| match request {
        _ if request.starts_with("POST") => (201, location.clone(), String::new()),
        _ => ok(&json!({"id": "new", "phase": "FAILED", "content": [], "links": links})),
    });
    assert!(request_item(&linking).await.to_string().starts_with("request new failed"));
    assert_eq!(elsewhere.count(""), 0);
}

#[tokio::test]
async fn only_vras_own_404_means_gone() {
    for (body, is_gone) in [("404 page not found\n", false), ("<html>", false), (r#"{"statusCode": 404}"#, true)] {
        let server = Server::start(move |_| (404, String::new(), body.into()));
        assert_eq!(matches!(server.version_8().await.refresh("a", None).await, Ok(None)), is_gone, "{body}");
    }
}

#[tokio::test]
async fn a_likeness_without_the_nonce_is_neither_adopted_nor_requested_again() {
    let mut is_down = true;
    let server = catalog(move |request| match request {
        // The first run ends without learning what became of its request.
        _ if request.starts_with("POST") => (201, String::new(), "{}".into()),
        _ if std::mem::take(&mut is_down) => (403, String::new(), "{}".into()),
        _ => ok(&json!({"content": [{"id": "alike", "requestedBy": "me@lab", "catalogItemRef": {"id": "item"}}]})),
    });
    assert_eq!(request_item(&server).await.status(), Some(403));
    assert!(matches!(request_item(&server).await, Error::Unproven { id, .. } if id == "alike"));
    assert_eq!(server.count("POST /catalog-service"), 1);
}
