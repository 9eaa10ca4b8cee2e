//! One token for all callers, renewed before it expires and whenever it is refused.

mod certificate;
mod cloud;
mod entra;
mod identity;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use reqwest::{Method as Verb, RequestBuilder};
use serde_json::Value;
use url::Url;
use vmuster_runtime::http::{self, Trust};
use vmuster_runtime::{Backoff, Pace, Rehearsal, Secret, SharedLogin};

use self::cloud::Cloud;
use self::entra::Proof;
use self::identity::{Identity, Method};
use crate::settings::wrong;
use crate::{Error, Fields, Settings};

const RENEWAL_SECONDS: i64 = 300;
/// How long to keep trying a login service that fails or cannot be reached.
const PATIENCE: Duration = Duration::from_secs(30);
const CLI_APPLICATION: &str = "04b07795-8ddb-461a-bbee-02f9e1bf7b46";

pub(crate) struct Session {
    /// For Resource Manager.
    pub(crate) http: http::Client,
    pool: http::Pool,
    pub(crate) subscription: String,
    pub(crate) pace: Pace,
    cloud: Cloud,
    identity: Identity,
    auxiliary_tenants: Vec<String>,
    login: SharedLogin<Token, Error>,
}

pub(crate) struct Token {
    pub(crate) access: Secret,
    /// The header that holds the tokens for other tenants.
    pub(crate) auxiliary: Option<Secret>,
    pub(crate) has_worked: AtomicBool,
    renewal: i64,
}

/// A token, and the Unix time at which it expires.
struct Grant {
    access: Secret,
    expiry: i64,
}

/// Who is signed in.
#[derive(Clone, Debug)]
pub struct Principal {
    pub tenant_id: String,
    pub client_id: String,
    pub object_id: String,
}

impl Session {
    pub(crate) async fn open(settings: &Settings) -> Result<Self, Error> {
        match Rehearsal::discover().await? {
            Some(simulator) => {
                Self::of(&Settings::of_rehearsal(&simulator)?, &simulator.trust()?, simulator.pace()).await
            }
            None => Self::of(settings, &Trust::System, Pace::REAL).await,
        }
    }

    async fn of(settings: &Settings, trust: &Trust, pace: Pace) -> Result<Self, Error> {
        let (identity, auxiliary_tenants) = (Identity::choose(settings)?, settings.list("auxiliary_tenant_ids"));
        if auxiliary_tenants.len() > 3 {
            return Err(wrong("auxiliary_tenant_ids", "may name at most 3 tenants"));
        }
        if !auxiliary_tenants.is_empty() && matches!(identity.method, Method::Managed(_)) {
            return Err(wrong("auxiliary_tenant_ids", "cannot be used with a managed identity, which has one tenant"));
        }
        let subscription = match (settings.text("subscription_id"), &identity.method) {
            (Some(subscription), _) => subscription.into(),
            (None, Method::Cli) => cli_subscription().await?,
            (None, _) => return Err(wrong("subscription_id", "must be set")),
        };
        let pool = http::Pool::new(trust)?;
        let cloud = Cloud::find(settings, &pool, pace).await?;
        let http = pool.client(&cloud.manager);
        Ok(Self { http, pool, subscription, pace, cloud, identity, auxiliary_tenants, login: SharedLogin::default() })
    }

    /// Resource Manager.
    pub(crate) fn endpoint(&self) -> &Url {
        &self.cloud.manager
    }

    pub(crate) async fn token(&self) -> Result<Arc<Token>, Error> {
        let current = || self.login.session(self.sign_in(), |error| matches!(error, Error::Login(_)));
        let token = current().await?;
        if Timestamp::now().as_second() < token.renewal {
            return Ok(token);
        }
        self.expire(&token);
        current().await
    }

    pub(crate) fn expire(&self, token: &Arc<Token>) {
        self.login.expire(token);
    }

    pub(crate) async fn principal(&self) -> Result<Principal, Error> {
        let token = self.token().await?;
        let claims = token.access.expose().split('.').nth(1).unwrap_or_default().trim_end_matches('=');
        let claims = BASE64_URL_SAFE_NO_PAD.decode(claims).unwrap_or_default();
        let claims: Value = serde_json::from_slice(&claims).unwrap_or_default();
        let claim = |name: &str, known: Option<&String>| {
            let missing = || Error::Unexpected(format!("the access token has no `{name}` claim"));
            claims[name].as_str().map(Into::into).or(known.cloned()).ok_or_else(missing)
        };
        Ok(Principal {
            tenant_id: claim("tid", self.identity.tenant.as_ref())?,
            client_id: match self.identity.method {
                Method::Cli => CLI_APPLICATION.into(),
                _ => claim("appid", self.identity.client.as_ref())?,
            },
            object_id: claim("oid", None)?,
        })
    }

    async fn sign_in(&self) -> Result<Token, Error> {
        let own = patiently(self.pace, || self.grant(None)).await?;
        let (mut expiry, mut others) = (own.expiry, Vec::new());
        for tenant in &self.auxiliary_tenants {
            let other = patiently(self.pace, || self.grant(Some(tenant))).await?;
            expiry = expiry.min(other.expiry);
            others.push(format!("Bearer {}", other.access.expose()));
        }
        // The CLI hands out tokens that are nearly spent.
        let margin = RENEWAL_SECONDS.min((expiry - Timestamp::now().as_second()) / 2);
        let auxiliary = (!others.is_empty()).then(|| others.join(", ").into());
        Ok(Token { access: own.access, auxiliary, has_worked: AtomicBool::default(), renewal: expiry - margin })
    }

