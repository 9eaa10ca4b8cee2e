//! Assertions signed with a service principal's certificate. Microsoft's crate would need OpenSSL for them.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::Error;

const LIFETIME_SECONDS: i64 = 600;

pub(super) struct Certificate {
    key: RsaKeyPair,
    thumbprint: String,
}

impl Certificate {
    /// The error follows the name of the setting.
    pub(super) fn open(pkcs12: &[u8], password: &str) -> Result<Self, String> {
        if pkcs12.windows(10).any(|window| window == b"-----BEGIN") {
            return Err("is PEM, and must be PKCS#12. `openssl pkcs12 -export` converts it".into());
        }
        let store = KeyStore::from_pkcs12(pkcs12, password, Pkcs12ImportPolicy::Strict)
            .map_err(|cause| format!("is not PKCS#12, or `client_certificate_password` does not open it ({cause})"))?;
        let (_, chain) = store.private_key_chain().ok_or("holds no private key with a certificate")?;
        let certificate = chain.certs().first().ok_or("holds no certificate")?;
        Ok(Self {
            key: RsaKeyPair::from_pkcs8(chain.key().as_der())
                .map_err(|_| "must hold an RSA key of 2048 bits or more")?,
            thumbprint: BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate.as_der())),
        })
    }

    pub(super) fn assertion(&self, client: &str, token_url: &str) -> Result<String, Error> {
        let now = jiff::Timestamp::now().as_second();
        let header = json!({ "alg": "RS256", "typ": "JWT", "x5t": self.thumbprint });
        let claims = json!({
            "aud": token_url, "iss": client, "sub": client,
            "jti": Uuid::new_v4(), "nbf": now, "exp": now + LIFETIME_SECONDS,
        });
        let signed = [header, claims].map(|part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        (self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature))
            .map_err(|_| Error::Login("the client certificate's key cannot sign".into()))?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}
