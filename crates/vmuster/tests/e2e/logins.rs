//! Token files, System users and the request log.

use std::path::PathBuf;

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::Config;
use vmuster_testkit::vcd::{Lab, vapp_with};

use crate::support::{Scene, assert_mentions};

const SERVICE_ACCOUNT: &str = "service_account_token_file";
const WARNING: &str = "A token file is sensitive";

/// A scene whose only credentials are in a file of this kind, as a Windows editor saves it.
fn with_token_file(kind: &str, variable: &str) -> Result<(Scene, PathBuf, Value)> {
    let mut scene = Scene::new()?;
    scene.workspace.unset_env("VCD_USER");
    scene.workspace.unset_env("VCD_PASSWORD");
    let path = scene.workspace.path().join("token.json");
    let contents = json!({"refresh_token": scene.cloud.env()[variable], "note": "kept"});
    fs::write(&path, format!("\u{feff}{contents:#}\n").replace('\n', "\r\n"))?;
    Ok((scene, path.clone(), json!({"auth_type": kind, kind: path})))
}

#[test]
fn an_api_token_file_is_left_alone_and_warned_about_until_allowed() -> Result<()> {
    let (mut scene, path, provider) = with_token_file("api_token_file", "VMUSTER_SIM_API_TOKEN")?;
    let (before, lab) = (fs::read(&path)?, Lab::new(1, 1));
    let config = lab.config().with_provider("vcd", provider);
    scene.workspace.configure(&config)?;

    assert!(scene.workspace.apply()?.stdout.contains(WARNING));
    lab.check(&scene.cloud)?;
    assert_eq!(fs::read(&path)?, before);

    scene.workspace.configure(&config.with_provider("vcd", json!({"allow_api_token_file": true})))?;
    assert!(!scene.workspace.apply()?.stdout.contains(WARNING));
    Ok(())
}

#[test]
fn a_service_account_outlives_its_first_token() -> Result<()> {
    let (mut scene, path, provider) = with_token_file(SERVICE_ACCOUNT, "VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN")?;
    let (permissions, lab) = (fs::metadata(&path)?.permissions(), Lab::new(1, 2));
    scene.cloud.fault_next("expired-login", "recomposeVApp", 1)?;

    scene.apply(&lab.config().with_provider("vcd", provider))?;
    lab.check(&scene.cloud)?;
    scene.destroy()?;

    let saved: Value = serde_json::from_slice(&fs::read(&path)?)?;
    assert_ne!(saved["refresh_token"], scene.cloud.env()["VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN"]);
    assert_eq!((&saved["note"], fs::metadata(&path)?.permissions()), (&json!("kept"), permissions));
    Ok(())
}

#[test]
fn providers_that_start_together_share_one_service_account() -> Result<()> {
    let (mut scene, _, provider) = with_token_file(SERVICE_ACCOUNT, "VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN")?;
    let (mut config, mut blocks) = (Config::default(), Vec::new());
    for alias in ["a", "b", "c", "d"] {
        config = config.with(&format!("vcd_vapp.{alias}"), json!({"name": alias, "provider": format!("vcd.{alias}")}));
        blocks.push(provider.clone());
        blocks.last_mut().unwrap()["alias"] = alias.into();
    }

    scene.apply(&config.with_provider("vcd", blocks.into()))?;

    assert_eq!((scene.cloud.groups()?.len(), scene.cloud.stats()?.logins), (4, 4));
    scene.check_settled()
}

#[test]
fn a_spent_token_is_explained_and_stays_in_its_file() -> Result<()> {
    let (mut scene, path, provider) = with_token_file(SERVICE_ACCOUNT, "VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN")?;
    let first = fs::read(&path)?;
    scene.apply(&Config::default().with("vcd_vapp.lab", json!({"name": "lab"})).with_provider("vcd", provider))?;
    fs::write(&path, &first)?;

    let outcome = scene.workspace.try_apply()?;

    assert_mentions(&outcome.only_error()?, &["single-use", "token.json"]);
    assert!(!outcome.stdout.contains(&scene.cloud.env()["VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN"]));
    assert_eq!(fs::read(&path)?, first);
    Ok(())
}

cases!(a_system_user_manages_an_organization:
    named_by_the_provider(json!({"sysorg": "System"}), &json!({})),
    named_by_each_resource(json!({"org": "System"}), &json!({"org": "lab"})),
);
fn a_system_user_manages_an_organization(provider: Value, each: &Value) -> Result<()> {
    let mut scene = Scene::new()?;
    scene.log_in_as_system();

    scene.apply(&vapp_with(&["db", "web"]).with_provider("vcd", provider).with_each(each))?;

    assert_eq!(scene.cloud.vms()?.len(), 2);
    scene.check_settled()?;
    scene.destroy().map(drop)
}

impl Scene {
    pub(crate) fn log_in_as_system(&mut self) {
        self.workspace.set_env("VCD_USER", &self.cloud.env()["VMUSTER_SIM_SYSTEM_USER"]);
        self.workspace.set_env("VCD_PASSWORD", &self.cloud.env()["VMUSTER_SIM_SYSTEM_PASSWORD"]);
    }
}

#[test]
fn saml_is_refused_by_name() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.workspace.configure(&vapp_with(&[]).with_provider("vcd", json!({"auth_type": "saml_adfs"})))?;

    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["SAML", "not supported"]);
    assert_eq!(scene.cloud.stats()?.requests, 0);
    Ok(())
}

#[test]
fn the_log_has_a_line_for_each_request_and_no_secret() -> Result<()> {
    let scene =
        Scene::applied(&vapp_with(&["web"]).with_provider("vcd", json!({"logging": true, "logging_file": "api.log"})))?;

    let log = fs::read_to_string(scene.workspace.path().join("api.log"))?;

    let lines: Vec<Vec<_>> = log.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(lines.len().to_string(), scene.cloud.stats()?.requests.to_string());
    assert!(lines.iter().all(|line| line.len() == 6 && line[4].ends_with("ms")), "{log}");
    assert_eq!(lines[1][1..4], ["POST", "/cloudapi/1.0.0/sessions", "200"]);
    assert!(!log.contains(&scene.cloud.env()["VCD_PASSWORD"]));
    Ok(())
}
