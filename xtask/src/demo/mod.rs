//! `cargo xtask demo`: the main jobs, done just as a user would.

mod vcd;
pub(crate) mod zones;

use anyhow::Result;

use crate::project::Project;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    other: Option<Other>,
    #[command(flatten)]
    vcd: vcd::SimulatorArgs,
}

#[derive(clap::Subcommand)]
enum Other {
    /// Deploy three real VMs in two zones on this machine
    Zones,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    match args.other {
        None => vcd::run(project, &args.vcd),
        Some(Other::Zones) => zones::run(project),
    }
}
