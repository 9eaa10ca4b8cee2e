//! The official provider must behave on the simulator as it was traced to behave.

use anyhow::{Result, ensure};
use vmuster_testkit::Provider;
use vmuster_testkit::simulator::{Options, Stats};
use vmuster_testkit::vcd::Lab;

use crate::rig::{Rig, counting};
use crate::verdict::Verdict;

const REQUEST_TOLERANCE_PERCENT: u32 = 10;

/// What version 3.14.1 sent to an independent mock of Cloud Director 10.5 whose tasks ended at once.
pub(super) const TRACES: &[Trace] = &[
    Trace { lab: Lab::new(1, 1), apply: Counts::new(119, 10), plan: Counts::new(36, 0), destroy: Counts::new(70, 5) },
    Trace {
        lab: Lab::new(1, 8),
        apply: Counts::new(630, 66),
        plan: Counts::new(148, 0),
        destroy: Counts::new(266, 19),
    },
    Trace {
        lab: Lab::new(10, 1),
        apply: Counts::new(1154, 100),
        plan: Counts::new(342, 0),
        destroy: Counts::new(646, 50),
    },
];

pub(super) struct Trace {
    pub(super) lab: Lab,
    apply: Counts,
    plan: Counts,
    destroy: Counts,
}

struct Counts {
    requests: u32,
    tasks: u32,
}

impl Trace {
    pub(super) fn replay(&self, rig: &Rig, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
        let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), official)?;
        workspace.configure(&self.lab.config())?;

        let (_, apply) = counting(&simulator, || workspace.apply())?;
        self.lab.check(&simulator)?;
        let ((), plan) = counting(&simulator, || workspace.check_plan_is_empty())?;
        let (_, destroy) = counting(&simulator, || workspace.destroy())?;
        ensure!(simulator.is_empty()?, "the destroy left something behind");

        Ok(vec![
            self.apply.judge(format!("{subject} apply"), apply),
            self.plan.judge(format!("{subject} clean plan"), plan),
            self.destroy.judge(format!("{subject} destroy"), destroy),
        ])
    }
}

impl Counts {
    const fn new(requests: u32, tasks: u32) -> Self {
        Self { requests, tasks }
    }

    fn judge(&self, subject: String, found: Stats) -> Verdict {
        let Self { requests, tasks } = *self;
        let is_near = found.requests.abs_diff(requests) * 100 <= requests * REQUEST_TOLERANCE_PERCENT;
        Verdict {
            subject,
            target: format!("{tasks} tasks, {requests} requests ± {REQUEST_TOLERANCE_PERCENT}%"),
            measured: format!("{} tasks, {} requests", found.tasks, found.requests),
            is_met: Some(found.tasks == tasks && is_near),
        }
    }
}
