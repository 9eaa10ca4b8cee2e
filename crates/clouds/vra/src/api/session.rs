//! Logging in, on first use.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use reqwest::{Method, RequestBuilder};
use serde_json::json;
use tokio::time::Instant;
use vmuster_runtime::Secret;

use super::Api;
use crate::text::escaped;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub enum Credentials {
    /// Of vRA 7.
    Tenant { tenant: String, user: String, password: Secret },
    /// Of vRA 8.
    Password { user: String, password: Secret, domain: Option<String> },
    /// Version 9 also needs the organization.
    RefreshToken { token: Secret, organization: Option<String> },
    /// It cannot be renewed.
    AccessToken(Secret),
}

pub(super) struct Session {
    pub(super) token: Secret,
    opened: Instant,
    /// Whether the server has taken the token for any request.
    pub(super) has_worked: AtomicBool,
}

impl Api {
    pub(super) async fn session(&self) -> Result<Arc<Session>> {
        let current = || {
            let open = async {
                let token = self.persist(|| self.log_in()).await?;
                Ok(Session { token, opened: Instant::now(), has_worked: false.into() })
            };
            self.login.session(open, |error| !error.is_transient())
        };
        let session = current().await?;
        if self.settings.login_lifetime.is_some_and(|lifetime| session.opened.elapsed() > lifetime) {
            self.login.expire(&session);
            return current().await;
        }
        Ok(session)
    }

    pub(super) fn refused_login(&self) -> Error {
        Error::Login(match &self.settings.credentials {
            Some(Credentials::Tenant { tenant, user, .. }) => {
                format!("user {user:?} with this password in tenant {tenant:?}")
            }
            Some(Credentials::Password { user, .. }) => format!("user {user:?} with this password"),
            Some(Credentials::RefreshToken { .. }) => "this refresh token, which may have expired".into(),
            Some(Credentials::AccessToken(_)) | None => "this access token, which may have expired".into(),
        })
    }

    async fn log_in(&self) -> Result<Secret> {
        let missing = || Error::Settings("there is no login: give a token, or a user name and a password".into());
        match self.settings.credentials.as_ref().ok_or_else(missing)? {
            Credentials::AccessToken(token) => Ok(token.clone()),
            Credentials::Tenant { tenant, user, password } => {
                let body = json!({"username": user, "password": password.expose(), "tenant": tenant});
                self.obtain(self.request(Method::POST, "/identity/api/tokens")?.json(&body), "id").await
            }
            Credentials::Password { user, password, domain } => {
                let mut body = json!({"username": user, "password": password.expose()});
                if let Some(domain) = domain {
                    body["domain"] = json!(domain);
                }
                let request = self.request(Method::POST, "/csp/gateway/am/api/login?access_token")?;
                self.redeem(&self.obtain(request.json(&body), "refresh_token").await?).await
            }
            Credentials::RefreshToken { token, organization: None } => self.redeem(token).await,
            Credentials::RefreshToken { token, organization: Some(organization) } => {
                // Version 8 has no such file, and no use for an organization.
                if self.exchange(self.request(Method::GET, "/automation/config.json")?).await?.status == 404 {
                    return self.redeem(token).await;
                }
                let request =
                    self.request(Method::POST, &format!("/tm/oauth/tenant/{}/token", escaped(organization)))?;
                let form = [("grant_type", "refresh_token"), ("refresh_token", token.expose())];
                self.obtain(request.form(&form), "access_token").await
            }
        }
    }

    async fn redeem(&self, token: &Secret) -> Result<Secret> {
        let body = json!({"refreshToken": token.expose()});
        self.obtain(self.request(Method::POST, "/iaas/api/login")?.json(&body), "token").await
    }

    /// Sends a login, and takes a token from its answer. No text of the answer is shown, as it may quote the secret.
    async fn obtain(&self, request: RequestBuilder, member: &str) -> Result<Secret> {
        let reply = match self.accepted(self.exchange(request).await?) {
            Err(Error::Refused { status: 400 | 401 | 403, .. }) => return Err(self.refused_login()),
            Err(Error::Refused { status, code, .. }) => {
                let message = match status {
                    404 | 501 => {
                        "the server has no such login. It may be another version of vRA; 9 needs an organization"
                    }
                    _ => "the login failed",
                };
                return Err(Error::Refused { status, code, message: message.into() });
            }
            outcome => outcome?,
        };
        let token = self.json(&reply)?[member].as_str().map(Secret::from);
        token.ok_or_else(|| Error::Unreadable("the answer to the login holds no token".into()))
    }
}
