//! The life of a resource in dynamic values, the same for every type and free of protobuf.

use super::registry::Handler;
use super::rehearsal::{self, Mode};
use crate::diagnostics::{Diagnostic, Diagnostics, Path, Step, with_warnings};
use crate::model::Declaration;
use crate::plan::{plan, replacement_paths};
use crate::private::with_notes;
use crate::provider::Provider;
use crate::schema::Schema;
use crate::validate::validate_with;
use crate::value::{Value, json};

pub(super) struct ResourceType<P> {
    pub(super) declaration: &'static Declaration,
    pub(super) import_id: Option<&'static str>,
    /// What the engine is told. Values going in and out have its type.
    pub(super) schema: Schema,
    pub(super) handler: Box<dyn Handler<P>>,
}

/// A configured provider and the cloud that it talks to.
pub(super) struct Session<P> {
    pub(super) provider: P,
    pub(super) mode: Mode,
}

/// What the engine stores for a resource. The state is null if there is no resource.
#[cfg_attr(test, derive(Clone, Debug, PartialEq))]
pub(super) struct Instance {
    pub(super) state: Value,
    pub(super) private: Vec<u8>,
}

pub(super) struct Plan {
    pub(super) planned: Instance,
    pub(super) requires_replace: Vec<Path>,
    pub(super) warnings: Diagnostics,
}

impl<P: Provider> ResourceType<P> {
    pub(super) fn validate(&self, config: &Value, prior: &Value) -> Diagnostics {
        validate_with(self.declaration, config, prior, self.handler.validate(config))
    }

    pub(super) fn upgrade(&self, version: i64, stored: serde_json::Value) -> Result<Value, Diagnostics> {
        let current = self.schema.version;
        if version > current {
            let detail = format!(
                "This resource was stored with schema version {version}, and this provider knows \
                 versions up to {current}. Use a newer release of the provider."
            );
            return Err(Diagnostic::error("State from a newer provider", detail).into());
        }
        let mut state = json::decode(&self.schema.ty, self.handler.upgrade(version, stored)?)?;
        self.schema.block.fill_absent_blocks(&mut state);
        Ok(state)
    }

    pub(super) async fn read(&self, session: &Session<P>, prior: &Instance) -> Result<Instance, Diagnostics> {
        let needs_proof = session.mode.needs_proof(self.declaration, &prior.state, &prior.private)?;
        let (found, private) = with_notes(&prior.private, self.handler.read(&session.provider, &prior.state)).await;
        let state = match found? {
            Some(found) => self.schema.settle(Some(&prior.state), &found),
            None if needs_proof && !rehearsal::has_spare_mark(&prior.state).await => {
                return Err(rehearsal::not_in_simulator());
            }
            None => Value::Null,
        };
        Ok(session.instance(state, &private))
    }

    /// Plans a create if the prior state is null, and a delete if `config` is.
    pub(super) async fn plan(
        &self,
        session: &Session<P>,
        prior: &Instance,
        config: &Value,
    ) -> Result<Plan, Diagnostics> {
        self.guard(session, prior).await?;
        if let Some(id) = prior.state.attribute("id").as_str() {
            session.provider.acknowledge(id).await;
        }
        // With no prior state this may be the second half of a replacement. The engine hands the
        // private data from it to the delete, which needs the mark.
        let private = match prior.state {
            Value::Null => prior.private.clone(),
            _ => session.mode.stamp(&prior.state, &prior.private),
        };
        let (state, warnings) = match config {
            Value::Null => (Value::Null, Diagnostics::new()),
            _ => {
                with_notes(&prior.private, async { self.plan_state(&session.provider, &prior.state, config) }).await.0?
            }
        };
        let mut requires_replace = if prior.state.is_null() || state.is_null() {
            Vec::new()
        } else {
            replacement_paths(self.declaration, config, &prior.state, &state)
        };
        if !requires_replace.is_empty() && self.handler.is_just_imported(&prior.state) {
            let is_unread = |name: &str| prior.state.attribute(name).is_null();
            requires_replace.retain(|path| !matches!(&path.0[..], [Step::Attribute(name)] if is_unread(name)));
        }
        Ok(Plan { planned: Instance { state, private }, requires_replace, warnings })
    }

    fn plan_state(&self, provider: &P, prior: &Value, config: &Value) -> Result<(Value, Diagnostics), Diagnostics> {
        // The warnings have been shown already, when the engine asked for validation.
        let errors = self.validate(config, prior).into_iter().filter(Diagnostic::is_error);
        errors.collect::<Diagnostics>().into_result()?;

        let declared = plan(self.declaration, config, prior.non_null());
        let (adjusted, diagnostics) = self.handler.plan(provider, prior, config, &declared)?;
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        let mut planned = self.schema.ty.overlay(Some(&declared), &adjusted);
        if !prior.is_null() && self.schema.ty.equivalent(prior, &planned) {
            return Ok((prior.clone(), diagnostics));
        }
        self.schema.block.fill_absent_blocks(&mut planned);
        Ok((planned, diagnostics))
    }

    /// Returns the new instance, with errors if the change was made only in part. `Err` means
    /// that the prior instance stands.
    pub(super) async fn apply(
        &self,
        session: &Session<P>,
        prior: &Instance,
        config: &Value,
        planned: &Value,
    ) -> Result<(Instance, Diagnostics), Diagnostics> {
        self.guard(session, prior).await?;
        session.mode.leave_spare_mark(&prior.state).await;
        let provider = &session.provider;
        let (state, private, diagnostics) = if planned.is_null() {
            self.handler.delete(provider, &prior.state).await?;
            (Value::Null, prior.private.clone(), Diagnostics::new())
        } else {
            let write = with_warnings(self.handler.write(provider, &prior.state, config, planned));
            let ((outcome, mut diagnostics), private) = with_notes(&prior.private, write).await;
            let state = outcome.map_or_else(
                |failed| {
                    diagnostics.extend(failed.diagnostics);
                    failed.state
                },
                Some,
            );
            match state {
                Some(state) => (state, private, diagnostics),
                None => return Err(diagnostics),
            }
        };
        let state = self.schema.settle(Some(planned), &state);
        if prior.state.is_null() {
            session.mode.leave_spare_mark(&state).await;
        }
        Ok((session.instance(state, &private), diagnostics))
    }

    pub(super) async fn import(&self, session: &Session<P>, id: &str) -> Result<Instance, Diagnostics> {
        let stub = self.handler.import(&session.provider, id).await?;
        // The engine reads next, but a refresh keeps null where it finds a zero value.
        let (found, private) = with_notes(&[], self.handler.read(&session.provider, &stub)).await;
        let found =
            found?.ok_or_else(|| Diagnostic::error("Nothing to import", format!("No object has the id {id:?}.")))?;
        Ok(session.instance(self.schema.settle(None, &found), &private))
    }

    /// Fails if this is a rehearsal and `instance` is real.
    async fn guard(&self, session: &Session<P>, instance: &Instance) -> Result<(), Diagnostics> {
        if session.mode.needs_proof(self.declaration, &instance.state, &instance.private)? {
            self.read(session, instance).await?;
        }
        Ok(())
    }
}

impl<P> Session<P> {
    fn instance(&self, state: Value, private: &[u8]) -> Instance {
        Instance { private: self.mode.stamp(&state, private), state }
    }
}
