//! A data source behind an interface of dynamic values.

use std::marker::PhantomData;

use tonic::async_trait;

use crate::diagnostics::{Diagnostic, Diagnostics, with_warnings};
use crate::environment::Environment;
use crate::model::{Block, Data, Declaration};
use crate::plan::plan;
use crate::provider::DataSource;
use crate::schema::Schema;
use crate::validate::validate_with;
use crate::value::Value;

pub(super) struct DataSourceType<P> {
    pub(super) declaration: Declaration,
    pub(super) schema: Schema,
    reader: Box<dyn Reader<P>>,
}

impl<P> DataSourceType<P> {
    pub(super) fn of<D: DataSource<Provider = P>>() -> Self {
        let model = D::Model::declaration();
        let declaration = D::MIRROR.map_or_else(|| model.clone(), |mirror| mirror.of(model));
        let schema = Schema::declared(0, &declaration, &Environment::default());
        Self { declaration, schema, reader: Box::new(Typed::<D>(PhantomData)) }
    }

    pub(super) fn validate(&self, config: &Value) -> Diagnostics {
        validate_with(&self.declaration, config, &Value::Null, self.reader.validate(config))
    }

    /// Returns the state, which is null after an error.
    pub(super) async fn read(&self, provider: &P, config: &Value) -> (Value, Diagnostics) {
        // The warnings have been shown already, when the engine asked for validation.
        let errors: Diagnostics = self.validate(config).into_iter().filter(Diagnostic::is_error).collect();
        if errors.has_errors() {
            return (Value::Null, errors);
        }
        let mut with_defaults = plan(&self.declaration, config, None);
        with_defaults.clear_unknowns();
        let (outcome, mut diagnostics) = with_warnings(self.reader.read(provider, &with_defaults)).await;
        let state = match outcome {
            Ok(found) => self.schema.settle(None, &found),
            Err(errors) => {
                diagnostics.extend(errors);
                Value::Null
            }
        };
        (state, diagnostics)
    }
}

#[async_trait]
trait Reader<P>: Send + Sync {
    fn validate(&self, config: &Value) -> Result<Diagnostics, Diagnostics>;
    async fn read(&self, provider: &P, config: &Value) -> Result<Value, Diagnostics>;
}

struct Typed<D>(PhantomData<fn() -> D>);

#[async_trait]
impl<D: DataSource> Reader<D::Provider> for Typed<D> {
    fn validate(&self, config: &Value) -> Result<Diagnostics, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        D::validate(&D::Model::decode(config)?, &mut diagnostics);
        Ok(diagnostics)
    }

    async fn read(&self, provider: &D::Provider, config: &Value) -> Result<Value, Diagnostics> {
        Ok(D::read(provider, D::Model::decode(config)?).await?.encode())
    }
}
