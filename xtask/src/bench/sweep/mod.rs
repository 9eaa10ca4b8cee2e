//! Every operation of every resource type, beside the official provider and at ten times the size.

mod azure;
mod classic;
mod measure;
mod report;
mod subject;
mod vcd;
mod vra;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, ptr, thread};

use anyhow::{Context, Result, ensure};
use vmuster_testkit::simulator::INSTANT;
use vmuster_testkit::{Config, Provider, differences};

use self::measure::{Life, Step};
use self::report::{Comparison, GROWTH, Line, Lives};
use self::subject::{Cloud, Peer, Subject};
use super::schedule::{self, Lane, Scheduled, Selection};
use crate::project::Project;
use crate::rig::Rig;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The executable of the official vcd provider; without it, vmuster is timed alone
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    vcd: Option<PathBuf>,
    /// The same for the official vra7 provider
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA7")]
    vra7: Option<PathBuf>,
    /// The same for version 0.5.0 of it
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA7_LEGACY")]
    vra7_legacy: Option<PathBuf>,
    /// The same for the official vra provider
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA")]
    vra: Option<PathBuf>,
    /// The same for the official azurerm provider
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_AZURERM")]
    azurerm: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct Row {
    subject: &'static Subject,
    comparison: Comparison,
    speed: u32,
}

struct Providers {
    ours: Provider,
    official: Option<Provider>,
}

pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let Selection { filters, speed } = &args.selection;
    let rows = schedule::select(all_rows(speed.unwrap_or(1)), filters, Row::to_string)?;
    let rig = Rig::new(project, vmuster)?;
    let mut providers = Vec::new();
    let peers = [&args.vcd, &args.vra7, &args.vra7_legacy, &args.vra, &args.azurerm, &None];
    for (cloud, path) in Cloud::ALL.into_iter().zip(peers) {
        let ours = rig.install(cloud.provider())?;
        let official = path.as_ref().map(|it| ours.official_counterpart(it)).transpose()?;
        let (ours, official) = (ours.named(cloud.local_name()), official.map(|it| it.named(cloud.local_name())));
        check_coverage(&rig, cloud, &ours)?;
        providers.push(Providers { ours, official });
    }

    let finished = Mutex::new(Vec::new());
    let perform = |row: Row| {
        let lives = schedule::announced(row, || row.perform(&rig, &providers[row.subject.cloud as usize]));
        let line = Line { name: row.to_string(), comparison: row.comparison, lives };
        eprintln!("{row} | {}", line.cells().join(" | "));
        finished.lock().expect("a run does not panic").push(line);
    };
    // Rows of growth would disturb the timed ones, but not each other's processor time.
    let (timed, grown): (Vec<Row>, Vec<Row>) =
        rows.iter().partition(|row| matches!(row.comparison, Comparison::Peer(_)));
    schedule::perform_all(timed, &perform)?;
    schedule::perform_all(grown, &perform)?;
    let mut lines = finished.into_inner().expect("a run does not panic");
    lines.sort_by_cached_key(|line| rows.iter().position(|row| row.to_string() == line.name));
    report::pronounce(&lines, speed.is_some())
}

/// Within each cloud the slowest come first, and so start first.
fn subjects() -> impl Iterator<Item = &'static Subject> {
    [vra::SUBJECTS, vcd::SUBJECTS, azure::SUBJECTS, classic::SUBJECTS].into_iter().flatten()
}

fn all_rows(speed: u32) -> Vec<Row> {
    let rows = subjects().flat_map(|subject| {
        let timed = subject.sizes.iter().map(move |&size| Row { subject, comparison: Comparison::Peer(size), speed });
        timed.chain([Row { subject, comparison: Comparison::Growth(subject.growth_from), speed: INSTANT }])
    });
    rows.collect()
}

/// Fails if the provider serves a resource type that has no row.
fn check_coverage(rig: &Rig, cloud: Cloud, provider: &Provider) -> Result<()> {
    let mut workspace = rig.workspace(provider)?;
    workspace.configure(&Config::default())?;
    for kind in workspace.schema()?.resource_types() {
        ensure!(subjects().any(|it| it.cloud == cloud && it.kind == kind), "the sweep has no input for {kind}");
    }
    Ok(())
}

impl Row {
    fn perform(self, rig: &Rig, Providers { ours, official }: &Providers) -> Result<Lives> {
        let start =
            |official, size| Life::start(rig, ours, official, self.subject, size, self.speed).context("setting up");
        let official = official.as_ref().filter(|_| self.subject.peer != Peer::LacksType);
        let (mut baseline, mut ours) = match self.comparison {
            Comparison::Peer(size) => (official.map(|it| start(Some(it), size)).transpose()?, start(None, size)?),
            Comparison::Growth(size) => (Some(start(None, size)?), start(None, size * GROWTH)?),
        };
        let mut lives = Lives::default();
        for step in Step::ALL {
            // Both start each step together, so that they meet the same load.
            let (theirs, own) = thread::scope(|scope| {
                let theirs = scope.spawn(|| baseline.as_mut().map_or(Ok(None), |life| life.take(step)));
                let own = ours.take(step);
                (theirs.join().expect("a step does not panic"), own)
            });
            lives.ours.extend(own.context(format!("{step:?}"))?.map(|cost| (step, cost)));
            lives.baseline.extend(theirs.context(format!("{step:?} of the baseline"))?.map(|cost| (step, cost)));
            if let (Comparison::Peer(_), Some(official)) = (self.comparison, &baseline) {
                let mut unlike = differences("", &official.simulator.condition()?, &ours.simulator.condition()?);
                unlike.retain(|line| !line.contains("__vmuster_request"));
                ensure!(unlike.is_empty(), "after {step:?}, the two clouds differ: {unlike:#?}");
            }
        }
        Ok(lives)
    }
}

impl Scheduled for Row {
    fn is_official(&self) -> bool {
        false
    }

    fn lane(&self) -> Lane {
        let is_on_vra = matches!(self.subject.cloud, Cloud::Vra7 | Cloud::Vra7Legacy | Cloud::Vra8);
        if self.comparison == Comparison::Peer(1) && !is_on_vra { Lane::Short } else { Lane::Long }
    }

    fn speed(&self) -> u32 {
        self.speed
    }

    /// A row of growth, or one with the official azurerm provider, takes about 16 s of processor time.
    fn head_start(&self) -> Duration {
        let is_busy = self.subject.cloud == Cloud::Azure || matches!(self.comparison, Comparison::Growth(_));
        Duration::from_secs(if is_busy { 12 } else { 6 })
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.subject, other.subject) && self.comparison == other.comparison
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, unit) = (self.subject.name(), self.subject.unit);
        match self.comparison {
            Comparison::Peer(1) => write!(f, "{name}: small"),
            Comparison::Peer(size) => write!(f, "{name}: large, {size} {unit}"),
            Comparison::Growth(size) => write!(f, "{name}: growth, {size} / {} {unit}", size * GROWTH),
        }
    }
}
