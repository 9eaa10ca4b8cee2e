//! A type that is only a part of a resource in Azure. Parts that wait for one owner go in one write.

use std::marker::PhantomData;

use serde_json::Value;
use vmuster_azure::{Debt, Error, Progress, ResourceId};
use vmuster_plugin::{Block, Create, Diagnostics, Failed, Resource, Update};
use vmuster_setbacks as setbacks;

use super::{Task, begin_update, explain, plan_unfinished_change, remains, tainted};
use crate::common::{Base, Step, text};
use crate::provider::AzureRm;

pub(crate) trait Part: Block {
    const TYPE_NAME: &'static str;
    const NOUN: &'static str;
    const IMPORT_ID: &'static str;

    fn base(&mut self) -> &mut dyn Base;

    /// The id of a new one.
    fn new_id(&self) -> Result<String, Error>;

    /// The resource that holds the part with this id.
    fn owner(id: &str) -> Result<ResourceId, Error>;

    /// Whether the owner's JSON holds the part with this id.
    fn is_in(id: &str, owner: &Value) -> bool;

    /// Adds the part to its owner, or brings it up to date. It may run again on its own result.
    fn write(&self, owner: &mut Value) -> Result<(), Error>;

    /// Takes the part out of its owner, if it is there.
    fn remove(&self, owner: &mut Value);

    /// Takes every attribute but `id` from an owner that holds the part. `self` is empty for an import.
    fn show(&mut self, id: &str, owner: &Value);
}

pub(crate) struct Inside<P>(PhantomData<P>);

impl<P: Part> Inside<P> {
    fn task(step: Step, model: &mut P) -> Task {
        Task::new(step, P::TYPE_NAME, P::NOUN, 30, model.base())
    }

    /// A part may have the id of its owner, whose own create is in the journal too.
    fn journal_name(id: &str) -> String {
        format!("{id}#{}", P::TYPE_NAME)
    }

    fn stored_id(model: &mut P) -> String {
        text(model.base().id()).to_owned()
    }

    fn shown(mut model: P, id: &str, owner: &Value) -> Option<P> {
        P::is_in(id, owner).then(|| {
            *model.base().id() = id.into();
            model.show(id, owner);
            model
        })
    }

    fn written(model: P, id: &str, owner: &Value) -> Result<P, Error> {
        let lost = || Error::Unexpected(format!("Azure took the change, but does not show the {}", P::NOUN));
        Self::shown(model, id, owner).ok_or_else(lost)
    }
}

impl<P: Part> Resource for Inside<P> {
    type Provider = AzureRm;
    type Model = P;

    const TYPE_NAME: &'static str = P::TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some(P::IMPORT_ID);

    fn plan(_: &AzureRm, prior: Option<&P>, config: &P, planned: &mut P, diagnostics: &mut Diagnostics) {
        plan_unfinished_change(prior, config, planned, P::base, diagnostics);
    }

    async fn create(provider: &AzureRm, Create { mut planned, .. }: Create<P>) -> Result<P, Failed<P>> {
        setbacks::Unfinished::clear();
        let task = Self::task(Step::Create, &mut planned);
        let id = planned.new_id().map_err(|error| task.explain(&error))?;
        let name = Self::journal_name(&id);
        let create = async {
            let (client, owner, part) = (provider.context().await?.client, P::owner(&id)?, planned.clone());
            let write = move |owner: &mut Value| part.write(owner);
            match client.create_part(&name, &owner, |owner| P::is_in(&id, owner), write).await {
                Err(Error::Exists(_)) => Err(Error::Exists(id.clone())),
                owner => Self::written(planned.clone(), &id, &*owner?),
            }
        };
        match task.run(create).await {
            Ok(state) => Ok(state),
            Err(diagnostic) => match remains(provider, &name).await.and_then(|it| Self::shown(planned, &id, &it)) {
                Some(state) => Err(Failed::with_state(state, tainted(diagnostic))),
                None => Err(diagnostic.into()),
            },
        }
    }

    async fn read(provider: &AzureRm, mut state: P) -> Result<Option<P>, Diagnostics> {
        let (task, id) = (Self::task(Step::Read, &mut state), Self::stored_id(&mut state));
        let read = async {
            let (client, owner) = (provider.context().await?.client, P::owner(&id)?);
            client.settle(&Self::journal_name(&id)).await;
            let found = match client.read(&owner).await? {
                Some(listed) if P::is_in(&id, &listed) => Some(listed),
                Some(_) if client.owes(&id, Debt::Absence).await? => return Ok(Some(state)),
                // A list may lag, and what was taken out is not free until that change has ended.
                Some(_) => client.at_rest(&owner).await?,
                None => None,
            };
            let Some(owner) = found else { return Ok(None) };
            let (progress, is_import) = (Progress::of(&owner), state.new_id().is_err());
            let shown = Self::shown(state.clone(), &id, &owner);
            let has_changed = || !is_import && shown.as_ref() != Some(&state);
            setbacks::watch_change(client, &Self::journal_name(&id), progress, has_changed).await?;
            // After a removal that failed, the owner no longer shows the part and may still hold it.
            Ok(shown.or((progress == Progress::Failed && !is_import).then_some(state)))
        };
        Ok(task.run(read).await?)
    }

    async fn update(provider: &AzureRm, change: Update<P>) -> Result<P, Failed<P>> {
        let Update { mut prior, mut config, mut planned } = change;
        begin_update(planned.base(), config.base());
        let (task, id) = (Self::task(Step::Update, &mut planned), Self::stored_id(&mut prior));
        let update = async {
            let (client, owner, part) = (provider.context().await?.client, P::owner(&id)?, planned.clone());
            let write = client.edit(&owner, move |owner: &mut Value| part.write(owner));
            let owner = setbacks::run_update(client, &Self::journal_name(&id), write).await?;
            Self::written(planned, &id, &owner)
        };
        Ok(task.run(update).await?)
    }

    async fn delete(provider: &AzureRm, mut state: P) -> Result<(), Diagnostics> {
        let (task, id) = (Self::task(Step::Delete, &mut state), Self::stored_id(&mut state));
        let delete = async {
            let client = provider.context().await?.client;
            client.discharge(&id, Debt::Absence).await?;
            let remove = move |owner: &mut Value| {
                state.remove(owner);
                Ok(())
            };
            match client.edit(&P::owner(&id)?, remove).await {
                Ok(_) | Err(Error::Missing(_)) => client.settle(&Self::journal_name(&id)).await,
                Err(error) => return Err(error),
            }
            Ok(())
        };
        Ok(task.run(delete).await?)
    }

    async fn import(_: &AzureRm, id: &str) -> Result<P, Diagnostics> {
        P::owner(id.trim()).map_err(|error| explain("Invalid import id", &error))?;
        let mut model = P::default();
        *model.base().id() = id.trim().into();
        Ok(model)
    }
}
