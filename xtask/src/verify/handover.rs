//! Each provider must take over what the other made, and find nothing to say about it.

use anyhow::{Result, ensure};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::{self, Lab};
use vmuster_testkit::{Config, Provider, Simulator};

use crate::rig::Rig;
use crate::verdict::Verdict;

/// Some arguments are ids, which differ from one simulator to the next.
type ConfigFor = fn(&Simulator) -> Result<Config>;

pub(super) const CONFIGS: [(&str, ConfigFor); 2] =
    [("1 x 8", |_| Ok(Lab::new(1, 8).config())), ("every argument", vcd::every_argument)];

pub(super) fn check(
    rig: &Rig,
    config: ConfigFor,
    maker: &Provider,
    heir: &Provider,
    subject: &str,
) -> Result<Vec<Verdict>> {
    let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), maker)?;
    workspace.configure(&config(&simulator)?)?;
    workspace.apply()?;
    // A vApp was last read before it had VMs, so its maker reads it again too.
    let as_made = workspace.refresh()?;

    workspace.replace_provider(heir)?;
    let plan = workspace.plan()?;
    let differences = as_made.differences(&workspace.refresh()?);
    eprint!("{plan}");
    for difference in &differences {
        eprintln!("{difference}");
    }

    let vms = simulator.vms()?.len();
    ensure!(vms > 0, "no VM was made");
    Ok(vec![Verdict {
        subject: subject.to_owned(),
        target: "no planned change, the same attributes".to_owned(),
        measured: format!("{vms} VMs: {} changes, {} attributes differ", plan.changes.len(), differences.len()),
        is_met: Some(plan.is_empty() && differences.is_empty()),
    }])
}
