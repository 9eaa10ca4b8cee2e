//! The resource types of a provider, each behind an interface of dynamic values.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use tonic::async_trait;

use super::data_source::DataSourceType;
use super::lifecycle::ResourceType;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::environment::Environment;
use crate::model::{Block, Data};
use crate::provider::{Create, DataSource, Failed, Provider, Resource, Update};
use crate::schema::Schema;
use crate::value::Value;

/// What a provider serves.
pub struct Registry<P> {
    pub(super) resources: BTreeMap<&'static str, ResourceType<P>>,
    pub(super) data_sources: BTreeMap<&'static str, DataSourceType<P>>,
}

impl<P: Provider> Registry<P> {
    pub(super) fn of_provider() -> Self {
        let mut registry = Self { resources: BTreeMap::new(), data_sources: BTreeMap::new() };
        P::resources(&mut registry);
        registry
    }

    /// Adds a resource type.
    pub fn resource<R: Resource<Provider = P>>(&mut self) -> &mut Self {
        let declaration = R::Model::declaration();
        let resource = ResourceType {
            declaration,
            import_id: R::IMPORT_ID,
            schema: Schema::declared(R::VERSION, declaration, &Environment::default()),
            handler: Box::new(Typed::<R>(PhantomData)),
        };
        let earlier = self.resources.insert(R::TYPE_NAME, resource);
        assert!(earlier.is_none(), "{} is registered twice", R::TYPE_NAME);
        self
    }

    /// Adds a data source.
    pub fn data_source<D: DataSource<Provider = P>>(&mut self) -> &mut Self {
        let earlier = self.data_sources.insert(D::TYPE_NAME, DataSourceType::of::<D>());
        assert!(earlier.is_none(), "{} is registered twice", D::TYPE_NAME);
        self
    }

    pub(super) fn find(&self, type_name: &str) -> Result<&ResourceType<P>, Diagnostics> {
        find(&self.resources, type_name, "Unknown resource type")
    }

    pub(super) fn find_data_source(&self, type_name: &str) -> Result<&DataSourceType<P>, Diagnostics> {
        find(&self.data_sources, type_name, "Unknown data source")
    }
}

fn find<'a, T>(types: &'a BTreeMap<&str, T>, type_name: &str, summary: &str) -> Result<&'a T, Diagnostics> {
    types.get(type_name).ok_or_else(|| {
        let served = types.keys().copied().collect::<Vec<_>>().join(", ");
        Diagnostic::error(summary, format!("This provider does not serve {type_name}. It serves: {served}.")).into()
    })
}

/// A [`Resource`] with its model erased. Values that come out have the declared attributes, and
/// are still to be written over the advertised ones.
#[async_trait]
pub(super) trait Handler<P>: Send + Sync {
    fn validate(&self, config: &Value) -> Result<Diagnostics, Diagnostics>;
    fn plan(
        &self,
        provider: &P,
        prior: &Value,
        config: &Value,
        planned: &Value,
    ) -> Result<(Value, Diagnostics), Diagnostics>;
    fn is_just_imported(&self, state: &Value) -> bool;
    fn upgrade(&self, version: i64, state: serde_json::Value) -> Result<serde_json::Value, Diagnostics>;
    /// Creates the resource if `prior` is null, and otherwise updates it.
    async fn write(&self, provider: &P, prior: &Value, config: &Value, planned: &Value)
    -> Result<Value, Failed<Value>>;
    async fn read(&self, provider: &P, state: &Value) -> Result<Option<Value>, Diagnostics>;
    async fn delete(&self, provider: &P, state: &Value) -> Result<(), Diagnostics>;
    async fn import(&self, provider: &P, id: &str) -> Result<Value, Diagnostics>;
}

struct Typed<R>(PhantomData<fn() -> R>);

fn model<M: Block>(object: &Value) -> Result<M, Diagnostics> {
    Ok(M::decode(object)?)
}

#[async_trait]
impl<R: Resource> Handler<R::Provider> for Typed<R> {
    fn validate(&self, config: &Value) -> Result<Diagnostics, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        R::validate(&model(config)?, &mut diagnostics);
        Ok(diagnostics)
    }

    fn plan(
        &self,
        provider: &R::Provider,
        prior: &Value,
        config: &Value,
        planned: &Value,
    ) -> Result<(Value, Diagnostics), Diagnostics> {
        let prior = prior.non_null().map(model).transpose()?;
        let mut planned = model(planned)?;
        let mut diagnostics = Diagnostics::new();
        R::plan(provider, prior.as_ref(), &model(config)?, &mut planned, &mut diagnostics);
        Ok((planned.encode(), diagnostics))
    }

    fn is_just_imported(&self, state: &Value) -> bool {
        model(state).is_ok_and(|state| R::is_just_imported(&state))
    }

    fn upgrade(&self, version: i64, state: serde_json::Value) -> Result<serde_json::Value, Diagnostics> {
        R::upgrade(version, state)
    }

    async fn write(
        &self,
        provider: &R::Provider,
        prior: &Value,
        config: &Value,
        planned: &Value,
    ) -> Result<Value, Failed<Value>> {
        let (config, planned) = (model(config)?, model(planned)?);
        let prior = prior.non_null().map(model).transpose()?;
        let outcome = match prior {
            None => R::create(provider, Create { config, planned }).await,
            Some(prior) => R::update(provider, Update { prior, config, planned }).await,
        };
        outcome.map(|state| state.encode()).map_err(|failed| Failed {
            state: failed.state.map(|state| state.encode()),
            diagnostics: failed.diagnostics,
        })
    }

    async fn read(&self, provider: &R::Provider, state: &Value) -> Result<Option<Value>, Diagnostics> {
        Ok(R::read(provider, model(state)?).await?.map(|state| state.encode()))
    }

    async fn delete(&self, provider: &R::Provider, state: &Value) -> Result<(), Diagnostics> {
        R::delete(provider, model(state)?).await
    }

    async fn import(&self, provider: &R::Provider, id: &str) -> Result<Value, Diagnostics> {
        Ok(R::import(provider, id).await?.encode())
    }
}
