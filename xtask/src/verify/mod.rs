//! `cargo xtask verify`: the slower checks, against programs and files that we did not write.

mod azure;
mod checks;
mod cloud_init;
mod cross;
mod deployments;
mod handover;
mod ovf_guest;
mod prefix;
mod releases;
mod vcd;
mod vra;

use std::path::PathBuf;

use anyhow::Result;

use self::checks::Checks;
use crate::manual;
use crate::project::{Build, Project};
use crate::verdict::Verdict;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the checks whose names contain one of these, such as "copy" or "lab example"
    filters: Vec<String>,
    /// Check this vmuster executable instead of making a debug build
    #[arg(long, value_name = "PATH")]
    vmuster: Option<PathBuf>,
    #[command(flatten)]
    vcd: vcd::Peers,
    #[command(flatten)]
    vra: vra::Peers,
    #[command(flatten)]
    azure: azure::Peers,
    #[command(flatten)]
    deployments: deployments::Peers,
    #[command(flatten)]
    releases: releases::Peers,
    #[command(flatten)]
    cloud_init: cloud_init::Peers,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let vmuster = args.vmuster.as_ref().map_or_else(|| project.build(Build::Debug), |path| Ok(path.canonicalize()?))?;
    let mut checks = Checks::matching(&args.filters);
    vcd::run(project, &vmuster, &args.vcd, &mut checks)?;
    vra::run(project, &vmuster, &args.vra, &mut checks)?;
    azure::run(project, &vmuster, &args.azure, &mut checks)?;
    deployments::run(project, &vmuster, &args.deployments, &mut checks)?;
    releases::run(project, &vmuster, &args.releases, &mut checks)?;
    cloud_init::run(project, &vmuster, &args.cloud_init, &mut checks);
    cross::run(project, &mut checks);
    // Last, since `cargo install` builds over the debug executable.
    for scene in manual::SLOW_SCENES {
        checks.run(scene.name, |subject| {
            manual::Shelf::new(project, &vmuster)?.play(scene)?;
            Ok(vec![Verdict::passed(subject, "the manual's commands do what it says")])
        });
    }
    checks.pronounce()
}
