//! `vmuster deploy --vms-only` and `vms` on the simulated clouds. A time is that of the whole command.

use std::path::Path;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use vmuster_testkit::Simulator;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::simulator::{INSTANT, Power, Stats};

use super::schedule;
use crate::project::step;
use crate::rig::counting;
use crate::verdict::{Verdict, Verdicts};

/// One compose and one power-on for the twelve VMs of a zone, on the typical profile.
const VCD_FLOOR_SECONDS: f64 = 159.0;
const VCD_SLACK: f64 = 1.2;
const AZURE_SLACK: f64 = 1.25;
const LISTED: u32 = 1000;
const LISTING_REQUESTS: u32 = 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the rows whose names contain one of these, such as "Deploy" or "azure"
    filters: Vec<String>,
}

#[derive(Clone, Copy)]
enum Row {
    Deploy(Cloud),
    List(Cloud),
}

impl Row {
    fn name(self) -> String {
        match self {
            Self::Deploy(Cloud::Vcd) => "Deploy 24 instances in two zones on vcd".into(),
            Self::Deploy(Cloud::Azure) => "Deploy 100 instances in three zones on azure".into(),
            Self::List(cloud) => format!("`vms` for {LISTED} instances on {cloud}"),
        }
    }

    fn judge(self, vmuster: &Path) -> Verdict {
        step(&self.name());
        let outcome = match self {
            Self::Deploy(Cloud::Vcd) => on_vcd(vmuster),
            Self::Deploy(Cloud::Azure) => on_azure(vmuster),
            Self::List(cloud) => listing(vmuster, cloud),
        };
        match outcome {
            Ok((target, measured, is_met)) => Verdict { subject: self.name(), target, measured, is_met: Some(is_met) },
            Err(error) => {
                eprintln!("{error:#}");
                Verdict::failure(self.name())
            }
        }
    }
}

pub(crate) fn run(vmuster: &Path, args: &Args) -> Result<()> {
    let all = [Row::Deploy, Row::List].into_iter().flat_map(|row| [Cloud::Vcd, Cloud::Azure].map(row));
    let rows = schedule::select(all.collect(), &args.filters, |row: &Row| row.name())?;
    // Deploys mostly wait, so they run side by side. Setting up a listing keeps the machine busy.
    let (deploys, listings): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| matches!(row, Row::Deploy(_)));
    let mut verdicts: Vec<Verdict> = thread::scope(|scope| {
        let runs: Vec<_> = deploys.into_iter().map(|row| scope.spawn(move || row.judge(vmuster))).collect();
        runs.into_iter().map(|run| run.join().expect("a run does not panic")).collect()
    });
    verdicts.extend(listings.into_iter().map(|row| row.judge(vmuster)));
    Verdicts(verdicts).pronounce()
}

struct Deployed {
    simulator: Simulator,
    operator: Operator,
    seconds: f64,
    stats: Stats,
}

fn deploy(vmuster: &Path, cloud: Cloud, instances: u32, zones: u32, speed: u32) -> Result<Deployed> {
    let (simulator, operator) = cloud.start(vmuster, &cloud.options().speed(speed))?;
    operator.write("manifest.yml", cloud.fleet(instances, zones).to_string())?;
    let start = Instant::now();
    let output = operator.command(&cloud.deploy()).output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "the deploy failed:\n{}", String::from_utf8_lossy(&output.stderr));
    let running = simulator.machines()?.iter().filter(|vm| vm.power == Power::On).count();
    ensure!(running == instances as usize, "{running} of {instances} VMs run");
    Ok(Deployed { stats: simulator.stats()?, simulator, operator, seconds })
}

/// The target, the measurement, and whether it is met.
type Judged = Result<(String, String, bool)>;

fn on_vcd(vmuster: &Path) -> Judged {
    let Deployed { seconds, stats, .. } = deploy(vmuster, Cloud::Vcd, 24, 2, 1)?;
    let ratio = seconds / VCD_FLOOR_SECONDS;
    let measured = format!("{seconds:.1} s, {ratio:.2}x; {} tasks, {} requests", stats.tasks, stats.requests);
    Ok((format!("at most {VCD_SLACK}x {VCD_FLOOR_SECONDS} s"), measured, ratio <= VCD_SLACK))
}

fn on_azure(vmuster: &Path) -> Judged {
    let one = deploy(vmuster, Cloud::Azure, 1, 1, 1)?.seconds;
    let Deployed { seconds, stats, .. } = deploy(vmuster, Cloud::Azure, 100, 3, 1)?;
    let (ratio, Stats { requests, throttled, .. }) = (seconds / one, stats);
    let measured = format!("{seconds:.1} s, {ratio:.2}x {one:.1} s; {requests} requests, {throttled} throttled");
    Ok((format!("at most {AZURE_SLACK}x one VM, with no 429"), measured, ratio <= AZURE_SLACK && throttled == 0))
}

/// The count does not depend on the cloud's speed.
fn listing(vmuster: &Path, cloud: Cloud) -> Judged {
    let Deployed { simulator, operator, .. } = deploy(vmuster, cloud, LISTED, 3, INSTANT)?;
    let (rows, Stats { requests, .. }) = counting(&simulator, || operator.rows("vms"))?;
    let running = rows.iter().filter(|row| row["process_state"] == "running").count();
    ensure!(running == LISTED as usize, "`vms` shows {running} running instances");
    Ok((format!("under {LISTING_REQUESTS} requests"), format!("{requests} requests"), requests < LISTING_REQUESTS))
}
