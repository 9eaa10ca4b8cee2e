//! Each way to sign in. Outside a rehearsal the provider block decides, so these point it at the simulator by hand.

use std::os::unix::fs::PermissionsExt;

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::{Config, Outcome};

use crate::scene::{GROUP, Scene, group, instant};
use crate::support::assert_mentions;

struct Visit(Scene);

impl Visit {
    /// Managed identity keeps the simulator's endpoint, and `az` is a script.
    fn new() -> Result<Self> {
        let mut visit = Self(Scene::on(&instant())?);
        visit.0.cloud.arm_put(GROUP, &json!({"location": "westeurope"}))?;
        let token =
            json!({"accessToken": visit.sim("ACCESS_TOKEN"), "expires_on": 4_102_444_800_u64, "tokenType": "Bearer"});
        let account = json!({"id": visit.0.cloud.env()["ARM_SUBSCRIPTION_ID"]});
        let script =
            format!("#!/bin/sh\ncase \"$2\" in show) echo '{account}';; get-access-token) echo '{token}';; esac\n");
        fs_err::set_permissions(visit.file("az", script)?, PermissionsExt::from_mode(0o755))?;
        let workspace = &mut visit.0.workspace;
        workspace.set_env("PATH", workspace.path().to_owned());
        workspace.unset_env("VMUSTER_SIM");
        workspace.unset_env("ARM_CLIENT_SECRET");
        Ok(visit)
    }

    fn sim(&self, name: &str) -> &str {
        &self.0.cloud.env()[&format!("VMUSTER_SIM_{name}")]
    }

    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<String> {
        let path = self.0.workspace.path().join(name);
        fs_err::write(&path, contents)?;
        Ok(path.display().to_string())
    }

    fn attempt(&mut self, provider: Value) -> Result<Outcome> {
        let config = Config::default()
            .with_provider("azurerm", provider)
            .with_data("azurerm_resource_group.it", json!({"name": "lab"}))
            .with_data("azurerm_client_config.it", json!({}))
            .with_output("me", "${data.azurerm_client_config.it}");
        self.0.workspace.configure(&config)?;
        self.0.workspace.try_apply()
    }

    fn check(&mut self, provider: Value) -> Result<()> {
        self.attempt(provider)?.success()?;
        let (me, env) = (&self.0.workspace.state()?.outputs["me"], self.0.cloud.env());
        assert_eq!([&me["tenant_id"], &me["subscription_id"]], [&env["ARM_TENANT_ID"], &env["ARM_SUBSCRIPTION_ID"]]);
        assert_eq!(me["object_id"].as_str().map(str::len), Some(36));
        Ok(())
    }
}

#[test]
fn by_secret_once_for_all_and_a_wrong_one_is_not_repeated_or_shown() -> Result<()> {
    let mut visit = Visit::new()?;
    let secret = visit.file("secret", format!("{}\r\n", visit.0.cloud.env()["ARM_CLIENT_SECRET"]))?;
    visit.check(json!({"client_secret_file_path": secret}))?;
    assert_eq!(visit.0.cloud.stats()?.logins, 1);

    visit.0.workspace.set_env("ARM_CLIENT_SECRET", "hunter2");
    let outcome = visit.attempt(json!({}))?;
    assert_mentions(&outcome.errors()?[0], &["cannot sign in", "AADSTS"]);
    assert!(!outcome.to_string().contains("hunter2"));
    assert_eq!(visit.0.requests()?.count(&["oauth2"]), 2);
    Ok(())
}

#[test]
fn by_certificate() -> Result<()> {
    let mut visit = Visit::new()?;
    let path = visit.file("it.pfx", visit.0.cloud.new_certificate("open sesame")?)?;
    let refused = visit.attempt(json!({"client_certificate_path": path}))?;
    assert_mentions(&refused.errors()?[0], &["client_certificate_password"]);
    visit
        .check(json!({"client_certificate": "${filebase64(\"it.pfx\")}", "client_certificate_password": "open sesame"}))
}

#[test]
fn by_oidc_from_each_source() -> Result<()> {
    let mut visit = Visit::new()?;
    visit.check(json!({"use_oidc": true, "oidc_token": visit.sim("OIDC_TOKEN")}))?;
    visit.check(json!({
        "use_oidc": true,
        "oidc_request_url": visit.sim("PIPELINES_URL"),
        "oidc_request_token": visit.sim("PIPELINES_TOKEN"),
        "ado_pipeline_service_connection_id": visit.sim("SERVICE_CONNECTION_ID"),
    }))?;

    for (variable, name) in
        [("ACTIONS_ID_TOKEN_REQUEST_URL", "GITHUB_URL"), ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "GITHUB_TOKEN")]
    {
        let value = visit.sim(name).to_owned();
        visit.0.workspace.set_env(variable, value);
    }
    visit.check(json!({"use_oidc": true}))?;

    let file = visit.file("token", visit.sim("OIDC_TOKEN"))?;
    visit.0.workspace.set_env("AZURE_FEDERATED_TOKEN_FILE", file);
    visit.0.workspace.unset_env("ACTIONS_ID_TOKEN_REQUEST_URL");
    visit.check(json!({"use_aks_workload_identity": true}))
}

#[test]
fn by_managed_identity_and_by_the_cli_with_its_subscription() -> Result<()> {
    let mut visit = Visit::new()?;
    let endpoint = visit.0.cloud.env()["ARM_MSI_ENDPOINT"].clone();
    visit.check(json!({"use_msi": true, "msi_endpoint": endpoint}))?;
    for name in ["ARM_USE_CLI", "ARM_SUBSCRIPTION_ID", "ARM_TENANT_ID", "ARM_CLIENT_ID"] {
        visit.0.workspace.unset_env(name);
    }
    visit.check(json!({}))
}

#[test]
fn a_rehearsal_reaches_its_simulator_whatever_the_provider_block_says() -> Result<()> {
    let (mut scene, decoy) = (Scene::on(&instant())?, Scene::on(&instant())?);
    let env = decoy.cloud.env();
    let elsewhere = json!({
        "metadata_host": env["ARM_METADATA_HOSTNAME"], "use_msi": true, "msi_endpoint": env["ARM_MSI_ENDPOINT"],
        "subscription_id": "another", "client_secret_file_path": "missing",
    });
    scene.apply(&group().with_provider("azurerm", elsewhere))?;
    assert_eq!((scene.cloud.azure_resources()?.len(), decoy.cloud.stats()?.connections), (1, 0));
    Ok(())
}
