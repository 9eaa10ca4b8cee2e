//! Changes are made in place, to the one VM, and stop it only when they must.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::Config;
use vmuster_testkit::simulator::{Power, Vm};
use vmuster_testkit::vcd::{
    CPUS, Lab, MEMORY, POWER_OFF, POWER_ON, manual_nic, metadata_entry, nic, org_network, vapp_with,
};

use crate::support::{Scene, assert_mentions};

const WEB: &str = "vcd_vapp_vm.web";
const FIRST: &str = "vcd_vapp_org_network.lab";
const SECOND: &str = "vcd_vapp_org_network.second";

#[test]
fn memory() -> Result<()> {
    let (_, web) = update(json!({}), json!({"memory": 4096}))?;
    assert_eq!((web.memory, web.cpus), (4096, CPUS));
    Ok(())
}

#[test]
fn cpus() -> Result<()> {
    let (_, web) = update(json!({"cpu_cores": 2}), json!({"cpus": 8}))?;
    assert_eq!((web.cpus, web.cores, web.memory), (8, 2, MEMORY));
    Ok(())
}

#[test]
fn cores() -> Result<()> {
    let (_, web) = update(json!({}), json!({"cpu_cores": 2}))?;
    assert_eq!((web.cpus, web.cores), (CPUS, 2));
    Ok(())
}

#[test]
fn hot_add_grows_a_vm_without_a_restart() -> Result<()> {
    let hot_add = json!({"cpu_hot_add_enabled": true, "memory_hot_add_enabled": true});
    let (_, web) = update(hot_add, json!({"cpus": 8, "memory": 4096}))?;
    assert_eq!((web.cpus, web.memory, web.power_ons), (8, 4096, 1));
    Ok(())
}

#[test]
fn description() -> Result<()> {
    let (_, web) = update(json!({"description": "old"}), json!({"description": "new"}))?;
    assert_eq!(web.description, "new");
    Ok(())
}

#[test]
fn computer_name() -> Result<()> {
    let (_, web) = update(json!({}), json!({"computer_name": "renamed"}))?;
    assert_eq!(web.computer_name, "renamed");
    Ok(())
}

#[test]
fn customization_keeps_the_settings_that_did_not_change() -> Result<()> {
    let with_script = |script| {
        json!({"customization": [{
            "enabled": true,
            "allow_local_admin_password": true,
            "auto_generate_password": false,
            "admin_password": "correct horse",
            "initscript": script,
        }]})
    };
    let (before, after) = update(with_script("echo one"), with_script("echo two"))?;

    let mut expected = before.customization;
    assert_eq!(expected["admin_password"], "correct horse");
    expected["customization_script"] = "echo two".into();
    assert_eq!(after.customization, expected);
    Ok(())
}

#[test]
fn adding_a_nic_keeps_the_first_as_it_was() -> Result<()> {
    let (before, after) = update(json!({}), json!({"network": [nic(FIRST), nic(SECOND)]}))?;
    assert_eq!(after.nics.len(), 2);
    assert_eq!(after.nics[0], before.nics[0]);
    assert_eq!(after.nics[1].network, "lab-net-2");
    assert!(after.ips[1].starts_with("10.1."), "{:?}", after.ips);
    Ok(())
}

#[test]
fn moving_a_nic_to_another_network_gives_it_an_address_there() -> Result<()> {
    let (before, after) = update(json!({}), json!({"network": [nic(SECOND)]}))?;
    assert_eq!(after.nics[0].network, "lab-net-2");
    assert_eq!(after.nics[0].mac, before.nics[0].mac);
    assert!(after.ips[0].starts_with("10.1."), "{:?}", after.ips);
    Ok(())
}

#[test]
fn giving_a_nic_a_fixed_address() -> Result<()> {
    let (_, web) = update(json!({}), json!({"network": [manual_nic(FIRST, "10.0.0.200")]}))?;
    assert_eq!(web.nics[0].mode, "MANUAL");
    assert_eq!(web.ips, ["10.0.0.200"]);
    Ok(())
}

