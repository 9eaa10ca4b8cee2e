//! How many requests the work takes, and that none of them earns a 429.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::{Config, Tool, merged};

use crate::scene::{
    NIC_GUARD, SUBNET_GUARD, Scene, guarded, instant, ip_configuration, network, network_id, nic, rule, subnet,
};

#[test]
fn interfaces_take_one_write_each_and_a_refresh_one_list() -> Result<()> {
    let mut scene = Scene::applied(&network())?;
    let config =
        network().with("azurerm_network_interface.web", merged(nic("web-${count.index}"), json!({"count": 30})));
    let made = scene.apply(&config)?;
    assert_eq!((made.count(&["PUT "]), made.count(&["/operations/"])), (30, 0));
    let refresh = scene.during(|| scene.workspace.check_plan_is_empty())?;
    assert_eq!(refresh.count(&["networkInterfaces"]), 1, "{refresh:?}");
    // The group, its networks and security groups, and the two lists that a fleet would need next.
    assert_eq!((refresh.count(&["Microsoft.Compute"]), refresh.count(&["/subscriptions/"])), (2, 6), "{refresh:?}");
    Ok(())
}

#[test]
fn writes_to_one_parent_merge_and_nothing_collides() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(10))?;
    scene.workspace.set_parallelism(Some(100));
    let mut config = network()
        .with("azurerm_network_interface.web", nic("web"))
        .with("azurerm_network_interface.more", merged(nic("more-${count.index}"), json!({"count": 10})))
        .with(SUBNET_GUARD, guarded("subnet_id", "azurerm_subnet.front"))
        .with(NIC_GUARD, guarded("network_interface_id", "azurerm_network_interface.web"));
    for n in 1..=10 {
        config = config
            .with(&format!("azurerm_subnet.s{n}"), subnet(&format!("s{n}"), n))
            .with(&format!("azurerm_network_security_rule.r{n}"), rule(&format!("r{n}"), 100 + n));
    }
    let made = scene.apply(&config)?;
    assert!(
        made.count(&["PUT ", "virtualNetworks"]) < 9 && made.count(&["PUT ", "networkSecurityGroups"]) < 8,
        "{made:?}"
    );
    scene.workspace.check_plan_is_empty()?;
    scene.destroy()?;
    let all = scene.requests()?;
    assert_eq!((all.count(&[" 429"]), all.count(&[" 409"])), (0, 0), "{all:?}");
    Ok(())
}

#[test]
fn one_bad_subnet_does_not_fail_those_merged_with_it() -> Result<()> {
    let bad = merged(subnet("bad", 0), json!({"address_prefixes": ["192.168.0.0/24"]}));
    let add = |config: Config, n| config.with(&format!("azurerm_subnet.s{n}"), subnet(&format!("s{n}"), n));
    let mut scene = Scene::on(&instant())?;
    let error = scene.refusal(&(1..5).fold(network(), add).with("azurerm_subnet.bad", bad))?;
    assert_eq!(error.address.as_deref(), Some("azurerm_subnet.bad"));
    assert_eq!(scene.workspace.plan()?.actions(), ["create azurerm_subnet.bad"]);
    Ok(())
}

#[test]
fn a_crowd_of_vms_is_watched_by_list() -> Result<()> {
    let scene = Scene::fleet(Tool::OPENTOFU, &instant().speed(20), 6)?;
    let made = scene.during(|| scene.workspace.apply().map(drop))?;
    let polls = made.count(&["Microsoft.Compute/locations"]);
    assert!(polls <= 6 * 8, "{polls} polls, where each VM alone would take 17");
    assert_eq!(made.count(&[" 429"]), 0);
    Ok(())
}

#[test]
fn a_small_configuration_does_not_wait_for_the_list_of_a_large_group() -> Result<()> {
    let world = "[server]\npage_size = 1\n[[groups]]\nname = 'lab'\n[[groups.networks]]\nname = 'lab'\n\
                 address_space = ['10.0.0.0/16']\nsubnets = [{ name = 'lab', prefixes = ['10.0.0.0/20'], vms = 600 }]";
    let mut scene = Scene::on(&instant().speed(1).world(world))?;
    let address = json!({"subnet_id": network_id("virtualNetworks/lab/subnets/lab")});
    let own = json!({"resource_group_name": "lab", "ip_configuration": [ip_configuration("main", address)]});
    scene.apply(&Config::default().with("azurerm_network_interface.web", merged(nic("web"), own)))?;
    let refresh = scene.during(|| scene.workspace.check_plan_is_empty())?;
    assert!(refresh.count(&["networkInterfaces"]) < 500 && refresh.count(&["/web "]) == 1, "{refresh:?}");
    Ok(())
}
