//! Faults, failures and kills lose nothing and make nothing twice.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::{Tool, wait_for};

use crate::scene::{Scene, every_type, instant, network, network_id, workspace};
use crate::support::assert_mentions;

#[test]
fn a_fleet_comes_and_goes_at_the_first_attempt_on_an_unreliable_cloud() -> Result<()> {
    let scene = Scene::fleet(Tool::OPENTOFU, &instant().speed(200).unreliable().seed(1), 50)?;
    scene.workspace.apply()?;
    assert_eq!(scene.cloud.azure_vms()?.len(), 50);
    scene.destroy()
}

#[test]
fn reads_and_lists_that_lag_behind_a_create_lose_nothing() -> Result<()> {
    let world = "[server]\nread_lag = 12\nlist_lag = 100000\nempty_pages = true\n";
    let mut scene = Scene::on(&instant().speed(40).world(world))?;
    scene.apply(&every_type())?;
    scene.workspace.check_plan_is_empty()
}

#[test]
fn every_lost_reply_is_looked_into() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(200))?;
    scene.cloud.fault_next("lost-reply", "PUT", 1000)?;
    scene.cloud.fault_next("lost-reply", "DELETE", 1000)?;
    assert_eq!(scene.apply(&every_type())?.count(&["PUT "]), 9);
    scene.workspace.check_plan_is_empty()?;
    scene.destroy()
}

cases!(a_killed_apply_is_finished_by_the_next: at_the_networks(3), at_the_end(9));
fn a_killed_apply_is_finished_by_the_next(writes: usize) -> Result<()> {
    let mut scene = Scene::on(&instant().speed(20))?;
    scene.workspace.configure(&every_type())?;
    kill_after(&scene, writes)?;
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()?;
    assert_eq!(scene.requests()?.count(&["PUT ", " 20"]), 9, "{:?}", scene.requests()?);
    Ok(())
}

#[test]
fn vms_that_a_killed_apply_began_are_adopted() -> Result<()> {
    let scene = Scene::fleet(Tool::OPENTOFU, &instant().speed(20), 4)?;
    kill_after(&scene, 3 + 4 + 4)?;
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()?;
    assert_eq!(scene.requests()?.count(&["PUT ", "virtualMachines"]), 4);
    Ok(())
}

/// The state goes too, as one that is kept elsewhere would.
fn kill_after(scene: &Scene, writes: usize) -> Result<()> {
    let apply = scene.workspace.start_apply()?;
    wait_for("the writes", || Ok((scene.requests()?.count(&["PUT ", " 20"]) >= writes).then_some(())))?;
    apply.kill_all()?;
    if !apply.wait()?.status.success() && scene.workspace.state_file().exists() {
        fs_err::remove_file(scene.workspace.state_file())?;
    }
    Ok(())
}

#[test]
fn something_with_the_same_name_is_not_adopted_but_can_be_imported() -> Result<()> {
    let only_guard = network().without("azurerm_subnet.front").without("azurerm_virtual_network.net");
    let mut scene = Scene::on(&instant())?;
    scene.apply(&crate::scene::group())?;
    scene.cloud.set_speed(1)?;
    scene.workspace.connect(&scene.cloud);
    scene.workspace.configure(&only_guard)?;
    let apply = scene.workspace.start_apply()?;
    wait_for("the write", || Ok((scene.requests()?.count(&["PUT ", "guard"]) > 0).then_some(())))?;
    apply.kill_all()?;
    apply.wait()?;
    scene.cloud.set_speed(1000)?;
    scene.workspace.connect(&scene.cloud);
    scene.cloud.wait_until_idle()?;

    let id = network_id("networkSecurityGroups/guard");
    scene.cloud.arm_delete(&id)?;
    scene.cloud.arm_put(&id, &json!({"location": "westeurope", "tags": {"owner": "them"}}))?;
    let error = scene.refusal(&only_guard)?;
    assert_eq!(scene.held("networkSecurityGroups/guard")?["tags"]["owner"], "them");

    let block = &error.detail[error.detail.find("import {").unwrap()..];
    fs_err::write(scene.workspace.path().join("import.tf"), block.replace(".NAME", ".guard"))?;
    scene.workspace.apply()?;
    assert_eq!(scene.workspace.state()?["azurerm_network_security_group.guard"]["id"], id);
    Ok(())
}

#[test]
fn a_failed_create_is_in_the_state_and_is_replaced() -> Result<()> {
    let mut scene = Scene::applied(&crate::scene::group())?;
    scene.cloud.fault_next("task-failure", "networkSecurityGroups", 1)?;
    assert_mentions(&scene.refusal(&network())?, &["operation failed", "marked to be replaced"]);
    assert_eq!(scene.workspace.plan()?.actions(), ["delete+create azurerm_network_security_group.guard"]);
    scene.workspace.apply()?;
    scene.destroy()
}

#[test]
fn a_create_that_outlasts_its_timeout_is_in_the_state() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(1))?;
    let config = (network().without("azurerm_subnet.front").without("azurerm_virtual_network.net"))
        .with("azurerm_network_security_group.guard", json!({"timeouts": {"create": "4s"}}));
    assert_mentions(&scene.refusal(&config)?, &["did not finish in 4s", "timeouts.create", "marked to be replaced"]);
    Ok(())
}

#[test]
fn only_a_confirmed_absence_leaves_the_state() -> Result<()> {
    let scene = Scene::applied(&every_type())?;
    scene.cloud.set_faults(&json!({"error-500": 1.0}))?;
    scene.workspace.try_plan()?.errors()?;
    scene.cloud.set_faults(&json!({}))?;
    scene.cloud.delete_group("lab")?;
    assert_eq!(scene.workspace.refresh()?.addresses(), [""; 0]);

    let mut other = workspace(Tool::OPENTOFU, &scene.cloud)?;
    other.configure(
        &vmuster_testkit::Config::default()
            .with_data("azurerm_public_ip.a", json!({"name": "a", "resource_group_name": "lab"})),
    )?;
    assert_mentions(&other.try_plan()?.only_error()?, &["no public IP address \"a\""]);
    Ok(())
}
