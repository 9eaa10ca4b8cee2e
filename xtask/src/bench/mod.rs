//! `cargo xtask bench`: vmuster beside its peers, held to the speed targets.

mod azure;
mod clouds;
mod commands;
mod deployments;
mod faults;
mod forwarding;
mod local;
mod schedule;
mod sweep;
mod vcd;
mod vra;

use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Build, Project};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    suite: Suite,
    /// Measure this vmuster executable instead of making a release build
    #[arg(long, value_name = "PATH", global = true)]
    vmuster: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// The Cloud Director provider (about 35 minutes)
    Vcd(vcd::Args),
    /// The vRealize Automation providers (about 55 minutes)
    Vra(vra::Args),
    /// The azurerm provider (about 35 minutes)
    Azure(azure::Args),
    /// Every operation of every resource type of those providers (about 25 minutes)
    Sweep(sweep::Args),
    /// Planning, unchanged deploys and interpolation
    Deployments(deployments::Args),
    /// Every deployment command, up to thousands of instances (about 10 minutes)
    Commands(commands::Args),
    /// A call that `vmuster run` passes on
    Forwarding(forwarding::Args),
    /// Deploys on the simulated Cloud Director and Azure (about 5 minutes)
    Clouds(clouds::Args),
    /// A deploy of local VMs
    Local(local::Args),
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let vmuster =
        args.vmuster.as_ref().map_or_else(|| project.build(Build::Release), |path| Ok(path.canonicalize()?))?;
    match &args.suite {
        Suite::Vcd(args) => vcd::run(project, &vmuster, args),
        Suite::Vra(args) => vra::run(project, &vmuster, args),
        Suite::Azure(args) => azure::run(project, &vmuster, args),
        Suite::Sweep(args) => sweep::run(project, &vmuster, args),
        Suite::Deployments(args) => deployments::run(&vmuster, args),
        Suite::Commands(args) => commands::run(project, &vmuster, args),
        Suite::Forwarding(args) => forwarding::run(project, &vmuster, args),
        Suite::Clouds(args) => clouds::run(&vmuster, args),
        Suite::Local(args) => local::run(project, &vmuster, args),
    }
}
