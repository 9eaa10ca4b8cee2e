//! Changes that work alike on both versions.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::simulator::Power;

use crate::scene::{Kind, on_both_versions, with_each_provider};
use crate::support::{Scene, assert_mentions};

pub(crate) fn web_cpus(scene: &Scene) -> Result<Vec<u32>> {
    Ok(scene.cloud.vra_machines()?.into_iter().filter(|it| it.component == "web").map(|it| it.cpus).collect())
}

with_each_provider!(machines_are_resized_and_scaled_and_only_a_new_address_disturbs_dependants);
fn machines_are_resized_and_scaled_and_only_a_new_address_disturbs_dependants(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let count = json!({"triggers_replace": format!("${{length({}.ip_addresses)}}", kind.address())});
    let config = |servers, cpus| kind.three_tier(servers, cpus).with("terraform_data.dependant", count.clone());
    scene.apply(&config(1, 1))?;
    if kind != Kind::V8 {
        scene.workspace.configure(&config(1, 2))?;
        assert_eq!(scene.workspace.plan()?.actions(), [format!("update {}", kind.address())]);
    }
    for (servers, cpus, on_seven) in
        [(1, 2, &["reconfigure"][..]), (3, 2, &["scale-out", "reconfigure", "reconfigure"]), (2, 2, &["scale-in"])]
    {
        let actions = scene.change(&config(servers, cpus))?;
        assert_eq!(actions, if kind == Kind::V8 { &["update"] } else { on_seven });
        assert_eq!(web_cpus(&scene)?, vec![cpus; servers as usize]);
    }
    scene.workspace.check_plan_is_empty()
}

on_both_versions!(lease_and_owner_are_set_at_once_and_changed_later);
fn lease_and_owner_are_set_at_once_and_changed_later(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let expiry = if kind == Kind::V8 { "lease_expire_at" } else { "expiry_date" };
    let config = kind.config("CentOS-static", json!({expiry: "2900-01-01T01:00:00+01:00", "owner": "USER@lab.test"}));
    assert_eq!(scene.settle(&config)?, ["provision", "change-lease"]);

    let config = config.with_each(&json!({expiry: "2901-02-03T04:05:06Z", "owner": "other@lab.test"}));
    assert_eq!(scene.change(&config)?, ["change-lease", "change-owner"]);
    let deployment = scene.cloud.vra_deployments()?.remove(0);
    assert_mentions(
        &format!("{:?} {}", deployment.lease_end, deployment.owner),
        &["2901-02-03T04:05:06", "other@lab.test"],
    );
    Ok(())
}

with_each_provider!(power_is_kept_only_when_it_is_asked_for_and_not_ignored);
fn power_is_kept_only_when_it_is_asked_for_and_not_ignored(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = kind.three_tier(1, 1);
    scene.apply(&config)?;
    scene.cloud.patch_vm(&scene.cloud.vra_machines()?[0].name, &json!({"power": "off"}))?;
    let sizes = if kind == Kind::V8 { "inputs" } else { "resource_configuration" };
    let ignoring =
        json!({"address_timeout": 31, "power_state": "on", "lifecycle": {"ignore_changes": ["power_state", sizes]}});
    assert!(scene.change(&kind.three_tier(2, 2).with_each(&ignoring))?.is_empty());

    assert_eq!(scene.change(&config.clone().with_each(&json!({"power_state": "on"})))?, ["power-on"]);
    assert_eq!(scene.machines_that_are(Power::On)?, 3);
    scene.settle(&config.with_each(&json!({"power_state": "off"})))?;
    assert_eq!(scene.machines_that_are(Power::Off)?, 3);
    Ok(())
}

