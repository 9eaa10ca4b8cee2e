//! Requests to one vRA of either version: login, retries, and sending a change at most once.

mod endpoint;
mod paging;
mod proof;
mod reply;
mod session;
#[cfg(test)]
mod tests;
mod waiting;

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use url::Url;
use vmuster_runtime::http::{self, Reply, Trust};
use vmuster_runtime::journal::Journal;
use vmuster_runtime::{Backoff, Pace, Rehearsal, SharedLogin, lock};

pub use endpoint::{Settings, parse_url};
pub(crate) use paging::{MAX_ROWS, every_page};
pub use proof::Left;
pub(crate) use proof::Proof;
pub(crate) use reply::decode;
pub use session::Credentials;
use session::Session;
pub use waiting::Limits;
pub(crate) use waiting::{Phase, Progress};

use crate::{Error, Result};

/// The pauses after which a failing server is given up on.
const RETRY_BUDGET: Duration = Duration::from_mins(2);
/// Time for a request whose reply was lost to show in vRA's lists.
const SETTLING: Duration = Duration::from_secs(5);
/// A request is given up on when so many logins in a row never worked for anything, or after so many in all.
const MAX_FUTILE_LOGINS: usize = 8;
const MAX_LOGINS_PER_REQUEST: usize = 40;
/// The most requests in flight.
const TURNS: usize = 16;

pub(crate) struct Api {
    http: http::Client,
    pub(crate) settings: Settings,
    pace: Pace,
    login: SharedLogin<Session, Error>,
    turns: Semaphore,
    server_time: Mutex<Option<Timestamp>>,
    pub(crate) journal: Journal,
    stop: CancellationToken,
}

impl Api {
    /// In a rehearsal, `simulated` gives the address and the login that replace those of `settings`.
    pub(crate) async fn new(
        mut settings: Settings,
        stop: CancellationToken,
        simulated: fn(&Rehearsal) -> Result<(&str, Credentials)>,
    ) -> Result<Self> {
        let (trust, pace) = match Rehearsal::discover().await? {
            Some(rehearsal) => {
                let (url, credentials) = simulated(&rehearsal)?;
                (settings.url, settings.credentials) = (parse_url(url).map_err(Error::Settings)?, Some(credentials));
                (rehearsal.trust()?, rehearsal.pace())
            }
            None if settings.verify_tls => (Trust::System, Pace::REAL),
            None => (Trust::Unverified, Pace::REAL),
        };
        Ok(Self {
            http: http::Pool::new(&trust)?.client(&settings.url),
            journal: Journal::new(&settings.journal, settings.url.as_str()),
            settings,
            pace,
            login: SharedLogin::default(),
            turns: Semaphore::new(TURNS),
            server_time: Mutex::default(),
            stop,
        })
    }

    /// A time by the server's clock that is not after anything sent from now on.
    pub(crate) fn server_time(&self) -> Timestamp {
        const CLOCK_SKEW: Duration = Duration::from_mins(10);
        lock(&self.server_time).unwrap_or_else(|| Timestamp::now() - CLOCK_SKEW)
    }

    /// Fails at once if the server cannot be reached, where other requests would keep trying.
    pub(crate) async fn reach(&self) -> Result<()> {
        self.http.send(self.http.request(Method::GET, self.settings.url.clone())).await?;
        Ok(())
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        decode(self.repeatable(Method::GET, path, None).await?)
    }

    /// As `get`, with `None` where vRA says that there is no such thing.
    pub(crate) async fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.get(path).await {
            Err(error) if error.is_not_found() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Sends a request that is harmless to repeat.
    pub(crate) async fn repeatable(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        self.session().await?;
        self.json(&self.persist(|| Box::pin(self.send(method.clone(), path, body))).await?)
    }

    async fn persist<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        Backoff::new(self.pace, RETRY_BUDGET).retry(attempt, Error::is_transient).await
    }

    /// Has a change take effect once. When `send` may have acted, it is repeated only if `find` shows that it did not.
    ///
    /// A deployment that is busy with another request is waited for, up to `patience`.
    pub(crate) async fn submit<T, S, F>(
        &self,
        patience: Duration,
        send: impl Fn() -> S,
        find: impl Fn() -> F,
    ) -> Result<T>
    where
        S: Future<Output = Result<T>>,
        F: Future<Output = Result<Option<T>>>,
    {
        let (mut failing, mut busy) = (Backoff::new(self.pace, RETRY_BUDGET), Backoff::new(self.pace, patience));
        let mut is_in_doubt = false;
        loop {
            if self.stop.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let error = match send().await {
                Err(error) => error,
                outcome => return outcome,
            };
            is_in_doubt |= error.is_inconclusive();
            if is_in_doubt {
                self.pace.sleep(SETTLING).await;
                if let Some(found) = find().await? {
                    return Ok(found);
                }
            }
            match error.status() {
                Some(409) => busy.pause_or(error).await?,
                _ if error.is_transient() => failing.pause_or(error).await?,
                _ => return Err(error),
            }
        }
    }

    /// Sends a request, and again only if it was turned away for an expired login.
    pub(crate) async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        // Requests queue before they take a token, so that one which expires fails only those in flight.
        let _turn = self.turns.acquire().await;
        let mut futile = 0;
        for _ in 0..MAX_LOGINS_PER_REQUEST {
            let session = self.session().await?;
            let mut request = self.request(method.clone(), path)?.bearer_auth(session.token.expose());
            if let Some(body) = body {
                request = request.json(body);
            }
            let reply = self.exchange(request).await?;
            if reply.status != StatusCode::UNAUTHORIZED {
                session.has_worked.store(true, Ordering::Relaxed);
                return self.accepted(reply);
            }
            self.login.expire(&session);
            futile = if session.has_worked.load(Ordering::Relaxed) { 0 } else { futile + 1 };
            if futile == MAX_FUTILE_LOGINS {
                break;
            }
        }
        Err(self.refused_login())
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let url = Url::join(&self.settings.url, path).map_err(|cause| Error::Settings(cause.to_string()))?;
        Ok(self.http.request(method, url).header(ACCEPT, "application/json").timeout(self.settings.timeout))
    }

    async fn exchange(&self, request: RequestBuilder) -> Result<Reply> {
        let reply = Box::pin(self.http.send(request)).await?;
        if let Some(date) = reply.date() {
            *lock(&self.server_time) = Some(date);
        }
        Ok(reply)
    }
}
