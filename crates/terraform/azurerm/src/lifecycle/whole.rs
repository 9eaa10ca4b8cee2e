//! A type that is one resource in Azure.

use std::marker::PhantomData;

use serde_json::Value;
use vmuster_azure::{Edit, Error, Kind, Object, Progress, ResourceId, apply_changes};
use vmuster_plugin::{Attr, Block, Create, Diagnostic, Diagnostics, Failed, Resource, Update, warn};
use vmuster_setbacks as setbacks;

use super::{Context, Task, begin_update, explain, plan_unfinished_change, remains, tainted};
use crate::common::{Base, Step, id_in, text};
use crate::provider::AzureRm;

pub(crate) trait Managed: Block {
    const TYPE_NAME: &'static str;
    const KIND: Kind;
    const VERSION: i64 = 0;
    /// The default time limit for a create, an update and a delete.
    const MINUTES: u64 = 30;

    fn base(&mut self) -> &mut dyn Base;

    /// The group and then each name in the id of a new one.
    fn names(&self) -> Vec<&Attr<String>>;

    /// The model as Azure's JSON.
    fn wish(&self) -> Value;

    /// Makes in `object` what has changed since `prior`. It may run again on its own result.
    fn write(&self, prior: Option<&Self>, object: &mut Value) {
        apply_changes(object, &prior.map(Self::wish).unwrap_or_default(), &self.wish());
    }

    /// Takes every attribute but `id` from Azure's JSON. `self` is the plan or the state, and empty for an import.
    fn show(&mut self, id: &ResourceId, object: &Value);

    /// Follows `show`, for attributes that need further reads. Returns the worst progress of all that they come from.
    fn complete(
        &mut self,
        _context: Context<'_>,
        _id: &ResourceId,
        object: &Value,
    ) -> impl Future<Output = Result<Progress, Error>> + Send {
        async { Ok(Progress::of(object)) }
    }

    /// Hears that a refresh found the resource of this state gone. `true` keeps it there for its `delete` to finish.
    fn lingers(&self, _context: Context<'_>, _id: &ResourceId) -> impl Future<Output = Result<bool, Error>> + Send {
        async { Ok(false) }
    }

    fn validate(&self, _diagnostics: &mut Diagnostics) {}

    /// As [`Resource::plan`], on the planned model.
    fn plan(&mut self, _prior: Option<&Self>, _config: &Self, _diagnostics: &mut Diagnostics) {}

    fn upgrade(_version: i64, state: Value) -> Result<Value, Diagnostics> {
        Ok(state)
    }

    /// Whatever `Client::create` made for `id` is put in the state if this fails.
    fn create(
        context: Context<'_>,
        id: &ResourceId,
        change: &Create<Self>,
    ) -> impl Future<Output = Result<Object, Error>> + Send {
        context.client.create(id, edit(None, change.planned.clone()))
    }

    fn update(
        context: Context<'_>,
        id: &ResourceId,
        change: &Update<Self>,
    ) -> impl Future<Output = Result<Object, Error>> + Send {
        context.client.edit(id, edit(Some(change.prior.clone()), change.planned.clone()))
    }

    fn delete(&self, context: Context<'_>, id: &ResourceId) -> impl Future<Output = Result<(), Error>> + Send {
        context.client.delete(id)
    }
}

/// [`Managed::write`], in the form that the client takes.
pub(crate) fn edit<M: Managed>(prior: Option<M>, planned: M) -> impl Edit {
    move |object: &mut Value| {
        planned.write(prior.as_ref(), object);
        Ok(())
    }
}

pub(crate) struct Whole<M>(PhantomData<M>);

impl<M: Managed> Whole<M> {
    fn task(step: Step, model: &mut M) -> Task {
        Task::new(step, M::TYPE_NAME, M::KIND.noun(), M::MINUTES, model.base())
    }

    async fn show(model: &mut M, context: Context<'_>, id: &ResourceId, object: &Value) -> Result<Progress, Error> {
        *model.base().id() = id.to_string().into();
        model.show(id, object);
        model.complete(context, id, object).await
    }
}

impl<M: Managed> Resource for Whole<M> {
    type Provider = AzureRm;
    type Model = M;

