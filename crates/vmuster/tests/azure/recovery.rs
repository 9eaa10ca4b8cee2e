//! Faults, failures and kills lose nothing and make nothing twice.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;
use vmuster_testkit::azure::every_attribute::{Case, TYPES};

use crate::scene::{Scene, every_type, instant, network, network_id, workspace};
use crate::support::assert_mentions;

#[test]
fn a_fleet_comes_and_goes_at_the_first_attempt_on_an_unreliable_cloud() -> Result<()> {
    let scene = Scene::fleet(Tool::OPENTOFU, &instant().speed(200).unreliable().seed(1), 12)?;
    scene.workspace.apply()?;
    assert_eq!(scene.cloud.azure_vms()?.len(), 12);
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

#[test]
fn each_type_that_a_killed_apply_made_is_adopted() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(60))?;
    scene.workspace.configure(&Case::ALL_TYPES.configs().first)?;
    scene.kill_apply_when(|| Ok(scene.requests()?.count(&["PATCH ", "virtualMachines", " 20"]) > 0))?;
    // As a state that is kept elsewhere would be lost.
    let has_ended = scene.workspace.state().is_ok_and(|state| state.of_type(TYPES[11]).next().is_some());
    if !has_ended {
        fs_err::remove_file(scene.workspace.state_file())?;
    }
    let again = scene.during(|| scene.workspace.apply().map(drop))?;
    assert_eq!(again.count(&["PUT "]) + again.count(&["PATCH "]) + again.count(&["DELETE "]), 0, "{again:?}");
    scene.workspace.check_plan_is_empty()?;
    scene.destroy()
}

#[test]
fn without_a_journal_no_type_is_adopted_and_each_error_has_its_import_block() -> Result<()> {
    let config = Case::ALL_TYPES.configs().first;
    let scene = Scene::applied(&config)?;
    let (before, mut runner) = (scene.cloud.condition()?, workspace(Tool::OPENTOFU, &scene.cloud)?);
    runner.configure(&config)?;
    let (mut blocks, mut refused) = (String::new(), Vec::new());
    while let Ok(errors) = runner.try_apply()?.errors() {
        for error in errors {
            assert_mentions(&error, &["exists already"]);
            let address = error.address.unwrap();
            let block = &error.detail[error.detail.find("import {").unwrap()..];
            blocks += &(block.replace("NAME", address.split_once('.').unwrap().1) + "\n");
            refused.push(address);
        }
        fs_err::write(runner.path().join("import.tf"), &blocks)?;
    }
    refused.sort();
    let made = scene.workspace.state()?;
    assert_eq!(refused, made.addresses().into_iter().filter(|it| !it.starts_with("data.")).collect::<Vec<_>>());
    assert_eq!(scene.cloud.condition()?, before);
    runner.check_plan_is_empty()
}

#[test]
fn something_that_took_the_name_after_a_kill_is_not_adopted() -> Result<()> {
    let only_guard = network().without("azurerm_subnet.front").without("azurerm_virtual_network.net");
    let mut scene = Scene::on(&instant())?;
    scene.apply(&crate::scene::group())?;
    scene.set_speed(1)?;
    scene.workspace.configure(&only_guard)?;
    scene.kill_apply_when(|| Ok(scene.requests()?.count(&["PUT ", "guard"]) > 0))?;
    scene.set_speed(1000)?;
    scene.cloud.wait_until_idle()?;

    let id = network_id("networkSecurityGroups/guard");
    scene.cloud.arm_delete(&id)?;
    scene.cloud.arm_put(&id, &json!({"location": "westeurope", "tags": {"owner": "them"}}))?;
    assert_mentions(&scene.refusal(&only_guard)?, &["exists already", &id]);
    assert_eq!(scene.held("networkSecurityGroups/guard")?["tags"]["owner"], "them");
    Ok(())
}

#[test]
fn an_equal_group_is_adopted_unless_it_holds_what_we_cannot_have_put_there() -> Result<()> {
    for is_in_use in [true, false] {
        let mut scene = Scene::on(&instant())?;
        // With no clear answer, the intent stays in the journal.
        scene.cloud.fault_next("error-500", "PUT", 100_000)?;
        scene.refusal(&crate::scene::group())?;
        assert!(scene.cloud.azure_resources()?.is_empty());

        let region = json!({"location": "westeurope"});
        scene.cloud.arm_put(crate::scene::GROUP, &region)?;
        if is_in_use {
            scene.cloud.arm_put(&network_id("networkSecurityGroups/theirs"), &region)?;
            assert_mentions(&scene.refusal(&crate::scene::group())?, &["exists already", "import {"]);
        } else {
            scene.workspace.apply()?;
        }
    }
    Ok(())
}

#[test]
fn subnets_whose_shared_write_failed_are_written_again() -> Result<()> {
    let mut scene = Scene::applied(&network())?;
    let add = |config: vmuster_testkit::Config, n| {
        config.with(&format!("azurerm_subnet.s{n}"), crate::scene::subnet(&format!("s{n}"), n))
    };
    let path = format!("PUT {}", network_id("virtualNetworks/net"));
    scene.workspace.configure(&(1..4).fold(network(), add))?;
    scene.cloud.fault_next("task-failure", &path, 1)?;
    let requests = scene.during(|| scene.workspace.try_apply().map(drop))?;
    // On a busy machine the first may go alone, and then that create fails.
    let is_shared = requests.0.iter().find(|it| it.starts_with("PUT ")).is_some_and(|it| !it.contains("/subnets/"));
    assert_eq!(scene.workspace.state()?.tainted.is_empty(), is_shared, "{requests:?}");
    assert_eq!(scene.unsettled()?.is_empty(), is_shared, "{requests:?}");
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
