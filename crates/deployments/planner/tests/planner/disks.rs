//! Persistent disks.

use serde_json::json;
use vmuster_planner::{Parting, Request, Verb, plan_deletion};

use crate::world::{World, assert_has, script};

const COPY: &str = "0: CreateDisk AttachDisk StopJobs UnmountDisk CopyDisk DetachDisk OrphanDisk MountDisk StartJobs Settle PostDeploy";

fn with_disk() -> World {
    World::with_web(1, &["z1"], json!({"persistent_disk_type": "plain"}))
}

#[test]
fn a_disk_follows_its_instance_to_a_new_vm() {
    let plan = with_disk().edit(json!({"vm_type": "large"})).deploy();
    let (down, up) =
        ("StopJobs UnmountDisk DetachDisk DeleteVm", "CreateVm AttachDisk MountDisk InstallJobs StartJobs");
    assert_eq!(script(&plan), format!("0: {down} {up} Settle PostDeploy"));
    assert_eq!((plan.changes[0].reasons.join(", ").as_str(), plan.parted_disks.len()), ("cloud_properties changed", 0));
}

#[test]
fn a_disk_grows_in_place_where_the_cloud_can() {
    let mut world = with_disk();
    world.context.cloud.grows_disks = true;
    let plan = world.edit(json!({"persistent_disk_type": "roomy"})).deploy();
    assert_eq!(
        script(&plan),
        "0: StopJobs UnmountDisk DetachDisk GrowDisk AttachDisk MountDisk StartJobs Settle PostDeploy"
    );
    assert_eq!(plan.changes[0].reasons, ["disk grows in place from 100 to 200 MiB"]);
}

#[test]
fn any_other_change_is_a_copy_or_with_vms_only_a_refusal() {
    for (keys, grows_disks, difference) in [
        (json!({"persistent_disk_type": "roomy"}), false, "grow from 100 to 200 MiB"),
        (json!({"persistent_disk_type": "fast"}), true, "change its cloud_properties"),
        (json!({"persistent_disk_type": null, "persistent_disk": 50}), true, "shrink from 100 to 50 MiB"),
    ] {
        let mut world = with_disk();
        (world.context.cloud.grows_disks, world.context.vms_only) = (grows_disks, true);
        assert_has(&world.edit(keys).refusal(), difference);

        world.context.vms_only = false;
        let plan = world.deploy();
        assert_eq!((script(&plan).as_str(), plan.parted_disks[0].why), (COPY, Parting::Copied));
        assert_has(&plan.changes[0].reasons[0], difference);
    }
}

#[test]
fn disks_are_recreated_once_on_request() {
    let verb = Verb::Deploy { recreate: false, recreate_disks: true };
    assert_eq!(script(&with_disk().ask(&Request { verb, ..Request::default() })), COPY);
}

#[test]
fn named_disks_come_and_go_one_by_one() {
    let disks =
        |names: [&str; 2]| json!({"persistent_disks": names.map(|name| json!({"name": name, "type": "plain"}))});
    let mut world = World::with_web(1, &["z1"], disks(["data", "logs"]));
    let data = world.records[0].disks[0].clone();
    let plan = world.edit(disks(["data", "cache"])).deploy();
    let parted: Vec<_> = plan.parted_disks.iter().map(|it| (it.disk.name.as_deref(), it.why)).collect();
    assert_eq!(parted, [(Some("logs"), Parting::NoLongerListed)]);
    assert_eq!((&world.records[0].disks[0], world.records[0].disks.len()), (&data, 2));
}

#[test]
fn deleting_a_deployment_orphans_every_disk_and_says_so() {
    let mut world = World::with_web(3, &["z1", "z2"], json!({"persistent_disk": 100}));
    let plan = plan_deletion(&world.records).unwrap();
    world.run(&plan, usize::MAX);
    assert!(world.records.is_empty() && world.cloud.vms.is_empty());
    assert_eq!(plan.parted_disks.into_iter().map(|parted| parted.disk).collect::<Vec<_>>(), world.orphans);
    assert_eq!(world.orphans.len(), 3);
}