    async fn grant(&self, other_tenant: Option<&str>) -> Result<Grant, Error> {
        let tenant = other_tenant.or(self.identity.tenant.as_deref()).unwrap_or_default();
        let client = self.identity.client.as_deref().unwrap_or_default();
        let proof = match &self.identity.method {
            Method::Cli => return entra::from_cli(&self.cloud, &self.subscription, other_tenant).await,
            Method::Managed(url) => return self.managed(url.clone()).await,
            Method::Secret(secret) => Proof::Secret(secret.clone()),
            Method::Oidc(token) => Proof::Assertion(token.clone()),
            Method::OidcFile(path) => Proof::Assertion(identity::read(path)?.into()),
            Method::Pipelines { url, bearer } => self.federated(Verb::POST, url, bearer, "/oidcToken").await?,
            Method::GitHub { url, bearer } => self.federated(Verb::GET, url, bearer, "/value").await?,
            Method::Certificate(certificate) => {
                let audience =
                    format!("{}/{tenant}/oauth2/v2.0/token", self.cloud.authority.origin().ascii_serialization());
                Proof::Assertion(certificate.assertion(client, &audience)?.into())
            }
        };
        entra::exchange(self.pool.client(&self.cloud.authority), &self.cloud, [tenant, client], proof).await
    }

    /// Asks a CI service for an assertion. Microsoft's crate has no GitHub, and no choice of URL for Pipelines.
    async fn federated(&self, verb: Verb, url: &Url, bearer: &Secret, pointer: &str) -> Result<Proof, Error> {
        let http = self.pool.client(url);
        let request = http.request(verb, url.clone()).bearer_auth(bearer.expose());
        let request = request.header("accept", "application/json").header("content-type", "application/json");
        let body = fetch(&http, request.header("content-length", "0")).await?;
        Ok(Proof::Assertion(secret_in(&body, pointer, url)?))
    }

    /// Microsoft's crate has no choice of endpoint.
    async fn managed(&self, mut url: Url) -> Result<Grant, Error> {
        url.query_pairs_mut().append_pair("resource", self.cloud.audience());
        url.query_pairs_mut().extend_pairs(self.identity.client.iter().map(|client| ("client_id", client)));
        // The endpoint belongs to this machine, so a proxy must not be asked.
        let http = if url.scheme() == "http" { http::Pool::plain()? } else { self.pool.clone() }.client(&url);
        let body = fetch(&http, http.request(Verb::GET, url.clone()).header("metadata", "true")).await?;
        let seconds = |name: &str| body[name].as_i64().or_else(|| body[name].as_str()?.parse().ok());
        let now = Timestamp::now().as_second();
        let expiry = seconds("expires_in").map(|left| now.saturating_add(left)).or(seconds("expires_on"));
        Ok(Grant { access: secret_in(&body, "/access_token", &url)?, expiry: expiry.unwrap_or(now + 3600) })
    }
}

fn secret_in(body: &Value, pointer: &str, source: &Url) -> Result<Secret, Error> {
    let missing = || Error::Login(format!("{} sent no token", source.origin().ascii_serialization()));
    body.at(pointer).as_str().map(Into::into).ok_or_else(missing)
}

async fn cli_subscription() -> Result<String, Error> {
    let output = entra::command("az").args(["account", "show", "-o", "json"]).output().await;
    let unknown = |cause: &str| wrong("subscription_id", &format!("is not set, and the Azure CLI gave none: {cause}"));
    let output = output.map_err(|cause| unknown(&format!("cannot run `az`: {cause}")))?;
    let account: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    account["id"].as_str().map(Into::into).ok_or_else(|| unknown(String::from_utf8_lossy(&output.stderr).trim()))
}

/// One exchange with a login service. A refusal is [`Error::Login`], and what may pass is [`Error::Http`].
async fn fetch(http: &http::Client, request: RequestBuilder) -> Result<Value, Error> {
    let reply = http.send(request).await?;
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    if reply.status.is_success() {
        return Ok(body);
    }
    let reasons = ["/error_description", "/error/message", "/message"].map(|pointer| body.text(pointer));
    let reason = reasons.iter().find_map(|reason| reason.lines().next()).unwrap_or("no reason");
    let problem = format!("the answer was {}: {reason}", reply.status.as_u16());
    let may_pass = reply.status.is_server_error() || matches!(reply.status.as_u16(), 408 | 410 | 429);
    Err(if may_pass { http::Error::Lost(problem).into() } else { Error::Login(problem) })
}

async fn patiently<T, F: Future<Output = Result<T, Error>>>(pace: Pace, attempt: impl Fn() -> F) -> Result<T, Error> {
    let may_pass = |error: &Error| matches!(error, Error::Http(http::Error::Lost(_) | http::Error::NotSent(_)));
    Backoff::new(pace, PATIENCE).retry(attempt, may_pass).await.map_err(|error| match error {
        Error::Http(cause) => Error::Unexpected(format!("cannot sign in to Azure: {cause}")),
        refusal => refusal,
    })
}

#[cfg(test)]
impl Session {
    /// Signs in to, and then uses, a test's own server, whose clock runs fast.
    pub(crate) fn scripted(server: &Url) -> Self {
        let pool = http::Pool::plain().unwrap();
        Self {
            http: pool.client(server),
            pool,
            subscription: "s".into(),
            pace: Pace::accelerated(200.0),
            cloud: Cloud { manager: server.clone(), authority: server.clone() },
            identity: Identity { tenant: None, client: None, method: Method::Managed(server.join("/token").unwrap()) },
            auxiliary_tenants: Vec::new(),
            login: SharedLogin::default(),
        }
    }
}