    const TYPE_NAME: &'static str = M::TYPE_NAME;
    const VERSION: i64 = M::VERSION;
    const IMPORT_ID: Option<&'static str> = Some(M::KIND.id_form());

    fn validate(config: &M, diagnostics: &mut Diagnostics) {
        config.validate(diagnostics);
    }

    fn plan(_: &AzureRm, prior: Option<&M>, config: &M, planned: &mut M, diagnostics: &mut Diagnostics) {
        planned.plan(prior, config, diagnostics);
        plan_unfinished_change(prior, config, planned, M::base, diagnostics);
    }

    fn upgrade(version: i64, state: Value) -> Result<Value, Diagnostics> {
        M::upgrade(version, state)
    }

    async fn create(provider: &AzureRm, mut change: Create<M>) -> Result<M, Failed<M>> {
        setbacks::Unfinished::clear();
        let task = Self::task(Step::Create, &mut change.planned);
        let context = task.run(provider.context()).await?;
        let names: Vec<_> = change.planned.names().into_iter().map(text).collect();
        let id = ResourceId::new(M::KIND, context.client.subscription(), &names).map_err(|it| task.explain(&it))?;
        let create = async {
            let (object, mut state) = (M::create(context, &id, &change).await?, change.planned.clone());
            Self::show(&mut state, context, &id, &object).await.map(|_| state)
        };
        let diagnostic = match task.run(create).await {
            Ok(state) => return Ok(state),
            Err(diagnostic) => diagnostic,
        };
        let Some(left) = remains(provider, &id.to_string()).await else { return Err(diagnostic.into()) };
        let mut state = change.planned;
        *state.base().id() = id.to_string().into();
        if left.is_object() {
            state.show(&id, &left);
        }
        setbacks::note_failed_create();
        Err(Failed::with_state(state, tainted(diagnostic)))
    }

    async fn read(provider: &AzureRm, mut state: M) -> Result<Option<M>, Diagnostics> {
        let task = Self::task(Step::Read, &mut state);
        let read = async {
            let (context, id) = (provider.context().await?, id_in(M::KIND, state.base().id())?);
            if setbacks::is_replaced(context.client, &id).await? {
                return Ok(None);
            }
            context.client.settle(&id.to_string()).await;
            let Some(object) = context.client.read(&id).await? else {
                return Ok(state.lingers(context, &id).await?.then_some(state));
            };
            let stored = (!state.names().iter().any(|name| name.is_null())).then(|| state.clone());
            let progress = Self::show(&mut state, context, &id, &object).await?;
            if progress == Progress::Failed {
                let detail = format!("Azure failed to make or change {id}, so it may not be as the state says.");
                warn(Diagnostic::warning(format!("A {} is in a failed state", M::KIND.noun()), detail));
            }
            let has_changed = || stored.is_some_and(|stored| stored.wish() != state.wish());
            setbacks::watch_change(context.client, &id.key(), progress, has_changed).await?;
            Ok(Some(state))
        };
        Ok(task.run(read).await?)
    }

    async fn update(provider: &AzureRm, mut change: Update<M>) -> Result<M, Failed<M>> {
        begin_update(change.planned.base(), change.config.base());
        let task = Self::task(Step::Update, &mut change.planned);
        let update = async {
            let (context, id) = (provider.context().await?, id_in(M::KIND, change.prior.base().id())?);
            let object = setbacks::run_update(context.client, &id.key(), M::update(context, &id, &change)).await?;
            let mut state = change.planned;
            Self::show(&mut state, context, &id, &object).await.map(|_| state)
        };
        Ok(task.run(update).await?)
    }

    async fn delete(provider: &AzureRm, mut state: M) -> Result<(), Diagnostics> {
        let task = Self::task(Step::Delete, &mut state);
        let delete = async {
            let id = id_in(M::KIND, state.base().id())?;
            state.delete(provider.context().await?, &id).await
        };
        Ok(task.run(delete).await?)
    }

    async fn import(_: &AzureRm, id: &str) -> Result<M, Diagnostics> {
        let id = ResourceId::parse(M::KIND, id.trim()).map_err(|error| explain("Invalid import id", &error))?;
        let mut model = M::default();
        *model.base().id() = id.to_string().into();
        Ok(model)
    }
}
