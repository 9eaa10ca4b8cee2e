//! Brings up fleets of VMs as fast as the cloud allows.
//!
//! One executable is both the command line and every provider: its file name decides which.

mod cli;
mod install;
mod provider;

use std::process::ExitCode;

use vmuster_commands::failure;

use crate::provider::Provider;

fn main() -> ExitCode {
    // `current_exe` resolves symbolic links, and would lose the name that the engine used.
    let program = std::env::args_os().next().unwrap_or_default();
    match Provider::started_as(program.as_ref()) {
        Some(provider) => (provider.serve)(),
        None => cli::run(),
    }
}
