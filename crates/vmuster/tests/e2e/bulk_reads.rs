//! One read of a vApp serves all that is in it.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::vcd::{Lab, internal_disk, vapp_with};

use crate::support::{Scene, instant};

#[test]
fn three_vms_among_5000_vapps_take_a_handful_of_requests() -> Result<()> {
    let alone = requests_of_a_plan(Lab::new(1, 3), "")?;
    let in_a_crowd = requests_of_a_plan(Lab::new(1, 3), "vdc = [{ name = \"lab-vdc\", other_vapps = 5000 }]")?;

    assert!(in_a_crowd <= alone && in_a_crowd <= 15, "{in_a_crowd} requests, and {alone} in an empty VDC");
    Ok(())
}

#[test]
fn children_without_their_spec_cost_requests_but_still_plan_clean() -> Result<()> {
    let with_spec = requests_of_a_plan(Lab::new(1, 3), "")?;
    let without = requests_of_a_plan(Lab::new(1, 3), "server.children_carry_spec = false")?;

    assert!(without <= with_spec + 3, "{without} requests, and {with_spec} with the spec");
    Ok(())
}

#[test]
fn a_deleted_parent_takes_all_of_its_children_out_of_the_state() -> Result<()> {
    const DISK: &str = "vcd_vm_internal_disk.data";
    let network = json!({"name": "private", "vapp_name": "${vcd_vapp.lab.name}", "gateway": "192.168.7.1", "prefix_length": "24"});
    let config = vapp_with(&["db", "web"])
        .with("vcd_vapp_network.private", network)
        .with(DISK, internal_disk("vcd_vapp_vm.web", 0));
    let scene = Scene::applied(&config)?;
    let whole = scene.cloud.condition()?;

    scene.cloud.delete_vm("web")?;
    assert_eq!(scene.workspace.plan()?.actions(), ["create vcd_vapp_vm.web".to_owned(), format!("create {DISK}")]);

    scene.cloud.delete_group("lab")?;
    assert_eq!(scene.workspace.refresh()?.addresses(), [""; 0]);

    scene.apply_again()?;
    assert_eq!(scene.cloud.condition()?, whole);
    Ok(())
}

fn requests_of_a_plan(lab: Lab, world: &str) -> Result<u32> {
    let mut scene = Scene::on(&instant().world(world))?;
    scene.apply(&lab.config())?;
    let before = scene.cloud.stats()?;
    scene.workspace.check_plan_is_empty()?;
    Ok((scene.cloud.stats()? - before).requests)
}
