//! Whatever a server sends, reading it ends without a panic, and the three encodings say the same.

use std::net::IpAddr;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::actions::Form;
use super::deployment::{Details, Resource};
use super::requests::Request;
use super::{Components, Deployment, Instance, Wish, literal, template};
use crate::api::decode;
use crate::arbitrary::{bodies, seeded};

const WORDS: &str = "entries key value values items type classId data id NETWORK_LIST NETWORK_ADDRESS ip_address \
                     Component MachineStatus customProperties disks size storage cpu _cluster web 10.0.0.1 fe80::1";

fn typed(value: &Value) -> Value {
    match value {
        Value::Array(items) => json!({"type": "multiple", "items": items.iter().map(typed).collect::<Value>()}),
        Value::Object(members) => {
            let entries: Value = members.iter().map(|(key, it)| json!({"key": key, "value": typed(it)})).collect();
            json!({"type": "complex", "classId": "any", "values": {"entries": entries}})
        }
        leaf => json!({"type": "string", "value": leaf}),
    }
}

fn machine(data: &Value) -> Value {
    json!({"id": "machine", "resourceTypeRef": {"id": "Infrastructure.Virtual"}, "resourceData": data})
}

fn instance(data: &Value) -> Instance {
    decode::<Resource>(machine(data)).unwrap().into_instance()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_encoding_gives_each_nics_address(addresses in prop::collection::vec(any::<Option<IpAddr>>(), 0..4)) {
        let nics: Value = addresses.iter().map(|it| json!({"NETWORK_NAME": "net", "NETWORK_ADDRESS": it})).collect();
        let wrapped: Value = nics.as_array().unwrap().iter().map(|nic| json!({"classId": "nic", "data": nic})).collect();
        for list in [typed(&nics), wrapped, nics] {
            let found = instance(&json!({"entries": [{"key": "NETWORK_LIST", "value": list}]}));
            prop_assert_eq!(found.machine.has_nic, !addresses.is_empty());
            for (at, address) in addresses.iter().enumerate() {
                let expected = address.map(|it| it.to_string()).or((at == 0).then(|| found.machine.address()));
                prop_assert_eq!(found.read_back(&format!("Network{at}.IPAddress")).unwrap(), expected.unwrap_or_default());
                prop_assert!(address.is_none_or(|it| it.is_unspecified() || found.machine.addresses.contains(&it)));
            }
        }
    }

    #[test]
    fn any_data_is_read(data in bodies(WORDS), more in bodies(WORDS)) {
        let root = json!({"resourceTypeRef": {"id": "composition.resource.type.deployment"}});
        let mut deployment = Deployment::of(decode(json!([root, machine(&data)])).unwrap()).unwrap();
        deployment.add(&Details { components: vec![json!({"id": "machine", "data": more}), more] });
        let [instance] = &deployment.instances[..] else { panic!("{deployment:?}") };
        prop_assert_eq!(&instance.properties()["ip_address"], &instance.machine.address());
        prop_assert!(instance.read_back("Network1.Name").is_some());

        let request: Request = decode(json!({"requestData": data, "requestCompletion": data})).unwrap();
        prop_assert!(!request.progress().is_final() && (request.data().is_object() || request.data().is_null()));
    }

    #[test]
    fn any_form_is_filled_in_or_refused(data in bodies(WORDS), key in "storage|cpu|id|data|é", text in "-?[0-9]{0,19}|\\[1") {
        let form = json!({"data": data});
        let reconfigure = Form::Reconfigure { changes: [(key.clone(), Some(text.clone()))].into(), requested: json!(null) };
        prop_assert_eq!(reconfigure.fill(form.clone()).is_ok(), data.is_object());
        if let Ok(scaled) = Form::Scale([("web".into(), 2)].into()).fill(form.clone()) {
            prop_assert_eq!(&scaled["data"]["web"]["data"]["_cluster"], 2);
        }
        let wish = Wish { components: Components::Dotted([(format!("web.{key}"), text)].into()), ..Wish::default() };
        prop_assert!(template::provisioning(form, &wish).is_err() || data["web"]["data"].is_object());
        prop_assert!(literal::plain(&data).to_string().len() <= 2 * data.to_string().len());
    }
}
