//! The life cycle that all types share, and the switch between the two APIs.

use std::marker::PhantomData;
use std::time::Duration;

use serde_json::Value;
use vmuster_azure::classic::Client;
use vmuster_azure::{Error, Kind};
use vmuster_plugin::{Attr, Block, Create, Diagnostic, Diagnostics, Failed, Path, Resource, Update, warn};

use crate::Azure;
use crate::common::{Common, Refusals};
use crate::parts::Parts;

const LIMIT: Duration = Duration::from_hours(2);
/// How long to look for what a failed create left.
const LAST_LOOK: Duration = Duration::from_mins(1);

pub(crate) trait Step<T = ()>: Future<Output = Result<T, Error>> + Send {}

impl<T, F: Future<Output = Result<T, Error>> + Send> Step<T> for F {}

/// What a read found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Found {
    Whole,
    /// Only what was made for it, such as a VM's own service.
    Leftovers,
    Nothing,
}

pub(crate) trait Model: Block {
    const TYPE_NAME: &'static str;
    const NOUN: &'static str;

    fn common(&self) -> &Common;
    fn common_mut(&mut self) -> &mut Common;

    /// Refuses what the chosen API cannot do, and adjusts the plan.
    fn plan(&mut self, config: &Self, refusals: &mut Refusals);

    /// Values of a configuration that no error may repeat.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A type on Service Management.
pub(crate) trait Classic: Model {
    fn create(&self, config: &Self, client: &Client) -> impl Step;
    /// Whether a failed create left anything of ours.
    fn remains(&self, client: &Client) -> impl Future<Output = bool> + Send;
    /// Tells the journal that the state holds it.
    fn settle(&self, client: &Client) -> impl Future<Output = ()> + Send;
    fn read(&mut self, client: &Client) -> impl Step<Found>;
    fn update(&self, prior: &Self, client: &Client) -> impl Step;
    fn delete(&self, client: &Client) -> impl Step;
}

/// A type on Resource Manager.
pub(crate) trait Managed: Model {
    /// The part that stands for the whole.
    const MAIN: Kind;

