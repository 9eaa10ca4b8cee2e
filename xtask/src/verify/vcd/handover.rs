//! The configurations that the two providers hand to each other.

use anyhow::Result;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::every_attribute::{self, Case};
use vmuster_testkit::vcd::{self, Lab};
use vmuster_testkit::{Config, Provider, Simulator};

use crate::rig::Rig;
use crate::verdict::{Verdict, none_of};
use crate::verify::handover::Handover;

/// Some arguments are ids, which differ from one simulator to the next.
type ConfigFor = Box<dyn Fn(&Simulator) -> Result<Config>>;

pub(super) fn configs() -> Vec<(String, ConfigFor)> {
    let mut configs: Vec<(String, ConfigFor)> = vec![
        ("1 x 8".to_owned(), Box::new(|_| Ok(Lab::new(1, 8).config()))),
        ("common arguments".to_owned(), Box::new(vcd::common_arguments)),
    ];
    for case in Case::ALL {
        configs.push((case.to_string(), Box::new(move |simulator| Ok(case.configs(simulator)?.first))));
    }
    configs
}

/// The configurations must leave out no argument of the official provider's own schemas.
pub(super) fn check_coverage(rig: &Rig, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), official)?;
    workspace.configure(&Config::default())?;
    let never_set = every_attribute::never_set(&workspace.schema()?, &simulator)?;
    Ok(vec![none_of(&never_set, subject.to_owned(), "no argument left out")])
}

pub(super) fn check(rig: &Rig, config: &ConfigFor, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    Handover { rig, cloud: Options::new("vcd"), ours: &rig.provider, official, config, own: &[] }.check(subject)
}
