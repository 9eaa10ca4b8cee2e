//! What the processes of an engine, and later engines, tell each other about the leftovers of one cloud.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// All sets but `planned` and `returned` hold the tokens of leftovers.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Ledger {
    /// The engine that planned last.
    pub(super) engine: String,
    /// Whether its plan left something out.
    pub(super) is_partial: bool,
    /// Its creates and updates that have yet to succeed. Each may take up a leftover.
    pub(super) changes_to_come: usize,
    /// Those that it found, and not in the state.
    pub(super) waiting: BTreeSet<String>,
    /// Those that it found in the state.
    pub(super) held: BTreeSet<String>,
    /// Those that a whole run has passed by.
    pub(super) unclaimed: BTreeSet<String>,
    /// The ids in its state, while a leftover waits whose id only a search can tell.
    pub(super) planned: BTreeSet<String>,
    /// Whether a state has been returned to an engine since the last whole plan.
    pub(super) has_returned: bool,
    /// The ids that an engine had when it ended in good order. A plan that fails elsewhere may never come to them.
    pub(super) returned: BTreeSet<String>,
}

impl Ledger {
    /// Changes the stored ledger under a lock. It serves only notices, so one that cannot be stored fails nothing.
    pub(super) fn change<R>(path: &Path, change: impl FnOnce(&mut Self) -> R) -> R {
        let open = || {
            let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
            file.lock().map(|()| file)
        };
        let mut file = open().ok();
        let text = file.as_ref().and_then(|file| io::read_to_string(file).ok()).unwrap_or_default();
        let before: Self = serde_json::from_str(&text).unwrap_or_default();
        let mut ledger = before.clone();
        let outcome = change(&mut ledger);
        if let Some(file) = file.as_mut().filter(|_| ledger != before) {
            let _ = ledger.store(file);
        }
        outcome
    }

    fn store(&self, file: &mut File) -> io::Result<()> {
        let bytes = serde_json::to_vec(self)?;
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }

    /// Call it once no process can add to the last plan.
    pub(super) fn take_stock(&mut self) {
        if self.changes_to_come == 0 && !self.is_partial {
            self.unclaimed.append(&mut self.waiting);
        }
    }
}
