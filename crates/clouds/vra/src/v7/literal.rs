//! The three ways in which vRA 7 writes the same data.

use serde_json::{Map, Value};

use crate::{Properties, text_of};

/// Plain JSON, from typed entries, from objects wrapped with their class, or from plain JSON.
pub(super) fn plain(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(members) => {
            if let Some(entries) = value["entries"].as_array() {
                let entry = |entry: &Value| (text_of(&entry["key"]), plain(&entry["value"]));
                return entries.iter().map(entry).collect::<Map<_, _>>().into();
            }
            let wrappers: &[_] = match (members.contains_key("type"), members.contains_key("classId")) {
                (true, _) => &["values", "items", "value"],
                (false, true) => &["data"],
                (false, false) => &[],
            };
            match wrappers.iter().find_map(|name| members.get(*name)) {
                Some(inner) => plain(inner),
                // A typed value that is null.
                None if members.len() == 1 && members.contains_key("type") => Value::Null,
                None => members.iter().map(|(name, it)| (name.clone(), plain(it))).collect::<Map<_, _>>().into(),
            }
        }
        _ => value.clone(),
    }
}

/// Adds the leaves of plain JSON under keys such as `NETWORK_LIST.0.NETWORK_NAME`.
pub(super) fn flatten(key: String, value: &Value, into: &mut Properties) {
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(at, it)| flatten(format!("{key}.{at}"), it, into)),
        Value::Object(members) => members.iter().for_each(|(name, it)| flatten(format!("{key}.{name}"), it, into)),
        // The official provider writes 8.0 as 8.
        Value::Number(number) if number.is_f64() => into.extend(number.as_f64().map(|it| (key, it.to_string()))),
        leaf => drop(into.insert(key, text_of(leaf))),
    }
}