on_both_versions!(a_change_that_vra_does_not_make_is_an_error_and_is_not_recorded);
fn a_change_that_vra_does_not_make_is_an_error_and_is_not_recorded(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    scene.apply(&kind.three_tier(1, 1))?;
    for (rule, words) in [
        (json!({"outcome": "fail", "message": "The host is full"}), &["failed", "The host is full"][..]),
        (json!({"approval": "reject", "message": "Too dear"}), &["rejected", "Too dear"]),
        (json!({"outcome": "no-effect"}), &["successful, but"]),
    ] {
        scene.cloud.set_rules(&json!([rule]))?;
        assert_mentions(&scene.refusal(&kind.three_tier(1, 2))?, words);
    }
    scene.cloud.set_rules(&json!([{"outcome": "partial", "times": 1, "message": "Room for two"}]))?;
    assert_mentions(&scene.refusal(&kind.three_tier(5, 1))?, &["Room for two"]);
    assert_eq!(scene.deployment()?["machines"].as_array().map(Vec::len), Some(scene.cloud.vra_machines()?.len()));

    scene.settle(&kind.three_tier(5, 1))?;
    assert_eq!(web_cpus(&scene)?, [1; 5]);
    Ok(())
}

on_both_versions!(a_request_that_ends_badly_gives_vras_reason_and_leaves_nothing_unrecorded);
fn a_request_that_ends_badly_gives_vras_reason_and_leaves_nothing_unrecorded(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = kind.three_tier(2, 1).with_each(&kind.patient());
    for rule in [json!({"approval": "reject"}), json!({"outcome": "fail"}), json!({"outcome": "partial"})] {
        scene
            .cloud
            .set_rules(&json!([vmuster_testkit::merged(rule, json!({"action": "provision", "message": "No room"}))]))?;
        assert_mentions(&scene.refusal(&config)?, &["No room"]);
        assert_eq!(scene.workspace.state()?.tainted.len(), scene.cloud.vra_deployments()?.len());
    }
    scene.cloud.set_rules(&json!([]))?;
    assert_eq!(scene.change(&config)?, ["destroy", "provision"]);
    Ok(())
}

on_both_versions!(a_destroy_that_did_not_happen_keeps_the_state);
fn a_destroy_that_did_not_happen_keeps_the_state(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    scene.apply(&kind.three_tier(2, 1))?;
    for (rule, word) in [
        (json!({"outcome": "no-effect"}), "still exists"),
        (json!({"approval": "reject"}), "rejected"),
        (json!({"outcome": "partial", "message": "A disk is locked"}), "A disk is locked"),
    ] {
        scene.cloud.set_rules(&json!([rule]))?;
        assert_mentions(&scene.workspace.try_destroy()?.only_error()?, &["Cannot destroy", word]);
        assert_eq!(scene.workspace.state()?.addresses(), [kind.address()]);
    }
    scene.cloud.set_rules(&json!([]))?;
    scene.destroy_all()
}

on_both_versions!(an_action_that_the_user_is_not_entitled_to_is_refused);
fn an_action_that_the_user_is_not_entitled_to_is_refused(kind: Kind) -> Result<()> {
    let world =
        "[[item]]\nname = \"Kept\"\nwithheld = [\"destroy\", \"power-off\"]\n[[item.component]]\nname = \"a\"\n";
    let mut scene = kind.scene(world)?;
    scene.apply(&kind.config("Kept", json!({})))?;
    assert_mentions(&scene.refusal(&kind.config("Kept", json!({"power_state": "off"})))?, &["no action", "Off"]);
    assert_mentions(&scene.workspace.try_destroy()?.only_error()?, &["Cannot destroy"]);
    assert_eq!(scene.deployment()?["power_state"], "on");
    Ok(())
}

on_both_versions!(only_a_confirmed_absence_drops_a_deployment);
fn only_a_confirmed_absence_drops_a_deployment(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let config = kind.config("CentOS-static", json!({}));
    scene.apply(&config)?;
    scene.cloud.delete_group(&scene.cloud.vra_deployments()?[0].name)?;
    assert_eq!(scene.change(&config)?, ["provision"]);

    scene.cloud.delete_group(&scene.cloud.vra_deployments()?[0].name)?;
    scene.cloud.fault_next("error-500", if kind == Kind::V8 { "/deployments" } else { "/consumer" }, u32::MAX)?;
    assert_mentions(&scene.refusal(&config)?, &["Cannot read", "500"]);
    assert_eq!(scene.workspace.state()?.addresses(), [kind.address()]);
    Ok(())
}
