//! Runs that fail, are interrupted, are killed, or meet another.

use anyhow::Result;
use vmuster_test_cpi::Effect;
use vmuster_testkit::wait_for;

use crate::site::{DEPLOY, NO_DISKS, Site, assert_has};

/// The instances that a plan names, with their indexes, zones and addresses.
fn planned(plan: &str) -> Vec<Vec<String>> {
    let lines = plan.lines().filter(|line| line.starts_with("create "));
    lines.map(|line| line.split_whitespace().skip(1).take(4).map(str::to_owned).collect()).collect()
}

fn recorded(site: &Site) -> Result<Vec<Vec<String>>> {
    Ok(site
        .instances()?
        .iter()
        .map(|row| ["instance", "index", "az", "ips"].map(|key| row[key].clone()).into())
        .collect())
}

#[test]
fn a_deploy_that_fails_at_any_call_resumes_with_the_same_ids() -> Result<()> {
    for method in ["info", "create_vm", "set_vm_metadata", "create_disk", "attach_disk", "set_disk_metadata"] {
        let site = Site::new()?;
        site.cpi.on(method, Effect::fail("out of order"));
        let failed = site.ending(1, DEPLOY)?;
        assert_has(&failed.stderr, &[method, "out of order", "the same command goes on from here"]);
        assert!(!site.run(DEPLOY)?.stderr.contains("leaked"));
        assert_eq!(recorded(&site)?, planned(&failed.stdout));
        site.assert_in_step()?;
    }
    Ok(())
}

#[test]
fn ctrl_c_lets_the_call_under_way_finish_and_starts_no_other() -> Result<()> {
    let site = Site::new()?;
    let deploy =
        site.start_until(&format!("{DEPLOY} --cloud-option max_parallel=1"), "create_vm", Effect::HoldBefore)?;
    deploy.interrupt()?;
    wait_for("the notice", || Ok(deploy.stderr()?.contains("Stopping").then_some(())))?;
    site.cpi.release();
    let interrupted = deploy.wait()?;
    assert_eq!((interrupted.status.code(), site.cpi.vms().len()), (Some(130), 1));
    site.assert_in_step()?;

    site.run(DEPLOY)?;
    assert_eq!((recorded(&site)?, site.count("create_vm")), (planned(&interrupted.stdout), 3));
    site.assert_in_step()
}

#[test]
fn ctrl_c_spares_the_instances_whose_deletion_has_not_begun() -> Result<()> {
    let site = Site::new()?;
    site.edit(&[NO_DISKS])?;
    site.run(&format!("{DEPLOY} --cloud-option max_parallel=1"))?;
    let deletion = site.start_until("-n -d shop delete-deployment", "delete_vm", Effect::HoldBefore)?;
    deletion.interrupt()?;
    wait_for("the notice", || Ok(deletion.stderr()?.contains("Stopping").then_some(())))?;
    site.cpi.release();
    assert_eq!((deletion.wait()?.status.code(), site.cpi.vms().len()), (Some(130), 2));
    site.assert_in_step()
}

#[test]
fn a_second_ctrl_c_does_not_wait_and_the_next_run_takes_the_answer() -> Result<()> {
    let site = Site::new()?;
    let deploy =
        site.start_until(&format!("{DEPLOY} --cloud-option max_parallel=1"), "create_vm", Effect::HoldBefore)?;
    deploy.interrupt()?;
    wait_for("the notice", || Ok(deploy.stderr()?.contains("Stopping").then_some(())))?;
    deploy.interrupt()?;
    assert_eq!(deploy.wait()?.status.code(), Some(130));

    let resumed = site.start(DEPLOY)?;
    wait_for("the next run", || Ok(resumed.stderr()?.contains("Creating VMs").then_some(())))?;
    site.cpi.release();
    resumed.wait()?.success()?;
    assert_eq!(site.count("create_vm"), 3);
    site.assert_in_step()
}

/// Kills a command while the cloud has done a call's work and not yet answered. Returns what the command had printed.
fn kill_during(site: &Site, line: &str, method: &str) -> Result<String> {
    let running = site.start_until(line, method, Effect::HoldAfter)?;
    running.kill_all()?;
    let killed = running.wait()?;
    site.cpi.release();
    Ok(killed.stdout)
}

#[test]
fn a_deploy_that_is_killed_at_any_call_resumes_and_makes_nothing_twice() -> Result<()> {
    for method in ["info", "create_vm", "set_vm_metadata", "create_disk", "attach_disk", "set_disk_metadata"] {
        let site = Site::new()?;
        let plan = kill_during(&site, &format!("{DEPLOY} --cloud-option max_parallel=1"), method)?;
        assert!(!site.run(DEPLOY)?.stderr.contains("leaked"), "{method}");
        assert_eq!(recorded(&site)?, planned(&plan), "{method}");
        assert_eq!((site.count("create_vm"), site.count("create_disk")), (3, 3), "{method}");
        site.assert_in_step()?;
        assert_eq!(fs_err::read_dir(site.path("state/state.db.receipts"))?.count(), 0);
    }
    Ok(())
}

#[test]
fn a_recreate_that_is_killed_at_any_call_keeps_the_disk() -> Result<()> {
    let site = Site::deployed()?;
    let disks = site.column("disk_cids")?;
    for method in ["detach_disk", "delete_vm", "create_vm", "attach_disk"] {
        let old = site.column("vm_cid")?;
        kill_during(&site, "-n -d shop recreate web/index=1", method)?;
        site.run("-n -d shop recreate web/index=1")?;
        assert_ne!(site.column("vm_cid")?[1], old[1]);
        assert_eq!(site.column("disk_cids")?, disks);
        site.assert_in_step()?;
    }
    Ok(())
}

#[test]
fn deleting_a_killed_deployment_finds_what_it_had_asked_for() -> Result<()> {
    for (method, orphans) in [("create_vm", 0), ("create_disk", 1)] {
        let site = Site::new()?;
        site.edit(&[("instances: 3", "instances: 1")])?;
        kill_during(&site, DEPLOY, method)?;
        site.run("-n -d shop delete-deployment")?;
        assert_eq!((site.cpi.vms().len(), site.rows("disks --orphaned")?.len()), (0, orphans));
        site.assert_in_step()?;
    }
    Ok(())
}

#[test]
fn one_command_at_a_time_changes_a_deployment() -> Result<()> {
    let site = Site::deployed()?;
    let first = site.start_until("-n -d shop recreate web/index=0", "delete_vm", Effect::HoldBefore)?;
    for line in [DEPLOY, "-n -d shop delete-deployment", "-d shop ignore web/index=1", "-n -d shop stop"] {
        assert_has(&site.refusal(line)?, &["`shop` is locked by", "recreate"]);
    }
    assert_eq!(site.rows("vms")?.len(), 3);
    site.run(&format!("{DEPLOY} --dry-run"))?;
    site.edit(&[("name: shop", "name: other")])?;
    site.run(DEPLOY)?;
    site.cpi.release();
    first.wait()?.success()?;
    site.assert_in_step()
}
