//! An unreliable server costs time, never correctness.

use anyhow::{Result, bail};
use serde_json::json;
use vmuster_testkit::Config;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{COMPOSE, CPUS, Lab, MEMORY, POWER_ON, RECOMPOSE, Session, vapp_with};

use crate::support::{Scene, assert_mentions, instant};

cases!(a_lost_reply_repeats_no_task:
    compose("/composeVApp"),
    network_change("PUT /api/vApp/"),
    recompose("/recomposeVApp"),
    power_on("/power/action/powerOn"),
);
fn a_lost_reply_repeats_no_task(request: &str) -> Result<()> {
    let lab = Lab::new(1, 3);
    // Slow enough that the task is still running when the provider looks for it.
    let mut scene = Scene::on(&instant().speed(40))?;
    scene.cloud.fault_next("lost-reply", request, 1)?;

    let tasks = scene.apply(&lab.config())?;

    lab.check(&scene.cloud)?;
    assert_eq!(tasks.count(COMPOSE), 1);
    assert_eq!(tasks.sizes(RECOMPOSE), [3]);
    assert_eq!(tasks.0.len(), 4, "{:?}", tasks.operations());
    scene.check_settled()
}

#[test]
fn a_copy_that_failed_unseen_is_not_taken_for_whole() -> Result<()> {
    let mut scene = Scene::on(&instant().world("[server]\nhalf_failed_batch = \"keep-usable\""))?;
    let template = Session::log_in(&scene.cloud)?.template_id("Lab-Template")?;
    for fault in ["task-failure", "lost-reply"] {
        scene.cloud.fault_next(fault, "instantiateVAppTemplate", 1)?;
    }

    let clone = json!({"name": "clone", "source_type": "template", "source_id": template});
    scene.apply(&Config::default().with("vcd_cloned_vapp.clone", clone))?;

    assert_eq!(scene.cloud.tasks()?[0].status, "error");
    assert_eq!(scene.cloud.vms()?.len(), 4);
    scene.check_settled()
}

#[test]
fn frequent_faults_cost_only_time() -> Result<()> {
    let lab = Lab::new(2, 3);
    let mut scene = Scene::on(&instant().unreliable().fault("ignore-inline", 0.5).seed(1))?;
    // However the dice fall, each strikes the request that matters most.
    for fault in ["busy", "error-500", "lost-reply", "expired-login", "ignore-inline"] {
        scene.cloud.fault_next(fault, "recomposeVApp", 1)?;
    }

    scene.apply(&lab.config())?;

    lab.check(&scene.cloud)?;
    assert!(scene.cloud.vms()?.iter().all(|vm| vm.power_ons == 1));
    scene.check_settled()?;
    scene.destroy().map(drop)
}

cases!(failing_tasks_lose_nothing_and_applies_converge:
    keep("keep"),
    keep_usable("keep-usable"),
    rollback("rollback"),
);
fn failing_tasks_lose_nothing_and_applies_converge(outcome: &str) -> Result<()> {
    const ATTEMPTS: u32 = 20;
    let lab = Lab::new(2, 3);
    let world = format!("[server]\nhalf_failed_batch = \"{outcome}\"");
    let mut scene = Scene::on(&instant().world(world).fault("task-failure", 0.2).seed(1))?;
    scene.cloud.fault_next("task-failure", "recomposeVApp", 1)?;
    scene.workspace.configure(&lab.config())?;

    for _attempt in 0..ATTEMPTS {
        let outcome = scene.workspace.try_apply()?;
        scene.check_all_recorded().map_err(|error| error.context(outcome.to_string()))?;
        if outcome.status.success() {
            assert!(scene.cloud.tasks()?.iter().any(|task| task.status == "error"));
            lab.check(&scene.cloud)?;
            return scene.check_settled();
        }
    }
    bail!("{ATTEMPTS} applies did not finish the job")
}

#[test]
fn ignored_inline_settings_are_made_before_the_first_boot() -> Result<()> {
    let settings = json!({
        "computer_name": "web-01",
        "customization": [{"enabled": true, "initscript": "echo ready"}],
    });
    let mut scene = Scene::on(&instant().fault("ignore-inline", 1.0))?;

    let tasks = scene.apply(&vapp_with(&["web"]).with("vcd_vapp_vm.web", settings))?;

    let web = scene.cloud.vm("web")?;
    assert_eq!((web.power, web.cpus, web.memory), (Power::On, CPUS, MEMORY));
    assert_eq!(web.computer_name, "web-01");
    assert_eq!(web.customization["customization_script"], "echo ready");
    assert_eq!(web.power_ons, 1);
    assert_eq!(tasks.operations().last(), Some(&POWER_ON));
    scene.check_settled()
}

#[test]
fn a_vapp_that_stays_busy_is_given_up_on() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&[]))?;
    scene.cloud.set_faults(&json!({"busy": 1}))?;
    scene.workspace.configure(&vapp_with(&["web"]))?;

    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["busy"]);

    scene.check_all_recorded()
}
