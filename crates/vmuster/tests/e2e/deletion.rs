//! Only a confirmed absence removes a resource from the state.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Config;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::vapp_with;

use crate::support::{Scene, instant};

cases!(a_deleted_vm_is_made_again: answered_with_403(403), answered_with_404(404));
fn a_deleted_vm_is_made_again(status: u16) -> Result<()> {
    let scene = applied_where_absence_is(status)?;
    let db = scene.cloud.vm("db")?;
    scene.cloud.delete_vm("web")?;

    assert_eq!(scene.workspace.plan()?.actions(), ["create vcd_vapp_vm.web"]);
    scene.apply_again()?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["db", "web"]);
    assert_eq!(scene.cloud.vm("db")?, db);
    scene.check_settled()
}

cases!(a_deleted_vapp_is_made_again_whole: answered_with_403(403), answered_with_404(404));
fn a_deleted_vapp_is_made_again_whole(status: u16) -> Result<()> {
    let scene = applied_where_absence_is(status)?;
    scene.cloud.delete_group("lab")?;

    assert_eq!(
        scene.workspace.plan()?.actions(),
        ["create vcd_vapp.lab", "create vcd_vapp_org_network.lab", "create vcd_vapp_vm.db", "create vcd_vapp_vm.web",]
    );
    scene.apply_again()?;

    assert_eq!(scene.vms_that_are(Power::On)?, ["db", "web"]);
    scene.check_settled()
}

#[test]
fn destroying_what_is_already_gone_succeeds() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["db", "web"]))?;
    scene.cloud.delete_group("lab")?;

    let destroy = ["destroy", "-auto-approve", "-json", "-refresh=false"];
    scene.workspace.run(&destroy)?.success()?;

    assert!(scene.workspace.state()?.addresses().is_empty());
    Ok(())
}

#[test]
fn a_new_vm_of_the_same_name_is_not_mistaken_for_ours() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["web"]))?;
    scene.cloud.delete_vm("web")?;
    scene.add_strangers_vm("web", true)?;

    assert_eq!(scene.workspace.plan()?.actions(), ["create vcd_vapp_vm.web"]);
    Ok(())
}

#[test]
fn a_new_vapp_of_the_same_name_keeps_its_network_through_our_destroy() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&[]))?;
    scene.cloud.delete_group("lab")?;
    scene.stranger(&vapp_with(&[]))?.apply()?;

    assert_eq!(scene.workspace.plan()?.actions(), ["create vcd_vapp.lab", "create vcd_vapp_org_network.lab"]);
    scene.workspace.run(&["destroy", "-auto-approve", "-json", "-refresh=false"])?.success()?;

    assert_eq!(scene.cloud.groups()?[0].networks, ["lab-net"]);
    Ok(())
}

#[test]
fn a_clone_can_take_the_place_of_its_source() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.stranger(&vapp_with(&["web"]).with("vcd_vapp_vm.web", json!({"power_on": false})))?.apply()?;
    let source = scene.cloud.groups()?.remove(0).id;
    let clone = json!({"name": "moved", "source_type": "vapp", "source_id": source, "delete_source": true});

    scene.apply(&Config::default().with("vcd_cloned_vapp.moved", clone))?;

    assert_eq!(scene.cloud.vm("web")?.group, "moved");
    scene.check_settled()
}

cases!(a_failed_read_drops_nothing:
    error_500("error-500"),
    lost_reply("lost-reply"),
    expired_login("expired-login"),
);
fn a_failed_read_drops_nothing(fault: &str) -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["db", "web"]))?;
    let (state, tasks) = (scene.workspace.state()?, scene.cloud.tasks()?);
    scene.cloud.fault_next(fault, "GET /api/vApp/", u32::MAX)?;

    scene.workspace.try_apply()?.errors()?;
    let refresh = ["apply", "-refresh-only", "-auto-approve", "-json"];
    scene.workspace.run(&refresh)?.errors()?;

    assert_eq!(scene.workspace.state()?, state);
    assert_eq!(scene.cloud.tasks()?, tasks);
    Ok(())
}

fn applied_where_absence_is(status: u16) -> Result<Scene> {
    let mut scene = Scene::on(&instant().world(format!("[server]\nmissing_entity_status = {status}")))?;
    scene.apply(&vapp_with(&["db", "web"]))?;
    Ok(scene)
}
