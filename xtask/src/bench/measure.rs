//! One run of one row through one provider.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vmuster_testkit::Provider;
use vmuster_testkit::simulator::{Options, Stats};

use super::rows::{Row, Work};
use crate::project::step;
use crate::rig::{Rig, counting};

const TIME_LIMIT: Duration = Duration::from_hours(2);
pub(super) const START_UP_SAMPLES: usize = 21;

pub(super) struct Measurement {
    /// The whole engine command, planning included.
    pub(super) seconds: f64,
    pub(super) cost: Stats,
    pub(super) peak_megabytes: Option<f64>,
}

pub(super) fn measure(rig: &Rig, row: &Row, provider: &Provider, speed: u32) -> Result<Measurement> {
    let name = format!("{} with {}", row.name(), provider.source());
    step(&format!("Starting {name}"));
    let measurement = run(rig, row, provider, speed).with_context(|| format!("{name} failed"))?;
    step(&format!("Finished {name} in {:.1} s", measurement.seconds));
    Ok(measurement)
}

fn run(rig: &Rig, row: &Row, provider: &Provider, speed: u32) -> Result<Measurement> {
    let options = Options::new("vcd").profile(row.profile).speed(speed);
    let (simulator, mut workspace) = rig.cloud(&options, provider)?;
    workspace.set_time_limit(TIME_LIMIT);
    workspace.configure(&row.lab.config())?;

    let applied = counting(&simulator, || workspace.apply())?;
    row.lab.check(&simulator)?;
    let (outcome, cost) = match row.work {
        Work::Apply => applied,
        Work::Destroy => {
            let destroyed = counting(&simulator, || workspace.destroy())?;
            ensure!(simulator.is_empty()?, "the destroy left something behind");
            destroyed
        }
    };
    Ok(Measurement {
        seconds: outcome.elapsed.as_secs_f64(),
        cost,
        peak_megabytes: outcome.provider_peak_kib.map(|kib| f64::from(kib) * 1024.0 / 1e6),
    })
}

/// The median time from starting the provider to its handshake line.
pub(super) fn start_up(provider: &Provider) -> Result<Duration> {
    let mut samples = (0..START_UP_SAMPLES).map(|_| Ok(provider.handshake()?.elapsed)).collect::<Result<Vec<_>>>()?;
    samples.sort();
    Ok(samples[START_UP_SAMPLES / 2])
}
