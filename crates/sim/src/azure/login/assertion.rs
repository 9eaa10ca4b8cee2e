//! Checks the JWT with which a client proves that it holds a certificate's key.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rustls::pki_types::CertificateDer;
use serde_json::Value;
use webpki::EndEntityCert;
use webpki::aws_lc_rs::{RSA_PKCS1_2048_8192_SHA256, RSA_PSS_2048_8192_SHA256_LEGACY_KEY};

use super::CLIENT;
use crate::azure::json::Document;

/// Seconds by which clocks may differ.
const SKEW: i64 = 300;

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

/// Returns the number and the text of Entra's complaint, if it has one.
pub(super) fn check(
    assertion: &str,
    registered: &[CertificateDer],
    token_url: &str,
    now: i64,
) -> Result<(), (u32, &'static str)> {
    let parse = || {
        let (signed, signature) = assertion.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let json = |part| serde_json::from_slice::<Value>(&decode(part)?).ok();
        Some((signed, json(header)?, json(claims)?, decode(signature)?))
    };
    let (signed, header, claims, signature) = parse().ok_or((50027, "JWT token is invalid or malformed."))?;

    let is_named = |certificate: &&CertificateDer| {
        let names = [("x5t", &SHA1_FOR_LEGACY_USE_ONLY), ("kid", &SHA1_FOR_LEGACY_USE_ONLY), ("x5t#S256", &SHA256)];
        names.into_iter().any(|(field, hash)| {
            header.text(field).and_then(decode).is_some_and(|given| given == digest(hash, certificate).as_ref())
        })
    };
    let unknown = (700_027, "The assertion's key was not found among the application's certificates and federations.");
    let certificate = registered.iter().find(is_named).ok_or(unknown)?;
    let algorithm = match header.text("alg") {
        Some("RS256") => RSA_PKCS1_2048_8192_SHA256,
        Some("PS256") => RSA_PSS_2048_8192_SHA256_LEGACY_KEY,
        _ => return Err((5_002_730, "The assertion must be signed with RS256 or PS256.")),
    };
    EndEntityCert::try_from(certificate)
        .and_then(|certificate| certificate.verify_signature(algorithm, signed.as_bytes(), &signature))
        .map_err(|_| (700_027, "Client assertion failed signature validation."))?;

    if claims.text("iss") != Some(CLIENT) || claims.text("sub") != Some(CLIENT) {
        return Err((700_021, "Client assertion application identifier doesn't match 'client_id' parameter."));
    }
    if !claims.texts("aud").contains(&token_url) {
        return Err((700_023, "Client assertion audience claim does not match the token endpoint."));
    }
    let has_begun = claims.number("nbf").is_none_or(|start| start <= now + SKEW);
    if !has_begun || claims.number("exp").is_none_or(|end| end < now - SKEW) {
        return Err((700_024, "Client assertion is not within its valid time range."));
    }
    Ok(())
}
