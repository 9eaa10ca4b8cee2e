//! Arguments that only vRA 7 has.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::vra::component;
use vmuster_testkit::{Config, merged};

use crate::day_two::web_cpus;
use crate::scene::Kind;
use crate::support::assert_mentions;

fn configured(kind: Kind, properties: &Value) -> Config {
    kind.config("CentOS-static", component(kind == Kind::Map, "CentosOS", 1, properties.clone()))
}

cases!(properties_reach_the_machine_and_placeholders_do_not: blocks(Kind::Blocks), map(Kind::Map));
fn properties_reach_the_machine_and_placeholders_do_not(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("[vra7]\nreconfigure_reads_storage = false\n")?;
    let notes = json!({
        "description": "R&D <é>", "reasons": "Why not", "businessgroup_name": "lab", "deployment_configuration": {"cost.centre": "007"},
    });
    let config =
        configured(kind, &json!({"memory": 2048, "team.name": "", "release": "1.10", "name": ""})).with_each(&notes);
    assert_eq!(scene.change(&config)?, ["provision"]);
    let request = scene.cloud.vra_requests()?.remove(0);
    assert_mentions(&format!("{:?} {:?}", request.description, request.reasons), &["R&D <é>", "Why not"]);
    let sent = &request.sent["CentosOS"]["data"];
    assert_eq!(
        json!([request.sent["cost.centre"], sent["memory"], sent["release"], sent["name"]]),
        json!(["007", 2048, "1.10", null])
    );

    let changed =
        json!({"memory": 4096, "storage": 20, "release": "1.20", "tier": "gold", "description": "Mine", "name": ""});
    assert_eq!(scene.settle(&configured(kind, &changed).with_each(&notes))?, ["reconfigure"]);
    let it = scene.cloud.vra_machines()?.remove(0);
    let actual = json!([it.memory, it.storage, it.description, it.properties["release"], it.properties["tier"]]);
    assert_eq!(actual, json!([4096, 20, "Mine", "1.20", "gold"]));
    Ok(())
}