#[test]
fn removing_a_nic_keeps_the_first_as_it_was() -> Result<()> {
    let both = json!({"network": [nic(FIRST), nic(SECOND)]});
    let (before, after) = update(both, json!({"network": [nic(FIRST)]}))?;
    assert_eq!(after.nics, before.nics[..1]);
    Ok(())
}

#[test]
fn a_stopped_vm_is_resized_without_being_started() -> Result<()> {
    let (_, web) = update(json!({"power_on": false}), json!({"memory": 4096}))?;
    assert_eq!((web.memory, web.power_ons), (4096, 0));
    Ok(())
}

#[test]
fn several_changes_share_one_task_and_one_restart() -> Result<()> {
    let config = vapp_with(&["web"]);
    let mut scene = Scene::applied(&config)?;
    let changes = json!({"cpus": 8, "memory": 4096, "computer_name": "big", "description": "Big"});

    let tasks = scene.apply(&config.with(WEB, changes))?;

    let operations = tasks.operations();
    assert!(matches!(operations[..], [POWER_OFF, _, POWER_ON]), "{operations:?}");
    scene.check_settled()
}

cases!(a_change_that_needs_no_stop_takes_one_task:
    hot_growth(json!({"cpus": 8, "memory": 4096, "description": "Big"})),
    guest_properties(json!({"guest_properties": {"role": "web", "tier": "front"}})),
    metadata(json!({"metadata_entry": (["a", "b", "c"].map(|key| metadata_entry(key, "set")))})),
    storage_profile(json!({"storage_profile": "fast"})),
);
fn a_change_that_needs_no_stop_takes_one_task(changes: Value) -> Result<()> {
    let config = vapp_with(&["web"]).with(WEB, json!({"cpu_hot_add_enabled": true, "memory_hot_add_enabled": true}));
    let mut scene = Scene::applied(&config)?;
    let before = scene.cloud.condition()?;

    let tasks = scene.apply(&config.with(WEB, changes))?;

    assert_eq!(tasks.0.len(), 1, "{:?}", tasks.operations());
    assert_ne!(scene.cloud.condition()?, before);
    assert_eq!(scene.cloud.vm("web")?.power_ons, 1);
    scene.check_settled()
}

#[test]
fn hot_add_does_not_shrink_a_running_vm() -> Result<()> {
    let (_, web) = update(json!({"memory_hot_add_enabled": true}), json!({"memory": 512}))?;
    assert_eq!((web.memory, web.power_ons), (512, 2));
    Ok(())
}

#[test]
fn the_vms_of_a_vapp_stop_and_start_together() -> Result<()> {
    let lab = Lab::new(1, 6);
    let mut scene = Scene::applied(&lab.config())?;

    let tasks = scene.apply(&lab.config().with("vcd_vapp_vm.vm", json!({"memory": 4096})))?;

    assert_eq!((tasks.sizes(POWER_OFF), tasks.sizes(POWER_ON)), (vec![6], vec![6]));
    assert!(tasks.0.len() <= 2 + 6, "{:?}", tasks.operations());
    lab.check_with_memory(&scene.cloud, 4096)
}

#[test]
fn a_size_changed_by_someone_else_is_put_back() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&["web"]))?;
    scene.cloud.patch_vm("web", &json!({"cpus": 1, "memory": 512}))?;

    assert_eq!(scene.workspace.plan()?.actions(), ["update vcd_vapp_vm.web"]);
    scene.apply_again()?;

    let web = scene.cloud.vm("web")?;
    assert_eq!((web.power, web.cpus, web.memory), (Power::On, CPUS, MEMORY));
    scene.check_settled()
}

