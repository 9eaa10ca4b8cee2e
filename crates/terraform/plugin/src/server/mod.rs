//! Answers the engine's calls for one provider.

mod data_source;
mod front;
mod grpc;
mod isolation;
mod leftovers;
mod lifecycle;
mod pages;
mod reference;
mod registry;
mod rehearsal;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use front::FrontService;
pub(crate) use isolation::report_panics_without_values;
use leftovers::Leftovers;
use lifecycle::Session;
pub use pages::stale_reference_pages;
pub use reference::reference_pages;
pub use registry::Registry;
use rehearsal::Mode;
use serde_json::json;

use crate::diagnostics::{Diagnostic, Diagnostics, warn};
use crate::environment::Environment;
use crate::model::{Block, Data};
use crate::plan::plan;
use crate::provider::{Event, Provider};
use crate::schema::Schema;
use crate::validate::validate;
use crate::value::Value;

/// The provider's schemas, in the form of one provider in `tofu providers schema -json`, as they
/// are when no environment variable is set.
pub fn schema_json<P: Provider>() -> serde_json::Value {
    let server = Server::<P>::new(Environment::default());
    let resources = server.registry.resources.iter();
    let resources = resources.map(|(name, resource)| (name, resource.schema.to_json()));
    let data_sources = server.registry.data_sources.iter().map(|(name, source)| (name, source.schema.to_json()));
    json!({
        "provider": server.schema.to_json(),
        "resource_schemas": resources.collect::<BTreeMap<_, _>>(),
        "data_source_schemas": data_sources.collect::<BTreeMap<_, _>>(),
    })
}

pub(crate) struct Server<P> {
    env: Environment,
    /// The schema of the provider block.
    schema: Schema,
    registry: Registry<P>,
    session: OnceLock<Session<P>>,
    leftovers: Leftovers,
    /// After a second interrupt an engine still ends its providers in order, but drops their answers.
    was_interrupted: AtomicBool,
}

impl<P: Provider> Server<P> {
    pub(crate) fn new(env: Environment) -> Self {
        Self {
            schema: Schema::declared(0, P::Config::declaration(), &env),
            registry: Registry::of_provider(),
            session: OnceLock::new(),
            leftovers: Leftovers::of(P::CLOUD),
            was_interrupted: AtomicBool::new(false),
            env,
        }
    }

    /// Fills a provider block in from the environment, and checks the result.
    fn prepare(&self, config: &mut Value) -> Diagnostics {
        let declaration = P::Config::declaration();
        let mut diagnostics = self.env.fill(declaration, config);
        diagnostics.extend(validate(declaration, config, &Value::Null));
        diagnostics
    }

    fn start_session(&self, mut config: Value) -> Result<(), Diagnostics> {
        self.prepare(&mut config).into_result()?;
        let with_defaults = plan(P::Config::declaration(), &config, None);
        let session =
            Session { provider: P::configure(P::Config::decode(&with_defaults)?)?, mode: Mode::of(&self.env) };
        (self.session.set(session)).map_err(|_| out_of_order("configured the provider twice"))
    }

    /// It may call [`warn`].
    async fn take_settings(&self, config: Value) -> Result<(), Diagnostics> {
        self.start_session(config)?;
        if let Some(notice) = self.leftovers.on_configuration(&self.session()?.provider).await {
            warn(notice);
        }
        Ok(())
    }

    fn session(&self) -> Result<&Session<P>, Diagnostics> {
        (self.session.get()).ok_or_else(|| out_of_order("used the provider before configuring it"))
    }

    pub(crate) fn close(&self) {
        if let Some(session) = self.session.get().filter(|_| !self.was_interrupted.load(Ordering::Relaxed)) {
            session.provider.close();
            self.leftovers.close();
        }
    }

    fn observe(&self, event: Event) {
        self.was_interrupted.fetch_or(matches!(event, Event::Stop), Ordering::Relaxed);
        if let Some(session) = self.session.get() {
            session.provider.observe(event);
        }
    }
}

fn out_of_order(what: &str) -> Diagnostics {
    Diagnostic::error("Unexpected call", format!("The engine {what}.")).into()
}
