//! The measurements and the verdicts, as Markdown.

use std::fmt;

use super::measure::Measurement;
use super::rows::{Client, Figure, Run, Target, Work};
use crate::bench::faults;
use crate::table::{Table, or_dash};
use crate::verdict::{Verdict, Verdicts};

pub(super) struct Report {
    rows: Vec<Work>,
    /// The runs that have ended, with None for one that failed.
    ended: Vec<(Run, Option<Measurement>)>,
    /// The clock was accelerated, so the targets do not apply.
    is_trial: bool,
}

impl Report {
    pub(super) fn new(rows: Vec<Work>, is_trial: bool) -> Self {
        Self { rows, ended: Vec::new(), is_trial }
    }

    /// Returns its figures, to show while others run.
    pub(super) fn record(&mut self, run: Run, measurement: Option<Measurement>) -> String {
        self.ended.push((run, measurement));
        measurement.map(|_| self.table([(run.work, run.client)])).unwrap_or_default()
    }

    pub(super) fn verdicts(&self) -> Verdicts {
        let of_rows = self.rows.iter().flat_map(|&work| work.targets().into_iter().map(move |it| self.judge(work, it)));
        let failed = self.ended.iter().filter(|(_, measurement)| measurement.is_none());
        Verdicts(of_rows.chain(failed.map(|(run, _)| Verdict::failure(run.to_string()))).collect())
    }

    fn measurement(&self, work: Work, client: Client) -> Option<Measurement> {
        self.ended.iter().find(|(run, _)| run.work == work && run.client == client)?.1
    }

    fn judge(&self, work: Work, target: Target) -> Verdict {
        let ours = self.measurement(work, Client::Vmuster);
        let (target, found) = match target {
            Target::NeverThrottled => {
                ("no 429".to_owned(), ours.map(|ours| (ours.cost.throttled.to_string(), ours.cost.throttled == 0)))
            }
            Target::LittleSlower => {
                let both = self.measurement(Work::Apply, Client::Vmuster).zip(ours);
                faults::judge(faults::SLOWEST, both.map(|(clean, ours)| (clean.seconds, ours.seconds)))
            }
            Target::Beats(peer, figure, least) => {
                let better = match figure {
                    Figure::Seconds => "as fast as",
                    Figure::Requests => "fewer requests than",
                    Figure::Memory => "less memory than",
                };
                let ratio = || Some(self.measurement(work, peer)?.figure(figure)? / ours?.figure(figure)?);
                (format!("{least}x {better} {peer}"), ratio().map(|ratio| (format!("{ratio:.2}x"), ratio >= least)))
            }
        };
        let (measured, is_met) = found.unzip();
        Verdict {
            subject: work.to_string(),
            target,
            measured: or_dash(measured),
            is_met: is_met.filter(|_| !self.is_trial),
        }
    }

    fn table(&self, runs: impl IntoIterator<Item = (Work, Client)>) -> String {
        let mut table = Table::new(["Work", "Provider", "Seconds", "Requests", "429s", "Peak MB", "CPU seconds"]);
        for (work, client) in runs {
            if let Some(Measurement { seconds, cost, peak_mb, cpu_time }) = self.measurement(work, client) {
                let peak = or_dash(peak_mb.map(|peak| format!("{peak:.0}")));
                let cpu = or_dash(cpu_time.map(|time| format!("{:.1}", time.as_secs_f64())));
                table.push([&work, &client, &format!("{seconds:.1}"), &cost.requests, &cost.throttled, &peak, &cpu]);
            }
        }
        table.to_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut runs: Vec<_> = self.rows.iter().flat_map(|work| work.runs()).collect();
        runs.dedup();
        f.write_str(&self.table(runs))
    }
}

#[cfg(test)]
mod tests {
    use vmuster_testkit::simulator::Stats;

    use super::*;

    #[test]
    fn each_target_is_met_missed_or_not_judged() {
        let mut report = Report::new(vec![Work::Plan, Work::Attach], false);
        for (client, seconds, requests) in [(Client::Azurerm, 150.0, 4000), (Client::Vmuster, 31.0, 200)] {
            let cost = Stats { requests, throttled: 1, ..Stats::default() };
            report.record(
                Run { work: Work::Plan, client, speed: 1 },
                Some(Measurement { seconds, cost, peak_mb: None, cpu_time: None }),
            );
        }
        let met: Vec<_> = report.verdicts().0.iter().map(|verdict| verdict.is_met).collect();
        assert_eq!(met, [Some(true), Some(false), Some(false), None]);
    }
}
