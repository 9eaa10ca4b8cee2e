//! Finding a list's items by `key=value`, without looking into every one of them for every operation.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::Node;

/// For an item that was never looked at, or that an operation may have changed since.
const UNKNOWN: u16 = 0;
/// So many hashes are compared at once.
const STRIDE: usize = 64;

/// What earlier operations learnt of one value of a document. It must be told of every edit.
#[derive(Default)]
pub(crate) struct Sieve {
    key: String,
    /// Of each item's text under `key`.
    hashes: Vec<u16>,
    /// By position.
    inner: HashMap<usize, Sieve>,
}

impl Sieve {
    /// The positions of the items that have `value` under `key`.
    pub(super) fn matches(&mut self, items: &[Node], key: &str, value: &str) -> Vec<usize> {
        if self.key != key {
            (self.key, self.hashes) = (key.to_owned(), Vec::new());
        }
        self.hashes.resize(items.len(), UNKNOWN);
        let wanted = hash(Some(value));
        let may_match = |known: u16| known == wanted || known == UNKNOWN;
        let mut found = Vec::new();
        for (stride, first) in self.hashes.chunks_mut(STRIDE).zip((0..).step_by(STRIDE)) {
            if stride.iter().fold(false, |any, &known| any | may_match(known)) {
                for (known, position) in stride.iter_mut().zip(first..).filter(|(known, _)| may_match(**known)) {
                    let text = text_under(&items[position], key);
                    *known = hash(text);
                    found.extend((text == Some(value)).then_some(position));
                }
            }
        }
        found
    }

    /// That of the value at `position`, which may be about to change.
    pub(super) fn enter(&mut self, position: usize) -> &mut Self {
        if let Some(known) = self.hashes.get_mut(position) {
            *known = UNKNOWN;
        }
        self.inner.entry(position).or_default()
    }

    pub(super) fn note_insertion(&mut self, position: usize) {
        if position < self.hashes.len() {
            self.hashes.insert(position, UNKNOWN);
        }
        self.inner = HashMap::new();
    }

    pub(super) fn note_removal(&mut self, position: usize) {
        if position < self.hashes.len() {
            self.hashes.remove(position);
        }
        self.inner = HashMap::new();
    }
}

pub(super) fn text_under<'a>(item: &'a Node, key: &str) -> Option<&'a str> {
    item.get(key)?.as_str()
}

fn hash(text: Option<&str>) -> u16 {
    let [low, high, ..] = BuildHasherDefault::<DefaultHasher>::new().hash_one(text).to_le_bytes();
    u16::from_le_bytes([low, high]).max(UNKNOWN + 1)
}
