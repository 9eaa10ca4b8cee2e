//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{doctor, init, install, rehearse, run};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run OpenTofu or Terraform with vmuster standing in for the official providers
    Run(run::Args),
    /// Predict how long a configuration takes, by applying a safe copy to a simulated cloud
    Rehearse(rehearse::Args),
    /// Check this machine and its logins, or try a real Cloud Director
    Doctor(vmuster_doctor::Args),
    /// Write an example to start from
    Init(init::Args),
    /// Install the providers where OpenTofu and Terraform find them
    Install(install::Args),
    /// Serve a simulated cloud
    Sim(vmuster_sim::Args),
    #[command(flatten)]
    Deployments(vmuster_commands::Command),
    /// Print the completions for a shell
    #[command(alias = "completions")]
    Completion(vmuster_commands::Completion),
    /// Carry the traffic between local VMs; the local cloud starts this itself
    #[command(name = vmuster_drivers::SWITCH_COMMAND, hide = true)]
    Switch { dir: PathBuf },
}

pub(crate) fn run() -> anyhow::Result<ExitCode> {
    let (cli, globals) = vmuster_commands::parse::<Cli>();
    match cli.command {
        Command::Run(args) => run::run(&args),
        Command::Rehearse(args) => rehearse::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Init(args) => init::run(&args).map(|()| ExitCode::SUCCESS),
        Command::Install(args) => install::run(args).map(|()| ExitCode::SUCCESS),
        Command::Sim(args) => vmuster_sim::run(args),
        Command::Deployments(command) => Ok(command.run(&globals)),
        Command::Completion(args) => Ok(args.run(Cli::command())),
        Command::Switch { dir } => vmuster_drivers::run_switch(&dir).map(|()| ExitCode::SUCCESS).map_err(Into::into),
    }
}
