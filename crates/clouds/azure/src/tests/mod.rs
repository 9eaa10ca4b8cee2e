//! The client against a scripted server on this machine, for answers that the simulator never gives.

mod compute;
mod conformance;
mod requests;

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;
use vmuster_runtime::lock;

use crate::api::Api;
use crate::login::Session;
use crate::{Client, Kind, ResourceId, Settings};

/// A request that the server got.
#[derive(Clone, Debug)]
struct Seen {
    /// The method and the last segment of the path, such as `PUT nic`.
    line: String,
    headers: axum::http::HeaderMap,
    body: Value,
}

struct Reply(u16, Vec<(&'static str, String)>, Value);

fn ok(body: Value) -> Reply {
    Reply(200, Vec::new(), body)
}

fn refusal(status: u16, code: &str) -> Reply {
    Reply(status, Vec::new(), json!({ "error": { "code": code, "message": "No." } }))
}

impl Reply {
    fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.1.push((name, value.into()));
        self
    }
}

/// Gives its replies in order. It also hands out numbered tokens, as a managed identity's endpoint does.
struct Server {
    url: Url,
    script: Arc<Mutex<Script>>,
    journal: TempDir,
}

#[derive(Default)]
struct Script {
    replies: Vec<Reply>,
    seen: Vec<Seen>,
    tokens: u32,
    token_seconds: Option<i64>,
}

impl Server {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let script = Arc::<Mutex<Script>>::default();
        let shared = script.clone();
        let router = axum::Router::new().fallback(move |request| answer(shared.clone(), request));
        tokio::spawn(async { axum::serve(listener, router).await });
        Self { url, script, journal: TempDir::new().unwrap() }
    }

    fn will(&self, replies: impl IntoIterator<Item = Reply>) {
        lock(&self.script).replies.extend(replies);
    }

    fn seen(&self) -> Vec<Seen> {
        lock(&self.script).seen.clone()
    }

    fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }

    fn client(&self, variables: &[(&str, &str)]) -> Client {
        let variables = variables.iter().map(|(name, value)| ((*name).into(), (*value).into()));
        let settings = Settings::of_variables(variables, self.journal.path().into());
        Client::over(Api::over(Session::scripted(&self.url), &settings).unwrap(), &settings, Arc::default())
    }
}

async fn answer(script: Arc<Mutex<Script>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let mut script = lock(&script);
    if parts.uri.path() == "/token" {
        script.tokens += 1;
        let seconds = script.token_seconds.unwrap_or(3600).to_string();
        return axum::Json(json!({ "access_token": script.tokens.to_string(), "expires_in": seconds })).into_response();
    }
    let line = format!("{} {}", parts.method, parts.uri.path().rsplit('/').next().unwrap());
    script.seen.push(Seen { line, headers: parts.headers, body: serde_json::from_slice(&body).unwrap_or_default() });
    let Reply(status, headers, body) =
        if script.replies.is_empty() { refusal(400, "NotInTheScript") } else { script.replies.remove(0) };
    let status = axum::http::StatusCode::from_u16(status).unwrap();
    (status, axum::response::AppendHeaders(headers), axum::Json(body)).into_response()
}

fn nic() -> ResourceId {
    ResourceId::new(Kind::Nic, "s", &["g", "nic"]).unwrap()
}

fn nic_body(state: &str) -> Value {
    json!({ "id": nic().to_string(), "etag": "1", "properties": { "provisioningState": state, "resourceGuid": "ours" } })
}
