//! Mistakes are named before anything changes.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::merged;

use crate::scene::{Scene, group, instant, ip_configuration, network_id, placed, rule};
use crate::support::assert_mentions;

#[test]
fn a_plan_names_each_mistake() -> Result<()> {
    let subnet = json!({"subnet_id": network_id("virtualNetworks/n/subnets/s")});
    let addresses =
        |names: [&str; 2]| json!({"ip_configuration": names.map(|name| ip_configuration(name, subnet.clone()))});
    let address = |arguments| placed("a", merged(json!({"allocation_method": "Static"}), arguments));
    let rule = |arguments| merged(merged(rule("a", 100), json!({"network_security_group_name": "n"})), arguments);
    let association = json!({"subnet_id": network_id("virtualNetworks/n"), "network_security_group_id": network_id("networkSecurityGroups/n")});
    let when_validating = vec![
        ("azurerm_resource_group.bad", json!({"name": "ends.", "location": "x"}), "not end in a period"),
        ("azurerm_virtual_network.bad", placed("a", json!({})), "exactly one of `address_space`"),
        ("azurerm_network_security_rule.two", rule(json!({"source_port_ranges": ["1"]})), "`source_port_ranges`"),
        ("azurerm_network_interface.twins", placed("a", addresses(["a", "A"])), "are named \"A\""),
        ("azurerm_subnet_network_security_group_association.bad", association, "id of a subnet"),
        ("azurerm_public_ip.slow", address(json!({"timeouts": {"read": "soon"}})), "a duration"),
    ];
    let when_planning = vec![
        ("azurerm_public_ip.basic", address(json!({"sku": "Basic"})), "no longer makes"),
        ("azurerm_public_ip.dynamic", address(json!({"allocation_method": "Dynamic"})), "must be `Static`"),
        ("azurerm_network_interface.equals", placed("a", addresses(["a", "b"])), "must be `primary`"),
    ];
    let mut scene = Scene::on(&instant())?;
    for mistakes in [when_validating, when_planning] {
        scene.workspace.configure(&mistakes.iter().fold(group(), |config, (at, it, _)| config.with(at, it.clone())))?;
        let errors = scene.workspace.try_apply()?.errors()?;
        let said = errors.iter().map(ToString::to_string).collect::<String>();
        assert_mentions(&said, &mistakes.iter().map(|(.., words)| *words).collect::<Vec<_>>());
    }
    let checked = group().with_provider("azurerm", json!({"enhanced_validation": [{"locations": true}]}));
    assert_mentions(&scene.refusal(&checked)?, &["unsupported argument `locations`"]);
    assert_eq!(scene.cloud.stats()?.requests, 0);
    Ok(())
}

#[test]
fn a_group_that_holds_something_else_is_deleted_only_when_asked() -> Result<()> {
    let mut scene = Scene::applied(&group())?;
    let theirs = network_id("networkSecurityGroups/theirs");
    scene.cloud.arm_put(&theirs, &json!({"location": "westeurope"}))?;
    assert_mentions(
        &scene.workspace.try_destroy()?.only_error()?,
        &[&theirs, "prevent_deletion_if_contains_resources"],
    );
    let features = json!({"features": [{"resource_group": [{"prevent_deletion_if_contains_resources": false}], "key_vault": [{}]}]});
    scene.workspace.configure(&group().with_provider("azurerm", features))?;
    scene.destroy()
}
