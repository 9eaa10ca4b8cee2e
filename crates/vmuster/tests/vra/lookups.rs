//! Import, data sources and logins.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::{Config, Tool};

use crate::scene::{Kind, with_each_provider};
use crate::support::assert_mentions;

with_each_provider!(an_imported_deployment_needs_no_request_and_can_be_changed);
fn an_imported_deployment_needs_no_request_and_can_be_changed(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = kind.three_tier(2, 2);
    scene.apply(&config)?;
    let made = scene.deployment()?;

    scene.workspace = kind.workspace(Tool::TERRAFORM, &scene.cloud)?;
    scene.workspace.configure(&config)?;
    let nothing =
        scene.workspace.run(&["import", "-no-color", kind.address(), "5ca1ab1e-0000-4000-8000-000000000000"])?;
    assert_mentions(&nothing, &["Nothing to import"]);
    scene.workspace.import(kind.address(), made["id"].as_str().unwrap_or_default())?;
    assert_eq!(scene.deployment()?["machines"], made["machines"]);
    // An import of vRA 8 cannot know which inputs are configured, so one apply records them.
    if kind == Kind::V8 {
        assert!(scene.change(&config)?.is_empty());
    }
    scene.workspace.check_plan_is_empty()?;
    assert_eq!(scene.change(&kind.three_tier(1, 2))?.len(), 1);
    Ok(())
}

#[test]
fn an_import_on_vra7_has_the_reasons_of_the_request() -> Result<()> {
    let (kind, mut scene) = (Kind::Blocks, Kind::Blocks.scene("")?);
    let config = kind.config("CentOS-static", json!({"reasons": "Why not"}));
    scene.apply(&config)?;
    let made = scene.deployment()?;

    scene.workspace = kind.workspace(Tool::OPENTOFU, &scene.cloud)?;
    scene.workspace.configure(&config)?;
    scene.workspace.import(kind.address(), made["id"].as_str().unwrap_or_default())?;
    assert_eq!(scene.deployment()?["reasons"], "Why not");
    scene.workspace.check_plan_is_empty()
}

#[test]
fn the_data_source_of_vra7_finds_a_deployment_by_either_id() -> Result<()> {
    let mut scene = Kind::Blocks.scene("")?;
    let properties = json!([{"component_name": "CentosOS", "configuration": {"tier": "gold"}}]);
    let config = (Kind::Blocks
        .config("CentOS-static", json!({"reasons": "Why not", "resource_configuration": properties})))
    .with_data("vra7_deployment.a", json!({"id": "${vra7_deployment.it.id}"}))
    .with_data("vra7_deployment.b", json!({"deployment_id": "${vra7_deployment.it.deployment_id}"}))
    .with_output("found", "${[data.vra7_deployment.a, data.vra7_deployment.b]}");
    scene.settle(&config)?;
    let (made, found) = (scene.deployment()?, scene.workspace.state()?.outputs["found"].clone());
    assert_eq!(found[0], found[1]);
    for name in
        ["id", "deployment_id", "name", "reasons", "catalog_item_name", "businessgroup_name", "owners", "machines"]
    {
        assert_eq!(found[0][name], made[name], "{name}");
    }
    for it in [&made, &found[0]] {
        assert_eq!(it["resource_configuration"][0]["instances"][0]["properties"]["tier"], "gold");
    }
    Ok(())
}

#[test]
fn the_data_sources_of_vra8_find_things_by_name_and_by_id() -> Result<()> {
    let mut scene = Kind::V8.scene("")?;
    let config = (Kind::V8.config("CentOS-static", json!({"inputs": {"cpu": 2}})))
        .with_data("vra_project.b", json!({"id": "${data.vra_project.lab.id}"}))
        .with_data("vra_catalog_item.b", json!({"id": "${data.vra_catalog_item.item.id}", "expand_versions": true, "expand_projects": true}))
        .with_data("vra_blueprint.a", json!({"name": "Three-tier", "project_id": "${data.vra_project.lab.id}"}))
        .with_data("vra_blueprint.b", json!({"id": "${data.vra_blueprint.a.id}"}))
        .with_data("vra_deployment.a", json!({"name": "it", "depends_on": ["vra_deployment.it"]}))
        .with_data("vra_deployment.b", json!({"id": "${vra_deployment.it.id}", "expand_resources": true, "expand_last_request": true}))
        .with_output("found", "${[data.vra_project.b.name, data.vra_catalog_item.b, data.vra_blueprint.b, data.vra_deployment.a, data.vra_deployment.b]}");
    scene.settle(&config)?;
    let (made, found) = (scene.deployment()?, scene.workspace.state()?.outputs["found"].clone());
    let size = |list: &Value| list.as_array().map(Vec::len);
    assert_eq!(
        json!([found[0], found[1]["projects"][0]["name"], size(&found[1]["versions"])]),
        json!(["lab", "lab", 2])
    );
    assert_mentions(&found[1]["schema"], &["memory"]);
    assert_eq!(found[2]["name"], "Three-tier");
    assert_eq!(
        json!([found[3]["id"], found[3]["ip_address"], found[3]["inputs"]["cpu"]]),
        json!([made["id"], made["ip_address"], "2"])
    );
    assert_eq!([&found[4]["resources"], &found[4]["last_request"]], [&made["resources"], &made["last_request"]]);

    let elsewhere = config.clone().with_data("vra_catalog_item.b", json!({"project_id": "other"}));
    assert_mentions(&scene.refusal(&elsewhere)?, &["not available in project"]);
    let ignored = config.with_data("vra_project.b", json!({"description": "Mine"}));
    assert_mentions(&scene.refusal(&ignored)?, &["`description`", "not supported"]);
    Ok(())
}

cases!(vra8_logs_in_with:
    a_password("8", &[("username", "VMUSTER_SIM_USERNAME"), ("password", "VMUSTER_SIM_PASSWORD"), ("domain", "VMUSTER_SIM_DOMAIN")]),
    an_access_token("8", &[("access_token", "VMUSTER_SIM_ACCESS_TOKEN")]),
    the_refresh_token_of_version_nine("9", &[("refresh_token", "VRA_REFRESH_TOKEN"), ("organization", "VCFA_ORGANIZATION")]),
);
fn vra8_logs_in_with(version: &str, arguments: &[(&str, &str)]) -> Result<()> {
    let mut scene = Kind::V8.scene(&format!("[vra8]\nversion = \"{version}\"\n"))?;
    for variable in ["VMUSTER_SIM", "VRA_REFRESH_TOKEN", "VCFA_ORGANIZATION"] {
        scene.workspace.unset_env(variable);
    }
    let block =
        arguments.iter().map(|(argument, variable)| (*argument, scene.cloud.env()[*variable].as_str())).collect();
    let config = Config::default()
        .with_data("vra_project.lab", json!({"name": "lab"}))
        .with_output("id", "${data.vra_project.lab.id}");
    if version == "9" {
        assert_mentions(&scene.refusal(&config)?, &["no login"]);
    }
    scene.apply(&config.with_provider("vra", block))?;
    assert_eq!(scene.workspace.state()?.outputs["id"], scene.cloud.env()["VMUSTER_SIM_PROJECT_ID"]);
    Ok(())
}
