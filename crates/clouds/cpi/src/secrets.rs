//! Keeps what we sent in confidence out of a CPI's error messages.

use serde_json::Value;
use vmuster_runtime::Mask;

/// A value is a secret if the name of any map entry above it contains one of these.
const MARKS: [&str; 6] = ["password", "secret", "token", "credential", "private", "user_data"];

const MAX_MESSAGE_CHARS: usize = 2000;

/// The message as printable text of bounded length, without any part of `private` or any secret in `arguments`.
pub(crate) fn redact(message: &str, arguments: &Value, private: &Value) -> String {
    let mut secrets = Vec::new();
    collect(arguments, false, &mut secrets);
    collect(private, true, &mut secrets);
    let message = Mask::of(secrets).hide(message, "<redacted>");
    message.trim().chars().take(MAX_MESSAGE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

fn collect(value: &Value, is_secret: bool, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) if is_secret => secrets.push(text.clone()),
        Value::Number(number) if is_secret => secrets.push(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_secret, secrets)),
        Value::Object(map) => {
            for (key, value) in map {
                let key = key.to_lowercase();
                collect(value, is_secret || MARKS.iter().any(|mark| key.contains(mark)), secrets);
            }
        }
        _ => {}
    }
}
