//! The same Azure work through vmuster, the official `azurerm` provider and Microsoft's `azapi`.

mod azapi;
mod existing;
mod measure;
mod report;
mod rows;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;

use self::measure::measure;
use self::report::Report;
use self::rows::{Client, Run, Work};
use super::schedule;
use crate::project::Project;
use crate::rig::Rig;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: schedule::Selection,
    /// The executable of the official azurerm provider, version 4.74.0; without it, vmuster is timed alone
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_AZURERM")]
    azurerm: Option<PathBuf>,
    /// The executable of Microsoft's azapi provider, version 2
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_AZAPI")]
    azapi: Option<PathBuf>,
}

pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let rows = schedule::select(Work::ALL.to_vec(), &args.selection.filters, Work::to_string)?;
    let rig = Rig::new(project, vmuster)?;
    let ours = rig.install("azurerm")?;
    let peer = |name, path: &Option<PathBuf>| path.as_ref().map(|path| ours.peer(name, path)).transpose();
    let (azurerm, azapi) = (peer("azurerm", &args.azurerm)?, peer("azapi", &args.azapi)?);
    let provider = |client| match client {
        Client::Azurerm => azurerm.as_ref(),
        Client::Azapi => azapi.as_ref(),
        Client::Vmuster => Some(&ours),
    };

    let speed = args.selection.speed.unwrap_or(1);
    let runs = rows.iter().flat_map(|work| work.runs()).map(|(work, client)| Run { work, client, speed });
    let runs: Vec<_> = runs.filter(|run| provider(run.client).is_some()).collect();
    let report = Mutex::new(Report::new(rows, args.selection.speed.is_some()));
    schedule::perform_all(runs, &|run: Run| {
        let provider = provider(run.client).expect("the others were left out");
        let measurement = schedule::announced(run, || measure(&rig, run, provider, &ours));
        print!("{}", report.lock().expect("a run does not panic").record(run, measurement));
    })?;

    let report = report.into_inner().expect("a run does not panic");
    print!("\n{report}");
    report.verdicts().pronounce()
}
