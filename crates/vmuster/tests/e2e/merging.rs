//! Many resources become few tasks, and no task touches a VM that did not ask for it.

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{COMPOSE, Lab, MEMORY, POWER_OFF, POWER_ON, RECOMPOSE, vapp_with};
use vmuster_testkit::{Config, Tool, wait_for};

use crate::support::{Scene, instant};

#[test]
fn eight_vms_come_and_go_together() -> Result<()> {
    let lab = Lab::new(1, 8);
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;

    let tasks = scene.apply(&lab.config())?;
    lab.check(&scene.cloud)?;
    assert_eq!(tasks.count(COMPOSE), 1);
    assert_eq!(tasks.sizes(RECOMPOSE), [8]);
    assert_eq!(tasks.sizes(POWER_ON), [8]);
    assert_eq!(tasks.0.len(), 4, "{:?}", tasks.operations());

    let tasks = scene.destroy()?;
    assert_eq!(tasks.sizes(POWER_OFF), [8]);
    assert_eq!(tasks.sizes(RECOMPOSE), [8]);
    Ok(())
}

#[test]
fn each_vapp_gets_its_own_batch() -> Result<()> {
    let lab = Lab::new(3, 3);
    let mut scene = Scene::new()?;

    let tasks = scene.apply(&lab.config())?;

    lab.check(&scene.cloud)?;
    assert_eq!(tasks.sizes(RECOMPOSE), [3, 3, 3]);
    scene.check_settled()
}

#[test]
fn more_vms_than_the_parallelism_never_meet_a_busy_vapp() -> Result<()> {
    let lab = Lab::new(1, 14);
    let mut scene = Scene::on(&instant().speed(200))?;

    let tasks = scene.apply(&lab.config())?;

    lab.check(&scene.cloud)?;
    assert_eq!(tasks.sizes(RECOMPOSE), [10, 4]);
    assert_eq!(scene.cloud.stats()?.refused_busy, 0);
    scene.check_settled()
}

#[test]
fn an_apply_logs_in_once_and_reuses_its_connections() -> Result<()> {
    const OFFICIAL_REQUESTS: u32 = 630;
    let stats = Scene::applied(&Lab::new(1, 8).config())?.cloud.stats()?;

    assert_eq!(stats.logins, 1);
    assert!(stats.requests <= OFFICIAL_REQUESTS / 2, "{stats:?}");
    assert!(stats.connections <= stats.requests / 2, "{stats:?}");
    Ok(())
}

#[test]
fn a_vm_that_is_to_stay_off_shares_the_recompose_but_not_the_power_on() -> Result<()> {
    let config = vapp_with(&["a", "b", "spare"]).with("vcd_vapp_vm.spare", json!({"power_on": false}));
    let mut scene = Scene::new()?;

    assert_eq!(scene.apply(&config)?.sizes(RECOMPOSE), [3]);

    assert_eq!(scene.vms_that_are(Power::On)?, ["a", "b"]);
    assert_eq!(scene.cloud.vm("spare")?.power_ons, 0);
    scene.check_settled()
}

#[test]
fn new_vms_do_not_start_an_existing_stopped_one() -> Result<()> {
    let with_spare = |vms| vapp_with(vms).with("vcd_vapp_vm.spare", json!({"power_on": false}));
    let mut scene = Scene::applied(&with_spare(&["spare"]))?;

    scene.apply(&with_spare(&["spare", "a", "b"]))?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["a", "b"]);
    assert_eq!(scene.cloud.vm("spare")?.power_ons, 0);
    scene.check_settled()
}

#[test]
fn new_vms_do_not_start_a_strangers_stopped_one() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&[]))?;
    scene.add_strangers_vm("theirs", false)?;
    let theirs = scene.cloud.vm("theirs")?;

    scene.apply(&vapp_with(&["a", "b"]))?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["a", "b"]);
    assert_eq!(scene.cloud.vm("theirs")?, theirs);
    Ok(())
}

#[test]
fn deleting_some_vms_leaves_the_others_running() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&["a", "b", "kept"]))?;
    let kept = scene.cloud.vm("kept")?;

    assert_eq!(scene.apply(&vapp_with(&["kept"]))?.sizes(RECOMPOSE), [2]);

    assert_eq!(scene.cloud.vms()?, [kept]);
    scene.check_settled()
}

#[test]
fn deleting_all_our_vms_leaves_a_strangers_running() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&["a", "b"]))?;
    scene.add_strangers_vm("theirs", true)?;
    let theirs = scene.cloud.vm("theirs")?;

    scene.apply(&vapp_with(&[]))?;

    assert_eq!(scene.cloud.vms()?, [theirs]);
    Ok(())
}

#[test]
fn stopping_some_vms_leaves_the_others_running() -> Result<()> {
    let config = vapp_with(&["a", "b", "kept"]);
    let mut scene = Scene::applied(&config)?;
    let kept = scene.cloud.vm("kept")?;

    let off = json!({"power_on": false});
    scene.apply(&config.with("vcd_vapp_vm.a", off.clone()).with("vcd_vapp_vm.b", off))?;

    assert_eq!(scene.vms_that_are(Power::Off)?, ["a", "b"]);
    assert_eq!(scene.cloud.vm("kept")?, kept);
    scene.check_settled()
}

const EIGHT: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

fn resized(vms: &[&str]) -> Config {
    let resize = |config: Config, vm| config.with(&format!("vcd_vapp_vm.{vm}"), json!({"memory": 2 * MEMORY}));
    vms.iter().fold(vapp_with(&EIGHT), resize)
}

#[test]
fn a_few_vms_of_many_are_read_back_by_themselves() -> Result<()> {
    let mut scene = Scene::applied(&resized(&[]))?;
    let log = json!({"logging": true, "logging_file": "requests.log"});

    let tasks = scene.apply(&resized(&["a", "b"]).with_provider("vcd", log))?;

    assert_eq!(tasks.sizes(POWER_ON), [2]);
    let log = fs::read_to_string(scene.workspace.path().join("requests.log"))?;
    let changing = log.lines().skip_while(|line| !line.contains("/action/undeploy"));
    let is_whole = |line: &&str| line.split_once("GET /api/vApp/vapp-").is_some_and(|(_, rest)| !rest.contains('/'));
    assert_eq!(changing.filter(is_whole).count(), 1, "only before the vApp is started: {log}");
    assert_eq!(scene.vms_that_are(Power::On)?, EIGHT);
    scene.check_settled()
}

#[test]
fn a_vm_that_someone_stops_during_an_update_of_others_stays_off() -> Result<()> {
    let mut scene = Scene::applied(&resized(&[]))?;
    scene.workspace.configure(&resized(&["a", "b"]))?;
    scene.cloud.hold(&json!({"tasks": scene.cloud.tasks()?.len() + 1}))?;
    let apply = scene.workspace.start_apply()?;
    wait_for("the first power-off", || Ok(scene.cloud.is_holding()?.then_some(())))?;

    scene.cloud.patch_vm("h", &json!({"power": "off"}))?;
    scene.cloud.hold(&Value::Null)?;
    apply.wait()?.success()?;

    assert_eq!(scene.vms_that_are(Power::Off)?, ["h"]);
    Ok(())
}
