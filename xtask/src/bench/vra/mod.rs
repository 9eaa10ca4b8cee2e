//! The same vRealize Automation work through vmuster and the official providers.

mod measure;
mod report;
mod rows;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use vmuster_testkit::Provider;
use vmuster_testkit::vra::Version;

use self::measure::measure;
use self::report::Report;
use self::rows::{Row, Run};
use super::schedule;
use crate::project::Project;
use crate::rig::Rig;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: schedule::Selection,
    /// The executable of the official vra7 provider; without it, vmuster is timed alone
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA7")]
    vra7: Option<PathBuf>,
    /// The same for the official vra provider
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA")]
    vra: Option<PathBuf>,
}

pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let rows = args.rows()?;
    let rig = Rig::new(project, vmuster)?;
    let pair = |name, version| -> Result<(Provider, Option<Provider>)> {
        let ours = rig.install(name)?;
        let official = args.official(version).map(|path| ours.official_counterpart(path)).transpose()?;
        Ok((ours, official))
    };
    let (seven, eight) = (pair("vra7", Version::Seven)?, pair("vra", Version::Eight)?);

    let runs: Vec<_> = rows.iter().flat_map(Row::runs).collect();
    let report = Mutex::new(Report::new(rows, args.selection.speed.is_some()));
    schedule::perform_all(runs, &|run: Run| {
        let (ours, official) = if run.version == Version::Seven { &seven } else { &eight };
        let provider = official.as_ref().filter(|_| run.is_official).unwrap_or(ours);
        let measurement = schedule::announced(run, || measure(&rig, &run, provider));
        let mut report = report.lock().expect("a run does not panic");
        report.record(run, measurement);
        print!("{}", report.rows_completed_by(&run));
    })?;

    let report = report.into_inner().expect("a run does not panic");
    print!("\n{report}");
    report.verdicts().pronounce()
}

impl Args {
    fn official(&self, version: Version) -> Option<&Path> {
        if version == Version::Seven { &self.vra7 } else { &self.vra }.as_deref()
    }

    fn rows(&self) -> Result<Vec<Row>> {
        let mut rows =
            schedule::select(rows::all(self.selection.speed.unwrap_or(1)), &self.selection.filters, Row::name)?;
        for row in &mut rows {
            row.baseline = row.baseline.filter(|run| !run.is_official || self.official(run.version).is_some());
        }
        Ok(rows)
    }
}
