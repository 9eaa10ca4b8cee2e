//! The environment variables that a provider obeys.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use crate::diagnostics::{Diagnostic, Diagnostics, Path};
use crate::model::{Declaration, Field};
use crate::value::{Number, Type, Value};

/// A snapshot of the variables. One that is empty counts as unset.
#[derive(Default)]
pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self(variables.filter(|(_, value)| !value.is_empty()).collect())
    }
}

impl Environment {
    pub(crate) fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub(crate) fn value_for(&self, field: &Field) -> Option<&OsStr> {
        self.get(field.env?)
    }

    /// Gives each unset attribute of a provider block the value of its variable.
    pub(crate) fn fill(&self, declaration: &Declaration, config: &mut Value) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        let Value::Map(attributes) = config else {
            return diagnostics;
        };
        for field in &declaration.fields {
            let (Some(variable), Some(text), Some(unset @ Value::Null)) =
                (field.env, self.value_for(field), attributes.get_mut(field.name))
            else {
                continue;
            };
            match text.to_str().and_then(|text| parse(&field.ty, text)) {
                Some(value) => *unset = value,
                None => diagnostics.push(Diagnostic {
                    summary: format!("Invalid value in {variable}"),
                    ..field.ty.mismatch().below(&Path::attribute(field.name))
                }),
            }
        }
        diagnostics
    }
}

fn parse(ty: &Type, text: &str) -> Option<Value> {
    match ty {
        Type::String => Some(Value::String(text.to_owned())),
        Type::Number => Some(Value::Number(Number::Integer(text.parse().ok()?))),
        // The spellings that providers written in Go accept.
        Type::Bool => match text.to_ascii_lowercase().as_str() {
            "1" | "t" | "true" => Some(Value::Bool(true)),
            "0" | "f" | "false" => Some(Value::Bool(false)),
            _ => None,
        },
        _ => None,
    }
}
