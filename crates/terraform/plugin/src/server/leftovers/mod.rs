//! Tells the user of what an ended run made, and no resource asks for any more.
//!
//! A leftover is unclaimed once a whole plan has not found it in the state, and all the changes of that plan have been
//! made without taking it up. No call marks the end of a run, and a run has several processes. So those that plan count
//! their changes into a [`Ledger`], and those that apply count them off.

mod ledger;
mod notices;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use ledger::Ledger;
use vmuster_platform::Parent;
use vmuster_runtime::journal::Leftover;
use vmuster_runtime::lock;

use crate::diagnostics::Diagnostic;
use crate::provider::Provider;
use crate::value::Value;
use crate::{Command, workspace_dir};

pub(super) struct Leftovers {
    cloud: Option<&'static str>,
    seen: Mutex<Seen>,
}

/// What has happened in this process.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
struct Seen {
    has_been_called: bool,
    has_applied: bool,
    has_failed_to_plan: bool,
    has_returned: bool,
    has_validated: bool,
    /// Whether the ledger is known to have no leftovers, so that changes need not be counted off.
    is_clear: bool,
    planned_changes: usize,
    /// The ids in the states that plans began from, and in those that applies ended with.
    planned: BTreeSet<String>,
    returned: BTreeSet<String>,
    told: BTreeSet<String>,
}

impl Leftovers {
    pub(super) fn of(cloud: Option<&'static str>) -> Self {
        Self { cloud, seen: Mutex::default() }
    }

    pub(super) fn hear_call(&self, is_apply: bool) {
        let mut seen = lock(&self.seen);
        seen.has_been_called = true;
        seen.has_applied |= is_apply;
    }

    pub(super) fn hear_plan(&self, prior: &Value, is_change: bool) {
        let mut seen = lock(&self.seen);
        add_ids(prior, &mut seen.planned);
        seen.planned_changes += usize::from(is_change);
    }

    pub(super) fn hear_failure_to_plan(&self) {
        lock(&self.seen).has_failed_to_plan = true;
    }

    /// For a process that is not configured. A destroy of an empty state starts no other.
    pub(super) fn on_validation(&self) -> Option<Diagnostic> {
        let path = self.ledger().filter(|_| !std::mem::replace(&mut lock(&self.seen).has_validated, true))?;
        let command = Command::of_engine();
        if !(command.destroys() && command.is_whole()) {
            return None;
        }
        Ledger::change(&path, |ledger| {
            // With something in the state, a configured process follows, which can tell more.
            let mut left = if ledger.has_returned { Vec::new() } else { self.all() };
            left.retain(|leftover| !ledger.held.contains(&leftover.token()));
            ledger.unclaimed.extend(left.iter().map(Leftover::token));
            notices::untraced(&left)
        })
    }

    pub(super) async fn on_configuration(&self, provider: &impl Provider) -> Option<Diagnostic> {
        let (unclaimed, in_state) = Ledger::change(&self.ledger()?, |ledger| {
            if ledger.engine != Parent::current().identity() {
                ledger.take_stock();
            }
            self.untold(ledger)
        });
        notices::traced(provider, &unclaimed, &in_state).await
    }

    /// Call it with the answer to an apply.
    pub(super) async fn on_apply(
        &self,
        provider: &impl Provider,
        state: &Value,
        has_failed: bool,
    ) -> Option<Diagnostic> {
        let has_state = !state.is_null();
        let is_made = has_state && !has_failed;
        let has_news = {
            let mut seen = lock(&self.seen);
            add_ids(state, &mut seen.returned);
            (has_state && !std::mem::replace(&mut seen.has_returned, true)) || !seen.is_clear
        };
        let (unclaimed, in_state) = Ledger::change(&self.ledger().filter(|_| has_news)?, |ledger| {
            ledger.has_returned |= has_state;
            ledger.changes_to_come = ledger.changes_to_come.saturating_sub(is_made.into());
            ledger.take_stock();
            lock(&self.seen).is_clear = ledger.waiting.is_empty();
            self.untold(ledger)
        });
        notices::traced(provider, &unclaimed, &in_state).await
    }

    /// Call it when a configured process ends in good order.
    pub(super) fn close(&self) {
        let seen = std::mem::take(&mut *lock(&self.seen));
        let Some(path) = self.ledger().filter(|_| seen.has_been_called) else { return };
        if seen.has_applied {
            return Ledger::change(&path, |ledger| ledger.returned.extend(seen.returned));
        }
        let (command, engine) = (Command::of_engine(), Parent::current().identity());
        Ledger::change(&path, |ledger| {
            if ledger.engine != engine {
                *ledger = Ledger { engine, is_partial: false, changes_to_come: 0, ..std::mem::take(ledger) };
                ledger.held.retain(|_| !command.is_whole());
                ledger.planned.retain(|_| !command.is_whole());
            }
            ledger.is_partial |= seen.has_failed_to_plan || !command.is_whole();
            ledger.has_returned &= ledger.is_partial;
            // A destroy first refreshes by a plan that is never applied.
            ledger.changes_to_come += if command.destroys() { 0 } else { seen.planned_changes };
            let left = self.all();
            let id = |leftover: &Leftover| leftover.likely_id().map(str::to_lowercase);
            ledger.returned = &ledger.returned & &left.iter().filter_map(id).collect();
            let is_held =
                |it: &&Leftover| id(it).is_some_and(|id| seen.planned.contains(&id) || ledger.returned.contains(&id));
            ledger.held.extend(left.iter().filter(is_held).map(Leftover::token));
            ledger.waiting = &left.iter().map(Leftover::token).collect() - &ledger.held;
            ledger.unclaimed = &ledger.unclaimed & &ledger.waiting;
            if left.iter().any(|leftover| leftover.likely_id().is_none()) {
                ledger.planned.extend(seen.planned);
            }
        });
    }

    /// The unclaimed leftovers of which this process has not told, and the ids that the state is known to hold.
    fn untold(&self, ledger: &Ledger) -> (Vec<Leftover>, BTreeSet<String>) {
        let new = &ledger.unclaimed - &lock(&self.seen).told;
        if new.is_empty() {
            return Default::default();
        }
        let mut left = self.all();
        left.retain(|leftover| new.contains(&leftover.token()));
        let mut seen = lock(&self.seen);
        seen.told.extend(new);
        (left, &(&ledger.planned | &ledger.returned) | &seen.returned)
    }

    fn all(&self) -> Vec<Leftover> {
        self.cloud.map(|cloud| Leftover::all(&workspace_dir(), cloud)).unwrap_or_default()
    }

    /// There is none until a journal has been written.
    fn ledger(&self) -> Option<PathBuf> {
        let (name, folder) = (format!("leftovers-{}", self.cloud?), workspace_dir());
        folder.is_dir().then(|| folder.join(name))
    }
}

/// In lower case, and at any depth, as one resource may stand for several things.
fn add_ids(state: &Value, ids: &mut BTreeSet<String>) {
    ids.extend(state.attribute("id").as_str().map(str::to_lowercase));
    match state {
        Value::Map(members) => members.values().for_each(|member| add_ids(member, ids)),
        Value::List(items) => items.iter().for_each(|item| add_ids(item, ids)),
        _ => {}
    }
}
