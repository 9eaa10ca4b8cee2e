//! Choosing an API version and logging in, both on first use.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use tokio::sync::Mutex;
use vmuster_runtime::{Memo, Secret};

use super::Api;
use super::query::encode;
use super::token_file::{Rotation, TokenFile};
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
    /// A JSON file that holds an API token.
    ApiTokenFile(PathBuf),
    /// A JSON file that holds a single-use token. Each login replaces it with the next.
    ServiceAccountFile(PathBuf),
}

/// What a token is exchanged for.
#[derive(Deserialize)]
struct Grant {
    access_token: Option<String>,
    /// A service account's next token, unless its rotation is turned off.
    refresh_token: Option<String>,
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
    pub(crate) fn version_text(&self) -> String {
        self.version.to_string()
    }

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
            Credentials::ApiTokenFile(path) => format!("the API token in {}", path.display()),
            Credentials::ServiceAccountFile(path) => {
                format!("the single-use token in {}, which a copy of the file may have spent,", path.display())
            }
        };
        Error::Login(format!("{who} to organization {:?}", self.org))
    }
}

impl Api {
    /// The organization that is logged in to.
    pub(crate) fn login_org(&self) -> &str {
        &self.login.org
    }

    /// Whether the user is one of the cloud's own administrators, who reach every organization.
    pub(crate) fn is_system(&self) -> bool {
        self.login.org.eq_ignore_ascii_case("system")
    }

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

    pub(crate) async fn single_use_session(&self) -> Result<Option<Secret>> {
        match self.login.credentials {
            Credentials::ServiceAccountFile(_) => Ok(Some(self.login().await?.token.clone())),
            _ => Ok(None),
        }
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
            // What any System user makes in an organization belongs to its built-in user of this name.
            _ if self.is_system() => Ok("system".into()),
            Credentials::Password { user, .. } => Ok(user.clone()),
            _ => Ok(self.get_json::<Current>("/cloudapi/1.0.0/sessions/current").await?.user.name),
        }
    }

    async fn negotiate(&self) -> Result<Version> {
        let reply = self.exchange(Method::GET, "versions", |request| request).await?;
        match self.accepted(reply).and_then(|reply| xml::parse(&reply.body)) {
            Ok(offered) => Version::choose(&offered),
            Err(error) if error.is_transient() => Err(error),
            Err(error) => Err(Error::Settings(format!("{} is not the API of a Cloud Director: {error}", self.base))),
        }
    }

    async fn obtain_token(&self, version: Version) -> Result<Secret> {
        let needs = |oldest, what: &str| {
            if version < oldest { Err(Error::Settings(format!("{what} or later"))) } else { Ok(()) }
        };
        let redeem_api_token = async |token: &Secret| {
            needs(Version(36, 1), "API tokens need Cloud Director 10.3.1")?;
            Ok::<_, Error>(self.redeem(version, token).await?.access_token)
        };
        let token = match &self.login.credentials {
            Credentials::Token(token) => return Ok(token.clone()),
            Credentials::Password { user, password } => self.open_session(version, user, password).await?,
            Credentials::ApiToken(token) => redeem_api_token(token).await?,
            Credentials::ApiTokenFile(path) => redeem_api_token(&TokenFile::read(path)?.token).await?,
            Credentials::ServiceAccountFile(path) => {
                needs(Version(37, 0), "service accounts need Cloud Director 10.4")?;
                let rotation = Rotation::begin(path).await?;
                let grant = self.redeem(version, rotation.token()).await?;
                if let Some(next) = grant.refresh_token.filter(|next| !next.is_empty()) {
                    rotation.save(&next)?;
                }
                grant.access_token
            }
        };
        token.map(Into::into).ok_or_else(no_token)
    }

    async fn open_session(&self, version: Version, user: &str, password: &Secret) -> Result<Option<String>> {
        let path = if self.is_system() { "/cloudapi/1.0.0/sessions/provider" } else { "/cloudapi/1.0.0/sessions" };
        let user = format!("{user}@{}", self.login.org);
        let complete = |request| accepting(version, request).basic_auth(user, Some(password.expose()));
        let reply = self.accepted(self.exchange(Method::POST, path, complete).await?)?;
        Ok(reply.header("x-vmware-vcloud-access-token").map(Into::into))
    }

    async fn redeem(&self, version: Version, token: &Secret) -> Result<Grant> {
        let realm = if self.is_system() { "provider".into() } else { format!("tenant/{}", encode(&self.login.org)) };
        let form = [("grant_type", "refresh_token"), ("refresh_token", token.expose())];
        let complete = |request| accepting(version, request).form(&form);
        let reply = self.exchange(Method::POST, &format!("/oauth/{realm}/token"), complete).await?;
        // OAuth refuses a bad grant with 400.
        if reply.status == reqwest::StatusCode::BAD_REQUEST {
            return Err(self.login.refused());
        }
        let reply = self.accepted(reply).map_err(|error| error.redacted(&[token.expose()]))?;
        serde_json::from_slice(&reply.body).map_err(|_| no_token())
    }
}

pub(super) fn accepting(version: Version, request: RequestBuilder) -> RequestBuilder {
    request.header(ACCEPT, format!("application/*;version={version}"))
}

fn no_token() -> Error {
    Error::Unreadable("the answer to the login holds no token".into())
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
