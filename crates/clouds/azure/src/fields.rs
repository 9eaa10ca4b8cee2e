//! Resources stay the JSON that Azure sent, so that writing one back drops nothing that we do not model.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::same;

/// A resource as Azure described it.
pub type Object = Arc<Value>;

/// Reads and writes by JSON pointer, such as `/properties/dnsSettings/fqdn`. What is missing reads as empty.
pub trait Fields {
    fn at(&self, pointer: &str) -> &Value;

    fn at_mut(&mut self, pointer: &str) -> &mut Value;

    /// Makes the objects on the way. `None` or null removes the field.
    fn set(&mut self, pointer: &str, value: impl Into<Value>);

    fn text(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    fn flag(&self, pointer: &str) -> bool {
        self.at(pointer) == true
    }

    fn number(&self, pointer: &str) -> i64 {
        self.at(pointer).as_i64().unwrap_or_default()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// The list, which is made if there is none.
    fn items_mut(&mut self, pointer: &str) -> &mut Vec<Value> {
        let list = self.at_mut(pointer);
        if !list.is_array() {
            *list = json!([]);
        }
        list.as_array_mut().expect("it is a list now")
    }

    /// A list of strings.
    fn texts<C: FromIterator<String>>(&self, pointer: &str) -> C {
        self.items(pointer).iter().filter_map(Value::as_str).map(Into::into).collect()
    }

    /// An object of strings, such as the tags.
    fn pairs<C: FromIterator<(String, String)>>(&self, pointer: &str) -> C {
        let entries = self.at(pointer).as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.clone(), value.text("").to_owned())).collect()
    }

    /// The ids in a list of references.
    fn ids<C: FromIterator<String>>(&self, pointer: &str) -> C {
        self.items(pointer).iter().map(|reference| reference.text("/id").to_owned()).collect()
    }

    /// Sets or removes a reference, which is `{"id": ...}`.
    fn refer(&mut self, pointer: &str, id: Option<&str>) {
        self.set(pointer, id.map(|id| json!({ "id": id })));
    }

    /// The element of a list that has this name.
    fn named(&self, pointer: &str, name: &str) -> Option<&Value> {
        self.items(pointer).iter().find(|item| same(item.text("/name"), name))
    }
}

impl Fields for Value {
    fn at(&self, pointer: &str) -> &Value {
        self.pointer(pointer).unwrap_or(&Value::Null)
    }

    fn at_mut(&mut self, pointer: &str) -> &mut Value {
        pointer.split('/').skip(1).fold(self, |object, key| {
            if !object.is_object() {
                *object = json!({});
            }
            &mut object[key]
        })
    }

    fn set(&mut self, pointer: &str, value: impl Into<Value>) {
        match (value.into(), pointer.rsplit_once('/')) {
            (Value::Null, Some((parent, key))) => {
                self.pointer_mut(parent).and_then(Value::as_object_mut).map(|object| object.remove(key));
            }
            (value, _) => *self.at_mut(pointer) = value,
        }
    }
}

/// Where the last change to a resource stands. The greatest of several is the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Succeeded,
    Running,
    Failed,
}

impl Progress {
    /// A resource that does not say has succeeded.
    pub fn of(object: &Value) -> Self {
        match object.text("/properties/provisioningState") {
            "" => Self::Succeeded,
            state => Self::named(state),
        }
    }

    pub(crate) fn named(state: &str) -> Self {
        match state.to_ascii_lowercase().as_str() {
            "succeeded" => Self::Succeeded,
            "failed" | "canceled" | "cancelled" => Self::Failed,
            _ => Self::Running,
        }
    }
}
