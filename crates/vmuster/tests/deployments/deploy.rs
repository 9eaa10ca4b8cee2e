//! `deploy`: what it shows, what it remembers, and what it leaves alone.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use vmuster_test_cpi::Effect;

use crate::site::{CLOUD, DEPLOY, NO_DISKS, SHOP, Site, assert_has, column};

/// The content of each file under a folder.
fn files(folder: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else if !path.is_symlink() && !path.ends_with("cloud/lock") {
            found.insert(path.clone(), fs::read(path)?);
        }
    }
    Ok(found)
}

const WITH_SECRET: [(&str, &str); 2] = [
    ("jobs:", "variables: [{name: admin, type: password}]\njobs:"),
    ("  templates: [{name: web}]", "  templates: [{name: web, properties: {key: ((admin))}}]\n  env: {key: ((admin))}"),
];

#[test]
fn a_first_dry_run_and_the_listings_make_no_file_and_no_call() -> Result<()> {
    let site = Site::new()?;
    site.edit(&WITH_SECRET)?;
    let before = files(&site.path(""))?;
    let outcome = site.run(&format!("deploy shop.yml {CLOUD} --dry-run --vars-store creds.yml"))?;
    assert_has(&outcome.stdout, &["+ name: shop", "z2  10.1.0.2", "Plan: 3 to create."]);
    for listing in ["deployments", "vms", "instances", "disks", "disks --orphaned", "stemcells"] {
        assert_eq!(site.run(listing)?.stdout, "");
    }
    site.run("-n -d shop delete-deployment")?;
    assert!(files(&site.path(""))? == before && !site.path("state").exists());
    Ok(())
}

#[test]
fn later_dry_runs_and_a_deploy_without_changes_leave_every_byte() -> Result<()> {
    let site = Site::deployed()?;
    site.write("more.yml", "[{type: replace, path: /jobs/name=web/instances, value: ((count))}]")?;
    let (before, calls) = (files(&site.path("state"))?, site.cpi.calls().len());
    for (line, plan) in [
        ("deploy shop.yml --vms-only -o more.yml -v count=5", "2 to create"),
        ("deploy shop.yml --vms-only -o more.yml -v count=0", "3 to delete"),
        ("recreate", "3 to recreate"),
        ("stop --hard", "3 to detach"),
    ] {
        assert_has(&site.run(&format!("-d shop {line} --dry-run"))?.stdout, &[plan]);
    }
    assert!(files(&site.path("state"))? == before);
    // With nothing to do, it needs no `-n`.
    assert_eq!(site.run("deploy shop.yml --vms-only")?.stdout, "Plan: no instance changes.\n");
    assert_eq!(fs::read(site.state())?, before[&site.state()]);
    assert_eq!(site.cpi.calls().len(), calls);
    Ok(())
}

#[test]
fn secrets_reach_the_cloud_and_private_files_and_no_output() -> Result<()> {
    let site = Site::new()?;
    site.edit(&WITH_SECRET)?;
    let deploy = format!("{DEPLOY} --vars-store creds.yml");
    let held = site.start_until(&deploy, "create_vm", Effect::HoldAfter)?;
    for path in
        [site.path("creds.yml")].into_iter().chain(fs::read_dir(site.path("state"))?.flatten().map(|it| it.path()))
    {
        assert_eq!(fs::metadata(&path)?.permissions().mode() & 0o077, 0, "{}", path.display());
    }
    site.cpi.release();
    let first = held.wait()?.success()?;
    let secret = site.run("interpolate creds.yml --path /admin")?.stdout.trim().to_owned();
    assert!(secret.len() == 20 && site.cpi.vms().values().all(|vm| vm["env"]["key"] == secret));

    site.cpi.on("create_vm", Effect::fail("cannot use the key swordfish"));
    let failed = site.ending(1, &format!("{deploy} -v admin=swordfish --json"))?;
    assert_has(&failed.stderr, &["cannot use the key <redacted>"]);
    for output in [first, failed].map(|outcome| outcome.stdout + &outcome.stderr) {
        assert!(output.contains("key: <redacted>") && !output.contains(&secret) && !output.contains("swordfish"));
    }
    assert_has(&site.run(&format!("{deploy} --dry-run --no-redact"))?.stdout, &["swordfish", &secret]);
    assert_has(&site.run("-d shop manifest")?.stdout, &["key: swordfish"]);
    Ok(())
}

