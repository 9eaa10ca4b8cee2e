//! Choosing an API version and logging in, both on first use.

use std::fmt;
use std::sync::Arc;

use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use tokio::sync::Mutex;
use vmuster_runtime::{Memo, Secret};

use super::Api;
use super::query::encode;
use crate::model::Versions;
use crate::{Error, Result, xml};

#[derive(Clone, Debug)]
pub enum Credentials {
    Password {
        user: String,
        password: Secret,
    },
    /// The token of a session that someone else opened. It cannot be renewed.
    Token(Secret),
    /// A long-lived token that is exchanged for a session.
    ApiToken(Secret),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(u32, u32);

impl Version {
    /// Cloud Director 10.2.
    const OLDEST: Self = Self(35, 0);
    /// The newest version that the official client speaks for VMs, so the newest whose behaviour is attested.
    const PREFERRED: Self = Self(37, 1);

    fn choose(offered: &Versions) -> Result<Self> {
        let usable =
            || offered.0.iter().map(|&(major, minor)| Self(major, minor)).filter(|version| *version >= Self::OLDEST);
        usable().filter(|version| *version <= Self::PREFERRED).max().or(usable().min()).ok_or_else(|| {
            Error::Settings(format!(
                "the server offers no API version from {} on: Cloud Director 10.2 or later is needed",
                Self::OLDEST
            ))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

#[derive(Debug)]
pub(crate) struct Session {
    pub(super) version: Version,
    token: Secret,
}

impl Session {
    pub(crate) fn has_security_tags(&self) -> bool {
        self.version >= Version(36, 0)
    }

    pub(super) fn authorize(&self, request: RequestBuilder) -> RequestBuilder {
        const LEGACY_TOKEN_LENGTH: usize = 32;
        match self.token.expose() {
            token if token.len() > LEGACY_TOKEN_LENGTH => request.bearer_auth(token),
            token => request.header("x-vcloud-authorization", token),
        }
    }
}

#[derive(Debug)]
pub(super) struct Login {
    org: String,
    credentials: Credentials,
    version: Memo<(), Version, Error>,
    /// A refusal is kept too: trying a wrong password once for each resource would lock the account.
    session: Memo<(), Result<Arc<Session>>, Error>,
    /// The session that `session` holds, so that only the first of many callers discards it.
    current: Mutex<Option<Arc<Session>>>,
}

impl Login {
    pub(super) fn new(org: String, credentials: Credentials) -> Self {
        Self { org, credentials, version: Memo::default(), session: Memo::default(), current: Mutex::default() }
    }

    pub(super) async fn expire(&self, session: &Arc<Session>) {
        if self.current.lock().await.take_if(|current| Arc::ptr_eq(current, session)).is_some() {
            self.session.forget(&());
        }
    }

    pub(super) fn refused(&self) -> Error {
        let who = match &self.credentials {
            Credentials::Password { user, .. } => format!("user {user:?} with this password"),
            Credentials::Token(_) => "this token, which may have expired,".into(),
            Credentials::ApiToken(_) => "this API token".into(),
        };
        Error::Login(format!("{who} to organization {:?}", self.org))
    }
}

impl Api {
    pub(crate) async fn login(&self) -> Result<Arc<Session>> {
        let open = async {
            let version = self.login.version.get(&(), self.persist(|| self.negotiate())).await?;
            let token = match self.persist(|| self.obtain_token(version)).await {
                Err(refusal @ Error::Login(_)) => return Ok(Err(refusal)),
                outcome => outcome?,
            };
            let session = Arc::new(Session { version, token });
            *self.login.current.lock().await = Some(session.clone());
            Ok(Ok(session))
        };
        self.login.session.get(&(), Box::pin(open)).await?
    }

    /// The name of the user whom Cloud Director records as the owner of what we make.
    pub(crate) async fn user_name(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Current {
            user: User,
        }
        #[derive(Deserialize)]
        struct User {
            name: String,
        }

        match &self.login.credentials {
            Credentials::Password { user, .. } => Ok(user.clone()),
            _ => Ok(self.get_json::<Current>("/cloudapi/1.0.0/sessions/current").await?.user.name),
        }
    }

    async fn negotiate(&self) -> Result<Version> {
        let reply = self.http.send(self.http.request(Method::GET, self.url("versions"))).await?;
        match self.accepted(reply).and_then(|reply| xml::parse(&reply.body)) {
            Ok(offered) => Version::choose(&offered),
            Err(error) if error.is_transient() => Err(error),
            Err(error) => Err(Error::Settings(format!("{} is not the API of a Cloud Director: {error}", self.base))),
        }
    }

    async fn obtain_token(&self, version: Version) -> Result<Secret> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: String,
        }

        let post = |path: &str| {
            self.http.request(Method::POST, self.url(path)).header(ACCEPT, format!("application/*;version={version}"))
        };
        let no_token = || Error::Unreadable("the answer to the login holds no token".into());
        let org = &self.login.org;
        match &self.login.credentials {
            Credentials::Token(token) => Ok(token.clone()),
            Credentials::Password { user, password } => {
                let request =
                    post("/cloudapi/1.0.0/sessions").basic_auth(format!("{user}@{org}"), Some(password.expose()));
                let reply = self.accepted(self.http.send(request).await?)?;
                reply.header("x-vmware-vcloud-access-token").map(Into::into).ok_or_else(no_token)
            }
            Credentials::ApiToken(_) if version < Version(36, 1) => {
                Err(Error::Settings("API tokens need Cloud Director 10.3.1 or later".into()))
            }
            Credentials::ApiToken(token) => {
                let form = [("grant_type", "refresh_token"), ("refresh_token", token.expose())];
                let reply = self.http.send(post(&format!("/oauth/tenant/{}/token", encode(org))).form(&form)).await?;
                // OAuth refuses a bad grant with 400.
                if reply.status == reqwest::StatusCode::BAD_REQUEST {
                    return Err(self.login.refused());
                }
                let reply = self.accepted(reply).map_err(|error| error.redacted(&[token.expose()]))?;
                serde_json::from_slice::<Grant>(&reply.body)
                    .map(|grant| grant.access_token.into())
                    .map_err(|_| no_token())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_attested_version_on_offer_is_chosen() {
        let choose =
            |offered: &[(u32, u32)]| Version::choose(&Versions(offered.to_vec())).map(|version| version.to_string());
        assert_eq!(choose(&[(35, 2), (34, 0), (35, 0), (5, 5)]).unwrap(), "35.2");
        assert_eq!(choose(&[(39, 0), (37, 0), (37, 1), (37, 2)]).unwrap(), "37.1");
        assert_eq!(choose(&[(40, 0), (38, 0)]).unwrap(), "38.0");
        assert!(choose(&[(33, 0), (34, 0)]).unwrap_err().to_string().contains("10.2 or later"));
    }
}
