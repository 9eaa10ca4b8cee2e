//! What is measured, and the targets that it is held to.

use std::time::Duration;

use vmuster_testkit::vcd::Lab;

pub(super) const START_UP_LIMIT: Duration = Duration::from_millis(20);

pub(super) const ROWS: &[Row] = &[
    Row { work: Work::Destroy, lab: Lab::new(1, 8), profile: "typical", targets: &[Target::Faster(3.0), SMALL] },
    Row {
        work: Work::Apply,
        lab: Lab::new(1, 8),
        profile: "typical",
        targets: &[Target::Faster(5.5), Target::NearFloor(8.0), POLITE, SMALL],
    },
    Row {
        work: Work::Apply,
        lab: Lab::new(1, 8),
        profile: "pessimistic",
        targets: &[Target::Faster(2.4), POLITE, SMALL],
    },
    Row { work: Work::Apply, lab: Lab::new(1, 1), profile: "typical", targets: &[Target::Faster(1.8), POLITE, SMALL] },
    Row { work: Work::Apply, lab: Lab::new(10, 1), profile: "typical", targets: &[Target::Faster(1.5), POLITE, SMALL] },
];

const POLITE: Target = Target::Requests(50.0);
const SMALL: Target = Target::Memory(25.0);

pub(super) struct Row {
    pub(super) work: Work,
    pub(super) lab: Lab,
    /// The simulator's timing profile.
    pub(super) profile: &'static str,
    pub(super) targets: &'static [Target],
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    Apply,
    /// Of a lab that the same provider made.
    Destroy,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    /// At least this many times as fast as the official provider.
    Faster(f64),
    /// At most this many percent above the floor.
    NearFloor(f64),
    /// At most this many percent of the official provider's requests.
    Requests(f64),
    /// A peak below this many megabytes.
    Memory(f64),
}

impl Row {
    pub(super) fn name(&self) -> String {
        let work = match self.work {
            Work::Apply => "apply",
            Work::Destroy => "destroy",
        };
        format!("{} {work}, {}", self.lab, self.profile)
    }
}
