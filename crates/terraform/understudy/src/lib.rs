//! A provider that answers for any other from its schema, and reaches nothing.
//!
//! It plans a new instance as it is configured, with the unset computed attributes unknown, and applies it by giving
//! those placeholders. It is made for an empty state, so it neither updates nor imports.

mod placeholder;
mod schema;
mod wire;

use prost::Message;
use rmpv::Value;

use crate::placeholder::Placeholders;
pub use crate::placeholder::output_placeholder;
pub use crate::schema::Schemas;
use crate::schema::Table;
use crate::wire::{Dynamic, Request};

pub struct Understudy<F> {
    schemas: Schemas,
    record: F,
}

impl<F: Fn(&str)> Understudy<F> {
    /// `record` hears the type of each instance that is answered, as in `aws_instance` or `data.aws_ami`.
    pub fn new(schemas: Schemas, record: F) -> Self {
        Self { schemas, record }
    }

    /// The encoded answer to a call of protocol 5. `None` for a call that it does not know or cannot read.
    pub fn answer(&self, method: &str, request: &[u8]) -> Option<Vec<u8>> {
        let Schemas { resources, data_sources, ephemerals, .. } = &self.schemas;
        let instance = || Request::decode(request).ok();
        Some(match method {
            "GetSchema" => self.schemas.to_wire().encode_to_vec(),
            "GetFunctions" => wire::Functions { functions: self.schemas.functions_to_wire() }.encode_to_vec(),
            "CallFunction" => {
                let text = "a rehearsal does not run this provider, whose functions might reach a server".into();
                wire::FailedCall { error: Some(wire::Text { text }) }.encode_to_vec()
            }
            // The block, in the field that it came in.
            "PrepareProviderConfig" => request.to_vec(),
            "Configure"
            | "ValidateResourceTypeConfig"
            | "ValidateDataSourceConfig"
            | "ValidateEphemeralResourceConfig"
            | "CloseEphemeralResource"
            | "Stop" => Vec::new(),
            "PlanResourceChange" => {
                let Request { type_name, config, .. } = instance()?;
                let mut planned = config?.value()?;
                resources.get(&type_name)?.block.complete(&mut planned, &|_, _| Value::Ext(0, vec![0]));
                wire::Planned { state: Some(Dynamic::of(&planned)), legacy_type_system: true }.encode_to_vec()
            }
            "ApplyResourceChange" => {
                let Request { type_name, config, .. } = instance()?;
                let state = self.make(resources, "", &type_name, &config?)?;
                wire::State { state: Some(state), legacy_type_system: true }.encode_to_vec()
            }
            "ReadResource" => wire::State { state: instance()?.subject, legacy_type_system: false }.encode_to_vec(),
            "ReadDataSource" => {
                let Request { type_name, subject, .. } = instance()?;
                let state = self.make(data_sources, "data.", &type_name, &subject?)?;
                wire::State { state: Some(state), legacy_type_system: false }.encode_to_vec()
            }
            "OpenEphemeralResource" => {
                let Request { type_name, subject, .. } = instance()?;
                wire::Opened { result: Some(self.make(ephemerals, "ephemeral.", &type_name, &subject?)?) }
                    .encode_to_vec()
            }
            _ => return None,
        })
    }

    fn make(&self, table: &Table, mode: &str, type_name: &str, config: &Dynamic) -> Option<Dynamic> {
        let mut state = config.value()?;
        let placeholders = Placeholders::new(type_name, &state);
        table.get(type_name)?.block.complete(&mut state, &|name, ty| placeholders.value(name, ty));
        (self.record)(&format!("{mode}{type_name}"));
        Some(Dynamic::of(&state))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    fn schemas() -> Schemas {
        let computed = |ty| json!({"type": ty, "optional": true, "computed": true});
        let nested = json!({"attributes": {"a": {"type": "string", "required": true}, "b": computed(json!("bool"))}, "nesting_mode": "list"});
        let block = json!({
            "attributes": {
                "id": computed(json!("string")), "name": computed(json!("string")), "ips": computed(json!(["list", "string"])),
                "secret": {"type": "string", "optional": true, "write_only": true}, "rules": {"nested_type": nested, "optional": true},
            },
            "block_types": {"disk": {"nesting_mode": "list", "block": {"attributes": {"size": computed(json!("number"))}}}},
        });
        serde_json::from_value(json!({"provider": {"block": {}}, "resource_schemas": {"x_thing": {"block": block}}}))
            .unwrap()
    }

    fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
        Value::Map(members.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    #[test]
    fn only_what_is_unset_and_computed_is_made_up() {
        let heard = RefCell::new(Vec::new());
        let understudy = Understudy::new(schemas(), |name: &str| heard.borrow_mut().push(name.to_owned()));
        let disks = Value::Array(vec![object([("size", Value::Nil)])]);
        let config = object([
            ("id", Value::Nil),
            ("name", "mine".into()),
            ("ips", Value::Nil),
            ("secret", "s".into()),
            ("disk", disks),
        ]);
        let request =
            Request { type_name: "x_thing".into(), subject: None, config: Some(Dynamic::of(&config)) }.encode_to_vec();

        let planned = wire::Planned::decode(&understudy.answer("PlanResourceChange", &request).unwrap()[..]).unwrap();
        let planned = planned.state.unwrap().value().unwrap();
        assert!(planned["id"].is_ext() && planned["disk"][0]["size"].is_ext() && heard.borrow().is_empty());

        let apply = || {
            let answer = understudy.answer("ApplyResourceChange", &request).unwrap();
            wire::State::decode(&answer[..]).unwrap().state.unwrap().value().unwrap()
        };
        let (one, other) = (apply(), apply());
        assert_eq!((one["name"].as_str(), &one["secret"]), (Some("mine"), &Value::Nil));
        assert!(
            one["ips"][0].as_str().unwrap().parse::<std::net::IpAddr>().is_ok() && one["disk"][0]["size"].is_number()
        );
        assert_ne!(one["id"], other["id"]);
        assert_eq!(*heard.borrow(), ["x_thing", "x_thing"]);
    }

    #[test]
    fn a_function_is_declared_and_a_call_of_it_is_refused_with_the_reason() {
        let function = json!({"return_type": "bool", "variadic_parameter": {"name": "a", "type": ["list", "string"]}});
        let understudy =
            Understudy::new(serde_json::from_value(json!({"functions": {"f": function}})).unwrap(), |_: &str| ());
        let declared = wire::Functions::decode(&understudy.answer("GetFunctions", &[]).unwrap()[..]).unwrap();
        assert_eq!(declared.functions["f"].variadic.as_ref().unwrap().type_json, r#"["list","string"]"#);
        let refusal = wire::FailedCall::decode(&understudy.answer("CallFunction", &[]).unwrap()[..]).unwrap();
        assert!(refusal.error.unwrap().text.contains("might reach a server"));
    }

    #[test]
    fn a_nested_attribute_of_protocol_6_becomes_an_object_with_optional_attributes() {
        let block = schemas().to_wire().resources.remove("x_thing").unwrap().block.unwrap();
        let rules = block.attributes.iter().find(|attribute| attribute.name == "rules").unwrap();
        assert_eq!(rules.type_json, br#"["list",["object",{"a":"string","b":"bool"},["b"]]]"#);
    }
}
