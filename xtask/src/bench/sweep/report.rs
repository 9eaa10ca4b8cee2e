//! Holding the costs of one life against those of another.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::measure::{Cost, Step};
use crate::table::{Table, or_dash};

/// Noise that a time may add to the official provider's: so many seconds, and such a share.
const NOISE_SECONDS: f64 = 1.0;
const NOISE_SHARE: f64 = 0.02;

pub(super) const GROWTH: u32 = 10;
/// How many times a cost may grow when the work grows by [`GROWTH`].
const GROWTH_LIMIT: f64 = 12.0;
/// The system counts processor time in steps of 0.01 s, and twelve times that error is this.
const CPU_NOISE_SECONDS: f64 = 0.12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    /// The official provider against vmuster, at this size.
    Peer(u32),
    /// vmuster at this size against vmuster at [`GROWTH`] times it.
    Growth(u32),
}

impl Comparison {
    fn seconds(self, cost: &Cost) -> f64 {
        if matches!(self, Self::Peer(_)) { cost.seconds } else { cost.cpu_seconds }
    }

    fn is_missed(self, baseline: &Cost, ours: &Cost) -> bool {
        match self {
            Self::Peer(_) => ours.seconds > baseline.seconds * (1.0 + NOISE_SHARE) + NOISE_SECONDS,
            Self::Growth(_) => {
                ours.cpu_seconds > baseline.cpu_seconds * GROWTH_LIMIT + CPU_NOISE_SECONDS
                    || f64::from(ours.stats.requests) > f64::from(baseline.stats.requests) * GROWTH_LIMIT
            }
        }
    }

    fn cell(self, baseline: Option<&Cost>, ours: &Cost) -> String {
        let digits = if matches!(self, Self::Peer(_)) { 1 } else { 2 };
        let seconds = |cost| format!("{:.digits$}", self.seconds(cost));
        let requests = |cost: &Cost| cost.stats.requests.to_string();
        let mark = if baseline.is_some_and(|baseline| self.is_missed(baseline, ours)) { " **missed**" } else { "" };
        let (their_seconds, their_requests) = (or_dash(baseline.map(seconds)), or_dash(baseline.map(requests)));
        format!("{their_seconds} / {} ({their_requests} / {}){mark}", seconds(ours), requests(ours))
    }
}

type Costs = BTreeMap<Step, Cost>;

#[derive(Default)]
pub(super) struct Lives {
    /// Empty where there is no peer.
    pub(super) baseline: Costs,
    pub(super) ours: Costs,
}

pub(super) struct Line {
    pub(super) name: String,
    pub(super) comparison: Comparison,
    /// None if the row failed.
    pub(super) lives: Option<Lives>,
}

impl Line {
    /// One for each step, and then the tasks of all steps.
    pub(super) fn cells(&self) -> [String; 6] {
        let Some(Lives { baseline, ours }) = &self.lives else { return ["**failed**"; 6].map(str::to_owned) };
        let [create, read, update, import, delete] =
            Step::ALL.map(|step| or_dash(ours.get(&step).map(|ours| self.comparison.cell(baseline.get(&step), ours))));
        let tasks =
            |life: &Costs| or_dash(life.values().map(|it| it.stats.tasks).reduce(|a, b| a + b).map(|n| n.to_string()));
        [create, read, update, import, delete, format!("{} / {}", tasks(baseline), tasks(ours))]
    }

    fn is_missed(&self) -> bool {
        self.lives.as_ref().is_some_and(|Lives { baseline, ours }| {
            baseline.iter().any(|(step, baseline)| self.comparison.is_missed(baseline, &ours[step]))
        })
    }
}

/// Prints the table, and fails if a row failed or, unless this `is_trial`, missed a target.
pub(super) fn pronounce(lines: &[Line], is_trial: bool) -> Result<()> {
    let mut table = Table::new(["Input", "Create", "Read", "Update", "Import", "Delete", "Tasks"]);
    for line in lines {
        let [create, read, update, import, delete, tasks] = &line.cells();
        table.push([&line.name, create, read, update, import, delete, tasks]);
    }
    println!(
        "\n{table}\nA cell has seconds, and then requests, of the official provider / vmuster. vmuster may take \
         {NOISE_SECONDS} s and {}% longer.\nIn a row of growth it has vmuster's processor seconds and requests at the \
         two sizes, which may grow {GROWTH_LIMIT}x, plus {CPU_NOISE_SECONDS} s.",
        NOISE_SHARE * 100.0
    );
    let failed = lines.iter().filter(|line| line.lives.is_none()).count();
    let missed = lines.iter().filter(|line| !is_trial && line.is_missed()).count();
    ensure!(failed + missed == 0, "of {} rows, {failed} failed and {missed} missed a target", lines.len());
    Ok(())
}

#[cfg(test)]
mod tests {
    use vmuster_testkit::simulator::Stats;

    use super::*;

    fn cost(seconds: f64, requests: u32) -> Cost {
        Cost { seconds, cpu_seconds: seconds, stats: Stats { requests, ..Stats::default() } }
    }

    #[test]
    fn only_a_gap_beyond_the_noise_is_a_miss() {
        let is_missed = |comparison: Comparison, ours| comparison.is_missed(&cost(100.0, 10), &ours);
        assert!(!is_missed(Comparison::Peer(1), cost(102.9, 500)));
        assert!(is_missed(Comparison::Peer(1), cost(103.1, 1)));
        assert!(!is_missed(Comparison::Growth(1), cost(1200.0, 120)));
        assert!(is_missed(Comparison::Growth(1), cost(1201.0, 120)));
        assert!(is_missed(Comparison::Growth(1), cost(1200.0, 121)));
    }
}
