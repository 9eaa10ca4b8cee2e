//! The life cycle that all types share, and the switch between the two APIs.

use std::marker::PhantomData;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;
use vmuster_azure::classic::{Attempts, Client};
use vmuster_azure::{Error, Kind, ResourceId};
use vmuster_plugin::{Attr, Block, Create, Diagnostic, Diagnostics, Failed, Resource, Update, warn};
use vmuster_setbacks::{self as setbacks, Unfinished};

use crate::Azure;
use crate::common::{Common, Refusals};
use crate::parts::Parts;
use crate::task::Task;

/// How long to look for what a failed create left.
const LAST_LOOK: Duration = Duration::from_mins(1);
/// How the import id of a resource on Service Management begins.
const CLASSIC: &str = "classic:";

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
    const IMPORT_ID: &'static str = "[classic:]NAME";

    /// Enough to read the one that an import id names, without its API.
    fn imported(path: &str) -> Option<Self>;

    /// The reverse of [`imported`](Self::imported).
    fn import_path(&self) -> String {
        self.common().name().into()
    }

    fn is_just_imported(&self) -> bool {
        false
    }

    /// Adjusts the plan for arguments that an import could not read.
    fn plan_untold(&mut self, _prior: &Self, _config: &Self, _diagnostics: &mut Diagnostics) {}

    /// Follows an update, and notes what [`plan_untold`](Self::plan_untold) will need.
    fn note_untold(_prior: &Self, _config: &Self) {}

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
    fn create(&self, config: &Self, client: &Client, attempts: &Attempts) -> impl Step;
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

    /// All that a create may make.
    fn possible_parts(&self, parts: &Parts<'_>) -> Result<Vec<ResourceId>, Error>;
    fn create(&self, config: &Self, parts: &Parts<'_>) -> impl Step;
    fn show(&mut self, main: &Value, parts: &Parts<'_>) -> impl Step;
    /// What can change in place.
    fn settings(&self) -> Value;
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

    /// Whether a failed create left anything of ours.
    async fn remains(&self, attempts: &Attempts) -> bool {
        match self {
            Self::Classic(client) => timeout(LAST_LOOK, client.remains(attempts)).await.unwrap_or(false),
            Self::Manager(parts) => {
                // What cannot be found out in time stays in the journal.
                let _ = timeout(LAST_LOOK, parts.add_remains()).await;
                !parts.is_empty()
            }
        }
    }

    async fn read_back<M: Classic + Managed>(&self, model: &mut M) -> Result<(), Error> {
        match self.read(model).await? {
            Found::Whole => Ok(()),
            Found::Leftovers | Found::Nothing => Err(Error::Unexpected("Azure no longer shows it".into())),
        }
    }
}

impl<M: Classic + Managed> Resource for Switched<M> {
    type Provider = Azure;
    type Model = M;

    const TYPE_NAME: &'static str = M::TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some(M::IMPORT_ID);

    fn is_just_imported(state: &M) -> bool {
        state.is_just_imported()
    }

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
        let Some(prior) = prior else { return };
        planned.plan_untold(prior, config, diagnostics);
        if Unfinished::Change.is_noted() {
            planned.common_mut().arm_resources = Attr::Unknown;
            diagnostics.push(Unfinished::Change.warning());
        }
    }

    async fn create(provider: &Azure, change: Create<M>) -> Result<M, Failed<M>> {
        let Create { config, planned: mut state } = change;
        Unfinished::clear();
        state.common_mut().id = state.common().name.clone();
        let api = if state.common().is_classic() { CLASSIC } else { "" };
        let task = Task::of::<M>("create")
            .hiding(config.secrets())
            .importable(M::TYPE_NAME, &format!("{api}{}", state.import_path()));
        let (api, attempts) = (task.run(Box::pin(Api::of(provider, config.common()))).await?, Attempts::default());
        let create = async {
            match &api {
                Api::Classic(client) => Classic::create(&state, &config, client, &attempts).await?,
                Api::Manager(parts) => Managed::create(&state, &config, parts).await?,
            }
            api.read_back(&mut state).await
        };
        let outcome = task.run(Box::pin(create)).await;
        let is_left = outcome.is_ok() || Box::pin(api.remains(&attempts)).await;
        if let Api::Manager(parts) = &api {
            state.common_mut().arm_resources = parts.listed();
        }
        match outcome {
            Ok(()) => Ok(state),
            Err(mut diagnostic) if is_left => {
                diagnostic.detail +=
                    "\n\nWhat was made for it is in the state, marked to be replaced by the next apply.";
                setbacks::note_failed_create();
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
                Api::Manager(parts) if parts.are_replaced().await? => return Ok(Found::Nothing),
                Api::Manager(parts) => parts.settle().await,
            }
            let stored = state.clone();
            let found = api.read(&mut state).await?;
            if let Api::Manager(parts) = &api
                && found == Found::Whole
            {
                // Only an import has no location yet.
                let has_changed = || !stored.common().location.is_null() && stored.settings() != state.settings();
                setbacks::watch_change(parts.client, &parts.id(M::MAIN)?.key(), parts.progress(), has_changed).await?;
            }
            Ok(found)
        };
        let found = Task::of::<M>("read").run(Box::pin(read)).await?;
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
                Api::Manager(parts) => {
                    let write = Box::pin(Managed::update(&state, &prior, parts));
                    setbacks::run_update(parts.client, &parts.id(M::MAIN)?.key(), write).await?;
                    state.common_mut().arm_resources = parts.listed();
                }
            }
            api.read_back(&mut state).await
        };
        Task::of::<M>("update").hiding(config.secrets()).run(Box::pin(update)).await?;
        M::note_untold(&prior, &config);
        Ok(state)
    }

    async fn delete(provider: &Azure, state: M) -> Result<(), Diagnostics> {
        let delete = async {
            match Api::of(provider, state.common()).await? {
                Api::Classic(client) => state.delete(client).await,
                Api::Manager(parts) => {
                    // A create that failed early does not know how far an interrupted one had come.
                    if parts.find(M::MAIN).is_none() {
                        parts.add_inherited(state.possible_parts(&parts)?).await?;
                    }
                    parts.delete(state.owns_contents()).await
                }
            }
        };
        Ok(Task::of::<M>("delete").run(Box::pin(delete)).await?)
    }

    async fn import(provider: &Azure, id: &str) -> Result<M, Diagnostics> {
        let find = async {
            let classic = id.strip_prefix(CLASSIC);
            let misspelt = || Error::invalid(format!("the id {id:?} is not of the form {}", M::IMPORT_ID));
            let mut state = M::imported(classic.unwrap_or(id)).ok_or_else(misspelt)?;
            state.common_mut().use_asm_api = classic.is_some().into();
            if let Api::Manager(parts) = Api::of(provider, state.common()).await? {
                parts.add_existing(state.possible_parts(&parts)?).await?;
                state.common_mut().arm_resources = parts.listed();
            }
            Ok(state)
        };
        Ok(Task::of::<M>("import").run(Box::pin(find)).await?)
    }
}
