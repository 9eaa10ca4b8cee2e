//! Faults, failures and kills lose nothing and make nothing twice.

use vmuster_testkit::wait_for;

use super::*;

fn everything(api: Api) -> Config {
    api.pair().with("azure_instance.box", api.instance("box", json!({})))
}

#[test]
fn all_comes_and_goes_at_the_first_attempt_on_an_unreliable_cloud() -> Result<()> {
    let mut scene = scene_under(Tool::OPENTOFU, &instant().speed(1000).unreliable().fault("busy", 0.3).seed(1))?;
    for method in ["POST", "PUT", "DELETE"] {
        scene.cloud.fault_next("lost-reply", method, 1000)?;
    }
    // Whichever comes second in its service, neither has a place for a nonce.
    let appliance = || json!({"image": "Lab Appliance", "storage_service_name": null});
    let config = everything(Api::Classic).with(WEB, appliance()).with(DB, appliance());
    scene.apply(&config)?;
    scene.apply(&config.with(WEB, json!({"size": "Large"})))?;
    assert_eq!(scene.requests()?.count(&["POST ", " 20"]), 5);
    assert_eq!(scene.requests()?.count(&["PUT ", "/roles/", " 20"]), 1);
    scene.workspace.check_plan_is_empty()?;
    destroy(&scene)
}

/// Kills an apply once the cloud has taken so many writes. The state goes too, as one that is kept elsewhere would.
fn killed(config: &Config, writes: usize) -> Result<Scene> {
    let mut scene = scene_under(Tool::OPENTOFU, &instant().speed(50))?;
    scene.workspace.configure(config)?;
    let apply = scene.workspace.start_apply()?;
    wait_for("the writes", || Ok((accepted(&scene)? >= writes).then_some(())))?;
    apply.kill_all()?;
    apply.wait()?;
    if scene.workspace.state_file().exists() {
        fs_err::remove_file(scene.workspace.state_file())?;
    }
    Ok(scene)
}

/// The network document counts once: if a write of it ends between our read and our next write, that one repeats it.
fn accepted(scene: &Scene) -> Result<usize> {
    let requests = scene.requests()?;
    let repeats = requests.count(&["PUT ", "/networking/media", " 20"]).saturating_sub(1);
    Ok(requests.count(&["POST ", "/services/", " 20"]) + requests.count(&["PUT ", " 20"]) - repeats)
}

cases!(a_killed_apply_is_finished_by_the_next:
    classic(Api::Classic, 4, 6), manager(Api::Manager, 12, 17));
fn a_killed_apply_is_finished_by_the_next(api: Api, writes: usize, total: usize) -> Result<()> {
    let scene = killed(&everything(api), writes)?;
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()?;
    assert_eq!(accepted(&scene)?, total, "{:?}", scene.requests()?);
    Ok(())
}

#[test]
fn what_a_killed_apply_made_with_another_password_is_replaced() -> Result<()> {
    let mut scene = killed(&Api::Classic.lone(), 2)?;
    let error = scene.refusal(&Api::Classic.lone().with(WEB, json!({"password": "Another-one-2"})))?;
    assert_mentions(&error, &["other arguments", "marked to be replaced"]);
    Ok(())
}

#[test]
fn a_retry_that_fails_early_still_owns_all_that_the_killed_apply_made() -> Result<()> {
    let mut scene = killed(&Api::Manager.lone(), 6)?;
    scene.cloud.set_speed(vmuster_testkit::simulator::INSTANT)?;
    scene.workspace.connect(&scene.cloud);
    // The rules differ now, so the security group is written again, long before the VM is looked for.
    scene.cloud.fault_next("task-failure", "networkSecurityGroups", 1)?;
    let config = Api::Manager.lone().with(WEB, json!({"endpoint": [endpoint("ssh", 22, 22)]}));
    assert_mentions(&scene.refusal(&config)?, &["marked to be replaced"]);
    assert_eq!(scene.cloud.azure_vms()?.len(), 1);
    destroy(&scene)
}