    fn create(&self, config: &Self, parts: &Parts<'_>) -> impl Step;
    fn show(&mut self, main: &Value, parts: &Parts<'_>) -> impl Step;
    fn update(&self, prior: &Self, parts: &Parts<'_>) -> impl Step;

    /// Whether its resource group is deleted with whatever else it holds.
    fn owns_contents(&self) -> bool {
        false
    }
}

pub(crate) struct Switched<M>(PhantomData<M>);

enum Api<'a> {
    Classic(&'a Client),
    Manager(Parts<'a>),
}

impl<'a> Api<'a> {
    async fn of(provider: &'a Azure, common: &Common) -> Result<Self, Error> {
        Ok(if common.is_classic() {
            Self::Classic(provider.classic().await?)
        } else {
            Self::Manager(Parts::of(provider.manager().await?, common))
        })
    }

    async fn read<M: Classic + Managed>(&self, model: &mut M) -> Result<Found, Error> {
        match self {
            Self::Classic(client) => model.read(client).await,
            Self::Manager(parts) => match parts.read(M::MAIN).await? {
                Some(main) => {
                    model.common_mut().show(&main);
                    model.show(&main, parts).await.map(|()| Found::Whole)
                }
                None if parts.any_exists().await? => Ok(Found::Leftovers),
                None => Ok(Found::Nothing),
            },
        }
    }

    async fn remains(&self, model: &impl Classic) -> bool {
        match self {
            Self::Classic(client) => model.remains(client).await,
            Self::Manager(parts) => parts.keep_remains().await,
        }
    }

    async fn read_back<M: Classic + Managed>(&self, model: &mut M) -> Result<(), Error> {
        match self.read(model).await? {
            Found::Whole => Ok(()),
            Found::Leftovers | Found::Nothing => Err(Error::Unexpected("Azure no longer shows it".into())),
        }
    }
}

async fn run<M: Model, T>(verb: &str, secrets: Vec<String>, work: impl Step<T>) -> Result<T, Diagnostic> {
    let late = || Error::Unexpected("it did not finish in two hours, and Azure may still be at work".into());
    let error = match tokio::time::timeout(LIMIT, work).await {
        Ok(Ok(outcome)) => return Ok(outcome),
        Ok(Err(error)) => error,
        Err(_) => late(),
    };
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let told = secrets.fold(error.to_string(), |told, secret| told.replace(secret, "(hidden)"));
    let mut detail = format!("{}.", told.trim_end_matches('.'));
    if let Some(first) = detail.get_mut(..1).filter(|_| !told.starts_with("http")) {
        first.make_ascii_uppercase();
    }
    if matches!(error, Error::Exists(_)) {
        detail += " Nothing shows that this resource made it, so it was left alone. Choose another name, or delete it.";
    }
    let diagnostic = Diagnostic::error(format!("Cannot {verb} the {}", M::NOUN), detail);
    Err(match error {
        Error::Invalid { argument: Some(name), .. } => diagnostic.at(Path::attribute(name)),
        _ => diagnostic,
    })
}

impl<M: Classic + Managed> Resource for Switched<M> {
    type Provider = Azure;
    type Model = M;

    const TYPE_NAME: &'static str = M::TYPE_NAME;

    /// The old provider had no flag, and all that it made is classic.
    fn upgrade(_: i64, mut state: Value) -> Result<Value, Diagnostics> {
        if state.is_object() && state["use_asm_api"].is_null() {
            state["use_asm_api"] = true.into();
        }
        Ok(state)
    }

    fn plan(_: &Azure, prior: Option<&M>, config: &M, planned: &mut M, diagnostics: &mut Diagnostics) {
        let Common { use_asm_api, tags, .. } = config.common();
        if use_asm_api.is_null() && prior.is_some_and(|prior| prior.common().is_classic()) {
            let detail = format!(
                "This {} was made on Service Management, and without the flag it would be deleted and made again on \
                 Resource Manager. To keep it, add this line to the resource:\n\n  use_asm_api = true\n\n\
                 To replace it, and lose what it holds, write `use_asm_api = false`.",
                M::NOUN
            );
            return diagnostics.push(Diagnostic::error("A classic resource needs `use_asm_api = true`", detail));
        }
        let mut refusals = Refusals(diagnostics);
        if use_asm_api.is_unknown() {
            return refusals.refuse(true, "use_asm_api", "It chooses the API, so it must be known while planning.");
        }
        let has_tags = tags.is_unknown() || tags.get().is_some_and(|tags| !tags.is_empty());
        refusals.manager_only(config.common().is_classic() && has_tags, "tags");
        planned.plan(config, &mut refusals);
    }

    async fn create(provider: &Azure, change: Create<M>) -> Result<M, Failed<M>> {
        let Create { config, planned: mut state } = change;
        state.common_mut().id = state.common().name.clone();
        let api = run::<M, _>("create", Vec::new(), Box::pin(Api::of(provider, config.common()))).await?;
        let create = async {
            match &api {
                Api::Classic(client) => Classic::create(&state, &config, client).await?,
                Api::Manager(parts) => Managed::create(&state, &config, parts).await?,
            }
            api.read_back(&mut state).await
        };
        let outcome = run::<M, _>("create", config.secrets(), Box::pin(create)).await;
        let is_left =
            outcome.is_ok() || tokio::time::timeout(LAST_LOOK, Box::pin(api.remains(&state))).await.unwrap_or(false);
        if let Api::Manager(parts) = &api {
            state.common_mut().arm_resources = parts.listed();
        }
        match outcome {
            Ok(()) => Ok(state),
            Err(mut diagnostic) if is_left => {
                diagnostic.detail +=
                    "\n\nWhat was made for it is in the state, marked to be replaced by the next apply.";
                Err(Failed::with_state(state, diagnostic))
            }
            Err(diagnostic) => Err(diagnostic.into()),
        }
    }

    async fn read(provider: &Azure, mut state: M) -> Result<Option<M>, Diagnostics> {
        let read = async {
            let api = Api::of(provider, state.common()).await?;
            match &api {
                Api::Classic(client) => state.settle(client).await,
                Api::Manager(parts) => parts.settle().await,
            }
            api.read(&mut state).await
        };
        let found = run::<M, _>("read", Vec::new(), Box::pin(read)).await?;
        if found == Found::Leftovers {
            // Dropping it from the state would lose track of them. With no location, it is replaced.
            state.common_mut().location = Attr::from("");
            let summary = format!("The {} {:?} is gone", M::NOUN, state.common().name());
            warn(Diagnostic::warning(summary, "What was made for it is left, and the next apply deletes that too."));
        }
        Ok((found != Found::Nothing).then_some(state))
    }

    async fn update(provider: &Azure, change: Update<M>) -> Result<M, Failed<M>> {
        let Update { prior, config, planned: mut state } = change;
        let update = async {
            let api = Api::of(provider, prior.common()).await?;
            match &api {
                Api::Classic(client) => Classic::update(&state, &prior, client).await?,
                Api::Manager(parts) => Managed::update(&state, &prior, parts).await?,
            }
            api.read_back(&mut state).await
        };
        run::<M, _>("update", config.secrets(), Box::pin(update)).await?;
        Ok(state)
    }

    async fn delete(provider: &Azure, state: M) -> Result<(), Diagnostics> {
        let delete = async {
            match Api::of(provider, state.common()).await? {
                Api::Classic(client) => state.delete(client).await,
                Api::Manager(parts) => parts.delete(state.owns_contents()).await,
            }
        };
        Ok(run::<M, _>("delete", Vec::new(), Box::pin(delete)).await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instance::Instance;

    #[tokio::test]
    async fn an_error_that_quotes_a_secret_does_not_show_it() {
        let (password, domain_password, custom_data) = ("hunter2".into(), "hunter3".into(), "key=1".into());
        let secrets = Instance { password, custom_data, domain_password, ..Instance::default() }.secrets();
        let quote = async { Err(Error::invalid("bad: hunter2, hunter3, key=1, a2V5PTE=")) };
        let detail = run::<Instance, ()>("create", secrets, quote).await.unwrap_err().detail;
        assert_eq!(detail, "Bad: (hidden), (hidden), (hidden), (hidden).");
    }
}
