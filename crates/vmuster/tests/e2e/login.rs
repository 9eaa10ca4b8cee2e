//! Logging in: when, how, and to which versions.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{Lab, RECOMPOSE, Session, vapp_with};

use crate::support::{Scene, assert_mentions, instant};

under_both_engines!(validating_and_planning_new_resources_leave_the_cloud_alone);
fn validating_and_planning_new_resources_leave_the_cloud_alone(engine: Tool) -> Result<()> {
    let mut scene = Scene::under(engine, &instant())?;
    scene.workspace.configure(&Lab::new(1, 2).config())?;

    scene.workspace.run(&["validate"])?.success()?;
    assert_eq!(scene.workspace.plan()?.actions().len(), 4);

    let stats = scene.cloud.stats()?;
    assert_eq!((stats.logins, stats.requests), (0, 0));
    Ok(())
}

#[test]
fn a_wrong_password_is_one_error_that_does_not_repeat_it() -> Result<()> {
    const WRONG: &str = "not-the-passw0rd";
    let mut scene = Scene::new()?;
    scene.workspace.set_env("VCD_PASSWORD", WRONG);
    scene.workspace.configure(&Lab::new(1, 8).config())?;

    let outcome = scene.workspace.try_apply()?;

    let user = &scene.cloud.env()["VCD_USER"];
    assert_mentions(&outcome.only_error()?, &["password", user]);
    assert!(!outcome.stdout.contains(WRONG) && !outcome.stderr.contains(WRONG));
    assert!(scene.cloud.is_empty()?);
    Ok(())
}

#[test]
fn a_wrong_password_is_tried_once_so_that_it_locks_no_account() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.workspace.set_env("VCD_PASSWORD", "wrong");
    scene.workspace.configure(&Lab::new(10, 1).config())?;

    scene.workspace.try_apply()?.errors()?;

    // One request for the versions, and one for the login.
    assert_eq!(scene.cloud.stats()?.requests, 2);
    Ok(())
}

#[test]
fn a_ready_token_needs_no_login() -> Result<()> {
    let mut scene = Scene::new()?;
    let token = Session::log_in(&scene.cloud)?.token;

    apply_without_a_password(&mut scene, "token", "VCD_TOKEN", &token)?;

    assert_eq!(scene.cloud.stats()?.logins, 1);
    Ok(())
}

#[test]
fn an_api_token_logs_in_and_does_so_again_on_expiry() -> Result<()> {
    let mut scene = Scene::new()?;
    let token = scene.cloud.env()["VMUSTER_SIM_API_TOKEN"].clone();
    scene.cloud.fault_next("expired-login", "recomposeVApp", 1)?;

    apply_without_a_password(&mut scene, "api_token", "VCD_API_TOKEN", &token)?;

    assert_eq!(scene.cloud.stats()?.logins, 2);
    Ok(())
}

fn apply_without_a_password(scene: &mut Scene, kind: &str, variable: &str, token: &str) -> Result<()> {
    let lab = Lab::new(1, 2);
    scene.workspace.unset_env("VCD_USER");
    scene.workspace.unset_env("VCD_PASSWORD");
    scene.workspace.set_env("VCD_AUTH_TYPE", kind);
    scene.workspace.set_env(variable, token);
    scene.apply(&lab.config())?;
    lab.check(&scene.cloud)
}

cases!(an_expired_login_is_renewed_once:
    at_a_change("recomposeVApp"),
    while_polling("GET /api/task/"),
);
fn an_expired_login_is_renewed_once(request: &str) -> Result<()> {
    let lab = Lab::new(1, 4);
    let mut scene = Scene::on(&instant().speed(200))?;
    scene.cloud.fault_next("expired-login", request, 1)?;

    assert_eq!(scene.apply(&lab.config())?.sizes(RECOMPOSE), [4]);

    lab.check(&scene.cloud)?;
    assert_eq!(scene.cloud.stats()?.logins, 2);
    Ok(())
}

cases!(a_whole_life_on_version:
    v10_2("10.2"),
    v10_3("10.3"),
    v10_4_0("10.4.0"),
    v10_6("10.6"),
);
fn a_whole_life_on_version(version: &str) -> Result<()> {
    let config = vapp_with(&["db", "web"]);
    let mut scene = Scene::on(&instant().world(format!("[server]\nversion = \"{version}\"")))?;
    scene.apply(&config)?;

    scene.apply(&config.with("vcd_vapp_vm.db", json!({"memory": 8192})))?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["db", "web"]);
    assert_eq!(scene.cloud.vm("db")?.memory, 8192);
    scene.check_settled()?;
    scene.destroy().map(drop)
}
