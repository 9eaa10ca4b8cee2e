//! Fitting many runs on a small machine without letting them disturb each other.

use std::fmt::Display;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::project::step;

/// Waiting runs share the machine well once their busy first seconds are kept apart.
const STAGGER: Duration = Duration::from_secs(7);

const HEAVY_NICENESS: i32 = 15;

/// The arguments that every suite on a simulator has.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// Run only the rows whose names contain one of these; one that matches none lists them all
    pub(super) filters: Vec<String>,
    /// Run the cloud at least this fast, to try the harness; nothing is then judged
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) speed: Option<u32>,
}

/// How a run shares the machine.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Lane {
    /// Mostly waits, beside the others.
    Long,
    /// Mostly waits too, but a few seconds decide its targets.
    Short,
    /// Keeps the processor busy, so it runs alone, at a low priority, once the short runs have ended.
    Heavy,
}

/// One piece of work through one provider.
pub(super) trait Scheduled: Copy + Display + PartialEq + Send {
    fn is_official(&self) -> bool;
    fn lane(&self) -> Lane;
    /// Of the simulator's clock.
    fn speed(&self) -> u32;
    /// How long after its start the next run starts.
    fn head_start(&self) -> Duration {
        STAGGER / self.speed()
    }
}

/// The rows whose names contain one of the filters, each of which must match a row. Without filters, all.
pub(super) fn select<R>(mut rows: Vec<R>, filters: &[String], name: impl Fn(&R) -> String) -> Result<Vec<R>> {
    let names: Vec<_> = rows.iter().map(&name).collect();
    for filter in filters {
        ensure!(names.iter().any(|name| name.contains(filter)), "no row matches `{filter}`; the rows are {names:#?}");
    }
    rows.retain(|row| filters.is_empty() || filters.iter().any(|filter| name(row).contains(filter)));
    Ok(rows)
}

/// Measures a run, and says when it starts and how it ends. None if it failed.
pub(super) fn announced<M>(run: impl Display, measure: impl FnOnce() -> Result<M>) -> Option<M> {
    step(&format!("Starting {run}"));
    let result = measure();
    match &result {
        Ok(_) => step(&format!("Finished {run}")),
        Err(error) => step(&format!("Failed {run}: {error:#}")),
    }
    result.ok()
}

/// Calls `perform` once for each distinct run, as its lane allows.
pub(super) fn perform_all<R: Scheduled>(
    runs: impl IntoIterator<Item = R>,
    perform: &(impl Fn(R) + Sync),
) -> Result<()> {
    let mut distinct = Vec::new();
    for run in runs {
        if !distinct.contains(&run) {
            distinct.push(run);
        }
    }
    let (heavy, mut waiting): (Vec<_>, Vec<_>) = distinct.into_iter().partition(|run| run.lane() == Lane::Heavy);
    // The longest start first, and those with the narrowest margins after every other start.
    waiting.sort_by_key(|run| (!run.is_official(), run.lane()));
    thread::scope(|scope| {
        let mut short = Vec::new();
        for run in waiting {
            let handle = scope.spawn(move || perform(run));
            if run.lane() == Lane::Short {
                short.push(handle);
            }
            thread::sleep(run.head_start());
        }
        for handle in short {
            handle.join().expect("a run does not panic");
        }
        // On Linux this lowers only the calling thread, and the processes that it starts.
        rustix::process::nice(HEAVY_NICENESS)?;
        heavy.into_iter().for_each(perform);
        Ok(())
    })
}
