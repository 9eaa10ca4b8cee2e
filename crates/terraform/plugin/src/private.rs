//! Notes that the engine stores beside a resource's state, and shows to no one.

use std::cell::RefCell;

use serde_json::{Map, Value as Json};

tokio::task_local! {
    static NOTES: RefCell<Map<String, Json>>;
}

/// What an earlier call on the resource that is being served passed to [`remember`].
///
/// Any note may be missing: an official provider drops them when it changes the resource.
pub fn recall(name: &str) -> Option<String> {
    NOTES.try_with(|notes| Some(notes.borrow().get(&key(name))?.as_str()?.to_owned())).ok().flatten()
}

/// Stores a note with the state that the create, read, update or import being served returns. It is not encrypted.
pub fn remember(name: &str, note: impl Into<String>) {
    let _ = NOTES.try_with(|notes| notes.borrow_mut().insert(key(name), note.into().into()));
}

fn key(name: &str) -> String {
    format!("vmuster_{name}")
}

/// Serves a call on a resource with this private data, and returns the data to store afterwards.
pub(crate) async fn with_notes<T>(private: &[u8], call: impl Future<Output = T>) -> (T, Vec<u8>) {
    let before = parse(private);
    let (outcome, after) = NOTES.scope(before.clone().into(), async { (call.await, NOTES.with(RefCell::take)) }).await;
    (outcome, if after == before { private.to_vec() } else { Json::Object(after).to_string().into_bytes() })
}

/// The old SDK stores a JSON object, `null` or nothing.
pub(crate) fn parse(private: &[u8]) -> Map<String, Json> {
    serde_json::from_slice(private).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_note_comes_back_in_the_next_call_and_spares_the_keys_of_others() {
        let official = br#"{"schema_version": "1"}"#;
        assert_eq!(with_notes(official, async { recall("etag") }).await, (None, official.to_vec()));
        let ((), stored) = with_notes(official, async { remember("etag", "3") }).await;
        assert_eq!(stored, br#"{"schema_version":"1","vmuster_etag":"3"}"#);
        assert_eq!(with_notes(&stored, async { recall("etag") }).await, (Some("3".into()), stored.clone()));
    }
}
