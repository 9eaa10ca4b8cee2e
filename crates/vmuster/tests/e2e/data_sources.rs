//! Looking things up. The expected values are those that the official provider gives on the same cloud.

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::{Config, Tool};

use crate::support::{Scene, assert_mentions, instant};

const CATALOG_ID: &str = "${data.vcd_catalog.shared.id}";
const VDC_ID: &str = "${data.vcd_org_vdc.lab.id}";

/// Declares `data.KIND.it`, beside the default world's catalog and VDC if it refers to them.
fn declare(scene: &mut Scene, kind: &str, arguments: &Value) -> Result<()> {
    let mut data = json!({kind: {"it": arguments}});
    if arguments.to_string().contains(CATALOG_ID) {
        data["vcd_catalog"]["shared"] = json!({"name": "shared-catalog"});
    }
    if arguments.to_string().contains(VDC_ID) {
        data["vcd_org_vdc"]["lab"] = json!({"name": "lab-vdc"});
    }
    fs::write(scene.workspace.path().join("data.tf.json"), format!("{:#}", json!({"data": data})))?;
    scene.workspace.configure(&Config::default())
}

fn read(scene: &mut Scene, kind: &str, arguments: &Value) -> Result<Value> {
    declare(scene, kind, arguments)?;
    scene.workspace.apply()?;
    let state: Value = serde_json::from_slice(&fs::read(scene.workspace.state_file())?)?;
    let it = state["resources"].as_array().into_iter().flatten().find(|resource| resource["name"] == "it");
    Ok(it.map(|it| it["instances"][0]["attributes"].clone()).unwrap_or_default())
}

#[track_caller]
fn assert_holds(found: &Value, expected: &Value) {
    assert!(found["id"].as_str().is_some_and(|id| id.starts_with("urn:vcloud:")), "{found}");
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(found[name], *value, "{name}");
    }
}

cases!(a_read_gives:
    org("vcd_org", &json!({"name": "lab"}), &json!({
        "is_enabled": true, "number_of_vdcs": 2, "list_of_vdcs": ["lab-vdc", "lab-vdc-2"],
        "list_of_catalogs": ["shared-catalog"],
        "account_lockout": [{"enabled": false, "invalid_logins_before_lockout": 5, "lockout_interval_minutes": 10}],
    })),
    vdc("vcd_org_vdc", &json!({"name": "lab-vdc-2"}), &json!({
        "allocation_model": "AllocationVApp", "enabled": true, "vm_vgpu_policy_ids": [],
        "storage_profile": [
            {"name": "*", "default": true, "enabled": true, "limit": 0, "storage_used_in_mb": 0},
            {"name": "fast", "default": false, "enabled": true, "limit": 0, "storage_used_in_mb": 0},
        ],
    })),
    storage_profile("vcd_storage_profile", &json!({"name": "*"}), &json!({"default": true, "units": "MB"})),
    catalog("vcd_catalog", &json!({"filter": {"name_regex": "^shared"}}), &json!({
        "name": "shared-catalog", "is_local": true, "number_of_vapp_templates": 4, "media_item_list": ["installer.iso"],
        "publish_subscription_type": "UNPUBLISHED", "metadata_entry": [],
    })),
    template("vcd_catalog_vapp_template", &json!({"catalog_id": CATALOG_ID, "name": "Lab-Template"}), &json!({
        "vm_names": ["vm1", "vm2", "vm3", "vm4"], "lease": [{"storage_lease_in_sec": 0}],
        "created": "2024-01-03T00:00:00.000Z",
    })),
    template_in_a_vdc("vcd_catalog_vapp_template", &json!({"vdc_id": VDC_ID, "name": "linux"}), &json!({"vm_names": ["linux"]})),
    item("vcd_catalog_item", &json!({"catalog": "shared-catalog", "name": "linux"}), &json!({
        "created": "2024-01-02T00:00:00.000Z",
    })),
    media("vcd_catalog_media", &json!({"catalog_id": CATALOG_ID, "name": "installer.iso"}), &json!({
        "catalog": "shared-catalog", "is_iso": true, "status": "RESOLVED", "storage_profile_name": "*",
    })),
    sizing_policy("vcd_vm_sizing_policy", &json!({"name": "small"}), &json!({
        "memory": [{"size_in_mb": "512", "limit_in_mb": "", "reservation_guarantee": "", "shares": ""}],
    })),
    open_sizing_policy("vcd_vm_sizing_policy", &json!({"name": "any-size"}), &json!({"cpu": null, "memory": null})),
    placement_policy("vcd_vm_placement_policy", &json!({"name": "east", "vdc_id": VDC_ID}), &json!({"vm_group_ids": []})),
    routed("vcd_network_routed", &json!({"name": "lab-net"}), &json!({
        "edge_gateway": "lab-edge", "netmask": "255.255.0.0", "interface_type": "internal",
        "static_ip_pool": [{"start_address": "10.0.0.10", "end_address": "10.0.127.254"}],
        "dhcp_pool": [{
            "start_address": "10.0.128.1", "end_address": "10.0.191.254",
            "default_lease_time": 3600, "max_lease_time": 7200,
        }],
    })),
    direct("vcd_network_direct", &json!({"filter": {"name_regex": "lab"}}), &json!({
        "name": "lab-direct", "external_network": "lab-external", "external_network_gateway": "10.3.0.1",
    })),
    routed_v2("vcd_network_routed_v2", &json!({"filter": {"ip": r"^10\.4\."}}), &json!({
        "name": "lab-dual", "vdc": "lab-vdc", "prefix_length": 24, "interface_type": "INTERNAL",
        "dual_stack_enabled": true, "secondary_gateway": "fd00:4::1", "secondary_prefix_length": "64",
    })),
    isolated_v2("vcd_network_isolated_v2", &json!({"name": "lab-isolated", "owner_id": VDC_ID}), &json!({
        "gateway": "10.2.0.1", "is_shared": false, "secondary_static_ip_pool": [],
    })),
);
fn a_read_gives(kind: &str, arguments: &Value, expected: &Value) -> Result<()> {
    assert_holds(&read(&mut Scene::new()?, kind, arguments)?, expected);
    Ok(())
}

