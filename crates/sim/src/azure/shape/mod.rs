//! Checks a body against the properties that its type has, and spells it as Azure would.
//!
//! The tables in the TOML files give each property one of these forms:
//!
//! | Form | Takes |
//! |---|---|
//! | `text`, `int`, `number`, `bool`, `tags` | such a value; an empty text unsets the property |
//! | `A\|B` | one of these words, in any case |
//! | `[FORM]` | a list |
//! | `Name` | the object of that table |
//! | `id:TYPE`, `ref:TYPE`, `keys:TYPE` | an id of that type; an object with one; an object with them for keys |
//! | `out` | anything, which is dropped, since only Azure sets it |
//! | `unsimulated` | nothing but an empty value |

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::http::{Error, Result};
use super::id::{Kind, type_in};
use super::json::is_empty;

type Shape = HashMap<String, String>;

static SHAPES: LazyLock<HashMap<String, Shape>> = LazyLock::new(|| {
    let text = concat!(include_str!("resources.toml"), include_str!("network.toml"), include_str!("compute.toml"));
    toml::from_str(text).expect("tables of forms")
});

/// The body with only what a client can set. Null stands for what it unsets.
pub(super) fn check(kind: Kind, body: Value) -> Result<Value> {
    if !body.is_object() {
        return Err(Error::content("it is not an object"));
    }
    conform(&format!("{kind:?}"), body, "").map(Option::unwrap_or_default)
}

/// `None` for a value that says nothing.
fn conform(form: &str, value: Value, path: &str) -> Result<Option<Value>> {
    let wrong = |expected: &str| Error::content(format_args!("'{path}' must be {expected}"));
    let checked = match (form, value) {
        ("out", _) => return Ok(None),
        (_, Value::Null) => Value::Null,
        ("unsimulated", value) if is_empty(&value) || value == "" || value == false => return Ok(None),
        ("unsimulated", _) => return Err(Error::not_simulated(format_args!("the property '{path}'"))),
        ("int", value) => value.as_i64().ok_or_else(|| wrong("an integer"))?.into(),
        ("number", value) => value.as_f64().ok_or_else(|| wrong("a number"))?.into(),
        ("bool", value) => value.as_bool().ok_or_else(|| wrong("true or false"))?.into(),
        ("tags", value) => check_tags(value.as_object().ok_or_else(|| wrong("an object"))?).map(|()| value.clone())?,
        (_, value) if form.starts_with('[') => {
            let Value::Array(items) = value else { return Err(wrong("a list")) };
            let item = |(index, item)| conform(&form[1..form.len() - 1], item, &format!("{path}[{index}]"));
            items.into_iter().enumerate().map(item).filter_map(Result::transpose).collect::<Result<_>>()?
        }
        (_, value) if form == "text" || form.starts_with("id:") || form.contains('|') => {
            let text = value.as_str().ok_or_else(|| wrong("a string"))?;
            return conform_text(form, text, path);
        }
        (_, Value::Object(members)) => conform_object(form, members, path)?,
        _ => return Err(wrong("an object")),
    };
    Ok(Some(checked))
}

fn conform_text(form: &str, text: &str, path: &str) -> Result<Option<Value>> {
    if text.is_empty() {
        return Ok((!form.contains('|')).then_some(Value::Null));
    }
    if let Some(wanted) = form.strip_prefix("id:") {
        if !type_in(text).is_some_and(|given| given.eq_ignore_ascii_case(wanted)) {
            let message = format!("Property id '{text}' at path '{path}' is invalid. Expected the id of a {wanted}.");
            return Err(Error::bad("LinkedInvalidPropertyId", message));
        }
    } else if form != "text" {
        let word = form.split('|').find(|word| word.eq_ignore_ascii_case(text));
        let allowed = form.trim_end_matches('|').replace('|', ", ");
        return Ok(Some(
            word.ok_or_else(|| Error::parameter(path, format!("'{text}' is not one of {allowed}.")))?.into(),
        ));
    }
    Ok(Some(text.into()))
}

fn conform_object(form: &str, mut members: Map<String, Value>, path: &str) -> Result<Value> {
    if let Some(wanted) = form.strip_prefix("ref:") {
        // Clients may send the whole resource, of which only the id counts.
        let id = conform(&format!("id:{wanted}"), members.remove("id").unwrap_or_default(), &format!("{path}.id"))?;
        return Ok(id.filter(Value::is_string).map_or(Value::Null, |id| json!({"id": id})));
    }
    if let Some(wanted) = form.strip_prefix("keys:") {
        let entry = |(id, value): (String, Value)| {
            conform_text(&format!("id:{wanted}"), &id, path)?;
            Ok((id, if value.is_null() { value } else { json!({}) }))
        };
        return members.into_iter().map(entry).collect();
    }
    let mut checked = Map::new();
    for (given, value) in members {
        let path = if path.is_empty() { given.clone() } else { format!("{path}.{given}") };
        let shape = &SHAPES[form];
        let known =
            shape.get_key_value(&given).or_else(|| shape.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given)));
        let (name, inner) = known.ok_or_else(|| {
            Error::content(format_args!("Could not find member '{given}' on object of type '{form}'. Path '{path}'"))
        })?;
        checked.extend(conform(inner, value, &path)?.map(|value| (name.clone(), value)));
    }
    Ok(checked.into())
}

fn check_tags(tags: &Map<String, Value>) -> Result {
    if tags.len() > 50 {
        return Err(Error::bad("InvalidTagCount", "A resource can have at most 50 tags."));
    }
    for (name, value) in tags {
        if !(1..=512).contains(&name.chars().count()) || name.contains(['<', '>', '%', '&', '\\', '?', '/']) {
            let message = format!("The tag name '{name}' is empty, too long, or has one of <, >, %, &, \\, ?, /.");
            return Err(Error::bad("InvalidTagNameCharacters", message));
        }
        if value.as_str().is_none_or(|value| value.chars().count() > 256) {
            let message = format!("The tag '{name}' needs a string of at most 256 characters.");
            return Err(Error::bad("InvalidTagValueLength", message));
        }
        if tags.keys().any(|other| other != name && other.eq_ignore_ascii_case(name)) {
            return Err(Error::bad("InvalidTag", format!("The tag '{name}' is given twice, as case is ignored.")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_known() {
        for form in SHAPES.values().flat_map(Shape::values) {
            let form = form.trim_matches(['[', ']']);
            let is_plain = ["text", "int", "number", "bool", "tags", "out", "unsimulated"].contains(&form);
            assert!(is_plain || form.contains(['|', ':']) || SHAPES.contains_key(form), "{form}");
        }
    }
}
