//! Whatever goes wrong, no request is sent twice.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::json;
use vmuster_testkit::{Tool, wait_for};

use crate::scene::{Kind, MANUAL_COLLECTION, on_both_versions};
use crate::support::{Scene, assert_mentions};

on_both_versions!(a_request_that_waits_for_approval_is_named_and_taken_up_again);
fn a_request_that_waits_for_approval_is_named_and_taken_up_again(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("[[rule]]\napproval = \"hold\"\n")?;
    for (servers, command) in [(1, "apply"), (2, "apply"), (2, "destroy")] {
        scene.workspace.configure(&kind.three_tier(servers, 1))?;
        let run = || scene.workspace.run(&[command, "-auto-approve", "-json"]);
        let (first, second) = (run()?.only_error()?, run()?.only_error()?);
        let request = scene.cloud.wait_for_approval()?;
        for error in [first, second] {
            assert_mentions(&error, &[&request.id, "waiting for approval"]);
        }
        scene.cloud.approve(&request)?;
        run()?.success()?;
    }
    assert_eq!(scene.actions()?, ["provision", if kind == Kind::V8 { "update" } else { "scale-out" }, "destroy"]);
    assert!(scene.cloud.is_empty()?);
    Ok(())
}

cases!(a_request_whose_fate_is_unknown_is_looked_for:
    vra7_lost(Kind::Blocks, "lost-reply"),
    vra7_error(Kind::Blocks, "error-500"),
    vra8_lost(Kind::V8, "lost-reply"),
    vra8_error(Kind::V8, "error-500"),
);
fn a_request_whose_fate_is_unknown_is_looked_for(kind: Kind, fault: &str) -> Result<()> {
    let mut scene = kind.scene("")?;
    let [create, change, destroy] = match kind {
        Kind::V8 => ["POST /catalog", "POST /deployment", "DELETE /deployment"],
        _ => ["POST /catalog-service"; 3],
    };
    let config = |cpus| kind.three_tier(1, cpus).with_each(&kind.counted(3));
    scene.cloud.fault_next(fault, create, 2)?;
    assert_eq!(scene.settle(&config(1))?.len(), 3);
    scene.cloud.fault_next(fault, change, 2)?;
    assert_eq!(scene.settle(&config(2))?.len(), 3);
    scene.cloud.fault_next(fault, destroy, 2)?;
    scene.destroy_all()?;
    assert_eq!(scene.actions()?.len(), 9);
    Ok(())
}

#[derive(Clone, Copy)]
enum Victim {
    Engine,
    Provider,
    Both,
}

/// Kills a run once the cloud has had so many more requests, or lets it end if it takes fewer.
fn kill_after(scene: &Scene, requests: u32, victim: Victim) -> Result<()> {
    let enough = scene.cloud.stats()?.requests + requests;
    let mut apply = scene.workspace.start_apply()?;
    wait_for("requests", || Ok((scene.cloud.stats()?.requests >= enough || apply.has_ended()?).then_some(())))?;
    let providers = apply.providers();
    // It fails only if the run has just ended.
    let _ = match victim {
        Victim::Engine => apply.kill_engine(),
        Victim::Provider => apply.kill_providers(),
        Victim::Both => apply.kill_all(),
    };
    apply.wait()?;
    wait_for("the providers to end", || Ok((!providers.iter().any(|it| it.is_running())).then_some(())))
}

on_both_versions!(runs_that_are_killed_at_any_moment_request_nothing_twice);
fn runs_that_are_killed_at_any_moment_request_nothing_twice(kind: Kind) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(5);
    let mut scene =
        kind.scene_on(Tool::OPENTOFU, &kind.options("[server]\ncollection = \"immediate\"\n").speed(1000))?;
    scene.workspace.set_parallelism(Some(3));
    for (cpus, requested) in [(1, 6), (2, 12)] {
        let config = kind.three_tier(1, cpus).with_each(&kind.counted(6)).with_each(&kind.patient());
        scene.workspace.configure(&config)?;
        for victim in [Victim::Both, Victim::Provider, Victim::Engine] {
            kill_after(&scene, random.u32(4..30), victim)?;
        }
        scene.settle(&config)?;
        assert_eq!(scene.actions()?.len(), requested);
        let state = scene.workspace.state()?;
        let ids: BTreeSet<_> = state.addresses().into_iter().map(|address| state[address]["id"].to_string()).collect();
        assert_eq!((ids.len(), scene.cloud.vra_deployments()?.len()), (6, 6));
    }
    Ok(())
}

