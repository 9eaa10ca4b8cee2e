//! Between the strings that users write and vRA's JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use uuid::Uuid;

pub type Properties = BTreeMap<String, String>;

/// A string as it is, null as `""`, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Whether `text` is a way to write `value`.
pub fn spells(text: &str, value: &Value) -> bool {
    let is_equal = |parsed: Value| match (parsed.as_f64(), value.as_f64()) {
        (Some(one), Some(other)) if parsed.is_f64() || value.is_f64() => one.total_cmp(&other).is_eq(),
        _ => parsed == *value,
    };
    text == text_of(value) || serde_json::from_str(text).is_ok_and(is_equal)
}

/// Whether two RFC 3339 times name the same second.
pub fn same_time(one: &str, other: &str) -> bool {
    let second = |text: &str| text.parse().ok().map(Timestamp::as_second);
    one == other || second(one).is_some_and(|one| Some(one) == second(other))
}

/// A time as vRA writes it.
pub(crate) fn timestamp(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// Stands for a value in the journal, which must not hold the secrets that may be in it.
pub(crate) fn digest(value: &Value) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, value.to_string().as_bytes()).to_string()
}

/// Text as one segment of a path, or one value of a query.
pub(crate) fn escaped(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A `$filter` for the rows whose `field` has one of `values`.
pub(crate) fn any_of(field: &str, values: &[impl AsRef<str>]) -> String {
    let terms = values.iter().map(|value| format!("{field} eq '{}'", value.as_ref().replace('\'', "''")));
    format!("$filter={}", escaped(&terms.collect::<Vec<_>>().join(" or ")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_stays_text_in_a_filter() {
        assert_eq!(
            any_of("name", &["R&D's", "b"]),
            "$filter=name%20eq%20%27R%26D%27%27s%27%20or%20name%20eq%20%27b%27"
        );
    }

    #[test]
    fn spelling_is_no_difference() {
        assert!(spells("2.0", &json!(2)) && spells("{ \"a\": [1] }", &json!({"a": [1]})) && spells("2", &json!("2")));
        assert!(!spells("2.0", &json!("2")) && !spells("9007199254740993", &json!(9_007_199_254_740_992_i64)));
        assert!(same_time("2030-01-01T01:00:00+01:00", "2030-01-01T00:00:00.000Z") && !same_time("a", "b"));
    }
}
