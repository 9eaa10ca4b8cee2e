//! Set-up, tests, the demo and benchmarks.

mod bench;
mod debian;
mod demo;
mod dist;
mod guest;
mod manual;
mod project;
mod rig;
mod setup;
mod soak;
mod table;
mod test;
mod verdict;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::project::Project;

/// Each task installs what it needs under the target directory, or says what to install.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting and lints, and run every test
    Test(test::Args),
    /// Bring up eight VMs on the simulator, or three real ones in two zones
    Demo(demo::Args),
    /// Build the tiny guest for local VMs, from Debian's packages
    Guest,
    /// Pack a release build in an archive, with its checksum
    Dist(dist::Args),
    /// Time vmuster beside its peers
    Bench(bench::Args),
    /// Check the simulator and the provider against outside clients
    Verify(verify::Args),
    /// Run seeded campaigns of faults, kills and drift, and check that nothing is lost or leaked
    Soak(soak::Args),
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    let project = Project::locate()?;
    match task {
        Task::Test(args) => test::run(&project, &args),
        Task::Demo(args) => demo::run(&project, &args),
        Task::Guest => guest::build(&project).map(|folder| println!("{}", folder.display())),
        Task::Dist(args) => dist::run(&project, &args),
        Task::Bench(args) => bench::run(&project, &args),
        Task::Verify(args) => verify::run(&project, &args),
        Task::Soak(args) => soak::run(&project, &args),
    }
}
