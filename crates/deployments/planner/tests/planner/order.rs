//! The order of a deploy.

use serde_json::json;
use vmuster_manifest::Amount;
use vmuster_planner::{Action, Request, Verb};

use crate::world::{Reach, World, about, group, outline, script};

#[test]
fn all_vms_come_first_then_canaries_then_zone_after_zone() {
    let mut world = World::new([group("db", 1, &["z3"]), group("web", 6, &["z1", "z2"])]);
    world.edit(json!({"persistent_disk": 100})).edit_group(1, json!({"update": {"max_in_flight": 2}}));
    let plan = world.deploy();
    let web = "web Canary/2[z1] Update/2[z1 z1] Update/2[z2 z2 z2]";
    assert_eq!(outline(&plan), ["create 7", "db Prepare/1[z3]", "db Canary/1[z3]", web]);
    let started = plan.steps().filter(|step| step.action == Action::StartJobs).nth(1).unwrap().instance;
    assert!(world.records.iter().any(|record| record.id == started && record.bootstrap));
}

#[test]
fn percentages_are_of_the_zone_and_flags_override_them() {
    let mut world = World::with_web(7, &["z1", "z2"], json!({"update": {"canaries": "50%", "max_in_flight": "50%"}}));
    world.jobs_version += 1;
    assert_eq!(outline(&world.plan()), ["web Canary/2[z1 z1] Update/2[z1 z1] Update/1[z2 z2 z2]"]);
    let request =
        Request { canaries: Some(Amount::Count(0)), max_in_flight: Some(Amount::Percent(1)), ..Request::default() };
    assert_eq!(outline(&world.ask(&request)), ["web Update/1[z1 z1 z1 z1] Update/1[z2 z2 z2]"]);
}

#[test]
fn neighbours_that_are_not_serial_go_side_by_side() {
    let mut world = World::new(["a", "b", "c", "d"].map(|name| group(name, 1, &["z1"])));
    world.manifest["update"]["serial"] = json!(false);
    let plan = world.edit_group(2, json!({"update": {"serial": true}})).deploy();
    assert_eq!(outline(&plan), ["create 4", "a Canary/1[z1] | b Canary/1[z1]", "c Canary/1[z1]", "d Canary/1[z1]"]);
}

#[test]
fn only_the_first_deploy_may_skip_the_zone_steps() {
    let mut world = World::new([group("web", 3, &["z1", "z2", "z3"])]);
    world.manifest["update"]["initial_deploy_az_update_strategy"] = json!("parallel");
    assert_eq!(outline(&world.deploy()), ["create 3", "web Canary/1[z1] Update/1[z2 z3]"]);
    world.jobs_version += 1;
    assert_eq!(outline(&world.deploy()), ["web Canary/1[z1] Update/1[z2] Update/1[z3]"]);
}

#[test]
fn replacements_run_before_what_they_replace_is_deleted() {
    let mut world = World::with_web(2, &["z1"], json!({}));
    let moved = world.edit(json!({"azs": ["z2"]})).deploy();
    assert_eq!(outline(&moved), ["create 2", "web Canary/1[z2] Update/1[z2] Delete/1[z1 z1]"]);
    let renamed = world.edit(json!({"name": "www"})).deploy();
    assert_eq!(outline(&renamed), ["create 2", "www Canary/1[z2] Update/1[z2]", "web Delete/2[z2 z2]"]);
}

#[test]
fn a_stopped_instance_is_no_canary() {
    let mut world = World::with_web(2, &["z1", "z2"], json!({}));
    world.ask(&about(Verb::Stop { hard: false }, &[world.records[0].id]));
    world.jobs_version += 1;
    let plan = world.deploy();
    assert_eq!(outline(&plan), ["web Canary/1[z2] Update/1[z1]"]);
    assert_eq!(script(&plan), "1: StopJobs InstallJobs StartJobs Settle 0: InstallJobs 1: PostDeploy");
}

#[test]
fn an_instance_is_stopped_only_once_the_new_ones_run() {
    let mut world = World::with_web(1, &["z1"], json!({}));
    let stop = about(Verb::Stop { hard: false }, &[world.records[0].id]);
    let plan = world.edit(json!({"instances": 3, "azs": ["z1", "z2", "z3"]})).ask(&stop);
    assert_eq!(outline(&plan), ["create 2", "web Canary/1[z2] Update/1[z3] Update/1[z1]"]);
}

#[test]
fn without_jobs_an_instance_that_has_its_vm_again_is_not_taken_for_down() {
    let mut world = World::new([group("web", 2, &["z1", "z2"])]);
    world.context.vms_only = true;
    world.deploy();
    let plan = world.edit(json!({"vm_type": "large"})).plan();
    world.run(&plan, plan.steps().count() - 1);
    let plan = world.edit(json!({"vm_type": "small"})).deploy();
    assert_eq!(script(&plan), "1: Settle 0: DeleteVm CreateVm Settle 1: DeleteVm CreateVm Settle");
}

#[test]
fn an_instance_that_a_failure_left_down_goes_first() {
    let mut world = World::with_web(2, &["z1", "z2"], json!({}));
    world.jobs_version += 1;
    let plan = world.plan();
    world.run(&plan, 5);
    world.jobs_version += 1;
    assert_eq!(outline(&world.deploy()), ["web Canary/1[z2] Update/1[z1]"]);
}

#[test]
fn create_swap_delete_makes_the_new_vm_first_on_a_new_address() {
    let mut world = World::with_web(1, &["z1"], json!({"update": {"vm_strategy": "create-swap-delete"}}));
    let plan = world.edit(json!({"vm_type": "large"})).deploy();
    assert_eq!(script(&plan), "0: CreateVm StopJobs DeleteVm InstallJobs StartJobs Settle PostDeploy");
    assert_eq!(world.ips(), ["10.0.1.3"]);

    let plan = world.edit(json!({"networks": [{"name": "net", "static_ips": ["10.0.1.200"]}]})).deploy();
    assert_eq!(script(&plan), "0: StopJobs DeleteVm CreateVm InstallJobs StartJobs Settle PostDeploy");
}

#[test]
fn an_unanswered_create_is_taken_up_or_else_cleared_away() {
    let mut world = World::new([group("web", 1, &["z1"])]);
    world.context.vms_only = true;
    let first = world.plan();
    world.save(&first);
    world.take(first.steps().next().unwrap(), Reach::Done);
    assert_eq!(world.plan().stages, first.stages);

    assert_eq!(outline(&world.edit(json!({"vm_type": "large"})).deploy()), ["web Discard/1[z1]", "create 1"]);
    assert_eq!((world.records[0].id, world.cloud.vms.len()), (first.records[0].id, 1));
}
