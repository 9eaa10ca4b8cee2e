//! Brings up fleets of VMs as fast as the cloud allows.
//!
//! One executable is both the command line and every provider: its file name decides which.

mod cli;
mod doctor;
mod init;
mod install;
mod provider;
mod rehearse;
mod run;

use std::process::ExitCode;

use vmuster_commands::failure;

use crate::provider::Provider;
use crate::run::{Engine, StandIn};

fn main() -> ExitCode {
    // `current_exe` resolves symbolic links, and would lose the name that the engine used.
    let program = std::env::args_os().next().unwrap_or_default();
    let outcome = if let Some(stand_in) = StandIn::started_as(program.as_ref()) {
        stand_in.serve()
    } else if let Some(outcome) = rehearse::serve_understudy(program.as_ref()) {
        outcome
    } else if let Some(provider) = Provider::started_as(program.as_ref()) {
        Ok((provider.serve)())
    } else if let Some(engine) = Engine::named(program.as_ref()) {
        run::become_engine(engine)
    } else {
        cli::run()
    };
    outcome.unwrap_or_else(|error| {
        eprint!("{}", failure::render(&error));
        ExitCode::FAILURE
    })
}
