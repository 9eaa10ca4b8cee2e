//! Stop, start, restart, recreate, ignore, and their targets.

use serde_json::json;
use uuid::Uuid;
use vmuster_planner::{ChangeKind, Request, State, Target, Verb, plan_deletion};

use crate::world::{World, about, assert_has, script};

#[test]
fn each_verb_does_its_work_on_its_target_alone() {
    let mut world = World::with_web(2, &["z1"], json!({"persistent_disk": 100}));
    let (id, ips) = (world.records[1].id, world.ips());
    let up = "CreateVm AttachDisk MountDisk InstallJobs StartJobs Settle PostDeploy";
    for (verb, kind, steps) in [
        (Verb::Stop { hard: false }, ChangeKind::Stop, "StopJobs Settle"),
        (Verb::Start, ChangeKind::Start, "StartJobs Settle PostDeploy"),
        (Verb::Restart, ChangeKind::Restart, "StopJobs StartJobs Settle PostDeploy"),
        (Verb::Recreate, ChangeKind::Recreate, &format!("StopJobs UnmountDisk DetachDisk DeleteVm {up}")),
        (Verb::Stop { hard: true }, ChangeKind::Detach, "StopJobs UnmountDisk DetachDisk DeleteVm Settle"),
        (Verb::Start, ChangeKind::Start, up),
    ] {
        let plan = world.ask(&about(verb, &[id]));
        assert_eq!((script(&plan), plan.changes[0].kind, world.ips()), (format!("1: {steps}"), kind, ips.clone()));
    }
}

#[test]
fn without_converging_unfinished_work_on_others_is_left() {
    let mut world = World::with_web(3, &["z1"], json!({}));
    world.edit(json!({"instances": 2})).jobs_version += 1;
    let request = about(Verb::Stop { hard: true }, &[world.records[1].id]);
    assert_eq!(world.try_plan(&request).unwrap().changes.len(), 3);
    let plan = world.try_plan(&Request { only_targets: true, ..request }).unwrap();
    assert_eq!(script(&plan), "1: StopJobs DeleteVm Settle");
}

#[test]
fn a_soft_stop_without_jobs_says_that_vms_keep_running() {
    let mut world = World::with_web(0, &["z1"], json!({}));
    world.context.vms_only = true;
    assert_eq!(script(&world.edit(json!({"instances": 1})).deploy()), "0: CreateVm");
    let plan = world.ask(&Request { verb: Verb::Stop { hard: false }, ..Request::default() });
    assert_eq!((plan.stages.len(), world.records[0].state), (0, State::Stopped));
    assert_has(&plan.notes[0], "stop --hard");
}

#[test]
fn an_ignored_instance_is_neither_changed_nor_deleted() {
    let mut world = World::with_web(3, &["z1", "z2"], json!({}));
    world.records[1].ignore = true;
    let ignored = world.records[1].clone();
    let plan = world.edit(json!({"vm_type": "large", "instances": 2})).deploy();
    assert_eq!(world.records[1], ignored);
    assert_has(&plan.notes[0], "is ignored");
    assert_has(&world.try_plan(&about(Verb::Restart, &[ignored.id])).unwrap_err().to_string(), "is ignored");
    assert_has(&plan_deletion(&world.records).unwrap_err().to_string(), "is ignored");

    let manifest = world.manifest.clone();
    for (keys, reason) in [
        (json!({"instances": 0}), "fewer instances than 1"),
        (json!({"azs": ["z1"]}), "its zone cannot be removed"),
        (json!({"networks": [{"name": "wide"}]}), "networks of its group"),
        (json!({"networks": [{"name": "net", "static_ips": ["10.0.1.200", "10.0.2.200"]}]}), "static address"),
        (json!({"name": "www"}), "cannot be deleted"),
        (json!({"name": "www", "migrated_from": [{"name": "web"}]}), "cannot be migrated"),
    ] {
        world.manifest = manifest.clone();
        assert_has(&world.edit(keys).refusal(), reason);
    }
}

#[test]
fn a_target_means_one_thing_or_lists_the_candidates() {
    let mut records = World::with_web(3, &["z1"], json!({})).records;
    for (record, start) in records.iter_mut().zip([0xe464_u128, 0xe4b2, 0x1234]) {
        record.id = Uuid::from_u128(start << 112);
    }
    let resolve =
        |text: &str| Target(text).resolve(&records).map(|found| found.iter().map(|it| it.index).collect::<Vec<_>>());
    for (text, indexes) in [
        ("", &[0, 1, 2][..]),
        ("web", &[0, 1, 2]),
        ("web/0", &[0]),
        ("web/E46", &[0]),
        ("web/12", &[2]),
        ("web/index=1", &[1]),
        ("web/e4b20000-0000-0000-0000-000000000000", &[1]),
        ("e4b", &[1]),
        ("10.0.1.4", &[2]),
    ] {
        assert_eq!(resolve(text).unwrap(), indexes, "{text}");
    }
    for (text, parts) in [
        ("web/e4", ["ambiguous", "web/e4640000", "web/e4b20000"]),
        ("web/1", ["web/e4b20000", "web/12340000", "web/index=1"]),
        ("1", ["needs its group", "web/12340000", "`web/1`"]),
        ("web/7", ["no instance matches", "(index 0, zone z1)", "(index 2, zone z1)"]),
        ("web/", ["no instance matches", "index 0", "index 2"]),
        ("wbe/0", ["no group", "`wbe`", "web"]),
    ] {
        let problem = resolve(text).unwrap_err().to_string();
        for part in parts {
            assert_has(&problem, part);
        }
    }
}
