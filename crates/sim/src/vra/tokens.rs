//! Credentials, and the bearer tokens issued for them.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;

use crate::clock::Clock;
use crate::ids::random_hex;

/// Its durations are real time.
pub(super) struct Tokens {
    pub password: String,
    pub refresh_token: String,
    lifetime: Duration,
    idle_limit: Duration,
    clock: Clock,
    issued: HashMap<String, Token>,
}

struct Token {
    issued: Duration,
    last_used: Duration,
}

impl Tokens {
    pub(super) fn new(lifetime: Duration, idle_limit: Duration, clock: Clock) -> Self {
        Self {
            password: random_hex(),
            refresh_token: random_hex(),
            lifetime,
            idle_limit,
            clock,
            issued: HashMap::new(),
        }
    }

    pub(super) fn issue(&mut self) -> String {
        let (token, now) = (random_hex(), self.clock.elapsed());
        self.issued.insert(token.clone(), Token { issued: now, last_used: now });
        token
    }

    pub(super) fn expiry_from(&self, issued: Timestamp) -> Timestamp {
        issued + self.lifetime
    }

    /// Whether the token is valid. If so, its idle time starts again.
    pub(super) fn accept(&mut self, token: &str) -> bool {
        let now = self.clock.elapsed();
        let is_fresh = |token: &&mut Token| {
            now.saturating_sub(token.issued) <= self.lifetime && now.saturating_sub(token.last_used) <= self.idle_limit
        };
        self.issued.get_mut(token).filter(is_fresh).map(|token| token.last_used = now).is_some()
    }

    pub(super) fn revoke(&mut self, token: &str) {
        self.issued.remove(token);
    }
}
