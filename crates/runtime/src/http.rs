//! HTTP with a bound on requests in flight, and errors that say whether the server may have acted.

use std::error::Error as _;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Certificate, Method, RequestBuilder, StatusCode, redirect};
use tokio::sync::Semaphore;
use url::Url;

/// The longest that one exchange may take.
pub const TIMEOUT: Duration = Duration::from_mins(3);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const REQUESTS_IN_FLIGHT: usize = 24;
const MAX_BODY_MIB: usize = 128;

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

/// A pool of connections. It follows no redirect, so credentials never reach another host.
#[derive(Debug)]
pub struct Client {
    inner: reqwest::Client,
    in_flight: Semaphore,
}

impl Client {
    pub fn new(trust: &Trust) -> Result<Self, Error> {
        Self::identified(trust, None)
    }

    /// A client that shows this certificate to a server that asks for one.
    pub fn identified(trust: &Trust, identity: Option<reqwest::Identity>) -> Result<Self, Error> {
        let builder = reqwest::Client::builder()
            .user_agent(concat!("vmuster/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT);
        let builder = match trust {
            Trust::System => match std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
                Some(path) => builder.tls_certs_merge(certificates(&path.into())?),
                None => builder,
            },
            Trust::Local(path) => builder.tls_certs_only(certificates(path)?).no_proxy(),
            Trust::Unverified => builder.tls_danger_accept_invalid_certs(true),
        };
        Self::build(identity.into_iter().fold(builder, reqwest::ClientBuilder::identity))
    }

    /// A client for plain HTTP on this machine.
    pub fn plain() -> Result<Self, Error> {
        Self::build(reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(CONNECT_TIMEOUT))
    }

    fn build(builder: reqwest::ClientBuilder) -> Result<Self, Error> {
        let inner = builder.build().map_err(|error| Error::Unusable(causes(&error)))?;
        Ok(Self { inner, in_flight: Semaphore::new(REQUESTS_IN_FLIGHT) })
    }

    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.inner.request(method, url)
    }

    /// Sends a request once. Which requests are safe to repeat is the caller's decision.
    pub async fn send(&self, request: RequestBuilder) -> Result<Reply, Error> {
        let _permit = self.in_flight.acquire().await;
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY_MIB << 20 {
                return Err(Error::Unusable(format!("the reply is over the limit of {MAX_BODY_MIB} MiB")));
            }
        }
        Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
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

fn certificates(path: &PathBuf) -> Result<Vec<Certificate>, Error> {
    let unusable = |cause: String| Error::Unusable(format!("SSL_CERT_FILE: {cause}"));
    let pem = fs_err::read(path).map_err(|error| unusable(error.to_string()))?;
    Certificate::from_pem_bundle(&pem).map_err(|error| unusable(causes(&error)))
}
