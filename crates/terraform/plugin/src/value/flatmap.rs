//! The flat map of strings in which Terraform 0.11 and older stored state.
//!
//! A map has its size under `name.%` and its entries under `name.KEY`, where a key may hold dots. A list or set has its
//! size under `name.#` and its elements under `name.N`.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};

/// As deep as the JSON parser goes.
const MAX_DEPTH: usize = 128;

type Entries<'a> = BTreeMap<&'a str, &'a str>;

/// The same state as JSON, with strings for all primitives. It needs no schema, so an older shape survives.
pub(crate) fn expand<'a>(stored: impl IntoIterator<Item = (&'a String, &'a String)>) -> Json {
    value(&stored.into_iter().map(|(key, text)| (key.as_str(), text.as_str())).collect(), 0)
}

fn value(entries: &Entries, depth: usize) -> Json {
    if depth > MAX_DEPTH {
        return Json::Null;
    }
    if entries.contains_key("%") {
        return entries.iter().filter(|(key, _)| **key != "%").map(|(key, text)| (*key, *text)).collect();
    }
    if let Some(text) = entries.get("") {
        return (*text).into();
    }
    let mut children = BTreeMap::<_, Entries>::new();
    for (key, text) in entries {
        let (name, rest) = key.split_once('.').unwrap_or((key, ""));
        // Shorter first, which puts indexes in order.
        children.entry((name.len(), name)).or_default().insert(rest, text);
    }
    let is_list = children.remove(&(1, "#")).is_some();
    let children = children.iter().map(|((_, name), entries)| ((*name).to_owned(), value(entries, depth + 1)));
    if is_list { children.map(|(_, element)| element).collect() } else { children.collect::<Map<_, _>>().into() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn maps_keep_dotted_keys_and_lists_keep_their_order() {
        let stored = json!({
            "id": "a", "tags.%": "2", "tags.web.cpu": "2", "tags.web": "", "none.%": "0", "empty.#": "0",
            "nic.#": "2", "nic.10.ip": "b", "nic.9.ip": "a", "nic.9.dns.#": "1", "nic.9.dns.0": "c",
        });
        let stored: BTreeMap<String, String> = serde_json::from_value(stored).unwrap();
        let expanded = json!({
            "id": "a", "tags": {"web.cpu": "2", "web": ""}, "none": {}, "empty": [],
            "nic": [{"ip": "a", "dns": ["c"]}, {"ip": "b"}],
        });
        assert_eq!(expand(&stored), expanded);
    }
}
