//! What a run tells of its progress, and how it is stopped.

use tokio_util::sync::CancellationToken;

/// The caller's side of a run.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub report: &'a (dyn Fn(Event) + Sync),
    /// Once it is cancelled nothing new begins. What is under way finishes and is recorded.
    pub cancel: &'a CancellationToken,
}

/// Phases of different groups may overlap, and so may the items of a phase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Such as `Creating VMs` or `Updating web`. `phase` is unique in the run.
    PhaseStarted { phase: usize, title: String, items: usize },
    /// `item` is mostly an instance's `group/uuid`.
    ItemStarted { phase: usize, item: String, canary: bool },
    /// What an item is busy with now, such as `starting jobs`.
    ItemProgress { phase: usize, item: String, doing: &'static str },
    /// The cause of a failure comes with the run's error.
    ItemEnded { phase: usize, item: String, succeeded: bool },
    /// Also when some of its items never started.
    PhaseEnded { phase: usize },
    /// Something to know that does not stop the run, such as what may have leaked.
    Warning(String),
}