#[test]
fn a_cloud_config_is_remembered_and_addresses_are_unique_across_deployments() -> Result<()> {
    let site = Site::new()?;
    site.write(
        "cloud.yml",
        "azs: [{name: z1}]\nvm_types: [{name: small}]\n\
         networks: [{name: private, subnets: [{az: z1, range: 10.0.0.0/24, gateway: 10.0.0.1}]}]",
    )?;
    site.write(
        "app.yml",
        "stemcells: [{alias: default, os: linux, version: latest}]\ninstance_groups:\n\
         - {name: app, instances: ((count)), vm_type: small, stemcell: default, networks: [{name: private}]}",
    )?;
    for name in ["one", "two"] {
        site.run(&format!("-n -d {name} deploy app.yml {CLOUD} --cloud-config cloud.yml -v count=1"))?;
    }
    site.run("-n -d one deploy app.yml --vms-only -v count=2")?;
    let mut ips = column(&site.rows("vms -d one")?, "ips");
    ips.sort();
    assert_eq!(ips, ["10.0.0.2", "10.0.0.4"]);
    assert_eq!(column(&site.rows("deployments")?, "name"), ["one", "two"]);
    assert_has(&site.run("-d one cloud-config")?.stdout, &["range: 10.0.0.0/24"]);

    site.run("-n -d one delete-deployment")?;
    assert_eq!(column(&site.rows("vms")?, "ips"), ["10.0.0.3"]);
    site.assert_in_step()
}

#[test]
fn a_deployment_changes_cloud_only_while_it_has_nothing_there() -> Result<()> {
    let site = Site::new()?;
    // A program that is no CPI.
    site.ending(
        1,
        &format!("deploy shop.yml -n --vms-only --image image-1 --cloud cpi:{}", env!("CARGO_BIN_EXE_vmuster")),
    )?;
    site.run(DEPLOY)?;
    assert_has(&site.refusal("deploy shop.yml -n --vms-only --cloud local")?, &["cannot move"]);
    site.assert_in_step()
}

#[test]
fn a_replacement_is_made_before_what_it_replaces_is_deleted() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[NO_DISKS, ("[z1, z2]", "[z1]")])?;
    let before = site.changes().len();
    site.deploy(&[NO_DISKS])?;
    assert_eq!(site.changes()[before..], ["create_vm", "set_vm_metadata", "delete_vm"]);
    site.assert_in_step()
}

#[test]
fn an_update_goes_canary_first_then_zone_by_zone_and_stops_at_a_failure() -> Result<()> {
    let site = Site::deployed()?;
    let (old, names) = (site.column("vm_cid")?, site.column("instance")?);
    site.edit(&[("{size: s}", "{size: m}")])?;
    site.cpi.on("create_vm", Effect::fail("no such size"));
    let failed = site.ending(1, &format!("{DEPLOY} --max-in-flight 100%"))?;
    assert_has(&failed.stderr, &[&format!("canary {} failed while creating its VM", names[0]), "no such size"]);
    assert_eq!(site.column("vm_cid")?, ["", &old[1], &old[2]]);

    site.run(&format!("{DEPLOY} --max-in-flight 100%"))?;
    let deletions = site.cpi.calls().into_iter().filter(|call| call.method == "delete_vm");
    assert_eq!(deletions.map(|call| call.arguments[0].clone()).collect::<Vec<_>>(), [&*old[0], &old[2], &old[1]]);
    assert!(site.cpi.vms().values().all(|vm| vm["cloud_properties"]["size"] == "m"));
    site.assert_in_step()
}

#[test]
fn a_manifest_as_an_editor_may_save_it_changes_nothing() -> Result<()> {
    let site = Site::deployed()?;
    site.write("shop.yml", format!("\u{feff}{}", SHOP.replace('\n', "\r\n")))?;
    assert_eq!(site.run(DEPLOY)?.stdout, "Plan: no instance changes.\n");
    Ok(())
}
