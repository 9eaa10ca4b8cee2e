//! Every attribute of the official types, through the whole life of a resource.

use anyhow::Result;
use serde_json::Value;
use vmuster_testkit::vcd::every_attribute::{Case, Home, Source, never_set};
use vmuster_testkit::{Config, State, differences};

use crate::support::Scene;

/// What the cloud does not record, or records only where the configuration names it, so no import can find it.
const NOT_IMPORTABLE: [&str; 18] = [
    "accept_all_eulas",
    "allow_vm_reboot",
    "boot_image",
    "boot_image_id",
    "catalog_name",
    "consolidate_disks_on_create",
    "copy_from_vm_id",
    "delete_source",
    "imported",
    "network_dhcp_wait_seconds",
    "override_template_disk",
    "reboot_vapp_on_removal",
    "set_extra_config",
    "source_id",
    "source_type",
    "template_name",
    "vapp_template_id",
    "vm_name_in_template",
];

#[test]
fn the_cases_leave_no_argument_out() -> Result<()> {
    let mut scene = Scene::new()?;
    scene.workspace.configure(&Config::default())?;
    assert_eq!(never_set(&scene.workspace.schema()?, &scene.cloud)?, [""; 0]);
    Ok(())
}

cases!(applies_updates_imports_and_destroys:
    vapps_and_networks(Case::VappsAndNetworks, "vcd_vapp"),
    vapp_vm_from_a_template(Case::Vms(Home::Vapp, Source::Template), "vcd_vapp_vm"),
    empty_vapp_vm(Case::Vms(Home::Vapp, Source::Empty), "vcd_vapp_vm"),
    copied_vapp_vm(Case::Vms(Home::Vapp, Source::Copy), "vcd_vapp_vm"),
    vm_from_a_template(Case::Vms(Home::Standalone, Source::Template), "vcd_vm"),
    empty_vm(Case::Vms(Home::Standalone, Source::Empty), "vcd_vm"),
    copied_vm(Case::Vms(Home::Standalone, Source::Copy), "vcd_vm"),
    internal_disks(Case::InternalDisks, "vcd_vm_internal_disk"),
    independent_disks(Case::IndependentDisks, "vcd_independent_disk"),
    clone_of_a_template(Case::CloneOfTemplate, "vcd_cloned_vapp"),
    clone_of_a_vapp(Case::CloneOfVapp, "vcd_cloned_vapp"),
);
/// Imports the resources whose type begins with `imported`.
fn applies_updates_imports_and_destroys(case: Case, imported: &str) -> Result<()> {
    let mut scene = Scene::new()?;
    let untouched = scene.cloud.condition()?;
    let configs = case.configs(&scene.cloud)?;

    scene.apply(&configs.first)?;
    scene.check_settled()?;
    let first = scene.workspace.state()?;

    scene.apply(&configs.updated)?;
    scene.check_settled()?;
    let updated = scene.workspace.refresh()?;
    for address in first.addresses() {
        assert_eq!(updated[address]["id"], first[address]["id"], "{address} was replaced");
    }
    let mut fresh = Scene::new()?;
    fresh.apply(&case.configs(&fresh.cloud)?.updated)?;
    let unlike = differences("", &fresh.cloud.condition()?, &scene.cloud.condition()?);
    assert_eq!(unlike, [""; 0], "the update did not end where a create does");

    import_again(&scene, &updated, imported)?;

    scene.destroy()?;
    assert_eq!(scene.cloud.condition()?, untouched);
    Ok(())
}

fn import_again(scene: &Scene, made: &State, prefix: &str) -> Result<()> {
    let mut addresses = made.addresses();
    addresses.retain(|address| address.starts_with(prefix));
    assert!(!addresses.is_empty());
    scene.workspace.run(&[&["state", "rm"], &addresses[..]].concat())?.success()?;
    for address in &addresses {
        scene.workspace.import(address, &import_id(address, &made[address]))?;
    }
    let imported = scene.workspace.state()?;
    let importable = |resource: &Value| {
        let mut attributes = resource.as_object().cloned().unwrap_or_default();
        attributes.retain(|name, _| !NOT_IMPORTABLE.contains(&name.as_str()));
        Value::Object(attributes)
    };
    let lost = |address: &&str| differences(address, &importable(&made[address]), &importable(&imported[address]));
    assert_eq!(addresses.iter().flat_map(lost).collect::<Vec<_>>(), [""; 0], "the import differs");
    scene.apply_again()?;
    scene.check_settled()
}

fn import_id(address: &str, resource: &Value) -> String {
    let parts: &[&str] = match address.split('.').next() {
        Some("vcd_vapp_vm" | "vcd_vapp_network") => &["vapp_name", "name"],
        Some("vcd_vapp_org_network") => &["vapp_name", "org_network_name"],
        Some("vcd_vm_internal_disk") => &["vapp_name", "vm_name", "id"],
        Some("vcd_independent_disk") => &["id"],
        _ => &["name"],
    };
    let path: Vec<_> = parts.iter().filter_map(|part| resource[part].as_str()).collect();
    format!("lab.lab-vdc.{}", path.join("."))
}
