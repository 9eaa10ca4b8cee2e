//! Credentials, and the logins made with them.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use uuid::Uuid;

use crate::clock::Seconds;

#[derive(Clone, Copy)]
pub(super) enum TokenKind {
    Bearer,
    /// 32 hex digits, for `x-vcloud-authorization`.
    Legacy,
}

pub(super) struct Sessions {
    pub password: String,
    pub api_token: String,
    idle_limit: Seconds,
    last_used: HashMap<String, Seconds>,
}

impl Sessions {
    pub(super) fn new(idle_limit: Seconds) -> Self {
        Self { password: random_hex(), api_token: random_hex(), idle_limit, last_used: HashMap::new() }
    }

    pub(super) fn open(&mut self, kind: TokenKind, now: Seconds) -> String {
        let token = match kind {
            TokenKind::Legacy => random_hex(),
            // Shaped like the JSON web token that a real server gives.
            TokenKind::Bearer => {
                [r#"{"alg":"RS256"}"#.to_owned(), format!(r#"{{"jti":"{}"}}"#, random_hex()), random_hex()]
                    .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
                    .join(".")
            }
        };
        self.last_used.insert(token.clone(), now);
        token
    }

    /// Whether the login is still valid, in which case its idle time starts again.
    pub(super) fn resume(&mut self, token: &str, now: Seconds) -> bool {
        let session = self.last_used.get_mut(token).filter(|last| now - **last <= self.idle_limit);
        session.map(|last| *last = now).is_some()
    }

    pub(super) fn close(&mut self, token: &str) {
        self.last_used.remove(token);
    }
}

fn random_hex() -> String {
    Uuid::new_v4().simple().to_string()
}