on_both_versions!(a_stranger_has_no_claim_on_the_deployments_of_a_killed_run);
fn a_stranger_has_no_claim_on_the_deployments_of_a_killed_run(kind: Kind) -> Result<()> {
    let mut scene = kind.scene(MANUAL_COLLECTION)?;
    let config = |count| kind.config("CentOS-dhcp", kind.counted(count)).with_each(&kind.patient());
    scene.workspace.configure(&config(3))?;
    let apply = scene.workspace.start_apply()?;
    wait_for("three requests", || Ok((scene.actions()?.len() == 3).then_some(())))?;
    apply.kill_all()?;
    apply.wait()?;

    let mut stranger = kind.workspace(Tool::OPENTOFU, &scene.cloud)?;
    stranger.configure(&config(1).with_each(&json!({"address_timeout": 0})))?;
    if kind == Kind::V8 {
        let detail = stranger.try_apply()?.only_error()?.detail;
        let block = detail[detail.find("import {").context("an import block")?..].replace("NAME", "it[0]");
        fs_err::write(stranger.path().join("import.tf"), block)?;
        stranger.apply()?;
        assert_eq!(stranger.state()?["vra_deployment.it[0]"]["name"], "it-0");
    } else {
        stranger.apply()?;
        assert_eq!(scene.cloud.vra_deployments()?.len(), 4);
        stranger.destroy()?;
    }

    scene.cloud.collect()?;
    assert!(scene.settle(&config(3))?.is_empty());
    assert_eq!(scene.workspace.state()?.addresses().len(), 3);
    Ok(())
}

#[test]
fn a_namesake_that_came_after_a_request_which_never_arrived_is_not_adopted() -> Result<()> {
    let kind = Kind::V8;
    let mut scene = kind.scene("")?;
    let config = kind.config("CentOS-static", json!({}));
    scene.cloud.fault_next("error-500", "POST /catalog", u32::MAX)?;
    assert_mentions(&scene.refusal(&config)?, &["500"]);

    let mut stranger = kind.workspace(Tool::OPENTOFU, &scene.cloud)?;
    stranger.configure(&kind.config("CentOS-static", json!({"catalog_item_id": null})))?;
    stranger.apply()?;
    assert_mentions(&scene.refusal(&config)?, &["import {", &scene.cloud.vra_deployments()?[0].id]);
    Ok(())
}

#[test]
fn what_a_killed_provider_had_returned_is_not_adopted_by_a_twin_without_a_refresh() -> Result<()> {
    let mut scene = Kind::Map.scene(MANUAL_COLLECTION)?;
    let (quick, slow) =
        (json!({"catalog_item_name": "CentOS-static"}), json!({"depends_on": ["vra7_deployment.quick"]}));
    let config = Kind::Map.config("CentOS-dhcp", slow).with("vra7_deployment.quick", quick.clone());
    let config = config.with_each(&Kind::Map.patient());
    scene.workspace.configure(&config)?;
    let apply = scene.workspace.start_apply()?;
    wait_for("two requests", || Ok((scene.actions()?.len() == 2).then_some(())))?;
    apply.kill_providers()?;
    apply.wait()?;

    scene.cloud.collect()?;
    scene.workspace.configure(&config.with("vra7_deployment.twin", quick))?;
    scene.workspace.run(&["apply", "-auto-approve", "-refresh=false"])?.success()?;
    assert_eq!(scene.actions()?.len(), 3);
    scene.check_in_step()
}

#[test]
fn new_reasons_go_with_a_change_that_is_approved_between_two_runs() -> Result<()> {
    let mut scene = Kind::Blocks.scene("")?;
    scene.apply(&Kind::Blocks.three_tier(1, 1))?;
    scene.cloud.set_rules(&json!([{"approval": "hold"}]))?;
    let config = Kind::Blocks.three_tier(1, 2).with_each(&json!({"reasons": "More load"}));
    assert_mentions(&scene.refusal(&config)?, &["waiting for approval"]);
    let request = scene.cloud.wait_for_approval()?;
    assert_eq!(request.reasons.as_deref(), Some("More load"));
    scene.cloud.approve(&request)?;
    assert!(scene.settle(&config)?.is_empty());
    Ok(())
}

#[test]
fn a_deployment_in_the_state_is_not_adopted_by_a_twin_that_is_applied_alone() -> Result<()> {
    let mut scene = Kind::Map.scene("")?;
    let config = Kind::Map.config("CentOS-static", json!({}));
    scene.apply(&config)?;
    scene.workspace.configure(&config.with("vra7_deployment.twin", json!({"catalog_item_name": "CentOS-static"})))?;
    scene.workspace.run(&["apply", "-auto-approve", "-target=vra7_deployment.twin"])?.success()?;
    assert_eq!(scene.actions()?.len(), 2);
    scene.check_in_step()
}

on_both_versions!(an_interrupt_ends_the_wait_for_an_address_and_keeps_the_deployment);
fn an_interrupt_ends_the_wait_for_an_address_and_keeps_the_deployment(kind: Kind) -> Result<()> {
    let mut scene = kind.scene(MANUAL_COLLECTION)?;
    scene.workspace.configure(&kind.config("CentOS-dhcp", json!({"address_timeout": 1_000_000_000})))?;
    let apply = scene.workspace.start_apply()?;
    wait_for("a machine", || Ok(scene.cloud.vra_machines()?.pop()))?;
    crate::addresses::wait_for_more_looks(&scene)?;
    apply.interrupt()?;
    assert_mentions(&apply.wait()?, &["untaint"]);
    assert_eq!(scene.workspace.state()?.tainted, [kind.address()]);
    Ok(())
}
