//! The measurements and the verdicts, as Markdown.

use std::fmt;
use std::time::Duration;

use super::floor::{self, Floor};
use super::measure::{Measurement, START_UP_SAMPLES};
use super::rows::{Row, START_UP_LIMIT, Target};
use super::run::Run;
use crate::bench::faults;
use crate::table::{Table, or_dash};
use crate::verdict::{Verdict, Verdicts};

pub(super) struct Report {
    rows: Vec<Row>,
    /// The runs that have ended, with None for one that failed.
    ended: Vec<(Run, Option<Measurement>)>,
    start_up: Duration,
    /// The runs were shrunk or accelerated, so the targets do not apply.
    is_trial: bool,
}

/// What is known of one row.
struct Comparison<'a> {
    row: &'a Row,
    floor: Option<Floor>,
    ours: Option<Measurement>,
    baseline: Option<Measurement>,
}

impl Report {
    pub(super) fn new(rows: Vec<Row>, start_up: Duration, is_trial: bool) -> Self {
        Self { rows, ended: Vec::new(), start_up, is_trial }
    }

    pub(super) fn record(&mut self, run: Run, measurement: Option<Measurement>) {
        self.ended.push((run, measurement));
    }

    /// The figures of the rows that were waiting only for `last`.
    pub(super) fn rows_completed_by(&self, last: &Run) -> String {
        let has_ended = |run| self.ended.iter().any(|(ended, _)| *ended == run);
        let rows: Vec<_> =
            self.rows.iter().filter(|row| row.runs().any(|run| run == *last) && row.runs().all(has_ended)).collect();
        if rows.is_empty() { String::new() } else { self.table(rows) }
    }

    pub(super) fn verdicts(&self) -> Verdicts {
        let of_rows = self.rows.iter().flat_map(|row| {
            let comparison = self.compare(row);
            row.targets.iter().map(move |&target| comparison.judge(target, self.is_trial))
        });
        let failed = self.ended.iter().filter(|(_, measurement)| measurement.is_none());
        let start_up = Verdict {
            subject: format!("provider start, median of {START_UP_SAMPLES}"),
            target: format!("under {START_UP_LIMIT:?}"),
            measured: format!("{:.1?}", self.start_up),
            is_met: (!self.is_trial).then_some(self.start_up < START_UP_LIMIT),
        };
        Verdicts(of_rows.chain([start_up]).chain(failed.map(|(run, _)| Verdict::failure(run.to_string()))).collect())
    }

    fn compare<'a>(&self, row: &'a Row) -> Comparison<'a> {
        let measurement = |run: Run| self.ended.iter().find(|(ended, _)| *ended == run)?.1;
        Comparison {
            row,
            floor: floor::of(&row.ours),
            ours: measurement(row.ours),
            baseline: row.baseline.and_then(measurement),
        }
    }

    fn table<'a>(&self, rows: impl IntoIterator<Item = &'a Row>) -> String {
        let mut table = Table::new([
            "vApps x VMs",
            "Seconds",
            "Faster",
            "Floor",
            "Tasks",
            "Task-seconds",
            "Requests",
            "Peak MB",
            "CPU seconds",
        ]);
        for row in rows {
            let comparison = self.compare(row);
            // Elapsed times on different clocks say nothing about each other.
            let is_race = row.baseline.is_some_and(|run| run.is_official && run.speed == row.ours.speed);
            let speed_up = comparison.share(|run| Some(run.seconds)).filter(|_| is_race).map(f64::recip);
            let clock = if row.ours.speed == 1 { String::new() } else { format!(", clock at {}x", row.ours.speed) };
            table.push([
                &format!("{}{clock}", row.name()),
                &comparison.both(1, |run| Some(run.seconds)),
                &or_dash(speed_up.map(|ratio| format!("{ratio:.2}x"))),
                &or_dash(comparison.floor.as_ref().map(|floor| format!("{:.1} s", floor.seconds))),
                &comparison.both(0, |run| Some(run.cost.tasks.into())),
                &comparison.both(0, |run| Some(run.cost.task_seconds)),
                &comparison.both(0, |run| Some(run.cost.requests.into())),
                &comparison.both(1, |run| run.peak_megabytes),
                &comparison.both(1, |run| run.cpu_seconds),
            ]);
        }
        table.to_string()
    }
}

