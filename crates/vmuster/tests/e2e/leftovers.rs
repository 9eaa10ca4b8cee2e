//! The user hears of what a killed run made and no resource asks for, until that is dealt with.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use vmuster_testkit::vcd::{vapp_with, vm, vm_block};
use vmuster_testkit::{Config, Outcome, wait_for};

use crate::support::Scene;

fn notice(outcome: &Outcome) -> Option<String> {
    Some(outcome.warnings_about("outside the state").pop()?.detail)
}

/// Kills an apply while the reply to its first task is on the way.
fn kill_apply_of(scene: &mut Scene, config: &Config) -> Result<()> {
    scene.workspace.configure(config)?;
    scene.cloud.hold(&json!({"tasks": scene.cloud.stats()?.tasks + 1}))?;
    let apply = scene.workspace.start_apply()?;
    wait_for("the task", || Ok(scene.cloud.is_holding()?.then_some(())))?;
    apply.kill_all()?;
    apply.wait()?;
    scene.cloud.hold(&Value::Null)
}

#[test]
fn each_type_that_was_taken_out_after_a_kill_is_reported_until_it_is_imported() -> Result<()> {
    let base = vapp_with(&[]);
    let mut scene = Scene::applied(&base)?;
    let things = [
        ("vcd_vapp.it", json!({"name": "other"})),
        ("vcd_vapp_vm.it", vm("web")),
        ("vcd_vm.it", vm_block("alone")),
        ("vcd_independent_disk.it", json!({"name": "data", "size_in_mb": 1024})),
    ];
    for (address, arguments) in things.clone() {
        kill_apply_of(&mut scene, &base.clone().with(address, arguments))?;
    }
    scene.apply(&base)?;
    let told = notice(&scene.workspace.try_plan()?).context("a notice")?;
    let blocks: Vec<_> = told.split("\n\n").filter(|paragraph| paragraph.contains("import {")).collect();
    assert_eq!(blocks.len(), things.len(), "{told}");

    fs_err::write(scene.workspace.path().join("import.tf"), blocks.join("\n").replace("NAME", "it") + "\n")?;
    scene.workspace.configure(&things.into_iter().fold(base, |all, (address, it)| all.with(address, it)))?;
    scene.workspace.run(&["plan", "-out=import.plan"])?.success()?;
    assert_eq!(notice(&scene.workspace.run(&["apply", "-json", "import.plan"])?.success()?), None);
    assert_eq!(notice(&scene.workspace.try_plan()?), None);
    scene.destroy().map(drop)
}

#[test]
fn neither_a_finished_kill_nor_a_plan_that_fails_early_brings_a_notice() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&[]))?;
    let config = vapp_with(&["web", "db"]);
    kill_apply_of(&mut scene, &config)?;
    assert_eq!(notice(&scene.workspace.apply()?), None);

    // The engine then never comes to the VMs, which it has yet to read for the first time.
    let stop = json!({"precondition": [{"condition": "${vcd_vapp.lab.name == \"\"}", "error_message": "Stop."}]});
    let failing = config.clone().with("vcd_vapp_org_network.lab", json!({"lifecycle": stop}));
    scene.refusal(&failing)?;
    scene.workspace.configure(&config)?;
    assert_eq!(notice(&scene.workspace.destroy()?), None);
    Ok(())
}

/// As when the journal's disk was too full to take the id.
#[test]
fn what_the_state_holds_brings_no_notice_though_the_journal_lacks_its_id() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&[]))?;
    let config = vapp_with(&[]).with("vcd_vapp_vm.web", vm("web"));
    kill_apply_of(&mut scene, &config)?;
    scene.workspace.run(&["import", "vcd_vapp_vm.web", "lab.lab-vdc.lab.web"])?.success()?;
    scene.workspace.configure(&config.with("vcd_vapp.other", json!({"name": "other"})))?;
    assert_eq!(notice(&scene.workspace.apply()?), None);
    assert_eq!(notice(&scene.workspace.try_plan()?), None);
    Ok(())
}
