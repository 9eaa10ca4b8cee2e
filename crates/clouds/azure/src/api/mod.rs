//! Requests to Resource Manager: signed, kept inside its budgets, and repeated when that is safe.

mod operations;
mod registration;
mod throttle;
mod watch;

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use reqwest::Method;
use serde_json::Value;
use url::Url;
use uuid::Uuid;
use vmuster_runtime::http::{self, Reply};
use vmuster_runtime::{Backoff, Pace, Secret};

pub(crate) use self::operations::Sequel;
use self::registration::Registrations;
use self::throttle::Throttle;
use self::watch::Watches;
use crate::error::Fault;
use crate::login::Session;
use crate::{Error, Fields, Kind, ResourceId, Settings};

/// How long to keep trying while Azure fails or cannot be reached.
const OUTAGE: Duration = Duration::from_mins(2);
/// How long to keep trying while other work is in the way.
const CONFLICT: Duration = Duration::from_mins(30);
/// How long one part of Azure may take to learn what another has done.
const LAG: Duration = Duration::from_secs(20);
const LONGEST_RETRY_AFTER: u64 = 3600;
/// How many tokens that never worked one request may try. Under load it can meet any number that expire as it waits.
const RENEWALS: u32 = 8;
/// A new token would be refused in the same way.
const WRONG_TOKEN: &[&str] = &["InvalidAuthenticationTokenTenant", "InvalidAuthenticationTokenAudience"];

pub(crate) struct Api {
    pub(crate) session: Session,
    throttle: Throttle,
    watches: Watches,
    registrations: Registrations,
    user_agent: String,
    correlation: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    method: Method,
    url: Url,
    body: Option<Value>,
    etag: Option<String>,
    /// Whether it is sent again when it may already have taken effect.
    is_repeatable: bool,
    /// The resource, or the group of a list.
    about: ResourceId,
    kind: Kind,
    purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Resource,
    List,
    Poll,
}

/// A reply that is not an error. Its body is null if it has none.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) reply: Reply,
    pub(crate) body: Value,
}

impl Request {
    pub(crate) fn below<'a>(mut self, segments: impl IntoIterator<Item = &'a str>) -> Self {
        self.url.path_segments_mut().expect("the endpoint is an HTTPS URL").pop_if_empty().extend(segments);
        self
    }

    pub(crate) fn query(mut self, pairs: &[(&str, &str)]) -> Self {
        self.url.query_pairs_mut().extend_pairs(pairs);
        self
    }

    pub(crate) fn body(self, body: Option<Value>) -> Self {
        Self { body, ..self }
    }

    /// For a caller who looks before it sends this again.
    pub(crate) fn once(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    /// Has Azure refuse the request if the resource is no longer as `read`.
    pub(crate) fn unless_changed(self, read: &Value) -> Self {
        Self { etag: read["etag"].as_str().map(Into::into), ..self }
    }

    /// A read of a URL that Azure gave in answer to this request.
    fn follow(&self, link: &str, purpose: Purpose) -> Result<Self, Error> {
        let url =
            Url::parse(link).map_err(|_| Error::Unexpected("a reply links to something that is no URL".into()))?;
        let (about, kind) = (self.about.clone(), self.kind);
        Ok(Self { method: Method::GET, url, body: None, etag: None, is_repeatable: true, about, kind, purpose })
    }
}

impl Api {
    pub(crate) fn over(session: Session, settings: &Settings) -> Result<Self, Error> {
        let partner = settings.text("partner_id").map(|id| format!(" pid-{}", id.trim_start_matches("pid-")));
        let correlation = || settings.text("correlation_request_id").map_or_else(|| Uuid::new_v4().into(), Into::into);
        Ok(Self {
            throttle: Throttle::new(session.pace),
            watches: Watches::default(),
            registrations: Registrations::new(settings)?,
            user_agent: format!("vmuster/{}{}", env!("CARGO_PKG_VERSION"), partner.unwrap_or_default()),
            correlation: (!settings.flag("disable_correlation_request_id", false)?).then(correlation),
            session,
        })
    }

    pub(crate) fn pace(&self) -> Pace {
        self.session.pace
    }

    /// Pauses for waiting until Azure agrees with itself.
    pub(crate) fn lag(&self) -> Backoff {
        Backoff::new(self.pace(), LAG)
    }

    /// Pauses between a write that did not go through and the next look.
    pub(crate) fn retries(&self) -> Backoff {
        Backoff::new(self.pace(), OUTAGE)
    }

    fn blank(&self, method: Method, about: &ResourceId, kind: Kind, purpose: Purpose) -> Request {
        let url = self.session.endpoint().clone();
        let is_repeatable = !matches!(method, Method::PUT | Method::DELETE);
        Request { method, url, body: None, etag: None, is_repeatable, about: about.clone(), kind, purpose }
            .query(&[("api-version", kind.api_version())])
    }

    pub(crate) fn request(&self, method: Method, id: &ResourceId) -> Request {
        self.blank(method, id, id.kind(), Purpose::Resource).below(id.segments())
    }

    /// A list at `path` below the subscription. `query` names the version of its API.
    pub(crate) fn in_subscription(&self, path: &str, query: &[(&str, &str)]) -> Result<Request, Error> {
        let subscription = self.session.subscription.as_str();
        let about = ResourceId::new(Kind::Group, subscription, &["-"])?;
        let mut request = self.blank(Method::GET, &about, Kind::Group, Purpose::List);
        request.url.set_query(None);
        Ok(request.below(["subscriptions", subscription]).below(path.split('/')).query(query))
    }

