//! Reports the progress of a phase and of its items.

use std::sync::atomic::Ordering;

use uuid::Uuid;

use super::{PHASES, Run};
use crate::{Error, Event, Failure};

/// It ends when it is dropped.
pub(super) struct Phase<'a> {
    run: &'a Run<'a>,
    number: usize,
}

/// The work on one instance in a phase.
pub(super) struct Item<'a> {
    phase: &'a Phase<'a>,
    name: String,
    canary: bool,
}

impl Run<'_> {
    pub(super) fn phase(&self, title: String, items: usize) -> Phase<'_> {
        let number = PHASES.fetch_add(1, Ordering::Relaxed);
        (self.control.report)(Event::PhaseStarted { phase: number, title, items });
        Phase { run: self, number }
    }
}

impl Phase<'_> {
    pub(super) fn start(&self, id: Uuid, canary: bool) -> Item<'_> {
        let name = self.run.ledger.get(id).to_string();
        self.report(Event::ItemStarted { phase: self.number, item: name.clone(), canary });
        Item { phase: self, name, canary }
    }

    fn report(&self, event: Event) {
        (self.run.control.report)(event);
    }
}

impl Drop for Phase<'_> {
    fn drop(&mut self) {
        self.report(Event::PhaseEnded { phase: self.number });
    }
}

impl Item<'_> {
    pub(super) fn doing(&self, doing: &'static str) {
        self.phase.report(Event::ItemProgress { phase: self.phase.number, item: self.name.clone(), doing });
    }

    /// A failure, with what was being done, halts the run.
    pub(super) fn end(self, outcome: Result<(), (&'static str, Error)>) {
        let Self { phase, name, canary } = self;
        phase.report(Event::ItemEnded { phase: phase.number, item: name.clone(), succeeded: outcome.is_ok() });
        if let Err((doing, cause)) = outcome {
            phase.run.fail(Failure { instance: name, canary, doing, cause });
        }
    }
}
