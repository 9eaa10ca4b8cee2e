//! Guests that real cloud-init sets up: in the test of `examples/zones`, and as the vcd driver would have one.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use fs_err as fs;

use super::checks::Checks;
use crate::project::{self, Project, cargo};
use crate::verdict::Verdict;
use crate::{guest, setup};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {
    /// A cloud-init image for x86-64 that has wget [default: one made from Debian's packages]
    #[arg(long, value_name = "PATH")]
    cloud_image: Option<PathBuf>,
}

pub(super) fn run(project: &Project, vmuster: &Path, peers: &Peers, checks: &mut Checks) {
    let image = || match &peers.cloud_image {
        Some(given) => Ok(fs::canonicalize(given)?),
        None => guest::cloud_image::ensure(project),
    };
    checks.run("cloud-init guest of Cloud Director", |subject| {
        super::ovf_guest::check(project, vmuster, &image()?)?;
        Ok(vec![Verdict::passed(subject, "it reads its guest properties, fits the schema and mounts its disk")])
    });
    checks.run("cloud-init guests", |subject| {
        let mut test = cargo(&["test", "--package=vmuster", "--test=local", "example::", "--", "--no-capture"]);
        test.env("PATH", setup::deploy_path(project, &[])?);
        let report = project::read(test.env(guest::VARIABLE, image()?).env("VMUSTER_UNDER_TEST", vmuster))?;
        ensure!(report.contains(" 1 passed"), "the test did not run:\n{report}");
        Ok(vec![Verdict::passed(subject, "the zones example passes its test")])
    });
}
