//! Carrying out one run, on a simulator of its own.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use vmuster_testkit::simulator::{Options, Power, Stats};
use vmuster_testkit::{Config, Outcome, Provider, Simulator, Workspace, azure, merged};

use super::rows::{Client, Figure, Run, Work};
use super::{azapi, existing};
use crate::bench::faults;
use crate::rig::{Rig, counting};

const TIME_LIMIT: Duration = Duration::from_hours(1);
const DISKS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Measurement {
    /// Of the whole commands, the engine's own work included.
    pub(super) seconds: f64,
    pub(super) cost: Stats,
    /// The most that one provider process held.
    pub(super) peak_mb: Option<f64>,
    /// Of the provider alone.
    pub(super) cpu_time: Option<Duration>,
}

impl Measurement {
    pub(super) fn figure(self, figure: Figure) -> Option<f64> {
        match figure {
            Figure::Seconds => Some(self.seconds),
            Figure::Requests => Some(self.cost.requests.into()),
            Figure::Memory => self.peak_mb,
        }
    }
}

pub(super) fn measure(rig: &Rig, run: Run, provider: &Provider, ours: &Provider) -> Result<Measurement> {
    let Run { work, client, speed } = run;
    // Both plan on a state that vmuster imported, which takes it less time.
    let (world, maker) =
        if work == Work::Plan { (existing::world(work.vms()), ours) } else { (String::new(), provider) };
    let options = Options::new("azure").world(world);
    let options = if work == Work::Faults { faults::inject(options) } else { options };
    let (mut simulator, mut workspace) = rig.cloud(&options, maker)?;
    workspace.set_time_limit(TIME_LIMIT);
    let fleet = if client == Client::Azapi { azapi::fleet(work.vms()) } else { azure::fleet(work.vms()) };
    set_up(&mut workspace, work, fleet)?;
    if maker.source() != provider.source() {
        workspace.replace_provider(provider)?;
    }
    simulator.set_speed(speed)?;
    workspace.connect(&simulator);
    workspace.set_parallelism((work == Work::ApplyAndDestroy).then_some(100));

    let (outcomes, cost) = counting(&simulator, || perform(&simulator, &workspace, work))?;
    Ok(Measurement {
        seconds: outcomes.iter().map(|outcome| outcome.elapsed.as_secs_f64()).sum::<f64>() * f64::from(speed),
        cost,
        cpu_time: outcomes.iter().map(|outcome| outcome.provider_cpu_time).sum(),
        peak_mb: outcomes
            .iter()
            .filter_map(|outcome| outcome.provider_peak_kib)
            .max()
            .map(|kib| f64::from(kib) / 1024.0),
    })
}

/// Makes what the work starts from, while tasks still end at once.
fn set_up(workspace: &mut Workspace, work: Work, fleet: Config) -> Result<()> {
    let counted = |arguments| merged(arguments, json!({"count": DISKS}));
    match work {
        Work::Apply | Work::Faults | Work::ApplyAndDestroy | Work::Memory => workspace.configure(&fleet),
        Work::Plan => existing::import(workspace, work.vms()),
        Work::Attach => {
            let config = fleet.with("azurerm_managed_disk.data", counted(azure::disk("data-${count.index}")));
            workspace.configure(&config)?;
            workspace.apply()?;
            let (vm, disk) = ("azurerm_linux_virtual_machine.vm[0]", "azurerm_managed_disk.data[count.index]");
            let attachments = counted(azure::attachment(vm, disk, "${count.index}"));
            workspace.configure(&config.with("azurerm_virtual_machine_data_disk_attachment.data", attachments))
        }
    }
}

/// Runs the commands that are timed, and checks what they leave.
fn perform(simulator: &Simulator, workspace: &Workspace, work: Work) -> Result<Vec<Outcome>> {
    let plan = || workspace.try_plan()?.success();
    let first = if work == Work::Plan { plan() } else { workspace.apply() }?;
    let disks = if work == Work::Attach { DISKS } else { 0 };
    let vms = simulator.azure_vms()?;
    let ready =
        vms.iter().filter(|vm| vm.power == Power::On && vm.state == "Succeeded" && vm.data_disks.len() == disks);
    ensure!(ready.count() == work.vms() as usize, "not every VM is ready: {vms:?}");
    Ok(match work {
        Work::ApplyAndDestroy => {
            let destroyed = workspace.destroy()?;
            ensure!(simulator.azure_resources()?.is_empty(), "the destroy left something behind");
            vec![first, destroyed]
        }
        Work::Memory => vec![first, plan()?],
        Work::Apply | Work::Faults | Work::Attach | Work::Plan => vec![first],
    })
}
