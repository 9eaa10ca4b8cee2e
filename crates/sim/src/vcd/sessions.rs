//! Credentials, and the logins made with them.

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use crate::clock::Clock;
use crate::ids::random_hex;

#[derive(Clone, Copy)]
pub(super) enum TokenKind {
    Bearer,
    /// 32 hex digits, for `x-vcloud-authorization`.
    Legacy,
}

pub(super) struct Sessions {
    pub password: String,
    pub system_password: String,
    pub api_token: String,
    /// The one that is valid now: each use replaces it.
    pub service_account_token: String,
    /// In real seconds.
    idle_limit: f64,
    clock: Clock,
    open: HashMap<String, Session>,
}

struct Session {
    is_system: bool,
    last_used: Duration,
}

impl Sessions {
    pub(super) fn new(idle_limit: f64, clock: Clock) -> Self {
        let [password, system_password, api_token, service_account_token] = std::array::from_fn(|_| random_hex());
        Self { password, system_password, api_token, service_account_token, idle_limit, clock, open: HashMap::new() }
    }

    /// Spends the service account's token, and gives the next.
    pub(super) fn rotate_service_account_token(&mut self) -> String {
        self.service_account_token = random_hex();
        self.service_account_token.clone()
    }

    pub(super) fn open(&mut self, kind: TokenKind, is_system: bool) -> String {
        let token = match kind {
            TokenKind::Legacy => random_hex(),
            // Shaped like the JSON web token that a real server gives.
            TokenKind::Bearer => {
                [r#"{"alg":"RS256"}"#.to_owned(), format!(r#"{{"jti":"{}"}}"#, random_hex()), random_hex()]
                    .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
                    .join(".")
            }
        };
        self.open.insert(token.clone(), Session { is_system, last_used: self.clock.elapsed() });
        token
    }

    /// If the login is still valid, starts its idle time again and tells whether it is a System one.
    pub(super) fn resume(&mut self, token: &str) -> Option<bool> {
        let now = self.clock.elapsed();
        let is_fresh = |session: &&mut Session| now.saturating_sub(session.last_used).as_secs_f64() <= self.idle_limit;
        let session = self.open.get_mut(token).filter(is_fresh)?;
        session.last_used = now;
        Some(session.is_system)
    }

    pub(super) fn close(&mut self, token: &str) {
        self.open.remove(token);
    }
}