cases!(what_is_taken_out_goes_back_to_the_blueprint_or_is_refused: blocks(Kind::Blocks), map(Kind::Map));
fn what_is_taken_out_goes_back_to_the_blueprint_or_is_refused(kind: Kind) -> Result<()> {
    let world = "[[item]]\nname = \"Shop\"\n[[item.component]]\nname = \"web\"\nproperties = { os = \"stock\" }\n";
    let mut scene = kind.scene(world)?;
    let config = |servers, properties| kind.config("Shop", component(kind == Kind::Map, "web", servers, properties));
    let machines = |scene: &crate::support::Scene| -> Result<Vec<_>> {
        Ok(scene.cloud.vra_machines()?.into_iter().map(|it| json!([it.cpus, it.memory, it.properties])).collect())
    };
    scene.apply(&config(1, json!({"cpu": 2, "memory": 2048, "os": "own", "tier": "gold"})))?;

    assert_eq!(scene.settle(&config(1, json!({"memory": 2048})))?, ["reconfigure"]);
    // vRA builds a new machine as the first was requested.
    scene.change(&config(2, json!({"memory": 2048})))?;
    assert_eq!(machines(&scene)?, vec![json!([1, 2048, {"os": "stock"}]); 2]);

    let bare = kind.config("Shop", json!({}));
    assert_mentions(&scene.refusal(&bare)?, &["\"web\"", "number of machines is 1"]);
    assert_eq!(scene.change(&config(1, json!({"memory": 2048, "tier": "gold"})))?, ["scale-in", "reconfigure"]);
    assert_eq!(machines(&scene)?, [json!([1, 2048, {"os": "stock", "tier": "gold"}])]);
    assert_eq!(scene.settle(&bare)?, ["reconfigure"]);
    assert_eq!(machines(&scene)?, [json!([1, 1024, {"os": "stock"}])]);
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_key_that_a_killed_update_gave_can_be_taken_out() -> Result<()> {
    let mut scene = Kind::Blocks.scene("")?;
    scene.apply(&configured(Kind::Blocks, &json!({"memory": 2048})))?;
    scene.workspace.configure(&configured(Kind::Blocks, &json!({"memory": 2048, "cpu": 2})))?;
    scene.cloud.hold(&json!({"tasks": 2}))?;
    let apply = scene.workspace.start_apply()?;
    vmuster_testkit::wait_for("the change", || Ok(scene.cloud.is_holding()?.then_some(())))?;
    apply.kill_providers()?;
    apply.wait()?;
    scene.cloud.hold(&Value::Null)?;
    scene.workspace.apply()?;

    scene.apply(&configured(Kind::Blocks, &json!({"tier": "gold"})))?;
    let machine = scene.cloud.vra_machines()?.remove(0);
    assert_eq!((machine.cpus, machine.memory), (1, 1024));
    Ok(())
}

cases!(a_property_that_was_taken_out_comes_back_after_a_failed_update: blocks(Kind::Blocks), map(Kind::Map));
fn a_property_that_was_taken_out_comes_back_after_a_failed_update(kind: Kind) -> Result<()> {
    for tier in ["gold", "tin"] {
        let mut scene = kind.scene("")?;
        scene.apply(&configured(kind, &json!({"tier": "gold"})))?;
        scene.apply(&configured(kind, &json!({})))?;
        scene.cloud.set_rules(&json!([{"action": "reconfigure", "outcome": "fail"}]))?;
        // The added machine starts with the property as it was first requested.
        let last = kind.config("CentOS-static", component(kind == Kind::Map, "CentosOS", 2, json!({"tier": tier})));
        scene.refusal(&last)?;
        scene.cloud.set_rules(&json!([]))?;
        scene.apply(&last)?;
        let properties: Vec<_> = scene.cloud.vra_machines()?.into_iter().map(|it| json!(it.properties)).collect();
        assert_eq!(properties, vec![json!({"tier": tier}); 2]);
    }
    Ok(())
}

cases!(properties_are_read_back_and_reach_a_machine_that_a_failed_apply_added: blocks(Kind::Blocks), map(Kind::Map));
fn properties_are_read_back_and_reach_a_machine_that_a_failed_apply_added(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = |servers, own| kind.config("CentOS-static", component(kind == Kind::Map, "CentosOS", servers, own));
    scene.apply(&config(1, json!({"cpu": 2, "tier": "tin", "early": "x"})))?;
    scene.apply(&config(1, json!({"tier": "gold", "late": "y"})))?;
    scene.cloud.set_rules(&json!([{"action": "reconfigure", "outcome": "no-effect", "times": 2}]))?;
    let last = config(2, json!({"tier": "gold"}));
    assert_mentions(&scene.refusal(&last)?, &["successful, but", "does not show the change"]);
    assert_eq!(scene.settle(&last)?, ["reconfigure"; 2]);
    let machines: Vec<_> = scene.cloud.vra_machines()?.into_iter().map(|it| json!([it.cpus, it.properties])).collect();
    assert_eq!(machines, vec![json!([1, {"tier": "gold"}]); 2]);
    Ok(())
}

cases!(drift_in_any_machine_of_a_cluster_is_repaired: blocks(Kind::Blocks), map(Kind::Map));
fn drift_in_any_machine_of_a_cluster_is_repaired(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("[vra7]\nmachine_actions_overlap = false\nversion = \"7.4\"\n")?;
    let config = kind.three_tier(3, 2);
    scene.apply(&config)?;
    let web: Vec<_> = scene.cloud.vra_machines()?.into_iter().filter(|it| it.component == "web").collect();
    scene.cloud.patch_vm(&web[1].name, &json!({"cpus": 4}))?;
    scene.cloud.delete_vm(&web[2].name)?;
    assert_eq!(scene.change(&config)?, ["scale-out", "reconfigure"]);
    assert_eq!(web_cpus(&scene)?, [2; 3]);

    for machine in scene.cloud.vra_machines()?.iter().filter(|it| it.component == "web") {
        scene.cloud.delete_vm(&machine.name)?;
    }
    assert_eq!(scene.change(&kind.three_tier(1, 3))?, ["scale-out", "reconfigure"]);
    assert_eq!(web_cpus(&scene)?, [3]);
    Ok(())
}

#[test]
fn what_no_action_can_change_is_refused_and_not_recorded() -> Result<()> {
    let kind = Kind::Blocks;
    let mut scene = kind.scene("groups = [\"lab\", \"other\"]\n")?;
    let properties = json!({"deployment_configuration": {"site": "north"}});
    let configured = |more| configured(kind, &merged(json!({"storage": 20}), more)).with_each(&properties);
    let config = configured(json!({}));
    scene.apply(&config)?;
    let changed = |arguments| config.clone().with_each(&arguments);
    for (wrong, word) in [
        (changed(json!({"catalog_item_name": "CentOS-dhcp"})), "catalog item"),
        (changed(json!({"businessgroup_name": "other"})), "business group"),
        (changed(json!({"deployment_configuration": {"a": "b"}})), "\"a\""),
        (changed(json!({"deployment_configuration": null})), "\"site\""),
        (configured(json!({"storage": null})), "cannot shrink"),
        (changed(json!({"description": "Alone"})), "description"),
        (configured(json!({"ip_address": "10.9.9.9"})), "chosen by vRA"),
        (configured(json!({"VirtualMachine.Network0.Name": "Other"})), "Network0"),
        (configured(json!({"reservation_policy": "Gold"})), "reservation_policy"),
    ] {
        assert_mentions(&scene.refusal(&wrong)?, &[word]);
    }
    scene.workspace.configure(&config)?;
    scene.check_in_step()?;
    assert_eq!(scene.actions()?, ["provision"]);
    Ok(())
}

#[test]
fn the_days_of_a_lease_count_from_its_start() -> Result<()> {
    let mut scene = Kind::Blocks.scene("")?;
    let mut end = |days: u32| -> Result<_> {
        scene.change(&Kind::Blocks.config("CentOS-static", json!({"lease_days": days})))?;
        Ok(scene.deployment()?["expiry_date"].as_str().unwrap_or_default().parse::<jiff::Timestamp>()?.as_second())
    };
    let first = end(3000)?;
    assert_eq!(end(3002)? - first, 2 * 86_400);
    scene.workspace.check_plan_is_empty()
}

#[test]
fn a_destroy_can_have_another_name_or_be_left_out() -> Result<()> {
    let mut scene = Kind::Blocks.scene("[vra7]\ndestroy_action = \"Retire\"\n")?;
    let config = |arguments| Kind::Blocks.config("CentOS-static", arguments);
    scene.apply(&config(json!({})))?;
    assert_mentions(&scene.workspace.try_destroy()?.only_error()?, &["no action \"Destroy\"", "Retire"]);
    scene.apply(&config(json!({"deployment_destroy_action": "Retire"})))?;
    scene.destroy_all()?;

    scene.apply(&config(json!({"deployment_destroy": false})))?;
    scene.workspace.destroy()?;
    assert!(scene.workspace.state()?.addresses().is_empty());
    // What was forgotten is not taken up again.
    scene.workspace.apply()?;
    assert_eq!(scene.cloud.vra_deployments()?.len(), 2);
    Ok(())
}

#[test]
fn vra7_resource_takes_its_own_argument_names() -> Result<()> {
    let mut scene = Kind::Map.scene("[vra7]\nlists_subtenants = false\n")?;
    let arguments = json!({
        "catalog_name": "CentOS-static", "businessgroup_name": "lab", "catalog_configuration": {"_leaseDays": 3000},
        "deployment_configuration": {"reasons": "Why not"}, "resource_configuration": {"CentosOS.Network0.IPAddress": ""},
    });
    let config = Config::default().with("vra7_resource.it", arguments);
    scene.change(&config)?;
    let (state, request) = (scene.deployment()?, scene.cloud.vra_requests()?.remove(0));
    assert_eq!(state["resource_configuration"]["CentosOS.Network0.IPAddress"], state["ip_address"]);
    assert_eq!(json!([request.sent["_leaseDays"], request.reasons]), json!([3000, "Why not"]));

    assert_eq!(
        scene.settle(&config.clone().with_each(&json!({"catalog_configuration": {"_leaseDays": 3001}})))?,
        ["change-lease"]
    );
    let ignored = config.with_each(&json!({"deployment_configuration": {"colour": "red"}}));
    assert_mentions(&scene.refusal(&ignored)?, &["colour", "catalog_configuration"]);
    Ok(())
}
