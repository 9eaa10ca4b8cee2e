//! The same Cloud Director work through vmuster and the official provider.

mod floor;
mod measure;
mod report;
mod rows;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;

use self::measure::measure;
use self::report::Report;
use self::rows::Row;
use self::run::Run;
use super::schedule;
use crate::project::{Project, step};
use crate::rig::Rig;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: schedule::Selection,
    /// The executable of the official vcd provider; without it, vmuster is timed alone
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    official: Option<PathBuf>,
    /// Make at most this many vApps in a run, to try the harness; nothing is then judged
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_vapps: Option<u32>,
}

pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let rows = args.rows()?;
    let rig = Rig::new(project, vmuster)?;
    let official =
        args.official.as_deref().map(|path| rig.provider.released("vmware/vcd", "3.14.1", path)).transpose()?;

    step("Timing the provider's start");
    let is_trial = args.selection.speed.is_some() || args.max_vapps.is_some();
    let runs: Vec<_> = rows.iter().flat_map(Row::runs).collect();
    let report = Mutex::new(Report::new(rows, measure::start_up(&rig.provider)?, is_trial));
    schedule::perform_all(runs, &|run: Run| {
        let provider = official.as_ref().filter(|_| run.is_official || run.is_prefixed).unwrap_or(&rig.provider);
        let measurement = schedule::announced(run, || measure(&rig, &run, provider));
        let mut report = report.lock().expect("a run does not panic");
        report.record(run, measurement);
        print!("{}", report.rows_completed_by(&run));
    })?;

    let report = report.into_inner().expect("a run does not panic");
    print!("\n{report}");
    if official.is_none() {
        println!("vmuster was timed alone: name the official provider with `--official`.");
    }
    report.verdicts().pronounce()
}

impl Args {
    fn rows(&self) -> Result<Vec<Row>> {
        let mut rows = schedule::select(rows::all(), &self.selection.filters, Row::name)?;
        rows.retain(|row| !row.ours.is_prefixed || self.official.is_some());
        for row in &mut rows {
            row.ours = self.scaled(row.ours);
            row.baseline = row.baseline.filter(|run| !run.is_official || self.official.is_some());
            row.baseline = row.baseline.map(|run| self.scaled(run));
        }
        Ok(rows)
    }

    fn scaled(&self, mut run: Run) -> Run {
        run.speed = run.speed.max(self.selection.speed.unwrap_or(1));
        run.lab.vapps = run.lab.vapps.min(self.max_vapps.unwrap_or(u32::MAX));
        run
    }
}
