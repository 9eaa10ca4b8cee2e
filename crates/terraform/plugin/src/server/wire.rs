//! Conversions to and from the protocol's messages.

use crate::diagnostics::{Diagnostics, Path, Severity, Step};
use crate::proto::provider as proto;
use crate::schema::{AttributeSchema, BlockSchema, NestedSchema, Nesting, Schema};
use crate::value::{Type, Value, flatmap, json, msgpack};

/// Decodes a value of the schema's type. One that the engine left out is null.
pub(super) fn decode(schema: &Schema, value: Option<&proto::DynamicValue>) -> Result<Value, Diagnostics> {
    Ok(match value {
        Some(value) if !value.msgpack.is_empty() => msgpack::decode(&schema.ty, &value.msgpack)?,
        Some(value) if !value.json.is_empty() => json::decode(&schema.ty, json::parse(&value.json)?)?,
        _ => Value::Null,
    })
}

/// A resource's state as the engine stored it, in either format.
pub(super) fn stored_state(raw: &proto::RawState) -> Result<serde_json::Value, Diagnostics> {
    Ok(if raw.json.is_empty() { flatmap::expand(&raw.flatmap) } else { json::parse(&raw.json)? })
}

impl From<&Value> for proto::DynamicValue {
    fn from(value: &Value) -> Self {
        Self { msgpack: msgpack::encode(value), json: Vec::new() }
    }
}

impl From<Diagnostics> for Vec<proto::Diagnostic> {
    fn from(diagnostics: Diagnostics) -> Self {
        (diagnostics.into_iter())
            .map(|diagnostic| proto::Diagnostic {
                severity: match diagnostic.severity {
                    Severity::Error => proto::Severity::Error.into(),
                    Severity::Warning => proto::Severity::Warning.into(),
                },
                summary: diagnostic.summary,
                detail: diagnostic.detail,
                path: (!diagnostic.path.0.is_empty()).then(|| diagnostic.path.into()),
            })
            .collect()
    }
}

impl From<Path> for proto::Path {
    fn from(path: Path) -> Self {
        use proto::step::Selector;
        let steps = path.0.into_iter().map(|step| proto::Step {
            selector: Some(match step {
                Step::Attribute(name) => Selector::Attribute(name),
                Step::Key(key) => Selector::Key(key),
                Step::Index(index) => Selector::Index(index.try_into().unwrap_or(i64::MAX)),
            }),
        });
        Self { steps: steps.collect() }
    }
}

impl From<&Schema> for proto::Schema {
    fn from(schema: &Schema) -> Self {
        Self { version: schema.version, block: Some((&schema.block).into()) }
    }
}

impl From<&BlockSchema> for proto::Block {
    fn from(block: &BlockSchema) -> Self {
        let attributes = block.attributes.iter().map(|(name, attribute)| proto::Attribute {
            name: name.clone(),
            type_json: attribute.ty.to_json().to_string().into_bytes(),
            description: attribute.description.clone(),
            required: attribute.required,
            optional: attribute.optional,
            computed: attribute.computed,
            sensitive: attribute.sensitive,
            deprecated: attribute.deprecated,
        });
        let blocks = block.blocks.iter().map(|(name, nested)| proto::NestedBlock {
            name: name.clone(),
            block: Some((&nested.block).into()),
            nesting: match nested.nesting {
                Nesting::Single => proto::Nesting::Single,
                Nesting::List => proto::Nesting::List,
                Nesting::Set => proto::Nesting::Set,
            }
            .into(),
            min_items: nested.min_items.into(),
            max_items: nested.max_items.unwrap_or(0).into(),
        });
        Self {
            attributes: attributes.collect(),
            blocks: blocks.collect(),
            description: block.description.clone(),
            deprecated: block.deprecated,
        }
    }
}

impl Schema {
    /// An official provider's schema. `None` if it has a kind of type or block that none of ours has.
    pub(super) fn from_wire(schema: proto::Schema) -> Option<Self> {
        let block = block_from_wire(schema.block?)?;
        Some(Self { version: schema.version, ty: Type::Object(block.attribute_types()), block })
    }
}

fn block_from_wire(block: proto::Block) -> Option<BlockSchema> {
    let attributes = block.attributes.into_iter().map(|attribute| {
        let proto::Attribute { name, type_json, description, required, optional, computed, sensitive, deprecated } =
            attribute;
        let ty = Type::from_json(&json::parse(&type_json).ok()?)?;
        Some((name, AttributeSchema { ty, description, required, optional, computed, sensitive, deprecated }))
    });
    let blocks = block.blocks.into_iter().map(|nested| {
        let nesting = match nested.nesting() {
            proto::Nesting::Single => Nesting::Single,
            proto::Nesting::List => Nesting::List,
            proto::Nesting::Set => Nesting::Set,
            proto::Nesting::Unspecified => return None,
        };
        let (min_items, max_items) = (nested.min_items.try_into().ok()?, nested.max_items.try_into().ok()?);
        let max_items = Some(max_items).filter(|&limit| limit > 0);
        Some((nested.name, NestedSchema { block: block_from_wire(nested.block?)?, nesting, min_items, max_items }))
    });
    Some(BlockSchema {
        attributes: attributes.collect::<Option<_>>()?,
        blocks: blocks.collect::<Option<_>>()?,
        description: block.description,
        deprecated: block.deprecated,
    })
}
