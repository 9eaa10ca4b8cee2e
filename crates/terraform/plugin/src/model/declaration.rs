//! What a `block!` declares, with the Rust types erased.

use std::fmt;
use std::sync::Arc;

use super::rules::Rule;
use crate::value::{Mismatch, Type, Value};

/// The fields of a block, in the order in which they were declared.
#[derive(Clone)]
pub struct Declaration {
    pub(crate) description: String,
    pub(crate) fields: Vec<Field>,
}

/// One attribute or nested block, with all of its rules.
#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "independent rules")]
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) description: String,
    pub(crate) ty: Type,
    pub(crate) presence: Presence,
    /// Set for a nested block.
    pub(crate) nested: Option<Nested>,
    /// The attributes of the objects that it holds, whether or not they are written as blocks.
    pub(crate) shape: Option<&'static Declaration>,
    pub(crate) default: Option<Value>,
    pub(crate) env: Option<&'static str>,
    pub(crate) deprecated: Option<&'static str>,
    pub(crate) conflicts_with: &'static [&'static str],
    pub(crate) exactly_one_of: &'static [&'static str],
    pub(crate) one_of: &'static [&'static str],
    /// Checks that a value fits the field's Rust type.
    pub(crate) fits: fn(&Value) -> Result<(), Mismatch>,
    pub(crate) checks: Vec<Check>,
    /// What some of the checks demand, such as "must be at least 1".
    pub(crate) limits: Vec<String>,
    pub(crate) same_when: Vec<Sameness>,
    /// Replaces the resource only when the field goes from set to unset.
    pub(crate) replace_on_removal: bool,
    pub(crate) replace_once_set: bool,
    /// Nested blocks that the engine is told are an attribute.
    pub(crate) as_attribute: bool,
    pub(crate) stored_as: Option<fn(&str) -> String>,
    pub(crate) deprecated_as_input: bool,
    pub(crate) ignore_case: bool,
    pub(crate) replace: bool,
    pub(crate) sensitive: bool,
    pub(crate) unsupported: bool,
    pub(crate) endpoint: bool,
}

type Check = Arc<dyn Fn(&Value) -> Result<(), String> + Send + Sync>;
type Sameness = Arc<dyn Fn(&Value, &Value) -> bool + Send + Sync>;

/// Who gives a field its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Required,
    Optional,
    OptionalComputed,
    Computed,
    /// Computed, yet optional on the wire, as the old SDK declares `id`.
    Id,
}

#[derive(Clone)]
pub(crate) struct Nested {
    pub(crate) declaration: &'static Declaration,
    pub(crate) min_items: u32,
    pub(crate) max_items: Option<u32>,
    /// The attribute that identifies each block, if position does not.
    pub(crate) key: Option<&'static str>,
}

impl Declaration {
    pub fn new(docs: &[&str], mut fields: Vec<Field>, bases: &[&Self]) -> Self {
        fields.extend(bases.iter().flat_map(|base| base.fields.iter().cloned()));
        let declaration = Self { description: description(docs), fields };
        for name in declaration.fields.iter().flat_map(|field| field.conflicts_with.iter().chain(field.exactly_one_of))
        {
            let is_declared = declaration.field(name).is_some();
            assert!(is_declared, "a rule names `{name}`, which is not in the block");
        }
        declaration
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The fields that `object` has, with their values. An advertised schema may lack some.
    pub(crate) fn fields_in<'a>(&'a self, object: &'a Value) -> impl Iterator<Item = (&'a Field, &'a Value)> {
        (self.fields.iter()).filter_map(|field| Some((field, object.get(field.name)?)))
    }

    pub(crate) fn ty(&self) -> Type {
        let attribute = |field: &Field| (field.name.to_owned(), field.ty.clone());
        Type::Object(self.fields.iter().map(attribute).collect())
    }

    /// Formats a model, given its values in the order of the fields, hiding sensitive ones.
    pub fn debug(&self, out: &mut fmt::DebugStruct, values: &[&dyn fmt::Debug]) {
        for (field, value) in self.fields.iter().zip(values) {
            if field.sensitive {
                out.field(field.name, &format_args!("(sensitive)"));
            } else {
                out.field(field.name, value);
            }
        }
    }
}

impl Field {
    pub fn new<T>(name: &'static str, docs: &[&str], rule: Rule<T>) -> Self {
        Self { name, description: description(docs), ..rule.field }
    }

    /// Whether the provider fills the field in when the configuration does not.
    pub(crate) fn is_computed(&self) -> bool {
        !matches!(self.presence, Presence::Required | Presence::Optional)
    }

    pub(crate) fn is_set(&self) -> bool {
        matches!(self.ty, Type::Set(_))
    }

    /// Whether a configured value stands for "not set". Absent blocks arrive as an empty
    /// collection, and the old SDK takes `""` for a computed string to mean "compute it".
    pub(crate) fn is_unset(&self, configured: &Value) -> bool {
        configured.is_null()
            || self.nested.is_some() && !self.as_attribute && configured.is_empty_collection()
            || self.is_computed() && configured.as_str() == Some("")
    }

    /// Whether two strings are equal, in any case if the field ignores case.
    pub(crate) fn same_text(&self, a: &str, b: &str) -> bool {
        a == b || self.ignore_case && a.to_lowercase() == b.to_lowercase()
    }
}

/// The attribute's name for a field's identifier, which may be a raw one such as `r#type`.
pub fn attribute_name(identifier: &'static str) -> &'static str {
    identifier.trim_start_matches("r#")
}

/// Joins the lines of a doc comment into paragraphs.
fn description(docs: &[&str]) -> String {
    let lines: Vec<_> = docs.iter().map(|line| line.trim()).collect();
    let paragraphs = lines.split(|line| line.is_empty()).map(|lines| lines.join(" "));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}
