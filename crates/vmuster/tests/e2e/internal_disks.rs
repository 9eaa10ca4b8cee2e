//! `vcd_vm_internal_disk`: the disks of one VM change together, and stop it only with leave.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Config;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{internal_disk, vapp_with};

use crate::support::{Scene, assert_mentions};

const WEB: &str = "vcd_vapp_vm.web";
const DATA: &str = "vcd_vm_internal_disk.data";
const LOGS: &str = "vcd_vm_internal_disk.logs";
const ROOT_SIZE: u64 = 16384;

#[test]
fn two_disks_are_added_grown_and_removed_by_one_task_each_time() -> Result<()> {
    let without = vapp_with(&["web"]);
    let added = with_data_disk().with(LOGS, internal_disk(WEB, 1));
    let grown = added.clone().with(DATA, json!({"size_in_mb": 2048})).with(LOGS, json!({"size_in_mb": 4096}));
    let mut scene = Scene::applied(&without)?;

    for (config, sizes) in
        [(added, &[1024, 1024, ROOT_SIZE][..]), (grown, &[2048, 4096, ROOT_SIZE]), (without, &[ROOT_SIZE])]
    {
        let tasks = scene.apply(&config)?;

        assert_eq!(tasks.0.len(), 1, "{:?}", tasks.operations());
        assert_eq!(disk_sizes(&scene)?, sizes);
        scene.check_settled()?;
    }
    assert_eq!(scene.cloud.vm("web")?.power_ons, 1);
    Ok(())
}

#[test]
fn an_ide_disk_stops_the_vm_only_with_allow_vm_reboot() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&["web"]))?;
    let before = scene.cloud.vm("web")?;
    let ide = with_data_disk().with(DATA, json!({"bus_type": "ide", "bus_number": 0}));

    assert_mentions(&scene.refusal(&ide)?, &["allow_vm_reboot"]);
    assert_eq!((scene.cloud.vm("web")?, disk_sizes(&scene)?), (before, vec![ROOT_SIZE]));

    scene.apply(&ide.with(DATA, json!({"allow_vm_reboot": true})))?;
    let web = scene.cloud.vm("web")?;
    assert_eq!((web.power, web.power_ons, disk_sizes(&scene)?), (Power::On, 2, vec![1024, ROOT_SIZE]));
    scene.check_settled()
}

#[test]
fn resizing_the_vm_keeps_its_disks() -> Result<()> {
    let mut scene = Scene::applied(&with_data_disk())?;

    scene.apply(&with_data_disk().with(WEB, json!({"memory": 4096})))?;

    assert_eq!((scene.cloud.vm("web")?.memory, disk_sizes(&scene)?), (4096, vec![1024, ROOT_SIZE]));
    scene.check_settled()
}

#[test]
fn a_vm_and_its_disk_change_in_one_task_when_they_arrive_together() -> Result<()> {
    let independent = with_data_disk().with(DATA, json!({"vapp_name": "lab", "vm_name": "web"}));
    let mut scene = Scene::applied(&with_data_disk())?;
    scene.apply(&independent)?;

    let both = independent.with(WEB, json!({"description": "busy"})).with(DATA, json!({"size_in_mb": 2048}));
    let tasks = scene.apply(&both)?;

    assert_eq!(tasks.0.len(), 1, "{:?}", tasks.operations());
    assert_eq!((scene.cloud.vm("web")?.description.as_str(), disk_sizes(&scene)?), ("busy", vec![2048, ROOT_SIZE]));
    scene.check_settled()
}

fn with_data_disk() -> Config {
    vapp_with(&["web"]).with(DATA, internal_disk(WEB, 0))
}

/// Smallest first.
fn disk_sizes(scene: &Scene) -> Result<Vec<u64>> {
    let web = scene.cloud.vm_condition("lab", "web")?;
    let disks = web["disks"].as_array().into_iter().flatten();
    let mut sizes: Vec<_> = disks.filter_map(|disk| disk["size"].as_u64()).collect();
    sizes.sort_unstable();
    Ok(sizes)
}
