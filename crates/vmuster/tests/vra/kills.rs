//! After a kill, the next run takes up what the journal proves to be ours, and nothing else.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use vmuster_testkit::{Diagnostic, Running, Tool, Workspace, wait_for};

use crate::scene::{Kind, MANUAL_COLLECTION, on_both_versions};
use crate::support::{Scene, assert_mentions};

/// Strikes a command once vRA has begun so many more tasks, before the last one's reply arrives.
pub(crate) fn kill_at(scene: &Scene, command: &str, tasks: u32, strike: fn(&mut Running) -> Result<()>) -> Result<()> {
    scene.cloud.hold(&json!({"tasks": scene.cloud.stats()?.tasks + tasks, "requests": 0, "unheard": false}))?;
    let command = scene.workspace.engine_command(&[command, "-auto-approve", "-json"]);
    let mut run = Running::start_job(command, std::time::Duration::from_mins(5))?;
    wait_for("the request", || Ok(scene.cloud.is_holding()?.then_some(())))?;
    let providers = run.providers();
    strike(&mut run)?;
    wait_for("the providers to end", || Ok((!providers.iter().any(|it| it.is_running())).then_some(())))?;
    scene.cloud.hold(&Value::Null)?;
    run.wait().map(drop)
}

/// Adds the block that a diagnostic holds to the configuration, for the resource of this name.
pub(crate) fn follow(error: &Diagnostic, workspace: &Workspace, name: &str) -> Result<()> {
    let mut from_block = error.detail[error.detail.find("import {").context("an import block")?..].split("\n\n");
    let block = from_block.next().unwrap_or_default();
    Ok(fs_err::write(workspace.path().join("import.tf"), block.replace("NAME", name))?)
}

on_both_versions!(a_kill_before_the_reply_to_any_request_has_nothing_requested_twice);
fn a_kill_before_the_reply_to_any_request_has_nothing_requested_twice(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = |cpus| kind.three_tier(1, cpus).with_each(&kind.counted(3)).with_each(&kind.patient());
    scene.workspace.configure(&config(1))?;
    kill_at(&scene, "apply", 2, |run| run.kill_all())?;
    scene.change(&config(1))?;
    assert_eq!(scene.actions()?.len(), 3);

    scene.workspace.configure(&config(2))?;
    kill_at(&scene, "apply", 2, Running::kill_engine)?;
    scene.change(&config(2))?;
    kill_at(&scene, "destroy", 2, |run| run.kill_providers())?;
    scene.destroy_all()?;
    assert_eq!(scene.actions()?.len(), 9);
    Ok(())
}

on_both_versions!(a_stranger_has_no_claim_on_the_deployment_of_a_killed_run);
fn a_stranger_has_no_claim_on_the_deployment_of_a_killed_run(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = kind.config("CentOS-static", json!({}));
    scene.workspace.configure(&config)?;
    kill_at(&scene, "apply", 1, |run| run.kill_all())?;

    let mut stranger = kind.workspace(Tool::OPENTOFU, &scene.cloud)?;
    stranger.configure(&config)?;
    if kind == Kind::V8 {
        follow(&stranger.try_apply()?.only_error()?, &stranger, "it")?;
        stranger.apply()?;
        assert_eq!(stranger.state()?[kind.address()]["id"], scene.cloud.vra_deployments()?[0].id);
    } else {
        stranger.apply()?;
        assert_eq!(scene.cloud.vra_deployments()?.len(), 2);
        stranger.destroy()?;
    }
    assert!(scene.change(&config)?.is_empty());
    Ok(())
}

#[test]
fn a_strangers_twin_that_came_after_a_request_which_never_arrived_is_not_adopted() -> Result<()> {
    let mut scene = Kind::V8.scene("")?;
    let config = Kind::V8.config("CentOS-static", json!({}));
    // Enough for one provider to give up, and not for two.
    scene.cloud.fault_next("error-500", "POST /catalog", 24)?;
    assert_mentions(&scene.refusal(&config)?, &["500"]);

    let mut stranger = Kind::V8.workspace(Tool::OPENTOFU, &scene.cloud)?;
    stranger.configure(&config)?;
    stranger.apply()?;
    assert_mentions(&scene.refusal(&config)?, &["import {", &scene.cloud.vra_deployments()?[0].id]);
    Ok(())
}

#[test]
fn a_deployment_in_the_state_is_never_given_to_a_twin() -> Result<()> {
    let mut scene = Kind::Map.scene("")?;
    let twin = json!({"catalog_item_name": "CentOS-static"});
    let config = Kind::Map.config("CentOS-dhcp", json!({"depends_on": ["vra7_deployment.first"]}));
    let config = config.with("vra7_deployment.first", twin.clone());
    scene.workspace.configure(&config)?;
    kill_at(&scene, "apply", 2, |run| run.kill_providers())?;
    assert_eq!(scene.workspace.state()?.addresses(), ["vra7_deployment.first"]);

    let config = config.with("vra7_deployment.second", twin.clone());
    scene.workspace.configure(&config)?;
    scene.workspace.run(&["plan", "-target=vra7_deployment.second", "-out=part.plan"])?.success()?;
    assert_mentions(&scene.workspace.run(&["apply", "-json", "part.plan"])?.only_error()?, &["without -target"]);
    scene.workspace.run(&["apply", "-auto-approve", "-refresh=false"])?.success()?;
    assert_eq!(scene.actions()?.len(), 3);

    // With no kill, a target is no reason to doubt.
    scene.workspace.configure(&config.with("vra7_deployment.third", twin))?;
    scene.workspace.run(&["apply", "-auto-approve", "-target=vra7_deployment.third"])?.success()?;
    assert_eq!(scene.actions()?.len(), 4);
    scene.check_in_step()
}

on_both_versions!(a_state_that_was_lost_after_the_provider_ended_has_nothing_made_twice);
fn a_state_that_was_lost_after_the_provider_ended_has_nothing_made_twice(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = kind.config("CentOS-static", json!({}));
    scene.apply(&config)?;
    fs_err::remove_file(scene.workspace.state_file())?;
    if kind != Kind::V8 {
        follow(&scene.refusal(&config)?, &scene.workspace, "it")?;
    }
    assert!(scene.change(&config)?.is_empty());
    Ok(())
}

on_both_versions!(an_interrupt_ends_the_wait_for_an_address_and_keeps_the_deployment);
fn an_interrupt_ends_the_wait_for_an_address_and_keeps_the_deployment(kind: Kind) -> Result<()> {
    let mut scene = kind.scene(MANUAL_COLLECTION)?;
    scene.workspace.configure(&kind.config("CentOS-dhcp", json!({"address_timeout": 1_000_000_000})))?;
    let apply = scene.workspace.start_apply()?;
    wait_for("a machine", || Ok(scene.cloud.vra_machines()?.pop()))?;
    crate::addresses::wait_for_more_looks(&scene)?;
    apply.interrupt()?;
    assert_mentions(&apply.wait()?, &["untaint"]);
    assert_eq!(scene.workspace.state()?.tainted, [kind.address()]);
    Ok(())
}
