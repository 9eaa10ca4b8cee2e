//! What is measured, and the targets that it is held to.

use std::time::Duration;

use vmuster_testkit::simulator::INSTANT;

use super::run::{Run, Style, Work};
use crate::bench::faults;
use crate::bench::schedule::Lane;

pub(super) const START_UP_LIMIT: Duration = Duration::from_millis(20);

/// Enough for every resource of 175 x 6 to be under way at once.
pub(super) const RAISED_PARALLELISM: Option<u32> = Some(2000);

const ACCELERATED: u32 = 200;

pub(super) struct Row {
    pub(super) ours: Run,
    /// What it is compared with: the official provider, or vmuster on a smaller lab or with no faults.
    pub(super) baseline: Option<Run>,
    pub(super) targets: Vec<Target>,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    /// At least this many times as fast as the baseline.
    Faster(f64),
    /// At most this many percent above the floor.
    NearFloor(f64),
    /// Task-seconds at most this many percent above their floor.
    TasksNearFloor(f64),
    /// At most this many percent of the baseline's task-seconds.
    TaskSeconds(f64),
    /// At least this many times fewer requests than the baseline.
    FewerRequests(f64),
    /// A peak below this many megabytes.
    Memory(f64),
    /// At most this many times the baseline's processor time in the provider.
    CpuTime(f64),
    /// At most this many times the time of the baseline, which has no faults.
    Slower(f64),
}

impl Row {
    pub(super) fn new(ours: Run, baseline: Option<Run>, targets: &[Target]) -> Self {
        Self { ours, baseline, targets: targets.to_vec() }
    }

    fn against_official(ours: Run, targets: &[Target]) -> Self {
        Self::new(ours, Some(ours.official()), targets)
    }

    pub(super) fn name(&self) -> String {
        self.ours.to_string()
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = Run> {
        [self.ours].into_iter().chain(self.baseline)
    }
}

pub(super) fn all() -> Vec<Row> {
    small_labs().into_iter().chain(classrooms()).chain(unreliable_labs()).chain(fleets()).collect()
}

fn small_labs() -> [Row; 5] {
    use Target::{Faster, NearFloor};
    const POLITE: Target = Target::FewerRequests(2.0);
    const SMALL: Target = Target::Memory(25.0);
    let eight = Run::apply(1, 8, Lane::Short);
    [
        Row::against_official(eight, &[Faster(5.5), NearFloor(8.0), POLITE, SMALL]),
        Row::against_official(Run { profile: "pessimistic", ..eight }, &[Faster(2.4), POLITE, SMALL]),
        Row::against_official(Run { work: Work::Destroy, ..eight }, &[Faster(3.0), SMALL]),
        Row::against_official(Run::apply(1, 1, Lane::Short), &[Faster(1.8), POLITE, SMALL]),
        Row::against_official(Run::apply(10, 1, Lane::Short), &[Faster(1.5), POLITE, SMALL]),
    ]
}

fn classrooms() -> Vec<Row> {
    use Target::{Faster, NearFloor};
    let unchanged = Run::apply(24, 6, Lane::Long);
    let raised = Run { parallelism: Some(200), ..unchanged };
    let composed = Run { style: Style::Composed, ..unchanged };
    let mut rows = Vec::new();
    for (ours, theirs, gain) in [(unchanged, unchanged, 1.5), (raised, raised, 4.0), (composed, unchanged, 4.3)] {
        let pessimistic = |run| Run { profile: "pessimistic", ..run };
        rows.push(Row::new(ours, Some(theirs.official()), &[Faster(gain)]));
        rows.push(Row::new(pessimistic(ours), Some(pessimistic(theirs).official()), &[]));
    }
    rows.push(Row::new(Run { is_prefixed: true, ..unchanged }, Some(unchanged.official()), &[Faster(4.0)]));
    let detailed = Run { style: Style::Detailed, ..Run::apply(1, 6, Lane::Long) };
    let copies = Run { style: Style::Copies, ..Run::apply(100, 4, Lane::Long) };
    rows.push(Row::against_official(detailed, &[Faster(4.5)]));
    rows.push(Row::against_official(copies, &[Faster(1.0), NearFloor(5.0)]));
    rows
}

fn unreliable_labs() -> [Row; 2] {
    let unchanged = Run::apply(20, 6, Lane::Long);
    [unchanged, Run { parallelism: Some(200), ..unchanged }]
        .map(|clean| Row::new(Run { is_unreliable: true, ..clean }, Some(clean), &[Target::Slower(faults::SLOWEST)]))
}

fn fleets() -> [Row; 7] {
    use Target::{CpuTime, Faster, FewerRequests, Memory, TaskSeconds};
    const NEAR_FLOOR: Target = Target::TasksNearFloor(5.0);
    const QUICK_PLAN: &[Target] = &[FewerRequests(12.0), Faster(6.0)];
    let fleet = Run::apply(175, 6, Lane::Heavy);
    let plan = Run { work: Work::Plan, ..fleet };
    let raised = Run { parallelism: RAISED_PARALLELISM, speed: ACCELERATED, ..fleet };
    // The official provider runs the same tasks at any pace, and sleeps 3 s on each that has not ended.
    let official_resize = Run { work: Work::Resize, speed: INSTANT, ..fleet.official() };
    let composed =
        |vapps, vms| Run { style: Style::Composed, speed: ACCELERATED, ..Run::apply(vapps, vms, Lane::Heavy) };
    [
        Row::against_official(plan, QUICK_PLAN),
        // The official provider reads each VM by itself either way.
        Row::new(Run { children_carry_spec: false, ..plan }, Some(plan.official()), &[]),
        Row::new(raised, None, &[NEAR_FLOOR]),
        Row::new(composed(175, 6), None, &[NEAR_FLOOR]),
        Row::new(Run { work: Work::Resize, ..raised }, Some(official_resize), &[TaskSeconds(55.0)]),
        Row::new(composed(120, 8), None, &[]),
        Row::new(composed(1200, 8), Some(composed(120, 8)), &[NEAR_FLOOR, Memory(200.0), CpuTime(12.0)]),
    ]
}
