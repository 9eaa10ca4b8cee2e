//! Servers and gateways quote a request in their refusals, and callers show those to the user.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Request;
use serde_json::Value;

use crate::Mask;

/// How the names of the fields that hold secrets end, in lower case.
const MARKS: [&str; 6] = ["password", "secret", "token", "assertion", "customdata", "userdata"];

/// What stands in for a secret is valid text in JSON and XML alike.
pub(super) fn without_secrets_of(request: &Request, reply: Vec<u8>) -> Vec<u8> {
    let (mut secrets, text) = (in_headers(request), String::from_utf8_lossy(&reply));
    in_body(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default(), &mut secrets);
    let masked = Mask::of(secrets).hide(&text, "(secret)");
    if masked == text { reply } else { masked.into_bytes() }
}

fn in_headers(request: &Request) -> Vec<String> {
    let values = request.headers().iter().filter(|(name, _)| name.as_str().contains("authorization"));
    let mut secrets = Vec::new();
    for credential in values.flat_map(|(_, value)| value.to_str().unwrap_or_default().split(", ")) {
        let (scheme, token) = credential.split_once(' ').unwrap_or(("", credential));
        secrets.push(token.into());
        if scheme == "Basic" {
            let login = BASE64_STANDARD.decode(token).unwrap_or_default();
            secrets.extend(String::from_utf8_lossy(&login).split_once(':').map(|(_, password)| password.into()));
        }
    }
    secrets
}

fn in_body(body: &[u8], secrets: &mut Vec<String>) {
    if let Ok(json) = serde_json::from_slice(body) {
        in_json(&json, false, secrets);
    } else if body.starts_with(b"<") {
        let xml = String::from_utf8_lossy(body);
        let leaves = xml.split('<').filter_map(|tag| tag.split_once('>')).filter(|(name, _)| is_marked(name));
        let plain = |text: &str| XML_ESCAPES.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        secrets.extend(leaves.flat_map(|(_, text)| [plain(text), text.into()]));
    } else {
        let fields = url::form_urlencoded::parse(body).filter(|(name, _)| is_marked(name));
        secrets.extend(fields.map(|(_, value)| value.into()));
    }
}

const XML_ESCAPES: [(&str, &str); 5] =
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];

fn in_json(value: &Value, is_secret: bool, secrets: &mut Vec<String>) {
    match value {
        // A refusal may quote the body as it was sent, and so escape the secret a second time.
        Value::String(text) if is_secret => secrets.extend([text.clone(), value.to_string().trim_matches('"').into()]),
        Value::Array(items) => items.iter().for_each(|item| in_json(item, is_secret, secrets)),
        Value::Object(members) => members.iter().for_each(|(name, member)| in_json(member, is_marked(name), secrets)),
        _ => {}
    }
}

fn is_marked(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    MARKS.iter().any(|mark| name.ends_with(mark))
}
