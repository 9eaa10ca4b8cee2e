//! Carrying out one run, on a simulator of its own.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use vmuster_testkit::simulator::{Options, Power, Stats};
use vmuster_testkit::vcd::{MEMORY, Session};
use vmuster_testkit::{Config, Provider, Simulator};

use super::rows::RAISED_PARALLELISM;
use super::run::{Run, Style, Work};
use crate::bench::faults;
use crate::rig::{Rig, counting};

const TIME_LIMIT: Duration = Duration::from_hours(2);
const RESIZED_MEMORY: u32 = 2 * MEMORY;
pub(super) const START_UP_SAMPLES: usize = 21;

#[derive(Clone, Copy)]
pub(super) struct Measurement {
    /// The whole engine command, planning included.
    pub(super) seconds: f64,
    pub(super) cost: Stats,
    pub(super) peak_megabytes: Option<f64>,
    pub(super) cpu_seconds: Option<f64>,
}

pub(super) fn measure(rig: &Rig, run: &Run, provider: &Provider) -> Result<Measurement> {
    let mut options = Options::new("vcd").profile(run.profile);
    if !run.children_carry_spec {
        options = options.world("server.children_carry_spec = false");
    }
    if run.is_unreliable {
        options = faults::inject(options);
    }
    let needs_a_lab = run.work != Work::Apply;
    let (mut simulator, mut workspace) =
        if needs_a_lab { rig.cloud(&options, &rig.provider)? } else { rig.cloud(&options.speed(run.speed), provider)? };
    workspace.set_time_limit(TIME_LIMIT);
    workspace.set_prefix(run.is_prefixed.then_some(&rig.vmuster));
    let config = config(run, &simulator)?;
    workspace.configure(&config)?;

    if needs_a_lab {
        workspace.set_parallelism(RAISED_PARALLELISM);
        workspace.apply()?;
        run.lab.check(&simulator)?;
        if run.is_official {
            workspace.replace_provider(provider)?;
        }
        simulator.set_speed(run.speed)?;
        workspace.connect(&simulator);
    }
    if run.work == Work::Resize {
        workspace.configure(&config.with("vcd_vapp_vm.vm", json!({"memory": RESIZED_MEMORY})))?;
    }

    workspace.set_parallelism(run.parallelism);
    let (outcome, cost) = counting(&simulator, || match run.work {
        Work::Apply | Work::Resize => workspace.apply(),
        Work::Plan => workspace.try_plan()?.success(),
        Work::Destroy => workspace.destroy(),
    })?;
    check_result(run, &simulator)?;
    Ok(Measurement {
        seconds: outcome.elapsed.as_secs_f64(),
        cost,
        peak_megabytes: outcome.provider_peak_kib.map(|kib| f64::from(kib) * 1024.0 / 1e6),
        cpu_seconds: outcome.provider_cpu_time.map(|time| time.as_secs_f64()),
    })
}

fn config(run: &Run, simulator: &Simulator) -> Result<Config> {
    Ok(match run.style {
        Style::Separate => run.lab.config(),
        Style::Composed => run.lab.composed_config(),
        Style::Detailed => run.lab.detailed_config(),
        Style::Copies => Config::default().with(
            "vcd_cloned_vapp.lab",
            json!({
                "count": run.lab.vapps,
                "name": "lab-${count.index + 1}",
                "source_type": "template",
                "source_id": Session::log_in(simulator)?.template_id("Lab-Template")?,
                "power_on": true,
            }),
        ),
    })
}

fn check_result(run: &Run, simulator: &Simulator) -> Result<()> {
    match (run.work, run.style) {
        (Work::Destroy, _) => ensure!(simulator.is_empty()?, "the destroy left something behind"),
        (Work::Resize, _) => run.lab.check_with_memory(simulator, RESIZED_MEMORY)?,
        (_, Style::Copies) => {
            let running = simulator.vms()?.iter().filter(|vm| vm.power == Power::On).count();
            ensure!(running == (run.lab.vapps * run.lab.vms_each) as usize, "{running} VMs run");
        }
        _ => run.lab.check(simulator)?,
    }
    Ok(())
}

/// The median time from starting the provider to its handshake line.
pub(super) fn start_up(provider: &Provider) -> Result<Duration> {
    let mut samples = (0..START_UP_SAMPLES).map(|_| Ok(provider.handshake()?.elapsed)).collect::<Result<Vec<_>>>()?;
    samples.sort();
    Ok(samples[START_UP_SAMPLES / 2])
}
