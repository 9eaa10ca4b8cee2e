//! A change in several steps that is cut short is finished by the next apply.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::simulator::INSTANT;
use vmuster_testkit::{Config, Tool, azure};

use super::{NIC, VM, attachment, disk, one_vm, os_disk, with_disk};
use crate::scene::Scene;
use crate::support::assert_mentions;

impl Scene {
    /// Kills an apply of `config` once Azure has taken a request with these words.
    fn cut_short(&mut self, config: &Config, words: &[&str]) -> Result<()> {
        self.workspace.configure(config)?;
        self.set_speed(40)?;
        let earlier = self.requests()?.count(words);
        self.kill_apply_when(|| Ok(self.requests()?.count(words) > earlier))?;
        self.set_speed(INSTANT)
    }

    /// The next apply must update only this, and leave nothing failed and nothing to do.
    fn finish_only(&self, address: &str) -> Result<()> {
        assert_eq!(self.workspace.plan()?.actions(), [format!("update {address}")]);
        assert!(!self.unsettled()?.is_empty(), "{address}");
        self.workspace.apply()?;
        assert_eq!(self.unsettled()?, [""; 0], "{address}");
        self.workspace.check_plan_is_empty()
    }
}

#[test]
fn an_interface_in_use_whose_adoption_fails_is_not_marked_to_be_replaced() -> Result<()> {
    let mut scene = Scene::on(&crate::scene::instant())?;
    scene.cut_short(&one_vm(), &["PUT ", "/virtualMachines/web 20"])?;
    fs_err::write(scene.workspace.state_file(), "")?;

    let config = one_vm().with(NIC, json!({"tags": {"new": "since"}}));
    scene.cloud.fault_next("task-failure", "networkInterfaces", 1)?;
    assert_mentions(&scene.refusal(&config)?, &["operation failed"]);
    assert!(scene.workspace.state()?.tainted.is_empty());
    scene.settle(&config)?;
    scene.destroy()
}

#[test]
fn a_replacement_that_a_killed_run_made_and_built_on_is_adopted() -> Result<()> {
    let mut scene = Scene::on(&crate::scene::instant())?;
    scene.cloud.fault_next("task-failure", "/subnets/", 1)?;
    scene.refusal(&one_vm())?;
    assert_eq!(scene.workspace.state()?.tainted, ["azurerm_subnet.lab"]);
    let stored = fs_err::read(scene.workspace.state_file())?;

    scene.cut_short(&one_vm(), &["PUT ", "/virtualMachines/web 20"])?;
    fs_err::write(scene.workspace.state_file(), stored)?;

    let again = scene.during(|| scene.workspace.apply().map(drop))?;
    assert_eq!(again.count(&["DELETE "]), 0, "{again:?}");
    scene.destroy()
}

#[test]
fn an_update_that_failed_is_made_again() -> Result<()> {
    let mut config = one_vm().with(&disk("data"), azure::disk("data"));
    let mut scene = Scene::applied(&config)?;
    for (address, path, change) in [
        (NIC, "networkInterfaces", json!({"ip_forwarding_enabled": true, "timeouts": {"read": "9m"}})),
        (VM, "PATCH /subscriptions", os_disk(json!({"disk_size_gb": 200}))),
        (VM, "virtualMachines", json!({"size": "Standard_D2s_v5"})),
        (&disk("data"), "disks", json!({"disk_size_gb": 512})),
    ] {
        config = config.with(address, change);
        scene.cloud.fault_next("task-failure", path, 1)?;
        scene.refusal(&config)?;
        scene.finish_only(address)?;
    }
    Ok(())
}

#[test]
fn an_update_that_fails_after_its_run_was_killed_is_made_again_without_a_journal() -> Result<()> {
    let mut config = with_disk(one_vm(), "data", 0);
    let mut scene = Scene::applied(&config)?;
    for (address, path, change) in [
        (azure::SUBNET, "subnets", json!({"service_endpoints": ["Microsoft.Storage"]})),
        (VM, "virtualMachines", json!({"size": "Standard_D2s_v5"})),
        (&attachment("data"), "virtualMachines", json!({"caching": "ReadOnly"})),
    ] {
        config = config.with(address, change);
        scene.kill_failing_write(&config, path)?;
        scene.lose_journal()?;
        // What the plan needs must outlast a refresh that is stored.
        scene.workspace.refresh()?;
        scene.finish_only(address)?;
    }
    Ok(())
}

