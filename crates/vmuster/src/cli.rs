//! The command line.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{failure, install};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the providers where OpenTofu and Terraform find them
    Install(install::Args),
    /// Rehearse against a simulated cloud
    Sim(vmuster_sim::Args),
}

pub(crate) fn run() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Install(args) => install::run(args).map(|()| ExitCode::SUCCESS),
        Command::Sim(args) => vmuster_sim::run(args),
    };
    result.unwrap_or_else(|error| {
        eprint!("{}", failure::render(&error));
        ExitCode::FAILURE
    })
}
