//! The Rust types that an attribute can have.

use std::collections::{BTreeMap, BTreeSet};

use super::{Attr, Block, Declaration};
use crate::diagnostics::Step;
use crate::value::{Mismatch, Number, Type, Value, try_elements};

/// A type that an attribute can have: `String`, `i64`, `f64`, `bool`, a [`Block`], or a `Vec`,
/// `BTreeSet` or string-keyed `BTreeMap` of those. A map of [`Attr`]s can have some entries unknown.
pub trait Data: Default + 'static {
    #[doc(hidden)]
    const MAY_BE_UNKNOWN: bool = false;
    #[doc(hidden)]
    const MAY_HOLD_UNKNOWNS: bool = false;
    #[doc(hidden)]
    fn ty() -> Type;
    /// Reads a value that is neither null nor unknown.
    #[doc(hidden)]
    fn decode(value: &Value) -> Result<Self, Mismatch>;
    #[doc(hidden)]
    fn encode(&self) -> Value;
    /// The declaration of the objects in it, if it holds any.
    #[doc(hidden)]
    fn shape() -> Option<&'static Declaration> {
        None
    }
}

impl<T: Data> Attr<T> {
    pub(crate) fn decode(value: &Value) -> Result<Self, Mismatch> {
        let is_collection = || !matches!(T::ty(), Type::Object(_));
        match value {
            Value::Null => Ok(Self::Null),
            Value::Unknown => Ok(Self::Unknown),
            _ if value.has_unknown_element() && !T::MAY_HOLD_UNKNOWNS && is_collection() => Ok(Self::Unknown),
            _ => T::decode(value).map(Self::Known),
        }
    }

    /// Reads one attribute of an object. One that the object lacks is null.
    #[doc(hidden)]
    pub fn read(object: &Value, name: &str) -> Result<Self, Mismatch> {
        Self::decode(object.attribute(name)).map_err(|e| e.within(Step::Attribute(name.to_owned())))
    }

    #[doc(hidden)]
    pub fn encode(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Unknown => Value::Unknown,
            Self::Known(value) => value.encode(),
        }
    }
}

/// Reads null as the zero value, which is what the old SDK means by it in a stored list.
pub(super) fn decode_or_zero<T: Data>(value: &Value) -> Result<T, Mismatch> {
    value.non_null().map_or_else(|| Ok(T::default()), T::decode)
}

impl<T: Data> Data for Attr<T> {
    const MAY_BE_UNKNOWN: bool = true;

    fn ty() -> Type {
        T::ty()
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        Self::decode(value)
    }

    fn encode(&self) -> Value {
        Self::encode(self)
    }
}

impl Data for String {
    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        value.as_str().map(str::to_owned).ok_or_else(|| Type::String.mismatch())
    }

    fn encode(&self) -> Value {
        Value::String(self.clone())
    }
}

impl Data for bool {
    fn ty() -> Type {
        Type::Bool
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        match value {
            Value::Bool(flag) => Ok(*flag),
            _ => Err(Type::Bool.mismatch()),
        }
    }

    fn encode(&self) -> Value {
        Value::Bool(*self)
    }
}

impl Data for i64 {
    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        match value {
            Value::Number(Number::Integer(integer)) => Ok(*integer),
            _ => Err(Mismatch::expected("a whole number that fits in 64 bits")),
        }
    }

    fn encode(&self) -> Value {
        Value::Number(Number::Integer(*self))
    }
}

impl Data for f64 {
    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        let float = match value {
            Value::Number(number) => number.to_float(),
            _ => None,
        };
        float.ok_or_else(|| Type::Number.mismatch())
    }

    fn encode(&self) -> Value {
        Value::Number(Number::from_float(*self))
    }
}

impl<T: Data> Data for Vec<T> {
    fn shape() -> Option<&'static Declaration> {
        T::shape()
    }

    fn ty() -> Type {
        Type::List(Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        match value {
            Value::List(items) => try_elements(items, decode_or_zero),
            _ => Err(Self::ty().mismatch()),
        }
    }

    fn encode(&self) -> Value {
        Value::List(self.iter().map(T::encode).collect())
    }
}

impl<T: Data + Ord> Data for BTreeSet<T> {
    fn ty() -> Type {
        Type::Set(Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        Vec::decode(value).map(Self::from_iter)
    }

    fn encode(&self) -> Value {
        Value::List(self.iter().map(T::encode).collect())
    }
}

impl<T: Data> Data for BTreeMap<String, T> {
    const MAY_HOLD_UNKNOWNS: bool = T::MAY_BE_UNKNOWN;

    fn ty() -> Type {
        Type::Map(Box::new(T::ty()))
    }

    /// An entry whose value is null is not set.
    fn decode(value: &Value) -> Result<Self, Mismatch> {
        let Value::Map(entries) = value else {
            return Err(Self::ty().mismatch());
        };
        (entries.iter())
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| {
                let value = T::decode(value).map_err(|e| e.within(Step::Key(key.clone())))?;
                Ok((key.clone(), value))
            })
            .collect()
    }

    fn encode(&self) -> Value {
        let entries = self.iter().map(|(key, value)| (key.clone(), value.encode()));
        Value::Map(entries.collect())
    }
}

impl<B: Block> Data for B {
    fn shape() -> Option<&'static Declaration> {
        Some(B::declaration())
    }

    fn ty() -> Type {
        B::declaration().ty()
    }

    fn decode(value: &Value) -> Result<Self, Mismatch> {
        match value {
            Value::Map(_) => B::from_object(value),
            _ => Err(Self::ty().mismatch()),
        }
    }

    fn encode(&self) -> Value {
        self.to_object()
    }
}
