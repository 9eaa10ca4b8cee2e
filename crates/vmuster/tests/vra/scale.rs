//! Large deployments, and many of them.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;

use crate::scene::{Kind, on_both_versions};

on_both_versions!(a_deployment_of_45_machines_is_read_whole);
fn a_deployment_of_45_machines_is_read_whole(kind: Kind) -> Result<()> {
    let world = "other_items = 30\n[server]\nmax_page_size = 20\n[[item]]\nname = \"Big\"\n[[item.component]]\nname = \"node.a\"\ncount = 45\n";
    let mut scene = kind.scene(world)?;
    scene.settle(&kind.config("Big", json!({})))?;
    let deployment = scene.deployment()?;
    assert_eq!(deployment["ip_addresses"].as_array().map(Vec::len), Some(45));
    let in_its_form =
        if kind == Kind::V8 { &deployment["resources"] } else { &deployment["resource_configuration"][0]["instances"] };
    assert!(in_its_form.as_array().is_some_and(|machines| machines.len() >= 45));
    Ok(())
}

on_both_versions!(many_deployments_share_a_login_and_their_reads);
fn many_deployments_share_a_login_and_their_reads(kind: Kind) -> Result<()> {
    const COUNT: u32 = 20;
    let mut scene = kind.scene("other_deployments = 5\n[server]\nmax_page_size = 30\n")?;
    scene.workspace.set_parallelism(Some(COUNT));
    scene.apply(&kind.config("CentOS-static", kind.counted(COUNT)))?;
    let (applied, before) = (scene.workspace.state()?, scene.cloud.stats()?);
    // The data sources of vRA 8 are read by the process that plans.
    assert_eq!(before.logins, if kind == Kind::V8 { 2 } else { 1 });

    let refreshed = scene.workspace.refresh()?;
    let after = scene.cloud.stats()?;
    assert_eq!(applied.differences(&refreshed), [""; 0]);
    assert_eq!(after.logins - before.logins, 1);
    assert!(after.requests - before.requests < COUNT, "{} requests", after.requests - before.requests);

    scene.cloud.delete_group(applied[&format!("{}[7]", kind.address())]["name"].as_str().unwrap_or_default())?;
    assert_eq!(scene.workspace.plan()?.actions(), [format!("create {}[7]", kind.address())]);
    Ok(())
}

on_both_versions!(a_dozen_deployments_come_and_go_at_the_first_attempt_under_every_fault);
fn a_dozen_deployments_come_and_go_at_the_first_attempt_under_every_fault(kind: Kind) -> Result<()> {
    let mut scene = kind.scene_on(Tool::OPENTOFU, &kind.options("").unreliable().seed(1))?;
    scene.workspace.set_parallelism(Some(12));
    let config = kind.config("CentOS-dhcp", kind.counted(12)).with_each(&kind.patient());
    assert_eq!(scene.change(&config)?, ["provision"; 12]);
    scene.destroy_all()?;
    assert_eq!(scene.actions()?[12..], ["destroy"; 12]);
    Ok(())
}
