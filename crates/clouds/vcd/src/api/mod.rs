//! Requests to one Cloud Director: login, retries that are safe without looking, queries and tasks.

mod change;
mod download;
mod query;
mod request_log;
mod session;
mod tasks;
mod token_file;

use std::time::{Duration, Instant};

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use url::Url;
use vmuster_runtime::http::{self, Reply, Trust};
use vmuster_runtime::{Backoff, Pace};

pub(crate) use change::Change;
pub(crate) use query::Query;
pub(crate) use request_log::RequestLog;
pub use session::Credentials;
use session::Login;
use tasks::TaskWatch;

use crate::xml::{self, Read};
use crate::{Error, Refusal, Result};

/// How long a full queue of operations is waited out. It empties as other tasks end, which can take long.
const QUEUE_PATIENCE: Duration = Duration::from_hours(1);

/// An organization through whose eyes a System user looks.
#[derive(Clone, Debug)]
pub(crate) struct Tenant {
    pub(crate) id: uuid::Uuid,
    pub(crate) name: String,
}

#[derive(Debug)]
pub(crate) struct Api {
    http: http::Client,
    /// Ends in `/api/`.
    base: Url,
    pace: Pace,
    retry_budget: Duration,
    login: Login,
    tasks: TaskWatch,
    log: RequestLog,
}

impl Api {
    pub(crate) fn new(
        base: Url,
        org: String,
        credentials: Credentials,
        trust: &Trust,
        pace: Pace,
        retry_budget: Duration,
        log: RequestLog,
    ) -> Result<Self> {
        let (login, tasks) = (Login::new(org, credentials), TaskWatch::new(pace));
        Ok(Self { http: http::Pool::new(trust)?.client(&base), base, pace, retry_budget, login, tasks, log })
    }

    pub(crate) fn pace(&self) -> Pace {
        self.pace
    }

    pub(crate) fn backoff(&self) -> Backoff {
        Backoff::new(self.pace, self.retry_budget)
    }

    /// The URL of a path under `/api`, or of one from the server's root if it starts with a slash.
    pub(crate) fn url(&self, path: &str) -> Url {
        self.base.join(path).expect("paths are built from ids and encoded text")
    }

    pub(crate) async fn get<T: Read>(&self, path: &str) -> Result<T> {
        xml::parse(&self.fetch(path).await?.body)
    }

    /// As `get`, with `None` for an entity that is deleted or that this user may not see.
    pub(crate) async fn get_visible<T: Read>(&self, path: &str) -> Result<Option<T>> {
        match self.get(path).await {
            Err(error) if error.is_invisible() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub(crate) async fn get_json<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        serde_json::from_slice(&self.fetch(path).await?.body).map_err(|cause| Error::Unreadable(cause.to_string()))
    }

    pub(crate) async fn fetch(&self, path: &str) -> Result<Reply> {
        self.fetch_as(None, path).await
    }

    async fn fetch_as(&self, tenant: Option<&Tenant>, path: &str) -> Result<Reply> {
        self.login().await?;
        self.persist(|| Box::pin(self.send_as(tenant, Method::GET, path, None))).await
    }

    /// Repeats something that is harmless to repeat, for as long as it fails for a passing reason.
    pub(crate) async fn persist<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        let mut backoff = self.backoff();
        loop {
            match attempt().await {
                Err(error) if error.is_transient() => backoff.pause_or(error).await?,
                outcome => return outcome,
            }
        }
    }

    /// Sends a request so that it takes effect at most once. It is repeated only when the server turned it away unseen:
    /// for an expired login, or for a full queue.
    async fn send(&self, method: Method, path: &str, body: Option<(&str, &str)>) -> Result<Reply> {
        self.send_as(None, method, path, body).await
    }

    async fn send_as(
        &self,
        tenant: Option<&Tenant>,
        method: Method,
        path: &str,
        body: Option<(&str, &str)>,
    ) -> Result<Reply> {
        let mut logins_left = 5;
        let mut queue = Backoff::new(self.pace, QUEUE_PATIENCE);
        loop {
            let session = self.login().await?;
            let format = if path.starts_with("/cloudapi") { "json" } else { "*+xml" };
            let accept = format!("application/{format};version={}", session.version);
            let complete = |request| {
                let mut request = session.authorize(request).header(ACCEPT, accept);
                if let Some(Tenant { id, name }) = tenant {
                    request = request.header("x-vmware-vcloud-tenant-context", id.to_string());
                    request = request.header("x-vmware-vcloud-auth-context", name);
                }
                match body {
                    Some((media_type, text)) => request.header(CONTENT_TYPE, media_type).body(text.to_owned()),
                    None => request,
                }
            };
            let reply = self.exchange(method.clone(), path, complete).await?;
            if reply.status == StatusCode::UNAUTHORIZED && logins_left > 0 {
                logins_left -= 1;
                self.login.expire(&session).await;
                continue;
            }
            match self.accepted(reply) {
                Err(error) if error.has_code("OPERATION_LIMITS_EXCEEDED") => queue.pause_or(error).await?,
                outcome => return outcome,
            }
        }
    }

    /// One request and its reply, with its line in the log.
    async fn exchange(
        &self,
        method: Method,
        path: &str,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply> {
        let (url, started) = (self.url(path), Instant::now());
        let reply = self.http.send(complete(self.http.request(method.clone(), url.clone()))).await;
        let answer = reply.as_ref().ok().map(|reply| (reply.status, &reply.headers));
        self.log.record(&method, url.path(), answer, started.elapsed());
        Ok(reply?)
    }

    /// Turns a reply that is not a success into its error.
    fn accepted(&self, reply: Reply) -> Result<Reply> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct JsonError {
            minor_error_code: String,
            message: String,
        }

        let status = reply.status;
        if status.is_success() {
            return Ok(reply);
        }
        if status == StatusCode::UNAUTHORIZED {
            return Err(self.login.refused());
        }
        let from_xml = xml::parse::<Refusal>(&reply.body).map(|error| (error.code, error.message));
        let from_json =
            |_| serde_json::from_slice::<JsonError>(&reply.body).map(|error| (error.minor_error_code, error.message));
        let reason = || status.canonical_reason().unwrap_or("no explanation").to_owned();
        let (code, message) = from_xml.or_else(from_json).unwrap_or_else(|_| (String::new(), reason()));
        Err(Error::Refused(Refusal { status: status.as_u16(), code, message }))
    }
}
