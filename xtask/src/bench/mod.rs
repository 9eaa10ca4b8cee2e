//! `cargo xtask bench`: the same work through vmuster and the official provider, at real speed.

mod floor;
mod measure;
mod report;
mod rows;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use vmuster_testkit::Provider;

use self::measure::{Measurement, measure};
use self::report::{Comparison, Report};
use self::rows::{ROWS, Row};
use crate::project::{Build, Project, step};
use crate::rig::Rig;

/// Runs mostly wait, so they share the machine well once their busy first seconds are kept apart.
const STAGGER: Duration = Duration::from_secs(7);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the rows whose names contain this, such as "1 x 8" or "destroy"
    filter: Option<String>,
    /// The executable of the official vcd provider; without it, vmuster is timed alone
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    official: Option<PathBuf>,
    /// Measure this vmuster executable instead of making a release build
    #[arg(long, value_name = "PATH")]
    vmuster: Option<PathBuf>,
    /// Accelerate the cloud, to try the harness; times and requests are then not judged
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    speed: u32,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let filter = args.filter.as_deref().unwrap_or_default();
    let rows: Vec<&Row> = ROWS.iter().filter(|row| row.name().contains(filter)).collect();
    ensure!(
        !rows.is_empty(),
        "no row matches `{filter}`; the rows are {:#?}",
        ROWS.iter().map(Row::name).collect::<Vec<_>>()
    );

    let build = || project.build(Build::Release);
    let rig = Rig::new(project, &args.vmuster.clone().map_or_else(build, Ok)?)?;
    let official = args.official.as_deref();
    let official = official.map(|path| rig.provider.official_counterpart(path));
    let official = official.transpose()?;

    step("Timing the provider's start");
    let start_up = measure::start_up(&rig.provider)?;
    let report =
        Report { start_up, comparisons: compare(&rig, official.as_ref(), &rows, args.speed)?, speed: args.speed };
    print!("\n{report}");
    report.verdicts().pronounce()
}

/// Runs every row through both providers, side by side, each run on a simulator of its own.
fn compare(rig: &Rig, official: Option<&Provider>, rows: &[&'static Row], speed: u32) -> Result<Vec<Comparison>> {
    thread::scope(|scope| {
        let launch = |row: &'static Row, provider| {
            let run = scope.spawn(move || measure(rig, row, provider, speed));
            thread::sleep(STAGGER / speed);
            run
        };
        // The official runs are the longest, so they go first.
        let theirs: Vec<_> = rows.iter().map(|row| official.map(|provider| launch(row, provider))).collect();
        let ours: Vec<_> = rows.iter().map(|row| launch(row, &rig.provider)).collect();

        let finish = |run: thread::ScopedJoinHandle<'_, Result<Measurement>>| run.join().expect("a run does not panic");
        (rows.iter().zip(ours).zip(theirs))
            .map(|((row, ours), theirs)| {
                Ok(Comparison {
                    row,
                    floor: floor::seconds(row)? / f64::from(speed),
                    ours: finish(ours)?,
                    official: theirs.map(finish).transpose()?,
                })
            })
            .collect()
    })
}
