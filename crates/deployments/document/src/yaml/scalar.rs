//! What an unquoted scalar means in YAML 1.1, as the BOSH CLI has it: no dates and no base 60.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::Value;

pub(super) fn plain(text: &str) -> Value {
    typed(text).unwrap_or_else(|| Value::String(text.to_owned()))
}

/// None for text.
pub(super) fn typed(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Value::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Value::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Value::Float(f64::NEG_INFINITY),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) && !text.starts_with("._") => {
            let digits = text.replace('_', "");
            let float = || digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float);
            integer(&digits).map(Value::Integer).or_else(float)?
        }
        _ => return None,
    })
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    if text.starts_with('-') { Some(-magnitude).filter(|&value| value >= i64::MIN.into()) } else { Some(magnitude) }
}

/// None if the tag is unknown or the text does not fit it.
pub(super) fn tagged(text: &str, tag: &str) -> Option<Value> {
    match (tag, plain(text)) {
        ("str" | "timestamp" | "merge", _) => Some(Value::String(text.to_owned())),
        ("binary", _) => {
            let bytes = BASE64_STANDARD.decode(text.replace(['\n', '\r'], "")).ok()?;
            String::from_utf8(bytes).ok().map(Value::String)
        }
        ("float", Value::Integer(integer)) => integer.to_string().parse().ok().map(Value::Float),
        ("null", value @ Value::Null)
        | ("bool", value @ Value::Bool(_))
        | ("int", value @ Value::Integer(_))
        | ("float", value @ Value::Float(_)) => Some(value),
        _ => None,
    }
}
