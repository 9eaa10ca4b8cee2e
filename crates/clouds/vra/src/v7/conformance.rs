//! Holds the client to bodies that real servers sent.

use serde_json::{Value, json};

use super::actions::Form;
use super::catalog::Entry;
use super::deployment::{Details, Resource};
use super::requests::Request;
use super::{Components, Deployment, Instance, Page, Wish, template};
use crate::api::{Phase, decode};
use crate::{Power, Properties, recorded, text_of};

fn read<T: serde::de::DeserializeOwned>(name: &str) -> T {
    decode(recorded(&format!("v7/{name}"))).unwrap()
}

fn properties(pairs: &Value) -> Properties {
    serde_json::from_value(pairs.clone()).unwrap()
}

fn addresses(instance: &Instance) -> Vec<String> {
    instance.machine.addresses.iter().map(ToString::to_string).collect()
}

/// A machine whose data is in another encoding than that of `resources`.
fn instance(data: &Value) -> Instance {
    Instance::new(String::new(), String::new(), String::new(), String::new(), super::literal::plain(data))
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_resources_of_a_request_make_a_deployment() {
    let page: Page<Resource> = read("request-resources");
    assert_eq!(page.metadata.total_elements, page.content.len());
    let it = Deployment::of(page.content).unwrap();
    assert_eq!((&*it.id, &*it.name), ("69ddca78-7ed7-45e2-9f05-a4a4c8803e5c", "Example_CentOs-66559687"));
    assert_eq!((&*it.request_id, &*it.item.label), ("6ec160e5-41c5-4b1d-8ddc-e89c426957c6", "Example_CentOs"));
    assert_eq!((&*it.group.label, &*it.owners[0].id), ("Development", "user@example.com"));
    assert_eq!((it.lease_days(), it.lease_end.as_deref()), (Some(5), Some("2019-03-04T00:59:28.210Z")));
    let [machine] = &it.instances[..] else { panic!("{:?}", it.instances) };
    assert_eq!((&*machine.machine.component, machine.machine.power), ("machine2.vsphere", Power::On));
    let keys = ["name", "ip_address", "cpu", "memory", "storage", "Network0.IPAddress", "Network0.MACAddress"];
    let values = ["Development0233", "10.145.155.180", "2", "1024", "8", "10.145.155.180", "00:50:56:b6:ff:38"];
    assert_eq!(keys.map(|key| machine.read_back(key).unwrap()), values);
    assert_eq!(machine.properties()["DISK_VOLUMES.0.DISK_CAPACITY"], "8");
    assert_eq!(instance(&json!({"MachineDailyCost": 0.0})).properties()["MachineDailyCost"], "0");
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn single_resources_give_every_nic() {
    let two = read::<Resource>("resource-machine-two-nics").into_instance();
    assert_eq!(addresses(&two), ["192.168.110.200", "192.168.220.200"]);
    assert_eq!(two.read_back("Network1.Name").unwrap(), "Management Network");
    let one = read::<Resource>("resource-machine");
    assert_eq!(one.request_id, "bcd175ac-1c02-4a00-b4c8-fa585f23fd2d");
    let one = one.into_instance().machine;
    assert_eq!(
        (&*one.name, &*one.component, one.power, one.has_nic),
        ("vra7-32", "vSphere_Machine_1", Power::On, true)
    );
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_data_of_views_gives_the_address_or_a_reason_to_wait() {
    for (name, expected) in [
        ("dhcp-before", &[][..]),
        ("dhcp-after", &["172.16.20.147"]),
        ("network-first", &["172.16.20.147"]),
        ("network-profile", &["192.168.110.150"]),
        ("profile-without-address", &["192.168.100.136"]),
        ("unprovisioning", &["10.145.155.50"]),
    ] {
        let rows = read::<Page<Value>>(&format!("resource-views-{name}")).content;
        let mut data =
            rows.into_iter().find(|row| row["resourceType"] == "Infrastructure.Virtual").unwrap()["data"].take();
        assert_eq!(addresses(&instance(&data)), expected, "{name}");
        assert_eq!(instance(&data).machine.awaits_address(), expected.is_empty(), "{name}");
        // As 7.6 shows it before a data collection.
        data["ip_address"] = json!("");
        assert_eq!(instance(&data).machine.awaits_address(), name != "network-profile", "{name}");
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_details_add_addresses_and_custom_properties() {
    let details: Details = read("deployment-three-machines");
    let bare =
        |it: &Value| Instance::new(text_of(&it["id"]), text_of(&it["name"]), String::new(), String::new(), json!({}));
    let mut deployment =
        Deployment { instances: details.components.iter().map(bare).collect(), ..Deployment::default() };
    deployment.add(&details);
    let found: Vec<_> =
        deployment.instances.iter().map(|it| format!("{} {:?}", it.machine.component, it.machine.addresses)).collect();
    assert_eq!(found, ["vSphere2 [10.145.155.238]", "vSphere1 [10.145.155.53]", "vSphere1 [10.145.155.222]"]);
    let first = deployment.instances[0].properties();
    let keys = ["cpu", "status", "BPCustomProperty", "NETWORK_LIST.0.NETWORK_MAC_ADDRESS"];
    assert_eq!(keys.map(|key| &*first[key]), ["2", "On", "custom deployment property", "00:50:56:b6:aa:86"]);
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn requests_give_their_progress_and_their_data() {
    let (new, running) = (read::<Request>("request-submitted"), read::<Request>("request-in-progress"));
    assert_eq!((new.progress().phase, running.progress().phase), (Phase::Running, Phase::Running));
    assert_eq!(running.progress().request, "request 424 (adca9535-4a35-4981-8864-28643bd990b0)");
    assert_eq!(running.catalog_item_ref.label, "Example_CentOs");
    assert_eq!(
        (&running.data()["_leaseDays"], &running.data()["machine2.vsphere"]["memory"]),
        (&json!(5), &json!(1024))
    );
    assert_eq!(new.data()["Apache_Load_Balancer_1"]["http_node_ips"], json!(["None"]));
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn lists_give_names_and_ids() {
    let last = |name| read::<Page<Entry>>(name).content.pop().map(|it| format!("{} {}", it.name, it.id)).unwrap();
    assert_eq!(last("catalog-item-views"), "CentOs feaedf73-560c-4612-a573-41667e017691");
    assert_eq!(last("subtenants"), "cloudclient-ITs-bg 6273f684-210c-4839-85ec-573346f53799");
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_request_template_takes_dotted_keys_and_no_placeholder() {
    let keys = json!({
        "machine2.vsphere.cpu": "2", "machine2.vsphere.location.loc": "7", "machine2.vsphere.release": "1.10",
        "machine2.vsphere.security_tags": "[\"a\"]", "machine2.vsphere.ip_address": "",
    });
    let wish = Wish { lease_days: Some(3), components: Components::Dotted(properties(&keys)), ..Wish::default() };
    let mut expected = recorded("v7/request-template");
    let filled = template::provisioning(expected.clone(), &wish).unwrap();
    expected["data"]["_leaseDays"] = json!(3);
    let changes = json!({"cpu": 2, "location.loc": "7", "release": "1.10", "security_tags": ["a"]});
    expected["data"]["machine2.vsphere"]["data"].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    assert_eq!(filled, expected);
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn action_templates_change_only_where_asked() {
    let fill = |form: Form, name: &str| form.fill(recorded(&format!("v7/action-{name}")));
    assert_eq!(fill(Form::Empty, "template-destroy").unwrap(), recorded("v7/action-template-destroy"));
    let scaled = fill(Form::Scale([("{{component-id}}".into(), 4)].into()), "body-scale-out");
    assert_eq!(scaled.unwrap(), recorded("v7/action-body-scale-out"));

    let reconfigure = |pairs| Form::Reconfigure {
        changes: serde_json::from_value(pairs).unwrap(),
        requested: json!({"os_type": "Linux"}),
    };
    let changes = json!({"cpu": "4", "storage": "20", "location.loc": "Sofia"});
    let mut expected = recorded("v7/action-template-reconfigure");
    let data = &mut expected["data"];
    (data["cpu"], data["storage"]) = (json!(4), json!(20));
    data["disks"][0]["data"]["size"] = json!(20);
    data["customProperties"][2]["data"]["value"] = json!("Sofia");
    assert_eq!(fill(reconfigure(changes), "template-reconfigure").unwrap(), expected);
    for fixed in [json!({"os_type": "Windows"}), json!({"os_type": ""})] {
        assert!(fill(reconfigure(fixed), "template-reconfigure").is_err());
    }

    let mut expected = recorded("v7/action-template-reconfigure");
    expected["data"]["customProperties"].as_array_mut().unwrap().remove(2);
    let removals = json!({"location.loc": null, "absent": null});
    assert_eq!(fill(reconfigure(removals), "template-reconfigure").unwrap(), expected);
}
