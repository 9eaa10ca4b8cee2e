//! The measurements and the verdicts, as Markdown.

use std::fmt;

use super::measure::Measurement;
use super::rows::{Row, Run, Target};
use crate::bench::faults;
use crate::table::{Table, or_dash};
use crate::verdict::{Verdict, Verdicts};

pub(super) struct Report {
    rows: Vec<Row>,
    /// The runs that have ended, with None for one that failed.
    ended: Vec<(Run, Option<Measurement>)>,
    /// The clock was accelerated, so the targets do not apply.
    is_trial: bool,
}

impl Report {
    pub(super) fn new(rows: Vec<Row>, is_trial: bool) -> Self {
        Self { rows, ended: Vec::new(), is_trial }
    }

    pub(super) fn record(&mut self, run: Run, measurement: Option<Measurement>) {
        self.ended.push((run, measurement));
    }

    /// The figures of the row that was waiting only for `last`.
    pub(super) fn rows_completed_by(&self, last: &Run) -> String {
        let has_ended = |run| self.ended.iter().any(|(ended, _)| *ended == run);
        let row = self.rows.iter().find(|row| row.runs().any(|run| run == *last) && row.runs().all(has_ended));
        row.map(|row| self.table([row])).unwrap_or_default()
    }

    pub(super) fn verdicts(&self) -> Verdicts {
        let of_rows = self.rows.iter().flat_map(|row| row.targets.iter().map(|&target| self.judge(row, target)));
        let failed = self.ended.iter().filter(|(_, measurement)| measurement.is_none());
        Verdicts(of_rows.chain(failed.map(|(run, _)| Verdict::failure(run.to_string()))).collect())
    }

    /// The baseline's, and ours.
    fn figures(&self, row: &Row, figure: impl Fn(Measurement) -> Option<f64>) -> [Option<f64>; 2] {
        let measurement = |run: Run| self.ended.iter().find(|(ended, _)| *ended == run)?.1;
        [row.baseline, Some(row.ours)].map(|run| run.and_then(measurement).and_then(&figure))
    }

    fn judge(&self, row: &Row, target: Target) -> Verdict {
        let ours = |figure: fn(Measurement) -> Option<f64>| self.figures(row, figure)[1];
        let both = |figure: fn(Measurement) -> Option<f64>| {
            let [baseline, ours] = self.figures(row, figure);
            baseline.zip(ours)
        };
        let fewer = |what, least: f64, figure| {
            let ratio = both(figure).map(|(official, ours)| official / ours);
            (format!("{least}x fewer requests to {what}"), ratio.map(|n| (format!("{n:.1}x"), n >= least)))
        };
        let (wanted, found) = match target {
            Target::Lag(most) => (
                format!("ends within {most} s of the address showing"),
                ours(|run| Some(run.in_hand_at? - run.shown_at?)).map(|n| (format!("{n:.1} s"), n <= most)),
            ),
            Target::Lead(least) => (
                format!("has the address {least} s before the official provider can"),
                both(|run| run.in_hand_at)
                    .map(|(official, ours)| official - ours)
                    .map(|n| (format!("{n:.0} s"), n >= least)),
            ),
            Target::OneLogin => (
                "one login in each process".to_owned(),
                ours(|run| Some(run.logins.into())).map(|n| (format!("at most {n}"), n <= 1.0)),
            ),
            Target::FewerToApply(least) => fewer("apply", least, |run| Some(run.apply_requests.into())),
            Target::FewerToPlan(least) => fewer("plan", least, |run| Some(run.plan_requests.into())),
            Target::Slower(most) => faults::judge(most, both(|run| Some(run.seconds))),
        };
        let (measured, is_met) = found.unzip();
        Verdict {
            subject: row.name(),
            target: wanted,
            measured: or_dash(measured),
            is_met: is_met.filter(|_| !self.is_trial),
        }
    }

    fn table<'a>(&self, rows: impl IntoIterator<Item = &'a Row>) -> String {
        let mut table = Table::new([
            "Deployments",
            "Apply ends",
            "Address shows",
            "Address in hand",
            "Requests to apply",
            "Requests to plan",
            "Logins",
        ]);
        for row in rows {
            let pair = |decimals: usize, figure: fn(Measurement) -> Option<f64>| {
                self.figures(row, figure).map(|n| or_dash(n.map(|n| format!("{n:.decimals$}")))).join(" / ")
            };
            table.push([
                &row.name(),
                &pair(1, |run| Some(run.seconds)),
                &pair(1, |run| run.shown_at),
                &pair(1, |run| run.in_hand_at),
                &pair(0, |run| Some(run.apply_requests.into())),
                &pair(0, |run| Some(run.plan_requests.into())),
                &pair(0, |run| Some(run.logins.into())),
            ]);
        }
        table.to_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.table(&self.rows))?;
        writeln!(f, "Pairs are official / vmuster; in a row with faults, vmuster without them / with them.")?;
        writeln!(f, "Times are seconds from the start of the apply. Logins are the most in one process.")?;
        if self.is_trial {
            writeln!(f, "This was a trial of the harness, so nothing is judged.")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::rows;
    use super::*;

    fn judged(ours: Measurement, is_trial: bool) -> Vec<Option<bool>> {
        let baseline =
            Measurement { seconds: 100.0, in_hand_at: Some(430.0), apply_requests: 30, plan_requests: 20, ..ours };
        let targets = vec![
            Target::Lag(10.0),
            Target::Lead(120.0),
            Target::OneLogin,
            Target::FewerToApply(3.0),
            Target::FewerToPlan(2.0),
            Target::Slower(1.5),
        ];
        let row = Row { targets, ..rows::all(1).remove(0) };
        let runs = row.runs();
        let mut report = Report::new(vec![row], is_trial);
        for (run, measurement) in runs.zip([ours, baseline]) {
            report.record(run, Some(measurement));
        }
        report.verdicts().0.iter().map(|verdict| verdict.is_met).collect()
    }

    /// At every limit, and `excess` beyond each.
    fn measurement(excess: u32) -> Measurement {
        Measurement {
            seconds: f64::from(150 + excess),
            shown_at: Some(300.0),
            in_hand_at: Some(f64::from(310 + excess)),
            apply_requests: 10 + excess,
            plan_requests: 10 + excess,
            logins: 1 + excess,
        }
    }

    #[test]
    fn each_target_is_met_on_one_side_of_its_limit_only_and_never_in_a_trial() {
        assert_eq!(judged(measurement(0), false), [Some(true); 6]);
        assert_eq!(judged(measurement(1), false), [Some(false); 6]);
        assert_eq!(judged(measurement(0), true), [None; 6]);
    }
}
