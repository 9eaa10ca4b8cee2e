//! The YAML tree.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;

use crate::{Origin, Problems};

/// A value and the place where it was written. Nodes compare by value alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

/// Entries in the order written. Keys are scalars.
pub type Map = IndexMap<Node, Node>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    String(String),
    List(Vec<Node>),
    Map(Box<Map>),
}

impl Eq for Value {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Node {
    /// Reads the one document of `text`. `name` stands for the file in problems.
    pub fn parse(name: &str, text: &str) -> Result<Self, Problems> {
        todo!("{name}{text}")
    }

    /// The value under a key of a map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        todo!("{key}")
    }

    pub fn as_str(&self) -> Option<&str> {
        todo!()
    }

    pub fn as_bool(&self) -> Option<bool> {
        todo!()
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        todo!()
    }

    pub fn as_map(&self) -> Option<&Map> {
        todo!()
    }

    /// A string, or a number as text.
    pub fn text(&self) -> Option<String> {
        todo!()
    }

    /// The same data as JSON, with keys as text.
    pub fn to_json(&self) -> serde_json::Value {
        todo!()
    }

    /// A YAML document that [`Node::parse`] reads back as the same value.
    pub fn to_yaml(&self) -> String {
        todo!()
    }
}
