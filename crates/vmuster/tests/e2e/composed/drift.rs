//! What others do to the vApp is repaired VM by VM, and their own VMs are left alone.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::simulator::{Power, Vm};
use vmuster_testkit::vcd::POWER_ON;

use super::{ALL_VMS, LAB, applied_with_both_sources};
use crate::support::{Scene, Tasks, assert_mentions};

cases!(a_stopped_vm_is_started: with_a_block("vm1"), without_a_block("vm2"));
fn a_stopped_vm_is_started(name: &str) -> Result<()> {
    let (scene, _) = applied_with_both_sources()?;
    scene.cloud.patch_vm(name, &json!({"power": "off"}))?;

    assert_eq!(repair(&scene, name)?.0.operations(), [POWER_ON]);
    Ok(())
}

cases!(a_deleted_vm_is_made_again:
    with_its_own_source("extra", 2048),
    with_a_block("vm1", 4096),
    without_a_block("vm2", 1024),
);
fn a_deleted_vm_is_made_again(name: &str, memory: u32) -> Result<()> {
    let (scene, _) = applied_with_both_sources()?;
    scene.cloud.delete_vm(name)?;

    assert_eq!(repair(&scene, name)?.1.memory, memory);
    Ok(())
}

#[test]
fn a_size_that_a_block_sets_is_put_back() -> Result<()> {
    let (scene, _) = applied_with_both_sources()?;
    scene.cloud.patch_vm("vm1", &json!({"memory": 512, "cpus": 1}))?;

    let (_, vm1) = repair(&scene, "vm1")?;

    assert_eq!((vm1.memory, vm1.cpus), (4096, 1));
    Ok(())
}

#[test]
fn the_size_of_a_vm_without_a_block_is_left_to_others() -> Result<()> {
    let (scene, _) = applied_with_both_sources()?;
    scene.cloud.patch_vm("vm2", &json!({"memory": 512}))?;
    scene.check_settled()
}

#[test]
fn a_deleted_vapp_is_made_again() -> Result<()> {
    let (scene, _) = applied_with_both_sources()?;
    scene.cloud.delete_group("lab")?;

    assert_eq!(scene.workspace.plan()?.actions(), [format!("create {LAB}")]);
    scene.apply_again()?;

    assert_eq!(scene.vms_that_are(Power::On)?, ALL_VMS);
    scene.check_settled()
}

#[test]
fn a_strangers_vm_is_listed_left_alone_and_stops_a_destroy() -> Result<()> {
    let (scene, _) = applied_with_both_sources()?;
    scene.add_strangers_vm("intruder", false)?;

    assert_eq!(scene.workspace.refresh()?[LAB]["unmanaged_vms"], json!(["intruder"]));
    scene.workspace.check_plan_is_empty()?;

    scene.cloud.patch_vm("vm2", &json!({"power": "off"}))?;
    scene.apply_again()?;
    assert_eq!(scene.vms_that_are(Power::Off)?, ["intruder"]);

    let before = scene.cloud.vms()?;
    assert_mentions(&scene.workspace.try_destroy()?.only_error()?, &["intruder"]);
    assert_eq!(scene.cloud.vms()?, before);

    scene.cloud.delete_vm("intruder")?;
    scene.destroy().map(drop)
}

/// Applies again, which must touch only the VM `name`. Returns the tasks, and that VM.
fn repair(scene: &Scene, name: &str) -> Result<(Tasks, Vm)> {
    let others = scene.vms_but(name)?;

    let tasks = scene.apply_again()?;

    assert_eq!(scene.vms_but(name)?, others);
    assert_eq!(scene.vms_that_are(Power::On)?, ALL_VMS);
    scene.check_settled()?;
    Ok((tasks, scene.cloud.vm(name)?))
}
