//! Every recorded body of a network type or a resource group reads to the right values.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId};
use vmuster_plugin::Attr;

use super::interface::Nic;
use super::public_ip::PublicIp;
use super::security_group::SecurityGroup;
use super::security_rule::SecurityRule;
use super::subnet::Subnet;
use super::virtual_network::Network;
use crate::common::text;
use crate::lifecycle::Managed;
use crate::resource_group::Group;

/// The bodies of one kind, alone or in lists, in the files whose names start with `prefix`, with what each reads to.
fn recorded<M: Managed>(prefix: &str) -> Vec<(M, Value)> {
    let folder = std::path::Path::new(&std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("recorded/azure/arm");
    let files = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
    let exchanges =
        files.flat_map(|file| serde_json::from_slice::<Vec<Value>>(&std::fs::read(file.path()).unwrap()).unwrap());
    let bodies =
        exchanges.flat_map(|it| [it.items("/response/body/value"), &[it.at("/response/body").clone()]].concat());
    let read = |body: Value| {
        let (id, mut model) = (ResourceId::parse(M::KIND, body.text("/id")).ok()?, M::default());
        model.show(&id, &body);
        Some((model, body))
    };
    bodies.filter_map(read).collect()
}

fn last<M: Managed>(file: &str) -> M {
    recorded(file).pop().unwrap().0
}

/// Fails if what we would write says anything that Azure did not. Where Azure is silent, only a default is allowed.
fn check_agrees(written: &Value, body: &Value, path: &str) {
    const DEFAULTS: [(&str, &str); 5] = [
        ("privateEndpointVNetPolicies", "\"Disabled\""),
        ("privateLinkServiceNetworkPolicies", "\"Disabled\""),
        ("defaultOutboundAccess", "true"),
        ("protectionMode", "\"VirtualNetworkInherited\""),
        ("tier", "\"Regional\""),
    ];
    let is_empty = |value: &Value| [json!(null), json!(false), json!(""), json!([]), json!("None")].contains(value);
    let is_default = || body.is_null() && DEFAULTS.contains(&(path.rsplit('/').next().unwrap(), &written.to_string()));
    match written {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| check_agrees(it, &body[key], &format!("{path}/{key}")));
        }
        Value::Array(items) => {
            assert_eq!(items.len(), body.items("").len(), "{path}");
            items.iter().zip(body.items("")).for_each(|(item, found)| check_agrees(item, found, path));
        }
        _ => assert!(
            written == body || is_empty(written) && is_empty(body) || is_default(),
            "{path}: {written} is not {body}"
        ),
    }
}

fn check_round_trips<M: Managed>() {
    let all = recorded::<M>("");
    assert!(all.len() >= 4, "{} bodies of a {}", all.len(), M::KIND.noun());
    for (model, body) in all {
        assert_eq!(text(model.names().last().unwrap()), body.text("/name"));
        check_agrees(&model.wish(), &body, body.text("/id"));
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn what_is_read_would_be_written_back_the_same() {
    check_round_trips::<Network>();
    check_round_trips::<Subnet>();
    check_round_trips::<SecurityGroup>();
    check_round_trips::<SecurityRule>();
    check_round_trips::<PublicIp>();
    check_round_trips::<Nic>();
    let groups = recorded::<Group>("");
    assert!(groups.len() > 10);
    for (group, body) in groups {
        assert_eq!([text(&group.name), text(&group.location)], [body.text("/name"), body.text("/location")]);
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn recorded_values_land_in_the_right_attributes() {
    let set = |items: &[&str]| Attr::Known(items.iter().map(|item| (*item).to_owned()).collect());
    let nic: Nic = last("2020-vm-with-nsg");
    assert_eq!([text(&nic.mac_address), text(&nic.private_ip_address)], ["00-0D-3A-1C-76-7D", "10.0.0.4"]);
    assert_eq!(text(&nic.internal_domain_name_suffix), "r3jjvu2zn4mutm4ufc3qcioj5h.bx.internal.cloudapp.net");
    assert_eq!(ResourceId::parse(Kind::Vm, text(&nic.virtual_machine_id)).unwrap().name(), "javavm");
    assert_eq!(nic.ip_configuration.items()[0].primary, true.into());

    let address: PublicIp = last("2020-zonal-vm");
    assert_eq!(
        [&address.ip_address, &address.sku, &address.allocation_method].map(text),
        ["203.0.113.1", "Basic", "Static"]
    );
    assert_eq!(address.zones, set(&["1"]));

    let rule = last::<SecurityRule>("2017-security-rule").traffic;
    assert_eq!([&rule.protocol, &rule.access, &rule.direction].map(text), ["Udp", "Deny", "Outbound"]);
    assert_eq!(
        [rule.source_port_ranges, rule.destination_port_ranges],
        [set(&["1024", "1026"]), set(&["4242", "65042"])]
    );
    assert!(rule.source_application_security_group_ids.get().unwrap().iter().eq([&format!(
        "/subscriptions/{}/resourceGroups/xplat-test-rule/providers/Microsoft.Network/applicationSecurityGroups/sourceASGName",
        "00000000-0000-0000-0000-000000000000"
    )]));

    let network: Network = last("2025-interface");
    assert_eq!((network.address_space, text(&network.guid).len()), (set(&["10.0.0.0/16"]), 36));
    assert_eq!(network.subnet.items()[0].address_prefixes.items(), ["10.0.0.0/24"]);
    assert_eq!(last::<SecurityGroup>("2020-vm-with-nsg").security_rule.items()[0].traffic.priority, 100.into());
}
