//! Values as the engine sends them, before they meet a typed model.

pub(crate) mod flatmap;
pub(crate) mod json;
pub(crate) mod msgpack;
mod overlay;
#[cfg(test)]
mod tests;
mod types;

use std::collections::BTreeMap;

pub use types::Type;

use crate::diagnostics::{Diagnostic, Diagnostics, Path, Step};

/// A dynamic value. Its [`Type`] tells a list from a set, and a map from an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    /// Not known until apply.
    Unknown,
    Bool(bool),
    Number(Number),
    String(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

/// A number of any precision. What is not an `i64` is only carried, in the form it came in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    Integer(i64),
    /// The bits of an `f64`.
    Float(u64),
    Decimal(String),
}

impl Number {
    /// The nearest `f64`.
    pub(crate) fn to_float(&self) -> Option<f64> {
        match self {
            Self::Integer(integer) => integer.to_string().parse().ok(),
            Self::Float(bits) => Some(f64::from_bits(*bits)),
            Self::Decimal(text) => text.parse().ok(),
        }
    }

    pub(crate) fn from_float(float: f64) -> Self {
        // `Display` gives no fraction and no exponent for a whole number.
        let whole = float.to_string().parse();
        whole.map_or(Self::Float(float.to_bits()), Self::Integer)
    }

    fn parse(text: &str) -> Option<Self> {
        let whole = text.strip_suffix(".0").unwrap_or(text);
        if let Ok(integer) = whole.parse() {
            return Some(Self::Integer(integer));
        }
        let is_number = text.parse::<f64>().is_ok_and(|float| !float.is_nan());
        is_number.then(|| Self::Decimal(text.to_owned()))
    }
}

impl Value {
    /// One object with the attributes of both.
    pub fn joined(mut self, other: Self) -> Self {
        if let (Self::Map(attributes), Self::Map(mut more)) = (&mut self, other) {
            attributes.append(&mut more);
        }
        self
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    pub(crate) fn non_null(&self) -> Option<&Self> {
        (!self.is_null()).then_some(self)
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// An attribute, if this is a known object that has it.
    pub(crate) fn get(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Map(attributes) => attributes.get(name),
            _ => None,
        }
    }

    /// An attribute, or null if there is none.
    pub(crate) fn attribute(&self, name: &str) -> &Self {
        self.get(name).unwrap_or(&Self::Null)
    }

    /// The elements of a known list or set, or none.
    pub(crate) fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn is_empty_collection(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.values().all(Self::is_null),
            _ => false,
        }
    }

    /// Whether an element itself is unknown, as opposed to one of its attributes.
    pub(crate) fn has_unknown_element(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::is_unknown),
            Self::Map(entries) => entries.values().any(Self::is_unknown),
            _ => false,
        }
    }

    /// Replaces every unknown by null, since a state may hold none.
    pub(crate) fn clear_unknowns(&mut self) {
        match self {
            Self::Unknown => *self = Self::Null,
            Self::List(items) => items.iter_mut().for_each(Self::clear_unknowns),
            Self::Map(entries) => entries.values_mut().for_each(Self::clear_unknowns),
            _ => {}
        }
    }
}

/// A value that does not fit its type. It never quotes the value, which may be a secret.
#[derive(Debug, PartialEq, Eq)]
pub struct Mismatch {
    expected: &'static str,
    path: Path,
}

impl Mismatch {
    pub(crate) fn expected(expected: &'static str) -> Self {
        Self { expected, path: Path::default() }
    }

    /// Records one enclosing step, as the error travels outwards.
    pub(crate) fn within(mut self, step: Step) -> Self {
        self.path.0.insert(0, step);
        self
    }

    /// The error for the user, where the value that was being decoded lies at `parent`.
    pub(crate) fn below(self, parent: &Path) -> Diagnostic {
        let path = Path([parent.0.clone(), self.path.0].concat());
        let detail = if path.0.is_empty() {
            format!("Expected {}.", self.expected)
        } else {
            format!("`{path}` must be {}.", self.expected)
        };
        Diagnostic::error("Invalid value", detail).at(path)
    }
}

impl From<Mismatch> for Diagnostics {
    fn from(mismatch: Mismatch) -> Self {
        mismatch.below(&Path::default()).into()
    }
}

/// Converts each element of a list, and names the element that fails.
pub(crate) fn try_elements<A, B, C: FromIterator<B>>(
    elements: impl IntoIterator<Item = A>,
    convert: impl Fn(A) -> Result<B, Mismatch>,
) -> Result<C, Mismatch> {
    let convert = |(index, element)| convert(element).map_err(|e| e.within(Step::Index(index)));
    elements.into_iter().enumerate().map(convert).collect()
}

/// Decodes a map or an object. An object gets exactly the attributes of its type: missing ones
/// are null and others are dropped.
fn decode_entries<Raw>(
    ty: &Type,
    mut entries: BTreeMap<String, Raw>,
    decode: fn(&Type, Raw) -> Result<Value, Mismatch>,
) -> Result<Value, Mismatch> {
    let mut decoded = BTreeMap::new();
    match ty {
        Type::Map(element) => {
            for (key, raw) in entries {
                let value = decode(element, raw).map_err(|e| e.within(Step::Key(key.clone())))?;
                decoded.insert(key, value);
            }
        }
        Type::Object(attributes) => {
            for (name, ty) in attributes {
                let value = (entries.remove(name))
                    .map_or(Ok(Value::Null), |raw| decode(ty, raw))
                    .map_err(|e| e.within(Step::Attribute(name.clone())))?;
                decoded.insert(name.clone(), value);
            }
        }
        _ => return Err(ty.mismatch()),
    }
    Ok(Value::Map(decoded))
}
