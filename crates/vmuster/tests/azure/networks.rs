//! Each network type is made, changed in place, looked up, imported and deleted.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::{Config, Tool, differences};

use crate::scene::{
    GROUP, NIC_GUARD, SUBNET_GUARD, Scene, every_type, instant, ip_configuration, network_id, workspace,
};
use crate::support::assert_mentions;

#[test]
fn changes_are_made_in_place() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    scene.apply(&every_type())?;
    scene.workspace.check_plan_is_empty()?;

    let addresses = [
        ip_configuration(
            "extra",
            json!({"private_ip_address_allocation": "Static", "private_ip_address": "10.0.0.77"}),
        ),
        ip_configuration("main", json!({"primary": true})),
    ];
    let changed = every_type()
        .with("azurerm_resource_group.lab", json!({"tags": {"team": "a"}}))
        .with("azurerm_virtual_network.net", json!({"dns_servers": ["10.0.0.53"], "flow_timeout_in_minutes": 9}))
        .with("azurerm_subnet.front", json!({"service_endpoints": ["Microsoft.Storage"]}))
        .with("azurerm_network_security_group.guard", json!({"tags": {"team": "b"}}))
        .with(
            "azurerm_network_security_rule.ssh",
            json!({"destination_port_range": null, "destination_port_ranges": ["1", "2"]}),
        )
        .with("azurerm_public_ip.web", json!({"domain_name_label": "shop"}))
        .with("azurerm_network_interface.web", json!({"ip_configuration": addresses}))
        .with_output("name", "${azurerm_public_ip.web.fqdn}")
        .with_output("addresses", "${sort(azurerm_network_interface.web.private_ip_addresses)}");
    assert_eq!(scene.apply(&changed)?.count(&["DELETE"]), 0);
    scene.workspace.check_plan_is_empty()?;

    let outputs = scene.workspace.state()?.outputs;
    assert_eq!(outputs["name"], scene.held("publicIPAddresses/web")?["properties"]["dnsSettings"]["fqdn"]);
    assert_eq!(outputs["addresses"], json!(["10.0.0.4", "10.0.0.77"]));
    assert_eq!(scene.cloud.arm_get(GROUP)?["tags"]["team"], "a");
    let guard = scene.held("networkSecurityGroups/guard")?;
    assert_eq!(guard["properties"]["securityRules"][0]["properties"]["destinationPortRanges"], json!(["1", "2"]));
    for guarded in ["networkInterfaces/web", "virtualNetworks/net/subnets/front"] {
        assert_eq!(scene.held(guarded)?["properties"]["networkSecurityGroup"]["id"], guard["id"]);
    }

    scene.apply(&every_type().without(NIC_GUARD).without(SUBNET_GUARD))?;
    scene.workspace.check_plan_is_empty()?;
    assert!(scene.held("networkInterfaces/web")?["properties"]["networkSecurityGroup"].is_null());
    scene.destroy()
}

under_both_engines!(an_import_gives_the_same_state);
fn an_import_gives_the_same_state(engine: Tool) -> Result<()> {
    let scene = Scene::applied(&every_type())?;
    let made = scene.workspace.refresh()?;
    let mut other = workspace(engine, &scene.cloud)?;
    other.configure(&every_type())?;
    let block = |address: &&str| json!({"to": address, "id": made[*address]["id"]});
    let imports: Vec<_> = made.addresses().iter().map(block).collect();
    fs_err::write(other.path().join("imports.tf.json"), json!({"import": imports}).to_string())?;
    let requests = scene.during(|| other.apply().map(drop))?;
    assert_eq!(requests.count(&["PUT "]) + requests.count(&["PATCH "]) + requests.count(&["DELETE "]), 0);
    assert_eq!(made.differences(&other.state()?), [""; 0]);
    other.check_plan_is_empty()
}

