//! Writing YAML that readers of versions 1.1 and 1.2 understand alike.

use std::fmt::Write;

use super::scalar;
use crate::{Node, Value};

/// YAML allows 1024 characters before the `:` of a key that no `?` announces.
const LONGEST_PLAIN_KEY: usize = 1000;

pub(crate) fn document(node: &Node) -> String {
    let mut out = String::new();
    write_block(&mut out, node, if node.is_scalar() { 2 } else { 0 });
    out
}

/// A scalar on one line. A list or map is shown as if it were empty.
pub(crate) fn inline(node: &Node) -> String {
    let mut out = String::new();
    write_inline(&mut out, node);
    out
}

/// Writes from the current position to the end of a line. Further lines are indented by `indent`.
fn write_block(out: &mut String, node: &Node, indent: usize) {
    match &node.value {
        Value::List(items) if !items.is_empty() => {
            for (position, item) in items.iter().enumerate() {
                pad(out, if position == 0 { 0 } else { indent });
                out.push_str("- ");
                write_block(out, item, indent + 2);
            }
        }
        Value::Map(map) if !map.is_empty() => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_by_key(|(key, _)| (key.as_str(), key.value.whole()));
            for (position, (key, value)) in entries.into_iter().enumerate() {
                pad(out, if position == 0 { 0 } else { indent });
                write_entry(out, key, value, indent);
            }
        }
        Value::String(text) if fits_literal_block(text) => {
            out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in text.lines() {
                pad(out, if line.is_empty() { 0 } else { indent });
                out.extend([line, "\n"]);
            }
        }
        _ => {
            write_inline(out, node);
            out.push('\n');
        }
    }
}

fn write_entry(out: &mut String, key: &Node, value: &Node, indent: usize) {
    let start = out.len();
    write_inline(out, key);
    if out.len() - start > LONGEST_PLAIN_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    let inner = if value.as_list().is_some() { indent } else { indent + 2 };
    if value.children().next().is_some() {
        out.push_str(":\n");
        pad(out, inner);
    } else {
        out.push_str(": ");
    }
    write_block(out, value, inner);
}

fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

fn write_inline(out: &mut String, node: &Node) {
    match &node.value {
        Value::String(text) if fits_plain(text) => out.push_str(text),
        Value::String(text) => write_quoted(out, text),
        Value::Null => out.push_str("null"),
        Value::Bool(value) => out.push_str(&value.to_string()),
        Value::Integer(value) => out.push_str(&value.to_string()),
        Value::Float(value) => out.push_str(&node.value.whole().map_or_else(|| float(*value), |n| n.to_string())),
        Value::List(_) => out.push_str("[]"),
        Value::Map(_) => out.push_str("{}"),
    }
}

/// YAML 1.1 wants a point in every float, and a sign on every exponent.
fn float(value: f64) -> String {
    let text = format!("{value:?}");
    match text.split_once('e') {
        _ if !value.is_finite() => text.replace("inf", ".inf").replace("NaN", ".nan"),
        Some((digits, exponent)) => {
            let point = if digits.contains('.') { "" } else { ".0" };
            let sign = if exponent.starts_with('-') { "" } else { "+" };
            format!("{digits}{point}e{sign}{exponent}")
        }
        None => text,
    }
}

fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if is_printable(character) => out.push(character),
            _ => write!(out, "\\u{:04X}", u32::from(character)).expect("a string takes any text"),
        }
    }
    out.push('"');
}

fn is_printable(character: char) -> bool {
    !character.is_control() && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn fits_plain(text: &str) -> bool {
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
    if is_word && text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return scalar::typed(text).is_none();
    }
    !text.starts_with(|c| " -?:,[]{}#&*!|>'\"%@`<=".contains(c))
        && !text.starts_with("...")
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains('\u{a0}')
        && text.chars().all(is_printable)
        && scalar::typed(text).is_none()
        && !has_a_type_elsewhere(text)
}

/// Dates, base 60 and very long numbers, which other readers do not take for text.
fn has_a_type_elsewhere(text: &str) -> bool {
    let is_date = matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', b'0'..=b'9', _, _, ..]);
    let is_numeric = text.chars().all(|c| c.is_ascii_digit() || "+-_:.eE".contains(c)) && text.matches('.').count() < 2;
    is_date || is_numeric && text.contains(|c: char| c.is_ascii_digit()) || text.starts_with("0x")
}

fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.ends_with(' ')
        && !text.contains(" \n")
        && text.chars().all(|character| character == '\n' || is_printable(character))
}
