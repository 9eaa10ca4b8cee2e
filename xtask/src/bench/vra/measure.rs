//! Carrying out one run, on a simulator of its own.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use vmuster_testkit::simulator::{Options, Stats};
use vmuster_testkit::vra::Machine;
use vmuster_testkit::{Provider, Simulator, Workspace};

use super::rows::Run;
use crate::bench::faults;
use crate::rig::{Rig, counting};

const TIME_LIMIT: Duration = Duration::from_hours(2);

/// Moments are in simulated seconds from the start of the apply.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    /// The whole apply, planning included.
    pub(super) seconds: f64,
    /// When vRA showed the last address. None if it had not by the end of the run.
    pub(super) shown_at: Option<f64>,
    /// When the state had every address.
    pub(super) in_hand_at: Option<f64>,
    pub(super) apply_requests: u32,
    pub(super) plan_requests: u32,
    /// The most that any one process made.
    pub(super) logins: u32,
}

pub(super) fn measure(rig: &Rig, run: &Run, provider: &Provider) -> Result<Measurement> {
    let options = Options::new(run.version.cloud()).speed(run.speed);
    let options = if run.is_unreliable { faults::inject(options) } else { options };
    let (simulator, mut workspace) = rig.cloud(&options, provider)?;
    workspace.set_time_limit(TIME_LIMIT);
    workspace.set_parallelism(run.parallelism);
    let item = if run.is_static { "CentOS-static" } else { "CentOS-dhcp" };
    workspace.configure(&run.version.config(item, json!({"count": run.deployments})))?;

    // In two commands, so that each count of logins is one process's.
    let start = simulator.now()?;
    let (_, planning) = counting(&simulator, || workspace.run(&["plan", "-json", "-out=new.plan"])?.success())?;
    let (_, applying) = counting(&simulator, || workspace.run(&["apply", "-json", "new.plan"])?.success())?;
    let seconds = simulator.now()? - start;
    let made = [simulator.vra_requests()?.len(), simulator.vra_machines()?.len()];
    ensure!(made == [run.deployments as usize; 2], "there are {} requests and {} machines", made[0], made[1]);
    let is_in_hand = has_every_address(&simulator, &workspace)?;
    ensure!(is_in_hand || run.is_official, "the apply ended without every address");
    let (_, plan) = counting(&simulator, || workspace.try_plan()?.success())?;

    let in_hand_at = match (is_in_hand, run.deployments) {
        (true, _) => Some(seconds),
        (false, 1) => Some(refresh_when_shown(&simulator, &workspace)? - start),
        (false, _) => None,
    };
    let shown: Option<Vec<_>> = simulator.vra_machines()?.iter().map(|machine| machine.address_shown_at).collect();
    Ok(Measurement {
        seconds,
        shown_at: shown.and_then(|moments| moments.into_iter().reduce(f64::max)).map(|last| last - start),
        in_hand_at,
        apply_requests: planning.requests + applying.requests,
        plan_requests: plan.requests,
        logins: [planning, applying, plan].map(|cost: Stats| cost.logins).into_iter().fold(0, u32::max),
    })
}

/// Whether each machine's address is anywhere in the state.
fn has_every_address(simulator: &Simulator, workspace: &Workspace) -> Result<bool> {
    let state = fs_err::read_to_string(workspace.state_file())?;
    // Some attributes hold JSON as text.
    let state = state.replace('\\', "");
    let is_there = |machine: &Machine| machine.ips.iter().all(|address| state.contains(&format!("\"{address}\"")));
    Ok(simulator.vra_machines()?.iter().all(is_there))
}

/// The official provider at its luckiest: a refresh just after the data collection. Returns when that has ended.
fn refresh_when_shown(simulator: &Simulator, workspace: &Workspace) -> Result<f64> {
    while simulator.vra_machines()?.iter().any(|machine| machine.primary_shown_at.is_none()) {
        thread::sleep(Duration::from_millis(250));
    }
    workspace.refresh()?;
    ensure!(has_every_address(simulator, workspace)?, "a refresh after the data collection found no address");
    simulator.now()
}
