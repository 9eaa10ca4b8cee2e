//! A change to one VM leaves the others running, and never wipes a disk unasked.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{MEMORY, POWER_OFF, POWER_ON, RECOMPOSE, vm_block};
use vmuster_testkit::{Config, Tool, merged};

use super::{ALL_VMS, LAB, applied_with_both_sources, from_template, lab};
use crate::support::{Scene, Tasks, assert_mentions, instant};

#[test]
fn adding_a_vm() -> Result<()> {
    let mut scene = Scene::applied(&lab(&[vm_block("db")]))?;

    let (tasks, warnings) = change_web(&mut scene, &db_and_web(json!({})))?;

    assert_eq!((tasks.operations(), warnings), (vec![RECOMPOSE, POWER_ON], 0));
    assert_eq!(scene.vms_that_are(Power::On)?, ["db", "web"]);
    Ok(())
}

#[test]
fn resizing_a_vm() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    scene.apply(&db_and_web(json!({})))?;
    let before = scene.cloud.vm("web")?;

    let (tasks, warnings) = change_web(&mut scene, &db_and_web(json!({"cpus": 8, "memory": 4096})))?;

    assert!(matches!(tasks.operations()[..], [POWER_OFF, _, POWER_ON]), "{:?}", tasks.operations());
    let web = scene.cloud.vm("web")?;
    assert_eq!((web.id, web.ips, web.cpus, web.memory, warnings), (before.id, before.ips, 8, 4096, 0));
    Ok(())
}

#[test]
fn removing_a_vm_is_announced() -> Result<()> {
    let mut scene = Scene::applied(&db_and_web(json!({})))?;

    let (_, warnings) = change_web(&mut scene, &lab(&[vm_block("db")]))?;

    assert_eq!((scene.cloud.vms()?.len(), warnings), (1, 1));
    Ok(())
}

#[test]
fn a_block_for_a_templates_vm_cannot_name_a_source_that_would_go_unused() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.apply(&from_template(&scene, "Lab-Template", &[])?)?;

    let arguments = [
        ("catalog_name", json!("shared-catalog")),
        ("vm_name_in_template", json!("vm2")),
        ("consolidate_disks_on_create", json!(true)),
        ("accept_all_eulas", json!(false)),
    ];
    for (argument, value) in arguments {
        let config = from_template(&scene, "Lab-Template", &[json!({"name": "vm1", argument: value})])?;
        assert_mentions(&scene.refusal(&config)?, &[argument]);
    }
    Ok(())
}

#[test]
fn a_rebuild_is_refused_until_it_is_allowed_and_then_announced() -> Result<()> {
    let mut scene = Scene::applied(&db_and_web(json!({})))?;
    let before = scene.cloud.vm("web")?;
    let source = json!({"template_name": "Lab-Template", "vm_name_in_template": "vm2"});

    assert_mentions(&scene.refusal(&db_and_web(source.clone()))?, &["allow_replace", "web"]);
    assert_eq!(scene.cloud.vm("web")?, before);

    let (_, warnings) = change_web(&mut scene, &db_and_web(merged(source, json!({"allow_replace": true}))))?;
    let web = scene.cloud.vm("web")?;
    assert_ne!(web.id, before.id);
    assert_eq!((web.power, warnings), (Power::On, 1));
    Ok(())
}

under_both_engines!(reordering_blocks_changes_nothing);
fn reordering_blocks_changes_nothing(engine: Tool) -> Result<()> {
    let mut blocks = [vm_block("db"), merged(vm_block("web"), json!({"memory": 512})), vm_block("cache")];
    let mut scene = Scene::under(engine, &instant())?;
    scene.apply(&lab(&blocks))?;

    blocks.rotate_left(1);
    scene.workspace.configure(&lab(&blocks))?;

    scene.check_settled()
}

#[test]
fn removing_the_block_of_a_templates_vm_keeps_the_vm() -> Result<()> {
    let (mut scene, config) = applied_with_both_sources()?;
    let before = scene.cloud.vms()?;

    scene.apply(&config.with(LAB, json!({"vm": [vm_block("extra")]})))?.assert_none();

    assert_eq!(scene.cloud.vms()?, before);
    scene.check_settled()
}

#[test]
fn the_whole_vapp_stops_and_starts_in_one_task() -> Result<()> {
    let (mut scene, config) = applied_with_both_sources()?;
    for (power_on, power, task) in [(false, Power::Off, POWER_OFF), (true, Power::On, POWER_ON)] {
        assert_eq!(scene.apply(&config.clone().with(LAB, json!({"power_on": power_on})))?.operations(), [task]);
        assert_eq!(scene.vms_that_are(power)?, ALL_VMS);
    }
    scene.check_settled()
}

#[test]
fn an_update_that_half_fails_records_what_is_true() -> Result<()> {
    const OUTSIDE_THE_SUBNET: &str = "10.9.9.9";
    let mut scene = Scene::applied(&db_and_web(json!({})))?;
    let larger = |name| merged(vm_block(name), json!({"memory": 2 * MEMORY}));
    let nic = json!({"type": "org", "name": "lab-net", "ip_allocation_mode": "MANUAL", "ip": OUTSIDE_THE_SUBNET});

    let error = scene.refusal(&lab(&[larger("db"), merged(larger("web"), json!({"network": [nic]}))]))?;

    assert_mentions(&error, &["web", OUTSIDE_THE_SUBNET]);
    let state = scene.workspace.state()?;
    assert!(state.tainted.is_empty());
    for vm in scene.cloud.vms()? {
        let mut blocks = state[LAB]["vm"].as_array().into_iter().flatten();
        let block = blocks.find(|block| block["name"] == vm.name).expect("each VM keeps its block");
        assert_eq!(block["memory"], vm.memory, "{}", vm.name);
        assert_eq!(block["network"][0]["ip_allocation_mode"], vm.nics[0].mode, "{}", vm.name);
        assert_eq!(state[LAB]["vms"][&vm.name]["status"], vm.status, "{}", vm.name);
    }

    scene.apply(&lab(&[larger("db"), larger("web")]))?;
    assert!(scene.cloud.vms()?.iter().all(|vm| (vm.power, vm.memory) == (Power::On, 2 * MEMORY)));
    scene.check_settled()
}

fn db_and_web(web: Value) -> Config {
    lab(&[vm_block("db"), merged(vm_block("web"), web)])
}

/// Applies a change that must touch only `web`. Returns its tasks, and how many of the plan's warnings name `web`.
fn change_web(scene: &mut Scene, config: &Config) -> Result<(Tasks, usize)> {
    let others = scene.vms_but("web")?;
    scene.workspace.configure(config)?;
    let plan = scene.workspace.try_plan()?;
    assert!(plan.warnings_about("db").is_empty(), "{plan}");

    let tasks = scene.apply_again()?;

    assert_eq!(scene.vms_but("web")?, others);
    scene.check_settled()?;
    Ok((tasks, plan.warnings_about("web").len()))
}
