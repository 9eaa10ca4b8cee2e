//! Fitting many runs on a small machine without letting them disturb each other.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::run::{Lane, Run};

/// Waiting runs share the machine well once their busy first seconds are kept apart.
const STAGGER: Duration = Duration::from_secs(7);

const HEAVY_NICENESS: i32 = 15;

/// Calls `perform` once for each run, as its lane allows.
pub(super) fn perform_all(runs: Vec<Run>, perform: &(impl Fn(Run) + Sync)) -> Result<()> {
    let (heavy, mut waiting): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.lane == Lane::Heavy);
    // The longest start first, and those with the narrowest margins after every other start.
    waiting.sort_by_key(|run| (!run.is_official, run.lane));
    thread::scope(|scope| {
        let mut short = Vec::new();
        for run in waiting {
            let handle = scope.spawn(move || perform(run));
            if run.lane == Lane::Short {
                short.push(handle);
            }
            thread::sleep(STAGGER / run.speed);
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
