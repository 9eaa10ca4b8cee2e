//! Making, importing and deleting VMs leaves nothing untracked.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::azure;

use super::{NIC, VM, compute_id, disk, one_vm, os_disk, with_disk, with_features};
use crate::scene::{Scene, instant};
use crate::support::assert_mentions;

const WINDOWS: &str = "azurerm_windows_virtual_machine.web";
const SET: &str = "azurerm_availability_set.web";
const PASSWORD: &str = "Simulated-only-1";
const CUSTOM_DATA: &str = "c2VjcmV0IHNjcmlwdA==";

#[test]
fn a_failed_vm_is_replaced_and_takes_its_os_disk_along() -> Result<()> {
    let mut scene = Scene::applied(&one_vm().without(VM))?;
    scene.cloud.set_faults(&json!({"task-failure": 1}))?;
    assert_mentions(&scene.refusal(&one_vm())?, &["failed", "in the state"]);
    assert_eq!(scene.workspace.state()?.tainted, [VM]);
    scene.cloud.set_faults(&json!({}))?;
    assert_eq!(scene.workspace.try_plan()?.warnings_about("failed state").len(), 1);
    scene.settle(&one_vm())?;
    assert_eq!((scene.power()?, scene.disks()?.len()), ("running".into(), 1));
    scene.destroy()
}

#[test]
fn a_vm_that_outlasts_its_timeout_is_tracked() -> Result<()> {
    let mut scene = Scene::applied(&one_vm().without(VM))?;
    scene.set_speed(8)?;
    assert_mentions(&scene.refusal(&one_vm().with(VM, json!({"timeouts": [{"create": "3s"}]})))?, &["timeouts.create"]);
    assert_eq!(scene.workspace.state()?.tainted, [VM]);
    scene.set_speed(1000)?;
    scene.destroy()
}

#[test]
fn a_killed_create_leaves_no_secret_and_is_finished_once() -> Result<()> {
    let unattend = json!([{"setting": "AutoLogon", "content": format!("<AutoLogon>{PASSWORD}</AutoLogon>")}]);
    let secrets = json!({"custom_data": CUSTOM_DATA, "additional_unattend_content": unattend});
    let config = one_vm().without(VM).with(WINDOWS, azure::windows_vm("web", NIC)).with(WINDOWS, secrets);
    let mut scene = Scene::applied(&one_vm().without(VM))?;
    scene.set_speed(10)?;
    scene.workspace.configure(&config)?;
    scene.kill_apply_when(|| Ok(!scene.cloud.azure_vms()?.is_empty()))?;

    let journal = texts_in(&scene.workspace.path().join(".terraform/vmuster"))?.concat();
    assert!(journal.contains("virtualmachines/web") && !journal.contains(PASSWORD) && !journal.contains(CUSTOM_DATA));
    scene.set_speed(1000)?;
    assert_eq!(scene.settle(&config)?, [""; 0]);
    assert_eq!(scene.disks()?.len(), 1);
    Ok(())
}

fn texts_in(path: &std::path::Path) -> Result<Vec<String>> {
    if !path.is_dir() {
        return Ok(vec![fs_err::read_to_string(path)?]);
    }
    Ok(fs_err::read_dir(path)?.map(|entry| texts_in(&entry?.path())).collect::<Result<Vec<_>>>()?.concat())
}

#[test]
fn a_kept_os_disk_starts_another_vm() -> Result<()> {
    let features =
        json!({"virtual_machine": [{"delete_os_disk_on_deletion": false, "skip_shutdown_and_force_delete": true}]});
    let keeping = with_features(one_vm().with(VM, os_disk(json!({"name": "boot"}))), &features);
    let mut scene = Scene::applied(&keeping)?;
    let reborn = json!({
        "os_managed_disk_id": compute_id("disks/boot"), "os_disk": [{"caching": "ReadWrite"}],
        "admin_username": null, "admin_ssh_key": null, "source_image_reference": null,
    });
    assert_eq!(scene.settle(&keeping.with(VM, reborn.clone()))?, ["DELETE virtualMachines", "PUT virtualMachines"]);
    assert!(scene.cloud.azure_requests()?.iter().any(|request| request.query.contains("forceDeletion=true")));
    scene.workspace.configure(&one_vm().with(VM, reborn))?;
    scene.destroy()
}

