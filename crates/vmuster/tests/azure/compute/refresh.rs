//! A refresh reads lists, and a VM alone only when it has changed.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::azure;

use super::{VM, compute_id, one_vm};
use crate::scene::Scene;

#[test]
fn only_a_vm_that_changed_is_read_alone() -> Result<()> {
    let fleet = "azurerm_linux_virtual_machine.vm";
    let scene = Scene::applied(&azure::fleet(6).with(fleet, json!({"user_data": "aGk="})))?;
    let alone = |work: &dyn Fn() -> Result<()>| {
        let requests = scene.during(work)?;
        assert_eq!(requests.count(&["/disks/"]) + requests.count(&["/networkInterfaces/"]), 0, "{requests:?}");
        Ok::<_, anyhow::Error>(requests.count(&["GET ", "/virtualMachines/"]))
    };
    assert_eq!(alone(&|| scene.workspace.check_plan_is_empty())?, 0);

    scene.cloud.arm_patch(&compute_id("virtualMachines/vm-2"), &json!({"properties": {"userData": "Ynll"}}))?;
    assert_eq!(alone(&|| scene.workspace.refresh().map(drop))?, 1);
    let state = scene.workspace.state()?;
    assert_eq!([1, 2].map(|index| state[&format!("{fleet}[{index}]")]["user_data"].clone()), ["aGk=", "Ynll"]);
    assert_eq!(alone(&|| scene.workspace.plan().map(|plan| assert_eq!(plan.changes.len(), 1)))?, 0);
    Ok(())
}

#[test]
fn a_vm_that_is_made_again_under_its_name_is_not_taken_for_the_old_one() -> Result<()> {
    let scene = Scene::applied(&one_vm().with(VM, json!({"user_data": "aGk="})))?;
    let id = compute_id("virtualMachines/web");
    let mut twin = scene.cloud.arm_get(&id)?;
    scene.cloud.arm_delete(&id)?;
    assert_eq!(scene.workspace.try_plan()?.warnings_about("left its OS disk").len(), 1);

    twin["properties"]["storageProfile"]["osDisk"] = json!({"createOption": "FromImage"});
    twin["properties"]["userData"] = "Ynll".into();
    scene.cloud.arm_put(&id, &twin)?;
    assert_eq!(scene.workspace.refresh()?[VM]["user_data"], "Ynll");
    Ok(())
}