impl Comparison<'_> {
    /// Our figure divided by the baseline's.
    fn share(&self, figure: impl Fn(Measurement) -> Option<f64>) -> Option<f64> {
        Some(figure(self.ours?)? / figure(self.baseline?)?)
    }

    fn percent_above_floor(&self, pair: impl Fn(Measurement, &Floor) -> (f64, f64)) -> Option<f64> {
        let (ours, floor) = pair(self.ours?, self.floor.as_ref()?);
        Some((ours / floor - 1.0) * 100.0)
    }

    fn judge(&self, target: Target, is_trial: bool) -> Verdict {
        let times_less = |share: Option<f64>, least| share.map(f64::recip).map(|n| (format!("{n:.2}x"), n >= least));
        let excess = |percent: Option<f64>, most| percent.map(|n| (format!("{n:+.1}%"), n <= most));
        let (wanted, found) = match target {
            Target::Faster(least) => {
                (format!("{least}x faster"), times_less(self.share(|run| Some(run.seconds)), least))
            }
            Target::FewerRequests(least) => (
                format!("{least}x fewer requests"),
                times_less(self.share(|run| Some(run.cost.requests.into())), least),
            ),
            Target::NearFloor(most) => (
                format!("within {most}% of the floor"),
                excess(self.percent_above_floor(|run, floor| (run.seconds, floor.seconds)), most),
            ),
            Target::TasksNearFloor(most) => (
                format!("task-seconds within {most}% of the floor"),
                excess(self.percent_above_floor(|run, floor| (run.cost.task_seconds, floor.task_seconds)), most),
            ),
            Target::TaskSeconds(most) => (
                format!("at most {most}% of the task-seconds"),
                self.share(|run| Some(run.cost.task_seconds))
                    .map(|n| (format!("{:.1}%", n * 100.0), n * 100.0 <= most)),
            ),
            Target::Memory(limit) => (
                format!("under {limit} MB"),
                self.ours.and_then(|run| run.peak_megabytes).map(|peak| (format!("{peak:.1} MB"), peak < limit)),
            ),
            Target::Slower(most) => {
                faults::judge(most, self.baseline.zip(self.ours).map(|(clean, ours)| (clean.seconds, ours.seconds)))
            }
            Target::CpuTime(most) => (
                format!(
                    "at most {most}x the CPU time of {}",
                    or_dash(self.row.baseline.map(|run| run.lab.to_string()))
                ),
                self.share(|run| run.cpu_seconds).map(|n| (format!("{n:.1}x"), n <= most)),
            ),
        };
        let (measured, is_met) = found.unzip();
        Verdict {
            subject: self.row.name(),
            target: wanted,
            measured: or_dash(measured),
            is_met: is_met.filter(|_| !is_trial),
        }
    }

    /// One figure for both providers, as `official / vmuster`.
    fn both(&self, decimals: usize, figure: impl Fn(Measurement) -> Option<f64>) -> String {
        let is_shown = self.row.ours.is_unreliable || self.row.baseline.is_some_and(|run| run.is_official);
        [self.baseline.filter(|_| is_shown), self.ours]
            .map(|run| or_dash(run.and_then(&figure).map(|n| format!("{n:.decimals$}"))))
            .join(" / ")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\nPairs are official / vmuster, or without faults / with them.", self.table(&self.rows))?;
        if self.is_trial {
            writeln!(f, "This was a trial of the harness, so nothing is judged.")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use vmuster_testkit::simulator::Stats;

    use super::*;
    use crate::bench::schedule::Lane;

    /// Its floor is 123 s.
    const RUN: Run = Run::apply(1, 8, Lane::Short);
    const TARGETS: [Target; 7] = [
        Target::Faster(5.0),
        Target::FewerRequests(5.0),
        Target::NearFloor(5.0),
        Target::TasksNearFloor(5.0),
        Target::TaskSeconds(20.0),
        Target::Memory(130.0),
        Target::CpuTime(0.2),
    ];

    /// A measurement whose every figure is `n`.
    fn all(n: u32) -> Measurement {
        let figure = f64::from(n);
        let cost = Stats { requests: n, task_seconds: figure, ..Stats::default() };
        Measurement { seconds: figure, cost, peak_megabytes: Some(figure), cpu_seconds: Some(figure) }
    }

    fn report(ours: u32, official: Option<u32>, is_trial: bool) -> Report {
        let mut report = Report::new(vec![Row::new(RUN, Some(RUN.official()), &TARGETS)], Duration::ZERO, is_trial);
        report.record(RUN, Some(all(ours)));
        assert_eq!(report.rows_completed_by(&RUN), "");
        report.record(RUN.official(), official.map(all));
        assert!(report.rows_completed_by(&RUN.official()).contains("1 x 8 apply"));
        report
    }

    fn judged(report: &Report) -> Vec<Option<bool>> {
        report.verdicts().0.iter().map(|verdict| verdict.is_met).collect()
    }

    #[test]
    fn each_target_is_met_on_one_side_of_its_limit_only() {
        assert_eq!(judged(&report(129, Some(648), false))[..7], [Some(true); 7]);
        assert_eq!(judged(&report(130, Some(648), false))[..7], [Some(false); 7]);
    }

    #[test]
    fn a_failed_run_is_a_miss_and_the_rest_is_still_judged() {
        let (met, missed) = (Some(true), Some(false));
        assert_eq!(judged(&report(129, None, false)), [None, None, met, met, None, met, None, met, missed]);
    }

    #[test]
    fn a_trial_is_not_judged() {
        assert_eq!(judged(&report(129, Some(648), true)), [None; 8]);
    }
}
