//! State as the official providers wrote it opens with no change.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::{Config, Tool, merged};

use crate::scene::Kind;
use crate::support::Scene;

/// Makes a deployment of two CPUs, and returns its state.
fn deployed(kind: Kind) -> Result<(Scene, Value)> {
    let mut scene = Kind::Map.scene("")?;
    scene.apply(
        &Kind::Map
            .config("CentOS-static", json!({"resource_configuration": {"CentosOS.cpu": 2, "CentosOS.tier": "gold"}})),
    )?;
    let made = scene.deployment()?;
    scene.workspace = kind.workspace(Tool::OPENTOFU, &scene.cloud)?;
    Ok((scene, made))
}

fn in_form_of(kind: Kind) -> Value {
    match kind {
        Kind::Map => {
            json!({"resource_configuration": {"CentosOS.cpu": "2", "CentosOS.ip_address": "", "CentosOS.tier": "gold"}})
        }
        _ => {
            json!({"resource_configuration": [{"component_name": "CentosOS", "configuration": {"cpu": "2", "tier": "gold"}}]})
        }
    }
}

cases!(the_flat_state_of_terraform_0_11_opens:
    opentofu(Tool::OPENTOFU, "vra7_deployment", "catalog_item_name"),
    terraform(Tool::TERRAFORM, "vra7_resource", "catalog_name"),
);
fn the_flat_state_of_terraform_0_11_opens(tool: Tool, kind: &str, item: &str) -> Result<()> {
    let (mut scene, made) = deployed(Kind::Map)?;
    scene.workspace = Kind::Map.workspace(tool, &scene.cloud)?;
    let address = format!("{kind}.it");
    scene
        .workspace
        .configure(&Config::default().with(&address, merged(json!({item: "CentOS-static"}), in_form_of(Kind::Map))))?;
    let attributes = json!({
        "id": made["id"], item: "CentOS-static", "request_status": "SUCCESSFUL", "wait_timeout": "15",
        "resource_configuration.%": "3", "resource_configuration.CentosOS.cpu": "2",
        "resource_configuration.CentosOS.ip_address": "", "resource_configuration.CentosOS.tier": "gold",
    });
    let resource =
        json!({"type": kind, "provider": "provider.vra7", "primary": {"id": made["id"], "attributes": attributes}});
    let module = json!({"path": ["root"], "outputs": {}, "resources": {&address: resource}});
    let state =
        json!({"version": 3, "terraform_version": "0.11.11", "serial": 1, "lineage": "old", "modules": [module]});
    fs_err::write(scene.workspace.state_file(), state.to_string())?;
    scene
        .workspace
        .run(&["state", "replace-provider", "-auto-approve", "--", "-/vra7", Kind::Map.provider().source()])?
        .success()?;

    scene.workspace.check_plan_is_empty()?;
    assert_eq!(
        scene.workspace.refresh()?[&address]["resource_configuration"]["CentosOS.ip_address"],
        made["ip_address"]
    );
    Ok(())
}

cases!(the_state_of_any_version_opens_in_either_provider: blocks(Kind::Blocks, &[0, 1, 3]), map(Kind::Map, &[0, 3]));
fn the_state_of_any_version_opens_in_either_provider(kind: Kind, versions: &[u8]) -> Result<()> {
    let (mut scene, made) = deployed(kind)?;
    let config = kind.config("CentOS-static", in_form_of(kind));
    scene.workspace.configure(&config)?;
    for &version in versions {
        fs_err::write(scene.workspace.state_file(), state_of(version, kind, &made).to_string())?;
        // Across the two forms, one apply records the custom property, and asks nothing of vRA.
        if (version == 0) != (kind == Kind::Map) {
            assert!(scene.change(&config)?.is_empty());
        }
        scene.workspace.check_plan_is_empty()?;
    }

    // That provider leaves no journal, and plans nothing when all is left out. It shows a change for a single key, and we make it.
    fs_err::remove_dir_all(scene.workspace.path().join(".terraform/vmuster"))?;
    fs_err::write(
        scene.workspace.state_file(),
        state_of(if kind == Kind::Map { 0 } else { 3 }, kind, &made).to_string(),
    )?;
    scene.workspace.configure(&kind.config("CentOS-static", json!({})))?;
    scene.workspace.check_plan_is_empty()?;
    let fewer = vmuster_testkit::vra::component(kind == Kind::Map, "CentosOS", 1, json!({"cpu": 2}));
    assert_eq!(scene.change(&kind.config("CentOS-static", fewer))?, ["reconfigure"]);
    assert!(scene.cloud.vra_machines()?[0].properties.is_empty());
    Ok(())
}

fn state_of(version: u8, kind: Kind, made: &Value) -> Value {
    let block = |more| json!({"resource_configuration": [merged(in_form_of(Kind::Blocks)["resource_configuration"][0].take(), more)]});
    let own = match version {
        0 => in_form_of(Kind::Map),
        1 => block(json!({"cluster": 1, "ip_address": "", "status": "On"})),
        _ => block(
            json!({"cluster": 1, "instances": [{"name": made["machines"][0]["name"], "ip_address": "", "properties": {"cpu": "2"}}]}),
        ),
    };
    let attributes = merged(json!({"id": made["id"], "catalog_item_name": "CentOS-static", "wait_timeout": 15}), own);
    let resource = json!({
        "mode": "managed", "type": "vra7_deployment", "name": "it", "provider": format!("provider[\"{}\"]", kind.provider().source()),
        "instances": [{"schema_version": 0, "attributes": attributes}],
    });
    json!({"version": 4, "terraform_version": "0.13.7", "serial": 1, "lineage": "old", "resources": [resource]})
}

#[test]
fn the_instances_of_a_block_keep_their_stored_order() -> Result<()> {
    const INSTANCES: &str = "/resources/0/instances/0/attributes/resource_configuration/0/instances";
    let mut scene = Kind::Blocks.scene("")?;
    scene.apply(&Kind::Blocks.three_tier(2, 1))?;
    let mut state: Value = serde_json::from_slice(&fs_err::read(scene.workspace.state_file())?)?;
    let stored = state.pointer_mut(INSTANCES).and_then(Value::as_array_mut).expect("the state has instances");
    stored.reverse();
    let names = |instances: &[Value]| instances.iter().map(|it| it["name"].clone()).collect::<Vec<_>>();
    let before = names(stored);
    fs_err::write(scene.workspace.state_file(), state.to_string())?;

    scene.apply(&Kind::Blocks.three_tier(3, 1))?;
    let after = scene.deployment()?["resource_configuration"][0]["instances"].as_array().map(|it| names(it));
    assert_eq!(after.as_ref().map(|names| (&names[..2], names.len())), Some((&before[..], 3)));
    Ok(())
}
