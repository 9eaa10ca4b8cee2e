//! The life cycle that all types share, so that each is a table of attributes and a few mappings.
//!
//! | A type that is | implements | and is registered as |
//! |---|---|---|
//! | a resource in Azure | [`Managed`] | [`Whole`] |
//! | a part of one, such as an association | [`Part`] | [`Inside`] |
//! | a data source | [`Lookup`] | [`Found`] |

mod lookup;
mod part;
mod whole;

use std::time::Duration;

use vmuster_azure::{Client, Error, Object};
use vmuster_plugin::{Attr, Block, Diagnostic, Diagnostics, import_advice, replacing_changes};
use vmuster_setbacks::Unfinished;
pub(crate) use vmuster_setbacks::explain;

pub(crate) use self::lookup::{Found, Lookup};
pub(crate) use self::part::{Inside, Part};
pub(crate) use self::whole::{Managed, Whole, edit};
use crate::common::{Base, Step};
use crate::features::Features;
use crate::provider::AzureRm;

const READ_MINUTES: u64 = 5;
/// How long to look for what a failed create left.
const LAST_LOOK: Duration = Duration::from_mins(1);

/// What a type works with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) client: &'a Client,
    pub(crate) features: &'a Features,
}

/// One step for one resource: its time limit, and the words for its errors.
pub(crate) struct Task {
    step: Step,
    type_name: &'static str,
    noun: &'static str,
    limit: Duration,
}

impl Task {
    pub(crate) fn new(step: Step, type_name: &'static str, noun: &'static str, minutes: u64, base: &dyn Base) -> Self {
        let default = Duration::from_mins(if step == Step::Read { READ_MINUTES } else { minutes });
        Self { step, type_name, noun, limit: base.timeout(step).unwrap_or(default) }
    }

    fn verb(&self) -> &'static str {
        match self.step {
            Step::Create => "create",
            Step::Read => "read",
            Step::Update => "update",
            Step::Delete => "delete",
        }
    }

    pub(crate) async fn run<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Diagnostic> {
        let late = || {
            let limit = jiff::SignedDuration::try_from(self.limit).unwrap_or_default();
            let verb = self.verb();
            Error::Unexpected(format!(
                "it did not finish in {limit:#}, and Azure may still be at work. `timeouts.{verb}` sets how long to wait"
            ))
        };
        let outcome = tokio::time::timeout(self.limit, Box::pin(work)).await;
        outcome.unwrap_or_else(|_| Err(late())).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &Error) -> Diagnostic {
        let mut diagnostic = explain(&format!("Cannot {} the {}", self.verb(), self.noun), error);
        if let Error::Exists(id) = error {
            diagnostic.detail += " Nothing shows that this configuration made it, so it was left alone. ";
            diagnostic.detail += &import_advice(self.type_name, id);
        }
        diagnostic
    }
}

/// What the failed create of `name` left in Azure.
async fn remains(provider: &AzureRm, name: &str) -> Option<Object> {
    tokio::time::timeout(LAST_LOOK, provider.opened()?.remains(name)).await.ok()?
}

/// Makes the engine call for an update, by an attribute that every type has and that no other resource refers to.
fn plan_unfinished_change<B: Block>(
    prior: Option<&B>,
    config: &B,
    planned: &mut B,
    base: fn(&mut B) -> &mut dyn Base,
    diagnostics: &mut Diagnostics,
) {
    if Unfinished::Change.is_noted() && prior.is_some_and(|it| replacing_changes(it, config, planned).is_empty()) {
        base(planned).swap_read_timeout(Attr::Unknown);
        diagnostics.push(Unfinished::Change.warning());
    }
}

/// Gives back the attribute that [`plan_unfinished_change`] took.
fn begin_update(planned: &mut dyn Base, config: &mut dyn Base) {
    if Unfinished::Change.is_noted() {
        planned.swap_read_timeout(config.swap_read_timeout(Attr::Null));
    }
}

fn tainted(mut diagnostic: Diagnostic) -> Diagnostics {
    diagnostic.detail += "\n\nIt exists in Azure and is in the state, marked to be replaced by the next apply.";
    diagnostic.into()
}