#[test]
fn each_type_imports_to_a_clean_plan() -> Result<()> {
    let in_set = json!({"availability_set_id": format!("${{{SET}.id}}"), "user_data": "aGk="});
    let config = with_disk(one_vm(), "data", 0)
        .with(SET, azure::in_group(json!({"name": "web"})))
        .with(VM, in_set)
        .with("azurerm_network_interface.desk", azure::nic("desk"))
        .with(WINDOWS, azure::windows_vm("desk", "azurerm_network_interface.desk"));
    let scene = Scene::applied(&config)?;
    let (state, data) = (scene.workspace.state()?, disk("data"));
    let addresses = [SET, VM, WINDOWS, &data];
    scene.workspace.run(&[&["state", "rm"][..], &addresses].concat())?.success()?;
    let wrong = scene.workspace.run(&["import", WINDOWS, state[VM]["id"].as_str().unwrap()])?;
    assert_mentions(&wrong, &["runs Linux"]);
    let block = |address: &str| json!({"to": address, "id": state[address]["id"]});
    fs_err::write(scene.workspace.path().join("import.tf.json"), json!({"import": addresses.map(block)}).to_string())?;
    assert_eq!(scene.during(|| scene.workspace.apply().map(drop))?.writes(), [""; 0]);
    assert_eq!(scene.workspace.state()?[WINDOWS]["admin_password"], "ignored-as-imported");
    scene.workspace.check_plan_is_empty()
}

#[test]
fn arguments_that_do_not_go_together_are_refused_in_the_plan() -> Result<()> {
    let linux = |own: Value| ("azurerm_linux_virtual_machine", vmuster_testkit::merged(azure::linux_vm("a", NIC), own));
    let windows = |own| ("azurerm_windows_virtual_machine", vmuster_testkit::merged(azure::windows_vm("a", NIC), own));
    let disk = |own| ("azurerm_managed_disk", vmuster_testkit::merged(azure::disk("a"), own));
    let cases = [
        (linux(json!({"priority": "Spot"})), "`eviction_policy` must be set"),
        (linux(json!({"admin_ssh_key": null})), "`admin_ssh_key` must be given"),
        (linux(json!({"admin_password": PASSWORD})), "`admin_password` would not be given"),
        (linux(json!({"vm_agent_platform_updates_enabled": true})), "is read-only"),
        (linux(json!({"name": "a_b"})), "`computer_name` must be set"),
        (linux(json!({"reboot_setting": "Never"})), "`reboot_setting` needs"),
        (linux(json!({"provision_vm_agent": false})), "`allow_extension_operations` must be false"),
        (linux(json!({"os_disk": [{"caching": "None"}]})), "`os_disk.storage_account_type` must be set"),
        (windows(json!({"vm_agent_platform_updates_enabled": false})), "is read-only"),
        (windows(json!({"admin_password": null})), "`admin_password` must be set"),
        (
            windows(json!({"hotpatching_enabled": true, "patch_mode": "AutomaticByPlatform"})),
            "`source_image_reference`",
        ),
        (disk(json!({"create_option": "Copy"})), "`source_resource_id` must be set"),
        (disk(json!({"source_resource_id": "x"})), "`source_resource_id` has no use"),
        (disk(json!({"disk_iops_read_write": 900})), "only for UltraSSD_LRS"),
    ];
    let address = |index: usize| format!("{}.case{index}", cases[index].0.0);
    let config =
        (0..cases.len()).fold(one_vm(), |config, index| config.with(&address(index), cases[index].0.1.clone()));
    let mut scene = Scene::on(&instant())?;
    scene.workspace.configure(&config)?;
    let errors = scene.workspace.try_apply()?.errors()?;
    assert_eq!(errors.len(), cases.len(), "{errors:#?}");
    for (index, (_, words)) in cases.iter().enumerate() {
        assert_mentions(errors.iter().find(|error| error.address == Some(address(index))).unwrap(), &[words]);
    }
    assert!(scene.cloud.azure_resources()?.is_empty());
    Ok(())
}
