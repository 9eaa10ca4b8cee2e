//! The schema that the engine is told, against which every value is decoded.
//!
//! It is plain data, apart from the declarations, because the two need not agree: the schema of
//! an older or newer official provider can be advertised in place of our own.

use std::collections::BTreeMap;

use serde_json::json;

use crate::environment::Environment;
use crate::model::{Declaration, Field, Presence};
use crate::value::{Type, Value};

pub(crate) struct Schema {
    pub(crate) version: i64,
    pub(crate) block: BlockSchema,
    /// The type of the whole object.
    pub(crate) ty: Type,
}

#[derive(Default)]
pub(crate) struct BlockSchema {
    pub(crate) description: String,
    pub(crate) deprecated: bool,
    pub(crate) attributes: BTreeMap<String, AttributeSchema>,
    pub(crate) blocks: BTreeMap<String, NestedSchema>,
}

#[expect(clippy::struct_excessive_bools, reason = "the protocol's own flags")]
pub(crate) struct AttributeSchema {
    pub(crate) ty: Type,
    pub(crate) description: String,
    pub(crate) required: bool,
    pub(crate) optional: bool,
    pub(crate) computed: bool,
    pub(crate) sensitive: bool,
    pub(crate) deprecated: bool,
}

pub(crate) struct NestedSchema {
    pub(crate) block: BlockSchema,
    pub(crate) nesting: Nesting,
    pub(crate) min_items: u32,
    pub(crate) max_items: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nesting {
    Single,
    List,
    Set,
}

impl Schema {
    pub(crate) fn declared(version: i64, declaration: &Declaration, env: &Environment) -> Self {
        Self { version, block: BlockSchema::declared(declaration, env), ty: declaration.ty() }
    }

    /// Makes a state that the engine can store out of what a resource or data source returned.
    pub(crate) fn settle(&self, base: Option<&Value>, returned: &Value) -> Value {
        let mut state = self.ty.overlay(base, returned);
        state.clear_unknowns();
        self.block.fill_absent_blocks(&mut state);
        state
    }

    /// The form in `tofu providers schema -json`.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        json!({ "version": self.version, "block": self.block.to_json() })
    }
}

impl BlockSchema {
    fn declared(declaration: &Declaration, env: &Environment) -> Self {
        let mut schema = Self { description: declaration.description.clone(), ..Self::default() };
        for field in &declaration.fields {
            let name = field.name.to_owned();
            let Some(nested) = field.nested.as_ref().filter(|_| !field.as_attribute) else {
                schema.attributes.insert(name, AttributeSchema::declared(field, env));
                continue;
            };
            let mut block = Self::declared(nested.declaration, env);
            block.deprecated = field.deprecated.is_some();
            if !field.description.is_empty() {
                block.description.clone_from(&field.description);
            }
            let nested = NestedSchema {
                block,
                nesting: match field.ty {
                    Type::Object(_) => Nesting::Single,
                    Type::Set(_) => Nesting::Set,
                    _ => Nesting::List,
                },
                min_items: nested.min_items,
                max_items: nested.max_items,
            };
            schema.blocks.insert(name, nested);
        }
        schema
    }

    /// The type of each attribute and nested block.
    pub(crate) fn attribute_types(&self) -> BTreeMap<String, Type> {
        let blocks = self.blocks.iter().map(|(name, nested)| {
            let object = Type::Object(nested.block.attribute_types());
            let ty = match nested.nesting {
                Nesting::Single => object,
                Nesting::List => Type::List(Box::new(object)),
                Nesting::Set => Type::Set(Box::new(object)),
            };
            (name.clone(), ty)
        });
        self.attributes.iter().map(|(name, it)| (name.clone(), it.ty.clone())).chain(blocks).collect()
    }

    /// Spells absent nested blocks as empty collections: the engine allows null only for a single block.
    pub(crate) fn fill_absent_blocks(&self, object: &mut Value) {
        let Value::Map(attributes) = object else {
            return;
        };
        for (name, nested) in &self.blocks {
            match attributes.get_mut(name) {
                Some(blocks @ Value::Null) if nested.nesting != Nesting::Single => *blocks = Value::List(Vec::new()),
                Some(Value::List(blocks)) => {
                    for block in blocks {
                        nested.block.fill_absent_blocks(block);
                    }
                }
                _ => {}
            }
        }
    }

    fn to_json(&self) -> serde_json::Value {
        let attributes = self.attributes.iter().map(|(name, it)| (name, it.to_json()));
        let blocks = self.blocks.iter().map(|(name, it)| (name, it.to_json()));
        without_empty(json!({
            "attributes": attributes.collect::<BTreeMap<_, _>>(),
            "block_types": blocks.collect::<BTreeMap<_, _>>(),
            "description": self.description,
            "description_kind": "plain",
            "deprecated": self.deprecated,
        }))
    }
}

impl AttributeSchema {
    fn declared(field: &Field, env: &Environment) -> Self {
        let required = field.presence == Presence::Required && env.value_for(field).is_none();
        Self {
            ty: field.ty.clone(),
            description: field.description.clone(),
            required,
            optional: !required && field.presence != Presence::Computed,
            computed: field.is_computed(),
            sensitive: field.sensitive,
            deprecated: field.deprecated.is_some(),
        }
    }

    fn to_json(&self) -> serde_json::Value {
        without_empty(json!({
            "type": self.ty.to_json(),
            "description": self.description,
            "description_kind": "plain",
            "required": self.required,
            "optional": self.optional,
            "computed": self.computed,
            "sensitive": self.sensitive,
            "deprecated": self.deprecated,
        }))
    }
}

impl NestedSchema {
    fn to_json(&self) -> serde_json::Value {
        without_empty(json!({
            "nesting_mode": match self.nesting {
                Nesting::Single => "single",
                Nesting::List => "list",
                Nesting::Set => "set",
            },
            "block": self.block.to_json(),
            "min_items": self.min_items,
            "max_items": self.max_items.unwrap_or(0),
        }))
    }
}

/// Leaves out the members that the engine leaves out.
fn without_empty(mut object: serde_json::Value) -> serde_json::Value {
    let empty = [json!(false), json!(0), json!(""), json!({})];
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !empty.contains(value));
    }
    object
}
