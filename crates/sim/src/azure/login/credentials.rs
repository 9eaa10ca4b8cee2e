//! The secrets that clients log in with, and the tokens issued for them.

use std::collections::HashMap;

use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use serde_json::{Value, json};

use super::{CLIENT, FEDERATION_AUDIENCE, PRINCIPAL, TENANT};
use crate::azure::http::{Call, Error, Result};
use crate::faults::Fault;
use crate::ids::random_hex;

pub(crate) struct Credentials {
    pub secret: String,
    /// What GitHub and Azure Pipelines give a job, for it to ask them for `federated` with.
    pub job_token: String,
    pub federated: String,
    pub certificates: Vec<CertificateDer<'static>>,
    issued: HashMap<String, Token>,
}

struct Token {
    is_for_resource_manager: bool,
    expires: Timestamp,
}

/// Its signature is a secret that is looked up, not computed.
fn jwt(claims: &Value) -> String {
    let parts = [json!({"typ": "JWT", "alg": "RS256"}).to_string(), claims.to_string(), random_hex()];
    parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
}

impl Credentials {
    pub(crate) fn new() -> Self {
        Self {
            secret: random_hex(),
            job_token: random_hex(),
            federated: jwt(&json!({"aud": FEDERATION_AUDIENCE, "sub": "rehearsal"})),
            certificates: Vec::new(),
            issued: HashMap::new(),
        }
    }

    pub(crate) fn issue(&mut self, audience: &str, is_for_resource_manager: bool, expires: Timestamp) -> String {
        let token = jwt(&json!({
            "aud": audience, "exp": expires.as_second(), "tid": TENANT, "appid": CLIENT, "oid": PRINCIPAL,
            "sub": PRINCIPAL, "idtyp": "app", "ver": "1.0",
        }));
        self.issued.insert(token.clone(), Token { is_for_resource_manager, expires });
        token
    }

    pub(crate) fn authenticate(&mut self, call: &mut Call, now: Timestamp) -> Result {
        let refuse = |code, message| Err(Error::new(StatusCode::UNAUTHORIZED, code, message));
        let Some(bearer) = call.bearer() else {
            return refuse("AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing.");
        };
        let Some(token) = self.issued.get_mut(bearer) else {
            return refuse("InvalidAuthenticationToken", "The access token is invalid.");
        };
        if !token.is_for_resource_manager {
            return refuse("InvalidAuthenticationTokenAudience", "The access token is for another audience.");
        }
        if token.expires <= now || call.exchange.suffers(Fault::ExpiredLogin) {
            token.expires = Timestamp::MIN;
            return refuse("ExpiredAuthenticationToken", "The access token has expired.");
        }
        Ok(())
    }
}