under_both_engines!(a_failed_update_that_shows_what_the_state_holds_is_known_from_the_journal);
fn a_failed_update_that_shows_what_the_state_holds_is_known_from_the_journal(engine: Tool) -> Result<()> {
    let mut scene = Scene::under(engine, &crate::scene::instant())?;
    scene.apply(&one_vm())?;
    let stored = fs_err::read(scene.workspace.state_file())?;
    scene.tamper("networkInterfaces/web", |it| it["properties"]["enableIPForwarding"] = true.into())?;
    scene.kill_failing_write(&one_vm(), "networkInterfaces")?;
    fs_err::write(scene.workspace.state_file(), stored)?;
    scene.finish_only(NIC)
}

#[test]
fn an_update_that_is_still_running_is_waited_for() -> Result<()> {
    let mut scene = Scene::applied(&one_vm())?;
    scene.cloud.set_speed(1)?;
    scene.kill_failing_write(&one_vm().with(VM, json!({"size": "Standard_D2s_v5"})), "virtualMachines")?;
    assert_eq!(scene.workspace.plan()?.actions(), [format!("update {VM}")]);
    assert_eq!(scene.web()?.state, "Updating");
    scene.set_speed(40)?;
    scene.finish_only(VM)
}

#[test]
fn a_failed_update_can_be_taken_back_and_another_failure_is_left_alone() -> Result<()> {
    let mut scene = Scene::applied(&one_vm())?;
    scene.cloud.fault_next("task-failure", "virtualMachines", 1)?;
    scene.refusal(&one_vm().with(VM, json!({"size": "Standard_D2s_v5"})))?;
    assert_eq!(scene.settle(&one_vm())?, ["PATCH virtualMachines"]);
    assert_eq!(scene.web()?.size, "Standard_D4s_v5");

    scene.cloud.fault_next("task-failure", "virtualMachines", 1)?;
    scene.refusal(&with_disk(one_vm(), "data", 0))?;
    assert_eq!(scene.web()?.state, "Failed");
    assert_eq!(scene.workspace.plan()?.actions(), [format!("delete+create {}", attachment("data"))]);
    Ok(())
}

#[test]
fn a_vm_that_was_taken_down_comes_back() -> Result<()> {
    let mut config = with_disk(one_vm(), "data", 3);
    let mut scene = Scene::applied(&config)?;

    scene.cut_short(&config.clone().with(VM, json!({"size": "Standard_M8ms"})), &["/deallocate 20"])?;
    scene.settle(&config)?;
    assert_eq!((scene.power()?, scene.web()?.size), ("running".into(), "Standard_D4s_v5".into()));

    config = config.with(&disk("data"), json!({"disk_size_gb": 8192}));
    scene.cut_short(&config, &["PATCH ", "/virtualMachines/web 20"])?;
    scene.settle(&config)?;
    assert_eq!((scene.power()?, scene.luns()?), ("running".into(), vec![(3, "data".into())]));

    // Every argument is as asked now, and a plan changes nothing in Azure.
    config = config.with(&disk("data"), json!({"storage_account_type": "Premium_LRS"}));
    scene.cloud.fault_next("task-failure", "/start", 1)?;
    assert_mentions(&scene.refusal(&config)?, &["the change was made", "did not start"]);
    assert_eq!(scene.workspace.plan()?.actions(), [format!("update {}", disk("data"))]);
    assert_eq!(scene.settle(&config)?, ["start"]);

    config = config.with(&disk("data"), json!({"storage_account_type": "Standard_LRS"}));
    scene.cut_short(&config, &["/deallocate 20"])?;
    scene.settle(&config.without(&attachment("data")).without(&disk("data")))?;
    assert_eq!(scene.power()?, "running");
    Ok(())
}

#[test]
fn the_os_disk_of_a_vm_that_was_being_deleted_goes_too() -> Result<()> {
    let mut scene = Scene::applied(&one_vm())?;
    let deletion = ["DELETE ", "/virtualMachines/web 20"];
    scene.cut_short(&one_vm().without(VM), &deletion)?;
    scene.settle(&one_vm())?;
    assert_eq!((scene.power()?, scene.disks()?.len()), ("running".into(), 1));

    scene.cut_short(&one_vm().without(VM), &deletion)?;
    scene.destroy()
}
