//! Something that merely has the same name is never adopted.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Diagnostic;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::vapp_with;

use crate::support::Scene;

#[test]
fn a_strangers_vm() -> Result<()> {
    let mut scene = Scene::applied(&vapp_with(&[]))?;
    scene.add_strangers_vm("web", false)?;
    let theirs = scene.cloud.vm("web")?;
    scene.workspace.configure(&vapp_with(&["db", "web"]))?;

    for _attempt in 0..2 {
        let error = scene.workspace.try_apply()?.only_error()?;
        assert_eq!(error.address.as_deref(), Some("vcd_vapp_vm.web"));
        assert_duplicate(&error, "web");
        assert!(!scene.workspace.state()?.addresses().contains(&"vcd_vapp_vm.web"));
    }
    assert_eq!(scene.vms_that_are(Power::On)?, ["db"]);
    assert_eq!(scene.cloud.vm("web")?, theirs);
    Ok(())
}

#[test]
fn a_strangers_vapp_even_when_the_refusal_is_lost() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.stranger(&vapp_with(&[]))?.apply()?;
    scene.cloud.fault_next("lost-reply", "composeVApp", 1)?;
    scene.workspace.configure(&vapp_with(&[]))?;

    assert_duplicate(&scene.workspace.try_apply()?.only_error()?, "lab");
    assert!(scene.workspace.state()?.addresses().is_empty());
    Ok(())
}

#[test]
fn two_vms_of_one_name_in_one_configuration() -> Result<()> {
    let mut scene = Scene::new()?;
    let config = vapp_with(&["db", "web", "twin"]).with("vcd_vapp_vm.twin", json!({"name": "web"}));
    scene.workspace.configure(&config)?;

    for _attempt in 0..2 {
        assert_duplicate(&scene.workspace.try_apply()?.only_error()?, "web");
        assert_eq!(scene.workspace.state()?.of_type("vcd_vapp_vm").count(), 2);
    }
    assert_eq!(scene.vms_that_are(Power::On)?, ["db", "web"]);
    scene.check_all_recorded()
}

#[test]
fn two_vapps_of_one_name_in_one_configuration() -> Result<()> {
    let mut scene = Scene::new()?;
    let config = vapp_with(&[]).without("vcd_vapp_org_network.lab").with("vcd_vapp.twin", json!({"name": "lab"}));
    scene.workspace.configure(&config)?;

    for _attempt in 0..2 {
        assert_duplicate(&scene.workspace.try_apply()?.only_error()?, "lab");
        assert_eq!(scene.workspace.state()?.addresses().len(), 1);
    }
    scene.check_all_recorded()
}

/// The name is taken either in the cloud or by a create that is still under way.
#[track_caller]
fn assert_duplicate(error: &Diagnostic, name: &str) {
    let says = |text: &str| error.detail.contains(text);
    assert!(says(&format!("\"{name}\"")) && (says("already") || says("duplicate")), "{error}");
}
