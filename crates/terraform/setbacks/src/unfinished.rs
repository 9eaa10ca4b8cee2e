//! How a change that failed or was cut short gets into the next plan, though Azure shows every argument as it asked.
//!
//! A refresh may change nothing. It finds what is left to do and notes it beside the state. The plan then makes one
//! attribute unknown, so that the engine calls for the update or the replacement that finishes the work.

use vmuster_azure::{Client, Debt, Error, Progress};
use vmuster_plugin::{Diagnostic, recall, remember};

const NOTE: &str = "unfinished";

#[derive(Clone, Copy)]
pub enum Unfinished {
    Change,
    /// Of a VM's OS disk.
    Deletion,
}

impl Unfinished {
    fn name(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Deletion => "deletion",
        }
    }

    pub fn note(self) {
        remember(NOTE, self.name());
    }

    /// Call it in a create too, which inherits the notes of what it replaces.
    pub fn clear() {
        if recall(NOTE).is_some() {
            remember(NOTE, "");
        }
    }

    pub fn is_noted(self) -> bool {
        recall(NOTE).as_deref() == Some(self.name())
    }

    /// Tells why a plan has it.
    pub fn warning(self) -> Diagnostic {
        let detail = match self {
            Self::Change => {
                "An earlier change to this failed or was cut short. The apply waits for it, writes it again if it \
                 failed, and starts any VM that was stopped for it."
            }
            Self::Deletion => {
                "An earlier run deleted this VM, but did not see to its OS disk. The apply does that first."
            }
        };
        Diagnostic::warning(format!("An unfinished {}", self.name()), detail)
    }
}

/// For a refresh that found the resource or part `name`. `has_changed` says whether Azure shows other arguments than the
/// state held, which is the only sign of a change on a runner with no journal.
///
/// A failed state with no sign of a change is left alone: a VM can have one for good, from an extension or its first boot.
pub async fn watch_change(
    client: &Client,
    name: &str,
    progress: Progress,
    has_changed: impl FnOnce() -> bool,
) -> Result<(), Error> {
    let is_in_doubt = if progress == Progress::Succeeded {
        client.discharge(name, Debt::Change).await?;
        false
    } else {
        has_changed() || Unfinished::Change.is_noted() || client.owes(name, Debt::Change).await?
    };
    if is_in_doubt || client.owes(name, Debt::Downtime).await? {
        Unfinished::Change.note();
    } else {
        Unfinished::clear();
    }
    Ok(())
}

/// `update` must finish an earlier change too, if one is noted.
pub async fn run_update<T>(
    client: &Client,
    name: &str,
    update: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    client.owe(name, Debt::Change, ()).await?;
    let updated = update.await?;
    client.discharge(name, Debt::Change).await?;
    Unfinished::clear();
    Ok(updated)
}