cases!(twins_never_share_a_machine: classic(Api::Classic), manager(Api::Manager));
fn twins_never_share_a_machine(api: Api) -> Result<()> {
    let mut scene = scene()?;
    assert_mentions(&scene.refusal(&api.lone().with(WEB, json!({"count": 2})))?, &["Cannot create"]);
    assert_eq!(scene.workspace.state()?.addresses().len(), 1);
    assert_eq!(scene.cloud.azure_vms()?.len(), 1);
    Ok(())
}

cases!(what_only_has_the_same_name_is_left_alone: classic(Api::Classic), manager(Api::Manager));
fn what_only_has_the_same_name_is_left_alone(api: Api) -> Result<()> {
    let mut scene = killed(&api.lone(), 2)?;
    scene.cloud.set_speed(vmuster_testkit::simulator::INSTANT)?;
    scene.workspace.connect(&scene.cloud);
    scene.cloud.wait_until_idle()?;
    scene.cloud.delete_group("web")?;
    let theirs = api.lone().with(WEB, json!({"name": "theirs", "hosted_service_name": name_of(SERVICE)}));
    let service = api.resource(
        "web",
        json!({"ephemeral_contents": false, "tags": (api == Api::Manager).then(|| json!({"a": "1"}))}),
    );
    let mut stranger = workspace(Tool::OPENTOFU, &scene.cloud)?;
    stranger.configure(&theirs.with(SERVICE, service))?;
    stranger.apply()?;

    let before = scene.cloud.condition()?;
    assert_mentions(&scene.refusal(&api.lone())?, &["exists already", "left alone"]);
    assert_eq!(scene.workspace.state()?.addresses(), [""; 0]);
    assert_eq!(scene.cloud.condition()?, before);
    Ok(())
}

cases!(a_failed_create_is_tracked: classic(Api::Classic, "deployments"), manager(Api::Manager, "virtualMachines"));
fn a_failed_create_is_tracked(api: Api, request: &str) -> Result<()> {
    let mut scene = scene()?;
    scene.cloud.fault_next("task-failure", request, 1)?;
    assert_mentions(&scene.refusal(&api.lone())?, &["operation failed", "marked to be replaced"]);
    destroy(&scene)?;
    assert_mentions(&scene.refusal(&api.lone().with(WEB, json!({"size": "Standard_X"})))?, &["marked to be replaced"]);
    scene.apply(&api.lone())?;
    destroy(&scene)
}

#[test]
fn an_update_that_fails_after_its_run_was_killed_is_made_again() -> Result<()> {
    let (mut scene, mut config) = (scene()?, Api::Manager.lone());
    scene.apply(&config)?;
    for (path, change) in [
        ("virtualMachines", json!({"size": "Standard_B2s"})),
        ("networkSecurityGroups", json!({"endpoint": [endpoint("ssh", 22, 22)]})),
    ] {
        config = config.with(WEB, change);
        scene.kill_failing_write(&config, path)?;
        scene.lose_journal()?;
        assert_eq!(scene.workspace.plan()?.actions(), [format!("update {WEB}")]);
        assert!(!scene.unsettled()?.is_empty());
        scene.workspace.apply()?;
        assert_eq!(scene.unsettled()?, [""; 0]);
        scene.workspace.check_plan_is_empty()?;
    }
    destroy(&scene)
}

cases!(only_a_confirmed_absence_counts: classic(Api::Classic), manager(Api::Manager));
fn only_a_confirmed_absence_counts(api: Api) -> Result<()> {
    let mut scene = scene()?;
    scene.apply(&api.lone())?;
    scene.cloud.set_faults(&json!({"error-500": 1.0}))?;
    scene.workspace.try_plan()?.errors()?;
    scene.cloud.set_faults(&json!({}))?;

    scene.cloud.delete_vm("web")?;
    assert_eq!(scene.workspace.plan()?.actions(), [format!("delete+create {WEB}")]);
    scene.workspace.apply()?;
    assert_eq!(scene.cloud.azure_vms()?.len(), 1);
    scene.cloud.delete_group("web")?;
    assert_eq!(scene.workspace.refresh()?.addresses(), [""; 0]);
    Ok(())
}
