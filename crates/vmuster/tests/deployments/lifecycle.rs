//! Targets, and the commands that take them.

use anyhow::{Context, Result};
use vmuster_test_cpi::Effect;

use crate::site::{DEPLOY, NO_DISKS, Site, assert_has, column};

#[test]
fn every_form_of_target_recreates_that_instance_alone() -> Result<()> {
    let site = Site::deployed()?;
    let mut before = site.instances()?;
    let name = before[2]["instance"].clone();
    for target in [&name, &name[..12], &name[4..12].to_uppercase(), "web/index=2", "10.0.0.3"] {
        site.run(&format!("-n -d shop recreate {target}"))?;
        let after = site.instances()?;
        assert_eq!(after[..2], before[..2]);
        let changed: Vec<_> = after[2].keys().filter(|key| after[2][*key] != before[2][*key]).collect();
        assert_eq!(changed, ["agent_id", "vm_cid"], "{target}");
        before = after;
    }
    site.assert_in_step()
}

#[test]
fn an_ambiguous_or_unknown_target_lists_candidates_and_does_nothing() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[("instances: 3", "instances: 24"), NO_DISKS])?;
    let names = site.column("instance")?;
    // Of 24 ids, one starts with a digit that is another's index, but for once in a billion runs.
    let clash = names.iter().find_map(|name| {
        let indexed = names.get(name[4..5].parse::<usize>().ok()?)?;
        (indexed != name).then_some((name, indexed))
    });
    let (name, indexed) = clash.context("no id starts with a digit")?;
    for command in ["recreate", "stop --hard", "start", "restart", "ignore"] {
        assert_has(&site.refusal(&format!("-n -d shop {command} {}", &name[..5]))?, &["ambiguous", name, indexed]);
    }
    for (line, error) in [
        ("recreate webb", "did you mean `web`"),
        ("recreate web/index=24", "no instance matches"),
        ("recreate web/", "no instance matches"),
        ("recreate 10.9.9.9", "no instance has the address"),
        ("recreate 3", "write `web/3`"),
        ("ignore web", "takes one instance, and 24 match"),
    ] {
        assert_has(&site.refusal(&format!("-n -d shop {line}"))?, &[error]);
    }
    let unset_variable = site.command("-n -d shop recreate").arg("").output()?;
    assert_eq!(unset_variable.status.code(), Some(2));
    Ok(())
}

#[test]
fn a_hard_stop_outlasts_deploys_and_start_brings_back_the_address_and_disk() -> Result<()> {
    let site = Site::deployed()?;
    let before = site.instances()?;
    site.run("-n -d shop stop --hard web/index=1")?;
    site.run(DEPLOY)?;
    assert_eq!(site.column("state")?, ["started", "detached", "started"]);
    assert_eq!(site.rows("vms")?.len(), 2);
    assert_eq!(column(&site.rows("instances --failing")?, "instance"), [&*before[1]["instance"]]);
    site.assert_in_step()?;

    site.run("-n -d shop start")?;
    for key in ["instance", "ips", "disk_cids", "state"] {
        assert_eq!(site.column(key)?, column(&before, key));
    }
    site.assert_in_step()
}

#[test]
fn without_jobs_stop_and_restart_say_that_the_vms_keep_running() -> Result<()> {
    let site = Site::deployed()?;
    let changes = site.changes();
    for (command, state) in [("stop", "stopped"), ("restart", "started")] {
        assert_has(&site.run(&format!("-n -d shop {command} web --skip-drain"))?.stdout, &["VMs keep running"]);
        assert_eq!(site.column("state")?, [state; 3]);
    }
    assert_eq!(site.changes(), changes);
    Ok(())
}

#[test]
fn an_ignored_instance_is_left_alone_until_it_is_unignored() -> Result<()> {
    let site = Site::deployed()?;
    site.run("-d shop ignore web/index=1")?;
    let ignored = site.instances()?.remove(1);
    site.deploy(&[("{size: s}", "{size: m}")])?;
    assert_eq!((&site.instances()?[1], site.count("delete_vm")), (&ignored, 2));
    for line in ["recreate web/index=1", "delete-deployment"] {
        assert_has(&site.refusal(&format!("-n -d shop {line}"))?, &["is ignored", "vmuster unignore"]);
    }
    site.run("-d shop unignore web/index=1")?;
    assert_has(&site.run(DEPLOY)?.stdout, &[&ignored["instance"], "1 to recreate"]);
    site.assert_in_step()
}

#[test]
fn a_command_finishes_the_last_deploy_unless_told_not_to() -> Result<()> {
    let site = Site::deployed()?;
    site.edit(&[("instances: 3", "instances: 4")])?;
    site.cpi.on("create_vm", Effect::fail("quota"));
    site.ending(1, DEPLOY)?;
    site.run("-n -d shop recreate web/index=0 --no-converge")?;
    assert_eq!(site.cpi.vms().len(), 3);
    site.run("-n -d shop start web/index=0")?;
    assert_eq!(site.cpi.vms().len(), 4);
    site.assert_in_step()
}

#[test]
fn vms_are_recreated_by_age() -> Result<()> {
    let site = Site::deployed()?;
    for command in
        ["recreate --vms-created-before", "deploy shop.yml --vms-only --recreate --recreate-vms-created-before"]
    {
        let plan = |year| site.run(&format!("-d shop {command} {year}-01-01T00:00:00Z --dry-run"));
        assert_has(&plan(2001)?.stdout, &["no instance changes"]);
        assert_has(&plan(2999)?.stdout, &["3 to recreate"]);
    }
    Ok(())
}

#[test]
fn a_deletion_stops_at_a_failure_unless_it_is_forced() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[("instances: 3", "instances: 1")])?;
    (0..2).for_each(|_| site.cpi.on("delete_vm", Effect::fail("protected")));
    site.ending(1, "-n -d shop delete-deployment")?;
    assert_eq!(site.column("vm_cid")?, ["vm-1"]);
    assert_has(&site.run("-n -d shop delete-deployment --force")?.stderr, &["the VM vm-1 may be left in the cloud"]);
    assert!(site.rows("deployments")?.is_empty());
    assert_eq!(column(&site.rows("disks --orphaned")?, "disk_cid"), ["disk-1"]);
    Ok(())
}
