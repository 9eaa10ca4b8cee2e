//! One piece of work through one provider. Rows that need the same run share it.

use std::fmt;

use vmuster_testkit::vcd::Lab;

use crate::bench::schedule::{Lane, Scheduled};

#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "rows set each of these alone")]
pub(super) struct Run {
    pub(super) is_official: bool,
    /// Whether the configuration names the official provider, and runs under `vmuster run`.
    pub(super) is_prefixed: bool,
    pub(super) work: Work,
    pub(super) style: Style,
    pub(super) lab: Lab,
    /// The simulator's timing profile.
    pub(super) profile: &'static str,
    /// None is the engine's default.
    pub(super) parallelism: Option<u32>,
    pub(super) speed: u32,
    pub(super) children_carry_spec: bool,
    pub(super) is_unreliable: bool,
    pub(super) lane: Lane,
}

/// All but an apply start from a lab that vmuster has made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Work {
    Apply,
    Plan,
    Resize,
    Destroy,
}

/// How the lab is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    Separate,
    Composed,
    Detailed,
    /// As `vcd_cloned_vapp` copies of `Lab-Template`.
    Copies,
}

impl Run {
    /// A plain apply by vmuster at real speed.
    pub(super) const fn apply(vapps: u32, vms_each: u32, lane: Lane) -> Self {
        Self {
            is_official: false,
            is_prefixed: false,
            work: Work::Apply,
            style: Style::Separate,
            lab: Lab::new(vapps, vms_each),
            profile: "typical",
            parallelism: None,
            speed: 1,
            children_carry_spec: true,
            is_unreliable: false,
            lane,
        }
    }

    pub(super) const fn official(self) -> Self {
        Self { is_official: true, ..self }
    }
}

impl Scheduled for Run {
    fn is_official(&self) -> bool {
        self.is_official
    }

    fn lane(&self) -> Lane {
        self.lane
    }

    fn speed(&self) -> u32 {
        self.speed
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let work = match self.work {
            Work::Apply => "apply",
            Work::Plan => "plan",
            Work::Resize => "resize",
            Work::Destroy => "destroy",
        };
        let style = match self.style {
            Style::Separate => "",
            Style::Composed => ", composed",
            Style::Detailed => ", as people write it",
            Style::Copies => ", copies of a template",
        };
        write!(f, "{} {work}{style}", self.lab)?;
        if let Some(parallelism) = self.parallelism {
            write!(f, ", parallelism {parallelism}")?;
        }
        if self.is_prefixed {
            f.write_str(", under vmuster run")?;
        }
        if !self.children_carry_spec {
            f.write_str(", children without spec")?;
        }
        if self.is_unreliable {
            f.write_str(", with faults")?;
        }
        write!(f, ", {}", self.profile)?;
        if self.is_official {
            f.write_str(" (official)")?;
        }
        Ok(())
    }
}
