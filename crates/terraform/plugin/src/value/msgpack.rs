//! The MessagePack encoding, which the engine uses for everything but stored state.

use rmpv::Value as Raw;

use super::{Mismatch, Number, Type, Value, decode_entries, try_elements};

/// Bounds recursion. The decoder counts two for each level of nesting, and up to three for the innermost value.
const MAX_DEPTH: usize = 128;

pub(crate) fn decode(ty: &Type, mut bytes: &[u8]) -> Result<Value, Mismatch> {
    match rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH) {
        Ok(raw) if bytes.is_empty() => from_raw(ty, raw),
        Err(rmpv::decode::Error::DepthLimitExceeded) => Err(Mismatch::expected("a value nested at most 62 levels")),
        _ => Err(Mismatch::expected("well-formed MessagePack")),
    }
}

pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &to_raw(value)).expect("writing to memory cannot fail");
    bytes
}

/// The text in a value of any type, in its place. All else is null.
pub(crate) fn to_json(mut bytes: &[u8]) -> serde_json::Value {
    fn convert(raw: Raw) -> serde_json::Value {
        match raw {
            Raw::String(text) => text.into_str().into(),
            Raw::Array(items) => items.into_iter().map(convert).collect(),
            Raw::Map(entries) => {
                entries.into_iter().filter_map(|(key, raw)| Some((String::try_from(key).ok()?, convert(raw)))).collect()
            }
            _ => serde_json::Value::Null,
        }
    }
    rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH).map(convert).unwrap_or_default()
}

fn from_raw(ty: &Type, raw: Raw) -> Result<Value, Mismatch> {
    let value = match (ty, raw) {
        (_, Raw::Nil) => Some(Value::Null),
        // Every extension is an unknown. Its payload only refines it, and may be ignored.
        (_, Raw::Ext(..)) => Some(Value::Unknown),
        (Type::Bool, Raw::Boolean(flag)) => Some(Value::Bool(flag)),
        (Type::String, Raw::String(text)) => text.into_str().map(Value::String),
        (Type::Number, raw) => number(&raw).map(Value::Number),
        (Type::List(element) | Type::Set(element), Raw::Array(items)) => {
            Some(Value::List(try_elements(items, |item| from_raw(element, item))?))
        }
        (_, Raw::Map(entries)) => (entries.into_iter())
            .map(|(key, raw)| Some((String::try_from(key).ok()?, raw)))
            .collect::<Option<_>>()
            .map(|entries| decode_entries(ty, entries, from_raw))
            .transpose()?,
        _ => None,
    };
    value.ok_or_else(|| ty.mismatch())
}

fn number(raw: &Raw) -> Option<Number> {
    match raw {
        Raw::Integer(integer) => Number::parse(&integer.to_string()),
        Raw::String(text) => Number::parse(text.as_str()?),
        _ => raw.as_f64().map(Number::from_float),
    }
}

fn to_raw(value: &Value) -> Raw {
    match value {
        Value::Null => Raw::Nil,
        Value::Unknown => Raw::Ext(0, vec![0]),
        Value::Bool(flag) => Raw::from(*flag),
        Value::Number(Number::Integer(integer)) => Raw::from(*integer),
        Value::Number(Number::Float(bits)) => Raw::from(f64::from_bits(*bits)),
        Value::Number(Number::Decimal(text)) | Value::String(text) => Raw::from(text.as_str()),
        Value::List(items) => items.iter().map(to_raw).collect(),
        Value::Map(entries) => {
            Raw::Map((entries.iter()).map(|(key, value)| (Raw::from(key.as_str()), to_raw(value))).collect())
        }
    }
}
