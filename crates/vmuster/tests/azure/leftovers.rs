//! The user hears of what a killed run made and no resource asks for, until that is dealt with.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use vmuster_testkit::{Config, Outcome};

use crate::scene::{Scene, group, network_id, placed};
use crate::support::assert_mentions;

pub(crate) fn notice(outcome: &Outcome) -> Option<String> {
    Some(outcome.warnings_about("outside the state").pop()?.detail)
}

/// Kills an apply while the reply to its first write is on the way.
pub(crate) fn kill_apply_of(scene: &mut Scene, config: &Config) -> Result<()> {
    scene.workspace.configure(config)?;
    scene.cloud.hold(&json!({"tasks": scene.cloud.stats()?.tasks + 1, "requests": 0}))?;
    scene.kill_apply_when(|| scene.cloud.is_holding())?;
    scene.cloud.hold(&Value::Null)
}

#[test]
fn a_resource_that_was_renamed_after_a_kill_is_reported_until_it_is_imported() -> Result<()> {
    let guard = |name: &str| (format!("azurerm_network_security_group.{name}"), placed(name, json!({})));
    let config = |names: &[&str]| names.iter().map(|it| guard(it)).fold(group(), |all, (at, it)| all.with(&at, it));
    let mut scene = Scene::applied(&group())?;
    kill_apply_of(&mut scene, &config(&["old"]))?;
    scene.workspace.configure(&config(&["new"]))?;
    let told = notice(&scene.workspace.apply()?).context("a notice")?;
    assert_mentions(&told, &[&network_id("networkSecurityGroups/old")]);

    let block = told.split("\n\n").find(|paragraph| paragraph.contains("import {")).context("an import block")?;
    fs_err::write(scene.workspace.path().join("import.tf"), block.replace("NAME", "old") + "\n")?;
    assert_eq!(scene.apply(&config(&["new", "old"]))?.count(&["PUT "]), 0);
    assert_eq!(notice(&scene.workspace.try_plan()?), None);
    scene.destroy()
}
