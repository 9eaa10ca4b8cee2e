//! What is measured, and the targets that it is held to.

use std::fmt;

use vmuster_testkit::vra::Version;

use crate::bench::faults;
use crate::bench::schedule::{Lane, Scheduled};

/// An apply, and a plan after it, through one provider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Run {
    pub(super) is_official: bool,
    pub(super) version: Version,
    pub(super) deployments: u32,
    pub(super) is_static: bool,
    /// None is the engine's default.
    pub(super) parallelism: Option<u32>,
    pub(super) is_unreliable: bool,
    pub(super) speed: u32,
}

pub(super) struct Row {
    pub(super) ours: Run,
    /// The official provider's run, or for a run with faults, ours without them.
    pub(super) baseline: Option<Run>,
    pub(super) targets: Vec<Target>,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The most seconds from vRA showing the last address to the end of the apply.
    Lag(f64),
    /// The fewest seconds by which vmuster has the address before the official provider can.
    Lead(f64),
    OneLogin,
    FewerToApply(f64),
    FewerToPlan(f64),
    /// The most time, as a multiple of the baseline's.
    Slower(f64),
}

pub(super) fn all(speed: u32) -> Vec<Row> {
    const LAG: Target = Target::Lag(10.0);
    let against_official =
        |ours: Run, targets| Row { ours, baseline: Some(Run { is_official: true, ..ours }), targets };
    let mut rows = Vec::new();
    for version in [Version::Seven, Version::Eight] {
        let one = Run {
            is_official: false,
            version,
            deployments: 1,
            is_static: true,
            parallelism: None,
            is_unreliable: false,
            speed,
        };
        let (sooner, fewer) = match version {
            Version::Seven => (Some(Target::Lead(120.0)), &[Target::FewerToApply(3.0), Target::FewerToPlan(3.0)][..]),
            Version::Eight => (None, &[Target::FewerToPlan(2.0)][..]),
        };
        let hundred = Run { deployments: 100, parallelism: Some(100), ..one };
        let fifty = Run { deployments: 50, parallelism: Some(50), ..one };
        let of_a_fleet = [&[LAG, Target::OneLogin], fewer].concat();
        rows.extend([
            against_official(Run { parallelism: None, ..hundred }, of_a_fleet.clone()),
            against_official(hundred, of_a_fleet),
            against_official(one, [LAG].into_iter().chain(sooner).collect()),
            against_official(Run { is_static: false, ..one }, vec![LAG]),
            Row { ours: Run { is_static: false, ..hundred }, baseline: None, targets: vec![LAG] },
            Row {
                ours: Run { is_unreliable: true, ..fifty },
                baseline: Some(fifty),
                targets: vec![Target::Slower(faults::SLOWEST)],
            },
        ]);
    }
    rows
}

impl Row {
    pub(super) fn name(&self) -> String {
        self.ours.to_string()
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = Run> + use<> {
        [self.ours].into_iter().chain(self.baseline)
    }
}

impl Scheduled for Run {
    fn is_official(&self) -> bool {
        self.is_official
    }

    fn lane(&self) -> Lane {
        if self.deployments > 1 && self.parallelism.is_none() { Lane::Long } else { Lane::Short }
    }

    fn speed(&self) -> u32 {
        self.speed
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.version.cloud(), self.deployments, if self.is_static { "static" } else { "DHCP" })?;
        match self.parallelism {
            Some(parallelism) => write!(f, ", parallelism {parallelism}")?,
            None if self.deployments > 1 => f.write_str(", default parallelism")?,
            None => {}
        }
        if self.is_unreliable {
            f.write_str(", with faults")?;
        }
        if self.is_official {
            f.write_str(" (official)")?;
        }
        Ok(())
    }
}
