//! The engine's types, and what counts as the same value in each.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Mismatch, Number, Value};

/// The type of an attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<String, Type>),
}

impl Type {
    /// The type as a schema spells it.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Bool => json!("bool"),
            Self::Number => json!("number"),
            Self::String => json!("string"),
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Object(attributes) => {
                let attributes = attributes.iter().map(|(name, ty)| (name, ty.to_json()));
                json!(["object", attributes.collect::<BTreeMap<_, _>>()])
            }
        }
    }

    /// `None` for a type that none of our attributes can have, such as a tuple.
    pub(crate) fn from_json(json: &serde_json::Value) -> Option<Self> {
        let element = || Self::from_json(&json[1]).map(Box::new);
        Some(match json.as_str().or(json[0].as_str())? {
            "bool" => Self::Bool,
            "number" => Self::Number,
            "string" => Self::String,
            "list" => Self::List(element()?),
            "set" => Self::Set(element()?),
            "map" => Self::Map(element()?),
            "object" => {
                let attributes = json[1].as_object()?.iter();
                Self::Object(
                    attributes.map(|(name, ty)| Some((name.clone(), Self::from_json(ty)?))).collect::<Option<_>>()?,
                )
            }
            _ => return None,
        })
    }

    pub(crate) fn mismatch(&self) -> Mismatch {
        Mismatch::expected(match self {
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::String => "a string",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
        })
    }

    /// Whether two values differ at most in spelling: null for a zero value (`""`, `0`, `false`,
    /// an empty collection), or the order of a set. The old SDK cannot tell those apart, so its
    /// states hold either.
    pub(crate) fn equivalent(&self, a: &Value, b: &Value) -> bool {
        a == b || self.canonical(a) == self.canonical(b)
    }

    pub(crate) fn is_zero(&self, value: &Value) -> bool {
        self.canonical(value).is_null()
    }

    /// The one spelling that all equivalent values share.
    pub(crate) fn canonical(&self, value: &Value) -> Value {
        match (self, value) {
            (_, Value::Bool(false) | Value::Number(Number::Integer(0))) => Value::Null,
            (_, Value::String(text)) if text.is_empty() => Value::Null,
            (_, value) if value.is_empty_collection() => Value::Null,
            (Self::List(element) | Self::Set(element), Value::List(items)) => {
                let mut items: Vec<_> = items.iter().map(|item| element.canonical(item)).collect();
                if matches!(self, Self::Set(_)) {
                    items.sort();
                    items.dedup();
                }
                Value::List(items)
            }
            (Self::Map(element), Value::Map(entries)) => Value::Map(
                (entries.iter())
                    .filter(|(_, value)| !value.is_null())
                    .map(|(key, value)| (key.clone(), element.canonical(value)))
                    .collect(),
            ),
            (Self::Object(attributes), Value::Map(_)) => {
                let set: BTreeMap<_, _> = (attributes.iter())
                    .map(|(name, ty)| (name, ty.canonical(value.attribute(name))))
                    .filter(|(_, value)| !value.is_null())
                    .map(|(name, value)| (name.clone(), value))
                    .collect();
                if set.is_empty() { Value::Null } else { Value::Map(set) }
            }
            _ => value.clone(),
        }
    }
}
