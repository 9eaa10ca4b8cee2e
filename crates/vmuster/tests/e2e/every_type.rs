//! What the journal proves, and what it does not, for every type of resource.

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::vcd::{Session, internal_disk, vapp_with, vm_block};
use vmuster_testkit::{Config, Running, Tool, merged, wait_for};

use crate::support::{Scene, assert_mentions, instant};

const TWIN: &str = "vcd_vm.twin";

/// All but `vcd_vm`. Some names hold the separator of import ids.
fn named_things(scene: &Scene) -> Result<Config> {
    let template = Session::log_in(&scene.cloud)?.template_id("linux")?;
    let network =
        json!({"name": "in.side", "vapp_name": "${vcd_vapp.lab.name}", "gateway": "10.9.0.1", "prefix_length": "24"});
    Ok(vapp_with(&["web"])
        .with("vcd_vapp.lab", json!({"name": "lab.example"}))
        .with("vcd_vapp_vm.web", json!({"name": "web.example", "computer_name": "web"}))
        .with("vcd_vapp_network.inside", network)
        .with("vcd_vm_internal_disk.data", internal_disk("vcd_vapp_vm.web", 0))
        .with("vcd_independent_disk.data", json!({"name": "data", "size_in_mb": 1024}))
        .with("vcd_cloned_vapp.clone", json!({"name": "clone", "source_type": "template", "source_id": template}))
        .with("vcd_composed_vapp.team", json!({"name": "team", "org_networks": ["lab-net"], "vm": [vm_block("db")]})))
}

fn twins(config: Config, count: u32) -> Config {
    config.with(TWIN, merged(vm_block("twin"), json!({"count": count})))
}

#[cfg(target_os = "linux")]
cases!(a_kill_at_every_task_makes_nothing_twice:
    of_opentofu_and_its_provider(Tool::OPENTOFU, Running::kill_all),
    of_the_provider_under_terraform(Tool::TERRAFORM, Running::kill_providers),
);
/// Each blow falls when the cloud has begun a task and its reply is still on the way.
#[cfg(target_os = "linux")]
fn a_kill_at_every_task_makes_nothing_twice(engine: Tool, kill: fn(&Running) -> Result<()>) -> Result<()> {
    let (mut calm, mut scene) = (Scene::new()?, Scene::under(engine, &instant())?);
    let config = twins(named_things(&scene)?, 2);
    for Scene { workspace, .. } in [&mut calm, &mut scene] {
        workspace.set_parallelism(Some(1));
        workspace.configure(&config)?;
    }
    let tasks = calm.apply_again()?.0.len();

    for task in 1..=tasks {
        scene.cloud.hold(&json!({"tasks": task}))?;
        let mut apply = scene.workspace.start_apply()?;
        wait_for("the next task", || Ok((scene.cloud.is_holding()? || apply.has_ended()?).then_some(())))?;
        ensure!(scene.cloud.is_holding()?, "task {task} never began: {}", apply.wait()?);
        kill(&apply)?;
        apply.wait()?;
    }
    scene.cloud.hold(&Value::Null)?;

    scene.apply_again()?.assert_none();
    assert_eq!(scene.cloud.condition()?, calm.cloud.condition()?);
    scene.check_settled()
}

/// Adds the `import` block of each error to the configuration, and returns how many there were.
fn follow_import_advice(scene: &Scene) -> Result<usize> {
    let errors = scene.workspace.try_apply()?.errors()?;
    for error in &errors {
        let address = error.address.as_deref().context("an error has an address")?;
        let (_, name) = address.split_once('.').context("an address has a name")?;
        let block = &error.detail[error.detail.find("import {").with_context(|| error.to_string())?..];
        fs::write(scene.workspace.path().join(format!("{address}.tf")), block.replace("NAME", name) + "\n")?;
    }
    Ok(errors.len())
}

#[test]
fn a_namesake_is_not_adopted_and_the_error_holds_its_import_block() -> Result<()> {
    let mut scene = Scene::new()?;
    let config = named_things(&scene)?;
    scene.stranger(&config)?.apply()?;
    let theirs = scene.cloud.tasks()?;
    scene.workspace.configure(&config)?;

    // A failed attempt must leave no record that would make the next think the thing ours.
    assert_eq!(scene.workspace.try_apply()?.errors()?.len(), 4);
    // Then come the vApp's networks, its VM and the VM's disk.
    for refused in [4, 2, 1, 1] {
        assert_eq!(follow_import_advice(&scene)?, refused);
    }
    scene.apply_again()?;

    assert_eq!(scene.cloud.tasks()?, theirs);
    scene.check_settled()
}

#[test]
fn a_vm_that_the_state_may_hold_is_neither_adopted_nor_made_again() -> Result<()> {
    let mut scene = Scene::applied(&twins(Config::default(), 1))?;
    let first = scene.cloud.vm("twin")?;

    scene.workspace.configure(&twins(Config::default(), 2))?;
    let unrefreshed = scene.workspace.run(&["apply", "-auto-approve", "-json", "-refresh=false"])?;
    assert_mentions(&unrefreshed.only_error()?, &["-refresh-only", &first.id]);

    // As when the engine is killed after it has ended the provider.
    fs::remove_file(scene.workspace.state_file())?;
    scene.workspace.configure(&twins(Config::default(), 1))?;
    assert_eq!(follow_import_advice(&scene)?, 1);
    assert_eq!(scene.cloud.vms()?, [first]);

    scene.apply(&twins(Config::default(), 2))?;
    assert_eq!(scene.cloud.vms()?.len(), 2);
    scene.check_settled()
}

#[test]
fn a_second_ctrl_c_leaves_a_standalone_vm_to_be_adopted() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.workspace.configure(&twins(Config::default(), 1))?;
    scene.cloud.hold(&json!({"tasks": 2}))?;
    let mut apply = scene.workspace.start_apply()?;
    wait_for("the VM's second task", || Ok(scene.cloud.is_holding()?.then_some(())))?;
    wait_for("the engine to give up", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        Ok((apply.has_ended()? || apply.interrupt().is_err()).then_some(()))
    })?;
    scene.cloud.hold(&Value::Null)?;
    let made = scene.cloud.vm("twin")?.id;

    scene.apply_again()?;

    assert_eq!(scene.cloud.vm("twin")?.id, made);
    scene.check_settled()
}

#[test]
fn a_request_that_made_nothing_does_not_claim_the_vm_of_a_twin() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.workspace.set_env("VCD_MAX_RETRY_TIMEOUT", "0");
    scene.cloud.fault_next("error-500", "POST /api/vdc/", 1)?;
    assert_mentions(&scene.refusal(&twins(Config::default(), 2))?, &["500"]);

    scene.apply_again()?;

    assert_eq!(scene.cloud.vms()?.len(), 2);
    scene.check_settled()
}
