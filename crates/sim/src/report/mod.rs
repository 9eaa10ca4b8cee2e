//! Where the time went.

mod summary;
mod timeline;

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use summary::summary;
pub(crate) use timeline::timeline;

use crate::clock::Seconds;
use crate::cloud::Counters;
use crate::simulator::State;
use crate::tasks::{Task, Work};

/// The figures that the summary and the timeline share.
pub(crate) struct Report<'a> {
    /// The cloud, profile and speed.
    setting: String,
    tasks: &'a [Task],
    slots: Option<usize>,
    /// From the first request to the last request or task.
    span: Range<Seconds>,
    counters: Counters,
    faults: u64,
    seed: u64,
}

#[derive(Default)]
struct Totals {
    tasks: usize,
    failed: usize,
    running: Seconds,
    queued: Seconds,
}

impl<'a> Report<'a> {
    pub(crate) fn new(state: &'a State, profile: &str, speed: f64) -> Self {
        let tasks = state.cloud.tasks().all();
        let traffic = state.traffic.clone().unwrap_or_default();
        let start = tasks.first().map_or(traffic.start, |task| task.queued_at.min(traffic.start));
        let end = tasks.iter().map(|task| task.ended_at.unwrap_or(state.now)).fold(traffic.end, Seconds::max);
        Self {
            setting: format!("{}, profile {profile}, speed {speed}", state.cloud.title()),
            tasks,
            slots: state.cloud.tasks().slots(),
            span: start..end,
            counters: state.counters,
            faults: state.faults.struck().values().sum(),
            seed: state.faults.seed(),
        }
    }

    fn elapsed(&self) -> Seconds {
        self.span.end - self.span.start
    }

    fn totals<'t>(&self, tasks: impl IntoIterator<Item = &'t Task>) -> Totals {
        tasks.into_iter().fold(Totals::default(), |sum, task| Totals {
            tasks: sum.tasks + 1,
            failed: sum.failed + usize::from(task.failed()),
            running: sum.running + task.time_running(self.span.end),
            queued: sum.queued + task.waited_until(self.span.end) - task.queued_at,
        })
    }

    fn by_work(&self) -> impl Iterator<Item = (Work, Totals)> {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for task in self.tasks {
            kinds.entry(task.spec.work).or_default().push(task);
        }
        kinds.into_iter().map(|(work, tasks)| (work, self.totals(tasks)))
    }

    /// The stretches in which no task ran, so that the cloud was waiting on its client.
    fn idle_stretches(&self) -> Vec<Range<Seconds>> {
        let mut stretches = Vec::new();
        let mut busy_until = self.span.start;
        // Tasks start in the order in which they arrived.
        let runs =
            self.tasks.iter().filter_map(|task| Some((task.started_at?, task.ended_at.unwrap_or(self.span.end))));
        for (start, end) in runs.chain([(self.span.end, self.span.end)]) {
            if start > busy_until {
                stretches.push(busy_until..start);
            }
            busy_until = busy_until.max(end);
        }
        stretches
    }

    fn idle(&self) -> Seconds {
        self.idle_stretches().iter().fold(0.0, |sum, stretch| sum + stretch.end - stretch.start)
    }
}

fn label(work: Work) -> &'static str {
    match work {
        Work::CreateGroup => "create vApp",
        Work::Network => "change networks",
        Work::AddVms => "add VMs",
        Work::Reconfigure => "reconfigure",
        Work::PowerOn => "power on",
        Work::PowerOff => "power off",
        Work::Delete => "delete",
        Work::Other => "other",
    }
}

/// `1 task`, `2 tasks`.
fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}
