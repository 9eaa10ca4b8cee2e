//! Independent disks, of which the server would take any number of one name.

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::vcd::{metadata_entry as entry, vapp_with};
use vmuster_testkit::{Config, Tool};

use crate::support::{Scene, assert_mentions, instant};

const DISK: &str = "vcd_independent_disk.data";

fn plain() -> Config {
    Config::default().with(DISK, json!({"name": "data; (1)", "size_in_mb": 1024}))
}

fn full() -> Config {
    let settings = json!({
        "org": "lab",
        "vdc": "lab-vdc",
        "description": "<b> & \"more\"",
        "storage_profile": "fast",
        "bus_type": "scsi",
        "bus_sub_type": "virtualscsi",
        "sharing_type": "DiskSharing",
        "metadata_entry": [entry("course", "101"), entry("term", "spring")],
    });
    plain().with(DISK, settings)
}

fn id(scene: &Scene) -> Result<String> {
    Ok(scene.workspace.state()?[DISK]["id"].as_str().unwrap_or_default().to_owned())
}

/// The ids of the disks that the VDC holds, as an import lists them for someone else.
fn listed(scene: &Scene) -> Result<Vec<String>> {
    let outcome = scene.stranger(&plain())?.run(&["import", "-no-color", DISK, "list@lab.lab-vdc"])?;
    assert_mentions(&outcome.stderr, &["only lists"]);
    Ok(outcome.stderr.split_whitespace().filter(|word| word.starts_with("urn:")).map(Into::into).collect())
}

#[test]
fn every_setting_is_made_and_changed_in_place() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    assert_eq!(scene.apply(&full())?.0.len(), 2);
    scene.check_settled()?;
    let made = id(&scene)?;

    let changes = json!({
        "size_in_mb": 2048,
        "description": null,
        "storage_profile": "*",
        "metadata_entry": [entry("course", "102")],
    });
    scene.apply(&full().with(DISK, changes))?;

    scene.check_settled()?;
    assert_eq!(scene.workspace.refresh()?[DISK]["metadata"], json!({"course": "102"}));
    assert_eq!(listed(&scene)?, [made]);
    scene.destroy()?;
    assert!(listed(&scene)?.is_empty());
    Ok(())
}

cases!(each_bus_plans_clean: ide("IDE", Some("ide")), sata("SATA", Some("ahci")), nvme("NVME", None));
fn each_bus_plans_clean(bus: &str, controller: Option<&str>) -> Result<()> {
    Scene::applied(&plain().with(DISK, json!({"bus_type": bus, "bus_sub_type": controller})))?.check_settled()
}

#[test]
fn a_disk_never_shrinks_but_its_replacement_may_be_smaller() -> Result<()> {
    let mut scene = Scene::applied(&plain())?;
    let smaller = plain().with(DISK, json!({"size_in_mb": 512}));
    scene.workspace.configure(&smaller)?;
    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["cannot shrink"]);

    scene.apply(&smaller.with(DISK, json!({"name": "small"})))?;

    scene.check_settled()
}

#[test]
fn a_lost_reply_repeats_no_task() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(40))?;
    let larger = plain().with(DISK, json!({"size_in_mb": 2048}));

    for (config, request) in [(plain(), "POST /api/vdc/"), (larger, "PUT /api/disk/")] {
        scene.cloud.fault_next("lost-reply", request, 1)?;
        assert_eq!(scene.apply(&config)?.0.len(), 1);
        scene.check_settled()?;
    }
    scene.cloud.fault_next("lost-reply", "DELETE /api/disk/", 1)?;
    assert_eq!(scene.destroy()?.0.len(), 1);
    assert!(listed(&scene)?.is_empty());
    Ok(())
}

#[test]
fn a_disk_that_grows_while_its_vm_lets_go_of_it_stays_detached() -> Result<()> {
    let config = |size: u32, disk: Value| {
        let data = json!({"name": "data", "size_in_mb": size, "bus_type": "SCSI", "bus_sub_type": "VirtualSCSI"});
        vapp_with(&["web"]).with(DISK, data).with("vcd_vapp_vm.web", json!({"power_on": false, "disk": disk}))
    };
    let attached = json!([{"name": format!("${{{DISK}.name}}"), "bus_number": "1", "unit_number": "0"}]);
    let mut scene = Scene::applied(&config(1024, attached))?;
    // Slow enough that the VM's update comes while the disk is out.
    scene.cloud.set_speed(10)?;
    scene.workspace.connect(&scene.cloud);

    scene.apply(&config(2048, Value::Null))?;

    assert_eq!(scene.cloud.vm_condition("lab", "web")?["disks"].as_array().map(Vec::len), Some(1));
    scene.check_settled()
}

#[test]
fn a_failed_create_leaves_no_disk_behind() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.cloud.fault_next("task-failure", "POST /api/vdc/", 1)?;

    scene.apply(&plain())?;

    assert_eq!(listed(&scene)?, [id(&scene)?]);
    Ok(())
}

#[test]
fn a_disk_deleted_behind_our_back_is_made_anew() -> Result<()> {
    let scene = Scene::applied(&full())?;
    let stranger = scene.stranger(&full())?;
    stranger.import(DISK, &format!("lab.lab-vdc.{}", id(&scene)?))?;
    stranger.destroy()?;

    assert_eq!(scene.workspace.plan()?.actions(), [format!("create {DISK}")]);

    scene.apply_again()?;
    scene.check_settled()
}

#[test]
fn the_data_source_finds_a_disk_by_name_or_by_id() -> Result<()> {
    const READS: &str = r#"
        data "vcd_independent_disk" "by_name" { name = vcd_independent_disk.data.name }
        data "vcd_independent_disk" "by_id" { id = vcd_independent_disk.data.id }
        output "by_name" { value = data.vcd_independent_disk.by_name }
        output "by_id" { value = data.vcd_independent_disk.by_id }
    "#;
    let scene = Scene::applied(&full())?;
    fs::write(scene.workspace.path().join("reads.tf"), READS)?;

    scene.apply_again()?.assert_none();

    let state = scene.workspace.state()?;
    assert_eq!(state.outputs["by_name"], state.outputs["by_id"]);
    for name in ["id", "name", "description", "size_in_mb", "storage_profile", "sharing_type", "metadata_entry"] {
        assert_eq!(state.outputs["by_id"][name], state[DISK][name], "{name}");
    }

    fs::write(
        scene.workspace.path().join("reads.tf"),
        READS.replace("{ id =", "{\nname = \"other\"\nid =").replace("data.id }", "data.id\n}"),
    )?;
    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["that id is named"]);
    Ok(())
}