#[test]
fn data_sources_agree_with_their_resources() -> Result<()> {
    let scene = Scene::applied(&every_type())?;
    let made = scene.workspace.refresh()?;
    let named = |name| json!({"name": name, "resource_group_name": "LAB"});
    let lookups = [
        ("azurerm_resource_group.lab", json!({"name": "lab"})),
        ("azurerm_virtual_network.net", named("net")),
        ("azurerm_subnet.front", json!({"name": "front", "resource_group_name": "lab", "virtual_network_name": "net"})),
        ("azurerm_network_security_group.guard", named("guard")),
        ("azurerm_public_ip.web", named("web")),
        ("azurerm_network_interface.web", named("web")),
    ];
    let add = |config: Config, (address, arguments): &(&str, serde_json::Value)| {
        config
            .with_data(address, arguments.clone())
            .with_output(&address.replace('.', "-"), &format!("${{data.{address}}}"))
    };
    let mut other = workspace(Tool::OPENTOFU, &scene.cloud)?;
    other.configure(&lookups.iter().fold(Config::default(), add))?;
    other.apply()?;
    let outputs = other.state()?.outputs;
    for (address, _) in lookups {
        let (found, resource) = (&outputs[&address.replace('.', "-")], &made[address]);
        for (name, value) in found.as_object().unwrap() {
            if resource.get(name).is_some() && !["id", "resource_group_name"].contains(&name.as_str()) {
                assert_eq!(differences(name, &resource[name], value), [""; 0], "{address}");
            }
        }
    }
    assert_eq!(outputs["azurerm_virtual_network-net"]["subnets"], json!(["front"]));
    assert_eq!(outputs["azurerm_subnet-front"]["network_security_group_id"], network_id("networkSecurityGroups/guard"));
    Ok(())
}

#[test]
fn what_is_not_modelled_survives_every_write() -> Result<()> {
    let mut scene = Scene::applied(&every_type())?;
    let (table, groups) =
        (json!({"id": network_id("routeTables/t")}), json!([{"id": network_id("applicationSecurityGroups/a")}]));
    scene.tamper("virtualNetworks/net/subnets/front", |it| it["properties"]["routeTable"] = table.clone())?;
    scene.tamper("networkInterfaces/web", |it| {
        it["properties"]["ipConfigurations"][0]["properties"]["applicationSecurityGroups"] = groups.clone();
    })?;
    let changed = every_type()
        .without(SUBNET_GUARD)
        .with("azurerm_virtual_network.net", json!({"tags": {"a": "b"}}))
        .with("azurerm_subnet.front", json!({"private_endpoint_network_policies": "Enabled"}))
        .with("azurerm_network_interface.web", json!({"ip_configuration": [ip_configuration("main", json!({}))]}));
    scene.apply(&changed)?;
    assert_eq!(scene.held("virtualNetworks/net/subnets/front")?["properties"]["routeTable"], table);
    let nic = scene.held("networkInterfaces/web")?;
    assert_eq!(nic["properties"]["ipConfigurations"][0]["properties"]["applicationSecurityGroups"], groups);
    Ok(())
}

#[test]
fn an_empty_list_deletes_the_children_and_silence_keeps_them() -> Result<()> {
    let mut scene = Scene::applied(&crate::scene::network().without("azurerm_subnet.front"))?;
    let subnet = json!({"properties": {"addressPrefix": "10.0.3.0/24"}});
    scene.cloud.arm_put(&network_id("virtualNetworks/net/subnets/theirs"), &subnet)?;
    scene.workspace.check_plan_is_empty()?;
    let emptied = crate::scene::network()
        .without("azurerm_subnet.front")
        .with("azurerm_virtual_network.net", json!({"subnet": []}));
    scene.apply(&emptied)?;
    assert_eq!(scene.held("virtualNetworks/net")?["properties"]["subnets"], json!([]));
    scene.workspace.check_plan_is_empty()
}

#[test]
fn the_id_of_an_inline_subnet_is_read_only() -> Result<()> {
    let scene = Scene::applied(&crate::scene::group())?;
    let file = scene.workspace.path().join("network.tf");
    let write = |id: &str, ignored: &str| {
        let lines = [
            r#"resource "azurerm_virtual_network" "net" {"#,
            "name = \"net\"\nresource_group_name = \"lab\"\nlocation = \"westeurope\"",
            r#"address_space = ["10.0.0.0/16"]"#,
            &format!("subnet {{\nname = \"a\"\naddress_prefixes = [\"10.0.0.0/24\"]\nid = {id}\n}}"),
            &format!("lifecycle {{ ignore_changes = [{ignored}] }}\n}}"),
        ];
        fs_err::write(&file, lines.join("\n"))
    };
    for id in [r#""""#, r#""mine""#] {
        write(id, "")?;
        assert_mentions(&scene.workspace.try_plan()?.only_error()?, &["id` is read-only"]);
    }
    // The engine copies the stored id into the configuration that it plans.
    write("null", "subnet")?;
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()
}
