//! The configurations in `examples/`, from first apply to destroy.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;

use crate::scene::{Scene, instant};
use crate::support::example;

under_both_engines!(fleet);
fn fleet(engine: Tool) -> Result<()> {
    let scene = Scene::fleet(engine, &instant(), 3)?;
    scene.workspace.apply()?;
    let (addresses, vms) = (&scene.workspace.state()?.outputs["addresses"], scene.cloud.azure_vms()?);
    assert_eq!(vms.len(), 3);
    assert!(vms.iter().all(|vm| addresses[&vm.name] == vm.ips[0]), "{addresses}");
    scene.workspace.check_plan_is_empty()?;
    scene.destroy()
}

under_both_engines!(network);
fn network(engine: Tool) -> Result<()> {
    let mut scene = Scene::under(engine, &instant())?;
    scene.workspace.configure_from(&example("azure-network"))?;
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()?;

    scene.workspace.set_env("TF_VAR_open_ports", "{ https = 443, ssh = 22 }");
    scene.workspace.set_env("TF_VAR_web_range", "10.1.9.0/24");
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()?;
    let web = scene.cloud.arm_get(scene.workspace.state()?.outputs["subnets"]["web"].as_str().unwrap())?;
    assert_eq!(web["properties"]["addressPrefix"], "10.1.9.0/24");
    let group = scene.cloud.arm_get(web["properties"]["networkSecurityGroup"]["id"].as_str().unwrap())?;
    let mut rules: Vec<_> =
        group["properties"]["securityRules"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    rules.sort_by_key(ToString::to_string);
    assert_eq!(json!(rules), json!(["https", "ssh"]));
    scene.destroy()
}
