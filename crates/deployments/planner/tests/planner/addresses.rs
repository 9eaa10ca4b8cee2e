//! Automatic, static, dynamic and vip addresses.

use serde_json::{Value, json};
use vmuster_planner::{ChangeKind, Request, place};

use crate::world::{World, assert_has, group, script, subnet};

fn listed(network: &str, ips: &[&str]) -> Value {
    json!({"networks": [{"name": network, "static_ips": ips}]})
}

fn besides_net(other: &Value) -> Value {
    json!({"networks": [{"name": "net", "default": ["dns", "gateway"]}, other]})
}

#[test]
fn automatic_addresses_skip_what_others_have_and_spill_into_the_next_subnet() {
    let mut world = World::new([group("web", 3, &["z1"])]);
    let small = json!({"range": "10.0.0.0/28", "gateway": "10.0.0.1", "az": "z1", "reserved": ["10.0.0.5 - 10.0.0.11"], "static": ["10.0.0.13"]});
    world.cloud_config["networks"][0]["subnets"] = json!([small, subnet(1, &["z1"])]);
    world.context.cloud.first_addresses_kept = 4;
    world.context.held_elsewhere.insert([10, 0, 0, 12].into(), "other".into());
    world.deploy();
    assert_eq!(world.ips(), ["10.0.0.4", "10.0.0.14", "10.0.1.4"]);

    let refusal = world.edit(json!({"instances": 500})).refusal();
    assert_has(&refusal, "network `net` has too few free addresses in zone `z1` for group `web`");
    assert_has(&refusal, "manifest.yml:");
}

#[test]
fn ipv6_and_vip_pools_hand_out_addresses() {
    let ips = |network| World::with_web(2, &["z1"], besides_net(&json!({"name": network}))).ips();
    assert_eq!(ips("six"), ["10.0.1.2", "fd00::2", "10.0.1.3", "fd00::3"]);
    assert_eq!(ips("pool"), ["10.0.1.2", "198.51.100.1", "10.0.1.3", "198.51.100.2"]);
}

#[test]
fn a_dynamic_address_is_known_only_for_the_planned_vm() {
    let mut world = World::with_web(1, &["z1"], json!({"networks": [{"name": "dhcp"}]}));
    for (vm_type, known) in [("small", true), ("large", false)] {
        let (deployment, request) = (world.edit(json!({"vm_type": vm_type})).load().unwrap(), Request::default());
        let placement = place(&deployment, &world.records, &request, &world.context).unwrap();
        let placed = &placement.instances[0];
        assert_eq!(placed.ip(&placed.spec.nics[0], &placed.record).is_some(), known);
    }
}

#[test]
fn an_address_outlasts_the_name_of_its_network_but_not_a_reservation() {
    let mut world = World::with_web(3, &["z1"], json!({}));
    world.cloud_config["networks"][0]["subnets"][0]["reserved"] = json!(["10.0.1.2"]);
    let plan = world.deploy();
    assert_eq!(plan.changes.iter().map(|it| (it.index, it.kind)).collect::<Vec<_>>(), [(0, ChangeKind::Recreate)]);

    world.cloud_config["networks"][0]["name"] = json!("renamed");
    world.cloud_config["compilation"]["network"] = json!("renamed");
    world.edit(json!({"networks": [{"name": "renamed"}]})).deploy();
    assert_eq!(world.ips(), ["10.0.1.5", "10.0.1.3", "10.0.1.4"]);
}

#[test]
fn static_addresses_decide_zones_and_stay_with_their_holders() {
    let mut world = World::with_web(2, &["z1", "z2"], listed("net", &["10.0.2.200", "10.0.2.201"]));
    world.edit(listed("net", &["10.0.1.200", "10.0.2.201"])).deploy();
    assert_eq!(world.layout(), "1:z2* 2:z1");
    assert_eq!(world.ips(), ["10.0.2.201", "10.0.1.200"]);
}

#[test]
fn static_addresses_of_several_networks_are_paired_by_zone() {
    let mut world = World::new([group("web", 2, &["z1", "z2", "z3"])]);
    world.cloud_config["networks"][0]["subnets"] = json!([subnet(1, &["z1", "z2"]), subnet(2, &["z1", "z3"])]);
    world.cloud_config["networks"][1]["subnets"] = json!([subnet(7, &["z1"]), subnet(8, &["z2"]), subnet(9, &["z3"])]);
    let networks = |ips: [&str; 2]| {
        let net = json!({"name": "net", "default": ["dns", "gateway"], "static_ips": ["10.0.1.200", "10.0.2.200"]});
        json!({"networks": [net, {"name": "wide", "static_ips": ips}]})
    };
    assert_has(&world.edit(networks(["10.0.8.200", "10.0.8.201"])).refusal(), "cannot be paired by zone");
    // The first address fits z1 too, which would leave the second without a zone.
    world.edit(networks(["10.0.7.200", "10.0.8.200"])).deploy();
    assert_eq!(world.layout(), "0:z2* 1:z1");
}

