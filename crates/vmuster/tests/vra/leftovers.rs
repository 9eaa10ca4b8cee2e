//! The user hears of what a killed run requested and no resource asks for, until that is dealt with.

use anyhow::{Context, Result};
use serde_json::json;
use vmuster_testkit::{Config, Diagnostic, Outcome, Tool};

use crate::kills::{follow, kill_at};
use crate::scene::{Kind, on_both_versions};
use crate::support::{Scene, assert_mentions};

fn notice(outcome: &Outcome) -> Option<Diagnostic> {
    outcome.warnings_about("outside the state").pop()
}

/// A scene whose apply of `config` was killed before the reply to its last request.
fn killed(kind: Kind, tool: Tool, config: &Config, requests: u32) -> Result<Scene> {
    let mut scene = kind.scene_on(tool, &kind.options(""))?;
    scene.workspace.configure(config)?;
    kill_at(&scene, "apply", requests, |run| run.kill_all())?;
    scene.cloud.wait_until_idle()?;
    Ok(scene)
}

/// Arguments that ask for another deployment than the default ones do.
fn other(kind: Kind) -> serde_json::Value {
    if kind == Kind::V8 { json!({"name": "other"}) } else { json!({"description": "other"}) }
}

on_both_versions!(a_deployment_that_a_changed_resource_passes_by_is_reported_until_it_is_imported);
fn a_deployment_that_a_changed_resource_passes_by_is_reported_until_it_is_imported(kind: Kind) -> Result<()> {
    let arguments = kind.config("CentOS-static", json!({}));
    let mut scene = killed(kind, Tool::OPENTOFU, &arguments, 1)?;
    scene.workspace.configure(&kind.config("CentOS-static", other(kind)))?;
    let first = notice(&scene.workspace.apply()?).context("the apply that passes it by tells")?;
    assert_eq!(scene.cloud.vra_deployments()?.len(), 2);
    assert_eq!(notice(&scene.workspace.try_plan()?).context("so does each later run")?.detail, first.detail);

    // The resource is moved aside, and the block takes the old deployment into its place.
    scene.workspace.run(&["state", "rm", kind.address()])?.success()?;
    scene.workspace.configure(&arguments)?;
    follow(&first, &scene.workspace, "it")?;
    scene.workspace.apply()?;
    assert_eq!(scene.actions()?.len(), 2);
    assert!(notice(&scene.workspace.try_plan()?.success()?).is_none());
    Ok(())
}

cases!(a_destroy_straight_after_a_kill_says_what_it_leaves_until_that_is_gone:
    vra7(Kind::Blocks, Tool::TERRAFORM, "CentOS-static"),
    vra8(Kind::V8, Tool::OPENTOFU, "the deployment"),
);
fn a_destroy_straight_after_a_kill_says_what_it_leaves_until_that_is_gone(
    kind: Kind,
    tool: Tool,
    label: &str,
) -> Result<()> {
    let scene = killed(kind, tool, &kind.config("CentOS-static", json!({})), 1)?;
    assert_mentions(&notice(&scene.workspace.destroy()?).context("the destroy tells")?, &[label]);
    let name = scene.cloud.vra_deployments()?.remove(0).name;
    assert_mentions(&notice(&scene.workspace.try_plan()?).context("a plan tells more")?, &["import {", &name]);

    scene.cloud.delete_group(&name)?;
    assert!(notice(&scene.workspace.try_plan()?).is_none());
    assert!(notice(&scene.workspace.destroy()?).is_none());
    Ok(())
}

on_both_versions!(of_a_count_that_shrinks_only_the_rest_is_reported_also_by_a_destroy);
fn of_a_count_that_shrinks_only_the_rest_is_reported_also_by_a_destroy(kind: Kind) -> Result<()> {
    let config = |count| kind.config("CentOS-static", kind.counted(count));
    let mut scene = killed(kind, Tool::TERRAFORM, &config(3), 3)?;
    scene.workspace.configure(&config(2))?;
    scene.workspace.run(&["plan", "-out=saved.plan"])?.success()?;
    let applied = notice(&scene.workspace.run(&["apply", "-json", "saved.plan"])?.success()?).context("a notice")?;
    assert_eq!(applied.detail.matches("import {").count(), 1, "{applied}");

    let destroyed = notice(&scene.workspace.destroy()?).context("a notice")?;
    let [left] = &scene.cloud.vra_deployments()?[..] else { anyhow::bail!("one deployment should be left") };
    assert_mentions(&destroyed, &[&left.name]);
    assert_eq!(destroyed.detail, applied.detail);
    Ok(())
}

on_both_versions!(a_kill_and_then_the_same_apply_brings_no_notice);
fn a_kill_and_then_the_same_apply_brings_no_notice(kind: Kind) -> Result<()> {
    let mut scene = killed(kind, Tool::OPENTOFU, &kind.config("CentOS-static", kind.counted(3)), 3)?;
    // Each create then ends while the later ones have yet to claim theirs.
    scene.workspace.set_parallelism(Some(1));
    let workspace = &scene.workspace;
    let refresh = workspace.run(&["apply", "-refresh-only", "-auto-approve", "-json"])?;
    for outcome in [refresh, workspace.try_plan()?, workspace.apply()?, workspace.destroy()?, workspace.destroy()?] {
        assert!(notice(&outcome).is_none(), "{outcome}");
    }
    assert!(scene.cloud.is_empty()?);
    Ok(())
}
