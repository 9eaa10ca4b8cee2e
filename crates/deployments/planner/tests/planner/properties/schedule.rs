//! The steps of a stage, in any order that it allows.

use std::collections::VecDeque;

use fastrand::Rng;
use vmuster_planner::{Stage, Step};

/// A batch's `max_in_flight`, and the steps left of its unfinished tasks.
type Window<'a> = (usize, Vec<&'a [Step]>);

pub(super) struct Schedule<'a>(Vec<VecDeque<Window<'a>>>);

impl<'a> Schedule<'a> {
    pub(super) fn of(stage: &'a Stage) -> Self {
        let window = |batch: &'a vmuster_planner::Batch| {
            (batch.max_in_flight, batch.tasks.iter().map(|it| &it.steps[..]).collect())
        };
        Self(match stage {
            Stage::CreateVms(steps) => vec![[(steps.len(), steps.chunks(1).collect())].into()],
            Stage::Lanes(lanes) => lanes.iter().map(|lane| lane.batches.iter().map(window).collect()).collect(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().flatten().flat_map(|(_, tasks)| tasks).map(|steps| steps.len()).sum()
    }

    /// The next step of a task in flight. Once the run is `dying`, each of those gives one more and no other starts.
    pub(super) fn next(&mut self, rng: &mut Rng, dying: bool) -> Option<&'a Step> {
        let lane = rng.choice(0..self.0.len())?;
        let (max_in_flight, tasks) = self.0[lane].front_mut()?;
        let task = rng.usize(..tasks.len().min(*max_in_flight));
        let step = tasks[task].split_off_first()?;
        if dying || tasks[task].is_empty() {
            tasks.remove(task);
        }
        *max_in_flight -= usize::from(dying);
        if tasks.is_empty() || *max_in_flight == 0 {
            self.0[lane].pop_front();
            if dying || self.0[lane].is_empty() {
                self.0.remove(lane);
            }
        }
        Some(step)
    }
}