#[test]
fn a_replacement_that_takes_a_static_address_comes_after_the_deletion() {
    let vip = besides_net(&json!({"name": "floating", "static_ips": ["203.0.113.7"]}));
    for networks in [listed("wide", &["10.0.9.200"]), vip] {
        let plan = World::with_web(1, &["z1"], networks).edit(json!({"azs": ["z2"]})).deploy();
        assert_eq!(script(&plan), "0: StopJobs DeleteVm Forget 1: CreateVm InstallJobs StartJobs Settle PostDeploy");
    }
}

#[test]
fn a_static_address_that_is_not_to_be_had_is_refused() {
    let mut world = World::new([group("web", 1, &["z1"]), group("db", 1, &["z1"])]);
    world.edit(listed("net", &["10.0.1.200"])).deploy();
    world.edit(listed("net", &["10.0.1.201"])).edit_group(1, listed("net", &["10.0.1.200"]));
    assert_has(&world.refusal(), "10.0.1.200 is in use by web/");

    world.context.held_elsewhere.insert([10, 0, 1, 202].into(), "other".into());
    assert_has(&world.edit_group(1, listed("net", &["10.0.1.202"])).refusal(), "in use by deployment `other`");

    world.context.cloud.first_addresses_kept = 4;
    world.cloud_config["networks"][1]["subnets"][0]["static"] = json!(["10.0.9.3"]);
    assert_has(&world.edit_group(1, listed("wide", &["10.0.9.3"])).refusal(), "the cloud keeps the address 10.0.9.3");
}

#[test]
fn a_subnet_cannot_lose_the_zone_of_a_static_holder() {
    let mut world = World::with_web(1, &["z1"], listed("wide", &["10.0.9.200"]));
    world.cloud_config["networks"][1]["subnets"][0]["azs"] = json!(["z2"]);
    assert_has(&world.edit(json!({"azs": ["z2"]})).refusal(), "no longer serves");
}

/// Listing the ways to seat even one instance would take 10^11 steps.
#[test]
fn static_addresses_on_many_networks_of_many_subnets_are_paired() {
    let mut world = World::new([group("web", 10, &["z1", "z2"])]);
    let network = |n: u32| json!({"name": format!("n{n}"), "subnets": (0..10).map(|at| subnet(10 * n + at, &["z1"])).collect::<Value>()});
    let listed = |n: u32| {
        let ips: Value = (0..10).map(|at| format!("10.0.{}.200", 10 * n + at)).collect();
        json!({"name": format!("n{n}"), "static_ips": ips, "default": (n == 0).then_some(["dns", "gateway"])})
    };
    world.cloud_config["networks"] = (0..12).map(network).collect();
    world.cloud_config["compilation"] = Value::Null;
    world.edit(json!({"azs": ["z1"], "networks": (0..12).map(listed).collect::<Value>()}));
    assert_eq!(world.plan().changes.len(), 10);
}

/// Subnets of one zone are alike to the search, which would otherwise try every order of them and give up.
#[test]
fn many_subnets_in_a_zone_do_not_hide_whether_addresses_pair_up() {
    let mut world = World::new([group("web", 25, &["z1", "z2"])]);
    let ips = |numbers: std::ops::Range<u32>| numbers.map(|at| format!("10.0.{at}.200")).collect::<Value>();
    let front = (0..25).map(|at| subnet(at, if at == 0 { &["z1", "z2"] } else { &["z1"] }));
    let back = (100..126).map(|at| subnet(at, if at == 100 { &["z2"] } else { &["z1"] }));
    let (front, back): (Value, Value) = (front.collect(), back.collect());
    world.cloud_config["networks"] = json!([{"name": "net", "subnets": front}, {"name": "back", "subnets": back}]);
    let listed = |front, back| {
        let front = json!({"name": "net", "static_ips": ips(front), "default": ["dns", "gateway"]});
        json!({"instances": 24, "networks": [front, {"name": "back", "static_ips": ips(back)}]})
    };
    assert_eq!(world.edit(listed(0..24, 100..124)).plan().changes.len(), 24);
    assert_has(&world.edit(listed(1..25, 100..124)).refusal(), "on `net` and `back` cannot be paired by zone");
}
