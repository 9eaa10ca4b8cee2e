//! No request is sent twice, whether it waits for approval or its reply is lost.

use anyhow::Result;
use serde_json::json;

use crate::scene::{Kind, on_both_versions};
use crate::support::assert_mentions;

on_both_versions!(a_request_that_waits_for_approval_is_named_and_taken_up_again);
fn a_request_that_waits_for_approval_is_named_and_taken_up_again(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("[[rule]]\napproval = \"hold\"\n")?;
    for (servers, command) in [(1, "apply"), (2, "apply"), (2, "destroy")] {
        scene.workspace.configure(&kind.three_tier(servers, 1))?;
        let run = || scene.workspace.run(&[command, "-auto-approve", "-json"]);
        let errors = [run()?.only_error()?, run()?.only_error()?];
        let request = scene.cloud.wait_for_approval()?;
        for error in errors {
            assert_mentions(&error, &[&request.id, "waiting for approval"]);
        }
        scene.cloud.approve(&request)?;
        run()?.success()?;
    }
    assert_eq!(scene.actions()?, ["provision", if kind == Kind::V8 { "update" } else { "scale-out" }, "destroy"]);
    assert!(scene.cloud.is_empty()?);
    Ok(())
}

on_both_versions!(a_request_whose_fate_is_unknown_is_looked_for);
fn a_request_whose_fate_is_unknown_is_looked_for(kind: Kind) -> Result<()> {
    let mut scene = kind.scene("")?;
    let [create, change, destroy] = match kind {
        Kind::V8 => ["POST /catalog", "POST /deployment", "DELETE /deployment"],
        _ => ["POST /catalog-service"; 3],
    };
    let config = |cpus| kind.three_tier(1, cpus).with_each(&kind.counted(3));
    for (request, cpus) in [(create, Some(1)), (change, Some(2)), (destroy, None)] {
        scene.cloud.fault_next("error-500", request, 2)?;
        scene.cloud.fault_next("lost-reply", request, 4)?;
        match cpus {
            Some(cpus) => assert_eq!(scene.change(&config(cpus))?.len(), 3),
            None => scene.destroy_all()?,
        }
    }
    assert_eq!(scene.actions()?.len(), 9);
    Ok(())
}

#[test]
fn the_mark_of_a_deployment_that_could_not_be_edited_while_it_was_built_goes_afterwards() -> Result<()> {
    let mut scene = Kind::V8.scene("")?;
    scene.cloud.fault_next("error-500", "PATCH", 1)?;
    scene.settle(&Kind::V8.config("CentOS-static", json!({"reason": "Why not"})))?;
    assert_mentions(&scene.cloud.vra_requests()?[0].reasons.clone().unwrap_or_default(), &["Why not [vmuster "]);
    assert_eq!(scene.cloud.vra_deployments()?[0].description, "Why not");
    Ok(())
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
    assert!(scene.change(&config)?.is_empty());
    Ok(())
}
