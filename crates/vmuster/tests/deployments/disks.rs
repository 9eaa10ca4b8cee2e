//! Persistent disks: only `delete-disk` ever deletes one.

use anyhow::Result;
use serde_json::json;

use crate::site::{DEPLOY, Site, assert_has, column};

#[test]
fn a_shrink_takes_from_the_fullest_zone_and_its_orphan_can_be_attached_there() -> Result<()> {
    let site = Site::deployed()?;
    let disks = site.column("disk_cids")?;
    let (replaced, orphan) = (&disks[0], &disks[2]);
    let shrunk = site.deploy(&[("instances: 3", "instances: 2")])?;
    assert_has(&shrunk.stdout, &["this orphans 1 persistent disk", &format!("{orphan} (1.0 GiB)")]);
    assert_eq!(column(&site.rows("disks --orphaned")?, "disk_cid"), [&**orphan]);

    let attach = |index: u32, cid: &str| format!("-d shop attach-disk web/index={index} {cid}");
    assert_has(&site.refusal(&attach(0, orphan))?, &["is not stopped"]);
    site.run("-n -d shop stop")?;
    assert_has(&site.refusal(&attach(1, orphan))?, &["a disk never crosses zones"]);
    assert_has(&site.refusal(&attach(1, replaced))?, &["belongs to"]);
    assert_has(&site.refusal(&attach(0, "disk-99"))?, &["the cloud has no disk disk-99"]);
    assert_has(&site.run(&attach(0, orphan))?.stderr, &[replaced, "is now an orphan"]);
    site.run("-n -d shop start")?;
    assert_eq!(site.column("disk_cids")?, [&**orphan, &disks[1]]);
    assert_eq!(site.cpi.disks().len(), 3);
    site.assert_in_step()
}

#[test]
fn only_an_orphan_is_deleted_and_only_with_consent() -> Result<()> {
    let site = Site::deployed()?;
    assert_has(&site.refusal("-n delete-disk disk-1")?, &["is in use"]);
    assert_has(&site.refusal("-n delete-disk disk-99")?, &["no disk has the id"]);
    assert_has(&site.refusal("orphan-disk disk-1")?, &["pass `-n`"]);
    site.run("-n orphan-disk disk-1")?;
    site.run(DEPLOY)?;
    site.assert_in_step()?;
    site.run("-n -d shop delete-deployment")?;
    assert_eq!(site.rows("disks --orphaned")?.len(), 4);
    assert_has(&site.refusal("delete-disk disk-1")?, &["pass `-n`"]);
    assert_has(&site.refusal("-n delete-disk disk-1 disk-99")?, &["no disk has the id `disk-99`"]);
    site.run("-n delete-disk disk-1 disk-3")?;
    assert_eq!(site.cpi.disks().into_keys().collect::<Vec<_>>(), ["disk-2", "disk-4"]);
    site.assert_in_step()
}

#[test]
fn a_disk_grows_in_place_and_a_change_that_needs_a_copy_is_refused() -> Result<()> {
    let site = Site::deployed()?;
    site.deploy(&[("1_024", "2_048")])?;
    let disks: Vec<_> = site.cpi.disks().values().map(|disk| json!([disk["size"], disk["cloud_properties"]])).collect();
    assert_eq!(disks, vec![json!([2048, { "tier": "fast" }]); 3]);
    assert_has(&site.refusal(&format!("{DEPLOY} --recreate-persistent-disks"))?, &["--vms-only"]);
    site.edit(&[])?;
    assert_has(&site.refusal(DEPLOY)?, &["--vms-only"]);
    site.assert_in_step()
}

#[test]
fn a_growth_that_the_cpi_lacks_is_undone_by_the_old_manifest() -> Result<()> {
    let site = Site::deployed()?;
    site.cpi.without("resize_disk");
    site.edit(&[("1_024", "2_048")])?;
    assert_has(&site.ending(1, DEPLOY)?.stderr, &["failed while growing a disk", "NotImplemented"]);
    site.deploy(&[])?;
    assert!(site.cpi.disks().values().all(|disk| disk["size"] == 1024));
    site.assert_in_step()
}

#[test]
fn a_deletion_that_fails_in_part_says_which_disks_are_gone() -> Result<()> {
    let site = Site::deployed()?;
    site.run("-n -d shop delete-deployment")?;
    site.cpi.on("delete_disk", vmuster_test_cpi::Effect::fail("busy"));
    let said = site.ending(1, "-n delete-disk disk-1 disk-2 disk-3")?.stderr;
    let left = site.cpi.disks().into_keys().collect::<Vec<_>>().concat();
    assert_has(&said, &[&format!("cannot delete the disk {left}: "), "busy"]);
    assert_eq!((said.matches("is deleted").count(), said.contains(&format!("{left} is deleted"))), (2, false));
    site.assert_in_step()
}
