//! The YAML tree.

use std::hash::{Hash, Hasher};
use std::path::Path;

use indexmap::{Equivalent, IndexMap};
use serde_json::Value as Json;

use crate::source::{Secrecy, Source, decode};
use crate::{Origin, Problems, yaml};

/// A value and the place where it was written. Nodes compare by value alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

/// Keys are scalars, and a `&str` finds a string key.
pub type Map = IndexMap<Node, Node>;

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    String(String),
    List(Vec<Node>),
    Map(Box<Map>),
}

impl Node {
    /// Reads the one document of `text`. `name` stands for the file in problems.
    pub fn parse(name: &str, text: &str) -> Result<Self, Problems> {
        yaml::parse_strictly(&Source::new(name, text, Secrecy::Partial))
    }

    /// As [`Node::parse`], for the contents of a file.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, Problems> {
        yaml::parse_strictly(&Source::of_file(name, decode(name, bytes)?, Secrecy::Partial))
    }

    /// Reads the one document of a file.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        yaml::parse_strictly(&Source::read(path, Secrecy::Partial)?)
    }

    pub(crate) fn new(value: Value, origin: &Origin) -> Self {
        Self { value, origin: origin.clone() }
    }

    pub(crate) fn string(text: impl Into<String>, origin: &Origin) -> Self {
        Self::new(Value::String(text.into()), origin)
    }

    pub(crate) fn map(entries: impl IntoIterator<Item = (Self, Self)>, origin: &Origin) -> Self {
        Self::new(Value::Map(Box::new(entries.into_iter().collect())), origin)
    }

    /// The value under a key of a map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.get(key)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self.value, Value::List(_) | Value::Map(_))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self.value { Some(value) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    /// A string, or a number as text.
    pub fn text(&self) -> Option<String> {
        matches!(self.value, Value::String(_) | Value::Integer(_) | Value::Float(_)).then(|| self.key_text())
    }

    /// Any scalar as text, as a map's key is named.
    pub fn key_text(&self) -> String {
        self.as_str().map_or_else(|| yaml::inline(self), str::to_owned)
    }

    /// A list's items, or a map's keys and values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let entries = self.as_map().into_iter().flatten().flat_map(|(key, value)| [key, value]);
        self.as_list().into_iter().flatten().chain(entries)
    }

    /// What sort of value this is, for a message that must not show it.
    pub(crate) fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "empty",
            Value::Bool(_) => "true or false",
            Value::Integer(_) => "a whole number",
            Value::Float(_) => "a decimal number",
            Value::String(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    /// The same data as JSON. Keys become text, and so do the numbers that JSON lacks.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(value) => Json::Bool(*value),
            Value::Integer(_) | Value::Float(_) => {
                let exact = match (self.value.whole(), &self.value) {
                    (Some(whole), _) => serde_json::Number::from_i128(whole),
                    (None, Value::Float(float)) => serde_json::Number::from_f64(*float),
                    (None, _) => None,
                };
                exact.map_or_else(|| Json::String(self.key_text()), Json::Number)
            }
            Value::String(text) => Json::String(text.clone()),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(map) => map.iter().map(|(key, value)| (key.key_text(), value.to_json())).collect(),
        }
    }

    /// A YAML document with sorted keys, which [`Node::parse`] reads back as the same value.
    pub fn to_yaml(&self) -> String {
        yaml::document(self)
    }

    /// A scalar as one line of YAML.
    pub fn to_inline_yaml(&self) -> String {
        yaml::inline(self)
    }
}

impl Value {
    /// An integer, or a float such as `2.0`, which the BOSH CLI passes on as an integer while it is below a million.
    #[expect(clippy::cast_possible_truncation, reason = "the float is whole and small")]
    pub(crate) fn whole(&self) -> Option<i128> {
        match *self {
            Self::Integer(integer) => Some(integer),
            Self::Float(float) if float.fract() == 0.0 && float.abs() < 1e6 => Some(float as i128),
            _ => None,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.whole().is_some() => self.whole() == other.whole(),
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::String(a), Self::String(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.as_str() {
            Some(text) => text.hash(state),
            None => self.key_text().hash(state),
        }
    }
}

impl Equivalent<Node> for str {
    fn equivalent(&self, key: &Node) -> bool {
        key.as_str() == Some(self)
    }
}
