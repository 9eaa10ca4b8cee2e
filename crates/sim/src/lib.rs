//! Simulated clouds for rehearsals and tests.
//!
//! The clock, task queue, faults, servers and reports are shared. Each cloud is a module that
//! implements `Cloud`: a state machine with no I/O, which the `Simulator` feeds with requests and
//! with the time.

mod addresses;
mod azure;
mod clock;
mod cloud;
mod command;
mod controls;
mod environment;
mod faults;
mod hold;
mod https;
mod ids;
mod improvised;
mod options;
mod report;
mod simulation;
mod simulator;
mod tasks;
mod vcd;
mod vra;
mod world_file;
mod xml;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

pub use clock::Clock;
pub use options::Options;
pub use simulation::Simulation;
pub use vcd::timing::{PerVm, Timing as VcdTiming};

/// The arguments of `vmuster sim`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    /// Divide every duration by N; from 1000000 on, tasks end at once
    #[arg(long, value_name = "N", default_value = "1", value_parser = clock::parse_speed)]
    speed: f64,

    /// Draw where the time went
    #[arg(long, value_name = "FILE.svg")]
    timeline: Option<PathBuf>,

    /// Run this against the simulator; without it, print the environment and wait
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// Serves the cloud until the command exits or, without one, until a signal arrives.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    tokio::runtime::Runtime::new()?.block_on(async move {
        let simulation = Simulation::start(&args.options, Clock::running(args.speed)).await?;
        // Opened now, so that a bad path does not cost a whole rehearsal.
        let timeline = args.timeline.map(fs_err::File::create).transpose()?;

        let status = match args.command.split_first() {
            Some((program, rest)) => command::run(program, rest, &simulation.environment).await?,
            None => command::export_and_wait(&simulation.environment).await?,
        };

        if let Some(mut file) = timeline {
            file.write_all(simulation.timeline().as_bytes())?;
        }
        // A closed stderr must not replace the command's status.
        let _ = write!(std::io::stderr(), "\n{}", simulation.summary());
        Ok(status)
    })
}

/// The reference figures for a cloud's profiles, by name.
#[cfg(test)]
fn reference_profiles<T: serde::de::DeserializeOwned>(cloud: &str) -> std::collections::BTreeMap<String, T> {
    let folder = PathBuf::from(std::env::var("VMUSTER_CONFORMANCE_DIR").expect("VMUSTER_CONFORMANCE_DIR"));
    let clouds: toml::Table = toml::from_str(&fs_err::read_to_string(folder.join("timing.toml")).unwrap()).unwrap();
    clouds[cloud].clone().try_into().unwrap()
}
