//! The JSON encoding, in which the engine stores state. It has no unknowns.

use serde_json::Value as Raw;

use super::{Mismatch, Number, Type, Value, decode_entries, try_elements};

/// Parses JSON, to the parser's own limit of 128 levels.
pub(crate) fn parse(bytes: &[u8]) -> Result<Raw, Mismatch> {
    serde_json::from_slice(bytes).map_err(|_| Mismatch::expected("well-formed JSON"))
}

/// Like the engine, this converts between strings and other primitives, so that state survives
/// an attribute whose type changed from one provider release to the next.
pub(crate) fn decode(ty: &Type, raw: Raw) -> Result<Value, Mismatch> {
    let value = match (ty, raw) {
        (_, Raw::Null) => Some(Value::Null),
        (Type::Bool, Raw::Bool(flag)) => Some(Value::Bool(flag)),
        (Type::Bool, Raw::String(text)) => text.parse().ok().map(Value::Bool),
        (Type::Number, Raw::Number(raw)) => Number::parse(&raw.to_string()).map(Value::Number),
        (Type::Number, Raw::String(text)) => Number::parse(&text).map(Value::Number),
        (Type::String, Raw::String(text)) => Some(Value::String(text)),
        (Type::String, raw @ (Raw::Bool(_) | Raw::Number(_))) => Some(Value::String(raw.to_string())),
        (Type::List(element) | Type::Set(element), Raw::Array(items)) => {
            Some(Value::List(try_elements(items, |item| decode(element, item))?))
        }
        (_, Raw::Object(entries)) => Some(decode_entries(ty, entries.into_iter().collect(), decode)?),
        _ => None,
    };
    value.ok_or_else(|| ty.mismatch())
}
