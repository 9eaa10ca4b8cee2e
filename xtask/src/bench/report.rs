//! The measurements and the verdicts, as Markdown.

use std::fmt;
use std::time::Duration;

use super::measure::{Measurement, START_UP_SAMPLES};
use super::rows::{Row, START_UP_LIMIT, Target};
use crate::table::Table;
use crate::verdict::{Verdict, Verdicts};

pub(super) struct Report {
    pub(super) comparisons: Vec<Comparison>,
    pub(super) start_up: Duration,
    pub(super) speed: u32,
}

pub(super) struct Comparison {
    pub(super) row: &'static Row,
    /// The least time, in seconds, that the profile allows any client.
    pub(super) floor: f64,
    pub(super) ours: Measurement,
    pub(super) official: Option<Measurement>,
}

impl Report {
    pub(super) fn verdicts(&self) -> Verdicts {
        let of_rows = self.comparisons.iter().flat_map(|comparison| {
            let targets = comparison.row.targets.iter();
            targets.map(|&target| comparison.judge(target, self.speed == 1))
        });
        let start_up = Verdict {
            subject: format!("provider start, median of {START_UP_SAMPLES}"),
            target: format!("under {START_UP_LIMIT:?}"),
            measured: format!("{:.1?}", self.start_up),
            is_met: Some(self.start_up < START_UP_LIMIT),
        };
        Verdicts(of_rows.chain([start_up]).collect())
    }
}

impl Comparison {
    fn ratio(&self) -> Option<f64> {
        Some(self.official.as_ref()?.seconds / self.ours.seconds)
    }

    fn judge(&self, target: Target, is_real_speed: bool) -> Verdict {
        let (wanted, found) = match target {
            Target::Faster(least) => {
                (format!("{least}x faster"), self.ratio().map(|ratio| (format!("{ratio:.2}x"), ratio >= least)))
            }
            Target::NearFloor(most) => {
                let excess = (self.ours.seconds / self.floor - 1.0) * 100.0;
                (format!("within {most}% of the floor"), Some((format!("{excess:+.1}%"), excess <= most)))
            }
            Target::Requests(most) => (
                format!("at most {most}% of the requests"),
                self.official.as_ref().map(|official| {
                    let ours = f64::from(self.ours.cost.requests);
                    let share = 100.0 * ours / f64::from(official.cost.requests);
                    (format!("{share:.0}%"), share <= most)
                }),
            ),
            Target::Memory(limit) => {
                (format!("under {limit} MB"), (self.ours.peak_megabytes).map(|peak| (megabytes(peak), peak < limit)))
            }
        };
        let (measured, is_met) = found.unzip();
        Verdict {
            subject: self.row.name(),
            target: wanted,
            measured: or_dash(measured),
            is_met: is_met.filter(|_| is_real_speed || matches!(target, Target::Memory(_))),
        }
    }

    /// One figure for both providers, as `official / vmuster`.
    fn both(&self, figure: impl Fn(&Measurement) -> String) -> String {
        let official = or_dash(self.official.as_ref().map(&figure));
        format!("{official} / {}", figure(&self.ours))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table =
            Table::new(["vApps x VMs", "Official", "vmuster", "Faster", "Floor", "Tasks", "Requests", "Peak memory"]);
        for comparison in &self.comparisons {
            table.push([
                &comparison.row.name(),
                &or_dash(comparison.official.as_ref().map(|run| seconds(run.seconds))),
                &seconds(comparison.ours.seconds),
                &or_dash(comparison.ratio().map(|ratio| format!("{ratio:.2}x"))),
                &seconds(comparison.floor),
                &comparison.both(|run| run.cost.tasks.to_string()),
                &comparison.both(|run| run.cost.requests.to_string()),
                &comparison.both(|run| or_dash(run.peak_megabytes.map(megabytes))),
            ]);
        }
        writeln!(f, "{table}\nPairs of figures are official / vmuster.")?;
        if self.comparisons.iter().any(|c| c.official.is_none()) {
            writeln!(f, "vmuster was timed alone: name the official provider with `--official`.")?;
        }
        if self.speed != 1 {
            writeln!(f, "The cloud ran at {}x, so times and requests are not judged.", self.speed)?;
        }
        Ok(())
    }
}

fn seconds(seconds: f64) -> String {
    format!("{seconds:.1} s")
}

fn megabytes(megabytes: f64) -> String {
    format!("{megabytes:.1} MB")
}

fn or_dash(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| "-".to_owned())
}

#[cfg(test)]
mod tests {
    use vmuster_testkit::simulator::Stats;
    use vmuster_testkit::vcd::Lab;

    use super::super::rows::Work;
    use super::*;

    const ROW: Row = Row {
        work: Work::Apply,
        lab: Lab::new(1, 8),
        profile: "typical",
        targets: &[Target::Faster(5.0), Target::NearFloor(8.0), Target::Requests(50.0), Target::Memory(25.0)],
    };

    fn run(seconds: f64, requests: u32, peak: f64) -> Measurement {
        Measurement { seconds, cost: Stats { requests, ..Stats::default() }, peak_megabytes: Some(peak) }
    }

    fn judged(ours: Measurement, official: Option<Measurement>, speed: u32) -> Vec<Option<bool>> {
        let report = Report {
            comparisons: vec![Comparison { row: &ROW, floor: 100.0, ours, official }],
            start_up: Duration::ZERO,
            speed,
        };
        let verdicts = report.verdicts().0.into_iter().take(ROW.targets.len());
        verdicts.map(|verdict| verdict.is_met).collect()
    }

    #[test]
    fn each_target_is_met_on_one_side_of_its_limit_only() {
        let official = || Some(run(540.0, 200, 60.0));
        assert_eq!(judged(run(107.0, 100, 24.0), official(), 1), [Some(true); 4]);
        assert_eq!(judged(run(109.0, 101, 25.0), official(), 1), [Some(false); 4]);
    }

    #[test]
    fn what_was_not_properly_measured_is_not_judged() {
        let ours = || run(107.0, 100, 24.0);
        assert_eq!(judged(ours(), None, 1), [None, Some(true), None, Some(true)]);
        let accelerated = judged(ours(), Some(run(540.0, 200, 60.0)), 10);
        assert_eq!(accelerated, [None, None, None, Some(true)]);
    }
}
