//! Deploys that are killed or fail, VMs that die, and disks that change.

use std::process::Stdio;

use anyhow::Result;
use fs_err as fs;
use vmuster_testkit::wait_for;

use crate::lab::{Lab, Row};

const MANIFEST: &str = "
releases: [{name: lab, version: latest}]
networks: [{name: net, subnets: [{range: 10.0.2.0/24, gateway: 10.0.2.1}]}]
vm_types: [{name: small}]
disk_types: [{name: data, disk_size: ((size))}, {name: logs, disk_size: 16}]
stemcells: [{alias: linux, os: linux, version: latest}]
instance_groups:
- name: db
  instances: ((instances))
  vm_type: small
  stemcell: linux
  networks: [{name: net}]
  persistent_disks: [{name: data, type: data}, {name: logs, type: logs}]
  jobs: [{name: db, release: lab, properties: {version: ((version))}}]
";

const SPEC: &str = "
name: db
templates: {pre-start.erb: bin/pre-start, post-stop.erb: bin/post-stop}
properties: {version: {}}
";

const PRE_START: &str = "#!/bin/sh
[ <%= p('version') %> != broken ] && echo <%= p('version') %> >/tmp/running
";

fn lab(deployment: &'static str) -> Result<Lab> {
    let lab = Lab::new(deployment)?;
    lab.write("manifest.yml", MANIFEST)?;
    lab.write("vars.yml", "{instances: 2, size: 32, version: one}")?;
    lab.write("release/config/final.yml", "name: lab")?;
    lab.write("release/jobs/db/spec", SPEC)?;
    lab.write("release/jobs/db/templates/pre-start.erb", PRE_START)?;
    lab.write("release/jobs/db/templates/post-stop.erb", "#!/bin/sh\nrm -f /tmp/running\n")?;
    Ok(lab)
}

fn deploy<'a>(image: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["deploy", "manifest.yml", "-l", "vars.yml", "--release", "release", "--image", image], more].concat()
}

/// The version of the job that runs on each instance.
fn versions(lab: &Lab) -> Result<[String; 2]> {
    let version = |target| lab.ssh(target, "cat /tmp/running 2>/dev/null || echo none");
    Ok([version("db/index=0")?, version("db/index=1")?])
}

#[test]
fn a_deployment_comes_through_kills_a_bad_version_and_disk_growth() -> Result<()> {
    let lab = lab("troubles")?;
    resume_a_killed_deploy(&lab)?;
    stop_at_a_failing_canary(&lab)?;
    stop_and_start(&lab)?;
    lab.ssh("db/index=1", "cd /var/vcap/store && echo rows >data/file && echo lines >logs/file && sync")?;
    grow_a_disk(&lab)?;
    repair_a_killed_vm(&lab)?;
    assert_eq!(lab.ssh("db/index=1", "cd /var/vcap/store && cat data/file logs/file")?, "rows\nlines");
    lab.delete()
}

fn resume_a_killed_deploy(lab: &Lab) -> Result<()> {
    let mut doomed = lab.command(&deploy(&lab.guest, &[])).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let vm_started = wait_for("the first VM", || Ok((!lab.processes().is_empty()).then_some(())));
    doomed.kill()?;
    assert_eq!(doomed.wait()?.code(), None, "the deploy ended before it was killed");
    vm_started?;
    let before: [Row; 2] = lab.instances()?;

    lab.run(&deploy(&lab.guest, &[]))?;
    let after: [Row; 2] = lab.instances()?;
    for (before, after) in before.iter().zip(&after) {
        assert_eq!((&before["instance"], &before["ips"]), (&after["instance"], &after["ips"]));
    }
    let count = |folder| anyhow::Ok(fs::read_dir(lab.cloud().join(folder))?.count());
    assert_eq!((count("vms")?, count("disks")?), (2, 4), "nothing leaks");
    assert_eq!(lab.processes().iter().filter(|(_, folder)| folder.starts_with("vms")).count(), 2);
    assert_eq!(versions(lab)?, ["one", "one"]);
    Ok(())
}

fn stop_at_a_failing_canary(lab: &Lab) -> Result<()> {
    let error = lab.fail(&deploy(&lab.guest, &["-v", "version=broken"]))?;
    assert!(error.contains("pre-start of job 'db' exited with 1"), "{error}");
    assert_eq!(versions(lab)?, ["none", "one"]);
    lab.run(&deploy(&lab.guest, &["-v", "version=two"]))?;
    assert_eq!(versions(lab)?, ["two", "two"]);
    Ok(())
}

fn stop_and_start(lab: &Lab) -> Result<()> {
    lab.run(&["stop", "db/index=1"])?;
    assert_eq!(versions(lab)?, ["two", "none"]);
    assert_eq!(lab.instances::<2>()?.map(|row| row["process_state"].clone()), ["running", "stopped"]);
    lab.run(&["start", "db/index=1"])?;
    assert_eq!(versions(lab)?, ["two", "two"]);
    Ok(())
}

fn grow_a_disk(lab: &Lab) -> Result<()> {
    let size = || lab.ssh("db/index=1", "df -m /var/vcap/store/data | awk 'NR == 2 { print $2 }'");
    assert!(size()?.parse::<u32>()? <= 32);
    let before: [Row; 2] = lab.instances()?;
    lab.run(&deploy(&lab.guest, &["-v", "version=two", "-v", "size=128"]))?;
    assert!(size()?.parse::<u32>()? > 100);
    assert_eq!(lab.instances()?, before, "the VMs and the disks are the same ones");
    Ok(())
}

fn repair_a_killed_vm(lab: &Lab) -> Result<()> {
    lab.run(&["cloud-check", "--report"])?;
    let [_, victim] = lab.instances()?;
    lab.kill(lab.processes_in(&format!("vms/{}", victim["vm_cid"]))[0])?;
    let report = lab.fail(&["cloud-check", "--report"])?;
    assert!(report.contains("vm_off") && report.contains(&victim["instance"]), "{report}");
    lab.run(&["cloud-check", "--auto"])?;
    assert_eq!(versions(lab)?, ["two", "two"]);
    Ok(())
}

#[test]
fn a_guest_that_cannot_boot_fails_the_deploy_with_its_last_words() -> Result<()> {
    let lab = lab("broken")?;
    lab.write("image/initrd", "nothing to run")?;
    fs::copy(format!("{}/vmlinuz", lab.guest), lab.path("image/vmlinuz"))?;
    let error = lab.fail(&deploy("image", &["-v", "instances=1"]))?;
    assert!(error.contains("stopped before it had booted") && error.contains("Kernel panic"), "{error}");
    lab.delete()
}
