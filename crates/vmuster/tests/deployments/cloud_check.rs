//! A cloud that changes behind the records' back.

use anyhow::Result;
use vmuster_test_cpi::Effect;

use crate::site::{DEPLOY, Site, assert_has};

#[test]
fn a_lost_vm_is_shown_reported_and_made_again_with_its_disk() -> Result<()> {
    let site = Site::deployed()?;
    site.run("-d shop cloud-check --report")?;
    let disks = site.column("disk_cids")?;
    site.cpi.lose(&site.column("vm_cid")?[1]);
    assert_eq!(site.column("process_state")?, ["exists", "missing", "exists"]);
    assert_has(&site.ending(1, "-d shop cloud-check --report")?.stdout, &["missing_vm"]);
    assert_has(&site.refusal("-n -d shop cloud-check")?, &["`--auto`"]);
    assert_has(&site.refusal("-n -d shop cloud-check --resolution reboot_vm")?, &["delete_vm_reference"]);
    site.run("-n -d shop cloud-check --auto")?;
    assert_eq!(site.column("disk_cids")?, disks);
    site.assert_in_step()
}

#[test]
fn a_lost_disk_is_forgotten_only_by_name() -> Result<()> {
    let site = Site::deployed()?;
    site.cpi.lose("disk-2");
    site.run("-n -d shop cloud-check --auto")?;
    assert_has(&site.ending(1, "-d shop cloud-check --report")?.stdout, &["missing_disk", "disk-2"]);
    site.run("-n -d shop cloud-check --resolution delete_disk_reference")?;
    assert_has(&site.run(DEPLOY)?.stdout, &["gets a disk"]);
    site.assert_in_step()
}

#[test]
fn a_cloud_that_cannot_be_asked_fails_the_listing_after_its_rows() -> Result<()> {
    let site = Site::deployed()?;
    site.cpi.on("has_vm", Effect::fail("expired login"));
    let outcome = site.ending(1, "vms --column process_state")?;
    assert_eq!(outcome.stdout, "unknown\n".repeat(3));
    assert_has(&outcome.stderr, &["expired login"]);
    Ok(())
}
