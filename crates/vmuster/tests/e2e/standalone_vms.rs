//! `vcd_vm`: a VM in a hidden vApp of its own, whose name need not be unique.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Config;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{MEMORY, vm_block};

use crate::support::{Scene, instant};

const WEB: &str = "vcd_vm.web";
const TWIN: &str = "vcd_vm.twin";

#[test]
fn two_of_one_name_are_told_apart() -> Result<()> {
    let config = web().with(TWIN, vm_block("web")).with(TWIN, json!({"memory": 512}));
    let mut scene = Scene::applied(&config)?;
    assert_eq!(scene.vms_that_are(Power::On)?, ["web", "web"]);
    scene.check_settled()?;

    scene.apply(&config.without(TWIN))?;

    assert_eq!(scene.cloud.vm("web")?.memory, MEMORY);
    scene.check_settled()
}

#[test]
fn a_lost_reply_makes_no_second_vm_and_adopts_no_namesake() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(40))?;
    scene.stranger(&web())?.apply()?;
    let theirs = scene.cloud.vm("web")?;
    scene.cloud.fault_next("lost-reply", "POST /api/vdc/", 1)?;

    scene.apply(&web())?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["web", "web"]);
    assert_eq!(scene.cloud.vms()?.len(), 2);
    scene.workspace.destroy()?;
    assert_eq!(scene.cloud.vms()?, [theirs]);
    Ok(())
}

#[test]
fn the_empty_vapp_of_a_create_that_failed_unheard_is_removed() -> Result<()> {
    let mut scene = Scene::on(&instant().world("server.half_failed_batch = 'keep-usable'"))?;
    for fault in ["lost-reply", "task-failure"] {
        scene.cloud.fault_next(fault, "POST /api/vdc/", 1)?;
    }
    scene.apply(&web())?;
    assert!(scene.cloud.tasks()?.iter().any(|task| task.status == "error"));
    assert_eq!((scene.cloud.vms()?.len(), scene.cloud.groups()?.len()), (1, 1));
    Ok(())
}

fn web() -> Config {
    Config::default().with(WEB, vm_block("web"))
}