    /// A read of a resource of a type that we do not manage.
    pub(crate) fn outside(&self, id: &str, api_version: &str) -> Result<Request, Error> {
        let segments: Vec<_> = id.split('/').skip(1).collect();
        let group = ResourceId::parse(Kind::Group, &format!("/{}", segments[..segments.len().min(4)].join("/")))?;
        let mut request = self.blank(Method::GET, &group, Kind::Group, Purpose::Resource);
        request.url.set_query(None);
        Ok(request.below(segments).query(&[("api-version", api_version)]))
    }

    /// The resource, or `None` if Azure says that it does not exist.
    pub(crate) async fn get(&self, id: &ResourceId) -> Result<Option<Value>, Error> {
        let expansion: &[_] = if id.kind() == Kind::Vm { &[("$expand", "userData")] } else { &[] };
        match self.send(&self.request(Method::GET, id).query(expansion)).await {
            Ok(answer) if answer.body.is_object() => Ok(Some(answer.body)),
            Ok(_) => Err(Error::Unexpected(format!("the reply about {id} is not a JSON object"))),
            Err(error) if error.is_absence() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// All of one kind in a group.
    pub(crate) fn list_of(&self, group: &ResourceId, kind: Kind) -> Request {
        let request = self.blank(Method::GET, group, kind, Purpose::List).below(group.segments());
        request.below(["providers", kind.namespace(), kind.collection()])
    }

    pub(crate) async fn pages(&self, request: Request) -> Result<Vec<Value>, Error> {
        let mut items = Vec::new();
        self.each_page(request, |page| items.extend(page)).await?;
        Ok(items)
    }

    pub(crate) async fn each_page(&self, mut request: Request, mut take: impl FnMut(Vec<Value>)) -> Result<(), Error> {
        let mut seen = HashSet::new();
        loop {
            let mut page = self.send(&request).await?.body;
            if !page["value"].is_array() {
                return Err(Error::Unexpected(format!("the reply from {} is not a list", request.url.path())));
            }
            take(std::mem::take(page.items_mut("/value")));
            match page.text("/nextLink") {
                "" => return Ok(()),
                link if seen.insert(link.to_owned()) => request = request.follow(link, request.purpose)?,
                _ => return Err(Error::Unexpected(format!("the pages of {} never end", request.url.path()))),
            }
        }
    }

    /// Sends a request until it is answered. A PUT or DELETE that may have taken effect is not repeated.
    pub(crate) async fn send(&self, request: &Request) -> Result<Answer, Error> {
        if request.method != Method::GET {
            self.register_wanted(&request.about).await?;
        }
        match self.persist(request).await {
            Err(error) if self.registrations.would_cure(&error) => {
                self.register(&request.about, request.kind.namespace()).await?;
                self.persist(request).await
            }
            outcome => outcome,
        }
    }

    async fn persist(&self, request: &Request) -> Result<Answer, Error> {
        let (mut outage, mut conflict) = (self.retries(), Backoff::new(self.pace(), CONFLICT));
        loop {
            let (error, retry_after) = match self.exchange(request).await {
                Ok(answer) if answer.reply.status.is_success() => return Ok(answer),
                Ok(answer) => (answer.refusal(), answer.retry_after()),
                Err(error) => (error, None),
            };
            let pause = match &error {
                _ if error.is_conflict() => conflict.take(),
                Error::Http(http::Error::NotSent(_)) => outage.take(),
                _ if error.is_uncertain() && request.is_repeatable => outage.take(),
                _ => None,
            };
            let asked = retry_after.filter(|_| pause.is_some() || error.is_uncertain());
            if let Some(wait) = pause.max(asked.map(|wait| self.pace().scale(wait))) {
                tokio::time::sleep(wait).await;
            }
            pause.ok_or(error)?;
        }
    }

    /// One request, sent again only with a new token.
    async fn exchange(&self, request: &Request) -> Result<Answer, Error> {
        let mut renewals = 0;
        loop {
            let ticket = self.throttle.admit(request).await;
            let token = self.session.token().await?;
            let mut builder = self.session.http.request(request.method.clone(), request.url.clone());
            builder = builder.bearer_auth(token.access.expose()).header("user-agent", &self.user_agent);
            let headers = [
                ("if-match", request.etag.as_deref()),
                ("x-ms-correlation-request-id", self.correlation.as_deref()),
                ("x-ms-authorization-auxiliary", token.auxiliary.as_ref().map(Secret::expose)),
            ];
            for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
                builder = builder.header(name, value);
            }
            builder = match &request.body {
                Some(body) => builder.json(body),
                None if request.method == Method::POST => builder.header("content-length", "0"),
                None => builder,
            };
            let mut reply = self.session.http.send(builder).await?;
            ticket.observe(&reply);
            let body = std::mem::take(&mut reply.body);
            let body = serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body));
            let answer = Answer { reply, body: body.unwrap_or_default() };
            if answer.reply.status != 401 {
                token.has_worked.store(true, Ordering::Relaxed);
                return Ok(answer);
            }
            if answer.refusal().has_code(WRONG_TOKEN) || renewals == RENEWALS {
                return Ok(answer);
            }
            self.session.expire(&token);
            renewals += u32::from(!token.has_worked.load(Ordering::Relaxed));
        }
    }
}

impl Answer {
    pub(crate) fn refusal(&self) -> Error {
        Error::Refused { status: self.reply.status.as_u16(), fault: Fault::of(&self.body) }
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds: u64 = self.reply.header("retry-after")?.trim().parse().ok()?;
        (seconds > 0).then(|| Duration::from_secs(seconds.min(LONGEST_RETRY_AFTER)))
    }
}
