//! Zones, indexes, bootstrap and migration.

use serde_json::json;
use vmuster_planner::ChangeKind;

use crate::world::{World, assert_has, group, script};

#[test]
fn instances_are_a_total_spread_over_zones_by_name() {
    let world = World::with_web(5, &["z2", "z1"], json!({}));
    assert_eq!(world.layout(), "0:z1* 1:z2 2:z1 3:z2 4:z1");
    assert_eq!(world.records.iter().map(|record| record.az_index).collect::<Vec<_>>(), [0, 0, 1, 1, 2]);
}

#[test]
fn a_group_without_zones_takes_those_of_its_networks() {
    assert_eq!(World::with_web(3, &[], json!({"azs": null})).layout(), "0:z1* 1:z2 2:z3");
}

#[test]
fn random_placement_stays_even_and_does_not_always_start_in_one_zone() {
    let mut world = World::new((0..12).map(|number| group(&format!("g{number}"), 4, &["z1", "z2", "z3"])));
    world.manifest["features"] = json!({"randomize_az_placement": true});
    world.deploy();
    for zone in ["z1", "z2", "z3"].map(|zone| Some(zone.to_owned())) {
        assert!(world.records.iter().any(|record| record.index == 0 && record.zone == zone));
        assert!(world.records.chunks(4).all(|members| members.iter().any(|record| record.zone == zone)));
    }
}

#[test]
fn an_added_zone_takes_only_diskless_instances() {
    for (disk, layout) in [(0, "0:z1* 1:z1 4:z2 5:z2"), (100, "0:z1* 1:z1 2:z1 3:z1")] {
        let mut world = World::with_web(4, &["z1"], json!({"persistent_disk": disk}));
        world.edit(json!({"azs": ["z1", "z2"]})).deploy();
        assert_eq!(world.layout(), layout);
    }
}

#[test]
fn a_shrink_takes_from_the_fullest_zone_even_with_disks() {
    let mut world = World::with_web(3, &["z1"], json!({"persistent_disk": 100}));
    world.edit(json!({"azs": ["z1", "z2"], "instances": 5})).deploy();
    world.edit(json!({"instances": 2})).deploy();
    assert_eq!(world.layout(), "0:z1* 3:z2");
}

#[test]
fn bootstrap_moves_only_when_its_instance_goes() {
    let mut world = World::with_web(2, &["z1", "z2"], json!({}));
    world.edit(json!({"azs": ["z2"], "instances": 1})).deploy();
    world.edit(json!({"instances": 2})).deploy();
    assert_eq!(world.layout(), "0:z2 1:z2*");
}

#[test]
fn a_failed_move_is_taken_back_with_its_data() {
    let mut world = World::with_web(2, &["z1"], json!({"persistent_disk": 100}));
    let before = world.records.clone();
    let plan = world.edit(json!({"azs": ["z2"]})).plan();
    world.run(&plan, 7);
    world.edit(json!({"azs": ["z1"]})).deploy();
    assert_eq!(world.records, before);
}

#[test]
fn errands_have_no_instances() {
    let mut world = World::with_web(2, &["z1"], json!({}));
    world.edit(json!({"lifecycle": "errand"})).deploy();
    assert!(world.records.is_empty() && world.cloud.vms.is_empty());
}

#[test]
fn migrated_groups_keep_their_ids_vms_and_disks() {
    let mut world = World::new([group("web_z1", 2, &["z1"]), group("web_z2", 1, &["z2"])]);
    world.edit(json!({"persistent_disk": 100})).edit_group(1, json!({"persistent_disk": 100})).deploy();
    world.manifest["instance_groups"] = json!([group("web", 3, &["z1", "z2"])]);
    let from = |zone| json!([{"name": "web_z1", "az": zone}, {"name": "web_z2"}]);
    assert_has(
        &world.edit(json!({"persistent_disk": 100, "migrated_from": from("z2")})).refusal(),
        "is in zone `z1`, not in `z2`",
    );

    let plan = world.edit(json!({"migrated_from": from("z1")})).deploy();
    assert_eq!((script(&plan).as_str(), world.layout().as_str()), ("", "0:z1* 1:z2 2:z1"));
    assert!(plan.changes.iter().all(|change| change.kind == ChangeKind::Update));
}

#[test]
fn a_group_gains_zones_by_naming_itself() {
    let mut world = World::new([group("web", 2, &[])]);
    let zoned = std::mem::replace(
        &mut world.cloud_config["networks"][1]["subnets"],
        json!([{"range": "10.0.9.0/24", "gateway": "10.0.9.1"}]),
    );
    world.edit(json!({"azs": null, "networks": [{"name": "wide"}], "persistent_disk": 100})).deploy();
    assert_eq!(world.layout(), "0:-* 1:-");

    world.cloud_config["networks"][1]["subnets"] = zoned;
    world.edit(json!({"azs": ["z1", "z2"], "instances": 3, "migrated_from": [{"name": "web"}]}));
    assert_has(&world.refusal(), "have no zone");
    let plan = world.edit(json!({"migrated_from": [{"name": "web", "az": "z2"}]})).deploy();
    assert_eq!((world.layout().as_str(), plan.parted_disks.len()), ("0:z2* 1:z2 2:z1", 0));
}

#[test]
fn cloud_properties_are_merged_by_top_level_key() {
    let mut world = World::new([group("web", 1, &["z1"])]);
    world.cloud_config["azs"][0]["cloud_properties"] = json!({"zone": "a", "ram": 0, "tags": {"a": 1}});
    world.cloud_config["vm_extensions"] = json!([{"name": "lb", "cloud_properties": {"tags": {"b": 2}}}]);
    world.edit(json!({"vm_extensions": ["lb"]})).deploy();
    let merged = &world.records[0].vm.as_ref().unwrap().spec.cloud_properties;
    assert_eq!(json!(merged), json!({"zone": "a", "ram": 1, "tags": {"b": 2}}));
}
