//! Simulated clouds for rehearsals and tests.

use std::process::ExitCode;

/// The arguments of `vmuster sim`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The cloud to simulate
    cloud: String,
}

/// Serves the cloud until the command exits, or until a signal arrives.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { cloud } = args;
    anyhow::bail!("the {cloud} simulator is not available yet")
}
