//! A change in place disturbs a VM no more than Azure needs, and leaves its power as it was.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::azure;

use super::{NIC, VM, compute_id, disk, one_vm, os_disk, with_disk, with_features};
use crate::scene::Scene;
use crate::support::assert_mentions;

const PATCH: &str = "PATCH virtualMachines";
const PATCH_DISK: &str = "PATCH disks";

#[test]
fn a_vm_is_deallocated_only_for_what_needs_it() -> Result<()> {
    let mut config = one_vm().with("azurerm_network_interface.back", azure::nic("back"));
    let mut scene = Scene::applied(&config)?;
    let nics = json!([format!("${{{NIC}.id}}"), "${azurerm_network_interface.back.id}"]);
    let live = json!({
        "tags": {"a": "1"}, "user_data": "aGk=", "license_type": "UBUNTU_PRO", "identity": [{"type": "SystemAssigned"}],
        "patch_mode": "AutomaticByPlatform", "reboot_setting": "Never", "boot_diagnostics": [{}],
        "os_image_notification": [{}], "size": "Standard_D8s_v5",
    });
    let undone = json!({
        "tags": null, "user_data": null, "license_type": null, "identity": null, "patch_mode": "ImageDefault",
        "reboot_setting": null, "boot_diagnostics": null, "os_image_notification": null,
    });
    for (change, writes) in [
        (live, &[PATCH][..]),
        (undone, &[PATCH]),
        (json!({"size": "Standard_M8ms"}), &["deallocate", PATCH, "start"]),
        (json!({"network_interface_ids": nics}), &["deallocate", PATCH, "start"]),
        (os_disk(json!({"disk_size_gb": 64})), &["deallocate", PATCH_DISK, "start"]),
        (json!({"timeouts": [{"update": "5m"}]}), &[]),
    ] {
        config = config.with(VM, change.clone());
        assert_eq!(scene.apply(&config)?.writes(), writes, "{change}");
        assert_eq!(scene.power()?, "running");
    }
    scene.workspace.check_plan_is_empty()?;
    assert_eq!(scene.workspace.state()?[VM]["private_ip_addresses"], json!(scene.web()?.ips));
    assert_eq!(scene.disks()?[0]["properties"]["diskSizeGB"], 64);
    assert_mentions(&scene.refusal(&config.with(VM, os_disk(json!({"disk_size_gb": 40}))))?, &["cannot shrink"]);
    Ok(())
}

#[test]
fn power_is_restored_after_a_refusal_and_a_stopped_vm_stays_off() -> Result<()> {
    let mut scene = Scene::applied(&one_vm())?;
    assert_mentions(&scene.refusal(&one_vm().with(VM, json!({"size": "Standard_Nothing"})))?, &["Standard_Nothing"]);
    assert_eq!(scene.power()?, "running");
    assert_eq!(scene.workspace.state()?[VM]["size"], "Standard_D4s_v5");

    scene.cloud.patch_vm("web", &json!({"power": "off"}))?;
    let writes = scene.settle(&one_vm().with(VM, os_disk(json!({"caching": "ReadOnly"}))))?;
    assert!(writes.ends_with(&[PATCH.into()]), "{writes:?}");
    assert_eq!(scene.power()?, "deallocated");
    Ok(())
}

#[test]
fn a_vm_with_an_ephemeral_disk_is_never_deallocated() -> Result<()> {
    let ephemeral = os_disk(json!({"caching": "ReadOnly", "diff_disk_settings": [{"option": "Local"}]}));
    let config = one_vm().with(VM, ephemeral).with(VM, json!({"size": "Standard_D4ds_v5"}));
    let mut scene = Scene::applied(&config)?;
    let moved = config.clone().with(VM, json!({"size": "Standard_D4s_v3"}));
    assert_mentions(&scene.refusal(&moved)?, &["ephemeral", "Replace the VM"]);
    // Azure wants this one deallocated, so the VM is only started again.
    scene.refusal(&config.with(VM, json!({"encryption_at_host_enabled": true})))?;
    assert_eq!(scene.requests()?.writes(), ["PUT virtualMachines", "powerOff", "start"]);
    scene.destroy()
}

#[test]
fn a_data_disk_grows_live_when_it_may() -> Result<()> {
    let mut config = with_disk(one_vm(), "data", 3);
    let mut scene = Scene::applied(&config)?;
    for (change, may_be_live, writes) in [
        (json!({"disk_size_gb": 64, "tags": {"a": "1"}}), true, &[PATCH_DISK][..]),
        (json!({"disk_size_gb": 128}), false, &["deallocate", PATCH_DISK, "start"]),
        (json!({"storage_account_type": "Premium_LRS"}), true, &["deallocate", PATCH_DISK, "start"]),
        (json!({"disk_size_gb": 8192}), true, &["deallocate", PATCH, PATCH_DISK, PATCH, "start"]),
    ] {
        let features = json!({"managed_disk": [{"expand_without_downtime": may_be_live}]});
        config = with_features(config.with(&disk("data"), change.clone()), &features);
        assert_eq!(scene.apply(&config)?.writes(), writes, "{change}");
    }
    scene.workspace.check_plan_is_empty()?;
    assert_eq!((scene.power()?, scene.luns()?), ("running".into(), vec![(3, "data".into())]));
    assert_eq!(scene.cloud.arm_get(&compute_id("disks/data"))?["properties"]["diskSizeGB"], 8192);
    assert_mentions(&scene.refusal(&config.with(&disk("data"), json!({"disk_size_gb": 10})))?, &["cannot shrink"]);
    Ok(())
}

#[test]
fn ignored_changes_are_neither_undone_nor_taken_for_mistakes() -> Result<()> {
    let ignoring = |changes| one_vm().with(VM, json!({"lifecycle": {"ignore_changes": changes}}));
    let mut scene = Scene::applied(&one_vm())?;
    scene.cloud.arm_patch(&compute_id("virtualMachines/web"), &json!({"tags": {"owner": "them"}}))?;
    assert_eq!(scene.settle(&ignoring(json!("all")).with(VM, json!({"size": "Standard_M8ms"})))?, [""; 0]);
    assert_eq!(scene.settle(&ignoring(json!(["tags"])).with(VM, json!({"user_data": "aGk="})))?, [PATCH]);
    assert_eq!(scene.web()?.tags["owner"], "them");
    let read_only = one_vm().with(VM, json!({"vm_agent_platform_updates_enabled": true}));
    assert_mentions(&scene.refusal(&read_only)?, &["`vm_agent_platform_updates_enabled` is read-only"]);
    Ok(())
}
