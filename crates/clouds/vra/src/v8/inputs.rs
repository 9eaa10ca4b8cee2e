//! Giving inputs the types that their schema declares.

use serde_json::{Map, Value};

use super::Client;
use crate::text::escaped;
use crate::{Error, Properties, Result, Subject};

/// The declared inputs. It is empty for a blueprint that vRA does not hold.
#[derive(Default)]
pub(super) struct Schema(Map<String, Value>);

impl Client {
    /// `None` if there is no such item or version.
    pub(super) async fn item_schema(&self, id: &str, version: Option<&str>) -> Result<Option<Schema>> {
        let item = self.document(format!("/catalog/api/items/{}{}", escaped(id), version_path(version))).await?;
        Ok(item.map(|item| Schema::of(&item["schema"])))
    }

    /// `None` if there is no such blueprint or version.
    pub(super) async fn blueprint_schema(&self, id: &str, version: Option<&str>) -> Result<Option<Schema>> {
        let path = format!("/blueprint/api/blueprints/{}{}/inputs-schema", escaped(id), version_path(version));
        Ok(self.document(path).await?.map(|schema| Schema::of(&schema)))
    }
}

fn version_path(version: Option<&str>) -> String {
    version.map(|version| format!("/versions/{}", escaped(version))).unwrap_or_default()
}

impl Schema {
    fn of(schema: &Value) -> Self {
        Self(schema["properties"].as_object().cloned().unwrap_or_default())
    }

    pub(super) fn default_of(&self, name: &str) -> Option<&Value> {
        self.0.get(name)?.get("default")
    }

    pub(super) fn typed(&self, inputs: &Properties) -> Result<Map<String, Value>> {
        inputs.iter().map(|(name, text)| Ok((name.clone(), self.value(name, text)?))).collect()
    }

    /// The error never quotes the value, which may be a secret.
    fn value(&self, name: &str, text: &str) -> Result<Value> {
        if !self.0.is_empty() && !self.0.contains_key(name) {
            let known = self.0.keys().map(String::as_str);
            return Err(Error::unknown(Subject::Inputs, &format!("there is no input {name:?}"), known));
        }
        let kind = self.0.get(name).and_then(|input| input["type"].as_str()).unwrap_or_default().to_lowercase();
        let (fits, expected): (fn(&Value) -> bool, _) = match kind.as_str() {
            "integer" => (Value::is_i64, "a whole number"),
            "number" => (Value::is_number, "a number"),
            "boolean" => (Value::is_boolean, "true or false"),
            "array" => (Value::is_array, "a JSON array, as `jsonencode` gives"),
            "object" => (Value::is_object, "a JSON object, as `jsonencode` gives"),
            _ => return Ok(text.into()),
        };
        let mismatch = || Error::invalid(Subject::Inputs, format!("input {name:?} must be {expected}"));
        serde_json::from_str(text).ok().filter(fits).ok_or_else(mismatch)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_takes_the_declared_type_or_is_refused_without_being_quoted() {
        let kinds = ["integer", "number", "boolean", "array", "object", "string"];
        let schema = Schema(kinds.iter().map(|kind| ((*kind).into(), json!({"type": kind}))).collect());
        let values = [json!(2), json!(0.5), json!(true), json!([1]), json!({"a": 1}), json!("007")];
        for (kind, value) in kinds.into_iter().zip(values) {
            assert_eq!(schema.value(kind, &crate::text_of(&value)).unwrap(), value);
            let refusal = schema.value(kind, "hunter2").map_err(|error| error.to_string());
            assert!(kind == "string" || refusal.is_err_and(|text| text.contains(kind) && !text.contains("hunter2")));
        }
    }
}
