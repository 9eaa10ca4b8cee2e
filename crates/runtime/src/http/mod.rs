//! HTTP with a bound on requests in flight, and errors that say whether the server may have acted.
//!
//! A [`Client`] reaches one server. It follows no redirect and refuses any other origin, so whatever a reply links to,
//! credentials stay with the server that the settings name.

mod echo;
#[cfg(test)]
mod tests;

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{Certificate, ClientBuilder, Identity, Method, Request, RequestBuilder, Response, StatusCode, redirect};
use tokio::sync::Semaphore;
use url::{Origin, Url};

/// The longest that one exchange may take.
pub const TIMEOUT: Duration = Duration::from_mins(3);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const REQUESTS_IN_FLIGHT: usize = 24;
const MAX_BODY_MIB: usize = 128;
/// Only one reply at a time is read beyond this, which bounds the memory for all of them.
const LARGE_BODY_MIB: usize = 16;

/// How the server's certificate is checked.
#[derive(Clone, Debug)]
pub enum Trust {
    /// Against the system's roots and those in `SSL_CERT_FILE`.
    System,
    /// Against one file, and with no proxy: for a server on this machine.
    Local(PathBuf),
    Unverified,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Trying again would not help.
    #[error("{0}")]
    Unusable(String),
    /// The request never reached the server.
    #[error("cannot connect: {0}")]
    NotSent(String),
    /// The server may or may not have acted.
    #[error("the reply was lost: {0}")]
    Lost(String),
}

#[derive(Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The server's own clock, to the second.
    pub fn date(&self) -> Option<jiff::Timestamp> {
        jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(self.header("date")?).ok()
    }
}

/// Connections, and the bound on their use, for the clients of any number of servers.
#[derive(Clone, Debug)]
pub struct Pool {
    inner: reqwest::Client,
    in_flight: Arc<Semaphore>,
    large_body: Arc<Semaphore>,
}

impl Pool {
    pub fn new(trust: &Trust) -> Result<Self, Error> {
        Self::identified(trust, None)
    }

    /// Its clients show this certificate to a server that asks for one.
    pub fn identified(trust: &Trust, identity: Option<Identity>) -> Result<Self, Error> {
        let builder = reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT);
        let builder = match trust {
            Trust::System => match std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
                Some(path) => builder.tls_certs_merge(certificates(path.as_ref())?),
                None => builder,
            },
            Trust::Local(path) => builder.tls_certs_only(certificates(path)?).no_proxy(),
            Trust::Unverified => builder.tls_danger_accept_invalid_certs(true),
        };
        Self::build(identity.into_iter().fold(builder, ClientBuilder::identity))
    }

    /// For plain HTTP on this machine, which no proxy can reach.
    pub fn plain() -> Result<Self, Error> {
        Self::build(reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(CONNECT_TIMEOUT))
    }

    fn build(builder: ClientBuilder) -> Result<Self, Error> {
        let inner = builder
            .user_agent(concat!("vmuster/", env!("CARGO_PKG_VERSION")))
            .default_headers(HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("identity"))]))
            .redirect(redirect::Policy::none())
            .build()
            .map_err(|error| Error::Unusable(causes(&error)))?;
        Ok(Self { inner, in_flight: Semaphore::new(REQUESTS_IN_FLIGHT).into(), large_body: Semaphore::new(1).into() })
    }

    /// A client for the scheme, host and port of `server`, which must come from settings and never from a link.
    pub fn client(&self, server: &Url) -> Client {
        Client { pool: self.clone(), origin: server.origin() }
    }
}

#[derive(Clone, Debug)]
pub struct Client {
    pool: Pool,
    origin: Origin,
}

impl Client {
    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.pool.inner.request(method, url)
    }

    /// Sends a request once. Which requests are safe to repeat is the caller's decision.
    ///
    /// Where a refusal quotes a password or token of the request, that is masked.
    pub async fn send(&self, request: RequestBuilder) -> Result<Reply, Error> {
        let request = request.build()?;
        let sent = request.try_clone();
        let _permit = self.pool.in_flight.acquire().await;
        let mut response = self.execute(request).await?;
        let (status, mut body) = (response.status(), self.read(&mut response).await?);
        if let Some(sent) = sent.filter(|_| !status.is_success()) {
            body = echo::without_secrets_of(&sent, body);
        }
        Ok(Reply { status, headers: std::mem::take(response.headers_mut()), body })
    }

    /// As [`send`](Self::send), for a body that the caller streams to a file.
    pub async fn open(&self, request: RequestBuilder) -> Result<Response, Error> {
        self.execute(request.build()?).await
    }

    async fn execute(&self, request: Request) -> Result<Response, Error> {
        let target = request.url().origin();
        if target != self.origin {
            let target = target.ascii_serialization();
            return Err(self.unusable(&format!("links to {target}, where credentials are not sent")));
        }
        let response = self.pool.inner.execute(request).await?;
        let encoding = response.headers().get(CONTENT_ENCODING).map(HeaderValue::as_bytes).unwrap_or_default();
        if encoding.is_empty() || encoding.eq_ignore_ascii_case(b"identity") {
            return Ok(response);
        }
        Err(self.unusable("is compressed, though the request asked for it not to be"))
    }

    async fn read(&self, response: &mut Response) -> Result<Vec<u8>, Error> {
        let too_long = || self.unusable(&format!("is over the limit of {MAX_BODY_MIB} MiB"));
        if response.content_length().is_some_and(|length| length > (MAX_BODY_MIB as u64) << 20) {
            return Err(too_long());
        }
        let (mut body, mut large) = (Vec::new(), None);
        while let Some(chunk) = response.chunk().await? {
            let length = body.len() + chunk.len();
            if length > MAX_BODY_MIB << 20 {
                return Err(too_long());
            }
            if length > LARGE_BODY_MIB << 20 && large.is_none() {
                large = Some(self.pool.large_body.acquire().await);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn unusable(&self, problem: &str) -> Error {
        Error::Unusable(format!("a reply from {} {problem}", self.origin.ascii_serialization()))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let message = causes(&error);
        if error.is_builder() {
            Self::Unusable(message)
        } else if !error.is_connect() {
            Self::Lost(message)
        } else if is_tls_refusal(&error) {
            Self::Unusable(format!("{message}. If the server has a private CA, name its certificate in SSL_CERT_FILE"))
        } else {
            Self::NotSent(message)
        }
    }
}

fn is_tls_refusal(error: &(dyn std::error::Error + 'static)) -> bool {
    // An `io::Error` skips the error that it wraps when asked for its source.
    let cause = match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
        Some(wrapped) => Some(wrapped as &dyn std::error::Error),
        None => error.source(),
    };
    error.is::<rustls::Error>() || cause.is_some_and(is_tls_refusal)
}

/// The host and the innermost cause, which is the one that tells a user something.
fn causes(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    let cause = innermost.map_or_else(|| error.to_string(), ToString::to_string);
    match error.url() {
        Some(url) => format!("{}: {cause}", url.origin().ascii_serialization()),
        None => cause,
    }
}

fn certificates(path: &Path) -> Result<Vec<Certificate>, Error> {
    let unusable = |cause: String| Error::Unusable(format!("SSL_CERT_FILE: {cause}"));
    let pem = fs_err::read(path).map_err(|error| unusable(error.to_string()))?;
    Certificate::from_pem_bundle(&pem).map_err(|error| unusable(causes(&error)))
}
