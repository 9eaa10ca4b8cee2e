use reqwest::Method;
use serde_json::{Value, json};

use super::{Made, Seven};
use crate::lab::{PROVISION, row};

/// `ip_address`, and the first NIC's `NETWORK_ADDRESS`.
fn fields(vra: &Seven, made: &Made) -> Value {
    let data = vra.catalog(&format!("resourceViews/{}", made.machine))["data"].take();
    json!([data["ip_address"], data["NETWORK_LIST"][0]["data"]["NETWORK_ADDRESS"]])
}

#[test]
fn the_machines_own_field_waits_for_the_data_collection() {
    for (item, before, after, shown_at) in [
        ("CentOS-dhcp", json!(["", null]), json!(["10.0.128.1", null]), 900.0),
        ("CentOS-static", json!(["", "10.0.0.10"]), json!(["10.0.0.10", "10.0.0.10"]), 300.0),
    ] {
        let vra = Seven::in_world("");
        let made = vra.provision(item);
        assert_eq!(vra.stage(&made.request), ["SUCCESSFUL"; 2]);
        vra.advance(899 - PROVISION);
        assert_eq!(fields(&vra, &made), before);
        vra.advance(1);
        assert_eq!(fields(&vra, &made), after);
        let vm = &vra.look("/vms")[0];
        assert_eq!([&vm["address_shown_at"], &vm["primary_shown_at"]], [shown_at, 900.0]);
    }
}

#[test]
fn switches_show_addresses_sooner() {
    let vra = Seven::in_world("vra7.static_address_late = false");
    assert_eq!(fields(&vra, &vra.provision("CentOS-static")), json!(["10.0.0.10", "10.0.0.10"]));
    let vra = Seven::in_world("vra7.dhcp_in_network_list = true\nserver.collection = 'immediate'");
    assert_eq!(fields(&vra, &vra.provision("CentOS-dhcp")), json!(["10.0.128.1", "10.0.128.1"]));
}

#[test]
fn each_route_has_its_own_encoding_unless_the_world_picks_one() {
    let address = |list: &Value| {
        let typed = list["items"][0]["values"]["entries"].as_array();
        let typed = typed.map(|entries| row(&json!(entries), "key", "NETWORK_ADDRESS")["value"]["value"].take());
        let found = [&list[0]["data"]["NETWORK_ADDRESS"], &list[0]["NETWORK_ADDRESS"], &typed.unwrap_or_default()];
        ["wrapped", "plain", "typed"][found.iter().position(|found| **found == "10.0.0.10").unwrap()]
    };
    for (choice, expected) in [
        ("native", ["wrapped", "plain", "typed"]),
        ("wrapped", ["wrapped", "wrapped", "typed"]),
        ("plain", ["plain", "plain", "typed"]),
        ("typed", ["typed", "typed", "typed"]),
    ] {
        let vra = Seven::in_world(&format!("vra7.network_list = '{choice}'"));
        let Made { deployment, machine, .. } = vra.provision("CentOS-static");
        let view = vra.catalog(&format!("resourceViews/{machine}"));
        let component = row(&vra.catalog(&format!("deployments/{deployment}"))["components"], "id", &machine);
        let entries = vra.catalog(&format!("resources/{machine}"))["resourceData"]["entries"].take();
        let entry = row(&entries, "key", "NETWORK_LIST");
        let lists = [&view["data"]["NETWORK_LIST"], &component["data"]["NETWORK_LIST"], &entry["value"]];
        assert_eq!(lists.map(address), expected);
    }
}

#[test]
fn a_guest_may_report_a_link_local_address_first_and_a_stopped_one_reports_nothing() {
    let vra = Seven::in_world(
        "server.collection = 'manual'\nitem = [{ name = 'slow', component = [{ name = 'a', nics = ['link-local-first'] }] }]",
    );
    let made = vra.provision("slow");
    let collect = || {
        vra.control(Method::POST, "/collections", &json!({})).expect(200);
        fields(&vra, &made)[0].take()
    };
    vra.advance(3600);
    vra.patch_vm("lab0001", &json!({"power": "off"}));
    assert_eq!(collect(), "");
    vra.patch_vm("lab0001", &json!({"power": "on"}));
    assert_eq!([collect(), collect()], ["169.254.1.1", "10.0.128.1"]);
    vra.patch_vm("lab0001", &json!({"ip": "10.0.200.7", "missing": true}));
    assert_eq!(collect(), "10.0.200.7");
    assert_eq!(row(&vra.views(&made.request), "name", "lab0001")["status"], "Missing");
}

#[test]
fn a_full_pool_fails_the_request_and_a_destroy_frees_its_addresses() {
    let network = "subnet = '127.9.0.0/24', pool = ['127.9.0.2', '127.9.0.2'], dhcp = ['127.9.0.3', '127.9.0.9']";
    let vra = Seven::in_world(&format!("network = {{ {network} }}"));
    let first = vra.provision("CentOS-static");
    let second = vra.order("CentOS-static");
    vra.act(&first.deployment, "Destroy", |_| {}).expect(201);
    let third = vra.order("CentOS-static");
    vra.advance(PROVISION);
    assert_eq!([&vra.stage(&second)[1], &vra.stage(&third)[1]], ["SUCCESSFUL", "FAILED"]);
    assert_eq!(vra.column("/vms", "ips"), json!([["127.9.0.2"]]));
}