#[test]
fn a_filter_chooses_among_templates() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    for (filter, name) in [
        (json!({"earliest": true}), "linux"),
        (json!({"latest": true, "date": "< January 4th, 2024"}), "Lab-Template"),
        (json!({"name_regex": "Net", "metadata": [{"key": "retired", "value": "^$"}]}), "Lab-Networked"),
    ] {
        let found =
            read(&mut scene, "vcd_catalog_vapp_template", &json!({"catalog_id": CATALOG_ID, "filter": filter}))?;
        assert_eq!(found["name"], name);
    }
    Ok(())
}

#[test]
fn media_is_downloaded_whole() -> Result<()> {
    let mut scene = Scene::new()?;
    let arguments = json!({"catalog_id": CATALOG_ID, "name": "installer.iso", "download_to_file": "copy.iso"});
    let found = read(&mut scene, "vcd_catalog_media", &arguments)?;
    assert_eq!(found["size"], fs::metadata(scene.workspace.path().join("copy.iso"))?.len());
    Ok(())
}

#[test]
fn a_system_user_sees_more_of_a_vdc_and_the_same_of_a_catalog() -> Result<()> {
    let mut scene = Scene::new()?;
    let (vdc, catalog) = (json!({"name": "lab-vdc"}), json!({"name": "shared-catalog"}));
    assert_eq!(read(&mut scene, "vcd_org_vdc", &vdc)?["cpu_speed"], Value::Null);
    let as_tenant = read(&mut scene, "vcd_catalog", &catalog)?;

    scene.log_in_as_system();
    scene.workspace.set_env("VCD_SYS_ORG", "System");

    assert_eq!(read(&mut scene, "vcd_org_vdc", &vdc)?["cpu_speed"], 1000);
    assert_eq!(read(&mut scene, "vcd_catalog", &catalog)?, as_tenant);
    Ok(())
}

#[test]
fn a_name_stays_text() -> Result<()> {
    const NAME: &str = "a*;b==(c),d & é";
    let world = format!("[[catalog]]\nname = \"{NAME}\"\n[[catalog.template]]\nname = \"{NAME}\"");
    let mut scene = Scene::on(&instant().world(world))?;
    let found = read(&mut scene, "vcd_catalog_item", &json!({"catalog": NAME, "name": NAME}))?;
    assert_holds(&found, &json!({"name": NAME}));
    Ok(())
}

cases!(a_mistake_is_explained_at_its_argument:
    unknown_name("vcd_vm_sizing_policy", &json!({"name": "huge"}), "name", &["huge", "small", "large"]),
    unknown_vdc("vcd_org_vdc", &json!({"name": "nowhere"}), "name", &["nowhere", "lab-vdc-2"]),
    unknown_catalog("vcd_catalog_item", &json!({"catalog": "x", "name": "linux"}), "catalog", &["shared-catalog"]),
    wrong_kind("vcd_network_direct", &json!({"name": "lab-net"}), "name", &["no direct network", "lab-direct"]),
    not_an_id("vcd_catalog_media", &json!({"catalog_id": "../org", "name": "x"}), "catalog_id", &["not an id"]),
    several_matches("vcd_network_routed", &json!({"filter": {"name_regex": "net"}}), "filter", &["more than one", "lab-net-2"]),
    no_match("vcd_catalog", &json!({"filter": {"metadata": [{"key": "k", "value": "v", "use_api_search": true}]}}), "filter", &["no catalog"]),
    bad_date("vcd_catalog", &json!({"filter": {"date": "> soon"}}), "date", &["2024-03-10"]),
    name_and_filter("vcd_catalog", &json!({"name": "x", "filter": {"latest": true}}), "name", &["exactly one"]),
);
fn a_mistake_is_explained_at_its_argument(kind: &str, arguments: &Value, argument: &str, words: &[&str]) -> Result<()> {
    let mut scene = Scene::new()?;
    declare(&mut scene, kind, arguments)?;

    let error = scene.workspace.try_apply()?.only_error()?;

    assert_mentions(&error, words);
    assert_mentions(&error.source_line(), &[&format!("\"{argument}\"")]);
    Ok(())
}
