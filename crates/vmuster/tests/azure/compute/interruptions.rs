//! A change in several steps that is cut short is finished by the next apply.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Config;
use vmuster_testkit::simulator::INSTANT;

use super::{NIC, VM, attachment, disk, one_vm, with_disk};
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
    let mut config = one_vm().with(&disk("data"), vmuster_testkit::azure::disk("data"));
    let mut scene = Scene::applied(&config)?;
    for (address, path, change) in [
        (NIC, "networkInterfaces", json!({"ip_forwarding_enabled": true})),
        (VM, "virtualMachines", json!({"size": "Standard_D2s_v5"})),
        (&disk("data"), "disks", json!({"disk_size_gb": 512})),
    ] {
        config = config.with(address, change);
        scene.cloud.fault_next("task-failure", path, 1)?;
        scene.refusal(&config)?;

        assert_eq!(scene.workspace.plan()?.actions(), [format!("update {address}")]);
        scene.workspace.apply()?;
        assert!(scene.workspace.try_plan()?.success()?.warnings_about("failed state").is_empty(), "{address}");
    }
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
