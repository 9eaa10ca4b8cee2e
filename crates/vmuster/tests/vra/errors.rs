//! Mistakes give one clear error, before anything is requested.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::{Config, Tool};

use crate::scene::{Kind, on_both_versions, with_each_provider};
use crate::support::{Scene, assert_mentions};

impl Scene {
    #[track_caller]
    fn refuses(&mut self, config: &Config, words: &[&str]) -> Result<()> {
        assert_mentions(&self.refusal(config)?, words);
        assert!(self.actions()?.is_empty());
        Ok(())
    }
}

with_each_provider!(an_unknown_item_component_or_input_is_named);
fn an_unknown_item_component_or_input_is_named(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    scene.refuses(&kind.config("CentOS", json!({})), &["catalog item", "\"CentOS\""])?;
    let by_id = json!({"catalog_item_name": null, "catalog_item_id": "5ca1ab1e-0000-4000-8000-000000000000"});
    scene.refuses(&kind.config("CentOS-static", by_id), &["catalog item", "5ca1ab1e"])?;
    let (wrong, there_is) = match kind {
        Kind::Blocks => (json!({"resource_configuration": [{"component_name": "Typo"}]}), "CentosOS"),
        Kind::Map => (json!({"resource_configuration": {"Typo.ip_address": ""}}), "CentosOS"),
        Kind::V8 => (json!({"inputs": {"Typo": 1}}), "memory"),
    };
    scene.refuses(&kind.config("CentOS-static", wrong), &["Typo", there_is])
}

on_both_versions!(a_page_of_the_portal_is_no_host);
fn a_page_of_the_portal_is_no_host(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let (provider, argument, variable) =
        if kind == Kind::V8 { ("vra", "url", "VRA_URL") } else { ("vra7", "host", "VRA7_HOST") };
    let server = scene.cloud.env()[variable].trim_end_matches('/').to_owned();
    let config = kind.config("CentOS-static", kind.counted(3));
    let config = config.with_provider(provider, json!({argument: format!("{server}/vcac/org/lab/")}));
    scene.refuses(&config, &[&format!("`{argument}`"), "portal", &format!("{server}.")])?;
    assert_eq!(scene.cloud.stats()?.requests, 0);
    Ok(())
}

cases!(an_html_answer_is_called_that:
    vra7_always(Kind::Blocks, "always"),
    vra8_after_login(Kind::V8, "after-login"),
);
fn an_html_answer_is_called_that(kind: Kind, when: &str) -> Result<()> {
    let mut scene = kind.scene(&format!("[server]\nhtml = \"{when}\"\n"))?;
    let config = match kind {
        Kind::V8 => {
            Config::default().with(kind.address(), json!({"name": "it", "project_id": "a", "catalog_item_id": "b"}))
        }
        _ => kind.config("CentOS-static", json!({})),
    };
    scene.refuses(&config, &["an HTML page", "Check the address"])
}

on_both_versions!(a_rehearsal_reaches_only_its_own_simulator);
fn a_rehearsal_reaches_only_its_own_simulator(kind: Kind) -> Result<()> {
    let (mut scene, bystander) = (kind.scene("")?, kind.scene("")?);
    let (provider, argument, variable) =
        if kind == Kind::V8 { ("vra", "url", "VRA_URL") } else { ("vra7", "host", "VRA7_HOST") };
    let config = kind.config("CentOS-static", json!({}));
    scene.settle(&config.with_provider(provider, json!({argument: bystander.cloud.env()[variable]})))?;
    assert_eq!(bystander.cloud.stats()?.requests, 0);

    // State that no rehearsal made is refused, not dropped.
    let state = fs_err::read_to_string(scene.workspace.state_file())?;
    let id = scene.deployment()?["id"].as_str().unwrap_or_default().to_owned();
    let state = state.replace(&id, "5ca1ab1e-0000-4000-8000-000000000000").replace("\"deployment_id\"", "\"obsolete\"");
    fs_err::write(scene.workspace.state_file(), state)?;
    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["came from a real cloud"]);
    Ok(())
}

#[test]
fn a_wrong_password_is_tried_once_and_never_shown() -> Result<()> {
    let mut scene = Kind::Blocks.scene_on(Tool::TERRAFORM, &Kind::Blocks.options(""))?;
    scene.workspace.unset_env("VMUSTER_SIM");
    scene.workspace.set_env("VRA7_PASSWORD", "hunter2");
    scene.workspace.configure(&Kind::Blocks.config("CentOS-static", json!({"count": 15})))?;
    let outcome = scene.workspace.try_apply()?;
    assert_mentions(&outcome.errors()?[0], &["refused user", "tenant \"lab\""]);
    assert!(!outcome.to_string().contains("hunter2"));
    assert_eq!(scene.cloud.stats()?.requests, 1);
    Ok(())
}