#[test]
fn prevent_update_power_off_refuses_a_change_that_needs_a_stop() -> Result<()> {
    let config = vapp_with(&["web"]).with(WEB, json!({"prevent_update_power_off": true}));
    let mut scene = Scene::applied(&config)?;
    let web = scene.cloud.vm("web")?;
    scene.workspace.configure(&config.with(WEB, json!({"memory": 4096})))?;

    let error = scene.workspace.try_apply()?.only_error()?;

    assert_mentions(&error, &["prevent_update_power_off"]);
    assert_eq!(scene.cloud.vm("web")?, web);
    assert_eq!(scene.workspace.state()?[WEB]["memory"], MEMORY);
    Ok(())
}

#[test]
fn prevent_update_power_off_allows_a_change_that_needs_none() -> Result<()> {
    let careful = json!({"prevent_update_power_off": true});
    let (_, web) = update(careful, json!({"network": [nic(FIRST), nic(SECOND)]}))?;
    assert_eq!((web.nics.len(), web.power_ons), (2, 1));
    Ok(())
}

#[test]
fn an_update_that_fails_records_what_is_true() -> Result<()> {
    let config = vapp_with(&["web"]).with(WEB, json!({"power_on": false}));
    let mut scene = Scene::applied(&config)?;
    scene.cloud.set_faults(&json!({"task-failure": 1}))?;
    scene.workspace.configure(&config.with(WEB, json!({"memory": 4096})))?;

    scene.workspace.try_apply()?.only_error()?;

    assert_eq!(scene.workspace.state()?[WEB]["memory"], scene.cloud.vm("web")?.memory);
    scene.cloud.set_faults(&json!({}))?;
    scene.apply_again()?;
    assert_eq!(scene.cloud.vm("web")?.memory, 4096);
    Ok(())
}

#[test]
fn another_template_replaces_the_vm() -> Result<()> {
    let config = vapp_with(&["db", "web"]);
    let mut scene = Scene::applied(&config)?;
    let (db, web) = (scene.cloud.vm("db")?, scene.cloud.vm("web")?);

    let template = json!({"template_name": "Lab-Template", "vm_name_in_template": "vm2"});
    scene.apply(&config.with(WEB, template))?;

    assert_ne!(scene.cloud.vm("web")?.id, web.id);
    assert_eq!(scene.cloud.vm("db")?, db);
    scene.check_settled()
}

#[test]
fn a_network_is_fenced_in_place_and_removed_from_a_running_vapp() -> Result<()> {
    let config = two_networks();
    let mut scene = Scene::applied(&config)?;
    let fence = json!({"is_fenced": true, "retain_ip_mac_enabled": true, "reboot_vapp_on_removal": true});
    let fenced = config.with(SECOND, fence);

    scene.workspace.configure(&fenced)?;
    assert_eq!(scene.workspace.plan()?.actions(), [format!("update {SECOND}")]);
    scene.apply_again()?;
    scene.check_settled()?;

    scene.apply(&fenced.without(SECOND))?;
    assert_eq!(scene.cloud.groups()?[0].networks, ["lab-net"]);
    assert_eq!(scene.vms_that_are(Power::On)?, ["db", "web"]);
    scene.check_settled()
}

/// Makes the VM `web` with the `initial` arguments, then applies `changes`. Returns it before and after.
fn update(initial: Value, changes: Value) -> Result<(Vm, Vm)> {
    let config = two_networks().with(WEB, initial);
    let mut scene = Scene::applied(&config)?;
    let (db, before) = (scene.cloud.vm("db")?, scene.cloud.vm("web")?);

    scene.apply(&config.with(WEB, changes))?;

    let after = scene.cloud.vm("web")?;
    assert_eq!((&after.id, after.power), (&before.id, before.power));
    assert_eq!(scene.cloud.vm("db")?, db);
    assert_eq!(scene.workspace.state()?[WEB]["network"][0]["ip"], after.ips[0]);
    scene.check_settled()?;
    Ok((before, after))
}

fn two_networks() -> Config {
    vapp_with(&["db", "web"]).with(SECOND, org_network("vcd_vapp.lab", "lab-net-2"))
}
