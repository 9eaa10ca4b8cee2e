//! Configurations as values, so that a test can change one argument and apply again.

use serde_json::{Value, json};

use crate::Provider;

/// A configuration in the engines' JSON syntax, where a nested block is a list of objects.
#[derive(Clone, Debug, Default)]
pub struct Config(Value);

impl Config {
    /// Sets arguments of the resource at `address`, adding it if it is new. Null unsets an argument.
    pub fn with(self, address: &str, arguments: Value) -> Self {
        self.with_block("resource", address, arguments)
    }

    /// As [`with`](Self::with), for the data source `data.ADDRESS`.
    pub fn with_data(self, address: &str, arguments: Value) -> Self {
        self.with_block("data", address, arguments)
    }

    pub fn with_output(self, name: &str, value: &str) -> Self {
        self.patched(json!({"output": {name: {"value": value}}}))
    }

    fn with_block(self, mode: &str, address: &str, arguments: Value) -> Self {
        let (kind, name) = address.split_once('.').expect("an address is TYPE.NAME");
        let mut patch = Value::Null;
        patch[mode][kind][name] = arguments;
        self.patched(patch)
    }

    /// Sets the same arguments on every resource.
    pub fn with_each(mut self, arguments: &Value) -> Self {
        for resource in members(&mut self.0["resource"]).flat_map(members) {
            merge(resource, arguments.clone());
        }
        self
    }

    pub fn without(self, address: &str) -> Self {
        let mut config = self.with(address, Value::Null);
        // The engines refuse a type with no resources.
        if let Some(kinds) = config.0["resource"].as_object_mut() {
            kinds.retain(|_, resources| *resources != json!({}));
        }
        config
    }

    /// Sets arguments of the block of the provider `name`.
    pub fn with_provider(self, name: &str, arguments: Value) -> Self {
        let mut patch = Value::Null;
        patch["provider"][name] = arguments;
        self.patched(patch)
    }

    /// The provider blocks, and the rest.
    pub fn split(mut self) -> (Self, Self) {
        let providers = self.0.as_object_mut().and_then(|members| members.remove("provider"));
        (Self(providers.map_or(json!({}), |blocks| json!({"provider": blocks}))), self)
    }

    /// Sets the `import` blocks, each by an address and an id.
    pub fn with_imports(self, imports: impl IntoIterator<Item = (String, String)>) -> Self {
        let blocks: Value = imports.into_iter().map(|(to, id)| json!({"to": to, "id": id})).collect();
        self.patched(json!({"import": blocks}))
    }

    /// The arguments of each resource of one type.
    pub fn of_type(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0["resource"][kind].as_object().into_iter().flat_map(serde_json::Map::values)
    }

    pub(crate) fn render(&self, provider: &Provider) -> String {
        let required = json!({provider.name(): {"source": provider.source(), "version": provider.version}});
        let whole = self.clone().patched(json!({"terraform": {"required_providers": required}}));
        // One argument to a line, so that a diagnostic's snippet shows which one it points at.
        format!("{:#}\n", whole.0)
    }

    pub(crate) fn patched(mut self, patch: Value) -> Self {
        merge(&mut self.0, patch);
        self
    }
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(serde_json::Map::values_mut)
}

/// `arguments` with those of `patch` set, or unset where they are null.
pub fn merged(mut arguments: Value, patch: Value) -> Value {
    merge(&mut arguments, patch);
    arguments
}

/// A JSON merge patch (RFC 7396).
fn merge(target: &mut Value, patch: Value) {
    let Value::Object(patch) = patch else {
        *target = patch;
        return;
    };
    let mut entries = match target.take() {
        Value::Object(entries) => entries,
        _ => serde_json::Map::new(),
    };
    for (key, value) in patch {
        if value.is_null() {
            entries.remove(&key);
        } else {
            merge(entries.entry(key).or_insert(Value::Null), value);
        }
    }
    *target = entries.into();
}
