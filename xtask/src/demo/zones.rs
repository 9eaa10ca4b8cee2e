//! Three real VMs in two zones, left running for the user to explore.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::project::{self, Build, Project, step};
use crate::{guest, setup};

/// The arguments that deploy the example from the checkout's root, but for the image's path.
pub(crate) const DEPLOY: [&str; 6] =
    ["-n", "deploy", "examples/zones/manifest.yml", "--release", "examples/zones/release", "--image"];

pub(super) fn run(project: &Project) -> Result<()> {
    let vmuster = project.build(Build::Debug)?;
    let guest = guest::ensure(project)?;

    // The demo has a store of its own, and this script saves the user from naming it and the tools each time.
    let folder = project.scratch("demo/zones")?;
    let script = folder.join("vmuster");
    let (path, state) = (quoted(setup::deploy_path(project, &[])?), quoted(folder.join("state.db")));
    let variables = format!("export PATH={path} VMUSTER_STATE={state} BOSH_DEPLOYMENT=zones");
    setup::write_script(&script, &format!("#!/bin/sh\n{variables}\nexec {} \"$@\"\n", quoted(vmuster)))?;

    step(&format!("vmuster {} {}", DEPLOY.join(" "), guest.display()));
    project::run(project.command(&script).args(DEPLOY).arg(guest))?;
    println!();
    project::run(project.command(&script).args(["vms", "--tty"]))?;

    let listing: Value = serde_json::from_str(&project::read(project.command(&script).args(["vms", "--json"]))?)?;
    let rows = listing["Tables"][0]["Rows"].as_array().context("`vms` printed no table")?;
    let cell = |zone: &str, column: &str| {
        rows.iter().find(|row| row["az"] == zone).and_then(|row| row[column].as_str()).context("a zone has no VM")
    };
    let here = env::current_dir()?;
    suggest(script.strip_prefix(here).unwrap_or(&script), &cell("z1", "instance")?[..10], cell("z2", "ips")?);
    Ok(())
}

fn suggest(script: &Path, instance: &str, far_address: &str) {
    let vmuster = script.display();
    println!(
        "
The VMs keep running. Things to try:

  # Each knows its zone, and one is the bootstrap instance.
  {vmuster} ssh web -c 'cat /var/vcap/jobs/web/site/whoami'

  # The start of an id names an instance. This one, in z1, fetches a page from z2.
  {vmuster} ssh {instance} -c 'wget -qO- http://{far_address}/whoami'

  # A persistent disk outlives its VM.
  {vmuster} ssh {instance} -c 'echo kept >/var/vcap/store/note'
  {vmuster} recreate {instance}
  {vmuster} ssh {instance} -c 'cat /var/vcap/store/note'

To end them:

  {vmuster} delete-deployment"
    );
}

fn quoted(word: impl AsRef<OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}
