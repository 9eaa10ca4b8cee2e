//! A blueprint's inputs: their schema, the values that a request gives, and how they are shown.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::ids::id_of;
use crate::vra::http::{Refusal, Result};
use crate::vra::model::{Blueprint, InputType, Inputs, Shape, Source};

pub(super) fn schema(blueprint: &Blueprint) -> Value {
    let required = blueprint.inputs.iter().filter(|(_, input)| input.default.is_none()).map(|(name, _)| name);
    json!({"type": "object", "encrypted": false, "required": required.collect::<Vec<_>>(), "properties": blueprint.inputs})
}

/// The shape that `given` asks for. An input that is left out keeps its `present` value, or else gets its default.
pub(super) fn shape(source: Source, given: &Inputs, present: &Inputs) -> Result<Shape> {
    let blueprint = &source.blueprint;
    if let Some(name) = given.keys().find(|name| !blueprint.inputs.contains_key(*name)) {
        return Err(Refusal::bad_data(format!("there is no input `{name}`")));
    }
    let mut inputs = Inputs::new();
    for (name, input) in &blueprint.inputs {
        let is_echo = |value: &&Value| present.get(name).is_some_and(|present| **value == sealed(present));
        let value = given.get(name).filter(|value| !is_echo(value)).or(present.get(name)).or(input.default.as_ref());
        let mut value = value.ok_or_else(|| Refusal::bad_data(format!("the input `{name}` is required")))?.clone();
        // A client has no schema for a blueprint that it sends itself, so it sends text.
        if let (None, Some(text)) = (&source.item, value.as_str().filter(|_| input.kind != InputType::String)) {
            value = serde_json::from_str(text).unwrap_or_default();
        }
        if !input.kind.admits(&value) {
            return Err(Refusal::bad_data(format!("the input `{name}` must be of the type {}", json!(input.kind))));
        }
        inputs.insert(name.clone(), value);
    }
    let tiers = blueprint.tiers(&inputs).map_err(Refusal::bad_data)?;
    Ok(Shape { source, inputs, tiers })
}

/// The inputs, with the encrypted ones sealed.
pub(super) fn shown(blueprint: &Blueprint, inputs: &Inputs) -> Inputs {
    let is_encrypted = |name| blueprint.inputs.get(name).is_some_and(|input| input.encrypted);
    inputs
        .iter()
        .map(|(name, value)| (name.clone(), if is_encrypted(name) { sealed(value) } else { value.clone() }))
        .collect()
}

fn sealed(value: &Value) -> Value {
    format!("((secret:v1:{}))", id_of(Uuid::nil(), "secret", &value.to_string()).simple()).into()
}
