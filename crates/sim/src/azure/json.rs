//! Reading and changing a JSON document by paths such as `properties.subnet.id`.

use serde_json::{Map, Value};

pub(super) trait Document {
    /// Null if it is absent.
    fn at(&self, path: &str) -> &Value;
    fn find_mut(&mut self, path: &str) -> Option<&mut Value>;
    /// Null removes the member.
    fn set(&mut self, path: &str, value: impl Into<Value>);
    /// Removes the member, and returns it.
    fn pluck(&mut self, path: &str) -> Value;

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn is(&self, path: &str) -> bool {
        self.at(path) == true
    }

    fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str()
    }

    fn number(&self, path: &str) -> Option<i64> {
        self.at(path).as_i64()
    }

    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self, path: &str) -> &mut [Value] {
        self.find_mut(path).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    /// One text, or each of a list.
    fn texts(&self, path: &str) -> Vec<&str> {
        self.text(path).into_iter().chain(self.items(path).iter().filter_map(Value::as_str)).collect()
    }

    /// Sets the member if it is absent.
    fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) {
            self.set(path, value);
        }
    }

    /// Takes over those of these members that are absent.
    fn inherit(&mut self, old: &Value, paths: &[&str]) {
        for path in paths {
            self.fill(path, old.at(path).clone());
        }
    }
}

impl Document for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, key| &value[key])
    }

    fn find_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split('.').try_fold(self, |value, key| value.get_mut(key))
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => drop(self.pluck(path)),
            value => *path.split('.').fold(self, |parent, key| &mut parent[key]) = value,
        }
    }

    fn pluck(&mut self, path: &str) -> Value {
        let (parent, key) = match path.rsplit_once('.') {
            Some((parent, key)) => (self.find_mut(parent), key),
            None => (Some(self), path),
        };
        parent.and_then(Value::as_object_mut).and_then(|members| members.remove(key)).unwrap_or_default()
    }
}

/// A JSON merge patch (RFC 7396), which also takes the nulls out of the objects in lists.
pub(super) fn merge(target: &mut Value, patch: Value) {
    match patch {
        Value::Object(patch) => {
            if !target.is_object() {
                *target = Map::new().into();
            }
            let members = target.as_object_mut().expect("it was just made one");
            for (key, value) in patch {
                if value.is_null() {
                    members.remove(&key);
                } else {
                    merge(members.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        Value::Array(items) => *target = items.into_iter().filter(|item| !item.is_null()).map(without_nulls).collect(),
        other => *target = other,
    }
}

pub(super) fn without_nulls(value: Value) -> Value {
    merged(Value::Null, value)
}

pub(super) fn merged(mut target: Value, patch: Value) -> Value {
    merge(&mut target, patch);
    target
}

/// Removes, from the leaves up, the members of objects for which `is_void` holds.
pub(super) fn prune(value: &mut Value, is_void: &impl Fn(&str, &Value) -> bool) {
    match value {
        Value::Object(members) => members.retain(|key, member| {
            // These have the user's words for keys.
            if !matches!(key.as_str(), "tags" | "userAssignedIdentities") {
                prune(member, is_void);
            }
            !is_void(key, member)
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, is_void)),
        _ => {}
    }
}

pub(super) fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether two values are equal but for the case of a text.
pub(super) fn alike(a: &Value, b: &Value) -> bool {
    a == b || a.as_str().zip(b.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
}
