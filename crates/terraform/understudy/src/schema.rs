//! One provider's entry in the output of `providers schema -json`.

use std::collections::BTreeMap;

use rmpv::Value;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::wire;

pub(crate) type Table = BTreeMap<String, Schema>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Schemas {
    provider: Schema,
    #[serde(rename = "resource_schemas")]
    pub(crate) resources: Table,
    #[serde(rename = "data_source_schemas")]
    pub(crate) data_sources: Table,
    #[serde(rename = "ephemeral_resource_schemas")]
    pub(crate) ephemerals: Table,
    functions: BTreeMap<String, Function>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Function {
    parameters: Vec<Parameter>,
    variadic_parameter: Option<Parameter>,
    return_type: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameter {
    name: String,
    #[serde(rename = "type")]
    ty: Json,
    is_nullable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Schema {
    version: i64,
    pub(crate) block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block {
    attributes: BTreeMap<String, Attribute>,
    block_types: BTreeMap<String, NestedBlock>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "the protocol's own flags")]
struct Attribute {
    #[serde(rename = "type")]
    ty: Json,
    nested_type: Option<NestedType>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
}

#[derive(Deserialize)]
struct NestedType {
    #[serde(default)]
    attributes: BTreeMap<String, Attribute>,
    nesting_mode: Nesting,
}

#[derive(Deserialize)]
struct NestedBlock {
    #[serde(default)]
    block: Block,
    nesting_mode: Nesting,
    #[serde(default)]
    min_items: i64,
    #[serde(default)]
    max_items: i64,
}

/// With the protocol's numbers.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Nesting {
    Single = 1,
    List = 2,
    Set = 3,
    Map = 4,
    Group = 5,
}

impl Schemas {
    pub(crate) fn functions_to_wire(&self) -> BTreeMap<String, wire::Function> {
        let parameter = |it: &Parameter| wire::Parameter {
            name: it.name.clone(),
            type_json: it.ty.to_string(),
            takes_null: it.is_nullable,
        };
        let function = |it: &Function| wire::Function {
            parameters: it.parameters.iter().map(parameter).collect(),
            variadic: it.variadic_parameter.as_ref().map(parameter),
            result: Some(wire::Text { text: it.return_type.to_string() }),
        };
        self.functions.iter().map(|(name, it)| (name.clone(), function(it))).collect()
    }

    pub(crate) fn to_wire(&self) -> wire::Schemas {
        let table = |table: &Table| table.iter().map(|(name, schema)| (name.clone(), schema.to_wire())).collect();
        let mut provider = self.provider.to_wire();
        // An understudy needs no endpoint or login, which the environment might have given.
        for attribute in provider.block.iter_mut().flat_map(|block| &mut block.attributes) {
            attribute.optional |= std::mem::take(&mut attribute.required);
        }
        wire::Schemas {
            provider: Some(provider),
            resources: table(&self.resources),
            data_sources: table(&self.data_sources),
            functions: self.functions_to_wire(),
            ephemerals: table(&self.ephemerals),
            capabilities: Some(wire::Capabilities { get_provider_schema_optional: true }),
        }
    }
}

impl Schema {
    fn to_wire(&self) -> wire::Schema {
        wire::Schema { version: self.version, block: Some(self.block.to_wire()) }
    }
}

impl Block {
    fn to_wire(&self) -> wire::Block {
        let attributes = self.attributes.iter().map(|(name, it)| wire::Attribute {
            name: name.clone(),
            type_json: it.ty().to_string().into_bytes(),
            required: it.required,
            optional: it.optional,
            computed: it.computed,
            sensitive: it.sensitive,
            write_only: it.write_only,
        });
        let blocks = self.block_types.iter().map(|(name, it)| wire::NestedBlock {
            name: name.clone(),
            block: Some(it.block.to_wire()),
            nesting: it.nesting_mode as i32,
            min_items: it.min_items,
            max_items: it.max_items,
        });
        wire::Block { attributes: attributes.collect(), blocks: blocks.collect() }
    }

    /// Turns a configuration into a state. `fill` takes the name and the type of an unset computed attribute.
    pub(crate) fn complete(&self, object: &mut Value, fill: &dyn Fn(&str, &Json) -> Value) {
        let Value::Map(members) = object else { return };
        for (name, value) in members {
            let name = name.as_str().unwrap_or_default();
            match (self.attributes.get(name), self.block_types.get(name), value) {
                (Some(it), _, value) if it.write_only => *value = Value::Nil,
                (Some(it), _, value @ Value::Nil) if it.computed => *value = fill(name, &it.ty()),
                (_, Some(it), Value::Array(items)) => items.iter_mut().for_each(|item| it.block.complete(item, fill)),
                (_, Some(it @ NestedBlock { nesting_mode: Nesting::Map, .. }), Value::Map(entries)) => {
                    for (_, item) in entries {
                        it.block.complete(item, fill);
                    }
                }
                (_, Some(it), value) => it.block.complete(value, fill),
                _ => {}
            }
        }
    }
}

impl Attribute {
    /// Protocol 5 has no nested attributes, but takes objects whose attributes are optional.
    fn ty(&self) -> Json {
        let Some(NestedType { attributes, nesting_mode }) = &self.nested_type else { return self.ty.clone() };
        let types: BTreeMap<_, _> = attributes.iter().map(|(name, it)| (name, it.ty())).collect();
        let optional: Vec<_> = attributes.iter().filter(|(_, it)| !it.required).map(|(name, _)| name).collect();
        let object = json!(["object", types, optional]);
        match nesting_mode {
            Nesting::Single | Nesting::Group => object,
            Nesting::List => json!(["list", object]),
            Nesting::Set => json!(["set", object]),
            Nesting::Map => json!(["map", object]),
        }
    }
}
