//! How an interrupted change gets into the next plan, though every argument may be as it asked.
//!
//! A refresh may change nothing. It finds what is left to do in the journal and notes it beside the state. The plan then
//! makes one attribute unknown, so that the engine calls for the update or the replacement that finishes the work.

use vmuster_azure::{Debt, Error, ResourceId};
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, recall, remember};

use crate::lifecycle::Context;

const NOTE: &str = "unfinished";

#[derive(Clone, Copy)]
pub(super) enum Unfinished {
    Change,
    Deletion,
}

impl Unfinished {
    fn name(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Deletion => "deletion",
        }
    }

    pub(super) fn note(self) {
        remember(NOTE, self.name());
    }

    /// Brings the note up to date for a VM or a disk that exists.
    pub(super) async fn look_up(context: Context<'_>, id: &ResourceId) -> Result<(), Error> {
        if context.client.owes(&id.key(), Debt::Downtime).await? {
            Self::Change.note();
        } else if recall(NOTE).is_some() {
            remember(NOTE, "");
        }
        Ok(())
    }

    /// If this was noted, makes `lever` unknown unless it changes anyway, and says why.
    pub(super) fn plan<T: PartialEq>(self, lever: &mut Attr<T>, prior: &Attr<T>, diagnostics: &mut Diagnostics) {
        if recall(NOTE).as_deref() != Some(self.name()) {
            return;
        }
        if lever == prior {
            *lever = Attr::Unknown;
        }
        let detail = match self {
            Self::Change => {
                "An earlier run took a VM down to change this. The apply leaves the VM as it was before that."
            }
            Self::Deletion => {
                "An earlier run deleted this VM, but did not see to its OS disk. The apply does that first."
            }
        };
        diagnostics.push(Diagnostic::warning(format!("An unfinished {}", self.name()), detail));
    }
}
