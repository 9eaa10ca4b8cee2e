//! The cases taken from the BOSH director's own tests.

use std::path::Path;

use serde_json::{Value, json};
use uuid::Uuid;
use vmuster_document::Node;
use vmuster_planner::{Address, Addressing, Change, ChangeKind, Disk, Instance, Nic, Plan, Request, Vm, VmSpec};

use crate::world::{World, assert_has, group};

/// Each kind of error, and what we say of it.
const ERRORS: [(&str, &str); 8] = [
    ("ignored-zone-removed", "its zone cannot be removed"),
    ("ignored-count", "cannot have fewer instances"),
    ("ignored-ip-removed", "its static address cannot be removed"),
    ("ip-in-no-subnet", "192.168.3.5"),
    ("uneven-static-ips", "cannot be paired by zone"),
    ("ip-zone-changed", "no longer serves"),
    ("cannot-distribute", "no free static address"),
    ("ignored-networks", "networks of its group"),
];

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn world_of(case: &Value, networks: &Value) -> World {
    let mut everywhere = json!({"range": "10.9.0.0/24", "gateway": "10.9.0.1"});
    if case["azs"].is_array() {
        everywhere["azs"] = json!(["z1", "z2", "z3"]);
    }
    let subnets = case["net"].as_str().map_or_else(|| json!({"a": [everywhere]}), |key| networks[key].clone());
    let mut used = vec![json!({"name": "a", "default": ["dns", "gateway"]})];
    used.extend(case["static_ips"].get("b").map(|_| json!({"name": "b"})));
    for (network, (_, ips)) in used.iter_mut().zip(case["static_ips"].as_object().into_iter().flatten()) {
        network["static_ips"] = ips.clone();
    }

    let mut world = World::new([group("web", 0, &[])]);
    let network = |(name, subnets)| json!({"name": name, "subnets": subnets});
    world.cloud_config["networks"] = subnets.as_object().unwrap().iter().map(network).collect();
    world.cloud_config["compilation"] = json!({"workers": 1, "network": "a", "vm_type": "small"});
    if let Some(zone) = list(&subnets["a"][0]["azs"]).first() {
        world.cloud_config["compilation"]["az"] = zone.clone();
    }
    let has_disks = list(&case["existing"]).iter().any(|existing| existing["disk"] == true);
    world.edit(json!({
        "instances": case["instances"], "azs": case["azs"], "networks": used, "persistent_disk": has_disks.then_some(100),
    }));
    world.records = list(&case["existing"]).iter().map(record).collect();
    world
}

fn record(existing: &Value) -> Instance {
    let index: u32 = serde_json::from_value(existing["index"].clone()).unwrap();
    let id = Uuid::from_u128(index.into());
    let address = |(ip, network): (&Value, &str)| Address {
        network: existing["network"].as_str().unwrap_or(network).into(),
        ip: ip.as_str().unwrap().parse().unwrap(),
    };
    let addresses: Vec<_> = list(&existing["ips"]).iter().zip(["a", "b"]).map(address).collect();
    let nic = |&Address { ref network, ip }| Nic {
        network: network.clone(),
        addressing: Addressing::Manual { ip, prefix_len: 24, gateway: ip },
        dns: Vec::new(),
        default_for: Vec::new(),
        cloud_properties: vmuster_planner::Properties::default(),
    };
    let spec = VmSpec { nics: addresses.iter().map(nic).collect(), ..VmSpec::default() };
    let disk = Disk { token: id, cid: Some("disk".into()), size_mib: 100, ..Disk::default() };
    Instance {
        id,
        group: "web".into(),
        index,
        zone: existing["az"].as_str().map(str::to_owned),
        bootstrap: existing["bootstrap"] == true,
        ignore: existing["ignore"] == true,
        vm: (!addresses.is_empty()).then(|| Vm { agent_id: id, cid: Some("vm".into()), spec, ..Vm::default() }),
        addresses,
        disks: Vec::from_iter((existing["disk"] == true).then_some(disk)),
        ..Instance::default()
    }
}

/// A plan in the words of a case: its `expect` and its `derived`.
fn outcome(world: &mut World, plan: &Plan, case: &Value) -> (Value, Value) {
    let is_new = |change: &&Change| world.records.iter().all(|record| record.id != change.id);
    let new: Vec<_> = plan.changes.iter().filter(is_new).collect();
    let created = |change: &&Change| {
        let mut created = json!({"az": change.zone, "ips": case["static_ips"].is_object().then_some(&change.ips)});
        created.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        created
    };
    let delete: Vec<_> = plan.changes.iter().filter(|it| it.kind == ChangeKind::Delete).map(|it| it.index).collect();
    let mut keep: Vec<_> = world.records.iter().map(|it| it.index).filter(|index| !delete.contains(index)).collect();
    keep.sort_unstable();
    let mut expect = json!({"keep": keep, "delete": delete, "create": new.iter().map(created).collect::<Vec<_>>()});

    world.save(plan);
    if case["expect"].get("ips").is_some() {
        let ips = |it: &Instance| (it.index.to_string(), it.addresses.iter().map(|it| json!(it.ip)).collect::<Value>());
        expect["ips"] = world.records.iter().filter(|it| keep.contains(&it.index)).map(ips).collect();
    }
    let bootstrap: Vec<_> = world.records.iter().filter(|it| it.bootstrap).map(|it| it.index).collect();
    assert_eq!(bootstrap.len(), 1);
    (expect, json!({"new_indexes": new.iter().map(|it| it.index).collect::<Vec<_>>(), "bootstrap": bootstrap[0]}))
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn every_case_gives_the_directors_result() {
    let folder = std::env::var("VMUSTER_CONFORMANCE_DIR").expect("VMUSTER_CONFORMANCE_DIR");
    let text = std::fs::read_to_string(Path::new(&folder).join("recorded/bosh/placement-cases.yml")).unwrap();
    let file = Node::parse("placement-cases.yml", &text).unwrap().to_json();
    let cases = list(&file["cases"]);
    assert!(!cases.is_empty());
    for case in cases {
        let (name, mut world) = (&case["name"], world_of(case, &file["networks"]));
        match (world.try_plan(&Request::default()), case["expect"]["error"].as_str()) {
            (Ok(plan), _) => {
                assert_eq!(
                    outcome(&mut world, &plan, case),
                    (case["expect"].clone(), case["derived"].clone()),
                    "{name}"
                );
            }
            (Err(problems), Some(kind)) => {
                assert_has(&problems.to_string(), ERRORS.iter().find(|(known, _)| *known == kind).unwrap().1);
            }
            (Err(problems), None) => panic!("{name}: {problems}"),
        }
    }
}
