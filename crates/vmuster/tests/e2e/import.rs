//! Importing by the official provider's ids.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::vcd::{larger_root_disk, vapp_with};
use vmuster_testkit::{Config, Tool, merged};

use crate::support::{Scene, assert_mentions, instant};

const WEB: &str = "vcd_vapp_vm.web";

#[test]
fn what_someone_else_made_imports_and_is_then_ours() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    scene.stranger(&config())?.apply()?;
    let tasks = scene.cloud.tasks()?;
    scene.workspace.configure(&config())?;

    scene.workspace.import("vcd_vapp.lab", "lab.lab-vdc.lab")?;
    scene.workspace.import("vcd_vapp_org_network.lab", "lab.lab-vdc.lab.lab-net")?;
    scene.workspace.import(WEB, "lab.lab-vdc.lab.web")?;
    let db = scene.cloud.vm("db")?.id;
    scene.workspace.import("vcd_vapp_vm.db", &format!("lab.lab-vdc.lab.{db}"))?;

    scene.check_settled()?;
    assert_eq!(scene.cloud.tasks()?, tasks);

    let id = scene.cloud.vm("web")?.id;
    scene.apply(&config().with(WEB, json!({"memory": 4096})))?;
    let web = scene.cloud.vm("web")?;
    assert_eq!((web.id, web.memory), (id, 4096));
    scene.destroy().map(drop)
}

#[test]
fn a_disk_override_grows_the_disk_of_an_imported_vm() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    scene.apply(&config())?;
    scene.workspace.run(&["state", "rm", WEB])?.success()?;
    scene.workspace.import(WEB, "lab.lab-vdc.lab.web")?;
    let id = scene.cloud.vm("web")?.id;
    let overridden =
        |change| config().with(WEB, json!({"override_template_disk": [merged(larger_root_disk(), change)]}));

    assert_eq!(scene.apply(&overridden(json!({})))?.0.len(), 1);

    assert_eq!(scene.cloud.vm("web")?.id, id);
    assert_eq!(scene.workspace.refresh()?[WEB]["internal_disk"][0]["size_in_mb"], 32768);
    scene.check_settled()?;
    scene.apply(&overridden(json!({"size_in_mb": 20480})))?.assert_none();
    assert_mentions(&scene.refusal(&overridden(json!({"unit_number": 3})))?, &["override_template_disk", "0:3"]);
    Ok(())
}

#[test]
fn another_separator_allows_dots_in_names() -> Result<()> {
    let config = config().with(WEB, json!({"name": "web.example.org"}));
    let mut scene = Scene::applied(&config)?;
    scene.workspace.run(&["state", "rm", WEB])?.success()?;
    scene.workspace.set_env("VCD_IMPORT_SEPARATOR", "/");

    scene.workspace.import(WEB, "lab/lab-vdc/lab/web.example.org")?;

    scene.check_settled()
}

cases!(a_bad_id_is_explained:
    too_few_parts("lab.web", &["org", "vdc", "vapp"]),
    no_such_vm("lab.lab-vdc.lab.ghost", &["ghost"]),
);
fn a_bad_id_is_explained(id: &str, words: &[&str]) -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&[]))?;
    scene.workspace.configure(&vapp_with(&["web"]))?;

    let outcome = scene.workspace.run(&["import", "-no-color", WEB, id])?;

    assert!(!outcome.status.success());
    assert_mentions(&outcome.stderr, words);
    scene.check_all_recorded()
}

/// An import records `org` and `vdc`, so the configuration has to name them.
fn config() -> Config {
    vapp_with(&["db", "web"]).with_each(&json!({"org": "lab", "vdc": "lab-vdc"}))
}
