//! Reading answers, and telling vRA's own from those of whatever stands in front of it.

use serde::de::DeserializeOwned;
use serde_json::Value;
use vmuster_runtime::http::Reply;

use super::Api;
use crate::{Error, Result};

/// Members that hold users' own data, in which a null means something.
const VERBATIM: [&str; 2] = ["properties", "schema"];

impl Api {
    /// Turns a reply that is not a success into its error.
    pub(super) fn accepted(&self, reply: Reply) -> Result<Reply> {
        if reply.status.is_success() {
            return Ok(reply);
        }
        if reply.status.is_redirection() {
            return Err(self.not_api(&reply, "a redirect"));
        }
        if is_html(&reply) {
            return Err(self.not_api(&reply, "an HTML page"));
        }
        let body = serde_json::from_slice(&reply.body);
        // An ingress says "404 page not found" for a service that is down, which must not read as "deleted".
        if reply.status == 404 && body.is_err() && !reply.body.trim_ascii().is_empty() {
            return Err(self.not_api(&reply, "something else"));
        }
        let reason = reply.status.canonical_reason().unwrap_or("no explanation");
        let (code, message) = explanation(&body.unwrap_or_default());
        let message = if message.is_empty() { reason.into() } else { message };
        Err(Error::Refused { status: reply.status.as_u16(), code, message })
    }

    pub(crate) fn json(&self, reply: &Reply) -> Result<Value> {
        serde_json::from_slice(&reply.body)
            .map_err(|_| self.not_api(reply, if is_html(reply) { "an HTML page" } else { "something else" }))
    }

    fn not_api(&self, reply: &Reply, what: &'static str) -> Error {
        Error::NotApi { origin: self.settings.url.origin().ascii_serialization(), status: reply.status.as_u16(), what }
    }
}

fn is_html(reply: &Reply) -> bool {
    reply.body.trim_ascii_start().starts_with(b"<")
        || reply.header("content-type").is_some_and(|it| it.contains("html"))
}

/// The code and the text of an error body. Version 7 gives a list of errors, and version 8 a single one.
pub(crate) fn explanation(body: &Value) -> (Option<u64>, String) {
    let errors = body["errors"].as_array().map_or(std::slice::from_ref(body), Vec::as_slice);
    let mut texts: Vec<&str> = Vec::new();
    for text in errors.iter().flat_map(|error| [&error["message"], &error["systemMessage"]]).filter_map(Value::as_str) {
        if !texts.iter().any(|earlier| text.contains(earlier)) {
            texts.push(text);
        }
    }
    (body["errors"][0]["code"].as_u64(), texts.join(" "))
}

/// Reads a body, taking a null member for an absent one.
pub(crate) fn decode<T: DeserializeOwned>(mut body: Value) -> Result<T> {
    drop_nulls(&mut body);
    serde_json::from_value(body).map_err(|cause| Error::Unreadable(cause.to_string()))
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members
                .iter_mut()
                .filter(|(name, _)| !VERBATIM.contains(&name.as_str()))
                .for_each(|(_, it)| drop_nulls(it));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recorded;

    #[test]
    #[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
    fn recorded_errors_give_their_code_and_say_each_thing_once() {
        for (name, code, text) in [
            ("10101-argument", 10101, "Invalid argument. The provided resource was null."),
            ("20111-request", 20111, "catalog: adca9535-4a35-4981-8864-00000028643b."),
            ("20116-catalog-item", 20116, "catalog: feaedf73-560c-4612-a573-0041667e0176."),
            ("50505-system", 50505, "System exception."),
            ("90135-login", 90135, "Unable to authenticate user user@example.com in tenant q."),
        ] {
            let (found, message) = explanation(&recorded(&format!("v7/error-{name}")));
            assert_eq!((found, message.matches(text).count()), (Some(code), 1), "{message}");
            assert!(message.ends_with(text));
        }
    }
}
