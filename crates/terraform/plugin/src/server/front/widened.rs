//! Gives a resource its defaults for the attributes that an older schema lacks.

use tonic::async_trait;

use crate::diagnostics::Diagnostics;
use crate::model::Declaration;
use crate::provider::Failed;
use crate::server::registry::Handler;
use crate::value::Value;

pub(super) struct Widened<P> {
    pub(super) declaration: &'static Declaration,
    pub(super) inner: Box<dyn Handler<P>>,
}

impl<P> Widened<P> {
    fn wide(&self, state: &Value) -> Value {
        let mut state = state.clone();
        add_defaults(self.declaration, &mut state);
        state
    }
}

fn add_defaults(declaration: &Declaration, value: &mut Value) {
    match value {
        Value::List(blocks) => blocks.iter_mut().for_each(|block| add_defaults(declaration, block)),
        Value::Map(attributes) => {
            for field in &declaration.fields {
                match (attributes.get_mut(field.name), &field.nested, &field.default) {
                    (Some(blocks), Some(nested), _) => add_defaults(nested.declaration, blocks),
                    (None, _, Some(default)) => _ = attributes.insert(field.name.to_owned(), default.clone()),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

#[async_trait]
impl<P: Sync> Handler<P> for Widened<P> {
    fn validate(&self, config: &Value) -> Result<Diagnostics, Diagnostics> {
        self.inner.validate(config)
    }

    fn plan(
        &self,
        provider: &P,
        prior: &Value,
        config: &Value,
        planned: &Value,
    ) -> Result<(Value, Diagnostics), Diagnostics> {
        self.inner.plan(provider, &self.wide(prior), config, &self.wide(planned))
    }

    fn is_just_imported(&self, state: &Value) -> bool {
        self.inner.is_just_imported(&self.wide(state))
    }

    fn upgrade(&self, version: i64, state: serde_json::Value) -> Result<serde_json::Value, Diagnostics> {
        self.inner.upgrade(version, state)
    }

    async fn write(
        &self,
        provider: &P,
        prior: &Value,
        config: &Value,
        planned: &Value,
    ) -> Result<Value, Failed<Value>> {
        self.inner.write(provider, &self.wide(prior), config, &self.wide(planned)).await
    }

    async fn read(&self, provider: &P, state: &Value) -> Result<Option<Value>, Diagnostics> {
        self.inner.read(provider, &self.wide(state)).await
    }

    async fn delete(&self, provider: &P, state: &Value) -> Result<(), Diagnostics> {
        self.inner.delete(provider, &self.wide(state)).await
    }

    async fn import(&self, provider: &P, id: &str) -> Result<Value, Diagnostics> {
        self.inner.import(provider, id).await
    }
}
