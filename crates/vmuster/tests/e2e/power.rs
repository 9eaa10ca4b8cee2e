//! Power drift is repaired, and a state that is neither on nor off is left alone.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::vapp_with;

use crate::support::Scene;

const WEB: &str = "vcd_vapp_vm.web";
const VAPP: &str = "vcd_vapp.lab";

cases!(drift_is_repaired_in_place:
    off(true, "off", "POWERED_OFF"),
    suspended(true, "suspended", "SUSPENDED"),
    on(false, "on", "POWERED_ON"),
);
fn drift_is_repaired_in_place(wanted: bool, drift: &str, found_as: &str) -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["db", "web"]).with(WEB, json!({"power_on": wanted})))?;
    let (db, web) = (scene.cloud.vm("db")?, scene.cloud.vm("web")?);
    scene.cloud.patch_vm("web", &json!({"power": drift}))?;

    let plan = scene.workspace.plan()?;
    assert_eq!(plan.actions(), ["update vcd_vapp_vm.web"]);
    let change = &plan.changes[WEB];
    assert_eq!(change.before["status_text"], found_as);
    assert_eq!(change.before["power_on"], !wanted);
    assert_eq!(change.after["power_on"], wanted);

    assert_eq!(scene.apply_again()?.0.len(), 1);
    let repaired = scene.cloud.vm("web")?;
    assert_eq!((repaired.id, repaired.power), (web.id, web.power));
    assert_eq!(scene.workspace.state()?[WEB]["status"], repaired.status);
    assert_eq!(scene.cloud.vm("db")?, db);
    scene.check_settled()
}

cases!(an_unclear_state_plans_nothing:
    waiting_for_input(true, &json!({"status": 5}), Some("WAITING_FOR_INPUT")),
    waiting_for_input_when_meant_to_be_off(false, &json!({"status": 5}), Some("WAITING_FOR_INPUT")),
    unknown_code(true, &json!({"status": 99}), None),
    off_with_a_running_task(true, &json!({"power": "off", "busy_seconds": 1e9}), Some("POWERED_OFF")),
);
fn an_unclear_state_plans_nothing(wanted: bool, drift: &Value, text: Option<&str>) -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["web"]).with(WEB, json!({"power_on": wanted})))?;
    scene.cloud.patch_vm("web", drift)?;
    let drifted = scene.cloud.vm("web")?;

    scene.workspace.check_plan_is_empty()?;
    scene.apply_again()?.assert_none();

    assert_eq!(scene.cloud.vm("web")?, drifted);
    let web = &scene.workspace.state()?[WEB];
    assert_eq!(web["status"], drifted.status);
    match text {
        Some(text) => assert_eq!(web["status_text"], text),
        None => assert_ne!(web["status_text"], "POWERED_ON"),
    }
    Ok(())
}

#[test]
fn a_vm_that_was_started_after_the_plan_is_not_started_again() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["web"]))?;
    scene.cloud.patch_vm("web", &json!({"power": "off"}))?;
    scene.workspace.run(&["plan", "-out=repair.plan"])?.success()?;
    scene.cloud.patch_vm("web", &json!({"power": "on"}))?;
    let tasks = scene.cloud.tasks()?;

    scene.workspace.run(&["apply", "-json", "repair.plan"])?.success()?;

    assert_eq!(scene.cloud.tasks()?, tasks);
    scene.check_settled()
}

#[test]
fn a_vm_with_power_on_unset_is_kept_on() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["web"]).with(WEB, json!({"power_on": null})))?;
    assert_eq!(scene.vms_that_are(Power::On)?, ["web"]);
    scene.cloud.patch_vm("web", &json!({"power": "off"}))?;

    scene.apply_again()?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["web"]);
    scene.check_settled()
}

#[test]
fn a_vm_that_someone_powered_off_can_still_be_destroyed() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["db", "web"]))?;
    scene.cloud.patch_vm("web", &json!({"power": "off"}))?;
    scene.cloud.patch_vm("db", &json!({"power": "suspended"}))?;
    assert!(scene.cloud.vm("web")?.deployed);

    scene.destroy().map(drop)
}

#[test]
fn a_vapp_with_power_on_unset_never_fights_its_vms() -> Result<()> {
    let config = vapp_with(&["db", "web"]);
    let mut scene = Scene::applied(&config)?;
    let vms = scene.cloud.vms()?;

    scene.apply_again()?.assert_none();
    assert_eq!(scene.workspace.state()?[VAPP]["status_text"], "POWERED_ON");

    scene.apply(&config.with(VAPP, json!({"description": "Still running"})))?;
    assert_eq!(scene.cloud.groups()?[0].description, "Still running");
    assert_eq!(scene.cloud.vms()?, vms);
    scene.check_settled()
}

#[test]
fn a_vapp_with_power_on_set_is_started_again_and_each_vm_once() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["db", "web"]).with(VAPP, json!({"power_on": true})))?;
    scene.check_settled()?;
    for name in ["db", "web"] {
        scene.cloud.patch_vm(name, &json!({"power": "off"}))?;
    }

    let actions = scene.workspace.plan()?.actions();
    assert!(actions.iter().all(|action| action.starts_with("update ")), "{actions:?}");
    scene.apply_again()?;

    for vm in scene.cloud.vms()? {
        assert_eq!((vm.power, vm.power_ons), (Power::On, 2));
    }
    scene.check_settled()
}

#[test]
fn a_vapp_with_power_on_set_lets_one_vm_stay_off() -> Result<()> {
    let config = vapp_with(&["spare", "web"])
        .with(VAPP, json!({"power_on": true}))
        .with("vcd_vapp_vm.spare", json!({"power_on": false}));
    let scene = Scene::applied(&config)?;

    scene.apply_again()?.assert_none();

    assert_eq!(scene.vms_that_are(Power::On)?, ["web"]);
    assert_eq!(scene.cloud.vm("spare")?.power_ons, 0);
    scene.check_settled()
}
