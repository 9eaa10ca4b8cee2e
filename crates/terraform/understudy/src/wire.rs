//! The fields of protocol 5 that an understudy reads or writes.

use std::collections::BTreeMap;

use prost::Message;
use rmpv::Value;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Dynamic {
    #[prost(bytes = "vec", tag = "1")]
    msgpack: Vec<u8>,
}

impl Dynamic {
    pub(crate) fn of(value: &Value) -> Self {
        let mut msgpack = Vec::new();
        rmpv::encode::write_value(&mut msgpack, value).expect("writing to memory cannot fail");
        Self { msgpack }
    }

    pub(crate) fn value(&self) -> Option<Value> {
        rmpv::decode::read_value(&mut &self.msgpack[..]).ok()
    }
}

/// Any request about an instance.
#[derive(Message)]
pub(crate) struct Request {
    #[prost(string, tag = "1")]
    pub type_name: String,
    /// The state of a resource, or the configuration of anything else.
    #[prost(message, optional, tag = "2")]
    pub subject: Option<Dynamic>,
    /// Of a plan and of an apply.
    #[prost(message, optional, tag = "4")]
    pub config: Option<Dynamic>,
}

#[derive(Message)]
pub(crate) struct Planned {
    #[prost(message, optional, tag = "1")]
    pub state: Option<Dynamic>,
    #[prost(bool, tag = "5")]
    pub legacy_type_system: bool,
}

/// The answer to an apply or a read.
#[derive(Message)]
pub(crate) struct State {
    #[prost(message, optional, tag = "1")]
    pub state: Option<Dynamic>,
    /// Only for an apply.
    #[prost(bool, tag = "4")]
    pub legacy_type_system: bool,
}

#[derive(Message)]
pub(crate) struct Opened {
    #[prost(message, optional, tag = "3")]
    pub result: Option<Dynamic>,
}

#[derive(Message)]
pub(crate) struct Schemas {
    #[prost(message, optional, tag = "1")]
    pub provider: Option<Schema>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub data_sources: BTreeMap<String, Schema>,
    #[prost(message, optional, tag = "6")]
    pub capabilities: Option<Capabilities>,
    #[prost(btree_map = "string, message", tag = "7")]
    pub functions: BTreeMap<String, Function>,
    #[prost(btree_map = "string, message", tag = "8")]
    pub ephemerals: BTreeMap<String, Schema>,
}

#[derive(Message)]
pub(crate) struct Functions {
    #[prost(btree_map = "string, message", tag = "1")]
    pub functions: BTreeMap<String, Function>,
}

#[derive(PartialEq, Message)]
pub(crate) struct Function {
    #[prost(message, repeated, tag = "1")]
    pub parameters: Vec<Parameter>,
    #[prost(message, optional, tag = "2")]
    pub variadic: Option<Parameter>,
    /// Of its type, in JSON.
    #[prost(message, optional, tag = "3")]
    pub result: Option<Text>,
}

#[derive(PartialEq, Message)]
pub(crate) struct Parameter {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub type_json: String,
    #[prost(bool, tag = "3")]
    pub takes_null: bool,
}

#[derive(Message)]
pub(crate) struct FailedCall {
    #[prost(message, optional, tag = "2")]
    pub error: Option<Text>,
}

#[derive(PartialEq, Message)]
pub(crate) struct Text {
    #[prost(string, tag = "1")]
    pub text: String,
}

#[derive(Message)]
pub(crate) struct Capabilities {
    #[prost(bool, tag = "2")]
    pub get_provider_schema_optional: bool,
}

#[derive(PartialEq, Message)]
pub(crate) struct Schema {
    #[prost(int64, tag = "1")]
    pub version: i64,
    #[prost(message, optional, tag = "2")]
    pub block: Option<Block>,
}

#[derive(PartialEq, Message)]
pub(crate) struct Block {
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "3")]
    pub blocks: Vec<NestedBlock>,
}

#[derive(PartialEq, Message)]
#[expect(clippy::struct_excessive_bools, reason = "the protocol's own flags")]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "vec", tag = "2")]
    pub type_json: Vec<u8>,
    #[prost(bool, tag = "4")]
    pub required: bool,
    #[prost(bool, tag = "5")]
    pub optional: bool,
    #[prost(bool, tag = "6")]
    pub computed: bool,
    #[prost(bool, tag = "7")]
    pub sensitive: bool,
    #[prost(bool, tag = "10")]
    pub write_only: bool,
}

#[derive(PartialEq, Message)]
pub(crate) struct NestedBlock {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub block: Option<Block>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
    #[prost(int64, tag = "4")]
    pub min_items: i64,
    #[prost(int64, tag = "5")]
    pub max_items: i64,
}
