//! Arguments that only vRA 8 has.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::Config;

use crate::scene::Kind::V8;
use crate::support::assert_mentions;

const INLINE: &str = "inputs:\n  cpu:\n    type: integer\n    default: 1\nresources:\n  box:\n    type: Cloud.Machine\n    \
                      properties:\n      count: COUNT\n      cpuCount: $${input.cpu}\n      networks:\n        - assignment: static\n";

fn from_blueprint(arguments: Value) -> Config {
    let config = V8.config("CentOS-static", json!({"catalog_item_id": null}));
    config.with(V8.address(), arguments).with_data("vra_blueprint.it", json!({"name": "CentOS-static"}))
}

#[test]
fn inputs_name_and_description_change_in_place() -> Result<()> {
    let mut scene = V8.scene("")?;
    let inputs = json!({"cpu": 2, "note": "007", "password": "hunter2"});
    let config = V8.config("CentOS-static", json!({"inputs": inputs, "description": "First", "expand_project": true}));
    assert_eq!(scene.settle(&config)?, ["provision"]);
    assert_eq!(scene.cloud.vra_requests()?[0].sent, inputs);
    assert_eq!(scene.cloud.vra_deployments()?[0].description, "First");
    assert_eq!(scene.deployment()?["project"][0]["name"], "lab");
    assert_eq!(scene.deployment()?["lease_expire_at"], "0001-01-01T00:00:00.000Z");

    let config = config.with_each(&json!({"name": "R&D <é>", "description": null}));
    assert!(scene.settle(&config)?.is_empty());
    let renamed = scene.cloud.vra_deployments()?.remove(0);
    assert_eq!(json!([renamed.name, renamed.description]), json!(["R&D <é>", ""]));

    let config = config.with_each(&json!({"inputs": {"password": "hunter3"}, "reason": "Leaked"}));
    assert_eq!(scene.change(&config)?, ["update"]);
    let request = scene.cloud.vra_requests()?.remove(1);
    assert_eq!(json!([request.sent["password"], request.reasons]), json!(["hunter3", "Leaked"]));

    assert_eq!(scene.settle(&config.with_each(&json!({"inputs": {"cpu": null}})))?, ["update"]);
    assert_eq!(scene.cloud.vra_machines()?[0].cpus, 1);
    Ok(())
}

#[test]
fn a_blueprint_moves_to_another_version() -> Result<()> {
    let mut scene = V8.scene("")?;
    let config =
        |version| from_blueprint(json!({"blueprint_id": "${data.vra_blueprint.it.id}", "blueprint_version": version}));
    scene.change(&config("1"))?;
    assert_eq!(scene.settle(&config("2"))?, ["update"]);
    assert_eq!(json!(scene.cloud.vra_deployments()?[0].version), "2");
    assert_mentions(&scene.refusal(&config("9"))?, &["version \"9\""]);
    Ok(())
}

#[test]
fn new_content_is_sent_once_though_it_waits_for_approval() -> Result<()> {
    let mut scene = V8.scene("")?;
    let config =
        |count| from_blueprint(json!({"blueprint_content": INLINE.replace("COUNT", count), "inputs": {"cpu": 2}}));
    scene.change(&config("1"))?;
    scene.cloud.set_rules(&json!([{"approval": "hold"}]))?;
    assert_mentions(&scene.refusal(&config("2"))?, &["waiting for approval"]);
    scene.cloud.approve(&scene.cloud.wait_for_approval()?)?;
    scene.settle(&config("2"))?;
    assert_eq!(scene.actions()?, ["provision", "update"]);
    assert_eq!(scene.cloud.vra_machines()?.iter().map(|it| it.cpus).collect::<Vec<_>>(), [2, 2]);
    Ok(())
}

#[test]
fn another_item_version_replaces_it_and_another_project_is_refused() -> Result<()> {
    let mut scene = V8.scene("groups = [\"lab\", \"other\"]\n")?;
    let config = |version| V8.config("CentOS-static", json!({"catalog_item_version": version}));
    scene.apply(&config("1"))?;
    assert_eq!(scene.change(&config("2"))?, ["destroy", "provision"]);
    let moved = config("2").with_data("vra_project.lab", json!({"name": "other"}));
    assert_mentions(&scene.refusal(&moved)?, &["project cannot change"]);
    assert_eq!(scene.actions()?.len(), 3);
    Ok(())
}
