//! What is measured, and the targets.

use std::fmt;

use crate::bench::schedule::{Lane, Scheduled};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Apply,
    Faults,
    ApplyAndDestroy,
    Attach,
    Plan,
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Client {
    Azurerm,
    Azapi,
    Vmuster,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Figure {
    Seconds,
    Requests,
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    /// The peer's figure is at least this many times ours.
    Beats(Client, Figure, f64),
    NeverThrottled,
    /// Against our own [`Work::Apply`].
    LittleSlower,
}

impl Work {
    pub(super) const ALL: [Self; 6] =
        [Self::Apply, Self::Faults, Self::ApplyAndDestroy, Self::Attach, Self::Plan, Self::Memory];

    pub(super) fn vms(self) -> u32 {
        match self {
            Self::Apply | Self::Faults | Self::ApplyAndDestroy => 50,
            Self::Attach => 1,
            Self::Plan => 1000,
            Self::Memory => 100,
        }
    }

    pub(super) fn targets(self) -> Vec<Target> {
        let official = |figure, times| Target::Beats(Client::Azurerm, figure, times);
        let azapi = Target::Beats(Client::Azapi, Figure::Seconds, 1.0);
        match self {
            Self::Apply => vec![official(Figure::Seconds, 2.5), azapi],
            Self::ApplyAndDestroy => vec![official(Figure::Seconds, 6.0), azapi],
            Self::Faults => vec![Target::LittleSlower],
            Self::Attach => vec![official(Figure::Seconds, 5.0)],
            Self::Plan => {
                vec![official(Figure::Requests, 20.0), official(Figure::Seconds, 5.0), Target::NeverThrottled]
            }
            Self::Memory => vec![official(Figure::Memory, 5.0)],
        }
    }

    /// What its targets need measured.
    pub(super) fn runs(self) -> Vec<(Self, Client)> {
        let peer = |target| match target {
            Target::Beats(client, ..) => Some((self, client)),
            Target::LittleSlower => Some((Self::Apply, Client::Vmuster)),
            Target::NeverThrottled => None,
        };
        let mut runs: Vec<_> = self.targets().into_iter().filter_map(peer).chain([(self, Client::Vmuster)]).collect();
        runs.dedup();
        runs
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "50 VMs, apply",
            Self::ApplyAndDestroy => "50 VMs, apply and destroy, -parallelism=100",
            Self::Faults => "50 VMs, apply, with faults",
            Self::Attach => "1 VM, attach 8 disks",
            Self::Plan => "1,000 VMs, plan",
            Self::Memory => "100 VMs, apply and plan",
        })
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub(super) work: Work,
    pub(super) client: Client,
    pub(super) speed: u32,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.work, self.client)
    }
}

impl Scheduled for Run {
    fn is_official(&self) -> bool {
        self.client == Client::Azurerm
    }

    fn lane(&self) -> Lane {
        match self.work {
            Work::Plan => Lane::Heavy,
            Work::Apply | Work::Faults | Work::ApplyAndDestroy | Work::Attach if !self.is_official() => Lane::Short,
            _ => Lane::Long,
        }
    }

    fn speed(&self) -> u32 {
        self.speed
    }
}
